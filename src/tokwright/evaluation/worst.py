"""The documents that a tokenizer handles worst.

They rank by the share of their characters that is lost, and then by tokens per byte. Short
documents come last, since any lone character would otherwise top the list.
"""

import heapq
from collections.abc import Iterable

import numpy as np

from tokwright.batch import Counts
from tokwright.evaluation.grouping import Grouped
from tokwright.evaluation.results import WorstDocument

SHORT_BYTES = 64
_EXCERPT_CHARACTERS = 120
Ranked = tuple[float, WorstDocument]


def worst_in_batch(
    documents: Grouped, tokens: Counts, lost: Counts, characters: Counts, count: int
) -> list[Ranked]:
    sizes = documents.texts.lengths
    density = tokens / np.maximum(sizes + tokens, 1)
    # One number holds the whole order: each rule has a range of its own.
    badness = np.where(lost > 0, 1 + lost / np.maximum(characters, 1), density)
    badness += 3 * (sizes >= SHORT_BYTES)
    candidates = np.flatnonzero(sizes > 0)
    if len(candidates) > count > 0:
        least = np.partition(badness[candidates], -count)[-count]
        candidates = candidates[badness[candidates] >= least]
    chosen = candidates[np.argsort(-badness[candidates], kind="stable")[:count]]

    def describe(index: int) -> WorstDocument:
        size, length = int(sizes[index]), int(tokens[index])
        return WorstDocument(
            id=documents.id(index),
            group=documents.names[documents.groups[index]],
            bytes=size,
            tokens=length,
            bytes_per_token=size / length if length else None,
            unknown_characters=int(lost[index]),
            excerpt=documents.opening(index, _EXCERPT_CHARACTERS),
        )

    return [(float(badness[index]), describe(index)) for index in chosen.tolist()]


def worst_of(ranked: Iterable[Ranked], count: int) -> list[Ranked]:
    """The worst of these. Among equals, the earlier stays."""
    return heapq.nlargest(count, ranked, key=lambda one: one[0])
