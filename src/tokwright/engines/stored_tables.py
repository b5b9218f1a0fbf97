"""Tables that take a while to make, kept on disk under a hash of all that they depend on."""

import hashlib
import logging
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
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
    path = cache_folder() / "tables" / key.hexdigest()[:32]
    with suppress(OSError):
        if arrays := _unpacked(memoryview(path.read_bytes())):
            return arrays
    arrays = make()
    try:
        write_file(path, _packed(arrays), force=True)
        _make_room(path.parent)
    except (OSError, TokwrightError) as error:
        log.debug("Tables will be made again in the next run: %s", error)
    return arrays


def _packed(arrays: Arrays) -> bytes:
    items = {name: (one.dtype.str, one.shape, one.tobytes()) for name, one in arrays.items()}
    data = msgspec.msgpack.encode(items)
    return zlib.crc32(data).to_bytes(4) + data


def _unpacked(data: memoryview) -> Arrays:
    """Nothing, if the file is damaged: kernels would believe whatever it says."""
    if len(data) <= 4 or data[:4] != zlib.crc32(data[4:]).to_bytes(4):
        return {}
    items = msgspec.msgpack.decode(data[4:], type=dict[str, tuple[str, list[int], memoryview]])
    return {
        name: np.frombuffer(values, dtype).reshape(shape).copy()
        for name, (dtype, shape, values) in items.items()
    }


def _make_room(folder: Path) -> None:
    total = 0
    for path in sorted(folder.glob("[!.]*"), key=lambda path: -path.stat().st_mtime):
        total += path.stat().st_size
        if total > MOST_BYTES:
            path.unlink()
