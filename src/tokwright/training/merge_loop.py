"""The kernel that merges the commonest pair, again and again.

Changes of count are first added up by neighbouring token, in small dense arrays, so the hash
table is touched once for each kind of neighbour and not once for each occurrence.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokwright.engines.fast.intrinsics import prefetch
from tokwright.engines.fast.jit import inlined, kernel, routine
from tokwright.training.pair_index import (
    BEGIN,
    BLOCK_BITS,
    COUNT,
    END,
    GAP,
    HEAP_SIZE,
    KEY,
    PAIRS_STORED,
    POSITIONS_USED,
    Index,
    Table,
    Words,
    home_of,
    keep_current,
    row_of,
    sink,
    store,
)

FINISHED, EXHAUSTED, CROWDED = range(3)

LENGTH, HASH, POWER = range(3)
"""The columns of a token's row: its length, and a polynomial hash of its text with its base."""

_WEIGHT, _CURSOR = range(2)
_CHUNK = 2048
_AHEAD = 16


class Tokens(NamedTuple):
    traits: Table
    merges: Table
    """The key of the pair that made each token, and how many times it was merged."""
    taken: NDArray[np.int64]
    """The sorted hashes of spellings that no new token may have."""
    max_length: int


class Side(NamedTuple):
    """The neighbours on one side of a merge's occurrences."""

    tally: Table
    """By token: the sum of word counts, and the occurrences (later, a place in the new list)."""
    seen: NDArray[np.uint32]


@inlined
def _note(side: Side, kinds: int, token: int, weight: int) -> int:
    side.seen[np.uint64(kinds)] = token
    kinds += side.tally[token, _CURSOR] == 0
    side.tally[token, _WEIGHT] += weight
    side.tally[token, _CURSOR] += 1
    return kinds


@routine
def _replace(
    words: Words, index: Index, before: Side, after: Side, row: int, new: int
) -> tuple[int, int, int]:
    """Write the new token over its pair, whose list is cut down to those places.

    Returns the list's end, and the kinds of neighbour before and after.
    """
    symbols, positions, key = words.symbols, index.positions, index.pairs[row, KEY]
    left, begin, end = key >> 32, index.pairs[row, BEGIN], index.pairs[row, END]
    middle, span = np.int64(words.spans[left]), np.int64(words.spans[new])
    done, kinds_before, kinds_after = begin, np.int64(0), np.int64(0)
    for chunk in range(begin, end, _CHUNK):
        current = keep_current(words, positions, key, chunk, min(chunk + _CHUNK, end), done)
        for at in range(done, current):
            position = np.int64(positions[np.uint64(at)])
            if symbols[position] != left:  # In "aaa", the first pair has taken the second's start.
                continue
            weight = words.weights[position >> BLOCK_BITS]
            kinds_before = _note(before, kinds_before, symbols[np.uint64(position - 1)], weight)
            kinds_after = _note(after, kinds_after, symbols[position + span], weight)
            symbols[position] = symbols[position + middle] = new
            symbols[np.uint64(position + span - 1)] = new
            positions[np.uint64(done)] = position
            done += 1
    return done, kinds_before, kinds_after


@routine
def _settle(index: Index, side: Side, kinds: int, shift: int, old: int, new: int, bar: int) -> None:
    """Move counts from the neighbours' pairs with `old` to their pairs with `new`.

    `shift` puts a neighbour in its half of a key; `old` and `new` are already in theirs.
    """
    pairs, tally = index.pairs, side.tally
    for at in range(-_AHEAD, kinds):
        if at + _AHEAD < kinds:
            coming = np.int64(side.seen[at + _AHEAD]) << shift | old
            prefetch(pairs, home_of(pairs, coming) * pairs.shape[1])
        if at < 0:
            continue
        token = np.int64(side.seen[at])
        weight, occurrences = tally[token, _WEIGHT], tally[token, _CURSOR]
        row = row_of(pairs, token << shift | old)
        pairs[row, COUNT] -= weight  # A free row's count is never read.
        tally[token, _WEIGHT] = tally[token, _CURSOR] = 0
        if weight >= bar and token != GAP:
            begin = index.sizes[POSITIONS_USED]
            index.sizes[POSITIONS_USED] += occurrences
            store(index, token << shift | new, weight, begin, begin + occurrences)
            tally[token, _WEIGHT], tally[token, _CURSOR] = 1, begin


