"""Parquet and Arrow files, whose text column becomes a batch without being copied."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from io import SEEK_END
from typing import Any

import numpy as np
import pyarrow as pa

from tokwright.batch import TextBatch
from tokwright.corpus.documents import DocumentBatch, Pending
from tokwright.corpus.files import CorpusFile
from tokwright.corpus.inputs.arrow_sizes import unpacked_size
from tokwright.corpus.opening import explained, is_compressed, local_copy, open_stored, raw_blocks
from tokwright.corpus.options import BATCH_BYTES, ReadOptions, check_document_size, check_expansion
from tokwright.corpus.records import (
    MAX_BATCH_DOCUMENTS,
    BatchBuilder,
    find_column,
    missing_field,
    ready,
)
from tokwright.errors import TokwrightError

Columns = dict[str, Any]

_STEP = 512
"""The most rows decoded at once. Sizes in the footer say little where values repeat."""
_PAGE_HEADER_BYTES = 100
_TEXT_TYPES = ("string", "large_string", "string_view", "binary", "large_binary", "binary_view")


def read(
    file: CorpusFile, options: ReadOptions, groups: Sequence[int] | None = None, row: int = 1
) -> Iterator[Pending]:
    """The whole file, or some row groups of a Parquet file, the first of which starts at `row`."""
    with explained(file), _seekable(file) as stream:
        # A pipe has no size until it has been copied.
        file = replace(file, stored_size=file.stored_size or stream.seek(0, SEEK_END))
        stream.seek(0)
        if file.kind == "parquet":
            tables = _parquet_tables(stream, file, options, groups)
        else:
            tables = _arrow_tables(stream, file)
        total = 0
        for table in _joined(tables):
            columns = _columns(table, file, options)
            total += sum(map(_plain_size, columns.values()))
            check_expansion(total, file.stored_size, file.shown)
            for batch in _batch(columns, row, file, options).split():
                yield ready(batch)
            row += len(table)


@contextmanager
def _seekable(file: CorpusFile) -> Iterator[Any]:
    if file.once or is_compressed(file):
        with local_copy(raw_blocks(file)) as path, path.open("rb") as stream:
            yield stream
    else:
        with open_stored(file) as stream:
            yield stream


def row_groups(file: CorpusFile) -> list[tuple[int, int]]:
    """The rows and the bytes in each row group of a Parquet file."""
    from pyarrow.parquet import ParquetFile

    with explained(file), open_stored(file) as stream:
        footer = ParquetFile(stream).metadata
    groups = map(footer.row_group, range(footer.num_row_groups))
    return [(group.num_rows, group.total_byte_size) for group in groups]


def _parquet_tables(
    stream: Any, file: CorpusFile, options: ReadOptions, groups: Sequence[int] | None
) -> Iterator[Any]:
    from pyarrow.parquet import ParquetFile

    settings = {"buffer_size": BATCH_BYTES, "pre_buffer": False}
    parquet = ParquetFile(stream, **settings)
    names = parquet.schema_arrow.names
    found = [_top_column(name, names) for name in options.columns]
    if found[0] is None:
        raise TokwrightError(f"{file.shown}: {missing_field(options.field, names)}.")
    wanted = list({names[index] for index in found if index is not None})
    text = [column.path for column in parquet.schema if column.path == names[found[0]]]
    indexed = ParquetFile(stream, metadata=parquet.metadata, read_dictionary=text, **settings)
    for index in range(parquet.num_row_groups) if groups is None else groups:
        group = parquet.metadata.row_group(index)
        check_expansion(group.total_byte_size, file.stored_size, file.shown)
        rows = BATCH_BYTES * group.num_rows // max(group.total_byte_size, 1)
        reader = indexed if _only_repeats(group, text) else parquet
        yield from reader.iter_batches(min(max(rows, 1), _STEP), [index], wanted, use_threads=False)


def _only_repeats(group: Any, columns: list[str]) -> bool:
    """Whether rows are mere indices, which must not become text before its size is checked."""
    return any(
        chunk.path_in_schema in columns
        and chunk.has_dictionary_page
        and chunk.dictionary_page_offset + chunk.total_compressed_size - chunk.data_page_offset
        < group.num_rows + _PAGE_HEADER_BYTES
        for chunk in map(group.column, range(group.num_columns))
    )


def _arrow_tables(stream: Any, file: CorpusFile) -> Iterator[Any]:
    is_file = stream.read(6) == b"ARROW1"
    check_expansion(unpacked_size(stream, is_file), file.stored_size, file.shown)
    stream.seek(0)
    settings = pa.ipc.IpcReadOptions(use_threads=False)
    if is_file:
        reader = pa.ipc.open_file(stream, options=settings)
        tables = map(reader.get_batch, range(reader.num_record_batches))
    else:
        tables = pa.ipc.open_stream(stream, options=settings)
    for table in tables:
        _check_layout(table)
        for start in range(0, len(table), MAX_BATCH_DOCUMENTS):
            yield table.slice(start, MAX_BATCH_DOCUMENTS)


def _check_layout(table: Any) -> None:
    """An Arrow file's offsets are used as they are stored, so damaged ones must be caught first."""
    for column in table.columns:
        as_bytes = {pa.string(): pa.binary(), pa.large_string(): pa.large_binary()}
        column.validate()
        column.view(as_bytes.get(column.type, column.type)).validate(full=True)


