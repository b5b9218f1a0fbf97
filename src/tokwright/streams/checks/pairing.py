"""Pairing the documents of a corpus with those of a stream, in whatever order they are."""

import numpy as np
from numpy.typing import NDArray

from tokwright.batch import Offsets
from tokwright.streams.keys import Keys


class Pairing:
    def __init__(self, in_corpus: int, in_stream: int) -> None:
        self.partner = np.full(in_corpus, -1, np.int64)
        """For each document of the corpus, its position in the stream, or -1."""
        self.taken = np.zeros(in_stream, np.bool_)

    def match(self, corpus: Keys, stream: Keys, among: NDArray[np.bool_] | bool = True) -> Offsets:
        """Pair those still free that have equal keys, in order. Return the corpus's numbers."""
        ours, theirs = np.flatnonzero((self.partner < 0) & among), np.flatnonzero(~self.taken)
        if not np.array_equal(corpus[ours], stream[theirs]):
            ours = ours[np.argsort(corpus[ours], kind="stable")]
            theirs = theirs[np.argsort(stream[theirs], kind="stable")]
            ours, theirs = _equal_keys(corpus[ours], stream[theirs], ours, theirs)
        self.partner[ours], self.taken[theirs] = theirs, True
        return np.sort(ours)


def _equal_keys(
    wanted: Keys, held: Keys, ours: Offsets, theirs: Offsets
) -> tuple[Offsets, Offsets]:
    """In two sorted lists, the nth of equal keys on one side goes with the nth on the other."""
    places = held.searchsorted(wanted) + np.arange(len(wanted)) - wanted.searchsorted(wanted)
    found = places < held.searchsorted(wanted, "right")
    return ours[found], theirs[places[found]]
