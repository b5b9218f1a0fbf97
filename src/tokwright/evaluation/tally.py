"""Adding up the batches' measurements, in corpus order."""

import numpy as np

from tokwright.batch import Counts
from tokwright.errors import TokwrightError
from tokwright.evaluation.bootstrap import BUCKETS, buckets_of
from tokwright.evaluation.grouping import Numbering
from tokwright.evaluation.measuring import (
    OPENINGS,
    SAMPLED,
    Measurement,
    Settings,
    Sums,
    TokenizerMeasurement,
)
from tokwright.evaluation.sums import GroupedSums, TokenCounts, sum_by
from tokwright.evaluation.worst import Ranked, worst_of

MAX_GROUPS = 200_000
_TABLE_BYTES = 256 << 20


class GroupTotals:
    """Named counts for each group. Room for the most groups costs nothing until it is used."""

    def __init__(self) -> None:
        self.sums: Sums = {}

    def add(self, groups: Counts, sums: Sums) -> None:
        for name, counts in sums.items():
            if name not in self.sums:
                self.sums[name] = np.zeros(MAX_GROUPS, np.int64)
            self.sums[name][groups] += counts


class TokenizerTally(GroupTotals):
    def __init__(self, vocab_size: int | None, table_bytes: int, worst: int) -> None:
        super().__init__()
        self.engine = ""
        self.ids = TokenCounts(vocab_size, table_bytes) if vocab_size else None
        self.lengths = GroupedSums()
        self.all_lengths = GroupedSums()
        self.worst: list[Ranked] = []
        self._worst_count = worst

    def take(self, groups: Counts, measured: TokenizerMeasurement) -> None:
        if self.engine != "fast":
            self.engine = measured.engine
        self.add(groups, measured.sums)
        local, lengths, documents = measured.lengths
        self.lengths.add(groups[local], lengths, documents)
        self.all_lengths.add(np.zeros_like(local), lengths, documents)
        if self.ids and measured.ids:
            self.ids.add(groups[measured.ids.groups], measured.ids.items, measured.ids.values)
        self.worst = worst_of(self.worst + measured.worst, self._worst_count)


class Tally(GroupTotals):
    """Memory grows with the groups and the parallel keys, but not with the documents."""

    def __init__(self, vocab_sizes: list[int | None], settings: Settings) -> None:
        super().__init__()
        share = _TABLE_BYTES // len(vocab_sizes)
        self.tokenizers = [TokenizerTally(size, share, settings.worst) for size in vocab_sizes]
        self.names = Numbering()
        self.openings: dict[str, str] = {}
        self.sample: list[str] = []
        self.buckets = GroupedSums()
        """By group and bootstrap bucket: bytes, then each tokenizer's tokens."""
        self.all_buckets = np.zeros((BUCKETS, 1 + len(vocab_sizes)), np.int64)
        self.documents = 0
        self.keys = Numbering()
        self.aligned = GroupedSums()
        """By group and parallel key: documents, then each tokenizer's tokens."""
        self._group_documents = np.zeros(MAX_GROUPS, np.int64)

    def take(self, measured: Measurement) -> None:
        groups = self.names.numbers(measured.names)
        if len(self.names) > MAX_GROUPS:
            raise TokwrightError(
                f"The corpus has more than {MAX_GROUPS:,} groups. "
                "Give --by a field with fewer values, or pass --by none."
            )
        self.add(groups, measured.sums)
        for group, name, opening in zip(groups, measured.names, measured.openings, strict=False):
            if group < OPENINGS:
                self.openings.setdefault(name, opening)
        self.sample += measured.sample[: SAMPLED - len(self.sample)]
        for tally, one in zip(self.tokenizers, measured.tokenizers, strict=True):
            tally.take(groups, one)
        tokens = [one.tokens for one in measured.tokenizers]
        self._fill_buckets(groups, measured.groups, np.array([measured.sizes, *tokens]))
        if measured.keys:
            self._align(groups[measured.groups], measured.keys, tokens)

    def _fill_buckets(self, groups: Counts, local: Counts, values: Counts) -> None:
        buckets = buckets_of(self.documents + np.arange(len(local)))
        self.all_buckets += sum_by(buckets, values, BUCKETS).T
        self.documents += len(local)

        sizes = np.bincount(local)
        order = np.argsort(local.astype(np.min_scalar_type(len(groups))), kind="stable")
        earlier = self._group_documents[groups] - (np.cumsum(sizes) - sizes)
        ordinals = np.empty_like(local)
        ordinals[order] = np.arange(len(local)) + np.repeat(earlier, sizes)
        self._group_documents[groups] += sizes
        buckets = buckets_of(ordinals)
        if len(groups) * BUCKETS < len(local):
            cells = local * BUCKETS + buckets
            used = np.flatnonzero(np.bincount(cells))
            values = sum_by(cells, values, len(groups) * BUCKETS)[:, used]
            local, buckets = np.divmod(used, BUCKETS)
        self.buckets.add(groups[local], buckets, values.T)

    def _align(self, groups: Counts, keys: list[str | None], tokens: list[Counts]) -> None:
        has_key = np.fromiter(map(bool, keys), np.bool_, len(keys))
        numbers = self.keys.numbers(list(filter(None, keys)))
        values = np.column_stack([np.ones_like(groups), *tokens])
        self.aligned.add(groups[has_key], numbers, values[has_key])
