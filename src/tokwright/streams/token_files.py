"""Files of ids, and runs of them that are read as one sequence."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from tokwright.batch import Ids, Offsets, offsets_from
from tokwright.streams.manifest import FileEntry


def stored_type(name: str) -> np.dtype[Any]:
    return np.dtype(name).newbyteorder("<")


@dataclass
class TokenFile:
    path: Path
    dtype: np.dtype[Any]
    tokens: int
    """How many ids the file should hold."""
    header: int = 0
    ends: Offsets | None = None
    """Where each document ends, in tokens, if an index says so."""
    faults: list[str] = field(default_factory=list)
    """What is wrong with the file's header or index."""

    @cached_property
    def size(self) -> int:
        return self.path.stat().st_size if self.path.is_file() else 0

    @property
    def present(self) -> int:
        """How many of those ids are there."""
        return min(self.tokens, max(self.size - self.header, 0) // self.dtype.itemsize)

    def read(self, start: int, stop: int) -> Ids:
        """Ids `start` to `stop`, or as many as there are. What is no id reads as the highest."""
        count = min(stop, self.present) - start
        if count <= 0:
            return np.empty(0, np.uint32)
        offset = self.header + start * self.dtype.itemsize
        ids = np.fromfile(self.path, self.dtype, count, offset=offset)
        if self.dtype.itemsize > 4 or self.dtype.kind == "f":
            with np.errstate(invalid="ignore"):
                sound = (ids >= 0) & (ids < 2**32) & (ids == np.floor(ids))
                return np.where(sound, ids.astype(np.uint32), np.uint32(2**32 - 1))
        return ids.astype(np.uint32, copy=False)


@dataclass
class Run:
    """Files that follow one another, such as the shards of one source and split."""

    files: list[TokenFile]
    source: str | None = None
    split: str | None = None

    @cached_property
    def starts(self) -> Offsets:
        return offsets_from([file.tokens for file in self.files])

    @property
    def tokens(self) -> int:
        return int(self.starts[-1])

    def shards(self, positions: Offsets) -> Offsets:
        """The number of the file that holds each position of the run."""
        return np.searchsorted(self.starts[1:-1], positions, "right")

    def locate(self, position: int) -> tuple[TokenFile, int]:
        """The file that holds a position of the run, and the position within it."""
        index = int(self.shards(np.array([position]))[0])
        return self.files[index], position - int(self.starts[index])

    def read(self, start: int, stop: int) -> Ids:
        """Ids `start` to `stop`, as far as the first one that is missing."""
        parts = [np.empty(0, np.uint32)]
        while start < stop:
            file, inside = self.locate(start)
            if not len(part := file.read(inside, inside + stop - start)):
                break
            parts.append(part)
            start += len(part)
        return parts[-1] if len(parts) <= 2 else np.concatenate(parts)


def listed_runs(folder: Path, entries: list[FileEntry], dtype: str, header: int) -> list[Run]:
    """The runs that a manifest's files make up."""
    runs: dict[tuple[str, str | None], Run] = {}
    for entry in entries:
        if entry.source is not None:
            run = runs.setdefault((entry.source, entry.split), Run([], entry.source, entry.split))
            file = TokenFile(folder / entry.name, stored_type(dtype), entry.tokens or 0, header)
            run.files.append(file)
    return list(runs.values())
