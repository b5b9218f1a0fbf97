"""A file's content as blocks of bytes: decompressed, in UTF-8, and cut between lines."""

import codecs
import io
import re
import sys
import tempfile
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np

from tokwright.corpus.files import STDIN, CorpusFile
from tokwright.corpus.options import (
    BATCH_BYTES,
    MAX_EXPANSION,
    ReadOptions,
    check_document_size,
    check_expansion,
)
from tokwright.errors import TokwrightError

_COMPRESSION = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<zstd>\x28\xb5\x2f\xfd|\x50\x2a\x4d\x18)"
    rb"|(?P<xz>\xfd7zXZ\0)|(?P<bz2>BZh[1-9](1AY&SY|\x17rE8P\x90))"
)
_SIP = 1 << 14
"""A decompressor gets this much at a time, so that its rate of expansion is known closely."""
_WIDE_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


@contextmanager
def explained(file: CorpusFile) -> Iterator[None]:
    """Decompressors, table readers and remote stores each raise errors of their own."""
    try:
        yield
    except TokwrightError, MemoryError:
        raise
    except FileNotFoundError as error:
        raise TokwrightError(
            f"{file.shown} is no longer there. On Ray, every node must see it at the same path."
        ) from error
    except Exception as error:
        raise TokwrightError(
            f"{file.shown} cannot be read: {str(error).rstrip('.')}. "
            "Check that the file is whole, and of the format that its name or --input-format says."
        ) from error


@contextmanager
def open_stored(file: CorpusFile) -> Iterator[Any]:
    """The file's bytes as they are stored."""
    if file.location == STDIN:
        yield sys.stdin.buffer
    elif file.filesystem is None:
        with Path(file.location).open("rb") as stream:
            yield stream
    else:
        with file.filesystem.open(file.location, "rb") as stream:
            yield stream


def compression_of(head: bytes) -> str | None:
    match = _COMPRESSION.match(head)
    return match.lastgroup if match else None


def is_compressed(file: CorpusFile) -> bool:
    with explained(file), open_stored(file) as stream:
        return compression_of(stream.read(16)) is not None


class _Metered(io.RawIOBase):
    """A stream with its first bytes put back, since a pipe cannot seek, and a byte count."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head, self._rest = io.BytesIO(head), rest
        self.given = 0

    def readable(self) -> bool:
        return True

    def read(self, size: int = _SIP) -> bytes:
        data = self._head.read(min(size, _SIP)) or self._rest.read(min(size, _SIP))
        self.given += len(data)
        return data


def _decompressor(stream: Any, codec: str) -> Any:
    if codec == "xz":
        import lzma

        return lzma.open(stream)
    import pyarrow as pa

    return pa.CompressedInputStream(stream, codec)


def _decompressed(stored: _Metered, codec: str, size: int, file: CorpusFile) -> Iterator[bytes]:
    """What swells like a bomb is held back, so that no job works on it before it is refused."""
    held: deque[bytes] = deque()
    total = 0
    with _decompressor(stored, codec) as stream:
        while block := stream.read(size):
            held.append(block)
            total += len(block)
            check_expansion(total, stored.given, file.shown)
            # The decompressor may not have begun its last sip.
            while held and total <= MAX_EXPANSION * (stored.given - _SIP):
                yield held.popleft()
    while held:
        yield held.popleft()


def raw_blocks(file: CorpusFile, size: int = BATCH_BYTES) -> Generator[bytes]:
    """The decompressed bytes."""
    with explained(file), open_stored(file) as stream:
        block = stream.read(size)
        if codec := compression_of(block):
            yield from _decompressed(_Metered(block, stream), codec, size, file)
            return
        while block:
            yield block
            block = stream.read(size)


def range_blocks(file: CorpusFile, start: int, stop: int) -> Iterator[bytes]:
    """Bytes `start` to `stop` of an uncompressed file."""
    with explained(file), open_stored(file) as stream:
        stream.seek(start)
        while block := stream.read(min(BATCH_BYTES, stop - start)):
            start += len(block)
            yield block


@contextmanager
def local_copy(blocks: Iterable[bytes]) -> Iterator[Path]:
    """A scratch file of these bytes, for formats that must seek."""
    with tempfile.TemporaryDirectory(prefix="tokwright-") as folder:
        path = Path(folder, "input")
        with path.open("wb") as copy:
            copy.writelines(blocks)
        yield path


def utf8_blocks(blocks: Iterable[bytes], file: CorpusFile, options: ReadOptions) -> Iterator[bytes]:
    """The same text in UTF-8, not yet validated, without a byte-order mark."""
    rest = iter(blocks) if options.is_utf8 else _transcoded(blocks, file, str(options.encoding))
    head = next(rest, b"")
    if options.encoding is None:
        _refuse_wide(head[:4096], file)
    return chain([head.removeprefix(codecs.BOM_UTF8)], rest)


def _refuse_wide(head: bytes, file: CorpusFile) -> None:
    """Much of UTF-16 is valid UTF-8, and would be read as other text without any error."""
    marked = next((name for mark, name in _WIDE_MARKS.items() if head.startswith(mark)), None)
    if marked:
        raise TokwrightError(f"{file.shown} is not UTF-8. Pass --encoding {marked}.")
    if len(head) >= 4 and head.count(0) * 4 > len(head):
        raise TokwrightError(
            f"{file.shown} is full of NUL bytes, as UTF-16 and binary files are. "
            "If it is text, name its encoding, such as --encoding utf-16-le or utf-8."
        )


def _transcoded(blocks: Iterable[bytes], file: CorpusFile, encoding: str) -> Iterator[bytes]:
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    for block in chain(blocks, [b""]):
        try:
            text = decoder.decode(block, final=not block).encode()
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += error.object[: error.start].decode(encoding, "replace").count("\n")
            raise TokwrightError(
                f"{file.shown}, line {line}: this is not {encoding} text ({error}). "
                "Check --encoding."
            ) from error
        line += count_newlines(text)
        yield text


def is_utf8(block: bytes) -> bool:
    try:
        return block.isascii() or bool(block.decode())
    except UnicodeDecodeError:
        return False


def count_newlines(block: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == 10))


def whole_lines(blocks: Iterable[bytes], file: CorpusFile) -> Iterator[bytes]:
    """The same bytes, cut only after a line end. The last line is given one if it has none."""
    held = io.BytesIO()  # It grows in place and gives its bytes away, so a long line is held once.
    for block in blocks:
        # A CR that ends the block may be the first half of a CRLF.
        cut = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1
        if cut:
            held.write(memoryview(block)[:cut])
            yield held.getvalue()
            held = io.BytesIO()
        held.write(memoryview(block)[cut:])
        check_document_size(held.tell(), file.shown)
    if held.tell():
        held.write(b"\n")
        yield held.getvalue()


def numbered_lines(
    blocks: Iterable[bytes], file: CorpusFile, line: int = 1
) -> Iterator[tuple[bytes, range]]:
    """Blocks of lines that each end in LF (for CRLF and CR too), with their line numbers."""
    for block in whole_lines(blocks, file):
        if b"\r" in block:
            block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        numbers = range(line, line + count_newlines(block))
        yield block, numbers
        line = numbers.stop
