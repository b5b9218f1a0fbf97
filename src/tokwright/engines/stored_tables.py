"""Tables that take a while to make, kept on disk under a hash of all that they depend on."""

import hashlib
import io
import logging
import zipfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokwright.cache import cache_folder
from tokwright.errors import TokwrightError
from tokwright.outputs import write_file

Arrays = dict[str, NDArray[Any]]

MOST_BYTES = 500_000_000
"""Past this, the tables that were made longest ago are deleted."""

log = logging.getLogger(__name__)


@cache
def _code() -> bytes:
    folders = (Path(__file__).with_name(name) for name in ("fast", "patterns"))
    sources = (path.read_bytes() for folder in folders for path in sorted(folder.rglob("*.py")))
    return hashlib.sha256(b"".join(sources)).digest()


def stored_tables(make: Callable[[], Arrays], *inputs: bytes | str) -> Arrays:
    """What `make` returns, now or in an earlier run with the same inputs and the same code."""
    key = hashlib.sha256(_code())
    for part in inputs:
        key.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    path = cache_folder() / "tables" / f"{key.hexdigest()[:32]}.npz"
    with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), path.open("rb") as file:
        return dict(np.load(file))
    arrays = make()
    packed = io.BytesIO()
    np.savez(packed, allow_pickle=False, **arrays)
    try:
        write_file(path, packed.getvalue(), force=True)
        _make_room(path.parent)
    except (OSError, TokwrightError) as error:
        log.debug("Tables will be made again in the next run: %s", error)
    return arrays


def _make_room(folder: Path) -> None:
    total = 0
    for path in sorted(folder.glob("*.npz"), key=lambda path: -path.stat().st_mtime):
        total += path.stat().st_size
        if total > MOST_BYTES:
            path.unlink()
