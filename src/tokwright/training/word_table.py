"""The words that a trainer learns from, held within a memory budget."""

import sys
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tokwright.batch import Counts, Offsets, TextBatch
from tokwright.training.fingerprints import fingerprints
from tokwright.training.sampling import select

Counted = tuple[TextBatch, Counts]

_COST_OF_BYTE = 24
_COST_OF_WORD = 80
"""About how much memory training takes for each byte of a distinct word, and for each word."""


def code_points(words: TextBatch) -> tuple[NDArray[np.uint32], Offsets]:
    """The words as characters, and their offsets among those."""
    points = np.frombuffer(str(words.data.data, "utf-8").encode("utf-32-le"), np.uint32)
    return points, np.searchsorted(np.flatnonzero(words.data.view(np.int8) >= -64), words.offsets)


class WordTable:
    """Adds up tables of counts. Past the budget, the rarest words go, ties by their fingerprint."""

    def __init__(self, budget: int) -> None:
        self._budget = budget
        self._parts: list[Counted] = []
        self._cost = 0
        self.dropped = 0
        self.dropped_characters = np.zeros(sys.maxunicode + 1, np.bool_)
        """Marks the characters of dropped words, which an alphabet still needs."""

    def add(self, parts: Sequence[Counted]) -> None:
        self._parts += parts
        self._cost += sum(_cost(words) for words, _ in parts)
        if self._cost > 2 * self._budget:
            self.counted()

    def counted(self) -> Counted:
        """Each distinct word and its count, in no set order."""
        words, counts = self._parts[0] if len(self._parts) == 1 else _summed(self._parts)
        self._parts.clear()
        if _cost(words) > self._budget:
            costs = words.lengths * _COST_OF_BYTE + _COST_OF_WORD
            order = np.lexsort((fingerprints(words), -counts, costs > self._budget))
            kept = np.zeros(len(words), np.bool_)
            kept[order] = np.cumsum(costs[order]) <= self._budget
            self.dropped += int(np.count_nonzero(~kept))
            dropped = str(select(words, ~kept).data.data, "utf-8")
            self.dropped_characters[list(map(ord, set(dropped)))] = True
            words, counts = select(words, kept), counts[kept]
        self._parts, self._cost = [(words, counts)], _cost(words)
        return words, counts


def _cost(words: TextBatch) -> int:
    return len(words.data) * _COST_OF_BYTE + len(words) * _COST_OF_WORD


def _summed(parts: Sequence[Counted]) -> Counted:
    if not any(len(words) for words, _ in parts):
        return TextBatch.from_bytes([]), np.zeros(0, np.int64)
    import pyarrow as pa

    arrays = [
        pa.Array.from_buffers(
            pa.large_binary(), len(words), [None, *map(pa.py_buffer, (words.offsets, words.data))]
        )
        for words, _ in parts
    ]
    distinct = pa.concat_arrays(arrays).dictionary_encode()
    _, offsets, data = distinct.dictionary.buffers()
    totals = np.zeros(len(distinct.dictionary), np.int64)
    np.add.at(totals, distinct.indices.to_numpy(), np.concatenate([counts for _, counts in parts]))
    ends = np.frombuffer(offsets, np.int64, len(totals) + 1)
    return TextBatch(np.frombuffer(data, np.uint8, ends[-1]), ends), totals
