"""JSON Lines: one object a line."""

import codecs
import json
from collections.abc import Iterable, Iterator
from functools import cache
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from tokwright.batch import TextBatch
from tokwright.corpus.documents import DocumentBatch, Pending, parsed_later
from tokwright.corpus.files import CorpusFile
from tokwright.corpus.opening import is_utf8, numbered_lines
from tokwright.corpus.options import BATCH_BYTES, ReadOptions, kernels_are_loaded
from tokwright.corpus.records import BatchBuilder, field_value


def read(
    blocks: Iterable[bytes], file: CorpusFile, options: ReadOptions, line: int = 1
) -> Iterator[Pending]:
    for block, numbers in numbered_lines(blocks, file, line):
        yield parsed_later(_parse, block, numbers, file, options)


@cache
def _decoder(names: tuple[str, ...]) -> tuple[msgspec.json.Decoder[Any], dict[str, str]]:
    """A decoder that builds only the wanted fields, and the attribute that holds each key."""
    keys = dict.fromkeys([*names, *(name.partition(".")[0] for name in names)])
    slots = {key: f"field{index}" for index, key in enumerate(keys)}
    record = msgspec.defstruct(
        "Record",
        [(slot, Any, None) for slot in slots.values()],
        rename={slot: key for key, slot in slots.items()},
        gc=False,
    )
    return msgspec.json.Decoder(record), slots


def _column(records: list[Any], name: str, slots: dict[str, str]) -> list[Any]:
    values = list(map(attrgetter(slots[name]), records))
    head, _, rest = name.partition(".")
    if not rest:
        return values
    return [
        field_value(inner, rest) if value is None and isinstance(inner, dict) else value
        for value, inner in zip(values, _column(records, head, slots), strict=True)
    ]


def _parse(block: bytes, numbers: range, file: CorpusFile, options: ReadOptions) -> DocumentBatch:
    """Three parsers give the same batch. Each leaves what it is unsure of to a slower one."""
    if len(block) > BATCH_BYTES // 2 and kernels_are_loaded():
        from tokwright.corpus.inputs.jsonl_fast import parse

        if (batch := parse(block, numbers, file, options)) is not None:
            return batch
    try:
        return _parse_sound(block, numbers, file, options)
    except msgspec.MsgspecError, ValueError, TypeError, RecursionError:
        return _parse_each(block, numbers, file, options)


def _parse_sound(
    block: bytes, numbers: range, file: CorpusFile, options: ReadOptions
) -> DocumentBatch:
    """All lines at once. Any fault raises, and sends the block to `_parse_each`."""
    if not is_utf8(block):
        raise ValueError("The decoder would check only the fields that it builds.")
    decoder, slots = _decoder(options.columns)
    records = decoder.decode_lines(block)
    positions = np.arange(numbers.start, numbers.stop)
    if len(records) != len(numbers):
        positions = positions[[bool(line.strip()) for line in block.split(b"\n")[:-1]]]
        if len(records) != len(positions):
            raise ValueError("Objects and lines do not pair up.")
    texts = TextBatch.from_bytes(list(map(str.encode, _column(records, options.field, slots))))
    columns = {name: _column(records, name, slots) for name in ("id", *options.fields)}
    return DocumentBatch(texts, file.name, positions, columns, options.fields)


def _parse_each(
    block: bytes, numbers: range, file: CorpusFile, options: ReadOptions
) -> DocumentBatch:
    """Line by line, with Python's parser, which also takes NaN and halves of surrogate pairs."""
    builder = BatchBuilder(file, options)
    for number, line in zip(numbers, block.split(b"\n"), strict=False):
        # Files that were joined keep their byte-order marks.
        line = line.removeprefix(codecs.BOM_UTF8)
        if not line.strip():
            continue
        try:
            record = json.loads(line.decode())
        except UnicodeDecodeError as error:
            builder.not_utf8(number, error)
        except (ValueError, RecursionError) as error:
            builder.bad(number, _fault(line, error))
        else:
            builder.add_record(number, record)
    return builder.finish()


def _fault(line: bytes, error: Exception) -> str:
    if line.strip() in (b"[", b"{"):
        return "a record runs over several lines. Pass --input-format json"
    if isinstance(error, json.JSONDecodeError):
        return f"this is not JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
    return "this JSON is nested too deeply, or has a number that is too long"
