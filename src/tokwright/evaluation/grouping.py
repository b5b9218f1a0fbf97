"""A batch's documents with the group and the parallel key of each."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import repeat

import numpy as np

from tokwright.batch import Counts, TextBatch, offsets_from
from tokwright.corpus.documents import DocumentBatch

BY_FILE = "file"
NO_GROUPS = "none"
MISSING = "(missing)"
"""The group of documents that lack the field."""
EVERYTHING = "all"
JOINER = "/"


class Numbering(dict[str, int]):
    """Gives each name the next number when it is first looked up."""

    def __missing__(self, name: str) -> int:
        number = self[name] = len(self)
        return number

    def numbers(self, names: Sequence[str]) -> Counts:
        return np.fromiter(map(self.__getitem__, names), np.int64, len(names))


@dataclass(frozen=True, eq=False)
class Grouped:
    """Document i is in the group `names[groups[i]]`."""

    texts: TextBatch
    names: list[str]
    groups: Counts
    keys: list[str | None]
    """Each document's value of the parallel field, if there is such a field."""
    batches: Sequence[DocumentBatch]
    starts: list[int]
    """The index of each batch's first document."""

    @classmethod
    def of(
        cls, batches: Sequence[DocumentBatch], by: Sequence[str], parallel: str | None
    ) -> Grouped:
        numbering = Numbering()
        groups = np.concatenate([_groups(batch, by, numbering) for batch in batches])
        values = [key for batch in batches for key in batch.fields[parallel]] if parallel else []
        keys = [key and key.strip() for key in values]
        texts = batches[0].texts
        if len(batches) > 1:
            lengths = np.concatenate([batch.texts.lengths for batch in batches])
            data = np.concatenate([batch.texts.data for batch in batches])
            texts = TextBatch(data, offsets_from(lengths))
        starts = offsets_from(list(map(len, batches))).tolist()
        return cls(texts, list(numbering), groups, keys, batches, starts)

    def id(self, index: int) -> str:
        """One document's id, without spelling out those of all the others."""
        part = bisect_right(self.starts, index) - 1
        batch, row = self.batches[part], index - self.starts[part]
        return replace(
            batch,
            texts=batch.texts.slice(row, row + 1),
            positions=batch.positions[row : row + 1],
            columns={name: column[row : row + 1] for name, column in batch.columns.items()},
        ).ids[0]

    def opening(self, index: int, characters: int) -> str:
        begin, end = self.texts.offsets[index : index + 2].tolist()
        data = self.texts.data[begin : min(end, begin + 4 * characters)]
        return str(data.data, "utf-8", "ignore")[:characters]


def _groups(batch: DocumentBatch, by: Sequence[str], numbering: Numbering) -> Counts:
    if set(by) <= {BY_FILE}:
        return np.full(len(batch), numbering[batch.file if by else EVERYTHING])
    if len(by) == 1:
        values, groups = batch.groups(by[0])
        return numbering.numbers(list(map(_name, values)))[groups]
    columns = [repeat(batch.file) if name == BY_FILE else batch.fields[name] for name in by]
    rows = zip(*columns, strict=False)
    return numbering.numbers([JOINER.join(map(_name, row)) for row in rows])


def _name(value: str | None) -> str:
    return (value or "").strip() or MISSING
