"""Finding out what token files a path holds, whoever wrote them."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from tokwright.errors import TokwrightError
from tokwright.outputs import StrPath
from tokwright.streams.assignment import escaped
from tokwright.streams.layouts import LAYOUTS
from tokwright.streams.layouts.layout import Layout
from tokwright.streams.layouts.llmc import has_header
from tokwright.streams.manifest import RECORDS, Manifest, read_manifest
from tokwright.streams.token_files import Run, TokenFile, listed_runs
from tokwright.streams.workspace import is_unfinished

DTYPES = ("uint16", "uint32", "int32", "int64")
_ENDING = re.compile(r"\.(bin|idx|ds|ds\.index)\Z")
_NUMBER = re.compile(r"(\d+)")


@dataclass
class StreamFiles:
    folder: Path
    layout: Layout
    runs: list[Run]
    manifest: Manifest | None = None
    """None unless tokwright wrote the stream."""
    tokenizer_sha256: str | None = None
    has_records: bool = False
    """Whether splits.jsonl belongs to the stream."""
    unreadable: dict[str, str] = field(default_factory=dict)
    """Files that are left out because their header or index is unsound, with the reason."""

    @property
    def files(self) -> list[TokenFile]:
        return [file for run in self.runs for file in run.files]

    @property
    def is_indexed(self) -> bool:
        """Whether a file says where documents end."""
        return self.has_records or self.layout.index_suffix is not None

    def name_of(self, file: TokenFile) -> str:
        return file.path.relative_to(self.folder).as_posix()

    @cached_property
    def _numbers(self) -> dict[object, int]:
        return {
            (run.source, run.split) if self.manifest else self.name_of(run.files[0]): number
            for number, run in enumerate(self.runs)
        }

    def run_of(self, label: tuple[str, str]) -> int:
        """The number of the run that holds a source and split."""
        if label not in self._numbers:
            names = [f"{'.'.join(parts)}.bin" for parts in (label, map(escaped, label))]
            known = [self._numbers[name] for name in names if name in self._numbers]
            if not known:
                raise ValueError(f"the stream has no file {names[0][:200]}")
            self._numbers[label] = known[0]
        return self._numbers[label]


def discover(stream: StrPath, dtype: str | None = None) -> StreamFiles:
    """The stream in a folder, or in one token file. `dtype` serves where nothing records it."""
    if dtype not in (None, *DTYPES):
        raise TokwrightError(f"--dtype is {dtype!r}. Give one of: {', '.join(DTYPES)}.")
    path = Path(stream).expanduser()
    if not path.is_file() and is_unfinished(path):
        raise TokwrightError(f"{stream} is unfinished. Run the same freeze again to resume it.")
    if not path.is_dir():
        stem = _ENDING.sub("", path.name)
        beside = path.parent.iterdir() if path.parent.is_dir() else ()
        own = [one for one in beside if _ENDING.sub("", one.name) == stem]
        return _unlisted(path, path.parent, own, dtype)
    manifest = read_manifest(path)
    if isinstance(manifest, Manifest):
        options = manifest.options
        layout = LAYOUTS[options.format]
        runs = listed_runs(path, manifest.files, options.dtype, layout.header_size)
        return StreamFiles(path, layout, runs, manifest, manifest.tokenizer_sha256, True)
    found = _unlisted(path, path, list(path.iterdir()), dtype)
    if manifest and manifest.tokenizer_sha256:
        found.tokenizer_sha256 = manifest.tokenizer_sha256.lower()
    return found


def _unlisted(given: Path, folder: Path, paths: list[Path], dtype: str | None) -> StreamFiles:
    """A stream that another program wrote."""
    paths = _visible(paths, folder)
    layout = _layout_of(paths)
    has_records = layout.name == "raw" and folder / RECORDS in paths
    if has_records:
        paths, dtype = _visible(list(folder.rglob("*.bin")), folder), dtype or "uint32"
    endings = (layout.suffix, layout.index_suffix or layout.suffix)
    named = {
        path.with_name(_ENDING.sub(layout.suffix, path.name))
        for path in paths
        if path.name.endswith(endings)
    }
    if not named:
        raise TokwrightError(
            f"There is no token stream at {given}. Name a folder with a manifest.json or with "
            ".bin or .ds files, or one such file."
        )
    paths = sorted(named, key=_in_sequence)
    if layout.name == "raw":
        dtype = dtype or _likely_type(max(paths, key=lambda path: path.stat().st_size))
    found, files = StreamFiles(folder, layout, [], has_records=has_records), []
    for path in paths:
        try:
            files.append(layout.open(path, dtype))
        except TokwrightError as error:
            found.unreadable[path.name] = str(error)
    # Where only a separator marks documents, one may run on into the next file.
    apart = found.is_indexed or not files
    found.runs = [Run([file]) for file in files] if apart else [Run(files)]
    return found


def _visible(paths: list[Path], folder: Path) -> list[Path]:
    return [
        path
        for path in paths
        if path.is_file() and not any(part[0] == "." for part in path.relative_to(folder).parts)
    ]


def _layout_of(paths: list[Path]) -> Layout:
    if any(path.name.endswith((".ds", ".ds.index")) for path in paths):
        return LAYOUTS["datatrove"]
    if any(path.suffix == ".idx" for path in paths):
        return LAYOUTS["megatron"]
    headed = any(path.suffix == ".bin" and has_header(path) for path in paths)
    return LAYOUTS["llmc" if headed else "raw"]


def _in_sequence(path: Path) -> tuple[list[str], Path]:
    """By name, with numbers by value. llm.c counts on from its `val` shard into `train`."""
    parts = _NUMBER.split(re.sub(r"_(val|train)(?=_\d{6}\.bin\Z)", "", path.name))
    return [part.zfill(20) if part.isdigit() else part for part in parts], path


def _likely_type(path: Path) -> str:
    """Two 16-bit ids that are read as one 32-bit number are nearly always too high for an id."""
    wide = np.fromfile(path, "<u4", min(path.stat().st_size // 4, 1 << 16))
    return "uint32" if np.count_nonzero(wide < 1 << 20) > 0.9 * len(wide) else "uint16"
