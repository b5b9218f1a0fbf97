"""Seeded, paired bootstrap intervals for ratios of totals.

Each resample weighs each document by a Poisson(1) draw, the same for every tokenizer. Past
`BUCKETS` documents, they are dealt at random into that many buckets, which are resampled in their
place. A sum over random buckets varies as a sum over documents does, and the cost stays fixed.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tokwright.batch import Counts
from tokwright.evaluation.results import Interval

BUCKETS = 1024
RESAMPLES = 1000
FEWEST_DOCUMENTS = 5
_TAIL = 0.025


def buckets_of(ordinals: Counts) -> Counts:
    """The bucket of the nth document. A hash, so that no period in the corpus lines up with it."""
    mixed = ordinals.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(32)) * np.uint64(0xD6E8FEB86659FD93)
    return np.where(ordinals < BUCKETS, ordinals, (mixed >> np.uint64(40)).view(np.int64) % BUCKETS)


class Bootstrap:
    def __init__(self, seed: int) -> None:
        self.seed = seed

    @cached_property
    def _weights(self) -> NDArray[np.float64]:
        return np.random.default_rng(self.seed).poisson(1, (BUCKETS, RESAMPLES)).astype(np.float64)

    def intervals(
        self, buckets: NDArray[np.number], ratios: Sequence[tuple[int, int]]
    ) -> list[Interval | None]:
        """For each pair of columns of `buckets`, the interval of one's total over the other's."""
        if len(buckets) < FEWEST_DOCUMENTS:
            return [None] * len(ratios)
        # einsum, because a BLAS product would start threads that then spin.
        totals = np.einsum("bc,br->cr", buckets.astype(np.float64), self._weights[: len(buckets)])
        return [_middle(totals[above], totals[below]) for above, below in ratios]


def _middle(above: NDArray[np.float64], below: NDArray[np.float64]) -> Interval | None:
    defined = below > 0
    ratios = np.sort(above[defined] / below[defined])
    tail = int(len(ratios) * _TAIL)
    return (float(ratios[tail]), float(ratios[-1 - tail])) if len(ratios) else None
