"""Writing results: an output appears whole or not at all, and replaces nothing unasked."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tokwright.errors import TokwrightError

StrPath = str | os.PathLike[str]

_unfinished: set[Path] = set()


def check_free(path: StrPath, force: bool = False) -> None:
    """Refuse an output that exists. Call this before long work, so that it fails early."""
    if not force and os.path.lexists(path):
        raise TokwrightError(f"{path} already exists. Choose another name, or pass --force.")


@contextmanager
def _beside(target: Path) -> Iterator[Path]:
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.parent / f".{target.name[:100]}.{secrets.token_hex(4)}.partial"
    _unfinished.add(scratch)
    try:
        yield scratch
    finally:
        _discard(scratch)


def _discard(scratch: Path) -> None:
    if scratch.is_dir():
        shutil.rmtree(scratch, ignore_errors=True)
    else:
        scratch.unlink(missing_ok=True)
    _unfinished.discard(scratch)


def discard_unfinished() -> None:
    """Remove the scratch paths of outputs in progress, for a process that must end at once."""
    for scratch in list(_unfinished):
        _discard(scratch)


@contextmanager
def new_file(path: StrPath, force: bool = False) -> Iterator[Path]:
    """Yield a scratch path, which becomes `path` when the block ends well."""
    check_free(path, force)
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise TokwrightError(f"{path} is not a regular file. Choose another name.")
    with _beside(target) as scratch:
        yield scratch
        check_free(path, force)
        scratch.replace(target)


@contextmanager
def new_folder(path: StrPath, force: bool = False) -> Iterator[Path]:
    """Yield a scratch folder, which becomes `path` when the block ends well.

    With `force`, entries of the same names are replaced and the folder's other files stay.
    """
    check_free(path, force)
    target = Path(path).resolve()
    with _beside(target) as scratch:
        scratch.mkdir()
        yield scratch
        check_free(path, force)
        _move_into(scratch, target)


def _move_into(source: Path, target: Path) -> None:
    if source.is_dir() and target.is_dir():
        for entry in source.iterdir():
            _move_into(entry, target / entry.name)
    else:
        source.replace(target)


def write_file(path: StrPath, content: str | bytes, force: bool = False) -> None:
    with new_file(path, force) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)
