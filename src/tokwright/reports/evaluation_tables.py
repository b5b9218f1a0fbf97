"""The tables of `eval` as rows of strings, for the terminal and for Markdown."""

from collections.abc import Sequence
from dataclasses import dataclass

from tokwright.evaluation.catalog import METRICS, Metric
from tokwright.evaluation.results import Evaluation, Stats, TokenizerEvaluation
from tokwright.evaluation.wording import is_flattered

MOST_GROUPS = 500
TOTAL = "total"
_FLATTERED = "!"


@dataclass(frozen=True)
class Grid:
    """The first column names the rows."""

    title: str
    headers: list[str]
    rows: list[list[str]]


def heading(result: Evaluation) -> str:
    total = result.tokenizers[0].total
    counts = {"document": total.documents, "byte": total.bytes, "character": total.characters}
    sizes = (f"{count:,} {unit}{'s' * (count != 1)}" for unit, count in counts.items())
    return f"{result.corpus}: {', '.join(sizes)}"


def shown_groups(result: Evaluation) -> list[str]:
    """None where the only group is the total, and the largest where there are too many."""
    groups = result.tokenizers[0].groups
    largest = set(sorted(groups, key=lambda name: -groups[name].bytes)[:MOST_GROUPS])
    return [name for name in groups if name in largest] if len(groups) > 1 else []


def table_notes(result: Evaluation, groups: Sequence[str]) -> list[str]:
    """The result's notes, and what is needed to read these tables."""
    notes, count = list(result.notes), len(result.tokenizers[0].groups)
    if count > MOST_GROUPS:
        notes.append(f"The {MOST_GROUPS} largest of {count:,} groups are shown; --csv has all.")
    shown = [one.total for one in result.tokenizers]
    shown += [one.groups[name] for one in result.tokenizers for name in groups]
    if any(map(is_flattered, shown)):
        notes.append(f"{_FLATTERED} marks figures flattered by the loss of over 1% of the text.")
    return notes


def totals(result: Evaluation) -> Grid:
    """A row for each tokenizer."""
    rows = [(one.name + " (lossy)" * one.lossy, one.total) for one in result.tokenizers]
    return _grid("Totals", "tokenizer", rows, result.metrics)


def sizes(result: Evaluation, groups: Sequence[str]) -> Grid:
    """How much text each group has."""
    keys = ["documents", "bytes", "characters", "words"]
    rows = [
        [name, *(f"{getattr(stats, key):,}" for key in keys)]
        for name, stats in _rows(result.tokenizers[0], groups)
    ]
    return Grid("Text", [_group_header(result), *keys], rows)


def by_group(result: Evaluation, one: TokenizerEvaluation, groups: Sequence[str]) -> Grid:
    """One tokenizer, with a row for each group, and without what the other tables say."""
    rows, elsewhere = _rows(one, groups), ["gini", "relative_tokens"]
    elsewhere += [key for key in ("unknown_rate", "byte_token_rate") if not getattr(one.total, key)]
    elsewhere += ["premium"] * (len(result.tokenizers) > 1)
    keys = [key for key in result.metrics if key not in elsewhere]
    size = "" if one.vocab_size is None else f"{one.vocab_size:,} entries, "
    return _grid(f"{one.name} ({size}{one.engine} engine)", _group_header(result), rows, keys)


def side_by_side(result: Evaluation, key: str, title: str, groups: Sequence[str]) -> Grid:
    """One metric, with a row for each group and a column for each tokenizer."""
    metric, tokenizers = METRICS[key], result.tokenizers
    rows = [(name, [one.groups[name] for one in tokenizers]) for name in groups]
    rows.append((TOTAL, [one.total for one in tokenizers]))
    return Grid(
        title,
        [_group_header(result), *(one.name for one in tokenizers)],
        [
            [name, *(_cell(metric, stats) for stats in row)]
            for name, row in rows
            if any(metric.value(stats) is not None for stats in row)
        ],
    )


def comparing_grids(result: Evaluation, groups: Sequence[str]) -> list[Grid]:
    """The figures that a choice rests on, for all tokenizers at once."""
    if not groups:
        return []
    grids = [side_by_side(result, "bytes_per_token", "Bytes per token (more is better)", groups)]
    if result.parallel:
        title = f"Premium: tokens for the same content, as a multiple of {result.baseline}"
        grids.append(side_by_side(result, "premium", title, groups))
    return grids


def _rows(one: TokenizerEvaluation, groups: Sequence[str]) -> list[tuple[str, Stats]]:
    return [*((name, one.groups[name]) for name in groups), (TOTAL, one.total)]


def _group_header(result: Evaluation) -> str:
    return "/".join(result.by) or "group"


def _grid(title: str, header: str, rows: list[tuple[str, Stats]], keys: Sequence[str]) -> Grid:
    def says_something(metric: Metric) -> bool:
        values = {metric.value(stats) for _, stats in rows} - {None}
        return bool(values) and (metric.key != "unknown_characters" or values != {0})

    metrics = list(filter(says_something, map(METRICS.__getitem__, keys)))
    cells = [[name, *(_cell(metric, stats) for metric in metrics)] for name, stats in rows]
    return Grid(title, [header, *(metric.label for metric in metrics)], cells)


def _cell(metric: Metric, stats: Stats) -> str:
    marked = metric.key in ("bytes_per_token", "premium") and metric.value(stats) is not None
    return _FLATTERED * (marked and is_flattered(stats)) + metric.text(stats)
