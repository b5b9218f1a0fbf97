"""Plain text, in which a document is a line, a paragraph or the whole file."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from tokwright.batch import TextBatch, offsets_from
from tokwright.corpus.documents import DocumentBatch, Pending, parsed_later
from tokwright.corpus.files import CorpusFile
from tokwright.corpus.opening import is_utf8, numbered_lines
from tokwright.corpus.options import ReadOptions, check_document_size
from tokwright.corpus.records import BatchBuilder, ready

_EMPTY_LINES = re.compile(rb"\n\n+")
# Blank lines, after the line end that is put in front of each block.
_GAP = re.compile(rb"\n(?:[ \t]*+\n)++")


def read_lines(
    blocks: Iterable[bytes], file: CorpusFile, options: ReadOptions, line: int = 1
) -> Iterator[Pending]:
    for block, numbers in numbered_lines(blocks, file, line):
        yield parsed_later(_parse_lines, block, numbers, file, options)


def _parse_lines(
    block: bytes, numbers: range, file: CorpusFile, options: ReadOptions
) -> DocumentBatch:
    if not is_utf8(block):
        builder = BatchBuilder(file, options)
        for number, line in zip(numbers, block.split(b"\n"), strict=False):
            if line:
                builder.add(number, line + b"\n" * options.line_ends)
        return builder.finish()
    ends = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n"))
    lengths = np.diff(ends, prepend=-1) - 1
    filled = np.flatnonzero(lengths != 0)
    if not options.line_ends:
        block = block.replace(b"\n", b"")
    elif len(filled) < len(ends):
        block = _EMPTY_LINES.sub(b"\n", block).lstrip(b"\n")
    offsets = offsets_from(lengths[filled] + options.line_ends)
    texts = TextBatch(np.frombuffer(block, np.uint8), offsets)
    return DocumentBatch(texts, file.name, filled + numbers.start, field_names=options.fields)


def read_paragraphs(
    blocks: Iterable[bytes], file: CorpusFile, options: ReadOptions
) -> Iterator[Pending]:
    return BatchBuilder(file, options).batches(_paragraphs(blocks, file))


def _paragraphs(blocks: Iterable[bytes], file: CorpusFile) -> Iterator[tuple[int, bytes]]:
    """Each run of lines that are not blank, and the number of its first line."""
    held, first = bytearray(), 1
    for block, numbers in numbered_lines(blocks, file):
        # The leading line end lets a gap that began in the block before be found again.
        block, start, line = b"\n" + block, 1, numbers.start
        for gap in _GAP.finditer(block):
            first = first if held else line
            held += block[start : gap.start() + 1]
            if held:
                yield first, bytes(held[:-1])
                held.clear()
            line += block.count(b"\n", start, gap.end())
            start = gap.end()
        first = first if held else line
        held += memoryview(block)[start:]
        check_document_size(len(held), f"{file.shown}, line {first}")
    if held:
        yield first, bytes(held[:-1])


def read_whole(
    blocks: Iterable[bytes], file: CorpusFile, options: ReadOptions
) -> Iterator[Pending]:
    data = bytearray()
    for block in blocks:
        data += block
        check_document_size(len(data), file.shown)
    try:
        data.isascii() or data.decode()
    except UnicodeDecodeError as error:
        builder = BatchBuilder(file, options)
        builder.not_utf8(data.count(b"\n", 0, error.start) + 1, error)
        yield ready(builder.finish())
        return
    # Read-only like every other batch, so that kernels are compiled for one array type.
    array = np.frombuffer(memoryview(data).toreadonly(), np.uint8)
    texts = TextBatch(array, offsets_from([len(data)]))
    yield ready(DocumentBatch(texts, file.name, np.ones(1, np.int64), field_names=options.fields))
