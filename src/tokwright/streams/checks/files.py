"""Checks of whole files: their sizes, hashes, headers and indexes."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from tokwright.batch import Offsets
from tokwright.errors import TokwrightError
from tokwright.streams.checks.verdicts import in_run, judged, skipped
from tokwright.streams.keys import file_sha256
from tokwright.streams.manifest import MANIFEST, Manifest, is_sealed
from tokwright.streams.results import Failure, StreamCheck
from tokwright.streams.stream import Stream
from tokwright.streams.token_files import TokenFile
from tokwright.threads import ordered_map

Deferred = Callable[[], Failure]
"""Finding a failure's document takes a search, so only those that are shown are worked out."""


def check_sizes(stream: Stream, placed: bool) -> StreamCheck:
    found = list(_wrong_token_files(stream, placed))
    if stream.stored.manifest:
        found += _wrong_listing(stream, stream.stored.manifest)
    good = "Every file is there, at its recorded size."
    if not stream.stored.manifest and stream.stored.layout.name == "raw":
        good = "Every file holds a whole number of ids."
    bad = "Files that are missing, unlisted or of another size"
    return judged("sizes", (failure() for failure in found), len(found), good, bad)


def _wrong_token_files(stream: Stream, placed: bool) -> Iterator[Deferred]:
    for number, run in enumerate(stream.stored.runs):
        for file, start in zip(run.files, run.starts.tolist(), strict=False):
            wanted = file.header + file.tokens * file.dtype.itemsize
            message = _size_fault(file.path, wanted)
            if message and file.present < file.tokens:
                yield partial(in_run, stream, number, start + file.present, message, placed=placed)
            elif message:
                yield partial(Failure, message, stream.stored.name_of(file))


def _wrong_listing(stream: Stream, manifest: Manifest) -> Iterator[Deferred]:
    folder, suffix = stream.stored.folder, stream.stored.layout.suffix
    for entry in manifest.files:
        if entry.source is None and (message := _size_fault(folder / entry.name, entry.size)):
            yield partial(Failure, message, entry.name)
    present = {path.name for path in folder.glob(f"[!.]*{suffix}")}
    for name in sorted(present - {entry.name for entry in manifest.files}):
        yield partial(Failure, "The manifest does not list it, and a loader may read it.", name)


def _size_fault(path: Path, wanted: int) -> str | None:
    if not path.is_file():
        return "The file is missing."
    size = path.stat().st_size
    return None if size == wanted else f"The file has {size:,} bytes instead of {wanted:,}."


def check_hashes(stream: Stream, threads: int | None) -> StreamCheck:
    folder, manifest = stream.stored.folder, stream.stored.manifest
    if manifest is None:
        return skipped("No manifest records the files' hashes.", "hashes")[0]
    owners = {entry.sha256: entry.name for entry in manifest.files}
    entries = [entry for entry in manifest.files if (folder / entry.name).is_file()]
    digests = ordered_map(file_sha256, [folder / entry.name for entry in entries], threads)
    found = [] if is_sealed(folder) else [Failure("Its values have been changed.", MANIFEST)]
    for entry, digest in zip(entries, digests, strict=True):
        if digest in owners and digest != entry.sha256:
            found.append(Failure(f"It holds what belongs in {owners[digest]}.", entry.name))
        elif digest != entry.sha256:
            found.append(Failure("Its SHA-256 is not the manifest's.", entry.name))
    good = "Every file has its recorded SHA-256."
    return judged("hashes", found, len(found), good, "Files that have changed")


def check_indexes(stream: Stream, placed: bool) -> StreamCheck:
    stored = stream.stored
    found = [Failure(fault, name) for name, fault in stored.unreadable.items()]
    ends = _ends_by_run(stream) if stored.manifest and placed else None
    for number, run in enumerate(stored.runs):
        for file, start in zip(run.files, run.starts.tolist(), strict=False):
            faults = file.faults
            if stored.manifest and file.path.is_file():
                faults = _index_faults(stream, file, None if ends is None else ends[number], start)
            found += [Failure(fault, stored.name_of(file)) for fault in faults]
    good = "Every header and index is sound."
    return judged("indexes", found, len(found), good, "Faults in headers and indexes")


def _ends_by_run(stream: Stream) -> list[Offsets]:
    rows = stream.table.rows
    ends = rows["start"] + rows["tokens"]
    bounds = np.cumsum(np.bincount(rows["run"], minlength=len(stream.stored.runs)))
    return np.split(ends[np.lexsort((ends, rows["run"]))], bounds[:-1])


def _index_faults(stream: Stream, listed: TokenFile, ends: Offsets | None, start: int) -> list[str]:
    """How a file's own header or index departs from the manifest and splits.jsonl."""
    try:
        own = stream.stored.layout.open(listed.path, None)
    except TokwrightError as error:
        return [str(error)]
    if (own.tokens, own.dtype) != (listed.tokens, listed.dtype):
        return [
            f"Its header or index gives {own.tokens:,} ids as {own.dtype}, and the manifest "
            f"{listed.tokens:,} as {listed.dtype}."
        ]
    if own.ends is not None and ends is not None:
        first, last = np.searchsorted(ends, [start, start + listed.tokens], "right")
        for end in np.setxor1d(ends[first:last] - start, own.ends[own.ends > 0])[:1]:
            return [f"Its index and splits.jsonl differ on whether a document ends at {end:,}."]
    return own.faults
