"""Sums by group and item in bounded memory, however many groups and documents there are."""

import tempfile
import weakref
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokwright.batch import Counts

_ITEM_BITS = 32
_CELLS_IN_MEMORY = 1 << 20


class Cells(NamedTuple):
    """One entry for each pair of a group and an item."""

    groups: Counts
    items: Counts
    values: Counts


def count_pairs(groups: Counts, repeats: Counts | int, items: NDArray[np.integer]) -> Cells:
    """How often each item occurs in each group, where group i owns the next `repeats[i]` items."""
    width, height = int(items.max(initial=0)) + 1, int(groups.max(initial=0)) + 1
    keys = items
    if height > 1:
        kind = np.uint32 if width * height < 1 << 32 else np.int64
        keys = np.repeat((groups * width).astype(kind), repeats) + items.astype(kind, copy=False)
    if width * height <= 2 * len(keys):
        # In parts, because bincount first copies its input to 64 bits.
        parts = np.array_split(keys, len(keys) // max(width * height, 1 << 20) + 1)
        dense = np.sum([np.bincount(part, minlength=width * height) for part in parts], axis=0)
        found = np.flatnonzero(dense != 0)
        counts = dense[found]
    else:
        found, counts = np.unique(keys, return_counts=True)
    return Cells(*np.divmod(found.astype(np.int64), width), counts)


def sum_by(labels: Counts, rows: Iterable[Counts], size: int) -> Counts:
    """The sum of each row's entries for each label below `size`."""
    if size == 1:
        return np.array([[row.sum()] for row in rows])
    return np.array([np.bincount(labels, row, size) for row in rows]).astype(np.int64)


def run_edges(labels: Counts) -> Counts:
    """Where each run of equal labels starts, and where the last ends."""
    changes = np.flatnonzero(labels[1:] != labels[:-1]) + 1
    return np.concatenate([[0], changes, [len(labels)]]) if len(labels) else np.zeros(1, np.int64)


class GroupedSums:
    """Adds up cells. What does not fit in memory waits in a temporary file, in sorted runs."""

    def __init__(self) -> None:
        self._pending: list[tuple[Counts, Counts]] = []
        self._pending_cells = 0
        self._file: IO[bytes] | None = None
        self._runs: list[tuple[int, tuple[int, ...]]] = []
        self._landmarks: list[Counts] = []

    def add(self, groups: Counts, items: Counts, values: Counts) -> None:
        """`values` has a number, or a row of numbers, for each cell."""
        self._pending.append((groups << _ITEM_BITS | items, values))
        self._pending_cells += len(groups)
        if self._pending_cells > _CELLS_IN_MEMORY:
            keys, values = _merge(self._pending)
            self._pending, self._pending_cells = [(keys, values)], len(keys)
            if len(keys) > _CELLS_IN_MEMORY // 2:
                self._spill(keys, values)
                self._pending, self._pending_cells = [(keys[:0].copy(), values[:0].copy())], 0

    def parts(self) -> Iterator[Cells]:
        """The sums in order of group and item, a few whole groups at a time."""
        if not self._pending:
            return
        self._pending = [_merge(self._pending)]
        # A landmark is every 64th spilled cell, so this puts about equally many in each part.
        landmarks = np.sort(np.concatenate([np.zeros(1, np.int64), *self._landmarks]))
        firsts = np.unique(landmarks[:: _CELLS_IN_MEMORY // 64 + 1]) << _ITEM_BITS
        for bounds in pairwise([*firsts.tolist(), np.iinfo(np.int64).max]):
            pieces = [_between(bounds, *self._pending[0])]
            pieces += [_between(bounds, *self._mapped(*run)) for run in self._runs]
            keys, values = _merge(pieces)
            if len(keys):
                yield Cells(keys >> _ITEM_BITS, keys & (1 << _ITEM_BITS) - 1, values)

    def _spill(self, keys: Counts, values: Counts) -> None:
        if self._file is None:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, self._file.close)
        self._runs.append((self._file.seek(0, 2), values.shape))
        self._landmarks.append(keys[::64] >> _ITEM_BITS)
        self._file.writelines([keys.data, np.ascontiguousarray(values).data])
        self._file.flush()

    def _mapped(self, start: int, shape: tuple[int, ...]) -> tuple[Counts, Counts]:
        assert self._file is not None
        keys = np.memmap(self._file, np.int64, "r", start, shape[:1])
        return keys, np.memmap(self._file, np.int64, "r", start + keys.nbytes, shape)


def _between(bounds: tuple[int, int], keys: Counts, values: Counts) -> tuple[Counts, Counts]:
    begin, end = np.searchsorted(keys, bounds)
    return np.array(keys[begin:end]), np.array(values[begin:end])


def _merge(pieces: list[tuple[Counts, Counts]]) -> tuple[Counts, Counts]:
    keys, values = map(np.concatenate, zip(*pieces, strict=True))
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    starts = run_edges(keys)[:-1]
    return keys[starts], np.add.reduceat(values.take(order, axis=0), starts)


class TokenCounts:
    """How often each group has each id.

    The first groups keep each count's low byte in a dense table, where adding needs no sorting.
    Only the carries, and the groups that the table has no room for, go to sparse sums.
    """

    def __init__(self, vocab_size: int, table_bytes: int) -> None:
        self._width = vocab_size
        self._low = np.zeros(table_bytes // vocab_size * vocab_size, np.uint8)
        self._used = 0
        self._rest = GroupedSums()

    def add(self, groups: Counts, ids: Counts, counts: Counts) -> None:
        """Each pair of a group and an id may come once in a call."""
        inside, places = self._places(groups, ids)
        self._used = max(self._used, int(places.max(initial=-1)) + 1)
        sums = counts[inside] + self._low[places]
        self._low[places] = sums & 0xFF
        rest = counts.copy()
        rest[inside] = sums & ~0xFF
        left = np.flatnonzero(rest != 0)
        self._rest.add(groups[left], ids[left], rest[left])

    def drain(self) -> Iterator[Cells]:
        """Give up every pair that was seen, once, with its whole count."""
        for cells in self._rest.parts():
            inside, places = self._places(cells.groups, cells.items)
            cells.values[inside] += self._low[places]
            self._low[places] = 0
            yield cells
        for start in range(0, self._used, _CELLS_IN_MEMORY):
            places = np.flatnonzero(self._low[start : start + _CELLS_IN_MEMORY] != 0) + start
            yield Cells(*np.divmod(places, self._width), self._low[places].astype(np.int64))

    def _places(self, groups: Counts, ids: Counts) -> tuple[Counts | slice, Counts]:
        places = groups * self._width + ids
        fits = places < len(self._low)
        inside = slice(None) if fits.all() else np.flatnonzero(fits)
        return inside, places[inside]
