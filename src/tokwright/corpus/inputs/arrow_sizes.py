"""How large an Arrow file's compressed buffers are once unpacked, which pyarrow does not tell.

The field numbers are those of Message.fbs and File.fbs in the Arrow format.
"""

import struct
from collections.abc import Iterator
from io import SEEK_END
from typing import IO, NamedTuple

_CONTINUATION = -1
_KIND, _HEADER, _BODY_LENGTH = 1, 2, 3
_DICTIONARY_BATCH, _RECORD_BATCH = 2, 3
_DATA, _BUFFERS, _COMPRESSION = 1, 2, 3
_DICTIONARIES, _RECORD_BATCHES = 2, 3


class _Table(NamedTuple):
    """A FlatBuffers table: a list of its fields' places lies at a distance that it begins with."""

    data: bytes
    start: int = 0

    def number(self, code: str, at: int) -> int:
        return int(struct.unpack_from(code, self.data, at)[0])

    def behind(self, pointer: int) -> _Table:
        return _Table(self.data, pointer + self.number("<I", pointer))

    def place(self, field: int) -> int:
        """0 for a field that is left out."""
        places, slot = self.start - self.number("<i", self.start), 4 + 2 * field
        offset = self.number("<H", places + slot) if slot < self.number("<H", places) else 0
        return offset and self.start + offset

    def scalar(self, field: int, code: str) -> int:
        return self.place(field) and self.number(code, self.place(field))

    def structs(self, field: int, code: str) -> Iterator[tuple[int, ...]]:
        if self.place(field):
            start = self.behind(self.place(field)).start
            size = self.number("<I", start) * struct.calcsize(code)
            yield from struct.iter_unpack(code, self.data[start + 4 : start + 4 + size])


def unpacked_size(stream: IO[bytes], has_footer: bool) -> int:
    """The sum over all compressed buffers. Only headers are read."""
    if has_footer:
        end = stream.seek(-10, SEEK_END)
        length = _read_number(stream, 4)
        stream.seek(end - length)
        footer = _Table(stream.read(length)).behind(0)
        blocks = (footer.structs(field, "<qqq") for field in (_DICTIONARIES, _RECORD_BATCHES))
        return sum(_message(stream, block[0])[0] for some in blocks for block in some)
    total, start = _message(stream, 0)
    while start:
        size, start = _message(stream, start)
        total += size
    return total


def _read_number(stream: IO[bytes], size: int) -> int:
    return int.from_bytes(stream.read(size), "little", signed=True)


def _message(stream: IO[bytes], start: int) -> tuple[int, int]:
    """A message's unpacked size, and where the next begins: 0 at the end."""
    stream.seek(start)
    if (length := _read_number(stream, 4)) == _CONTINUATION:
        length = _read_number(stream, 4)
    if length <= 0:
        return 0, 0
    message, body = _Table(stream.read(length)).behind(0), stream.tell()
    kind, batch = message.scalar(_KIND, "B"), message.behind(message.place(_HEADER))
    if kind == _DICTIONARY_BATCH:
        batch = batch.behind(batch.place(_DATA))
    size = 0
    if kind in (_DICTIONARY_BATCH, _RECORD_BATCH) and batch.place(_COMPRESSION):
        for offset, packed in batch.structs(_BUFFERS, "<qq"):
            stream.seek(body + offset)
            size += max(_read_number(stream, 8), 0) if packed else 0
    return size, body + message.scalar(_BODY_LENGTH, "<Q")
