"""Building a batch one record at a time, which is where bad records are refused or counted."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from tokwright.batch import TextBatch
from tokwright.corpus.documents import DocumentBatch, Pending, ReadReport
from tokwright.corpus.files import CorpusFile
from tokwright.corpus.options import BATCH_BYTES, ReadOptions, check_document_size
from tokwright.errors import TokwrightError

MAX_BATCH_DOCUMENTS = 1 << 16
_SURROGATE = re.compile("[\ud800-\udfff]")


def field_value(record: Mapping[str, Any], name: str) -> Any:
    """A field of a record. A name with dots, such as `meta.lang`, may lead into objects."""
    if name in record or "." not in name:
        return record.get(name)
    head, _, rest = name.partition(".")
    inner = record.get(head)
    return field_value(inner, rest) if isinstance(inner, Mapping) else None


def find_column(name: str, names: Sequence[str]) -> int | None:
    """Which of a table's columns has this name, if need be in another case or between spaces."""
    if name in names:
        return names.index(name)
    loose = [one.strip().casefold() for one in names]
    return loose.index(name.casefold()) if name.casefold() in loose else None


def missing_field(name: str, present: Iterable[object]) -> str:
    names = ", ".join(repr(str(one)[:40]) for one in list(present)[:20]) or "none"
    return f"there is no field {name!r} (found: {names}). Name the text's field with --field"


def ready(batch: DocumentBatch) -> Pending:
    return lambda: batch


class BatchBuilder:
    """Collects the documents of one file, batch after batch."""

    def __init__(self, file: CorpusFile, options: ReadOptions, unit: str = "line") -> None:
        self.file, self.options, self.unit = file, options, unit
        self._start()

    def _start(self) -> None:
        self._texts: list[bytes] = []
        self._positions: list[int] = []
        self._columns: dict[str, list[Any]] = {name: [] for name in ("id", *self.options.fields)}
        self._size = 0
        self._report = ReadReport()

    @property
    def full(self) -> bool:
        return self._size >= BATCH_BYTES or len(self._texts) >= MAX_BATCH_DOCUMENTS

    def bad(self, position: int, fault: str) -> None:
        message = f"{self.file.shown}, {self.unit} {position}: {fault}"
        if not self.options.skip_bad:
            raise TokwrightError(f"{message}. --skip-bad goes on without such records.")
        self._report += ReadReport(skipped_records=1, skipped_examples=(message,))

    def not_utf8(self, position: int, error: UnicodeDecodeError) -> None:
        byte = error.object[error.start]
        self.bad(position, f"byte 0x{byte:02X} is not UTF-8. Name the encoding with --encoding")

    def add_record(self, position: int, record: object) -> None:
        """Add an object that has the text in a field."""
        name = self.options.field
        if not isinstance(record, Mapping):
            self.bad(position, f"the record is {_described(record)}, not an object with {name!r}")
        elif (text := field_value(record, name)) is None and name not in record:
            self.bad(position, missing_field(name, record))
        else:
            self.add(position, text, record)

    def add(self, position: int, text: object, record: Mapping[str, Any] | None = None) -> None:
        """Add a text, given as a string or in UTF-8."""
        if isinstance(text, str):
            data = self._encoded(text)
        elif isinstance(text, bytes):
            try:
                text.decode()
            except UnicodeDecodeError as error:
                return self.not_utf8(position, error)
            data = text
        else:
            return self.bad(position, f"{self.options.field!r} is {_described(text)}, not text")
        if len(data) > BATCH_BYTES:
            check_document_size(len(data), f"{self.file.shown}, {self.unit} {position}")
        self._texts.append(data)
        self._positions.append(position)
        self._size += len(data)
        for name, column in self._columns.items():
            value = field_value(record, name) if record else None
            if isinstance(value, str) and not value.isascii():
                value = _SURROGATE.sub("\ufffd", value)
            column.append(value)
        return None

    def _encoded(self, text: str) -> bytes:
        try:
            return text.encode()
        except UnicodeEncodeError:
            text, count = _SURROGATE.subn("\ufffd", text)
            self._report += ReadReport(replaced_surrogates=count)
            return text.encode()

    def finish(self) -> DocumentBatch:
        """The documents since the last call."""
        batch = DocumentBatch(
            TextBatch.from_bytes(self._texts),
            self.file.name,
            np.array(self._positions, np.int64),
            self._columns,
            self.options.fields,
            self._report,
        )
        self._start()
        return batch

    def batches(self, records: Iterable[tuple[int, object]]) -> Iterator[Pending]:
        """Batches of records, each a text or an object, given with its position."""
        for position, record in records:
            if isinstance(record, str | bytes):
                self.add(position, record)
            else:
                self.add_record(position, record)
            if self.full:
                yield ready(self.finish())
        yield ready(self.finish())


def _described(value: object) -> str:
    return "null" if value is None else f"of type {type(value).__name__}"


@dataclass(frozen=True)
class Fault:
    """Stands in for a row that is not sound."""

    reason: str


Row = Sequence[Any] | Fault


def row_batches(
    rows: Iterable[tuple[int, Row]],
    names: Sequence[str],
    file: CorpusFile,
    options: ReadOptions,
    unit: str = "line",
) -> Iterator[Pending]:
    """Batches of numbered rows, each with one value for each name: first the text, in UTF-8."""
    held: list[tuple[int, Any]] = []
    size = 0
    for item in rows:
        held.append(item)
        if not isinstance(row := item[1], Fault) and isinstance(row[0], bytes):
            size += len(row[0])
        if size >= BATCH_BYTES or len(held) >= MAX_BATCH_DOCUMENTS:
            yield partial(_row_batch, held, names, BatchBuilder(file, options, unit))
            held, size = [], 0
    if held:
        yield partial(_row_batch, held, names, BatchBuilder(file, options, unit))


def _row_batch(
    numbered: list[tuple[int, Any]], names: Sequence[str], builder: BatchBuilder
) -> DocumentBatch:
    rows = [row for _, row in numbered]
    try:
        columns = {name: [row[index] for row in rows] for index, name in enumerate(names)}
        # A separator keeps two halves of a character, in two rows, from passing as a whole one.
        b" ".join(columns[names[0]]).decode()
    except TypeError, UnicodeDecodeError:
        for position, row in numbered:
            if isinstance(row, Fault):
                builder.bad(position, row.reason)
            else:
                builder.add(position, row[0], dict(zip(names, row, strict=True)))
        return builder.finish()
    positions = np.array([position for position, _ in numbered], np.int64)
    texts = TextBatch.from_bytes(columns[names[0]])
    return DocumentBatch(texts, builder.file.name, positions, columns, builder.options.fields)
