"""WordPiece: take the longest entry that starts here, again and again.

A word that is too long, or that has a part with no match, is one unknown.
"""

from tokwright.engines.fast.jit import routine
from tokwright.engines.fast.kernels.layout import (
    FIRST,
    LANES,
    LAST,
    OWN_ROWS,
    PLACE,
    STORED,
    Model,
    Work,
)
from tokwright.engines.fast.kernels.pairs import NONE, answer, ask
from tokwright.engines.fast.kernels.word_table import keep

_ACTIVE, _KEY, _AHEAD, _FOUND, _RESUME, _WRITTEN = (OWN_ROWS + LANES * row for row in range(6))


@routine
def match_lanes(model: Model, work: Work, count: int) -> None:
    """Solve the words that were spelled. A lane's ids collect in `work.ranks`."""
    lanes, points, ids = work.lanes, work.symbols, work.ranks
    active = 0
    for lane in range(count):
        first, characters = lanes[FIRST + lane], lanes[LAST + lane] - lanes[FIRST + lane]
        lanes[_KEY + lane] = ask(model.pairs, model.root, points[first])
        lanes[_AHEAD + lane] = lanes[_RESUME + lane] = first
        lanes[_FOUND + lane] = ids[first] = NONE
        lanes[_WRITTEN + lane] = first + (characters > model.longest_word)
        lanes[_ACTIVE + active] = lane
        active += 0 < characters <= model.longest_word
    while active:
        unfinished = 0
        for number in range(active):
            lane = lanes[_ACTIVE + number]
            node, ahead = answer(model.pairs, lanes[_KEY + lane]), lanes[_AHEAD + lane] + 1
            found, resume, last = lanes[_FOUND + lane], lanes[_RESUME + lane], lanes[LAST + lane]
            found = node if node < model.root else found
            resume = ahead if node < model.root else resume
            stuck = (node == NONE) | (ahead == last)
            ids[lanes[_WRITTEN + lane]] = found
            lanes[_WRITTEN + lane] += stuck
            lanes[_ACTIVE + unfinished] = lane
            unfinished += 1 - (stuck & ((found == NONE) | (resume == last)))
            lanes[_FOUND + lane], lanes[_RESUME + lane] = NONE if stuck else found, resume
            lanes[_AHEAD + lane] = ahead = resume if stuck else ahead
            node = model.continuation if stuck else node
            lanes[_KEY + lane] = ask(model.pairs, node, points[ahead])
        active = unfinished
    for lane in range(count):
        first, last, to = lanes[FIRST + lane], lanes[_WRITTEN + lane], work.state[STORED]
        if last > first and ids[last - 1] == NONE:
            ids[first], last = model.unknown, first + 1
        for at in range(first, last):
            work.stored[to + at - first] = ids[at]
        keep(work, lanes[PLACE + lane], to + last - first, 0)
