"""What the page shows as you type: counts for the whole text, and tokens for one page of it."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from msgspec.structs import replace

from tokwright.batch import Ragged, TextBatch, offsets_from
from tokwright.engines.automatic import AutomaticEngine
from tokwright.engines.engine import Specials
from tokwright.inspection.stages import text_stages
from tokwright.reports.html.tokens import Pane, Style, pane
from tokwright.spans.records import Token, token_records
from tokwright.spans.spans import Spans, batch_spans
from tokwright.threads import ordered_map
from tokwright.tokenizer import Tokenizer, redo_on_mismatch
from tokwright.web.views import fill

PAGE_CHARACTERS = 6_000
_BREAK_REACH = 500
_SHORT_CHARACTERS = 30_000
_EDITS = 20
"""How often a text is likely to be encoded."""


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
    encodings = list(ordered_map(lambda one: _Encoding(one, question), tokenizers))
    fewest = min((one.tokens for one in encodings if not one.unknown), default=0)
    most = max(one.tokens for one in encodings)
    columns = [
        Column(
            str(fill("column", one=one, fewest=fewest, most=most, alone=len(encodings) == 1)),
            _stages(one.tokenizer, text[start:stop]) if question.stages else "",
            pane(text, one.between(start, stop), question.style, start, stop),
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
    texts, engine = TextBatch.from_texts([text]), tokenizer.engine
    # Keystrokes would add up to enough text to load the kernels, and so stall the page once.
    if isinstance(engine, AutomaticEngine) and len(text) <= _SHORT_CHARACTERS:
        engine = engine.reference
    engine.expect(len(text) * _EDITS)
    ids = redo_on_mismatch(lambda: engine.encode(texts, Specials(parse=parse_special)))
    return batch_spans(tokenizer, texts, ids, parse_special=parse_special)


class _Encoding:
    """The whole text under one tokenizer."""

    def __init__(self, tokenizer: Tokenizer, question: Question) -> None:
        self.tokenizer = tokenizer
        self.text = question.text
        self.spans = _spans(tokenizer, question.text, question.parse_special)
        self.before, self.after = (
            tokenizer.spec.template if question.add_special_tokens else ((), ())
        )
        ids = self.spans.ids.ids
        self.tokens = len(self.before) + len(ids) + len(self.after)
        self.unknown = int(np.count_nonzero(ids == tokenizer.spec.unk_id))
        self.byte_tokens = int(tokenizer.vocabulary.is_byte_token[ids].sum())

    def between(self, start: int, stop: int) -> list[Token]:
        """The tokens that touch these characters. One that crosses an edge is on both pages."""
        spans, is_last = self.spans, stop == len(self.text)
        first = min(np.searchsorted(spans.end, start, "right"), np.searchsorted(spans.begin, start))
        part = slice(first, None if is_last else np.searchsorted(spans.begin, stop))
        ids = spans.ids.ids[part]
        row = Ragged(ids, offsets_from([len(ids)]))
        shown = Spans(spans.texts, row, spans.byte_begin[part], spans.byte_end[part])
        template = (() if start else self.before, self.after if is_last else ())
        tokens = token_records(self.tokenizer, self.text, shown, *template)
        earlier = int(first) + len(self.before)
        return (
            [replace(token, index=token.index + earlier) for token in tokens] if start else tokens
        )


def _stages(tokenizer: Tokenizer, text: str) -> str:
    return fill("stages", text=text, stages=text_stages(tokenizer, text))


def all_ids(tokenizers: list[Tokenizer], question: Question) -> dict[str, str]:
    """The whole text's ids, as `tokwright encode` prints them."""
    ids = tokenizers[0].encode(
        question.text,
        add_special_tokens=question.add_special_tokens,
        parse_special=question.parse_special,
    )
    return {"ids": " ".join(map(str, ids.tolist()))}
