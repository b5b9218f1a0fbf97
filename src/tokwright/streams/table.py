"""Where each document of a stream lies, with keys of its id and hashes: 52 bytes a document."""

from binascii import unhexlify
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from io import BytesIO
from itertools import pairwise, starmap
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from tokwright.batch import Offsets, offsets_from
from tokwright.corpus.documents import grouped
from tokwright.errors import TokwrightError
from tokwright.streams.keys import digest_keys, name_keys
from tokwright.streams.manifest import Record

_ROW = np.dtype(
    [
        ("run", "i4"),
        ("start", "i8"),
        ("tokens", "i8"),
        ("line_start", "i8"),
        ("id_key", "u8"),
        ("text_key", "u8"),
        ("token_key", "u8"),
    ]
)
MAX_LINE_BYTES = 16 << 20
_BLOCK = 1 << 20
_DECODER = msgspec.json.Decoder(Record, strict=False)
_FAULTS = (msgspec.MsgspecError, ValueError, RecursionError)

Rows = NDArray[Any]


@dataclass(frozen=True)
class DocumentTable:
    rows: Rows
    path: Path | None = None
    """splits.jsonl. Without it, rows have only their place, and no ids or hashes."""

    def records(self, numbers: Sequence[int]) -> list[Record]:
        """These documents' lines of splits.jsonl."""
        if self.path is None:
            raise TokwrightError("This stream has no splits.jsonl, so it records no ids.")
        records = []
        with self.path.open("rb", buffering=512) as file:
            for start in self.rows["line_start"][numbers].tolist():
                file.seek(start)
                records.append(_DECODER.decode(file.readline()))
        return records


def steps(lengths: Offsets) -> Iterator[slice]:
    """Stretches of documents of these lengths, each small enough to hold in memory."""
    # Each document counts for some tokens more, which bounds their number too.
    cuts = np.flatnonzero(np.diff((np.cumsum(lengths + 64) - lengths) // _BLOCK)) + 1
    return starmap(slice, pairwise([0, *cuts.tolist(), len(lengths)] if len(lengths) else []))


def table_of_ends(ends: Sequence[Offsets]) -> DocumentTable:
    """The table for runs in which documents end at these positions."""
    ends = ends or [np.empty(0, np.int64)]
    rows = np.zeros(sum(map(len, ends)), _ROW)
    rows["run"] = np.repeat(np.arange(len(ends)), list(map(len, ends)))
    rows["tokens"] = np.concatenate([np.diff(one, prepend=0) for one in ends])
    rows["start"] = np.concatenate(ends) - rows["tokens"]
    return DocumentTable(rows)


def read_table(path: Path, run_of: Callable[[tuple[str, str]], int]) -> DocumentTable:
    """Read splits.jsonl. `run_of` gives the run of a source and split, or a ValueError."""
    if not path.is_file():
        raise TokwrightError(f"{path} is missing. Copy or freeze the stream again.")
    parts = [np.empty(0, _ROW)]
    for number, starts, lines in _lines(path):
        try:
            parts.append(_rows(lines, starts, run_of))
        except _FAULTS:
            parts += _line_by_line(path, number, lines, starts, run_of)
    return DocumentTable(np.concatenate(parts), path)


def _lines(path: Path) -> Iterator[tuple[int, Offsets, list[bytes]]]:
    """Blocks of lines, with the first one's number and each one's place in the file."""
    with path.open("rb") as file:
        number, start = 1, file.seek(3 * (file.read(3) == b"\xef\xbb\xbf"))
        while lines := BytesIO(file.read(_BLOCK) + file.readline(MAX_LINE_BYTES)).readlines():
            if len(lines[-1]) >= MAX_LINE_BYTES:
                raise TokwrightError(
                    f"{path}, line {number + len(lines) - 1}: a record is past the limit of "
                    f"{MAX_LINE_BYTES >> 20} MiB."
                )
            bounds = start + offsets_from(np.fromiter(map(len, lines), np.int64, len(lines)))
            yield number, bounds[:-1], lines
            number, start = number + len(lines), int(bounds[-1])


def _rows(lines: list[bytes], starts: Offsets, run_of: Callable[[tuple[str, str]], int]) -> Rows:
    records = list(map(_DECODER.decode, lines))
    rows = np.empty(len(records), _ROW)
    labels, indices = grouped(list(map(attrgetter("source", "split"), records)))
    rows["run"] = np.array(list(map(run_of, labels)))[indices]
    rows["start"] = [record.split_offset for record in records]
    rows["tokens"] = [record.tokens for record in records]
    rows["line_start"] = starts
    rows["id_key"] = name_keys([str(record.id) for record in records])
    rows["text_key"] = _hash_keys([record.text_sha256 for record in records])
    rows["token_key"] = _hash_keys([record.token_sha256 for record in records])
    return rows


def _hash_keys(hashes: list[str]) -> NDArray[np.uint64]:
    digests = unhexlify("".join(hashes))
    if set(map(len, hashes)) != {64}:
        raise ValueError("a hash does not have 64 hexadecimal digits")
    return digest_keys(digests)


def _line_by_line(
    path: Path,
    first: int,
    lines: list[bytes],
    starts: Offsets,
    run_of: Callable[[tuple[str, str]], int],
) -> Iterator[Rows]:
    for index, line in enumerate(lines):
        try:
            if line.strip():
                yield _rows([line], starts[index : index + 1], run_of)
        except _FAULTS as error:
            raise TokwrightError(
                f"{path}, line {first + index}: this is not a document's record ({error}). "
                "Copy or freeze the stream again."
            ) from error
