"""The report of `coverage`."""

from collections import Counter
from itertools import groupby

import unicodedata2
from markupsafe import Markup, escape

from tokwright.inspection.results import Coverage, Grade, GradeCounts, TokenizerCoverage
from tokwright.reports.html.templating import fill

_MOST_CELLS = 25_000
"""Room for the largest block in everyday use, CJK Unified Ideographs."""
_COARSE_STEP = 128
_SHEET = 256
_MEANINGS = {
    "single": "one token",
    "multiple": "several tokens",
    "bytes": "spelled in bytes",
    "changed": "changed by the normalizer",
    "unknown": "unknown",
    "dropped": "dropped",
}


def view(result: Coverage) -> Markup:
    best = max(result.tokenizers, key=lambda one: one.total.grades.get("single", 0))
    return fill(
        "coverage",
        result=result,
        best=best,
        lost=_lost,
        meanings=_MEANINGS,
        grids=[_grid(one) for one in result.tokenizers],
        glyph=_glyph,
    )


def _lost(counts: GradeCounts) -> int:
    return counts.grades.get("unknown", 0) + counts.grades.get("dropped", 0)


def _grid(one: TokenizerCoverage) -> tuple[int, list[tuple[int, Markup]]]:
    """How many code points a cell stands for, and the cells in sheets that are laid out apart."""
    graded = sorted(
        (point, grade)
        for grade, ranges in one.ranges.items()
        for first, _, last in (run.partition("-") for run in ranges.split())
        for point in range(int(first, 16), int(last or first, 16) + 1)
    )
    step = 1 if len(graded) <= _MOST_CELLS else _COARSE_STEP
    runs = [list(run) for _, run in groupby(graded, lambda pair: pair[0] // step)]
    sheets = [runs[start : start + _SHEET] for start in range(0, len(runs), _SHEET)]
    return step, [(sheet[0][0][0], Markup("".join(map(_cell, sheet)))) for sheet in sheets]


def _cell(run: list[tuple[int, Grade]]) -> str:
    """A code point, or a run of them under its most frequent grade."""
    point, grade = run[0]
    title = f"U+{point:04X} {unicodedata2.name(chr(point), '')}: {grade}"
    if len(run) > 1:
        counts = Counter(grade for _, grade in run).most_common()
        point, grade = next(pair for pair in run if pair[1] == counts[0][0])
        tally = ", ".join(f"{count} {name}" for name, count in counts)
        title = f"U+{run[0][0]:04X}-U+{run[-1][0]:04X}: {tally}"
    return f'<i class="{grade}" title="{title}">{escape(_glyph(point))}</i>'


def _glyph(code_point: int) -> str:
    """The character as it can stand alone: a mark on a dotted circle, and a control not at all."""
    character = chr(code_point)
    category = unicodedata2.category(character)
    return "" if category[0] in "CZ" else "◌" + character if category[0] == "M" else character
