"""Which documents are learned from and how much each counts, and which are kept for measuring."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from tokwright.batch import Counts, TextBatch
from tokwright.corpus.documents import DocumentBatch
from tokwright.corpus.reader import Corpus, CorpusLike, as_corpus
from tokwright.errors import TokwrightError
from tokwright.training.sampling import Draws, draws
from tokwright.training.text_tables import Fingerprints, fingerprints

MIN_MEMORY = 1_000_000
MAX_WEIGHT = 1000
_WEIGHT_DECIMALS = 4
_READ_OPTIONS = {"field", "documents", "table", "encoding", "input_format", "skip_bad"}
_SIZE = re.compile(r"(\d+(?:\.\d*)?)\s*(?:([kmgt])(i?))?b?")


def parse_memory(memory: int | str) -> int:
    """Bytes, from a number or from a size such as `500MB` or `2GiB`."""
    match = _SIZE.fullmatch(str(memory).strip().lower())
    size = match and float(match[1]) * (1024 if match[3] else 1000) ** " kmgt".find(match[2] or " ")
    if not size or size < MIN_MEMORY:
        raise TokwrightError(f"--memory is {memory}. Give 1MB or more, as in 500MB or 8GB.")
    return int(min(size, 1 << 56))


@dataclass(frozen=True)
class Selection:
    weights: Mapping[str, float] = field(default_factory=dict)
    weight_by: str = "file"
    holdout: float = 0.0
    split_by: str | None = None
    sample_size: int = 5000
    seed: int = 42
    memory: int = 4_000_000_000

    def __post_init__(self) -> None:
        if not 0 <= self.holdout < 1:
            raise TokwrightError(f"--holdout is {self.holdout}. Give a fraction, such as 0.05.")
        if self.split_by and not self.holdout:
            raise TokwrightError("--split-by needs --holdout FRACTION.")
        if not 0 <= self.sample_size < 1 << 62:
            raise TokwrightError(f"--sample-size is {self.sample_size}. Give 0 or more.")
        for name, weight in self.weights.items():
            if weight != 0 and not 10**-_WEIGHT_DECIMALS <= weight <= MAX_WEIGHT:
                raise TokwrightError(
                    f"The weight of {name!r} is {weight}. "
                    f"Give 0, or a number from {10**-_WEIGHT_DECIMALS} to {MAX_WEIGHT}."
                )

    @cached_property
    def scale(self) -> int:
        """Counts are whole numbers, in which one occurrence of weight 1 counts this much."""
        exact: int = 10**_WEIGHT_DECIMALS
        return exact // math.gcd(exact, *(round(one * exact) for one in self.weights.values()))

    @property
    def field_names(self) -> tuple[str, ...]:
        return tuple(sorted({self.weight_by, self.split_by or "file"} - {"file"}))

    def weigh(self, batch: DocumentBatch) -> tuple[Counts, list[str | None]]:
        """Each document's weight times `scale`, and the names of the groups that were seen."""
        names, codes = _groups(batch, self.weight_by)
        weights = [round(self.weights.get(name or "", 1) * self.scale) for name in names]
        return np.array(weights, np.int64)[codes], names

    def holdout_draws(self, batch: DocumentBatch, prints: Fingerprints) -> Draws:
        """Equal texts get equal draws, so a copy of a held-out document is never trained on."""
        if self.split_by:
            names, codes = _groups(batch, self.split_by)
            if None in names:
                missing = batch.ids[int(np.argmax(codes == names.index(None)))]
                raise TokwrightError(
                    f"The document {missing} has no field {self.split_by!r}. Check --split-by."
                )
            prints = fingerprints(TextBatch.from_bytes([ascii(n).encode() for n in names]))[codes]
        return draws(prints, self.seed, "holdout")


def open_corpus(source: CorpusLike, options: Mapping[str, Any]) -> tuple[Corpus, Selection]:
    """Share out a job's further keywords between reading and selecting. None means the default."""
    given = {name: value for name, value in options.items() if value is not None}
    chosen = {one.name: given.pop(one.name) for one in fields(Selection) if one.name in given}
    if unknown := sorted(given.keys() - _READ_OPTIONS):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    corpus = as_corpus(source, **given)
    if "memory" in chosen:
        chosen["memory"] = parse_memory(chosen["memory"])
    if "weights" in chosen and chosen.get("weight_by", "file") == "file":
        names = {str(Path(file.shown)): file.name for file in corpus.files}
        weights = chosen["weights"].items()
        chosen["weights"] = {names.get(str(Path(name)), name): one for name, one in weights}
    return corpus, Selection(**chosen)


def _groups(batch: DocumentBatch, name: str) -> tuple[list[str | None], Counts]:
    return ([batch.file], np.zeros(len(batch), np.int64)) if name == "file" else batch.groups(name)
