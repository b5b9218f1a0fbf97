"""Telling what kind of input a file is, and handing it to the right reader."""

import json
import logging
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from importlib import import_module
from itertools import chain

from tokwright.corpus.documents import Pending
from tokwright.corpus.files import CorpusFile
from tokwright.corpus.inputs import jsonl, text
from tokwright.corpus.opening import raw_blocks, utf8_blocks, whole_lines
from tokwright.corpus.options import INPUT_FORMATS, ReadOptions
from tokwright.corpus.records import field_value
from tokwright.errors import TokwrightError

log = logging.getLogger(__name__)

_WHOLE_FILE = """
    adoc asm bash bat bib c cc cfg cjs clj cmake conf cpp cs css cu cuh cxx dart el erl ex exs f90
    go gradle groovy h hh hpp hs htm html ini java jl js jsx kt kts lean less lisp lua m markdown md
    mdx mjs ml nim org php pl pm proto ps1 py pyi pyx r rb rmd rs rst scala scm scss sh sql srt
    svelte swift tcl tex tf toml ts tsx v vb vue xhtml xml yaml yml zig zsh
"""
_BY_SUFFIX = {
    **dict.fromkeys(_WHOLE_FILE.split(), "file"),
    **{name: name for name in ("jsonl", "json", "parquet", "arrow", "csv", "tsv")},
    "ndjson": "jsonl",
    "feather": "arrow",
    "txt": "line",
    "text": "line",
}
_BY_CONTENT = {b"SQLite format 3\0": "sqlite", b"PAR1": "parquet", b"ARROW1": "arrow"}
_PLAIN = {"line": text.read_lines, "paragraph": text.read_paragraphs, "file": text.read_whole}
_SMALL_FILE = 1 << 20


def classify(file: CorpusFile, options: ReadOptions) -> CorpusFile | None:
    """The file with its kind. None for a file in a folder that holds no documents."""
    if file.once and file.in_folder:
        return None
    named = _BY_SUFFIX.get(file.plain_name.suffix[1:].lower())
    kind = options.input_format or named or ("line" if file.once else _by_content(file, options))
    if kind == "text" or (kind is None and options.documents and not file.in_folder):
        kind = named if named in _PLAIN else "line"
    if kind in _PLAIN:
        kind = options.documents or kind
    if file.in_folder and (kind is None or (kind == "json" and _is_metadata(file, options))):
        return None
    if kind is None:
        raise TokwrightError(
            f"{file.shown}: the name does not tell its format, and its first line is not a JSON "
            f"object with the field {options.field!r}. "
            f"Pass --input-format, one of: {', '.join(INPUT_FORMATS)}."
        )
    return replace(file, kind=kind)


def _by_content(file: CorpusFile, options: ReadOptions) -> str | None:
    with closing(raw_blocks(file, 1 << 14)) as blocks:
        head = next(blocks, b"")
        for magic, kind in _BY_CONTENT.items():
            if head.startswith(magic):
                return kind
        try:
            rest = utf8_blocks(chain([head], blocks), file, options)
            if not (head := next(rest).lstrip()).startswith(b"{"):
                return None
            first = next(whole_lines(chain([head], rest), file))
        except TokwrightError:
            return None
    return "jsonl" if _starts_with_record(first, options) else None


def _starts_with_record(block: bytes, options: ReadOptions) -> bool:
    try:
        record = json.loads(block.splitlines()[0].decode(errors="replace"))
    except ValueError, RecursionError:
        return False
    return isinstance(record, dict) and field_value(record, options.field) is not None


def _is_metadata(file: CorpusFile, options: ReadOptions) -> bool:
    """Whether a .json file is one small object without the field, as dataset_info.json is."""
    if file.stored_size >= _SMALL_FILE:
        return False
    with closing(raw_blocks(file, _SMALL_FILE)) as blocks:
        try:
            value = json.loads(next(blocks, b""))
        except ValueError, RecursionError:
            return False
    return isinstance(value, dict) and not isinstance(field_value(value, options.field), str)


def read_file(file: CorpusFile, options: ReadOptions) -> Iterator[Pending]:
    if file.kind in ("parquet", "arrow", "sqlite"):
        module = "sqlite" if file.kind == "sqlite" else "columnar"
        yield from import_module(f"tokwright.corpus.inputs.{module}").read(file, options)
        return
    with closing(raw_blocks(file)) as stored:
        blocks = utf8_blocks(stored, file, options)
        if file.kind in _PLAIN:
            yield from _PLAIN[file.kind](noting_json(blocks, file, options), file, options)
        elif file.kind == "jsonl":
            yield from jsonl.read(blocks, file, options)
        else:
            module = "json_values" if file.kind == "json" else "delimited"
            reader = import_module(f"tokwright.corpus.inputs.{module}")
            yield from reader.read(blocks, file, options)


def noting_json(blocks: Iterator[bytes], file: CorpusFile, options: ReadOptions) -> Iterator[bytes]:
    head = next(blocks)
    unsaid = file.kind == "line" and not options.input_format
    if unsaid and head.startswith(b"{") and _starts_with_record(head, options):
        log.warning(
            "%s is read as plain lines, but looks like JSONL. If it is, pass --input-format jsonl.",
            file.shown,
        )
    return chain([head], blocks)
