"""Writing results: an output appears whole or not at all, and replaces nothing unasked."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tokwright.errors import TokwrightError

StrPath = str | os.PathLike[str]


def check_free(path: StrPath, force: bool = False) -> None:
    """Refuse an output that exists. Call this before long work, so that it fails early."""
    if not force and os.path.lexists(path):
        raise TokwrightError(f"{path} already exists. Choose another name, or pass --force.")


def _beside(target: Path) -> Path:
    target.parent.mkdir(parents=True, exist_ok=True)
    return target.parent / f".{target.name[:100]}.{secrets.token_hex(4)}.partial"


@contextmanager
def new_file(path: StrPath, force: bool = False) -> Iterator[Path]:
    """Yield a scratch path, which becomes `path` when the block ends well."""
    check_free(path, force)
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise TokwrightError(f"{path} is not a regular file. Choose another name.")
    scratch = _beside(target)
    try:
        yield scratch
        check_free(path, force)
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def new_folder(path: StrPath, force: bool = False) -> Iterator[Path]:
    """Yield a scratch folder, which becomes `path` when the block ends well.

    With `force`, entries of the same names are replaced and the folder's other files stay.
    """
    check_free(path, force)
    target = Path(path).resolve()
    scratch = _beside(target)
    scratch.mkdir()
    try:
        yield scratch
        check_free(path, force)
        _move_into(scratch, target)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _move_into(source: Path, target: Path) -> None:
    if source.is_dir() and target.is_dir():
        for entry in source.iterdir():
            _move_into(entry, target / entry.name)
    else:
        source.replace(target)


def write_file(path: StrPath, content: str | bytes, force: bool = False) -> None:
    with new_file(path, force) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)
