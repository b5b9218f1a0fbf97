"""The result of `eval` as CSV: one row for each tokenizer and group, with every figure."""

import csv
import io
from dataclasses import fields

from tokwright.evaluation.results import Evaluation, Stats
from tokwright.reports.escaping import printable

_FIGURES = [field.name for field in fields(Stats)]
_INTERVAL = "_interval"
_FORMULA_STARTS = ("=", "+", "-", "@")


def evaluation_csv(result: Evaluation) -> str:
    output = io.StringIO()
    writer = csv.writer(output)
    headers = [column for name in _FIGURES for column in _columns(name)]
    writer.writerow(["tokenizer", "scope", "group", *headers, "lossy", "signature"])
    for one in result.tokenizers:
        rows = [("group", name, stats) for name, stats in one.groups.items()]
        for scope, name, stats in (*rows, ("total", "total", one.total)):
            names = [_text(one.name), scope, _text(name)]
            writer.writerow([*names, *_values(stats), one.lossy, _text(result.signature)])
    return output.getvalue()


def _columns(name: str) -> list[str]:
    stem = name.removesuffix(_INTERVAL)
    return [name] if stem == name else [f"{stem}_low", f"{stem}_high"]


def _values(stats: Stats) -> list[object]:
    values: list[object] = []
    for name in _FIGURES:
        value = getattr(stats, name)
        values += (value or (None, None)) if name.endswith(_INTERVAL) else [value]
    return values


def _text(name: str) -> str:
    """A name that no spreadsheet runs as a formula."""
    name = printable(name)
    return f"'{name}" if name.lstrip().startswith(_FORMULA_STARTS) else name
