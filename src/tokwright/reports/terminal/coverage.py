"""The views of `coverage`."""

from collections.abc import Iterator

from tokwright.inspection.characters import character_name
from tokwright.inspection.results import GRADES, Coverage, GradeCounts, TokenizerCoverage
from tokwright.reports.escaping import printable
from tokwright.reports.terminal.console import show, table
from tokwright.reports.terminal.exact import write_exactly
from tokwright.reports.terminal.visible import visible


def show_coverage(result: Coverage) -> None:
    unit = "occurrences" if result.weighted else "code points"
    show(f"Coverage of {result.selection} (Unicode {result.unicode_version})", style="bold")
    labels = [result.grouped_by, "tokenizer"] if len(result.tokenizers) > 1 else [result.grouped_by]
    show(table([*labels, unit, *GRADES, "tokens each"], _rows(result), left=len(labels)))
    for one in result.tokenizers:
        if one.costliest:
            headers = ["character", "name", "grade", "occurrences", "ids"]
            show("", f"Costliest for {one.name}", style="bold")
            show(table(headers, _costliest(one), left=3))


def _rows(result: Coverage) -> Iterator[list[object]]:
    groups = list(result.tokenizers[0].groups)
    for group in groups if len(groups) == 1 else [*groups, None]:
        for place, one in enumerate(result.tokenizers):
            counts = one.total if group is None else one.groups[group]
            name = [one.name] if len(result.tokenizers) > 1 else []
            yield ["" if place else group or "total", *name, *_figures(counts)]


def _figures(counts: GradeCounts) -> list[object]:
    cost = counts.tokens_per_character
    grades = [counts.grades[grade] or "·" for grade in GRADES]
    return [counts.characters, *grades, None if cost is None else f"{cost:.2f}"]


def _costliest(one: TokenizerCoverage) -> Iterator[list[object]]:
    for point in one.costliest:
        name = f"U+{point.code_point:04X} {character_name(point.code_point)}"
        ids = " ".join(map(str, point.ids))
        yield [visible(chr(point.code_point)), name, point.grade, point.occurrences, ids]


def show_listing(result: Coverage) -> None:
    """A line for each code point."""
    lines = []
    for one in result.tokenizers:
        lines += [f"# {printable(one.name)}"] * (len(result.tokenizers) > 1)
        lines.append("# unicode decoded [num-ids] id, ...")
        lines += [
            f"U+{point.code_point:04x} {printable(point.decoded)} [{len(point.ids)}] "
            + ", ".join(map(str, point.ids))
            for point in one.code_points
        ]
    write_exactly("".join(f"{line}\n" for line in lines))