@inlined
def _append(positions: NDArray[np.uint32], side: Side, token: int, position: int) -> None:
    """A neighbour with no list has a step of zero and writes to place zero, which is spare."""
    positions[np.uint64(side.tally[token, _CURSOR])] = position
    side.tally[token, _CURSOR] += side.tally[token, _WEIGHT]


@routine
def _list_new_pairs(
    words: Words, index: Index, before: Side, after: Side, begin: int, end: int, new: int
) -> None:
    symbols, positions, span = words.symbols, index.positions, np.int64(words.spans[new])
    for at in range(begin, end):
        prefetch(symbols, np.int64(positions[np.uint64(min(at + _AHEAD, end - 1))]))
        position = np.int64(positions[np.uint64(at)])
        previous = symbols[np.uint64(position - 1)]
        _append(positions, before, previous, position - np.int64(words.spans[previous]))
        _append(positions, after, symbols[position + span], position)


@inlined
def _total(side: Side, kinds: int) -> int:
    total = 0
    for at in range(kinds):
        total += side.tally[side.seen[at], _WEIGHT]
    return total


@inlined
def _clear(side: Side, kinds: int) -> None:
    for at in range(kinds):
        side.tally[side.seen[at], _WEIGHT] = side.tally[side.seen[at], _CURSOR] = 0


@inlined
def _describe(words: Words, tokens: Tokens, left: int, right: int, new: int) -> bool:
    """Work out the traits of the token that a pair would make, and say if it may be made."""
    traits, taken = tokens.traits, tokens.taken
    words.spans[new] = words.spans[left] + words.spans[right]
    traits[new, LENGTH] = traits[left, LENGTH] + traits[right, LENGTH]
    traits[new, POWER] = traits[left, POWER] * traits[right, POWER]
    traits[new, HASH] = traits[left, HASH] * traits[right, POWER] + traits[right, HASH]
    low, high = 0, len(taken)
    while low < high:
        middle = (low + high) >> 1
        if taken[middle] == traits[new, HASH]:
            return False
        low, high = (middle + 1, high) if taken[middle] < traits[new, HASH] else (low, middle)
    return bool(traits[new, LENGTH] <= tokens.max_length)


@kernel
def merge_pairs(
    words: Words, index: Index, tokens: Tokens, before: Side, after: Side, new: int, bar: int,
    room: int,
) -> tuple[int, int]:  # fmt: skip
    """Make tokens from number `new` on. Return the next number, and the reason for stopping.

    Pairs rarer than `bar` are not in the index. `room` is how many positions the lists may take.
    """
    pairs, heap, sizes = index.pairs, index.heap, index.sizes
    while new < len(words.spans):
        if sizes[HEAP_SIZE] == 0:
            return new, EXHAUSTED
        key = heap[0, KEY]
        row, left, right = row_of(pairs, key), key >> 32, key & 0xFFFFFFFF
        count, begin = pairs[row, COUNT], pairs[row, BEGIN]
        if bar <= count < heap[0, COUNT]:
            sink(heap, sizes[HEAP_SIZE], key, count)
            continue
        kinds = min(pairs[row, END] - begin, new + 1)
        if sizes[POSITIONS_USED] > room or 2 * (sizes[PAIRS_STORED] + 2 * kinds) > len(pairs):
            return new, CROWDED
        last = sizes[HEAP_SIZE] = sizes[HEAP_SIZE] - 1
        sink(heap, last, heap[last, KEY], heap[last, COUNT])
        if count >= bar and _describe(words, tokens, left, right, new):
            end, kinds_before, kinds_after = _replace(words, index, before, after, row, new)
            tokens.merges[new, KEY], tokens.merges[new, COUNT] = key, _total(after, kinds_after)
            # In "abab", (new, a) is made first and gives way to (new, new): its list ends early.
            _settle(index, after, kinds_after, np.int64(0), right << 32, new << 32, bar)
            _settle(index, before, kinds_before, np.int64(32), left, new, bar)
            _list_new_pairs(words, index, before, after, begin, end, new)
            if after.tally[left, _WEIGHT] != 0:
                pairs[row_of(pairs, new << 32 | left), END] = after.tally[left, _CURSOR]
            _clear(before, kinds_before)
            _clear(after, kinds_after)
            new += 1
        pairs[row, COUNT] = 0
    return new, FINISHED
