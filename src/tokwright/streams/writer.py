"""Appending documents to a stream's files, in a way that can be picked up after any checkpoint."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np

from tokwright.batch import Offsets, Ragged, offsets_from
from tokwright.streams.assignment import Indices, Label, Labels, Namer
from tokwright.streams.encoded import Documents
from tokwright.streams.keys import file_sha256
from tokwright.streams.layouts import LAYOUTS
from tokwright.streams.manifest import RECORDS, FileEntry, Options, Record
from tokwright.streams.token_files import stored_type

JOURNAL = "journal"
_WORTH_A_SLICE = 64
_ENTRY = np.dtype([("id_key", "<u8"), ("tokens", "<u4"), ("shard", "<u4")])
"""What the journal keeps of each document, for the indexes and the count of duplicate ids."""


class _Appended:
    """A file that only grows. It is not kept open, since a stream may have thousands."""

    def __init__(self, path: Path, entry: FileEntry) -> None:
        self.path, self.entry = path, entry
        self.digest = hashlib.sha256()

    def append(self, data: bytes | memoryview) -> None:
        with self.path.open("ab") as file:
            self.entry.size += file.write(data)
        self.digest.update(data)

    def settled(self) -> FileEntry:
        self.entry.sha256 = self.digest.hexdigest()
        return self.entry

    def rewind(self, header: int) -> bool:
        """Cut off what came after the entry was saved. False if the rest is no longer the same."""
        if not self.path.is_file() or self.path.stat().st_size < self.entry.size:
            return False
        os.truncate(self.path, self.entry.size)
        with self.path.open("r+b") as file:
            file.write(bytes(header))
            file.seek(0)
            self.digest = hashlib.file_digest(file, "sha256")
        return self.digest.hexdigest() == self.entry.sha256


class _OpenRun:
    def __init__(self, stem: str) -> None:
        self.stem = stem
        self.shards: list[int] = []
        self.tokens = 0


class StreamWriter:
    def __init__(self, folder: Path, options: Options, namer: Namer) -> None:
        self.folder, self.options, self._namer = folder, options, namer
        self._layout = LAYOUTS[options.format]
        self._dtype = stored_type(options.dtype)
        self._records, self._journal = (self._file(FileEntry(n, 0, "")) for n in (RECORDS, JOURNAL))
        self._shards: list[_Appended] = []
        self._runs: dict[Label, _OpenRun] = {}

    def _file(self, entry: FileEntry) -> _Appended:
        return _Appended(self.folder / entry.name, entry)

    def checkpoint(self) -> list[FileEntry]:
        return [file.settled() for file in (self._records, self._journal, *self._shards)]

    def restore(self, entries: list[FileEntry]) -> bool:
        """Go back to a checkpoint. False if the files no longer hold what they held then."""
        kept = {entry.name for entry in entries}
        for path in self.folder.iterdir():
            if path.name not in kept:
                path.unlink()
        self._records, self._journal, *self._shards = map(self._file, entries)
        for number, shard in enumerate(self._shards):
            run = self._run((str(shard.entry.source), str(shard.entry.split)))
            run.shards.append(number)
            run.tokens += shard.entry.tokens or 0
        lists = self._records.rewind(0) and self._journal.rewind(0)
        return lists and all(shard.rewind(self._layout.header_size) for shard in self._shards)

    def _run(self, label: Label) -> _OpenRun:
        if label not in self._runs:
            self._runs[label] = _OpenRun(self._namer.stem(*label))
        return self._runs[label]

    def write(self, documents: Documents) -> None:
        lengths = documents.tokens.lengths
        journal, offsets = np.empty(len(lengths), _ENTRY), np.empty(len(lengths), np.int64)
        journal["id_key"], journal["tokens"] = documents.id_keys, lengths
        for label, members in _grouped(documents.labels):
            rows, run = _rows(documents.tokens, members), self._run(label)
            offsets[members] = run.tokens + rows.offsets[:-1]
            journal["shard"][members] = self._append(run, label, rows)
        records = map(
            Record,
            documents.ids,
            *documents.labels.columns(),
            offsets.tolist(),
            lengths.tolist(),
            documents.text_hashes,
            documents.token_hashes,
            strict=True,
        )
        self._records.append(msgspec.json.Encoder().encode_lines(records))
        self._journal.append(journal.tobytes())

    def _append(self, run: _OpenRun, label: Label, rows: Ragged) -> Offsets:
        """Put each row in the run's last shard, or in a new one if it does not fit. Say which."""
        limit = self.options.shard_size or self._layout.most_tokens
        shard_of, start = np.empty(len(rows), np.int64), 0
        while start < len(rows):
            held = self._shards[run.shards[-1]].entry.tokens if run.shards else None
            first = int(rows.offsets[start])
            if held is None or (held and held + rows.offsets[start + 1] - first > limit):
                held = self._new_shard(run, label)
            fitting = int(np.searchsorted(rows.offsets, first + limit - held, "right")) - 1
            stop = max(fitting, start + 1)
            shard, ids = self._shards[run.shards[-1]], rows.ids[first : rows.offsets[stop]]
            shard.append(ids.astype(self._dtype, copy=False).data)
            shard.entry.tokens = held + len(ids)
            shard.entry.documents = (shard.entry.documents or 0) + stop - start
            shard_of[start:stop], start = run.shards[-1], stop
        run.tokens += len(rows.ids)
        return shard_of

    def _new_shard(self, run: _OpenRun, label: Label) -> int:
        number = f".{len(run.shards):06d}" if self.options.shard_size else ""
        shard = self._file(FileEntry(f"{run.stem}{number}{self._layout.suffix}", 0, "", *label))
        shard.append(bytes(self._layout.header_size))
        run.shards.append(len(self._shards))
        self._shards.append(shard)
        return 0

    def duplicate_ids(self) -> int:
        """How many documents have the id of an earlier one."""
        keys = np.sort(np.fromfile(self._journal.path, _ENTRY)["id_key"])
        return int(np.count_nonzero(keys[1:] == keys[:-1]))

    def finish(self, tokenizer_file: str) -> list[FileEntry]:
        """Write headers and indexes, and list every file."""
        journal = np.fromfile(self._journal.path, _ENTRY)
        lengths = journal["tokens"][np.argsort(journal["shard"], kind="stable")].astype(np.int64)
        bounds = offsets_from([shard.entry.documents or 0 for shard in self._shards])
        entries = [self._records.settled()]
        for run in self._runs.values():
            for number in run.shards:
                shard, own = self._shards[number], lengths[bounds[number] : bounds[number + 1]]
                beside = self._layout.complete(shard.path, self.options.dtype, own, tokenizer_file)
                entries += [shard.settled(), *map(entry_of, beside)]
                if self._layout.header_size:
                    shard.entry.sha256 = file_sha256(shard.path)
        return entries


def entry_of(path: Path) -> FileEntry:
    return FileEntry(path.name, path.stat().st_size, file_sha256(path))


def _grouped(labels: Labels) -> Iterator[tuple[Label, Indices]]:
    """Each source and split in order of appearance, with the numbers of its documents."""
    codes = labels.indices.astype(np.min_scalar_type(len(labels.distinct)))
    members = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    return zip(labels.distinct, members, strict=False)


def _rows(tokens: Ragged, members: Indices) -> Ragged:
    """Like `take`, but copying whole stretches of neighbours."""
    if len(members) == len(tokens):
        return tokens
    breaks = np.flatnonzero(np.diff(members) > 1)
    lengths = tokens.offsets[members + 1] - tokens.offsets[members]
    if lengths.sum() < _WORTH_A_SLICE * len(breaks):
        return tokens.take(members)
    starts = tokens.offsets[members[np.append(0, breaks + 1)]].tolist()
    stops = tokens.offsets[members[np.append(breaks, -1)] + 1].tolist()
    ids = np.concatenate([tokens.ids[a:b] for a, b in zip(starts, stops, strict=True)])
    return Ragged(ids, offsets_from(lengths))
