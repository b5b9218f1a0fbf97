"""The rows of a table in a SQLite database, which is opened read-only."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from tokwright.corpus.documents import Pending
from tokwright.corpus.files import CorpusFile
from tokwright.corpus.opening import explained, is_compressed, local_copy, raw_blocks
from tokwright.corpus.options import MAX_DOCUMENT_BYTES, ReadOptions
from tokwright.corpus.records import find_column, missing_field, row_batches
from tokwright.errors import TokwrightError


def read(file: CorpusFile, options: ReadOptions) -> Iterator[Pending]:
    with explained(file), ExitStack() as stack:
        path = Path(file.location)
        if file.filesystem or file.once or is_compressed(file):
            path = stack.enter_context(local_copy(raw_blocks(file)))
        connection = sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, check_same_thread=False)
        database = stack.enter_context(closing(connection))
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_DOCUMENT_BYTES)
        table = _choose_table(database, file, options)
        stored = _column_names(database, table)
        found = {name: find_column(name, stored) for name in options.columns}
        columns = {name: stored[index] for name, index in found.items() if index is not None}
        if options.field not in columns:
            raise TokwrightError(f"{file.shown}: {missing_field(options.field, stored)}.")
        database.text_factory = bytes
        # Without an index, rows come in the same order whichever columns are asked for.
        selected = ", ".join(map(_quoted, columns.values()))
        rows = database.execute(f"SELECT {selected} FROM {_quoted(table)} NOT INDEXED")
        yield from row_batches(enumerate(rows, 1), list(columns), file, options, "row")


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _column_names(database: sqlite3.Connection, table: str) -> list[str]:
    return [name for (name,) in database.execute("SELECT name FROM pragma_table_xinfo(?)", [table])]


def _choose_table(database: sqlite3.Connection, file: CorpusFile, options: ReadOptions) -> str:
    query = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0"
    tables: list[str] = [name for (name,) in database.execute(query)]
    if options.table is not None:
        if _column_names(database, options.table):
            return options.table
        raise TokwrightError(
            f"{file.shown} has no table {options.table!r}. Its tables: {', '.join(tables)}."
        )
    fitting = [
        table
        for table in tables
        if find_column(options.field, _column_names(database, table)) is not None
    ]
    if len(fitting) != 1:
        raise TokwrightError(
            f"{file.shown}: {len(fitting)} tables have the field {options.field!r}. "
            f"Pass --table (one of: {', '.join(fitting or tables)}) or --field."
        )
    return fitting[0]
