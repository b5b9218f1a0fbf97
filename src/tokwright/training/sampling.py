"""A sample of documents that does not depend on how the corpus was cut into batches."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokwright.batch import Bytes, Offsets, TextBatch, offsets_from
from tokwright.engines.fast.jit import kernel
from tokwright.training.fingerprints import Draws, read_only


@kernel
def _copy_texts(data: Bytes, starts: Offsets, offsets: Offsets, copied: Bytes) -> None:
    for text in range(len(starts)):
        start, to = np.uint64(starts[text]), np.uint64(offsets[text])
        for at in range(np.uint64(offsets[text + 1]) - to):
            copied[to + at] = data[start + at]


def select(texts: TextBatch, chosen: NDArray[np.bool_]) -> TextBatch:
    """The chosen texts, in order. All of them are not copied."""
    if chosen.all():
        return texts
    starts = texts.offsets[:-1][chosen]
    offsets = offsets_from(texts.offsets[1:][chosen] - starts)
    data = np.empty(offsets[-1], np.uint8)
    _copy_texts(read_only(texts.data), starts, offsets, data)
    return TextBatch(data, offsets)


class Candidates(NamedTuple):
    texts: TextBatch
    draws: Draws

    def below(self, cutoff: float) -> "Candidates":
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
