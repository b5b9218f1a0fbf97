"""How a corpus is to be read, and the limits on what is accepted."""

import codecs
import sys
from dataclasses import dataclass

from tokwright.errors import TokwrightError

BATCH_BYTES = 1 << 20
MAX_DOCUMENT_BYTES = 512 << 20
MAX_EXPANSION = 500
"""Past `FREE_EXPANSION_BYTES`, a file may grow this many times over. Text grows 3 to 10 times."""
FREE_EXPANSION_BYTES = 256 << 20

INPUT_FORMATS = ("jsonl", "json", "parquet", "arrow", "csv", "tsv", "raw-tsv", "sqlite", "text")
DOCUMENT_UNITS = ("line", "paragraph", "file")


@dataclass(frozen=True)
class ReadOptions:
    field: str = "text"
    documents: str | None = None
    table: str | None = None
    encoding: str | None = None
    input_format: str | None = None
    skip_bad: bool = False
    fields: tuple[str, ...] = ()
    """The further fields that the job asked for."""
    line_ends: bool = False
    """Whether a document that is a line of a text file ends in a newline."""

    def __post_init__(self) -> None:
        _check_choice("--documents", self.documents, DOCUMENT_UNITS)
        _check_choice("--input-format", self.input_format, INPUT_FORMATS)
        _check_encoding(self.encoding or "utf-8")

    @property
    def columns(self) -> tuple[str, ...]:
        """Every field to read, the text first."""
        return tuple(dict.fromkeys((self.field, "id", *self.fields)))

    @property
    def is_utf8(self) -> bool:
        return codecs.lookup(self.encoding or "utf-8").name in ("utf-8", "utf-8-sig")


def kernels_are_loaded() -> bool:
    """Loading Numba takes longer than it saves around an engine, unless the engine has done it."""
    return "tokwright.engines.fast.jit" in sys.modules


def _check_choice(option: str, value: str | None, choices: tuple[str, ...]) -> None:
    if value is not None and value not in choices:
        raise TokwrightError(f"{option} is {value!r}. Give one of: {', '.join(choices)}.")


def _check_encoding(name: str) -> None:
    try:
        "".encode(name)
    except (LookupError, ValueError) as error:
        raise TokwrightError(
            f"There is no text encoding {name!r}. Give one such as utf-16, cp1252 or shift_jis."
        ) from error


def check_document_size(size: int, place: str) -> None:
    if size > MAX_DOCUMENT_BYTES:
        raise TokwrightError(
            f"{place}: a document is longer than the limit of {MAX_DOCUMENT_BYTES >> 20} MiB. "
            "Split it into smaller ones."
        )


def check_expansion(size: int, stored: int, place: str) -> None:
    if stored and size > max(FREE_EXPANSION_BYTES, MAX_EXPANSION * stored):
        raise TokwrightError(
            f"{place} expands to more than {MAX_EXPANSION} times its size, as a decompression "
            "bomb does. If it is sound, store it uncompressed."
        )
