"""What the same content costs in each group: premiums over a baseline, and their Gini index."""

from dataclasses import dataclass
from difflib import get_close_matches
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tokwright.errors import TokwrightError
from tokwright.evaluation.bootstrap import BUCKETS, Bootstrap, buckets_of
from tokwright.evaluation.grouping import JOINER, MISSING
from tokwright.evaluation.results import Interval
from tokwright.evaluation.sums import run_edges
from tokwright.evaluation.tally import Tally


@dataclass(frozen=True)
class Premiums:
    """One group against the baseline. The lists have an entry for each tokenizer."""

    aligned: int
    costs: list[float]
    """Tokens for each aligned document."""
    values: list[float | None]
    intervals: list[Interval | None]
    averaged: bool
    """Whether the group has several documents for some key."""


def find_baseline(wanted: str, names: list[str]) -> str:
    """The group of that name, or the only one whose first field has that value."""
    if wanted in names:
        return wanted
    within = [name for name in names if name.startswith(wanted + JOINER)]
    if len(within) == 1:
        return within[0]
    shown = within or get_close_matches(wanted, names, 8, 0.4) or names
    raise TokwrightError(
        f"--baseline {wanted} names no single group. Give one such as: {', '.join(shown[:8])}."
    )


def premiums(tally: Tally, baseline: int, bootstrap: Bootstrap) -> dict[int, Premiums]:
    """By group number, for the groups that share a key with the baseline.

    Documents with the same group and key are versions of one text (two scripts, or two
    translations), so they count as their mean. Their sum would double the premium.
    """
    base = np.zeros((len(tally.keys), 1 + len(tally.tokenizers)), np.int64)
    for groups, keys, values in tally.aligned.parts():
        base[keys[groups == baseline]] = values[groups == baseline]
    found = {}
    for groups, keys, values in tally.aligned.parts():
        shared = base[keys, 0] > 0
        groups, own, theirs = groups[shared], values[shared], base[keys[shared]]
        means = np.hstack([own[:, 1:] / own[:, :1], theirs[:, 1:] / theirs[:, :1]])
        for begin, end in pairwise(run_edges(groups).tolist()):
            averaged = bool(own[begin:end, 0].max() > 1)
            found[int(groups[begin])] = _compare(means[begin:end], averaged, bootstrap)
    found.pop(tally.names.get(MISSING, -1), None)
    return found


def _compare(means: NDArray[np.float64], averaged: bool, bootstrap: Bootstrap) -> Premiums:
    """`means` has a row for each key: the group's tokens by tokenizer, then the baseline's."""
    count = means.shape[1] // 2
    ratios = [(index, count + index) for index in range(count)]
    totals = means.sum(axis=0).tolist()
    values = [totals[above] / totals[below] if totals[below] else None for above, below in ratios]
    buckets = means
    if len(means) > BUCKETS:
        labels = buckets_of(np.arange(len(means)))
        buckets = np.column_stack([np.bincount(labels, column) for column in means.T])
    costs = [total / len(means) for total in totals[:count]]
    return Premiums(len(means), costs, values, bootstrap.intervals(buckets, ratios), averaged)


def gini(costs: list[float]) -> float | None:
    """The mean absolute difference between two costs, over twice the mean cost."""
    count, total = len(costs), sum(costs)
    if count < 2 or not total:
        return None
    return float((2 * np.arange(count) - count + 1) @ np.sort(costs)) / (count * total)
