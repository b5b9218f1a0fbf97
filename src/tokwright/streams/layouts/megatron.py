"""Megatron-LM's indexed dataset: a .bin of ids, and an .idx of sequences and documents."""

import struct
from pathlib import Path

import numpy as np

from tokwright.batch import Counts, offsets_from
from tokwright.errors import TokwrightError
from tokwright.streams.layouts.layout import Layout, read_index
from tokwright.streams.token_files import TokenFile, stored_type

_MAGIC = b"MMIDIDX\0\0"
_HEADER = struct.Struct("<9sQBQQ")
"""Magic, version, dtype code, sequences, and documents plus one."""
_TYPES = ("uint8", "int8", "int16", "int32", "int64", "float64", "float32", "uint16")


def index_bytes(lengths: Counts, dtype: str) -> bytes:
    """The .idx for documents of one sequence each."""
    header = _HEADER.pack(_MAGIC, 1, _TYPES.index(dtype) + 1, len(lengths), len(lengths) + 1)
    pointers = offsets_from(lengths)[:-1] * np.dtype(dtype).itemsize
    tables = lengths.astype("<i4"), pointers.astype("<i8"), np.arange(len(lengths) + 1, dtype="<i8")
    return header + b"".join(table.tobytes() for table in tables)


class Megatron(Layout):
    name = "megatron"
    wide_type = "int32"
    narrow_below = 65500
    index_suffix = ".idx"

    def complete(self, path: Path, dtype: str, lengths: Counts, tokenizer: str) -> list[Path]:
        index = path.with_suffix(".idx")
        index.write_bytes(index_bytes(lengths, dtype))
        return [index]

    def open(self, path: Path, dtype: str | None) -> TokenFile:
        index = path.with_suffix(".idx")
        data = read_index(index)
        magic, version, code, count, entries = _HEADER.unpack_from(data.ljust(_HEADER.size))
        if magic != _MAGIC or version != 1 or not 1 <= code <= len(_TYPES):
            raise TokwrightError(f"{index.name} does not start as a Megatron index does.")
        size = _HEADER.size + 12 * count + 8 * entries
        # Multimodal data has one more byte a sequence.
        if len(data) not in (size, size + count):
            raise TokwrightError(f"{index.name} has {len(data):,} bytes instead of {size:,}.")
        lengths = np.frombuffer(data, "<i4", count, _HEADER.size)
        pointers = np.frombuffer(data, "<i8", count, _HEADER.size + 4 * count)
        bounds = np.frombuffer(data, "<i8", entries, _HEADER.size + 12 * count)
        rising = entries and bounds[0] == 0 and (bounds[1:] >= bounds[:-1]).all()
        if not rising or bounds[-1] != count or (lengths < 0).any():
            raise TokwrightError(
                f"{index.name}: its documents do not run from sequence 0 to {count:,}, "
                "or a length is negative."
            )
        stored, starts = stored_type(_TYPES[code - 1]), offsets_from(lengths.astype(np.int64))
        file = TokenFile(path, stored, int(starts[-1]), ends=starts[bounds[1:]])
        for wrong in np.flatnonzero(pointers != starts[:-1] * stored.itemsize)[:1]:
            file.faults.append(
                f"{index.name}: sequence {wrong} points at byte {pointers[wrong]:,}, and the "
                f"lengths before it put it at {starts[wrong] * stored.itemsize:,}."
            )
        return file
