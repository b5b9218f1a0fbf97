"""Evaluating a file that was dropped on the page."""

import re
import tempfile
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace
from pathlib import Path

from starlette.concurrency import run_in_threadpool

import tokwright
from tokwright.corpus.reader import Corpus
from tokwright.errors import TokwrightError
from tokwright.tokenizer import Tokenizer
from tokwright.web.tabs import Choice, Drawn, drawn

_SUFFIXES = re.compile(r"(\.[A-Za-z0-9]{1,12}){0,2}\Z")


@dataclass(frozen=True)
class Upload(Choice):
    name: str
    field: str = "text"
    by: str = "file"
    """One field, or several between commas."""
    parallel: str | None = None
    baseline: str | None = None
    all_metrics: bool = False
    input_format: str | None = None
    documents: str | None = None
    table: str | None = None
    encoding: str | None = None
    skip_bad: bool = False


async def evaluated(
    tokenizers: list[Tokenizer], upload: Upload, content: AsyncIterator[bytes]
) -> Drawn:
    with tempfile.TemporaryDirectory(prefix="tokwright-") as folder:
        # The file's name is only shown. Of it, the disk sees just the endings that tell the format.
        suffixes = _SUFFIXES.search(upload.name)
        path = Path(folder, f"dropped{suffixes[0] if suffixes else ''}")
        with path.open("wb") as file:
            async for chunk in content:
                file.write(chunk)
        return await run_in_threadpool(_evaluate, tokenizers, upload, path)


def _evaluate(tokenizers: list[Tokenizer], upload: Upload, path: Path) -> Drawn:
    result = tokwright.evaluate(
        tokenizers,
        _corpus(upload, path),
        by=[name.strip() for name in upload.by.split(",")],
        parallel=upload.parallel,
        baseline=upload.baseline,
        metrics="all" if upload.all_metrics else (),
    )
    return drawn(result)


def _corpus(upload: Upload, path: Path) -> Corpus:
    """The copy at `path`, which results and messages call by the name of the user's file."""
    try:
        corpus = Corpus(
            path,
            field=upload.field,
            documents=upload.documents,
            table=upload.table,
            encoding=upload.encoding,
            input_format=upload.input_format,
            skip_bad=upload.skip_bad,
        )
    except TokwrightError as error:
        raise TokwrightError(str(error).replace(str(path), upload.name)) from error
    corpus.sources = (upload.name,)
    corpus.files = [replace(file, name=upload.name, shown=upload.name) for file in corpus.files]
    return corpus
