"""Sound JSON Lines to a batch with no Python object for a document, and without the GIL."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import msgspec
import numpy as np

from tokwright.batch import Bytes, TextBatch
from tokwright.corpus.documents import DocumentBatch
from tokwright.corpus.files import CorpusFile
from tokwright.corpus.inputs import jsonl_kernel
from tokwright.corpus.inputs.jsonl_kernel import WORD, Buffer
from tokwright.corpus.options import ReadOptions


@dataclass(frozen=True, eq=False)
class JsonColumn:
    """A field's values as they were written, each followed by a comma. Few jobs look at them."""

    values: TextBatch

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice) -> JsonColumn:
        start, stop, _ = rows.indices(len(self))
        return JsonColumn(self.values.slice(start, stop))

    def to_pylist(self) -> Any:
        return msgspec.json.decode(b"[%b]" % self.values.data[:-1].tobytes())


@cache
def _keys(names: tuple[str, ...]) -> TextBatch | None:
    """The names to look for. None where one may lead into an object."""
    return None if "." in "".join(names) else TextBatch.from_texts(names)


def _buffer(data: Bytes) -> Buffer:
    return Buffer(data, np.ndarray(len(data) - WORD + 1, "<u8", data, strides=(1,)))


def parse(
    block: bytes, numbers: range, file: CorpusFile, options: ReadOptions
) -> DocumentBatch | None:
    """The lines' documents, or None if there is anything unusual about them."""
    text, *others = options.columns
    keys = _keys(options.columns)
    source = np.frombuffer(block, np.uint8)
    if keys is None or text in ("id", *options.fields) or len(block) < 2 * WORD:
        return None
    data = np.empty(len(block) + WORD, np.uint8)
    offsets, rows = np.empty((2, len(numbers) + 1), np.int64)
    spans = np.zeros((len(others), len(numbers), 2), np.int64)
    count = jsonl_kernel.read_records(
        _buffer(source), keys.data, keys.offsets, _buffer(data), offsets, rows, spans
    )
    if count < 0:
        return None
    data = data[: offsets[count]]
    if 2 * len(data) < len(block):
        data = data.copy()
    data.flags.writeable = False
    columns = {
        name: JsonColumn(TextBatch(*jsonl_kernel.collect(source, found[:count])))
        for name, found in zip(others, spans, strict=True)
        if found.any()
    }
    texts = TextBatch(data, offsets[: count + 1])
    return DocumentBatch(texts, file.name, rows[:count] + numbers.start, columns, options.fields)
