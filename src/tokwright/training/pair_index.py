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

from tokwright.engines.fast.intrinsics import folded_product, prefetch
from tokwright.engines.fast.jit import inlined, kernel, routine
from tokwright.engines.fast.views import I64, U32, View, unpacker, view_of

GAP = 0
BLOCK_BITS = 7
"""The words of one block of positions all have the same count."""

ROW = 4
KEY, COUNT, BEGIN, END = range(ROW)
"""The columns of a pair's row. Its key is `left << 32 | right`; zero marks a free row."""
RIGHT = (1 << 32) - 1

HEAP_SIZE, PAIRS_STORED, POSITIONS_USED = range(3)

AHEAD = 24
"""How many items early a loop asks for the memory that it will read."""
_MIXER = 0x2545F4914F6CDD1D

Table = NDArray[np.int64]
Symbols = NDArray[Any]
"""Of 16 bits where the tokens' numbers fit, else of 32."""


class Places(NamedTuple):
    weights: I64
    """The count of the words in each block."""
    spans: U32
    """How many positions each token covers."""
    lists: U32
    """The positions of each pair in turn. Place zero is spare."""


class Index(NamedTuple):
    pairs: I64
    """A hash table of rows with open addressing, never more than half full."""
    heap: I64
    """Entries of key and count. A count may be out of date, and is then too high."""
    sizes: I64


_unpack_places, _unpack_index = unpacker(Places), unpacker(Index)


@inlined
def home_of(pairs: View, key: int) -> int:
    return folded_product(key, _MIXER) & len(pairs) - ROW


@inlined
def row_of(pairs: View, key: int) -> int:
    """Where the row that holds the key starts, or the free one where it belongs."""
    row = home_of(pairs, key)
    while pairs[row + KEY] != key and pairs[row + KEY] != 0:
        row = row + ROW & len(pairs) - 1
    return row


@inlined
def _precedes(heap: View, at: int, key: int, count: int) -> bool:
    """Of pairs that are equally common, the one of lower numbers goes first, as in tokenizers."""
    own = heap[2 * at + COUNT]
    return (own > count) | ((own == count) & (heap[2 * at + KEY] < key))


@inlined
def _put(heap: View, at: int, key: int, count: int) -> None:
    heap[2 * at + KEY], heap[2 * at + COUNT] = key, count


@routine
def sink(heap: View, size: int, key: int, count: int) -> None:
    """Put an entry in the place of the heap's first."""
    at = 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        other = min(child + 1, size - 1)
        child += _precedes(heap, other, heap[2 * child + KEY], heap[2 * child + COUNT])
        if not _precedes(heap, child, key, count):
            break
        _put(heap, at, heap[2 * child + KEY], heap[2 * child + COUNT])
        at = child
    _put(heap, at, key, count)


@inlined
def store(index: Index, key: int, count: int, begin: int, end: int) -> None:
    """Enter a new pair in the table and the heap."""
    pairs, heap = index.pairs, index.heap
    row = row_of(pairs, key)
    pairs[row + KEY], pairs[row + COUNT] = key, count
    pairs[row + BEGIN], pairs[row + END] = begin, end
    at = index.sizes[HEAP_SIZE]
    index.sizes[HEAP_SIZE] += 1
    index.sizes[PAIRS_STORED] += 1
    while at > 0:
        parent = at - 1 >> 1
        if _precedes(heap, parent, key, count):
            break
        _put(heap, at, heap[2 * parent + KEY], heap[2 * parent + COUNT])
        at = parent
    _put(heap, at, key, count)


@kernel
def store_all(packed: Table, table: Table) -> None:
    """Enter some rows in a packed `Index`."""
    index, rows = _unpack_index(packed, 0), view_of(table)
    for at in range(0, len(rows), ROW):
        coming = min(at + AHEAD * ROW, len(rows) - ROW)
        prefetch(index.pairs, home_of(index.pairs, rows[coming + KEY]))
        store(index, rows[at + KEY], rows[at + COUNT], rows[at + BEGIN], rows[at + END])


@inlined
def position_at(places: Places, symbols: View, at: int, end: int) -> int:
    """An item of a list that ends at `end`. The symbols of a later one are sent for."""
    prefetch(symbols, places.lists[min(at + AHEAD, end - 1)])
    return places.lists[at]


@routine
def keep_current(places: Places, symbols: View, key: int, begin: int, end: int, to: int) -> int:
    """Copy those of the positions where the pair still stands to `to`, and return their end."""
    left, right = key >> 32, key & RIGHT
    span = places.spans[left]
    for at in range(begin, min(begin + AHEAD, end)):
        prefetch(symbols, places.lists[at])
    for at in range(begin, end):
        places.lists[to] = position = position_at(places, symbols, at, end)
        to += (symbols[position] == left) & (symbols[position + span] == right)
    return to


@kernel
def compact(packed: Table, array: Symbols, table: Table) -> int:
    """Close up the lists of these pairs, which are in the order of their lists."""
    places, symbols, rows = _unpack_places(packed, 0), view_of(array), view_of(table)
    used = 1
    for at in range(0, len(rows), ROW):
        begin, rows[at + BEGIN] = rows[at + BEGIN], used
        used = keep_current(
            places, symbols, rows[at + KEY], begin, rows[at + END], rows[at + BEGIN]
        )
        rows[at + END] = used
    return used
