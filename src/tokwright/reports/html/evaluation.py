"""The report of `eval`."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from itertools import cycle

from markupsafe import Markup

from tokwright.evaluation.catalog import METRICS
from tokwright.evaluation.results import Evaluation, Stats
from tokwright.evaluation.wording import is_flattered
from tokwright.reports.escaping import printable
from tokwright.reports.html.plots import Series, plot
from tokwright.reports.html.templating import fill
from tokwright.reports.html.tokens import pane

# Fixed steps, so that a colour means the same in every report.
_PREMIUM_STEPS = (0.9, 1.25, 2, 3, 5, 8)


@dataclass(frozen=True)
class Heat:
    premium: float | None
    step: int
    lost: bool


def view(result: Evaluation) -> Markup:
    tokenizers = result.tokenizers
    groups = {name: [one.groups[name] for one in tokenizers] for name in tokenizers[0].groups}
    figures = [stats for row in groups.values() for stats in row]
    metrics = [METRICS[key] for key in result.metrics]
    frequencies = [Series(one.name, one.frequency_by_rank) for one in tokenizers]
    answer, stop, rest = result.summary.partition(". ")
    return fill(
        "evaluation",
        result=result,
        answer=_marked(answer + stop, [one.name for one in tokenizers]),
        rest=rest,
        notes=[note for note in result.notes if note not in result.read.messages()],
        groups=groups,
        total_metrics=[m for m in metrics if any(m.value(t.total) is not None for t in tokenizers)],
        group_metrics=[metric for metric in metrics if metric.key != "gini"],
        longest_bar=_longest_bar(figures),
        heat=_heat_map(groups) if result.parallel else [],
        steps=_PREMIUM_STEPS,
        is_flattered=is_flattered,
        any_flattered=any(map(is_flattered, figures)),
        frequency_plot=plot(frequencies, "Rank of token", "Occurrences", log_y=True),
        size_plot=_size_plot(result),
        pane=pane,
    )


def _marked(sentence: str, names: list[str]) -> Markup:
    """The sentence with the tokenizers' names set apart."""
    choices = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    parts = map(printable, re.split(rf"(?<!\S)({choices})(?=[.,]?(?:\s|$))", sentence))
    forms = cycle([Markup("{}"), Markup("<bdi>{}</bdi>")])
    return Markup().join(map(Markup.format, forms, parts, strict=False))


def _longest_bar(figures: list[Stats]) -> float:
    """One unknown token can swallow a paragraph, which must not shrink every honest bar."""
    honest = [stats for stats in figures if not is_flattered(stats)] or figures
    ends = [(one.bytes_per_token or 0, *(one.bytes_per_token_interval or ())) for one in honest]
    return max(map(max, ends)) or 1


def _heat_map(groups: dict[str, list[Stats]]) -> list[tuple[str, list[Heat]]]:
    """The groups that have a premium, dearest first."""
    rows = [(name, list(map(_heat, row))) for name, row in groups.items()]
    rows = [(name, row) for name, row in rows if any(cell.premium for cell in row)]
    return sorted(rows, key=lambda row: -sum(cell.premium or 0 for cell in row[1]))


def _heat(stats: Stats) -> Heat:
    step = bisect_right(_PREMIUM_STEPS, stats.premium or 1)
    return Heat(stats.premium, step, is_flattered(stats))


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
