"""A cuckoo table from two 21-bit numbers to a third. A lookup is two loads and no branch."""

import numpy as np
from numpy.typing import NDArray

from tokwright.engines.fast.intrinsics import shift_down, wrapped_product
from tokwright.engines.fast.jit import inlined, kernel
from tokwright.engines.fast.views import View, view_of

BITS = 21
NONE = (1 << BITS) - 1
EMPTY = (1 << 3 * BITS) - 1

_MOST_MOVES = 400


@inlined
def _homes(table: View, key: int) -> tuple[int, int]:
    mixed = wrapped_product(key, 0x1E3779B97F4A7C15)
    mixed = wrapped_product(mixed ^ shift_down(mixed, 32), 0x2545F4914F6CDD1D)
    return shift_down(mixed, 32) * len(table) >> 32, (mixed & 0xFFFFFFFF) * len(table) >> 32


@inlined
def look_up(table: View, left: int, right: int) -> int:
    """The pair's value, or `NONE`."""
    key = left << BITS | right
    first, second = _homes(table, key)
    return min(table[first] ^ key << BITS, table[second] ^ key << BITS, NONE)


@inlined
def insert(table: View, entry: int) -> int:
    """Add a new pair. Returns `EMPTY`, or an entry that was left without a home."""
    place = -1
    for _ in range(_MOST_MOVES):
        first, second = _homes(table, entry >> BITS)
        place = second if place == first or table[second] == EMPTY else first
        entry, table[place] = table[place], entry
        if entry == EMPTY:
            break
    return entry


@kernel
def _insert_all(table: NDArray[np.int64], entries: NDArray[np.int64]) -> bool:
    for entry in entries:  # noqa: SIM110
        if insert(view_of(table), entry) != EMPTY:
            return False
    return True


class PairTable:
    """Builds the table, in one step or in many. No pair may be added twice."""

    def __init__(self, expected: int = 0) -> None:
        self.table = np.full(expected * 9 // 4 + 16, EMPTY)
        self._entries: list[NDArray[np.int64]] = []

    def add(self, triples: NDArray[np.integer]) -> None:
        left, right, value = triples.astype(np.int64).reshape(-1, 3).T
        entries = (left << BITS | right) << BITS | value
        self._entries.append(entries)
        while not _insert_all(self.table, entries):
            entries = np.concatenate(self._entries)
            self.table = np.full(max(len(entries) * 9 // 4, len(self.table) * 3 // 2), EMPTY)
