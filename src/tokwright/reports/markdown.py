"""The result of `eval` as Markdown, for a model card."""

import re
from collections.abc import Sequence

from tokwright.evaluation.results import Evaluation
from tokwright.reports import evaluation_tables as tables
from tokwright.reports.escaping import printable
from tokwright.reports.evaluation_tables import Grid

# Emphasis, code, links, tags, entities, cells, maths, and what would become a link by itself.
_MARKUP = re.compile(r"[\\`*_\[\]<>&|~$#@]|:(?=//)|(?<=www)\.", re.IGNORECASE)


def evaluation_markdown(result: Evaluation) -> str:
    groups = tables.shown_groups(result)
    grids = [tables.totals(result)]
    if len(result.tokenizers) > 1:
        grids += tables.comparing_grids(result, groups)
    elif groups:
        grids.append(tables.by_group(result, result.tokenizers[0], groups))
    notes = tables.table_notes(result, groups)
    blocks = [
        "## Tokenizer evaluation",
        f"Result: {_text(result.summary)}",
        f"Measured on {_text(tables.heading(result))}.",
        *map(_table, grids),
        "\n".join(f"- Note: {_text(note)}" for note in notes),
        f"Signature: {_text(result.signature)}",
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _text(text: str) -> str:
    """Text that stays text. It must not start a line, where digits and dashes begin lists."""
    return _MARKUP.sub(r"\\\g<0>", printable(text))


def _table(grid: Grid) -> str:
    rule = "|:--|" + "--:|" * (len(grid.headers) - 1)
    return "\n".join(
        [f"### {_text(grid.title)}", "", _row(grid.headers), rule, *map(_row, grid.rows)]
    )


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(map(_text, cells))} |"
