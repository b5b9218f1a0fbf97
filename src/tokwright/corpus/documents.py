"""A batch of documents, and the report of what reading a corpus had to leave out or change."""

import json
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokwright.batch import TextBatch
from tokwright.corpus.options import BATCH_BYTES

Column = Any
"""One value for each document, as it was stored: a list, or anything with `to_pylist`."""


_EXAMPLES = 5


@dataclass(frozen=True)
class ReadReport:
    skipped_records: int = 0
    """Bad records that `skip_bad` passed over."""
    replaced_surrogates: int = 0
    """Halves of surrogate pairs in JSON text, each of which became U+FFFD."""
    unread_files: tuple[str, ...] = ()
    """Files in a folder that hold no documents of a known kind."""
    skipped_examples: tuple[str, ...] = ()
    """The place and the fault of the first few skipped records."""

    def __add__(self, other: ReadReport) -> ReadReport:
        return ReadReport(
            self.skipped_records + other.skipped_records,
            self.replaced_surrogates + other.replaced_surrogates,
            self.unread_files + other.unread_files,
            (self.skipped_examples + other.skipped_examples)[:_EXAMPLES],
        )

    def messages(self) -> list[str]:
        """A sentence for each thing that a user should know."""
        found = []
        if self.skipped_records:
            examples = "".join(f"\n  {example}" for example in self.skipped_examples)
            found.append(f"Bad records skipped: {self.skipped_records:,}.{examples}")
        if self.replaced_surrogates:
            found.append(f"Surrogate halves replaced with U+FFFD: {self.replaced_surrogates:,}.")
        if self.unread_files:
            found.append("Files not read: " + ", ".join(self.unread_files))
        return found


@dataclass(frozen=True, eq=False)
class DocumentBatch:
    """Consecutive documents of one file: about a megabyte of text, or one longer document."""

    texts: TextBatch
    file: str
    """The file's name, or its path below the folder that was given. Distinct within a corpus."""
    positions: NDArray[np.int64]
    """Each document's line or row in its file, from 1."""
    columns: Mapping[str, Column] = field(default_factory=dict)
    """The stored values of those fields that the file has."""
    field_names: tuple[str, ...] = ()
    report: ReadReport = ReadReport()

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def ids(self) -> list[str]:
        """Each document's `id` field, else `file:position`."""
        own: list[Any] = self._strings("id")
        if all(own):
            return own
        pairs = zip(own, self.positions.tolist(), strict=True)
        return [id_ or f"{self.file}:{position}" for id_, position in pairs]

    @cached_property
    def fields(self) -> dict[str, list[str | None]]:
        """The fields that were asked for, as strings, and None where a document has none."""
        return {name: self._strings(name) for name in self.field_names}

    def groups(self, name: str) -> tuple[list[str | None], NDArray[np.intp]]:
        """A field's distinct values in order of appearance, and each document's index into them."""
        if name not in self.columns:
            return [None], np.zeros(len(self), np.intp)
        return grouped(self._strings(name))

    def split(self) -> Iterator[DocumentBatch]:
        """The same documents in batches of the usual size. The first carries the report."""
        starts = self.texts.offsets[:-1] // BATCH_BYTES
        if self.texts.offsets[-1] < 2 * BATCH_BYTES:
            yield self
            return
        for start, stop in pairwise([0, *(np.flatnonzero(np.diff(starts)) + 1), len(self)]):
            yield replace(
                self,
                texts=self.texts.slice(start, stop),
                positions=self.positions[start:stop],
                columns={name: column[start:stop] for name, column in self.columns.items()},
                report=ReadReport() if start else self.report,
            )

    def _strings(self, name: str) -> list[str | None]:
        column = self.columns.get(name)
        if column is None:
            return [None] * len(self)
        values = column if isinstance(column, list) else column.to_pylist()
        kinds = set(map(type, values))
        if kinds <= {str, type(None)}:
            return values
        return list(map(str if kinds == {int} else _as_string, values))


def grouped[Value: Hashable](values: Sequence[Value]) -> tuple[list[Value], NDArray[np.intp]]:
    """The distinct values in order of appearance, and each value's index into them."""
    index = {value: number for number, value in enumerate(dict.fromkeys(values))}
    if len(index) == 1:
        return list(index), np.zeros(len(values), np.intp)
    return list(index), np.fromiter(map(index.__getitem__, values), np.intp, len(values))


def _as_string(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


Pending = Callable[[], DocumentBatch]
"""A batch that has been read but not yet parsed, so that any thread can finish it."""


def parsed_later(parse: Callable[..., DocumentBatch], block: bytes, *others: Any) -> Pending:
    """A `Pending` that lets go of its block, so that a long document is not held twice."""
    held = [block]
    return lambda: parse(held.pop(), *others)


class Tally[Outcome]:
    """What a job made of a batch, and what must be known of the batch once its text is gone."""

    def __init__(self, batch: DocumentBatch, outcome: Outcome) -> None:
        self.file, self.report = batch.file, batch.report
        self.documents, self.size = len(batch), len(batch.texts.data)
        self.outcome = outcome


def work_on[Outcome](function: Callable[[DocumentBatch], Outcome], pending: Pending) -> Tally[Any]:
    batch = pending()
    return Tally(batch, function(batch) if len(batch) else None)
