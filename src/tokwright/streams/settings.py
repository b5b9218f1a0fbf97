"""Checking the options of a freeze, and storing its tokenizer, before any text is read."""

import re

from tokwright.errors import TokwrightError
from tokwright.formats import pack
from tokwright.formats.source import Source
from tokwright.streams.layouts import LAYOUTS
from tokwright.streams.layouts.layout import Layout

_COUNT = re.compile(r"(\d{1,15}(?:\.\d+)?(?:e\d)?)([kmgb]?)", re.IGNORECASE)
_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "b": 10**9}


def choose_layout(name: str) -> Layout:
    if name not in LAYOUTS:
        raise TokwrightError(f"--format is {name!r}. Give one of: {', '.join(LAYOUTS)}.")
    return LAYOUTS[name]


def choose_dtype(layout: Layout, wanted: str | None, vocab_size: int) -> str:
    if wanted is None:
        return "uint16" if vocab_size < layout.narrow_below else layout.wide_type
    if wanted not in ("uint16", layout.wide_type):
        raise TokwrightError(
            f"--dtype is {wanted!r}. The {layout.name} format takes uint16 or {layout.wide_type}."
        )
    if wanted == "uint16" and vocab_size > 1 << 16:
        raise TokwrightError(
            f"--dtype uint16 holds ids up to 65,535, and this tokenizer's run to "
            f"{vocab_size - 1:,}. Use {layout.wide_type}."
        )
    return wanted


def choose_shard_size(layout: Layout, wanted: int | str | None) -> int | None:
    if wanted is None:
        return layout.default_shard_size
    match = _COUNT.fullmatch(re.sub("[_, ]", "", str(wanted)))
    size = round(float(match[1]) * _UNITS[match[2].lower()]) if match else 0
    if not 1 <= size <= layout.most_tokens:
        raise TokwrightError(
            f"--shard-size is {wanted!r}. Give a number of tokens, such as 100M, "
            f"from 1 to {layout.most_tokens:,}."
        )
    return size


def tokenizer_files(source: Source) -> dict[str, bytes]:
    """What is stored of a tokenizer, by file name.

    The pack comes first. Unlike the tokenizer's own file, it holds what config files or a family
    added, so it loads by itself.
    """
    files = {"tokenizer.pack": pack.write(source.spec)}
    # A GGUF file may hold a model's weights as well.
    if source.format not in ("gguf", "pack") and source.path and source.path.is_file():
        name = "tokenizer.json" if source.format == "hf" else "tokenizer.original"
        files[name] = source.path.read_bytes()
    return files