def _joined(parts: Iterable[Any]) -> Iterator[Any]:
    """Tables of at least the usual size, from record batches that may be much smaller."""
    held: list[Any] = []
    size = rows = 0
    for part in parts:
        full = size >= BATCH_BYTES or rows >= MAX_BATCH_DOCUMENTS
        if held and (full or part.schema != held[0].schema):
            yield pa.Table.from_batches(held)
            held, size, rows = [], 0, 0
        held.append(part)
        size, rows = size + part.get_total_buffer_size(), rows + len(part)
    if held:
        yield pa.Table.from_batches(held)


def _top_column(name: str, names: Sequence[str]) -> int | None:
    index = find_column(name, names)
    return find_column(name.partition(".")[0], names) if index is None else index


def _column(table: Any, name: str) -> Any:
    """A column, or with `meta.lang` a member of one. None if there is no such thing."""
    if (index := _top_column(name, table.column_names)) is None:
        return None
    column = table.column(index)
    column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    nested = find_column(name, table.column_names) is None
    for member in name.split(".")[1:] if nested else ():
        if not pa.types.is_struct(column.type) or column.type.get_field_index(member) < 0:
            return None
        column = column.flatten()[column.type.get_field_index(member)]
    return column


def _plain_size(column: Any) -> int:
    """A column's bytes once each row has a value of its own, without making those."""
    if pa.types.is_dictionary(column.type) and str(column.type.value_type) in _TEXT_TYPES:
        from pyarrow.compute import binary_length

        lengths = binary_length(column.dictionary.cast(pa.large_binary())).take(column.indices)
        return int(lengths.sum().as_py() or 0)
    return int(column.nbytes)


def _columns(table: Any, file: CorpusFile, options: ReadOptions) -> Columns:
    found = ((name, _column(table, name)) for name in options.columns)
    columns = {name: column for name, column in found if column is not None}
    if options.field not in columns:
        raise TokwrightError(f"{file.shown}: {missing_field(options.field, table.column_names)}.")
    stored = columns[options.field].type
    kind = str(stored.value_type if pa.types.is_dictionary(stored) else stored)
    if kind not in (*_TEXT_TYPES, "null"):
        raise TokwrightError(
            f"{file.shown}: {options.field!r} holds {kind}, not text. "
            "Name the text's field with --field."
        )
    return columns


def _batch(columns: Columns, row: int, file: CorpusFile, options: ReadOptions) -> DocumentBatch:
    if pa.types.is_dictionary((text := columns[options.field]).type):
        columns[options.field] = text.dictionary.cast(pa.large_binary()).take(text.indices)
    for name in columns.keys() - {options.field}:
        columns[name].validate(full=True)
    texts = _texts(columns[options.field])
    if texts is None:
        return _row_by_row(columns, row, file, options)
    check_document_size(int(texts.lengths.max(initial=0)), file.shown)
    return DocumentBatch(
        texts, file.name, np.arange(row, row + len(texts)), columns, options.fields
    )


def _texts(column: Any) -> TextBatch | None:
    """A column's texts, or None if one of them is null or not UTF-8."""
    if column.null_count:
        return None
    if "view" in str(column.type):
        column = column.cast(pa.large_binary())
    wide = "large" in str(column.type)
    try:
        column.view(pa.large_string() if wide else pa.string()).validate(full=True)
    except pa.ArrowInvalid:
        return None
    _, stored, data = column.buffers()
    count = column.offset + len(column) + 1
    offsets = np.frombuffer(stored, np.int64 if wide else np.int32, count)[column.offset :]
    array = np.frombuffer(memoryview(data or b"").toreadonly(), np.uint8)
    return TextBatch(array[offsets[0] : offsets[-1]], offsets.astype(np.int64) - offsets[0])


def _row_by_row(
    columns: Columns, row: int, file: CorpusFile, options: ReadOptions
) -> DocumentBatch:
    builder = BatchBuilder(file, options, "row")
    columns = columns | {options.field: columns[options.field].cast(pa.large_binary())}
    for position, record in enumerate(pa.table(columns).to_pylist(), row):
        builder.add_record(position, record)
    return builder.finish()
