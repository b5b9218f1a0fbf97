"""Text drawn with its tokens, for reports and the playground alike.

The text is cut at every token boundary into cells. A cell usually belongs to one token; a character
that is split belongs to several, and text that the tokenizer drops to none. Cells are bare inline
elements, so that Arabic still joins and right-to-left text keeps its order.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from itertools import takewhile
from typing import Literal, NamedTuple

import msgspec
import numpy as np
from markupsafe import Markup

from tokwright.inspection.results import Token
from tokwright.reports.escaping import printable
from tokwright.spans.groups import _grapheme_edges as grapheme_edges

Style = Literal["text", "pieces", "ids"]

MOST_IN_A_REPORT = 20_000
_COLOURS = 5
_MOST_BYTES = 48
_MOST_STRIPES = 4
_UNSEEN = "\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f\ufeff"
# A joiner inside an emoji or a Persian word is left to do its work.
_IDLE_JOINER = "(?<![^\x00-\x7f])[\u200c\u200d]"
_NEEDS_MARKUP = re.compile(f"[<>&\n\t{_UNSEEN}]|{_IDLE_JOINER}")
_SHORT_NAMES = {"\r": "CR", "\xad": "SHY", "\u200b": "ZWSP", "\u200c": "ZWNJ", "\u200d": "ZWJ"}


class Row(NamedTuple):
    """A token, as tokens.js reads it."""

    number: int
    id: int
    piece: str
    unknown: bool
    begin: int
    end: int
    byte_begin: int
    byte_end: int
    bytes: str


Cell = tuple[int, int, int, int]
"""The text from `begin` to `end`, and the rows from `first` up to `stop` that hold it."""


@dataclass(frozen=True)
class Pane:
    lines: list[str]
    """Markup that holds no positions, so that an edit changes only its own line."""
    cells: list[Cell]
    """One for each `span` in the lines."""
    rows: Sequence[Row]

    def __html__(self) -> Markup:
        data = msgspec.json.encode({"cells": self.cells, "rows": self.rows}).decode()
        return Markup(
            '<div class="tokens" tabindex="0" role="group" data-tokens="{}" '
            'aria-label="Tokens. The arrow keys step through them.">{}</div>'
        ).format(data, Markup("".join(self.lines)))


def pane(
    text: str, rows: Sequence[Row], style: Style = "text", start: int = 0, stop: int | None = None
) -> Pane:
    """Draw `text[start:stop]`, given in order the tokens that touch it."""
    if style == "text":
        stop = len(text) if stop is None else stop
        cells = list(_cut(*_whole_graphemes(text, rows, start, stop), start, stop))
    else:
        cells = [(row.begin, row.end, place, place + 1) for place, row in enumerate(rows)]
    lines = [_line(text, rows, line, style) for line in _by_line(text, cells)]
    return Pane(lines, [cell for cell in cells if cell[2] < cell[3]], rows)


def pane_of(text: str, tokens: Iterable[Token], style: Style = "text") -> Pane:
    """Draw the opening of a result's text, up to `MOST_IN_A_REPORT` characters."""
    data, stop = text.encode(), min(len(text), MOST_IN_A_REPORT)
    rows = [
        Row(
            *(token.index, token.id, printable(token.piece), token.unknown),
            *(token.begin, token.end, token.byte_begin, token.byte_end),
            hexadecimal(data, token.byte_begin, token.byte_end),
        )
        for token in takewhile(lambda token: token.begin < stop or stop == len(text), tokens)
    ]
    return pane(text, rows, style, 0, stop)


def hexadecimal(data: bytes, begin: int, end: int) -> str:
    if end - begin <= _MOST_BYTES:
        return data[begin:end].hex(" ")
    return f"{data[begin : begin + _MOST_BYTES].hex(' ')} and {end - begin - _MOST_BYTES:,} more"


def _whole_graphemes(
    text: str, rows: Sequence[Row], start: int, stop: int
) -> tuple[list[int], list[int]]:
    """The tokens' spans, widened so that one that is only an accent still has room to be seen."""
    begin = np.clip([row.begin for row in rows], start, stop)
    end = np.clip([row.end for row in rows], start, stop)
    if not text[start:stop].isascii():
        edges = grapheme_edges(text[start:stop]) + start
        has_text = end > begin
        begin = edges[np.searchsorted(edges, begin, side="right") - 1]
        end = np.where(has_text, edges[np.searchsorted(edges, end)], begin)
    return begin.tolist(), end.tolist()


def _cut(begins: list[int], ends: list[int], position: int, stop: int) -> Iterator[Cell]:
    first, total = 0, len(begins)
    while first < total:
        if begins[first] > position:
            yield position, begins[first], first, first
            position = begins[first]
        # A token with no text of its own, such as BOS, gets an empty cell.
        end, after = max(ends[first], position), first + 1
        while position < end and after < total and begins[after] < end:
            if begins[after] > position:
                end = begins[after]
            else:
                after += 1
        yield position, end, first, after
        position = end
        while first < after and ends[first] <= position:
            first += 1
    if position < stop:
        yield position, stop, total, total


def _by_line(text: str, cells: Sequence[Cell]) -> Iterator[list[Cell]]:
    """Lines end between cells. A line end inside a cell breaks the line where it stands."""
    line: list[Cell] = []
    for cell in cells:
        line.append(cell)
        if cell[0] < cell[1] and text[cell[1] - 1] == "\n":
            yield line
            line = []
    if line:
        yield line


def _line(text: str, rows: Sequence[Row], cells: Sequence[Cell], style: Style) -> str:
    parts = []
    origin = cells[0][2]
    for begin, end, first, stop in cells:
        if first == stop:
            parts.append(_dropped(text[begin:end]))
            continue
        row = rows[first]
        classes = f"c{(first - origin) % _COLOURS}{' unknown' if row.unknown else ''}"
        if style != "text" or begin == end:
            shown = row.id if style == "ids" else escape(row.piece)
            parts.append(f'<span class="{classes} chip">{shown}</span>')
        elif stop - first == 1:
            parts.append(f'<span class="{classes}">{_shown(text[begin:end])}</span>')
        else:
            attributes = f'class="{classes} split{min(stop - first, _MOST_STRIPES)}"'
            if stop - first > _MOST_STRIPES:
                attributes += f' style="--n:{stop - first}"'
            parts.append(f"<span {attributes}>{_shown(text[begin:end])}</span>")
    direction = "ltr" if style == "ids" else _direction(text[cells[0][0] : cells[-1][1]])
    return f'<div dir="{direction}">{"".join(parts)}</div>'


def _direction(line: str) -> str:
    """That of the first strong letter, as `dir="auto"` finds it but for our own labels."""
    strong = (kind for kind in map(unicodedata.bidirectional, line) if kind in ("L", "R", "AL"))
    return "ltr" if next(strong, "L") == "L" else "rtl"


def _dropped(text: str) -> str:
    return _shown(text) if text.isspace() else f'<del title="In no token">{_shown(text)}</del>'


def _shown(text: str) -> str:
    return _NEEDS_MARKUP.sub(_markup, text)


def _markup(match: re.Match[str]) -> str:
    character = match[0]
    if character in "<>&":
        return escape(character)
    if character == "\n":
        return '<i class="newline"></i>\n'
    if character == "\t":
        return '<i class="tab">\t</i>'
    return f'<i class="unseen">{_SHORT_NAMES.get(character, f"U+{ord(character):04X}")}</i>'
