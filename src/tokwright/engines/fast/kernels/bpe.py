"""BPE: merge the pair of lowest rank, the leftmost if several, until none is left.

Each merge waits for two table lookups, which mostly miss the cache. So short words are merged
side by side, a step of each in turn, and the waits overlap. A word has a lane of `WINDOW` places,
with a bit for each that still holds a symbol. Longer words go through a heap, a stretch at a
time, so that it stays in the cache.
"""

from tokwright.engines.fast.intrinsics import (
    WINDOW,
    fill,
    leading_zeros,
    load_16,
    prefetch,
    smallest,
    trailing_zeros,
    without_lowest,
)
from tokwright.engines.fast.jit import inlined, routine
from tokwright.engines.fast.kernels.layout import (
    LANES,
    OWN_ROWS,
    PLACE,
    STORED,
    UNUSUAL,
    Model,
    Work,
)
from tokwright.engines.fast.kernels.pairs import NONE, answer, ask, look_up
from tokwright.engines.fast.kernels.utf8 import decode
from tokwright.engines.fast.kernels.word_table import keep
from tokwright.engines.fast.views import View

CHARACTER = NONE - 1
"""Paired with a code point in `Model.pairs`, this gives the character's id."""
TIED = 1 << 20
"""Where merges share a rank, `results` has -1, and the left id plus this looks up the new id."""
LANE_BYTES = WINDOW - 2
"""A lane has a symbol that never merges at each end."""
LONG_WORD = LANES * WINDOW
"""Where, after the lanes, a long word's symbols start."""

_HEAD = LONG_WORD + 1
_FIRST_STRETCH = 1 << 10
_EDGE = NONE - 2
_PLACE_BITS = 6
_ASKER_BITS = 16
_ALIVE, _ACTIVE, _BEST, _ASKED = (OWN_ROWS + LANES * row for row in range(4))


@inlined
def _spell(model: Model, text: View, at: int, end: int, symbols: View, to: int) -> int:
    """Write a word's first symbols. What has no id, and no unknown token to take, is dropped."""
    start = to
    while at < end:
        if model.byte_level:
            symbol, size = model.byte_ids[text[at]], 1
        else:
            point, size = decode(text, at)
            symbol = look_up(model.pairs, CHARACTER, point)
        if symbol != NONE:
            symbols[to] = symbol
            to += 1
        elif model.byte_fallback:
            for offset in range(size):
                symbols[to + offset] = model.byte_ids[text[at + offset]]
            to += size
        elif model.unknown >= 0:
            symbols[to] = model.unknown
            to += not (model.fuses_unknowns and to > start and symbols[to - 1] == model.unknown)
        at += size
    return to


@inlined
def _merged(model: Model, rank: int, left: int, right: int) -> int:
    result = model.results[rank]
    return result if result >= 0 else look_up(model.pairs, left | TIED, right)


@inlined
def _finish(model: Model, work: Work, place: int, end: int) -> None:
    start = work.state[STORED]
    fuses = model.fuses_unknowns and end > start
    open_ended = fuses and model.unknown in (work.stored[start], work.stored[end - 1])
    keep(work, place, end, UNUSUAL if open_ended else 0)


@inlined
def start_lane(model: Model, work: Work, lane: int, text: View, begin: int, end: int) -> None:
    symbols, base = work.symbols, lane * WINDOW
    fill(work.ranks, base, NONE << _PLACE_BITS)
    if len(model.byte_ranks):
        last = base + 1 + end - begin
        for at in range(1, last - base):
            pair = load_16(text, begin + at - 1)
            symbols[base + at] = model.byte_ids[pair & 0xFF]
            work.ranks[base + at] = model.byte_ranks[pair] << _PLACE_BITS | at
        work.ranks[last - 1] = NONE << _PLACE_BITS
    else:
        last = _spell(model, text, begin, end, symbols, base + 1)
        for at in range(base + 1, last - 1):
            rank = look_up(model.pairs, symbols[at], symbols[at + 1])
            work.ranks[at] = rank << _PLACE_BITS | at - base
    symbols[base] = symbols[last] = _EDGE
    work.lanes[_ALIVE + lane], work.lanes[_ACTIVE + lane] = ~(-2 << last - base), lane


@inlined
def _choose_merges(model: Model, work: Work, active: int) -> int:
    """Find each lane's next merge. Returns how many lanes have one."""
    lanes, unfinished = work.lanes, 0
    for number in range(active):
        lane = lanes[_ACTIVE + number]
        best = smallest(work.ranks, lane * WINDOW)
        merges = best < NONE << _PLACE_BITS
        prefetch(model.results, (best >> _PLACE_BITS) * merges)
        lanes[_ACTIVE + unfinished], lanes[_BEST + unfinished] = lane, best
        unfinished += merges
    return unfinished


