"""The tabs that ask the library one question, and show its answer."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

import tokwright
from tokwright.batch import Ids
from tokwright.id_text import parse_ids
from tokwright.reports.html import render
from tokwright.reports.html.templating import MOST_ROWS
from tokwright.results import Result
from tokwright.tokenizer import Tokenizer
from tokwright.web.views import fill


@dataclass(frozen=True)
class Drawn:
    html: str
    page: str | None = None
    """The same as a file to save."""


@dataclass(frozen=True)
class Choice:
    tokenizers: list[int]


@dataclass(frozen=True)
class Decoding(Choice):
    ids: str


@dataclass(frozen=True)
class Selection(Choice):
    kind: Literal["block", "script", "range"]
    name: str


def drawn(result: Result) -> Drawn:
    report = render.body(result)
    return Drawn(report, render.page_around(result, report))


def decoded(tokenizers: list[Tokenizer], question: Decoding) -> Drawn:
    ids = parse_ids(question.ids)
    decodings = [_decoding(tokenizer, ids) for tokenizer in tokenizers] if len(ids) else []
    return Drawn(fill("decoded", decodings=decodings, count=len(ids)))


def _decoding(tokenizer: Tokenizer, ids: Ids) -> dict[str, object]:
    """An id may be in one vocabulary and not in the next, so an error fills only its own card."""
    known, listed = tokenizer.spec.pieces, ids.tolist()
    lacking = next((id_ for id_ in listed if id_ >= len(known) or known[id_] is None), None)
    if lacking is not None:
        return {"name": tokenizer.name, "error": f"It has no token with the id {lacking}."}
    pieces = [(id_, known[id_]) for id_ in listed[:MOST_ROWS]]
    return {"name": tokenizer.name, "error": None, "text": tokenizer.decode(ids), "pieces": pieces}


def covered(tokenizers: list[Tokenizer], question: Selection) -> Drawn:
    selection: dict[str, Any] = {question.kind: question.name} if question.name.strip() else {}
    return drawn(tokwright.coverage(tokenizers, **selection))


def audited(tokenizers: list[Tokenizer], _: Choice) -> Drawn:
    return _audit(tokenizers[0])


@lru_cache(maxsize=16)
def _audit(tokenizer: Tokenizer) -> Drawn:
    return drawn(tokwright.audit(tokenizer))
