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
from typing import Literal

import msgspec
import numpy as np
from markupsafe import Markup

from tokwright.reports.escaping import printable
from tokwright.spans.groups import whole_graphemes
from tokwright.spans.records import Token

Style = Literal["text", "pieces", "ids"]

_COLOURS = ("c0", "c1", "c2", "c3", "c4")
_SHORT_WORD = 20
_MOST_STRIPES = 4
_UNSEEN = "\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f\ufeff"
# A joiner inside an emoji or a Persian word is left to do its work.
_IDLE_JOINER = "(?<![^\x00-\x7f])[\u200c\u200d]"
_NEEDS_MARKUP = re.compile(f"[<>&\n\t{_UNSEEN}]|{_IDLE_JOINER}")
_SHORT_NAMES = {"\r": "CR", "\xad": "SHY", "\u200b": "ZWSP", "\u200c": "ZWNJ", "\u200d": "ZWJ"}


Cell = tuple[int, int, int, int]
"""The text from `begin` to `end`, and the tokens from `first` up to `stop` that hold it."""


@dataclass(frozen=True)
class Pane:
    """What tokens.js needs to show the tokens and to describe them."""

    lines: list[str]
    """Markup that holds no positions, so that an edit changes only its own line."""
    cells: list[Cell]
    """One for each `span` in the lines."""
    rows: list[tuple[int, int, str, int, int, int, int]]
    """Each token's index, id, piece, span and byte span."""
    bytes: str
    """In hexadecimal, from the first token's first byte on."""

    def __html__(self) -> Markup:
        data = msgspec.json.encode({"cells": self.cells, "rows": self.rows, "bytes": self.bytes})
        return Markup(
            '<div class="tokens" tabindex="0" role="group" data-tokens="{}" '
            'aria-label="Tokens. Use the arrow keys.">{}</div>'
        ).format(data.decode(), Markup("".join(self.lines)))


def pane(
    text: str,
    tokens: Sequence[Token],
    style: Style = "text",
    start: int = 0,
    stop: int | None = None,
) -> Pane:
    """Draw `text[start:stop]`, given in order the tokens that touch it."""
    if style == "text":
        stop = len(text) if stop is None else stop
        cells = _cut(*_whole_graphemes(text, tokens, start, stop), start, stop)
    else:
        cells = ((one.begin, one.end, place, place + 1) for place, one in enumerate(tokens))
    lines = list(_by_line(text, cells, start, divide=style == "text"))
    pieces = {piece: printable(piece) for piece in {token.piece for token in tokens}}
    return Pane(
        [_line(text, tokens, line, style) for line in lines],
        [cell for line in lines for cell in line if cell[2] < cell[3]],
        [
            (t.index, t.id, pieces[t.piece], t.begin, t.end, t.byte_begin, t.byte_end)
            for t in tokens
        ],
        text.encode()[tokens[0].byte_begin : tokens[-1].byte_end].hex() if tokens else "",
    )


def _whole_graphemes(
    text: str, tokens: Sequence[Token], start: int, stop: int
) -> tuple[list[int], list[int]]:
    """The tokens' spans, widened so that one that is only an accent still has room to be seen."""
    begin = np.array([token.begin for token in tokens], np.int64).clip(start, stop) - start
    end = np.array([token.end for token in tokens], np.int64).clip(start, stop) - start
    begin, end = whole_graphemes(text[start:stop], begin, end)
    return (begin + start).tolist(), (end + start).tolist()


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


def _by_line(text: str, cells: Iterable[Cell], start: int, divide: bool) -> Iterator[list[Cell]]:
    """With `divide`, a cell that runs over a line end becomes one on each line."""

    def line_end(position: int) -> int:
        return text.find("\n", position) + 1 or len(text) + 1

    line: list[Cell] = []
    edge = line_end(start)
    for cell in cells:
        while divide and cell[1] > edge:
            yield [*line, (cell[0], edge, *cell[2:])]
            line, cell, edge = [], (edge, *cell[1:]), line_end(edge)
        line.append(cell)
        if cell[1] >= edge:
            yield line
            line, edge = [], line_end(cell[1])
    if line:
        yield line


def _line(text: str, tokens: Sequence[Token], cells: Sequence[Cell], style: Style) -> str:
    parts = []
    origin = cells[0][2]
    for begin, end, first, stop in cells:
        if first == stop:
            parts.append(_dropped(text[begin:end]))
            continue
        token = tokens[first]
        classes = _COLOURS[(first - origin) % len(_COLOURS)] + (" unknown" if token.unknown else "")
        if style != "text" or begin == end:
            shown = token.id if style == "ids" else escape(printable(token.piece))
            parts.append(f'<span class="{classes} chip">{shown}</span>')
        elif stop - first == 1 and text[begin] == " " and end - begin < _SHORT_WORD:
            # A line wraps before such a token, and not between its space and its word.
            parts.append(f'<wbr><span class="{classes} word">{_shown(text[begin:end])}</span>')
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
    return text if text.lstrip(" ").isalnum() else _NEEDS_MARKUP.sub(_markup, text)


def _markup(match: re.Match[str]) -> str:
    character = match[0]
    if character in "<>&":
        return escape(character)
    if character == "\n":
        return '<i class="newline"></i>\n'
    if character == "\t":
        return '<i class="tab">\t</i>'
    return f'<i class="unseen">{_SHORT_NAMES.get(character, f"U+{ord(character):04X}")}</i>'
