"""Cutting texts between words, so that work on spans can take a part of a document at a time."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from tokwright.batch import Counts, Offsets, TextBatch
from tokwright.evaluation.sums import run_edges

_SPACE, _NEWLINE = ord(" "), ord("\n")
CLAUSE_MARKS = "、。，"
PART_BYTES = 1 << 20
LONGEST_WHOLE_BYTES = 4 << 20


def cut_texts(texts: TextBatch, size: int, marks: str = "") -> tuple[TextBatch, Counts]:
    """The same bytes as pieces of about `size`, where the text allows, and the text of each piece.

    A cut comes before the space or newline that follows a word, or before one of `marks`.
    """
    starts = range(0, len(texts.data), max(size, PART_BYTES))
    cuts = [_cuts(texts, start, start + starts.step, size, marks) for start in starts]
    offsets = np.unique(np.concatenate([texts.offsets, *cuts]))
    owners = np.searchsorted(texts.offsets, offsets[:-1], side="right") - 1
    return TextBatch(texts.data, offsets), owners


def _cuts(texts: TextBatch, start: int, stop: int, size: int, marks: str) -> Offsets:
    """The first place that allows a cut in each stretch of `size` bytes."""
    data = texts.data[start:stop]
    allowed = (data == _SPACE) | (data == _NEWLINE)
    allowed[1:] &= data[:-1] > _SPACE
    allowed[0] = False
    for first, second, third in map(str.encode, marks):
        allowed[:-2] |= (data[:-2] == first) & (data[1:-1] == second) & (data[2:] == third)
    places = np.flatnonzero(allowed)
    return places[run_edges(places // size)[:-1]] + start


def in_parts(texts: TextBatch) -> Iterator[tuple[int, TextBatch]]:
    """About `PART_BYTES` of whole texts at a time, each part with the index of its first text."""
    for start, stop in pairwise(run_edges(texts.offsets[:-1] // PART_BYTES).tolist()):
        yield start, texts.slice(start, stop)
