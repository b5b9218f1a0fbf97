"""Kernels for the index of adjacent pairs: how often each occurs, where, and which is commonest.

All words lie in one array of symbols, with a `GAP` between them. A token keeps the positions
of the symbols it was merged from, and its number stands at the first and the last of them, so
both neighbours are one read away.

A pair can only arise when the younger of its tokens is made. From then on its count only falls,
so its list of positions is written once, in order, and checked when it is read.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokwright.engines.fast.intrinsics import prefetch
from tokwright.engines.fast.jit import inlined, kernel, routine

GAP = 0
BLOCK_BITS = 7
"""The words of one block of positions all have the same count."""

KEY, COUNT, BEGIN, END = range(4)
"""The columns of a pair's row. Its key is `left << 32 | right`; zero marks a free row."""

HEAP_SIZE, PAIRS_STORED, POSITIONS_USED = range(3)

_AHEAD = 24
_MIXER = 0x2545F4914F6CDD1D

Table = NDArray[np.int64]


class Words(NamedTuple):
    symbols: NDArray[Any]
    weights: NDArray[np.int64]
    """The count of the words in each block."""
    spans: NDArray[np.uint32]
    """How many positions each token covers."""


class Index(NamedTuple):
    pairs: Table
    """A hash table with open addressing, never more than half full."""
    positions: NDArray[np.uint32]
    heap: Table
    """Rows of key and count. A count may be out of date, and is then too high."""
    sizes: NDArray[np.int64]


@inlined
def home_of(pairs: Table, key: int) -> int:
    return ((key ^ key >> 21) * _MIXER >> 32) & (len(pairs) - 1) & 0xFFFFFFFF


@inlined
def row_of(pairs: Table, key: int) -> int:
    """The row that holds the key, or the free one where it belongs."""
    row = home_of(pairs, key)
    while pairs[row, KEY] != key and pairs[row, KEY] != 0:
        row = (row + 1) & (len(pairs) - 1) & 0xFFFFFFFF
    return row


@inlined
def _precedes(key: int, count: int, other_key: int, other_count: int) -> bool:
    """Of pairs that are equally common, the one of lower numbers goes first, as in tokenizers."""
    return (count > other_count) | ((count == other_count) & (key < other_key))


@routine
def sink(heap: Table, size: int, key: int, count: int) -> None:
    """Put an entry in the place of the heap's first."""
    at = 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        other = min(child + 1, size - 1)
        child += _precedes(
            heap[other, KEY], heap[other, COUNT], heap[child, KEY], heap[child, COUNT]
        )
        if _precedes(key, count, heap[child, KEY], heap[child, COUNT]):
            break
        heap[at, KEY], heap[at, COUNT] = heap[child, KEY], heap[child, COUNT]
        at = child
    heap[at, KEY], heap[at, COUNT] = key, count


@inlined
def store(index: Index, key: int, count: int, begin: int, end: int) -> None:
    """Enter a new pair in the table and the heap."""
    pairs, heap = index.pairs, index.heap
    row = row_of(pairs, key)
    pairs[row, KEY], pairs[row, COUNT], pairs[row, BEGIN], pairs[row, END] = key, count, begin, end
    at = index.sizes[HEAP_SIZE]
    index.sizes[HEAP_SIZE] += 1
    index.sizes[PAIRS_STORED] += 1
    while at > 0:
        parent = (at - 1) >> 1
        if not _precedes(key, count, heap[parent, KEY], heap[parent, COUNT]):
            break
        heap[at, KEY], heap[at, COUNT] = heap[parent, KEY], heap[parent, COUNT]
        at = parent
    heap[at, KEY], heap[at, COUNT] = key, count


@kernel
def store_all(index: Index, rows: Table) -> None:
    for at in range(len(rows)):
        store(index, rows[at, KEY], rows[at, COUNT], rows[at, BEGIN], rows[at, END])


@routine
def keep_current(
    words: Words, positions: NDArray[np.uint32], key: int, begin: int, end: int, to: int
) -> int:
    """Copy those of the positions where the pair still stands to `to`, and return their end."""
    symbols, left, right = words.symbols, key >> 32, key & 0xFFFFFFFF
    span = np.int64(words.spans[left])
    for at in range(begin, min(begin + _AHEAD, end)):
        prefetch(symbols, np.int64(positions[at]))
    for at in range(begin, end):
        prefetch(symbols, np.int64(positions[np.uint64(min(at + _AHEAD, end - 1))]))
        position = np.int64(positions[np.uint64(at)])
        positions[np.uint64(to)] = position
        to += (symbols[position] == left) & (symbols[position + span] == right)
    return to


@kernel
def compact(words: Words, positions: NDArray[np.uint32], rows: Table) -> int:
    """Close up the lists of these pairs, which are in the order of their lists."""
    used = np.int64(1)
    for at in range(len(rows)):
        begin, end = rows[at, BEGIN], rows[at, END]
        rows[at, BEGIN] = used
        used = rows[at, END] = keep_current(words, positions, rows[at, KEY], begin, end, used)
    return used


@inlined
def _step(words: Words, position: int, fresh: bool) -> int:
    """The next token's position. Before any merge, that need not wait for a read."""
    return position + (1 if fresh else np.int64(words.spans[words.symbols[np.uint64(position)]]))


@kernel
def count_pairs(words: Words, index: Index, position: int, fresh: bool) -> int:
    """Add up counts, and numbers of positions under `END`, until the table is half full."""
    symbols, pairs, stored = words.symbols, index.pairs, index.sizes[PAIRS_STORED]
    while position < len(symbols) - 1 and 2 * stored < len(pairs):
        following = _step(words, position, fresh)
        left, right = symbols[np.uint64(position)], symbols[np.uint64(following)]
        key = np.int64(left) << 32 | np.int64(right)
        if key != 0:
            row = row_of(pairs, key)
            if pairs[row, KEY] == 0:
                pairs[row, KEY] = key
                stored += 1
            pairs[row, COUNT] += words.weights[np.uint64(position) >> np.uint64(BLOCK_BITS)]
            pairs[row, END] += 1
        position = following
    index.sizes[PAIRS_STORED] = stored
    return position


@kernel
def list_positions(words: Words, index: Index, fresh: bool) -> None:
    """Fill the lists of the stored pairs, each of which has its `END` at its `BEGIN`."""
    symbols, pairs, position = words.symbols, index.pairs, 0
    while position < len(symbols) - 1:
        following = _step(words, position, fresh)
        left, right = symbols[np.uint64(position)], symbols[np.uint64(following)]
        row = row_of(pairs, np.int64(left) << 32 | np.int64(right))
        if pairs[row, KEY] != 0:
            index.positions[np.uint64(pairs[row, END])] = position
            pairs[row, END] += 1
        position = following
