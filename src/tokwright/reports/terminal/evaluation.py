"""The views of `eval`. The answer comes last, where the eye rests."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
from rich.cells import cell_len, chop_cells
from rich.table import Table

from tokwright.evaluation.results import Evaluation
from tokwright.reports import evaluation_tables as tables
from tokwright.reports.evaluation_tables import Grid
from tokwright.reports.terminal.console import console, show, table

_EXCERPT_CHARACTERS = 40
_WIDEST_HEADER = 30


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
    groups, grids = tables.shown_groups(result), []
    if groups and not result.parallel:
        grids.append(tables.sizes(result, groups))
    if groups:
        grids += [tables.by_group(result, one, groups) for one in result.tokenizers]
    if len(result.tokenizers) > 1:
        grids += tables.comparing_grids(result, groups)
    show(tables.heading(result))
    for grid in (*grids, tables.totals(result)):
        show("", grid.title, style="bold")
        for index, part in enumerate(_fitting_tables(grid, console().width)):
            show(*[""] * bool(index), part)


def _show_answer(result: Evaluation) -> None:
    notes = tables.table_notes(result, tables.shown_groups(result))
    # What reading left out has gone to standard error already.
    notes = [note for note in notes if note not in result.read.messages()]
    show("", result.summary, style="bold")
    show(*(f"- {note}" for note in notes))
    show(result.signature, style="dim")


def _fitting_tables(grid: Grid, width: int) -> Iterator[Table]:
    """The columns in as few tables as fit the width, so that no figure is ever folded."""
    headers = [grid.headers[0], *map(_stacked, grid.headers[1:])]
    sizes = [
        max(map(cell_len, [*header.split("\n"), *column]))
        for header, *column in zip(headers, *grid.rows, strict=True)
    ]
    room = width - min(sizes[0], width * 2 // 3)
    columns = np.arange(1, len(sizes))
    for count, gap in product(range(1, len(sizes)), (2, 1)):
        parts = [part.tolist() for part in np.array_split(columns, count)]
        if all(sum(sizes[column] + gap for column in part) <= room for part in parts):
            break
    for part in parts:
        made = table(_picked(headers, part), [_picked(row, part) for row in grid.rows])
        made.padding = (0, gap - 1)
        for column in made.columns[1:]:
            column.no_wrap = True
        yield made


def _stacked(header: str) -> str:
    """A metric's two words, or a Hub id's two halves, on a line each; a long path is folded."""
    lines = header.split(" ", 1) if " " in header else re.split("(?<=/)(?=[^/]*$)", header)
    return "\n".join(part for line in lines for part in chop_cells(line, _WIDEST_HEADER))


def _picked(row: Sequence[str], columns: Sequence[int]) -> list[str]:
    return [row[0], *(row[column] for column in columns)]
