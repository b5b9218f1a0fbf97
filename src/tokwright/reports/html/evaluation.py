"""The report of `eval`."""

from bisect import bisect_right
from dataclasses import dataclass

from markupsafe import Markup

from tokwright.evaluation.catalog import METRICS
from tokwright.evaluation.results import Evaluation, Stats
from tokwright.reports.html.plots import Series, plot
from tokwright.reports.html.templating import fill
from tokwright.reports.html.tokens import pane

# Fixed steps, so that a colour means the same in every report.
_PREMIUM_STEPS = (0.9, 1.25, 2, 3, 5, 8)
_LOSS_THAT_COUNTS = 0.01
"""The share of a group's characters that must be lost before its figure is struck out."""


@dataclass(frozen=True)
class Heat:
    premium: float | None
    step: int
    lost: bool


def view(result: Evaluation) -> Markup:
    tokenizers = result.tokenizers
    groups = {name: [one.groups[name] for one in tokenizers] for name in tokenizers[0].groups}
    metrics = [METRICS[key] for key in result.metrics]
    frequencies = [Series(one.name, one.frequency_by_rank) for one in tokenizers]
    return fill(
        "evaluation",
        result=result,
        groups=groups,
        total_metrics=[m for m in metrics if any(m.value(t.total) is not None for t in tokenizers)],
        group_metrics=[metric for metric in metrics if metric.key != "gini"],
        longest_bar=max(_bar_end(stats) for row in groups.values() for stats in row) or 1,
        heat=_heat_map(groups) if result.parallel else [],
        steps=_PREMIUM_STEPS,
        is_flattered=_is_flattered,
        frequency_plot=plot(frequencies, "Rank of token", "Occurrences", log_y=True),
        size_plot=_size_plot(result),
        pane=pane,
    )


def _bar_end(stats: Stats) -> float:
    return max([stats.bytes_per_token or 0, *(stats.bytes_per_token_interval or ())])


def _is_flattered(stats: Stats) -> bool:
    return (stats.unknown_characters or 0) > _LOSS_THAT_COUNTS * stats.characters


def _heat_map(groups: dict[str, list[Stats]]) -> list[tuple[str, list[Heat]]]:
    """The groups that have a premium, dearest first."""
    rows = [(name, list(map(_heat, row))) for name, row in groups.items()]
    rows = [(name, row) for name, row in rows if any(cell.premium for cell in row)]
    return sorted(rows, key=lambda row: -sum(cell.premium or 0 for cell in row[1]))


def _heat(stats: Stats) -> Heat:
    step = bisect_right(_PREMIUM_STEPS, stats.premium or 1)
    return Heat(stats.premium, step, _is_flattered(stats))


def _size_plot(result: Evaluation) -> Markup:
    series = [
        Series(
            one.name + (" (loses text)" if one.lossy else ""),
            [(size, ratio)]
            if (size := one.vocab_size) and (ratio := one.total.bytes_per_token)
            else [],
        )
        for one in result.tokenizers
    ]
    return plot(series, "Vocabulary size", "Bytes per token") if len(series) > 1 else Markup()
