"""What `evaluate` returns. A figure is None where it is undefined, or was not asked for."""

from dataclasses import dataclass
from importlib import import_module

from tokwright.corpus.documents import ReadReport
from tokwright.outputs import StrPath, write_file
from tokwright.results import Result
from tokwright.spans.records import Token

Interval = tuple[float, float]
"""The ends of a 95% bootstrap interval."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Stats:
    """One tokenizer's figures on one group of documents, or on all of them."""

    documents: int
    bytes: int
    characters: int
    words: int
    tokens: int
    spaced: bool
    """False for text in scripts without spaces, where figures per word mean nothing."""
    unknown_tokens: int | None = None
    unknown_characters: int | None = None
    """Characters of the text that the unknown tokens stand for."""
    bytes_per_token: float | None = None
    bytes_per_token_interval: Interval | None = None
    characters_per_token: float | None = None
    relative_tokens: float | None = None
    """Tokens as a multiple of the first tokenizer's."""
    relative_tokens_interval: Interval | None = None
    tokens_per_document: float | None = None
    tokens_p50: int | None = None
    tokens_p90: int | None = None
    tokens_p99: int | None = None
    tokens_max: int | None = None
    over_context_rate: float | None = None
    fertility: float | None = None
    continued_word_rate: float | None = None
    unknown_rate: float | None = None
    byte_token_rate: float | None = None
    character_split_rate: float | None = None
    roundtrip_rate: float | None = None
    vocabulary_used: float | None = None
    renyi_efficiency: float | None = None
    premium: float | None = None
    premium_interval: Interval | None = None
    aligned_documents: int | None = None
    """How many values of the parallel field this group shares with the baseline."""
    gini: float | None = None
    """Across groups, so only in the total."""
    digit_boundary_f1: float | None = None
    digit_scheme: str | None = None
    """single, left-3, right-3 or irregular."""


@dataclass(frozen=True)
class Example:
    """The opening of a group's first document."""

    group: str
    text: str
    tokens: list[Token]


@dataclass(frozen=True)
class WorstDocument:
    id: str
    group: str
    bytes: int
    tokens: int
    bytes_per_token: float | None
    unknown_characters: int
    excerpt: str


@dataclass(frozen=True, kw_only=True)
class TokenizerEvaluation:
    name: str
    file: str | None
    sha256: str
    engine: str
    vocab_size: int | None
    """None for an outside program, whose vocabulary cannot be seen."""
    lossy: bool
    """Whether it was seen to lose or change text, which flatters its compression."""
    total: Stats
    groups: dict[str, Stats]
    """The same names, in the same order, for every tokenizer."""
    frequency_by_rank: list[tuple[int, int]]
    """(rank, count) of the ids seen, most frequent first, at ranks spaced for a log axis."""
    examples: list[Example]
    """The same texts, in the same order, for every tokenizer whose vocabulary can be seen."""
    worst_documents: list[WorstDocument]


@dataclass(frozen=True)
class Comparison:
    """Two tokenizers on the whole corpus: `fewer` needs `ratio` times the tokens of `more`."""

    fewer: str
    more: str
    ratio: float | None
    interval: Interval | None
    distinguishable: bool
    """False where the interval holds 1, or there are too few documents for one."""


@dataclass(frozen=True, kw_only=True)
class Evaluation(Result):
    signature: str
    summary: str
    """The answer in a sentence or two."""
    notes: list[str]
    """What a reader must know to trust the figures."""
    corpus: str
    by: list[str]
    parallel: str | None
    baseline: str | None
    context: int | None
    metrics: list[str]
    """The keys of `catalog.METRICS` that tables show, in that table's order."""
    tokenizers: list[TokenizerEvaluation]
    comparisons: list[Comparison]
    read: ReadReport

    def to_markdown(self) -> str:
        """Tables for a model card."""
        return str(import_module("tokwright.reports.markdown").evaluation_markdown(self))

    def save_csv(self, path: StrPath, *, force: bool = False) -> None:
        """Write a row for each tokenizer and group, and for each tokenizer's total."""
        write_file(path, import_module("tokwright.reports.spreadsheet").evaluation_csv(self), force)
