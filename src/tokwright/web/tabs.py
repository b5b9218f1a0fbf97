"""The tabs that ask the library one question, and show its answer."""

import re
from dataclasses import dataclass
from typing import Literal

from tokwright.errors import TokwrightError
from tokwright.reports.html import render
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
class Search(Choice):
    query: str


@dataclass(frozen=True)
class Selection(Choice):
    kind: Literal["block", "script", "range"]
    name: str


def drawn(result: Result) -> Drawn:
    report = render.body(result)
    return Drawn(report, render.page_around(result, report))


def selections():
    return {}


def decoded(t, q): ...
def found(t, q): ...
def covered(t, q): ...
def audited(t, q): ...
