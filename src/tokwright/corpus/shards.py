"""Cutting a corpus into shards that different machines can read for themselves."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from typing import NamedTuple

from tokwright.corpus.documents import DocumentBatch, Pending
from tokwright.corpus.files import CorpusFile
from tokwright.corpus.inputs import iterables, jsonl, text
from tokwright.corpus.inputs.json_values import is_json_lines
from tokwright.corpus.kinds import noting_json, read_file
from tokwright.corpus.opening import is_compressed, range_blocks, raw_blocks, utf8_blocks
from tokwright.corpus.options import ReadOptions
from tokwright.corpus.reader import Corpus
from tokwright.corpus.records import ready


class Part(NamedTuple):
    """Consecutive documents of one file. It can be pickled, and read any number of times."""

    read: Callable[[], Iterable[Pending]]
    size: int


class Survey(NamedTuple):
    """Where a range of a file's bytes can be cut."""

    cut: int
    """The offset after its last LF, or 0 if it has none."""
    lines_before_cut: int
    lines: int


Surveyor = Callable[[Iterable[Callable[[], Survey]]], Iterable[Survey]]
"""Makes the calls, wherever it likes, and gives their results in order."""


def shards(
    corpus: Corpus, options: ReadOptions, size: int, surveyor: Surveyor
) -> Iterator[list[Part]]:
    """All documents in order, in shards of about `size` bytes where the files allow it."""
    shard: list[Part] = []
    total = 0
    for part in _parts(corpus, options, size, surveyor):
        if shard and total + part.size > size:
            yield shard
            shard, total = [], 0
        shard.append(part)
        total += part.size
    if shard:
        yield shard


def _parts(corpus: Corpus, options: ReadOptions, size: int, surveyor: Surveyor) -> Iterator[Part]:
    if corpus.items is not None:
        yield from map(_sent, iterables.read(corpus.items, options))
    for file in corpus.files:
        divisible = not file.once and file.size > size and not is_compressed(file)
        if file.once:
            yield from map(_sent, read_file(file, options))
        elif divisible and file.kind == "parquet":
            yield from _row_groups(file, options, size)
        elif divisible and _has_a_document_a_line(file, options):
            yield from _byte_ranges(file, options, size, surveyor)
        else:
            yield Part(partial(read_file, file, options), file.size)


def _sent(pending: Pending) -> Part:
    """What only this process can read travels with the task."""
    batch = pending()
    return Part(partial(_alone, batch), batch.texts.data.nbytes + batch.texts.offsets.nbytes)


def _alone(batch: DocumentBatch) -> list[Pending]:
    return [ready(batch)]


def _row_groups(file: CorpusFile, options: ReadOptions, size: int) -> Iterator[Part]:
    from tokwright.corpus.inputs import columnar

    groups = columnar.row_groups(file)
    first, row, total = 0, 1, 0
    for stop, (_, group_size) in enumerate(groups, 1):
        total += group_size
        if total >= size or stop == len(groups):
            yield Part(partial(columnar.read, file, options, range(first, stop), row), total)
            first, row, total = stop, row + sum(rows for rows, _ in groups[first:stop]), 0


def _has_a_document_a_line(file: CorpusFile, options: ReadOptions) -> bool:
    """Only in UTF-8 is each byte 0x0A sure to be a line end."""
    if file.kind not in ("jsonl", "json", "line") or not options.is_utf8:
        return False
    with closing(raw_blocks(file)) as stored:
        head = next(noting_json(utf8_blocks(stored, file, options), file, options))
    return file.kind != "json" or is_json_lines(head)


def _byte_ranges(
    file: CorpusFile, options: ReadOptions, size: int, surveyor: Surveyor
) -> Iterator[Part]:
    """Lines are counted first, since ids, messages and seeded samples depend on their numbers."""
    offsets = range(0, file.stored_size - size, size)
    start, first_line, lines = 0, 1, 0
    for found in surveyor(partial(_survey, file, offset, offset + size) for offset in offsets):
        if found.cut > start:
            yield _range(file, options, start, found.cut, first_line)
            start, first_line = found.cut, 1 + lines + found.lines_before_cut
        lines += found.lines
    yield _range(file, options, start, file.stored_size, first_line)


def _survey(file: CorpusFile, start: int, stop: int) -> Survey:
    # A CRLF counts where its CR is, so the byte before the range is needed too.
    behind = min(start, 1)
    data = b"".join(range_blocks(file, start - behind, stop))
    cut = data.rfind(b"\n", behind) + 1
    lines = _line_ends(data) - _line_ends(data[:behind])
    return Survey(cut and start - behind + cut, lines - _line_ends(data[cut:]), lines)


def _line_ends(data: bytes) -> int:
    lone_returns = data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else 0
    return data.count(b"\n") + lone_returns


def _range(file: CorpusFile, options: ReadOptions, start: int, stop: int, line: int) -> Part:
    return Part(partial(_read_range, file, options, start, stop, line), stop - start)


def _read_range(
    file: CorpusFile, options: ReadOptions, start: int, stop: int, line: int
) -> Iterator[Pending]:
    blocks = range_blocks(file, start, stop)
    read = text.read_lines if file.kind == "line" else jsonl.read
    return read(blocks if start else utf8_blocks(blocks, file, options), file, options, line)
