"""What `train`, `extend` and `prune` return, and save as tokenizer_report.json."""

from dataclasses import dataclass
from typing import Any

from tokwright.corpus.documents import ReadReport
from tokwright.results import Result

REPORT_FILE = "tokenizer_report.json"


@dataclass(frozen=True)
class CommonToken:
    token: str
    """As the vocabulary spells it."""
    text: str
    id: int
    count: int


@dataclass(frozen=True)
class Statistics:
    """How a tokenizer does on a sample of documents. A ratio is None where it is undefined."""

    avg_tokens_per_document: float | None
    avg_chars_per_token: float | None
    bytes_per_token: float | None
    coverage_rate: float | None
    most_common_tokens: list[CommonToken]
    total_lines_sampled: int
    total_tokens_sampled: int
    unk_tokens_sampled: int


@dataclass(frozen=True)
class CorpusSummary:
    hash: str
    """Of the documents' texts in order, so the same whatever files they come in."""
    documents: int
    bytes: int
    held_out_documents: int
    distinct_words: int | None
    dropped_words: int
    """Rare words that were left out to stay within the memory budget."""
    dropped_documents: int
    """The same for sentencepiece, which is given documents and not words."""
    reading: ReadReport


@dataclass(frozen=True)
class SentencePieceNotes:
    """Where the SentencePiece format falls short of lossless."""

    literal_space_marks: int
    """How often the corpus holds `▁`, which decodes as a space."""
    documents_compared: int
    documents_that_differ: int
    """Those to which tokenizer.model and tokenizer.json give different ids."""


@dataclass(frozen=True)
class CurvePoint:
    vocab_size: int
    bytes_per_token: float


@dataclass(frozen=True)
class SizeResult:
    """One of the sizes of a run."""

    requested_size: int
    vocab_size: int
    folder: str
    """Below the output folder."""
    statistics: Statistics
    holdout: Statistics | None


@dataclass(frozen=True)
class Training(Result):
    """With several sizes, the fields outside `sizes` describe the largest."""

    signature: str
    algorithm: str
    vocab_size: int
    num_special_tokens: int
    lowercase: bool
    artifacts: dict[str, str]
    """File names below the output folder."""
    settings: dict[str, Any]
    corpus: CorpusSummary
    statistics: Statistics
    holdout: Statistics | None
    sizes: list[SizeResult]
    curve: list[CurvePoint]
    """Compression of the training words as merges were added. Only byte-level BPE has one."""
    longest_tokens: list[str]
    """Their texts. Long ones often show boilerplate in the corpus."""
    sentencepiece: SentencePieceNotes | None
    warnings: list[str]


@dataclass(frozen=True)
class Adaptation(Result):
    """The result of `extend` or `prune`. The `base_` fields describe the tokenizer before."""

    signature: str
    operation: str
    base_sha256: str
    base_vocab_size: int
    vocab_size: int
    num_special_tokens: int
    artifacts: dict[str, str]
    settings: dict[str, Any]
    corpus: CorpusSummary | None
    base_statistics: Statistics | None
    statistics: Statistics | None
    base_holdout: Statistics | None
    holdout: Statistics | None
    warnings: list[str]
