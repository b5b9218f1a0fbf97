"""llm.c's shards: a header of 256 32-bit numbers, and then the ids."""

import struct
from pathlib import Path

from tokwright.batch import Counts
from tokwright.errors import TokwrightError
from tokwright.streams.layouts.layout import Layout
from tokwright.streams.token_files import TokenFile, stored_type

_HEADER = struct.Struct("<iiI")
_MAGIC_AND_VERSION = {"uint16": (20240520, 1), "uint32": (20240801, 7)}


def _read_header(path: Path) -> tuple[str | None, int, int]:
    with path.open("rb") as file:
        magic, version, tokens = _HEADER.unpack(file.read(_HEADER.size).ljust(_HEADER.size))
    dtype = next((name for name, (own, _) in _MAGIC_AND_VERSION.items() if own == magic), None)
    return dtype, version, tokens


def has_header(path: Path) -> bool:
    return _read_header(path)[0] is not None


class Llmc(Layout):
    name = "llmc"
    header_size = 1024
    narrow_below = 65537
    default_shard_size = 100_000_000
    most_tokens = 2**31 - 1
    separator_leads = True

    def complete(self, path: Path, dtype: str, lengths: Counts, tokenizer: str) -> list[Path]:
        with path.open("r+b") as file:
            file.write(_HEADER.pack(*_MAGIC_AND_VERSION[dtype], int(lengths.sum())))
        return []

    def open(self, path: Path, dtype: str | None) -> TokenFile:
        dtype, version, tokens = _read_header(path)
        if dtype is None or version != _MAGIC_AND_VERSION[dtype][1]:
            raise TokwrightError(f"{path.name} lacks the magic number and version of llm.c.")
        return TokenFile(path, stored_type(dtype), tokens, self.header_size)
