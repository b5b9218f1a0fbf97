"""Reading a tokenizer's files within limits, with errors that say which file is at fault."""

import codecs
import json
from collections.abc import Iterator
from compression import zstd
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

import msgspec

from tokwright.errors import TokwrightError

MAX_FILE_BYTES = 256 << 20
"""The largest tokenizer file, packed or unpacked: several times the largest published one."""
MAX_ENTRIES = 1 << 24
"""The most lines or JSON values in a file. Each becomes an object many times its own size."""

_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_PARSE_ERRORS = (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError)


def read_bytes(path: Path) -> bytes:
    if path.stat().st_size <= MAX_FILE_BYTES:
        with path.open("rb") as file:
            # A pipe has no size, so the read has its own bound.
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) <= MAX_FILE_BYTES:
            return data
    raise TokwrightError(
        f"This is larger than {MAX_FILE_BYTES >> 20} MiB, the limit for a tokenizer file. "
        "Name the tokenizer, not the model's weights."
    )


def check_entries(data: bytes) -> None:
    """Refuse a text file that has too many entries, before they are parsed."""
    if len(data) > MAX_ENTRIES and max(map(data.count, b",\n\r")) > MAX_ENTRIES:
        raise TokwrightError(
            f"This has over {MAX_ENTRIES:,} lines or values, the limit for a tokenizer file."
        )


def without_mark(data: bytes) -> bytes:
    """Text that starts with a byte order mark, as plain UTF-8."""
    if not data.startswith(_MARKS):
        return data
    with parsing("text file"):
        return data.decode(json.detect_encoding(data)).encode()


def read_text(path: Path) -> str:
    with naming(path), parsing("UTF-8 text file"):
        data = without_mark(read_bytes(path))
        check_entries(data)
        return data.decode()


def read_object(path: Path) -> dict[str, Any]:
    """A JSON object, or an empty one if there is no such file. Python's `Infinity` is read."""
    if not path.is_file():
        return {}
    text = read_text(path)
    with naming(path), parsing("JSON object"):
        return msgspec.convert(json.loads(text), dict[str, Any])


def decompress(data: bytes | memoryview) -> bytes:
    """Zstandard data, refused as soon as it outgrows the limit."""
    try:
        with zstd.open(BytesIO(data)) as reader:
            unpacked = reader.read(MAX_FILE_BYTES + 1)
    except (zstd.ZstdError, EOFError) as error:
        raise TokwrightError(f"The file is damaged ({error}). Download it again.") from error
    if len(unpacked) > MAX_FILE_BYTES:
        raise TokwrightError(f"This unpacks to over {MAX_FILE_BYTES >> 20} MiB, the limit.")
    return unpacked


def compress(data: bytes) -> bytes:
    return zstd.compress(data, level=19)


def check_version(found: int, known: int, what: str) -> None:
    if found > known:
        raise TokwrightError(
            f"This {what} has version {found}, and this release reads up to {known}. "
            "Upgrade tokwright."
        )


@contextmanager
def parsing(what: str) -> Iterator[None]:
    """Turn the errors that data of the wrong shape causes into one message."""
    try:
        yield
    except (*_PARSE_ERRORS, msgspec.MsgspecError) as error:
        detail = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise TokwrightError(
            f"This is not a whole {what} ({detail[:200]}). Download or save it again."
        ) from error


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name in front of any error that does not have a file's name yet."""
    try:
        yield
    except OSError as error:
        raise TokwrightError(f"{path} cannot be read: {error.strerror}.") from error
    except TokwrightError as error:
        if not str(error).startswith(str(path.with_name("_"))[:-1] or path.name):
            error.args = (f"{path}: {error}",)
        raise
