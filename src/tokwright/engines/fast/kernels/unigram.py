"""Unigram: the path through a word with the best sum of scores.

The libraries add up scores from the start of the text (sentencepiece, in single precision) or of
the piece (tokenizers), and the rounding of that running score settles near-ties. So a word's path
is stored with a limit: the largest running score at which rounding cannot change it.
"""

import numpy as np

from tokwright.engines.fast.jit import inlined, routine
from tokwright.engines.fast.kernels.layout import NOTE, STORED, Model, Work
from tokwright.engines.fast.kernels.pairs import NONE, look_up
from tokwright.engines.fast.kernels.utf8 import decode
from tokwright.engines.fast.kernels.word_table import keep
from tokwright.engines.fast.views import View

UNKNOWN_SCORE, LARGEST_SCORE, RUNNING = -1, -2, 0
"""Places at the end of `Model.scores`, and at the start of `Work.paths`."""

_RESET = 100_000.0
"""Past this, sentencepiece brings the running score back to zero."""
_UNREACHED = -np.inf


@inlined
def add_score(model: Model, running: float, score: float) -> float:
    return float(np.float32(running + score)) if model.single_precision else running + score


@inlined
def _offer(work: Work, end: int, score: float, begin: int, token: int) -> None:
    """Position i has its best score at `paths[2 * i + 1]`, and its second best after that."""
    best = work.paths[2 * end + 1]
    work.paths[2 * end + 2] = max(work.paths[2 * end + 2], min(best, score))
    work.paths[2 * end + 1] = max(best, score)
    work.links[end] = begin << 32 | token if score > best else work.links[end]


@inlined
def _search(model: Model, work: Work, characters: int, running: float) -> None:
    paths, points, root = work.paths, work.symbols, len(model.results)
    for place in range(1, 2 * characters + 3):
        paths[place] = _UNREACHED
    paths[1], frontier = running, 0
    for begin in range(characters):
        score = paths[2 * begin + 1]
        if model.single_precision and abs(score) > _RESET:
            for place in range(begin, max(frontier, begin) + 1):
                paths[2 * place + 1] = add_score(model, paths[2 * place + 1], -score)
            score = 0.0
        node = look_up(model.pairs, root, points[begin])
        if node >= root:
            unknown = add_score(model, score, model.scores[len(model.scores) + UNKNOWN_SCORE])
            _offer(work, begin + 1, unknown, begin, NONE)
        end = begin + 1
        while node != NONE:
            if node < root:
                token = model.results[node]
                _offer(work, end, add_score(model, score, model.scores[token]), begin, token)
            if end == characters:
                break
            node = look_up(model.pairs, node, points[end])
            end += 1
        frontier = max(frontier, end)


@routine
def best_path(
    model: Model, work: Work, text: View, at: int, end: int, running: float
) -> tuple[int, float, float]:
    """Write the ids after the stored ones. Returns their end, the new score and the limit."""
    characters, starts = 0, work.ranks
    while at < end:
        work.symbols[characters], size = decode(text, at)
        starts[characters] = at
        at += size
        characters += 1
    starts[characters] = end
    _search(model, work, characters, running)
    steps, place, margin = 0, characters, np.inf
    while place:
        margin = min(margin, work.paths[2 * place + 1] - work.paths[2 * place + 2])
        work.heap[steps] = place
        place = work.links[place] >> 32
        steps += 1
    start = to = work.state[STORED]
    for step in range(steps - 1, -1, -1):
        place = work.heap[step]
        token = work.links[place] & NONE
        if token == NONE or token == model.unknown:
            margin = -1.0
        if token == NONE and model.byte_fallback:
            for byte in range(starts[place - 1], starts[place]):
                work.stored[to] = model.byte_ids[text[byte]]
                to += 1
        else:
            work.stored[to] = token = model.unknown if token == NONE else token
            to += not (token == model.unknown and to > start and work.stored[to - 1] == token)
    return to, work.paths[2 * characters + 1], _limit(model, characters, margin)


@inlined
def _limit(model: Model, characters: int, margin: float) -> float:
    """Each addition errs by half a unit in the last place, on two paths, then and now."""
    span = characters * model.scores[len(model.scores) + LARGEST_SCORE]
    if margin < 0 or (model.single_precision and span >= _RESET):
        return 0.0
    if model.single_precision:
        return max(min(margin * 2.0**22 / max(characters, 1), _RESET) - span, 1e-300)
    return max(margin * 2.0**51 / max(characters, 1) - span, 1e-300)


@inlined
def store_path(model: Model, work: Work, text: View, begin: int, end: int, place: int) -> None:
    to, _, limit = best_path(model, work, text, begin, end, 0.0)
    keep(work, place, to, 0)
    work.slots[place + NOTE] = np.float64(limit).view(np.int64)
