"""The views of `eval`. The answer comes last, where the eye rests."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from tokwright.evaluation.results import Evaluation
from tokwright.reports import evaluation_tables as tables
from tokwright.reports.evaluation_tables import Grid
from tokwright.reports.terminal.console import console, show, table

_GAP = 2
_EXCERPT_CHARACTERS = 40


def show_evaluation(result: Evaluation) -> None:
    _show_tables(result)
    _show_answer(result)


def show_with_worst(result: Evaluation) -> None:
    _show_tables(result)
    headers = ["document", "opening", "tokens", "bytes\n/token", "chars\nlost"]
    for one in result.tokenizers:
        rows = (
            [
                d.id,
                d.excerpt[:_EXCERPT_CHARACTERS],
                d.tokens,
                d.bytes_per_token,
                d.unknown_characters,
            ]
            for d in one.worst_documents
        )
        show("", f"Worst documents for {one.name}", style="bold")
        show(table(headers, rows, left=2))
    _show_answer(result)


def _show_tables(result: Evaluation) -> None:
    groups = tables.shown_groups(result)
    several = len(result.tokenizers) > 1
    grids = []
    if groups or not several:
        grids += [tables.by_group(result, one, groups) for one in result.tokenizers]
    if several:
        grids += tables.comparing_grids(result, groups)
    if several or result.parallel:
        grids.append(tables.totals(result))
    show(tables.heading(result))
    for grid in grids:
        show("", grid.title, style="bold")
        for index, part in enumerate(_fitting_parts(grid, console().width)):
            show(*[""] * bool(index), table(part.headers, part.rows))


def _show_answer(result: Evaluation) -> None:
    notes = tables.table_notes(result, tables.shown_groups(result))
    # What reading left out has gone to standard error already.
    notes = [note for note in notes if note not in result.read.messages()]
    show("", result.summary, style="bold")
    show(*(f"- {note}" for note in notes))
    show(result.signature, style="dim")


def _fitting_parts(grid: Grid, width: int) -> Iterator[Grid]:
    """The columns in as few tables as fit the width, so that no figure is ever folded."""
    headers = [grid.headers[0], *map(_stacked, grid.headers[1:])]
    sizes = [
        _GAP + max(map(cell_len, [*header.split("\n"), *column]))
        for header, *column in zip(headers, *grid.rows, strict=True)
    ]
    room = width + _GAP - min(sizes[0], width // 2)
    parts: list[list[int]] = [[]]
    for column in range(1, len(sizes)):
        if parts[-1] and sum(sizes[one] for one in (*parts[-1], column)) > room:
            parts.append([])
        parts[-1].append(column)
    for part in parts:
        rows = [_picked(row, part) for row in grid.rows]
        yield Grid(grid.title, _picked(headers, part), rows)


def _stacked(header: str) -> str:
    """A metric's two words, or a Hub id's two halves, on a line each."""
    return header.replace(" ", "\n", 1) if " " in header else "/\n".join(header.rsplit("/", 1))


def _picked(row: Sequence[str], columns: Sequence[int]) -> list[str]:
    return [row[0], *(row[column] for column in columns)]
