"""The source and the split of each document, and file names for them."""

import math
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tokwright.batch import TextBatch
from tokwright.corpus.documents import DocumentBatch, grouped
from tokwright.corpus.files import CorpusFile
from tokwright.errors import TokwrightError
from tokwright.streams.keys import Keys, digest_keys, name_keys, seeded, text_digests
from tokwright.streams.manifest import Options

MAX_GROUPS = 1000
"""The most distinct values of a source or split field."""

Label = tuple[str, str]
"""A source and a split."""
Indices = NDArray[np.intp]

_UNSAFE = re.compile(r"[^\w.-]|^[.-]")
_NAME_BYTES = 100


def parse_shares(split: str | Mapping[str, float]) -> dict[str, float]:
    """`train=0.99,validation=0.01` as a mapping."""
    try:
        pairs = (
            [part.split("=") for part in split.split(",")]
            if isinstance(split, str)
            else list(map(list, split.items()))
        )
        shares = {str(name).strip(): float(share) for name, share in pairs}  # type: ignore[arg-type]
    except ValueError:
        pairs, shares = [], {}
    sound = len(shares) == len(pairs) and all(name and share >= 0 for name, share in shares.items())
    if not sound or not math.isclose(sum(shares.values()), 1, abs_tol=1e-6):
        raise TokwrightError(
            f"--split is {split!r}. Give distinct names with shares that add up to 1, "
            "such as train=0.99,validation=0.01."
        )
    return shares


@dataclass(frozen=True)
class Labels:
    """The source and split of some documents."""

    distinct: list[Label]
    """In order of appearance, which is the order of their files however batches are cut."""
    indices: Indices

    @classmethod
    def of(cls, label_of: Callable[[int], Label], codes: Indices) -> Labels:
        used, firsts, ranks = np.unique(codes, return_index=True, return_inverse=True)
        order = np.argsort(firsts)
        distinct, merged = grouped(list(map(label_of, used[order].tolist())))
        return cls(distinct, merged[np.argsort(order)][ranks])

    def after(self, count: int) -> Labels:
        return Labels.of(self.distinct.__getitem__, self.indices[count:]) if count else self

    def keys(self) -> list[Keys]:
        """A key of each document's source, and one of its split."""
        return [name_keys(names)[self.indices] for names in zip(*self.distinct, strict=True)]

    def columns(self) -> list[list[str]]:
        """Each document's source, and its split."""
        names = np.array(self.distinct, object).reshape(-1, 2)
        return [column[self.indices].tolist() for column in names.T]


@dataclass(frozen=True)
class Assignment:
    options: Options
    file_sources: Mapping[str, str]
    """The source of a document that has no field for it, by its file."""

    @classmethod
    def of(cls, options: Options, files: Sequence[CorpusFile]) -> Assignment:
        return cls(options, {file.name: str(file.plain_name.with_suffix("")) for file in files})

    @property
    def source_field(self) -> str:
        return self.options.source_field or "source"

    @property
    def fields(self) -> tuple[str, ...]:
        wanted = (self.source_field, "split", self.options.split_by)
        return tuple(dict.fromkeys(name for name in wanted if name))

    def labels(self, batch: DocumentBatch, text_keys: Keys) -> Labels:
        sources, source_of = self._sources(batch)
        splits, split_of = self._splits(batch, text_keys)
        width = len(splits)
        return Labels.of(
            lambda code: (sources[code // width], splits[code % width]),
            source_of * width + split_of,
        )

    def _sources(self, batch: DocumentBatch) -> tuple[list[str], Indices]:
        if self.options.source is not None:
            return [self.options.source], np.zeros(len(batch), np.intp)
        if self.options.source_field is not None:
            return _required(batch, self.source_field, "--source-field")
        default = self.file_sources.get(batch.file, batch.file)
        sources, indices = batch.groups("source")
        return [source or default for source in sources], indices

    def _splits(self, batch: DocumentBatch, keys: Keys) -> tuple[list[str], Indices]:
        """A document's own split, else the one that a seeded hash falls into."""
        (own, indices), shares = batch.groups("split"), self.options.split
        names = [split or "train" for split in own]
        if shares is None:
            return names, indices
        if self.options.split_by is not None:
            values, value_of = _required(batch, self.options.split_by, "--split-by")
            keys = digest_keys(text_digests(TextBatch.from_texts(values)))[value_of]
        draws = (seeded(keys, self.options.seed) >> 11) / 2**53
        bounds = np.cumsum(list(shares.values()))
        drawn = len(own) + np.searchsorted(bounds / bounds[-1], draws, "right")
        has_own = np.array(list(map(bool, own)))[indices]
        return [*names, *shares], np.where(has_own, indices, drawn)


def _required(batch: DocumentBatch, name: str, option: str) -> tuple[list[str], Indices]:
    values, indices = batch.groups(name)
    if not all(values):
        position = batch.positions[np.argmax(indices == list(map(bool, values)).index(False))]
        raise TokwrightError(
            f"{batch.file}:{position} has no value in the field {name!r}, which {option} names. "
            "Give every document one, or name another field."
        )
    return values, indices  # type: ignore[return-value]


class Namer:
    """Gives each source and split a safe file name that no file system takes for another's."""

    def __init__(self, assignment: Assignment) -> None:
        self._field = assignment.source_field
        self._from_files = set(assignment.file_sources.values())
        self._taken: set[str] = set()
        self._sources: set[str] = set()
        self._splits: set[str] = set()

    def stem(self, source: str, split: str) -> str:
        self._count(source, split)
        stem, copy = f"{escaped(source)}.{escaped(split)}", 1
        while (folded := unicodedata.normalize("NFKC", stem).casefold()) in self._taken:
            copy += 1
            stem = f"{escaped(source)}~{copy}.{escaped(split)}"
        self._taken.add(folded)
        return stem

    def _count(self, source: str, split: str) -> None:
        if source not in self._from_files:
            self._sources.add(source)
        self._splits.add(split)
        if len(self._sources) > MAX_GROUPS:
            raise TokwrightError(
                f"The field {self._field!r} has more than {MAX_GROUPS:,} values, such as "
                f"{source[:80]!r}, and each would get a file. Name a coarser field with "
                "--source-field, or give all documents one source with --source NAME."
            )
        if len(self._splits) > MAX_GROUPS:
            raise TokwrightError(
                f"The field 'split' has more than {MAX_GROUPS:,} values, such as {split[:80]!r}, "
                "and each would get a file. Rename that field in the corpus."
            )


def escaped(name: str) -> str:
    safe = _UNSAFE.sub(lambda match: "%" + match[0].encode().hex("%").upper(), name[:_NAME_BYTES])
    return safe.encode()[:_NAME_BYTES].decode(errors="ignore")
