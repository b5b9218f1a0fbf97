"""Unigram: the path through a word with the best sum of scores.

The libraries add up scores from the start of the text (sentencepiece, in single precision) or of
the piece (tokenizers), and the rounding of that running score settles near-ties. So a word's path
is stored with a limit: the largest running score at which rounding cannot change it.
"""

import numpy as np

from tokwright.engines.fast.intrinsics import prefetch
from tokwright.engines.fast.jit import inlined, routine
from tokwright.engines.fast.kernels.layout import (
    FIRST,
    LAST,
    NOTE,
    PLACE,
    STORED,
    WALKS,
    Model,
    Work,
)
from tokwright.engines.fast.kernels.pairs import BITS, NONE, answer, ask
from tokwright.engines.fast.kernels.trie import END_OF_WORD, spell
from tokwright.engines.fast.kernels.word_table import keep
from tokwright.engines.fast.views import View

RUNNING = 0
"""The place of the running score in `Work.paths`."""

_RESET = 100_000.0
"""Past this, sentencepiece brings the running score back to zero."""
_UNREACHED = -np.inf
_BEGIN, _KEY, _NEWEST = (WALKS * row for row in range(3))


@inlined
def add_score(model: Model, running: float, score: float) -> float:
    return float(np.float32(running + score)) if model.single_precision else running + score


@inlined
def _list_matches(model: Model, work: Work, start: int, count: int) -> None:
    """Walk the trie from `count` characters at once, and give each a chain of its matches.

    A match is `earlier match << 42 | length << 21 | id`. The root stands for an unknown character.
    """
    walks, matches, points, root = work.walks, work.matches, work.symbols, model.root
    active = 0
    for begin in range(count):
        walks[_BEGIN + active], walks[_NEWEST + begin] = begin, 0
        walks[_KEY + active] = ask(model.pairs, root, points[start + begin])
        active += points[start + begin] != END_OF_WORD
    number = length = 1
    while active:
        unfinished = 0
        for walk in range(active):
            begin, node = walks[_BEGIN + walk], answer(model.pairs, walks[_KEY + walk])
            token, earlier = min(node, root), walks[_NEWEST + begin]
            matched = (node < root) | (length == 1)
            prefetch(model.scores, token)
            matches[number] = (earlier << BITS | length) << BITS | token
            walks[_NEWEST + begin] = number if matched else earlier
            number += matched
            point = points[start + begin + length]
            goes_on = (node != NONE) & (point != END_OF_WORD)
            walks[_BEGIN + unfinished] = begin
            walks[_KEY + unfinished] = ask(model.pairs, node * goes_on, point * goes_on)
            unfinished += goes_on
        active = unfinished
        length += 1


@inlined
def _offer(work: Work, end: int, score: float, begin: int, token: int) -> None:
    """Position i has its best score at `paths[2 * i + 1]`, and its second best after that."""
    best, second, link = work.paths[2 * end + 1], work.paths[2 * end + 2], work.links[end]
    better = score > best
    beaten = best if better else score
    work.paths[2 * end + 2] = beaten if beaten > second else second
    work.paths[2 * end + 1] = score if better else best
    work.links[end] = begin << 32 | token if better else link


@inlined
def _rebase(model: Model, work: Work, begin: int, score: float) -> None:
    for place in range(begin, begin + model.longest_word + 1):
        work.paths[2 * place + 1] = add_score(model, work.paths[2 * place + 1], -score)
        if work.symbols[place] == END_OF_WORD:
            break


@routine
def _search(model: Model, work: Work, lanes: int, running: float) -> None:
    paths, size = work.paths, work.lanes[LAST + lanes - 1]
    for place in range(1, 2 * size + 3):
        paths[place] = _UNREACHED
    for lane in range(lanes):
        paths[2 * work.lanes[FIRST + lane] + 1] = running
    window = min(WALKS, (len(work.matches) - 2) // model.longest_word)
    reset = _RESET if model.single_precision else np.inf
    for start in range(0, size, window):
        _list_matches(model, work, start, min(window, size - start))
        for begin in range(start, min(start + window, size)):
            score, number = paths[2 * begin + 1], work.walks[_NEWEST + begin - start]
            if abs(score) > reset and number:
                _rebase(model, work, begin, score)
                score = 0.0
            while number:
                match = work.matches[number]
                token, end, number = match & NONE, begin + (match >> BITS & NONE), match >> 2 * BITS
                _offer(work, end, add_score(model, score, model.scores[token]), begin, token)


@routine
def _trace(model: Model, work: Work, text: View, lane: int) -> tuple[int, float]:
    """Write the best path's ids after the stored ones. Returns their end and the limit."""
    first, last, starts = work.lanes[FIRST + lane], work.lanes[LAST + lane], work.ranks
    steps, place, margin = 0, last, np.inf
    while place > first:
        lead = work.paths[2 * place + 1] - work.paths[2 * place + 2]
        margin = lead if lead < margin else margin
        work.heap[steps] = place
        place = work.links[place] >> 32
        steps += 1
    start = to = work.state[STORED]
    for step in range(steps - 1, -1, -1):
        place = work.heap[step]
        token = work.links[place] & NONE
        if token == model.root or token == model.unknown:
            margin = -1.0
        if token == model.root and model.byte_fallback:
            for byte in range(starts[place - 1], starts[place]):
                work.stored[to] = model.byte_ids[text[byte]]
                to += 1
        else:
            work.stored[to] = token = model.unknown if token == model.root else token
            to += not (token == model.unknown and to > start and work.stored[to - 1] == token)
    return to, _limit(model, last - first, margin)


@inlined
def _limit(model: Model, characters: int, margin: float) -> float:
    """Each addition errs by half a unit in the last place, on two paths, then and now.

    The largest size of any score is kept after the unknown character's.
    """
    span = characters * model.scores[model.root + 1]
    if margin < 0 or (model.single_precision and span >= _RESET):
        return 0.0
    if model.single_precision:
        return max(min(margin * 2.0**22 / max(characters, 1), _RESET) - span, 1e-300)
    return max(margin * 2.0**51 / max(characters, 1) - span, 1e-300)


@routine
def store_paths(model: Model, work: Work, text: View, lanes: int) -> None:
    """Solve the words that were spelled."""
    _search(model, work, lanes, 0.0)
    for lane in range(lanes):
        to, limit = _trace(model, work, text, lane)
        keep(work, work.lanes[PLACE + lane], to, 0)
        work.slots[work.lanes[PLACE + lane] + NOTE] = int(np.float64(limit).view(np.int64))


@routine
def best_path(
    model: Model, work: Work, text: View, at: int, end: int, running: float
) -> tuple[int, float]:
    """Write a word's ids after the stored ones. Returns their end and the new running score."""
    spell(work, 0, text, at, end)
    _search(model, work, 1, running)
    return _trace(model, work, text, 0)[0], work.paths[2 * work.lanes[LAST] + 1]
