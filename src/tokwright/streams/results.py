"""What `freeze` and `verify` return."""

from dataclasses import dataclass, field
from typing import Literal

from tokwright.corpus.documents import ReadReport
from tokwright.results import Result


@dataclass(frozen=True)
class FrozenFile:
    name: str
    source: str
    split: str
    documents: int
    tokens: int


@dataclass(frozen=True)
class Frozen(Result):
    signature: str
    out: str
    format: str
    dtype: str
    tokenizer: str
    tokenizer_sha256: str
    engine: str
    bos: str | None
    eos: str | None
    documents: int
    tokens: int
    empty_documents: int
    duplicate_ids: int
    resumed_documents: int
    """How many an interrupted run had already written."""
    files: list[FrozenFile]
    reading: ReadReport


@dataclass(frozen=True)
class Failure:
    message: str
    file: str | None = None
    document: str | None = None
    """Its id or, in a stream without ids, `#` and its position."""
    position: int | None = None
    """The token's place within the document, from 0."""
    file_position: int | None = None
    """Its place among the ids of the file or, without `position`, the document's place."""


@dataclass(frozen=True)
class StreamCheck:
    id: str
    status: Literal["pass", "fail", "skipped"]
    message: str
    failures: list[Failure] = field(default_factory=list)
    """The first few."""


@dataclass(frozen=True)
class Verification(Result):
    signature: str
    stream: str
    format: str
    ok: bool
    documents: int | None
    """None where the stream does not show its document boundaries."""
    tokens: int
    checks: list[StreamCheck]
    reading: ReadReport | None
