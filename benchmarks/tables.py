"""Tables go to standard output as Markdown, and progress to standard error."""

import sys
from collections.abc import Iterable, Sequence


def figure(value: float) -> str:
    """Three significant digits, or more for a whole number that has more."""
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A float is shown as a `figure`, and None as a dash."""
    table = [list(header), *([_cell(value) for value in row] for row in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*table, strict=True)]
    table.insert(1, ["-" * width for width in widths])
    lines = (" | ".join(map(str.ljust, row, widths, strict=True)) for row in table)
    print(f"### {title}\n", *(f"| {line} |" for line in lines), "", sep="\n", flush=True)


def _cell(value: object) -> str:
    if value is None:
        return "-"
    return figure(value) if isinstance(value, float) else str(value)


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
