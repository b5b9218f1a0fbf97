"""Texts that a program holds: strings, bytes, or objects with the text in a field."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from tokwright.batch import TextBatch
from tokwright.corpus.documents import DocumentBatch, Pending
from tokwright.corpus.files import CorpusFile
from tokwright.corpus.options import BATCH_BYTES, ReadOptions, check_document_size
from tokwright.corpus.records import MAX_BATCH_DOCUMENTS, BatchBuilder, ready
from tokwright.errors import TokwrightError

FILE = CorpusFile("texts", "", "The texts")
_STEP = 64


def estimate_size(items: Iterable[object]) -> int:
    """About how many bytes there are, or 0 where only reading them would tell."""
    if not isinstance(items, Sequence) or not items:
        return 0
    sample = [items[index] for index in range(0, len(items), len(items) // 4096 + 1)]
    size = sum(len(item) for item in sample if isinstance(item, str | bytes))
    return size * len(items) // len(sample)


def read(items: Iterable[object], options: ReadOptions) -> Iterator[Pending]:
    rest, position = iter(items), 1
    held: list[bytes] = []
    size = 0
    builder = BatchBuilder(FILE, options, "item")
    while step := list(islice(rest, _STEP)):
        try:
            encoded = list(map(str.encode, step))  # type: ignore[arg-type]
        except TypeError, UnicodeEncodeError:
            yield from _batches(held, position, options)
            mixed = enumerate(_decoded(step, rest, options), position + len(held))
            yield from builder.batches(mixed)
            return
        held += encoded
        size += sum(map(len, encoded))
        if size >= BATCH_BYTES or len(held) >= MAX_BATCH_DOCUMENTS:
            yield from _batches(held, position, options)
            held, size, position = [], 0, position + len(held)
    yield from _batches(held, position, options)


def _batches(texts: list[bytes], position: int, options: ReadOptions) -> Iterator[Pending]:
    batch = DocumentBatch(
        TextBatch.from_bytes(texts),
        FILE.name,
        np.arange(position, position + len(texts)),
        field_names=options.fields,
    )
    check_document_size(int(batch.texts.lengths.max(initial=0)), FILE.shown)
    return map(ready, batch.split())


def _decoded(first: list[object], rest: Iterator[object], options: ReadOptions) -> Iterator[object]:
    for items in (first, rest):
        for item in items:
            if not isinstance(item, bytes) or options.is_utf8:
                yield item
                continue
            try:
                yield item.decode(str(options.encoding))
            except UnicodeError as error:
                raise TokwrightError(f"A text is not in the encoding given: {error}.") from error
