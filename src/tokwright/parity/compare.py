"""Comparing two engines' ids on texts, and shrinking what differs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tokwright.batch import Ragged, TextBatch
from tokwright.engines.engine import PLAIN, Engine, Specials
from tokwright.parity.shrinking import shrink


@dataclass(frozen=True)
class Mismatch:
    text: str
    expected: list[int]
    actual: list[int]
    specials: Specials = PLAIN


@dataclass(frozen=True)
class Comparison:
    cases: int
    differing: int
    mismatches: list[Mismatch]
    """Distinct shrunk inputs, shortest first."""


def unequal_rows(first: Ragged, second: Ragged) -> NDArray[np.bool_]:
    """For each row, whether its ids differ."""
    unequal: NDArray[np.bool_] = first.lengths != second.lengths
    rows = np.flatnonzero(~unequal)
    if len(rows) < len(unequal):
        first, second = first.take(rows), second.take(rows)
    places = np.flatnonzero(first.ids != second.ids)
    unequal[rows[np.searchsorted(first.offsets, places, side="right") - 1]] = True
    return unequal


def differs(
    first: Engine, second: Engine, batch: TextBatch, specials: Specials = PLAIN
) -> NDArray[np.bool_]:
    """For each text, whether the two engines give it different ids."""
    return unequal_rows(first.encode(batch, specials), second.encode(batch, specials))


def example_rows(batch: TextBatch, chosen: NDArray[np.bool_], limit: int) -> list[int]:
    """At most `limit` of the chosen rows: the shortest, and others from all over the batch."""
    rows = np.flatnonzero(chosen)
    if len(rows) > limit:
        shortest = rows[np.argsort(batch.lengths[rows], kind="stable")[: (limit + 1) // 2]]
        rows = np.union1d(shortest, rows[np.linspace(0, len(rows) - 1, limit // 2).astype(int)])
    return list(rows.tolist())


def shrunk_mismatches(
    first: Engine, second: Engine, texts: Sequence[str], specials: Specials = PLAIN
) -> list[Mismatch]:
    """Each of some texts on which the engines differ, cut down to a short one on which they do."""
    if not texts:
        return []
    short = shrink(
        texts, lambda some: differs(first, second, TextBatch.from_texts(some), specials).tolist()
    )
    batch = TextBatch.from_texts(short)
    expected, actual = (engine.encode(batch, specials).tolist() for engine in (first, second))
    return [Mismatch(*row, specials) for row in zip(short, expected, actual, strict=True)]


def compare(
    first: Engine,
    second: Engine,
    texts: Iterable[str],
    specials: Specials = PLAIN,
    *,
    limit: int = 20,
) -> Comparison:
    """Count the texts on which two engines' ids differ, and shrink up to `limit` of them."""
    batch = TextBatch.from_texts(texts)
    unequal = differs(first, second, batch, specials)
    chosen = [batch[row] for row in example_rows(batch, unequal, limit)]
    found = shrunk_mismatches(first, second, chosen, specials)
    distinct = {mismatch.text: mismatch for mismatch in found}.values()
    ordered = sorted(distinct, key=lambda mismatch: len(mismatch.text))
    return Comparison(len(batch), int(unequal.sum()), ordered)
