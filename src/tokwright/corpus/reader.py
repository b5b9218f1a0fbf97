"""The corpus object that every bulk job reads."""

import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tokwright.corpus.documents import DocumentBatch, Pending, ReadReport, Tally
from tokwright.corpus.files import CorpusFile, find_files
from tokwright.corpus.inputs import iterables
from tokwright.corpus.kinds import classify, read_file
from tokwright.corpus.options import ReadOptions
from tokwright.errors import TokwrightError
from tokwright.outputs import StrPath

log = logging.getLogger(__name__)

_CORPUS_FILE = re.compile(r"\S+\.(jsonl?|ndjson|parquet|arrow|[ct]sv|txt|gz|zst|bz2|xz)")

Progress = Callable[[int, int], None]
"""Is told the bytes of text done so far, and an estimate of all of them (0 if there is none)."""


class Corpus:
    """Documents in files, folders, globs or fsspec URLs, or on standard input (`-`).

    Nothing is held in memory: each pass reads the files again.
    """

    def __init__(
        self,
        sources: StrPath | Iterable[StrPath],
        *,
        field: str = "text",
        documents: str | None = None,
        table: str | None = None,
        encoding: str | None = None,
        input_format: str | None = None,
        skip_bad: bool = False,
    ) -> None:
        self.options = ReadOptions(field, documents, table, encoding, input_format, skip_bad)
        paths = [sources] if isinstance(sources, str | os.PathLike) else sources
        self.sources = tuple(os.fspath(path) for path in paths)
        found = [(file, classify(file, self.options)) for file in find_files(self.sources)]
        self.files: list[CorpusFile] = [known for _, known in found if known]
        self._unread = tuple(file.name for file, known in found if not known)
        self.report = ReadReport(unread_files=self._unread)
        """What the latest pass left out or changed. It is complete when that pass has ended."""
        self.size = sum(file.size for file in self.files)
        """About how many bytes of text there are, or 0 if only reading them would tell."""
        self.rereadable = not any(file.once for file in self.files)
        self.items: Iterable[object] | None = None
        self._started = self._announced = False

    @classmethod
    def from_texts(cls, texts: Iterable[object], **options: Any) -> Corpus:
        """A corpus of strings, of bytes, or of mappings that have the text in a field."""
        corpus = cls([], **options)
        corpus.items, corpus.size = texts, iterables.estimate_size(texts)
        corpus.rereadable = not isinstance(texts, Iterator)
        return corpus

    def __repr__(self) -> str:
        return f"<Corpus {', '.join(self.sources) or 'of texts'}>"

    def __iter__(self) -> Iterator[str]:
        """Each document's text."""
        return (text for batch in self.batches() for text in batch.texts.to_texts())

    def document(self, id_: str | int) -> str:
        """The text of the first document that has this id."""
        first: list[str] = []
        for batch in self.batches():
            if str(id_) in batch.ids:
                return batch.texts[batch.ids.index(str(id_))]
            first = first or batch.ids[:3]
        raise TokwrightError(
            f"The corpus has no document with the id {id_!r}. Its first ids: {', '.join(first)}."
        )

    def batches(
        self,
        fields: Sequence[str] = (),
        *,
        line_ends: bool = False,
        progress: Progress | None = None,
    ) -> Iterator[DocumentBatch]:
        """The documents in order, with the named fields. No batch is empty.

        With `line_ends`, a document that is a line of a text file keeps a newline.
        """
        parsed = (pending() for pending in self.pending(self.begin(fields, line_ends)))
        return self.tally((Tally(batch, batch) for batch in parsed), progress)

    def begin(self, fields: Sequence[str], line_ends: bool) -> ReadOptions:
        """Start a pass, and return its options."""
        if self._started and not self.rereadable:
            raise TokwrightError(
                "This job has to read the corpus a second time, and standard input, a pipe or "
                "a generator can be read only once. Give a file or a list instead."
            )
        self._started = True
        self.report = ReadReport(unread_files=self._unread)
        return replace(self.options, fields=tuple(fields), line_ends=line_ends)

    def pending(self, options: ReadOptions) -> Iterator[Pending]:
        if self.items is not None:
            yield from iterables.read(self.items, options)
        for file in self.files:
            yield from read_file(file, options)

    def tally[Item](
        self, tallies: Iterable[Tally[Item]], progress: Progress | None
    ) -> Iterator[Item]:
        """Pass on each batch's outcome, while keeping the report and the progress."""
        sizes = {file.name: file.size for file in self.files}
        documents = done = file_end = 0
        later = self.size
        for one in tallies:
            if one.report != ReadReport():
                self.report += one.report
            if one.file in sizes:
                later -= sizes[one.file]
                file_end = done + sizes.pop(one.file)
            documents, done = documents + one.documents, done + one.size
            if progress:
                total = max(done, file_end) + later if self.files else max(done, later)
                progress(done, total if self.size else 0)
            if one.documents:
                yield one.outcome
        self._conclude(documents)

    def _conclude(self, documents: int) -> None:
        if not documents:
            notes = "".join(f"\n{message}" for message in self.report.messages())
            names = " ".join(file.shown for file in self.files[:3])
            raise TokwrightError(
                f"The corpus has no documents{f' ({names})' if names else ''}. "
                f"Check its path, --field and --input-format.{notes}"
            )
        if not self._announced:
            self._announced = True
            for message in self.report.messages():
                log.warning("%s", message)


CorpusLike = Corpus | StrPath | Iterable[Any]


def as_corpus(value: CorpusLike, **options: Any) -> Corpus:
    """A `Corpus` as it is; a path, or a list of paths; or any other iterable as the texts.

    A list of strings is taken for paths only if each is spelled as one, and exists.
    """
    if isinstance(value, Corpus):
        given = [name for name, one in options.items() if one != getattr(ReadOptions(), name)]
        if any(options[name] != getattr(value.options, name) for name in given):
            raise TokwrightError(f"Give {', '.join(given)} to Corpus(...) itself, not beside it.")
        return value
    if isinstance(value, str | os.PathLike):
        return Corpus(value, **options)
    if not isinstance(value, Iterable) or isinstance(value, bytes):
        raise TokwrightError(f"A corpus is paths or texts, not {type(value).__name__}.")
    if isinstance(value, list | tuple) and value and all(map(_looks_like_path, value)):
        unknown = [one for one in value if isinstance(one, str) and not os.path.lexists(one)]
        if unknown:
            raise TokwrightError(
                f"These strings look like paths, but there is no file {unknown[0]!r}. Say which "
                "they are: Corpus([...]) for paths, globs and URLs, or Corpus.from_texts([...])."
            )
        return Corpus(value, **options)
    return Corpus.from_texts(value, **options)


def _looks_like_path(item: object) -> bool:
    if not isinstance(item, str):
        return isinstance(item, os.PathLike)
    if len(item) > 4096 or not item.strip("./"):
        return False
    return bool(_CORPUS_FILE.fullmatch(item)) or (
        ("/" in item or bool(Path(item).suffix)) and os.path.lexists(item)
    )
