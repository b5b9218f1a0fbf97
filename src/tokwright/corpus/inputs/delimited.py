"""CSV and TSV as spreadsheets save them: any usual separator, titles on top, empty rows."""

import csv
import logging
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from tokwright.corpus.documents import Pending
from tokwright.corpus.files import CorpusFile
from tokwright.corpus.opening import whole_lines
from tokwright.corpus.options import MAX_DOCUMENT_BYTES, ReadOptions, check_document_size
from tokwright.corpus.records import Fault, find_column, missing_field, row_batches
from tokwright.errors import TokwrightError

log = logging.getLogger(__name__)

_TITLE_LINES = 20
# Latin-1 gives each byte one character, so the csv module can cut UTF-8 without decoding it.
_BYTES = "latin-1"


@dataclass(frozen=True)
class _Header:
    line: int
    separator: str
    cells: list[str]
    spaced: bool = False
    """Whether a space follows each separator, as in `id, text`."""

    @property
    def names(self) -> list[str]:
        return [cell.encode(_BYTES).decode(errors="replace") for cell in self.cells]


class _Lines:
    """The lines of each block. The csv module needs four bytes for each byte of an open cell, so
    blocks that cannot close one are held back, and counted, until another does."""

    def __init__(self, blocks: Iterator[bytes], file: CorpusFile) -> None:
        self._blocks, self.file = blocks, file
        self.row_start = 0
        """The line on which the row that is being read begins."""

    def __iter__(self) -> Iterator[list[str]]:
        held: deque[bytes] = deque()
        given = size = 0
        for block in self._blocks:
            is_open = 0 < self.row_start <= given
            size = size + len(block) if held else len(block)
            held.append(block)
            if is_open and b'"' not in block:
                check_document_size(size, f"{self.file.shown}, line {self.row_start}")
                continue
            while held:
                lines = held.popleft().splitlines(keepends=True)
                given += len(lines)
                yield [line.decode(_BYTES) for line in lines]


def read(blocks: Iterator[bytes], file: CorpusFile, options: ReadOptions) -> Iterator[Pending]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT_BYTES))
    source = _Lines(whole_lines(blocks, file), file)
    lines = chain.from_iterable(source)
    top = list(islice(lines, _TITLE_LINES))
    if not "".join(top).strip():
        return iter(())
    header = _find_header(top, file, options)
    found = {name: find_column(name, header.names) for name in options.columns}
    places = {name: index for name, index in found.items() if index is not None}
    rows = _rows(chain(top[header.line :], lines), header, list(places.values()), source)
    return row_batches(rows, list(places), file, options)


def _reader(lines: Any, separator: str, file: CorpusFile, **dialect: Any) -> Any:
    quoting: Any = csv.QUOTE_NONE if file.kind == "raw-tsv" else csv.QUOTE_MINIMAL
    return csv.reader(lines, delimiter=separator, quoting=quoting, **dialect)


def _find_header(top: list[str], file: CorpusFile, options: ReadOptions) -> _Header:
    """The first line that names the field, if what is above it can only be a title."""
    separators = ",;\t|" if file.kind == "csv" else "\t,;|"
    for number, line in enumerate(top, 1):
        for separator in separators:
            spaced = line.count(f"{separator} ") == line.count(separator) > 0
            cells = next(_reader([line], separator, file, skipinitialspace=spaced))
            header = _Header(number, separator, cells, spaced)
            named = find_column(options.field, header.names) is not None
            if named and _is_title(top[: number - 1], header, file):
                if "".join(top[: number - 1]).strip():
                    log.info("%s: the header is on line %d.", file.shown, number)
                if spaced:
                    log.info("%s: spaces after a separator are read as part of it.", file.shown)
                return header
    first = next(line for line in top if line.strip())
    separator = max(separators, key=first.count)
    names = _Header(1, separator, next(_reader([first], separator, file))).names
    raise TokwrightError(f"{file.shown}, header: {missing_field(options.field, names)}.")


def _is_title(lines: list[str], header: _Header, file: CorpusFile) -> bool:
    """Were these lines a header and data, they would be as wide as the table, with no gap."""
    widths = [sum(map(bool, next(_reader([line], header.separator, file)))) for line in lines]
    if not widths or not widths[-1] or lines[-1].lower().startswith("sep="):
        return True
    return max(widths) < sum(map(bool, header.cells))


def _rows(
    lines: Iterator[str], header: _Header, wanted: list[int], source: _Lines
) -> Iterator[tuple[int, list[bytes] | Fault]]:
    file = source.file
    reader = _reader(lines, header.separator, file, strict=True, skipinitialspace=header.spaced)
    width = len(header.cells)
    least = max(index for index, cell in enumerate(header.cells) if cell) + 1
    while True:
        line = source.row_start = header.line + reader.line_num + 1
        try:
            row = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            raise _broken_quotes(file, line, error) from error
        if not any(row) or (width > 1 and row == header.cells):
            continue
        if len(row) == width or (len(row) >= least and not any(row[width:])):
            yield line, [row[index].encode(_BYTES) for index in wanted]
        elif len(row) > 1 or row[0].strip():
            fault = f"the row has {len(row)} cells and the header {width}"
            yield line, Fault(f"{fault}. Quote any text that holds a separator or a line end")


def _broken_quotes(file: CorpusFile, line: int, error: csv.Error) -> TokwrightError:
    """Nobody can say where such a record ends, so it cannot be skipped either."""
    return TokwrightError(
        f"{file.shown}, line {line}: a quoted cell does not end properly ({error}). Double each "
        "quote inside a cell or, for a TSV without quoting, pass --input-format raw-tsv."
    )
