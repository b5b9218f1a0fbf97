"""Evaluating a file that was dropped on the page."""

import re
import tempfile
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path

from starlette.concurrency import run_in_threadpool

from tokwright.errors import TokwrightError
from tokwright.tokenizer import Tokenizer
from tokwright.web.tabs import Drawn, drawn

_SUFFIXES = re.compile(r"(\.[A-Za-z0-9]{1,12}){0,2}\Z")


@dataclass(frozen=True, kw_only=True)
class Question:
    tokenizers: list[int]
    name: str
    field: str = "text"
    by: str = "file"
    parallel: str | None = None
    baseline: str | None = None
    all_metrics: bool = False


async def answer(
    tokenizers: list[Tokenizer], question: Question, content: AsyncIterator[bytes]
) -> Drawn:
    with tempfile.TemporaryDirectory(prefix="tokwright-") as folder:
        # The file's name is only shown. Of it, the disk sees just the endings that tell the format.
        suffixes = _SUFFIXES.search(question.name)
        path = Path(folder, f"dropped{suffixes[0] if suffixes else ''}")
        with path.open("wb") as file:
            async for chunk in content:
                file.write(chunk)
        return await run_in_threadpool(_evaluate, tokenizers, question, path)


def _evaluate(tokenizers: list[Tokenizer], question: Question, path: Path) -> Drawn:
    raise NotImplementedError
