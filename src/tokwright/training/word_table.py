"""The words that a trainer learns from, held within a memory budget."""

import sys
from collections.abc import Sequence

import numpy as np

from tokwright.batch import TextBatch
from tokwright.training.text_tables import Counted, fingerprints, select, summed

_COST_OF_BYTE = 24
_COST_OF_WORD = 80
"""About how much memory training takes for each byte of a distinct word, and for each word."""


class WordTable:
    """Adds up tables of counts. Past the budget, the rarest words go, ties by their fingerprint."""

    def __init__(self, budget: int) -> None:
        self._budget = budget
        self._parts: list[Counted] = [(TextBatch.from_bytes([]), np.zeros(0, np.int64))]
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
        words, counts = self._parts[0] if len(self._parts) == 1 else summed(self._parts)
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
