"""Seeded choices of documents.

A choice that depends only on a text's fingerprint and the seed is the same on any number of
threads or machines, wherever the batches were cut.
"""

import hashlib
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokwright.batch import TextBatch
from tokwright.training.text_tables import Fingerprints, select

Draws = NDArray[np.float64]

_MIXERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


def draws(keys: Fingerprints, seed: int, purpose: str) -> Draws:
    """An even draw from [0, 1) for each key, independent of those for other purposes."""
    salt = hashlib.sha256(f"{seed} {purpose}".encode()).digest()[:8]
    mixed = keys ^ np.uint64(int.from_bytes(salt, "little"))
    for mixer in _MIXERS:
        mixed = (mixed ^ mixed >> np.uint64(30)) * mixer
    return (mixed >> np.uint64(11)) / float(1 << 53)


class Candidates(NamedTuple):
    texts: TextBatch
    draws: Draws

    def below(self, cutoff: float) -> Candidates:
        chosen = self.draws < cutoff
        return Candidates(select(self.texts, chosen), self.draws[chosen])


class Sample:
    """The documents with the lowest draws, up to a number and a size. The first always fits."""

    def __init__(self, documents: int, size: int) -> None:
        self._limits = np.array([documents, size])
        self._held = np.zeros(2, np.int64)
        self._parts: list[Candidates] = []
        self._cutoff = 1.0 if documents else 0.0

    def add(self, offered: Candidates) -> Candidates:
        """Take in the candidates that stand a chance, and return them."""
        part = offered.below(self._cutoff)
        if len(part.texts):
            self._parts.append(part)
            self._held += len(part.texts), len(part.texts.data)
            if (self._held > 1.5 * self._limits).any():
                self._trim()
        return part

    def batches(self) -> list[TextBatch]:
        """The sample so far, in corpus order."""
        if (self._held > self._limits).any():
            self._trim()
        return [part.texts for part in self._parts]

    def _trim(self) -> None:
        draws = np.concatenate([part.draws for part in self._parts])
        order = np.argsort(draws)
        sizes = np.cumsum(np.concatenate([part.texts.lengths for part in self._parts])[order])
        kept = max(min(self._limits[0], np.searchsorted(sizes, self._limits[1], "right")), 1)
        if kept < len(draws):
            self._cutoff = max(draws[order[kept]], np.nextafter(draws[order[0]], 1))
            trimmed = (part.below(self._cutoff) for part in self._parts)
            self._parts = [part for part in trimmed if len(part.texts)]
            self._held[:] = kept, sizes[kept - 1]
