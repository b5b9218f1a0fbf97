"""What the page shows as you type: counts for the whole text, and tokens for one page of it."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tokwright.reports.escaping import printable
from tokwright.reports.html.tokens import Pane, Row, Style, hexadecimal, pane
from tokwright.spans.spans import Spans, text_spans
from tokwright.tokenizer import Tokenizer
from tokwright.web.views import fill

PAGE_CHARACTERS = 6_000
_BREAK_REACH = 500


@dataclass(frozen=True, kw_only=True)
class Question:
    tokenizers: list[int]
    text: str
    add_special_tokens: bool = False
    parse_special: bool = False
    style: Style = "text"
    stages: bool = False
    page: int | None = None
    """None for the page that holds the caret."""
    caret: int = 0
    """In UTF-16 units, as browsers count."""


@dataclass(frozen=True)
class Column:
    header: str
    stages: str
    pane: Pane


@dataclass(frozen=True)
class Answer:
    page: int
    pages: int
    start: int
    stop: int
    characters: int
    columns: list[Column]


def answer(tokenizers: list[Tokenizer], question: Question) -> Answer:
    text = question.text
    starts = page_starts(text)
    page = _wanted_page(question, starts)
    start, stop = [*starts, len(text)][page : page + 2]
    encodings = [_Encoding(tokenizer, question) for tokenizer in tokenizers]
    fewest = min((one.tokens for one in encodings if not one.unknown), default=0)
    most = max(one.tokens for one in encodings)
    columns = [
        Column(
            str(fill("column", one=one, fewest=fewest, most=most, alone=len(encodings) == 1)),
            _stages(one.tokenizer, text[start:stop]) if question.stages else "",
            pane(text, one.rows(start, stop), question.style, start, stop),
        )
        for one in encodings
    ]
    return Answer(page, len(starts), start, stop, len(text), columns)


def page_starts(text: str) -> list[int]:
    """Pages begin at a line or a word where one is near, and are the same for every tokenizer."""
    starts = [0]
    for mark in range(PAGE_CHARACTERS, len(text), PAGE_CHARACTERS):
        line = text.rfind("\n", mark - _BREAK_REACH, mark) + 1
        starts.append(line or max(text.rfind(" ", mark - _BREAK_REACH, mark), 0) or mark)
    return starts


def _wanted_page(question: Question, starts: list[int]) -> int:
    if question.page is not None:
        return max(0, min(question.page, len(starts) - 1))
    before = question.text.encode("utf-16-le")[: 2 * question.caret].decode("utf-16-le", "ignore")
    return bisect_right(starts, len(before)) - 1


@lru_cache(maxsize=8)
def _spans(tokenizer: Tokenizer, text: str, parse_special: bool) -> Spans:
    """Remembered, so that turning a page of a long text does not encode it again."""
    return text_spans(tokenizer, text, parse_special=parse_special)


class _Encoding:
    """The whole text under one tokenizer."""

    def __init__(self, tokenizer: Tokenizer, question: Question) -> None:
        self.tokenizer = tokenizer
        self.characters = len(question.text)
        self.spans = _spans(tokenizer, question.text, question.parse_special)
        self.before, self.after = (
            tokenizer.spec.template if question.add_special_tokens else ((), ())
        )
        ids = self.spans.ids.ids
        self.tokens = len(self.before) + len(ids) + len(self.after)
        self.unknown = int(np.count_nonzero(ids == tokenizer.spec.unk_id))
        self.byte_tokens = int(tokenizer.vocabulary.is_byte_token[ids].sum())

    def rows(self, start: int, stop: int) -> list[Row]:
        """The tokens that touch these characters. One that crosses an edge is on both pages."""
        spans, spec, offset = self.spans, self.tokenizer.spec, len(self.before)
        is_last = stop == self.characters
        touches = ((spans.end > start) | (spans.begin >= start)) & ((spans.begin < stop) | is_last)
        places = np.flatnonzero(touches)
        columns = (spans.ids.ids, spans.begin, spans.end, spans.byte_begin, spans.byte_end)
        table = np.column_stack([places + offset, *(one[places] for one in columns)]).tolist()
        data = spans.texts.data.tobytes()
        if start == 0:
            table[:0] = [[number, id_, 0, 0, 0, 0] for number, id_ in enumerate(self.before)]
        if is_last:
            numbered = enumerate(self.after, self.tokens - len(self.after))
            table += [[number, id_, stop, stop, len(data), len(data)] for number, id_ in numbered]
        pieces = {id_: printable(spec.pieces[id_] or "") for id_ in {row[1] for row in table}}
        unknown = spec.unk_id
        return [
            Row(n, id_, pieces[id_], id_ == unknown, begin, end, *at, hexadecimal(data, *at))
            for n, id_, begin, end, *at in table
        ]


def _stages(tokenizer: Tokenizer, text: str) -> str:
    return ""


def all_ids(tokenizers: list[Tokenizer], question: Question) -> dict[str, str]:
    """The whole text's ids, as `tokwright encode` prints them."""
    ids = tokenizers[0].encode(
        question.text,
        add_special_tokens=question.add_special_tokens,
        parse_special=question.parse_special,
    )
    return {"ids": " ".join(map(str, ids.tolist()))}
