"""Tables and lines in one style, in which users' text is never markup or an escape sequence."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from tokwright.reports.escaping import printable

_UNWRAPPED = 10_000


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """rich would exit with status 1, which here says that a check failed."""
        raise BrokenPipeError


def console(*, stderr: bool = False) -> Console:
    """A console for the current stream. Output to a file or a pipe is never wrapped."""
    made = _Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not made.is_terminal:
        made.width = _UNWRAPPED
    return made


def show(*parts: RenderableType, style: str | None = None) -> None:
    """Print each part on a line of its own."""
    output = console()
    for part in parts:
        output.print(printable(part, keep="\n") if isinstance(part, str) else part, style=style)


def cell(value: object) -> Text:
    """A value for a table: a dash for None, and digit groups for numbers."""
    if isinstance(value, Text):
        return value
    if value is None:
        return Text("-")
    if isinstance(value, bool):
        return Text("yes" if value else "no")
    if isinstance(value, int | float):
        return Text(f"{value:,}" if isinstance(value, int) else f"{value:,.3f}")
    return Text(printable(str(value)))


def table(headers: Sequence[str], rows: Iterable[Sequence[object]], *, left: int = 1) -> Table:
    """A table whose first `left` columns are text and whose others are right-aligned figures."""
    made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, header in enumerate(headers):
        justify = "left" if index < left else "right"
        made.add_column(printable(header, keep="\n"), justify=justify, overflow="fold")  # type: ignore[arg-type]
    for row in rows:
        made.add_row(*map(cell, row))
    return made
