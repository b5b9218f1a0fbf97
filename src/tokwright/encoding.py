"""Counting tokens, encoding and decoding: of one text, or of a whole corpus."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from io import BufferedIOBase, BytesIO
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from tokwright.batch import Ragged, TextBatch
from tokwright.corpus.documents import ReadReport
from tokwright.engines.engine import Specials
from tokwright.errors import EngineMismatchError, TokwrightError
from tokwright.id_text import id_lines, parse_ids, parse_lines
from tokwright.loading import TokenizerLike, load
from tokwright.results import Result, signature
from tokwright.tokenizer import Tokenizer, as_string, redo_on_mismatch

if TYPE_CHECKING:
    from tokwright.corpus.reader import Corpus, CorpusLike, Progress


_ID_BYTES = 1 << 18


@dataclass(frozen=True)
class Count(Result):
    signature: str
    tokenizer: str
    engine: str
    documents: int
    bytes: int
    tokens: int
    reading: ReadReport

    def __int__(self) -> int:
        return self.tokens


@dataclass(frozen=True)
class Encoding(Count):
    ids: Ragged
    """One row a document."""

    def totals(self) -> Count:
        return Count(**{name: value for name, value in vars(self).items() if name != "ids"})

    def to_dict(self) -> dict[str, Any]:
        return self.totals().to_dict() | {"ids": self.ids.tolist()}


@dataclass(frozen=True)
class Decoding(Result):
    signature: str
    tokenizer: str
    tokens: int
    text: str


def count(
    tokenizer: TokenizerLike,
    text: bytes | CorpusLike | None = None,
    *,
    corpus: CorpusLike | None = None,
    add_special_tokens: bool = False,
    parse_special: bool = False,
    threads: int | None = None,
    ray: str | None = None,
    progress: Progress | None = None,
    **reading: Any,
) -> Count:
    """The number of tokens in a text, in several, or in a corpus.

    A string in `text` is always text, and one in `corpus` a path. `reading` takes the options of
    `Corpus`; its `encoding` also applies to a text given as bytes.
    """
    specials = Specials(add_special_tokens, parse_special)
    job = _Job(load(tokenizer), _input(text, corpus, reading), specials, threads, ray, progress)
    engine = job.tokenizer.engine

    def work(texts: TextBatch) -> tuple[int, None]:
        return int(engine.count(texts, specials).sum()), None

    return redo_on_mismatch(lambda: job.run(work, lambda _: None))


def encode(
    tokenizer: TokenizerLike,
    text: bytes | CorpusLike | None = None,
    *,
    corpus: CorpusLike | None = None,
    add_special_tokens: bool = False,
    parse_special: bool = False,
    write: Callable[[bytes], object] | None = None,
    threads: int | None = None,
    ray: str | None = None,
    progress: Progress | None = None,
    **reading: Any,
) -> Encoding:
    """The ids of a text, of several, or of a corpus; the options are those of `count`.

    With `write`, no ids are kept: it is given them as text, in whole lines, one a document.
    """
    specials = Specials(add_special_tokens, parse_special)
    job = _Job(load(tokenizer), _input(text, corpus, reading), specials, threads, ray, progress)
    engine, as_lines = job.tokenizer.engine, write is not None

    def work(texts: TextBatch) -> tuple[int, Any]:
        rows = engine.encode(texts, specials)
        return len(rows.ids), id_lines(rows) if as_lines else rows

    def attempt() -> Encoding:
        parts: list[Ragged] = []
        totals = job.run(work, write or parts.append, final=as_lines)
        return Encoding(**vars(totals), ids=Ragged.concatenate(parts))

    return redo_on_mismatch(attempt)


def decode(tokenizer: TokenizerLike, ids: ArrayLike) -> Decoding:
    """The text of some ids, special tokens included, with no clean-up of spaces."""
    loaded = load(tokenizer)
    text = loaded.decode(ids)
    return Decoding(signature([loaded.sha256]), loaded.name, int(np.size(ids)), text)


def decode_lines(tokenizer: Tokenizer, stream: BufferedIOBase) -> Iterator[list[str]]:
    """The text of each line of ids, for as many lines at a time as have arrived."""
    first = 1
    while lines := stream.read1(_ID_BYTES):
        if not lines.endswith(b"\n"):
            lines += stream.readline().removesuffix(b"\n") + b"\n"
        if b"\r" in lines:
            lines = lines.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        rows = parse_lines(lines) if tokenizer.source else None
        if rows is not None and rows.ids.max(initial=0) < tokenizer.vocab_size:
            yield tokenizer.engine.decode_texts(rows)
        else:
            for number, line in enumerate(BytesIO(lines), first):
                try:
                    yield [tokenizer.decode(parse_ids(line.decode("utf-8-sig", "replace")))]
                except TokwrightError as error:
                    raise TokwrightError(f"Line {number}: {error}") from error
        first += lines.count(b"\n")


def _input(text: Any, corpus: Any, reading: dict[str, Any]) -> TextBatch | Corpus:
    if (text is None) == (corpus is None):
        raise TokwrightError("Give either a text or --corpus PATH, and not both.")
    if isinstance(text, bytes):
        text = as_string(text, reading.get("encoding") or "utf-8")
    if isinstance(text, str):
        return TextBatch.from_texts([text])
    from tokwright.corpus.reader import Corpus, as_corpus

    if isinstance(text, list | tuple) and text and isinstance(text[0], str):
        return Corpus.from_texts(text, **reading)
    return as_corpus(corpus if text is None else text, **reading)


@dataclass(frozen=True)
class _Job:
    tokenizer: Tokenizer
    texts: TextBatch | Corpus
    specials: Specials
    threads: int | None
    ray: str | None
    progress: Progress | None

    def run[Outcome](
        self,
        work: Callable[[TextBatch], tuple[int, Outcome]],
        take: Callable[[Outcome], object],
        *,
        final: bool = False,
    ) -> Count:
        """Pass each batch's outcome to `take`. If that is `final`, the job cannot be redone."""
        documents = size = tokens = 0
        try:
            for texts, length, (found, outcome) in self._outcomes(work):
                take(outcome)
                documents, size, tokens = documents + texts, size + length, tokens + found
        except EngineMismatchError as error:
            if not (final and documents):
                raise
            raise TokwrightError(
                f"{error} Discard the ids written so far, and run this again with "
                f"reference:{self.tokenizer.name}."
            ) from error
        tokenizer, specials = self.tokenizer, self.specials
        signed = signature([tokenizer.sha256], add=specials.add, parse=specials.parse)
        report = ReadReport() if isinstance(self.texts, TextBatch) else self.texts.report
        return Count(signed, tokenizer.name, tokenizer.engine.name, documents, size, tokens, report)

    def _outcomes[Outcome](
        self, work: Callable[[TextBatch], Outcome]
    ) -> Iterable[tuple[int, int, Outcome]]:
        def measured(texts: TextBatch) -> tuple[int, int, Outcome]:
            return len(texts), len(texts.data), work(texts)

        if isinstance(self.texts, TextBatch):
            return [measured(self.texts)]
        from tokwright.corpus.mapping import map_batches

        self.tokenizer.engine.expect(self.texts.size)
        return map_batches(
            lambda batch: measured(batch.texts),
            self.texts,
            threads=self.threads,
            ray=self.ray,
            progress=self.progress,
        )
