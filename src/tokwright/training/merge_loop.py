"""The kernel that merges the commonest pair, again and again."""

from typing import NamedTuple

from tokwright.engines.fast.intrinsics import prefetch, wrapped_product
from tokwright.engines.fast.jit import inlined, kernel, routine
from tokwright.engines.fast.views import I64, View, unpacker, view_of
from tokwright.training.neighbours import CURSOR, WEIGHT, Side, append, clear, hand_out, note
from tokwright.training.pair_index import (
    AHEAD,
    BEGIN,
    BLOCK_BITS,
    COUNT,
    END,
    HEAP_SIZE,
    KEY,
    PAIRS_STORED,
    POSITIONS_USED,
    RIGHT,
    ROW,
    Index,
    Places,
    Symbols,
    Table,
    home_of,
    keep_current,
    position_at,
    row_of,
    sink,
    store,
)

FINISHED, EXHAUSTED, CROWDED = range(3)

HASH_MASK = (1 << 62) - 1
"""Hashes are narrow enough that a sum of two cannot overflow."""
_CHUNK = 2048


class Tokens(NamedTuple):
    lengths: I64
    hashes: I64
    """A polynomial hash of each token's text."""
    powers: I64
    """The hash's base, raised to the text's length."""
    keys: I64
    """The pair that made each token."""
    savings: I64
    """How many times that pair was merged."""
    taken: I64
    """The sorted hashes of spellings that no new token may have."""
    max_length: int


class Merging(NamedTuple):
    places: Places
    pair_index: Index
    tokens: Tokens
    before: Side
    after: Side
    bar: int
    """Pairs rarer than this are not in the index."""
    room: int
    """How many places the lists may take."""


_unpack = unpacker(Merging)


@inlined
def _replace(job: Merging, symbols: View, row: int, new: int) -> tuple[int, int, int]:
    """Write the new token over its pair, whose list is cut down to those places.

    Returns the list's end, and the kinds of neighbour before and after.
    """
    places, pairs = job.places, job.pair_index.pairs
    key, begin, end = pairs[row + KEY], pairs[row + BEGIN], pairs[row + END]
    left, middle, span = key >> 32, places.spans[key >> 32], places.spans[new]
    done, kinds_before, kinds_after, saved = begin, 0, 0, 0
    for chunk in range(begin, end, _CHUNK):
        for at in range(
            done, keep_current(places, symbols, key, chunk, min(chunk + _CHUNK, end), done)
        ):
            position = places.lists[at]
            if symbols[position] != left:  # In "aaa", the first pair has taken the second's start.
                continue
            weight = places.weights[position >> BLOCK_BITS]
            kinds_before = note(job.before, kinds_before, symbols[position - 1], weight)
            kinds_after = note(job.after, kinds_after, symbols[position + span], weight)
            symbols[position] = symbols[position + middle] = symbols[position + span - 1] = new
            places.lists[done] = position
            done += 1
            saved += weight
    job.tokens.keys[new], job.tokens.savings[new] = key, saved
    return done, kinds_before, kinds_after


@routine
def _settle(index: Index, side: Side, kinds: int, shift: int, old: int, new: int, bar: int) -> None:
    """Move counts from the neighbours' pairs with `old` to their pairs with `new`.

    `shift` puts a neighbour in its half of a key; `old` and `new` are already in theirs.
    """
    pairs = index.pairs
    for at in range(-min(AHEAD, kinds), kinds):
        coming = side.seen[min(at + min(AHEAD, kinds), kinds - 1)]
        prefetch(pairs, home_of(pairs, coming << shift | old))
        if side.tally[2 * coming + WEIGHT] >= bar:
            prefetch(pairs, home_of(pairs, coming << shift | new))
        if at < 0:
            continue
        token, begin = side.seen[at], index.sizes[POSITIONS_USED]
        weight = side.tally[2 * token + WEIGHT]
        pairs[row_of(pairs, token << shift | old) + COUNT] -= weight  # No free row's count is read.
        index.sizes[POSITIONS_USED] = end = hand_out(side, token, begin, bar)
        if end > begin:
            store(index, token << shift | new, weight, begin, end)


@inlined
def _merge(job: Merging, symbols: View, row: int, new: int) -> None:
    places, index, before, after = job.places, job.pair_index, job.before, job.after
    key, begin, span = index.pairs[row + KEY], index.pairs[row + BEGIN], places.spans[new]
    left = key >> 32
    end, kinds_before, kinds_after = _replace(job, symbols, row, new)
    # In "abab", (new, a) is made first and gives way to (new, new): its list ends early.
    for side, kinds, shift in ((after, kinds_after, 0), (before, kinds_before, 32)):
        old = left if shift else (key & RIGHT) << 32
        _settle(index, side, kinds, shift, old, new << 32 - shift, job.bar)
    for at in range(begin, end):
        position = position_at(places, symbols, at, end)
        previous = symbols[position - 1]
        append(places.lists, before.tally, previous, position - places.spans[previous])
        append(places.lists, after.tally, symbols[position + span], position)
    if after.tally[2 * left + WEIGHT] != 0:
        index.pairs[row_of(index.pairs, new << 32 | left) + END] = after.tally[2 * left + CURSOR]
    clear(before, kinds_before)
    clear(after, kinds_after)


@inlined
def _describe(spans: View, tokens: Tokens, left: int, right: int, new: int) -> bool:
    """Work out the traits of the token that a pair would make, and say if it may be made."""
    hashes, powers, taken = tokens.hashes, tokens.powers, tokens.taken
    spans[new] = spans[left] + spans[right]
    tokens.lengths[new] = tokens.lengths[left] + tokens.lengths[right]
    powers[new] = wrapped_product(powers[left], powers[right])
    shifted = wrapped_product(hashes[left], powers[right]) & HASH_MASK
    hashes[new] = shifted + hashes[right] & HASH_MASK
    low, high = 0, len(taken)
    while low < high:
        middle = low + high >> 1
        if taken[middle] == hashes[new]:
            return False
        low, high = (middle + 1, high) if taken[middle] < hashes[new] else (low, middle)
    return tokens.lengths[new] <= tokens.max_length


@kernel
def merge_pairs(packed: Table, array: Symbols, new: int) -> tuple[int, int]:
    """Make tokens from number `new` on. Return the next number, and the reason for stopping."""
    job, symbols = _unpack(packed, 0), view_of(array)
    pairs, heap, sizes = job.pair_index
    while new < len(job.places.spans):
        if sizes[HEAP_SIZE] == 0:
            return new, EXHAUSTED
        key = heap[KEY]
        row = row_of(pairs, key)
        count = pairs[row + COUNT]
        if job.bar <= count < heap[COUNT]:
            sink(heap, sizes[HEAP_SIZE], key, count)
            continue
        most = sizes[PAIRS_STORED] + 2 * min(pairs[row + END] - pairs[row + BEGIN], new + 1)
        if sizes[POSITIONS_USED] > job.room or 2 * ROW * most > len(pairs):
            return new, CROWDED
        last = sizes[HEAP_SIZE] = sizes[HEAP_SIZE] - 1
        sink(heap, last, heap[2 * last + KEY], heap[2 * last + COUNT])
        if count >= job.bar and _describe(
            job.places.spans, job.tokens, key >> 32, key & RIGHT, new
        ):
            _merge(job, symbols, row, new)
            new += 1
        pairs[row + COUNT] = 0
    return new, FINISHED
