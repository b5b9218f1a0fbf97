"""From the paths, folders, globs and URLs that users give to a list of files."""

import glob
import os
import re
import stat
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

from tokwright.errors import TokwrightError

STDIN = "-"
_COMPRESSED = (".gz", ".gzip", ".zst", ".zstd", ".bz2", ".xz")
_USUAL_EXPANSION = 3.3
_URL = re.compile(r"[a-zA-Z][\w+.-]+(://|::)")
_WILDCARD = re.compile(r"[*?[]")


@dataclass(frozen=True)
class CorpusFile:
    name: str
    location: str
    """An absolute path, `STDIN`, or a path on `filesystem`."""
    shown: str
    """What messages call the file: its path as the user would type it."""
    stored_size: int = 0
    filesystem: Any = None
    in_folder: bool = False
    once: bool = False
    """True for a pipe, whose bytes are gone once they are read."""
    kind: str | None = None
    """The input format, once it is known."""

    @property
    def plain_name(self) -> PurePosixPath:
        """The name without a compression suffix."""
        path = PurePosixPath(self.name)
        return path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path

    @property
    def size(self) -> int:
        """About how many bytes of text the file holds."""
        packed = self.name.lower().endswith((*_COMPRESSED, ".parquet"))
        return int(self.stored_size * (_USUAL_EXPANSION if packed else 1))


def find_files(sources: Sequence[str]) -> list[CorpusFile]:
    """Each source's files in name order, under names that tell them apart."""
    files = [file for source in sources for file in _expand(source)]
    if len({file.name for file in files}) == len(files):
        return files
    seen: Counter[str] = Counter()
    for index, file in enumerate(files):
        seen[file.shown] += 1
        copy = seen[file.shown]
        files[index] = replace(file, name=file.shown if copy == 1 else f"({copy}) {file.shown}")
    return files


def _expand(source: str) -> list[CorpusFile]:
    if source == STDIN:
        if sys.stdin is None:
            raise TokwrightError("Standard input is closed. Name a file instead of '-'.")
        return [CorpusFile("stdin", STDIN, "standard input", once=True)]
    if _URL.match(source) and not os.path.lexists(source):
        files = _remote(source)
    else:
        files = _local(os.path.expanduser(source))  # noqa: PTH111
    if not files:
        raise TokwrightError(f"No file was found at {source!r}. Check the corpus path.")
    return files


def _fixed_part(pattern: str) -> str:
    """The folder above a glob's first wildcard."""
    return _WILDCARD.split(pattern)[0].rpartition("/")[0]


def _local(source: str) -> list[CorpusFile]:
    if os.path.lexists(source):
        path = Path(source)
        root, matches = path if path.is_dir() else path.parent, [path]
    else:
        root = Path(_fixed_part(source) or Path(source).anchor)
        matches = list(map(Path, sorted(glob.glob(source, recursive=True))))  # noqa: PTH207
    found: dict[Path, bool] = {}
    for match in matches:
        inside = match.is_dir()
        found |= dict.fromkeys(_walk(match, ()) if inside else [match], inside)
    return [_local_file(path, root, inside) for path, inside in found.items()]


def _walk(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    real = folder.resolve()
    if real in above:
        return
    for path in sorted(folder.iterdir()):
        if not path.name.startswith("."):
            yield from _walk(path, (*above, real)) if path.is_dir() else [path]


def _local_file(path: Path, root: Path, in_folder: bool) -> CorpusFile:
    try:
        status = path.stat()
    except OSError as error:
        raise TokwrightError(f"{path} cannot be read: {error.strerror}.") from error
    # A name that is not UTF-8 still has to go into results.
    name = os.fsencode(path.relative_to(root).as_posix()).decode(errors="backslashreplace")
    shown = os.fsencode(path).decode(errors="backslashreplace")
    once = not stat.S_ISREG(status.st_mode)
    return CorpusFile(name, str(path.absolute()), shown, status.st_size, None, in_folder, once)


def _remote(url: str) -> list[CorpusFile]:
    # A URL's password or signed query must not reach messages or results.
    shown = re.sub(r"(?<=://)[^/]*:[^/]*@|\?.*=.*", "", url)
    try:
        return list(_list_remote(url, shown))
    except FileNotFoundError as error:
        raise TokwrightError(f"No file was found at {shown}. Check the URL.") from error
    except Exception as error:  # Each fsspec backend has errors of its own.
        raise TokwrightError(f"{shown} cannot be listed: {error}") from error


def _list_remote(url: str, shown: str) -> Iterator[CorpusFile]:
    from fsspec.core import url_to_fs

    if "hf://" in url:
        from tokwright.formats.downloads import bound_hub_timeouts

        bound_hub_timeouts()
    system, path = url_to_fs(url)
    is_glob = "*" in path
    if not is_glob and (info := system.info(path))["type"] != "directory":
        name = PurePosixPath(shown.partition("::")[0]).name
        yield CorpusFile(name, path, shown, info.get("size") or 0, system)
        return
    root, base = (_fixed_part(path), _fixed_part(shown)) if is_glob else (path, shown.rstrip("/"))
    entries = system.glob(path, detail=True) if is_glob else system.find(path, detail=True)
    for location in sorted(entries, key=PurePosixPath):
        name, info = location.removeprefix(root).lstrip("/"), entries[location]
        if info["type"] != "directory" and "/." not in f"/{name}":
            size = info.get("size") or 0
            yield CorpusFile(name, location, f"{base}/{name}", size, system, not is_glob)
