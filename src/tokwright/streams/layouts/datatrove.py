"""datatrove's files: .ds of ids, .ds.index of document ends, and .ds.metadata."""

from pathlib import Path

import numpy as np

from tokwright.batch import Counts
from tokwright.errors import TokwrightError
from tokwright.streams.layouts.layout import Layout, read_index
from tokwright.streams.token_files import TokenFile, stored_type

_WIDTHS = {"2": "uint16", "4": "uint32"}


def _metric(count: int) -> str:
    """A count of tokens in three figures, as in `1.25 MT`."""
    power = (len(str(count)) - 1) // 3
    scaled = count / 1000**power
    return f"{scaled:.{3 - len(str(int(scaled)))}f} {' kMGTP'[power].strip()}T"


class Datatrove(Layout):
    name = "datatrove"
    suffix = ".ds"
    narrow_below = 65537
    index_suffix = ".ds.index"

    def complete(self, path: Path, dtype: str, lengths: Counts, tokenizer: str) -> list[Path]:
        index, metadata = path.with_suffix(".ds.index"), path.with_suffix(".ds.metadata")
        index.write_bytes(np.cumsum(lengths).astype("<u8").tobytes())
        total = int(lengths.sum())
        lines = f"{tokenizer}|{np.dtype(dtype).itemsize}\n{total}\n{_metric(total)}"
        metadata.write_bytes(lines.encode())
        return [index, metadata]

    def open(self, path: Path, dtype: str | None) -> TokenFile:
        index, metadata = path.with_suffix(".ds.index"), path.with_suffix(".ds.metadata")
        data = read_index(index)
        ends = np.frombuffer(data, "<i8", len(data) // 8)
        if len(data) % 8 or (ends < 0).any() or (np.diff(ends) < 0).any() or (ends >> 56).any():
            raise TokwrightError(f"{index.name} is not a rising list of 64-bit document ends.")
        tokens = int(ends[-1]) if len(ends) else 0
        text = metadata.read_text("utf-8", "replace") if metadata.is_file() else ""
        lines = [line.strip() for line in text.splitlines()]
        by_size = "4" if path.is_file() and path.stat().st_size > 2 * tokens else "2"
        width = lines[0].rpartition("|")[2] if lines else by_size
        if width not in _WIDTHS:
            raise TokwrightError(f"{metadata.name} does not give 2 or 4 bytes a token.")
        file = TokenFile(path, stored_type(_WIDTHS[width]), tokens, ends=ends)
        if lines and lines[1:2] != [str(tokens)]:
            file.faults.append(f"{metadata.name} does not give the index's {tokens:,} tokens.")
        return file
