"""The reports of `train`, `extend` and `prune`."""

from dataclasses import astuple

from markupsafe import Markup

from tokwright.reports.html.plots import Series, plot
from tokwright.reports.html.templating import fill
from tokwright.training.report import Adaptation, Statistics, Training


def training(result: Training) -> Markup:
    rows = [(size.vocab_size, size.statistics, size.holdout) for size in result.sizes]
    series = [
        Series("training text", _points([(size, seen) for size, seen, _ in rows])),
        Series("held-out text", _points([(size, held) for size, _, held in rows])),
    ]
    series.append(Series("as merges were added", [astuple(point) for point in result.curve]))
    curves = [one for one in series if len(one.points) > 1]
    size_plot = plot(curves, "Vocabulary size", "Bytes per token")
    return fill("training", result=result, rows=rows, size_plot=size_plot)


def adaptation(result: Adaptation) -> Markup:
    rows = [
        (result.base_vocab_size, result.base_statistics, result.base_holdout),
        (result.vocab_size, result.statistics, result.holdout),
    ]
    return fill("adaptation", result=result, rows=rows, size_plot="")


def _points(sizes: list[tuple[int, Statistics | None]]) -> list[tuple[float, float]]:
    return [(size, one.bytes_per_token) for size, one in sizes if one and one.bytes_per_token]
