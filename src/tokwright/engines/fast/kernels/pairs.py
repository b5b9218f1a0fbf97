"""A hash table from two 21-bit numbers to a third. A lookup nearly always reads one cache line.

An entry goes into the first bucket, from its home on, that has room.
"""

import numpy as np
from numpy.typing import NDArray

from tokwright.engines.fast.intrinsics import (
    LINE,
    prefetch,
    shift_down,
    trailing_zeros,
    words_starting,
    wrapped_product,
)
from tokwright.engines.fast.jit import inlined, kernel
from tokwright.engines.fast.views import View, aligned, view_of

BITS = 21
NONE = (1 << BITS) - 1
EMPTY = (1 << 3 * BITS) - 1

_USUAL_BUCKET = 3


@inlined
def key_of(left: int, right: int) -> int:
    return left << BITS | right


@inlined
def _home(table: View, key: int) -> int:
    return shift_down(wrapped_product(key, 0x1E3779B97F4A7C15), 32) * len(table) >> 32 & -LINE


@inlined
def ask(table: View, left: int, right: int) -> int:
    """Start fetching a pair. Returns its key, for `answer`."""
    prefetch(table, _home(table, key_of(left, right)))
    return key_of(left, right)


@inlined
def answer(table: View, key: int) -> int:
    """The value of a pair, or `NONE`."""
    bucket = _home(table, key)
    while table[bucket + LINE - 1] != EMPTY and not words_starting(table, bucket, key, BITS):
        bucket = bucket + LINE if bucket + LINE < len(table) else 0
    found = trailing_zeros(words_starting(table, bucket, key, BITS) | 1 << LINE - 1)
    return min(table[bucket + found] ^ key << BITS, NONE)


@inlined
def look_up(table: View, left: int, right: int) -> int:
    return answer(table, key_of(left, right))


@inlined
def insert(table: View, entry: int) -> None:
    """Add a new pair to a table that has room."""
    place = _home(table, entry >> BITS)
    while table[place] != EMPTY:
        place = place + 1 if place + 1 < len(table) else 0
    table[place] = entry


@kernel
def _insert_all(table: NDArray[np.int64], entries: NDArray[np.int64]) -> None:
    for entry in entries:
        insert(view_of(table), entry)


@kernel
def look_up_all(
    table: NDArray[np.int64], left: NDArray[np.int32], right: NDArray[np.int32]
) -> NDArray[np.int32]:
    values = np.empty_like(left)
    for at in range(len(left)):
        values[at] = look_up(view_of(table), view_of(left)[at], view_of(right)[at])
    return values


def empty_table(entries: int) -> NDArray[np.int64]:
    table = aligned((entries // _USUAL_BUCKET + 2) * LINE)
    table[:] = EMPTY
    return table


class PairTable:
    """Builds the table, in one step or in many. No pair may be added twice."""

    def __init__(self, expected: int = 0) -> None:
        self.table = empty_table(expected)
        self._room, self._count = expected, 0

    def add(self, triples: NDArray[np.integer]) -> None:
        left, right, value = triples.astype(np.int64).reshape(-1, 3).T
        entries = (left << BITS | right) << BITS | value
        self._count += len(entries)
        if self._count > self._room:
            entries = np.r_[self.table[self.table != EMPTY], entries]
            self._room = max(self._count, self._room * 3 // 2)
            self.table = empty_table(self._room)
        _insert_all(self.table, entries)
