"""Figures that need a whole distribution: of ids, and of document lengths."""

import math
from dataclasses import dataclass

import numpy as np

from tokwright.batch import Counts
from tokwright.evaluation.sums import GroupedSums, TokenCounts, run_edges
from tokwright.tokenizer import Tokenizer

RENYI_ORDER = 2.5
_PERCENTILES = {"tokens_p50": 50, "tokens_p90": 90, "tokens_p99": 99, "tokens_max": 100}
_RANK_POINTS = 100


@dataclass(frozen=True, eq=False)
class IdFigures:
    columns: dict[str, list[float]]
    """For each group, and then for the total."""
    frequencies: Counts
    """Of each id, in the whole corpus."""


def id_figures(counts: TokenCounts, tokenizer: Tokenizer, groups: int) -> IdFigures:
    names = ("distinct_ids", "byte_tokens", "unknown_tokens", "power_sum")
    is_byte, unknown = tokenizer.vocabulary.is_byte_token, tokenizer.spec.unk_id
    sums = np.zeros((len(names), groups + 1))
    frequencies = np.zeros(tokenizer.vocab_size, np.int64)

    def add(labels: Counts, ids: Counts, seen: Counts) -> None:
        weights = (None, seen * is_byte[ids], seen * (ids == unknown), seen**RENYI_ORDER)
        sums[:] += [np.bincount(labels, row, groups + 1) for row in weights]

    for labels, ids, seen in counts.drain():
        add(labels, ids, seen)
        np.add.at(frequencies, ids, seen)
    used = np.flatnonzero(frequencies)
    add(np.full(len(used), groups), used, frequencies[used])
    return IdFigures(dict(zip(names, sums.tolist(), strict=True)), frequencies)


def renyi_efficiency(power_sum: float, tokens: int, vocab_size: int) -> float | None:
    """From the sum of each id's count to the power of the order."""
    if not tokens or vocab_size < 2:
        return None
    entropy = (math.log2(power_sum) - RENYI_ORDER * math.log2(tokens)) / (1 - RENYI_ORDER)
    # The order of a sum moves its last bits, and that order depends on how batches were cut.
    return round(abs(entropy) / math.log2(vocab_size), 12)


def frequency_by_rank(frequencies: Counts) -> list[tuple[int, int]]:
    counts = np.sort(frequencies[frequencies > 0])[::-1]
    if not len(counts):
        return []
    ranks = np.unique(np.geomspace(1, len(counts), _RANK_POINTS).round().astype(np.int64))
    return list(zip(ranks.tolist(), counts[ranks - 1].tolist(), strict=True))


def length_percentiles(lengths: GroupedSums) -> dict[str, list[int]]:
    """For each group, the least length that the given share of its documents do not exceed."""
    found: dict[str, list[int]] = {name: [] for name in _PERCENTILES}
    for groups, values, documents in lengths.parts():
        running = np.cumsum(documents)
        before = np.append(0, running)[run_edges(groups)]
        for name, percent in _PERCENTILES.items():
            ranks = before[:-1] + (np.diff(before) * percent + 99) // 100
            found[name] += values[np.searchsorted(running, ranks)].tolist()
    return found
