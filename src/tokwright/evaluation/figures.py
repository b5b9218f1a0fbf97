"""From the tally's counts to the metrics."""

from collections.abc import Mapping, Sequence
from itertools import combinations, pairwise
from typing import Any

from tokwright.evaluation.bootstrap import FEWEST_DOCUMENTS, Bootstrap
from tokwright.evaluation.boundaries import digit_f1, digit_scheme
from tokwright.evaluation.distributions import IdFigures, length_percentiles, renyi_efficiency
from tokwright.evaluation.fairness import Premiums, gini
from tokwright.evaluation.measuring import Sums
from tokwright.evaluation.results import Comparison, Interval, Stats
from tokwright.evaluation.sums import run_edges
from tokwright.evaluation.tally import Tally

_MOST_UNSPACED = 0.1
"""The share of characters in scripts without spaces above which words are no useful unit."""

Row = Mapping[str, Any]


def group_intervals(tally: Tally, bootstrap: Bootstrap) -> dict[int, list[Interval | None]]:
    """By group, the total last: for each tokenizer, bytes per token and then relative tokens."""
    columns = range(1, 1 + len(tally.tokenizers))
    ratios = [ratio for column in columns for ratio in ((0, column), (column, 1))]
    found = {len(tally.names): bootstrap.intervals(tally.all_buckets[: tally.documents], ratios)}
    for groups, _, buckets in tally.buckets.parts():
        for begin, end in pairwise(run_edges(groups).tolist()):
            if end - begin >= FEWEST_DOCUMENTS:
                found[int(groups[begin])] = bootstrap.intervals(buckets[begin:end], ratios)
    return found


def comparisons(tally: Tally, names: Sequence[str], bootstrap: Bootstrap) -> list[Comparison]:
    """Every pair, starting with the two that need the fewest tokens."""
    tokens = tally.all_buckets[:, 1:].sum(axis=0).tolist()
    pairs = list(combinations(sorted(range(len(names)), key=tokens.__getitem__), 2))
    intervals = bootstrap.intervals(tally.all_buckets[: tally.documents, 1:], pairs)
    return [
        Comparison(
            names[fewer],
            names[more],
            _ratio(tokens[fewer], tokens[more]),
            interval,
            distinguishable=interval is not None and not interval[0] <= 1 <= interval[1],
        )
        for (fewer, more), interval in zip(pairs, intervals, strict=True)
    ]


def tokenizer_stats(
    tally: Tally,
    index: int,
    ids: IdFigures | None,
    intervals: Mapping[int, list[Interval | None]],
    premiums: Mapping[int, Premiums],
) -> list[Stats]:
    """One tokenizer's figures for each group, and then for the total."""
    own, groups = tally.tokenizers[index], len(tally.names)
    first = {"first_tokens": tally.tokenizers[0].sums["tokens"]}
    columns: dict[str, list[Any]] = _with_totals(tally.sums | own.sums | first, groups)
    overall = length_percentiles(own.all_lengths)
    lengths = {name: one + overall[name] for name, one in length_percentiles(own.lengths).items()}
    columns |= lengths | (ids.columns if ids else {})
    costs = [one.costs[index] for one in premiums.values()]

    def stats(group: int, row: Row) -> Stats:
        figures = _of_text(row) | _of_boundaries(row) | {name: row[name] for name in lengths}
        if ids:
            figures |= _of_ids(row, len(ids.frequencies))
        if group in intervals:
            figures["bytes_per_token_interval"] = intervals[group][2 * index]
            figures["relative_tokens_interval"] = intervals[group][2 * index + 1]
        if group in premiums:
            figures["premium"] = premiums[group].values[index]
            figures["premium_interval"] = premiums[group].intervals[index]
            figures["aligned_documents"] = premiums[group].aligned
        return Stats(**figures, gini=gini(costs) if group == groups else None)

    rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    return [stats(group, row) for group, row in enumerate(rows)]


def _with_totals(sums: Sums, groups: int) -> dict[str, list[int]]:
    return {name: [*one[:groups].tolist(), int(one[:groups].sum())] for name, one in sums.items()}


def _ratio(above: float | None, below: float | None) -> float | None:
    return above / below if above is not None and below else None


def _of_text(row: Row) -> dict[str, Any]:
    tokens = row["tokens"]
    return {name: row[name] for name in ("documents", "bytes", "characters", "words", "tokens")} | {
        "spaced": row["unspaced_characters"] <= _MOST_UNSPACED * row["characters"],
        "bytes_per_token": _ratio(row["bytes"], tokens),
        "characters_per_token": _ratio(row["characters"], tokens),
        "relative_tokens": _ratio(tokens, row["first_tokens"]),
        "tokens_per_document": _ratio(tokens, row["documents"]),
        "over_context_rate": _ratio(row.get("over_context"), row["documents"]),
        "fertility": _ratio(tokens, row["words"]),
        "roundtrip_rate": _ratio(row.get("round_trips"), row["documents"]),
    }


def _of_ids(row: Row, vocab_size: int) -> dict[str, Any]:
    return {
        "unknown_tokens": int(row["unknown_tokens"]),
        "unknown_characters": row["unknown_characters"],
        "unknown_rate": _ratio(row["unknown_tokens"], row["tokens"]),
        "byte_token_rate": _ratio(row["byte_tokens"], row["tokens"]),
        "vocabulary_used": row["distinct_ids"] / vocab_size,
        "renyi_efficiency": renyi_efficiency(row["power_sum"], row["tokens"], vocab_size),
    }


def _of_boundaries(row: Row) -> dict[str, Any]:
    figures: dict[str, Any] = {
        "continued_word_rate": _ratio(row.get("continued_words"), row["words"]),
        "character_split_rate": _ratio(row.get("split_characters"), row.get("wide_characters")),
    }
    if "digit_cuts" in row:
        figures["digit_boundary_f1"] = digit_f1(row, "right-3")
        figures["digit_scheme"] = digit_scheme(row)
    return figures