@inlined
def _merge(model: Model, work: Work, number: int) -> None:
    """Make a lane's merge, and ask for the ranks of the two new pairs."""
    lanes, symbols = work.lanes, work.symbols
    lane, best = lanes[_ACTIVE + number], lanes[_BEST + number]
    base, at, alive = lane * WINDOW, best & WINDOW - 1, lanes[_ALIVE + lane]
    later = alive & -2 << at
    right, after = trailing_zeros(later), trailing_zeros(without_lowest(later))
    before = WINDOW - 1 - leading_zeros(alive & ~(-1 << at))
    new = _merged(model, best >> _PLACE_BITS, symbols[base + at], symbols[base + right])
    symbols[base + at] = new
    lanes[_ALIVE + lane] = alive ^ 1 << right
    work.ranks[base + right] = NONE << _PLACE_BITS
    key = ask(model.pairs, symbols[base + before], new)
    lanes[_ASKED + 2 * number] = key << _ASKER_BITS | base + before
    key = ask(model.pairs, new, symbols[base + after])
    lanes[_ASKED + 2 * number + 1] = key << _ASKER_BITS | base + at


@routine
def merge_lanes(model: Model, work: Work, count: int) -> None:
    lanes = work.lanes
    active = _choose_merges(model, work, count)
    while active:
        for number in range(active):
            _merge(model, work, number)
        for number in range(2 * active):
            asked = lanes[_ASKED + number]
            rank = answer(model.pairs, asked >> _ASKER_BITS)
            work.ranks[asked & (1 << _ASKER_BITS) - 1] = rank << _PLACE_BITS | asked & WINDOW - 1
        active = _choose_merges(model, work, active)
    for lane in range(count):
        alive, to = lanes[_ALIVE + lane] & ~1, work.state[STORED]
        while without_lowest(alive):
            work.stored[to] = work.symbols[lane * WINDOW + trailing_zeros(alive)]
            alive = without_lowest(alive)
            to += 1
        _finish(model, work, lanes[PLACE + lane], to)


@inlined
def _push(heap: View, size: int, rank: int, at: int) -> int:
    if rank == NONE:
        return size
    entry, hole = rank << 32 | at, size
    while hole and heap[hole - 1 >> 1] > entry:
        heap[hole] = heap[hole - 1 >> 1]
        hole = hole - 1 >> 1
    heap[hole] = entry
    return size + 1


@inlined
def _pop(heap: View, size: int) -> int:
    """Take the least entry off a heap that then has `size` left."""
    least, entry, hole = heap[0], heap[size], 0
    while 2 * hole + 1 < size:
        child = 2 * hole + 1
        child += heap[child + 1] < heap[child]
        if heap[child] >= entry:
            break
        heap[hole], hole = heap[child], child
    heap[hole] = entry
    return least


@routine
def _merge_by_heap(model: Model, work: Work, start: int, count: int) -> None:
    """Merge some symbols of `work.stored`, in a copy that starts at `_HEAD`.

    A symbol's link is the distance to the next one and, in its upper half, to the one before.
    """
    symbols, ranks, links, heap = work.symbols, work.ranks, work.links, work.heap
    for at in range(count):
        symbols[_HEAD + at] = work.stored[start + at]
    symbols[LONG_WORD] = symbols[_HEAD + count] = _EDGE
    size = 0
    for at in range(LONG_WORD, _HEAD + count):
        links[at] = 1 << 32 | 1
        ranks[at] = look_up(model.pairs, symbols[at], symbols[at + 1])
        size = _push(heap, size, ranks[at], at)
    while size:
        size -= 1
        entry = _pop(heap, size)
        rank, at = entry >> 32, entry & 0xFFFFFFFF
        if ranks[at] != rank:
            continue
        before, right = at - (links[at] >> 32), at + (links[at] & 0xFFFFFFFF)
        after = right + (links[right] & 0xFFFFFFFF)
        symbols[at] = new = _merged(model, rank, symbols[at], symbols[right])
        links[at] += after - right
        links[after] = after - at << 32 | links[after] & 0xFFFFFFFF
        ranks[right] = NONE
        ranks[before] = look_up(model.pairs, symbols[before], new)
        ranks[at] = look_up(model.pairs, new, symbols[after])
        size = _push(heap, _push(heap, size, ranks[before], before), ranks[at], at)


@inlined
def _merge_in_stretches(model: Model, work: Work, start: int, end: int, stretch: int) -> int:
    """Returns the end of the ids, or -1 if longer stretches are needed.

    Tokens are a text's encoding exactly if each two neighbours are the encoding of their own text.
    So it is enough that each stretch starts with the last token that was kept of the one before.
    """
    to, token, length = work.state[STORED], NONE, 0
    while True:
        count = min(stretch, end - start)
        _merge_by_heap(model, work, start, count)
        if length and (work.symbols[_HEAD], work.links[_HEAD] & 0xFFFFFFFF) != (token, length):
            return -1
        at, is_last = 0, start + count == end
        while at < (count if is_last else count - count // 8):
            token, length = work.symbols[_HEAD + at], work.links[_HEAD + at] & 0xFFFFFFFF
            work.stored[to] = token
            at, to = at + length, to + 1
        if is_last:
            return to
        if at == length:
            return -1
        start, to = start + at - length, to - 1


@routine
def merge_long(model: Model, work: Work, text: View, begin: int, end: int, place: int) -> None:
    start = work.state[STORED] + end - begin
    stop = _spell(model, text, begin, end, work.stored, start)
    to, stretch = -1, _FIRST_STRETCH
    while to < 0:
        to = _merge_in_stretches(model, work, start, stop, stretch)
        stretch *= 8
    _finish(model, work, place, to)
