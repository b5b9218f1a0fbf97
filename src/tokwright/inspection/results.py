"""What `inspect`, `coverage` and `audit` return."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, get_args

from msgspec import Struct

from tokwright.results import Result
from tokwright.spans.records import Token

if TYPE_CHECKING:
    from tokwright.corpus.documents import ReadReport

Status = Literal["pass", "info", "warn", "fail", "skipped"]
Grade = Literal["single", "multiple", "bytes", "changed", "unknown", "dropped"]
GRADES: tuple[Grade, ...] = get_args(Grade)


class Segment(Struct, frozen=True, gc=False):
    """Whole graphemes, and the `count` tokens from index `first` on that spell them.

    The segments' texts join to the whole text. Text that no token covers has a count of 0.
    """

    text: str
    first: int
    count: int


@dataclass(frozen=True)
class Difference:
    """Where the decoded text first departs from the text, and a little of each from there."""

    position: int
    text: str
    decoded: str


@dataclass(frozen=True)
class Stages:
    normalized: str
    words: list[str]
    """What the splitter hands to the model, in the vocabulary's spelling."""
    texts: list[str]
    """The same words, with the byte alphabet read back as text."""


@dataclass(frozen=True)
class EngineRun:
    """The ids from one form or engine of the tokenizer."""

    name: str
    ids: list[int]
    agrees: bool | None
    """None for a file in the tokenizer's folder that could not be run."""
    note: str | None = None


@dataclass(frozen=True)
class Inspection(Result):
    signature: str
    tokenizer: str
    tokenizer_file: str | None
    tokenizer_sha256: str
    text: str
    decoded: str
    characters: int
    body_tokens: int
    characters_per_token: float | None
    unknown_tokens: int
    byte_fallback_tokens: int
    newline_characters: int
    roundtrip_exact: bool
    first_difference: Difference | None
    input_ids: list[int]
    hf_default_ids: list[int]
    pretraining_bos_eos_ids: list[int]
    engines_agree: bool
    engines: list[EngineRun]
    spelled_special_tokens: list[str]
    """Special tokens that the text spells, and that were encoded as ordinary text."""
    tokens: list[Token]
    segments: list[Segment]
    stages: Stages | None = None
    others: list[Inspection] = field(default_factory=list)
    """The same text under the other tokenizers that were put alongside."""
    source_id: str | None = None
    span: tuple[int, int] | None = None
    """Which characters of the document `source_id` the text is."""
    split: str | None = None
    full_record_tokens: int | None = None
    full_record_matches_saved_pretraining_stream: bool | None = None
    stream_difference: str | None = None

    @property
    def summary(self) -> dict[str, object]:
        """The figures and checks that views show, by their labels."""
        summary: dict[str, object] = {
            "characters": self.characters,
            "tokens": self.body_tokens,
            "characters per token": self.characters_per_token,
            "unknown tokens": self.unknown_tokens,
            "byte-fallback tokens": self.byte_fallback_tokens,
            "newlines": self.newline_characters,
            "exact round trip": self.roundtrip_exact,
            "engines agree": self.engines_agree,
            "engines compared": sum(run.agrees is not None for run in self.engines),
        }
        if (matches := self.full_record_matches_saved_pretraining_stream) is not None:
            summary["split"] = self.split
            summary["tokens of the whole document"] = self.full_record_tokens
            summary["matches the saved stream"] = matches
        return summary

    @property
    def special_token_note(self) -> str:
        return (
            f"The text spells {', '.join(self.spelled_special_tokens[:5])}, encoded here as "
            "ordinary text. Pass --parse-special to read a special token as that token."
        )

    @property
    def notes(self) -> list[str]:
        """A sentence for each thing about this text that a user should know."""
        found = []
        if (one := self.first_difference) is not None:
            found.append(
                f"The decoded text first differs at character {one.position:,}: "
                f"{one.text!r} comes back as {one.decoded!r}."
            )
        if self.spelled_special_tokens:
            found.append(self.special_token_note)
        found += [f"{run.name}: {run.note}" for run in self.engines if run.note]
        if self.stream_difference:
            found.append(f"The saved stream differs: {self.stream_difference}")
        return found


@dataclass(frozen=True)
class GradeCounts:
    """Code points by grade. With a corpus, each counts as often as it occurs."""

    characters: int
    tokens: int
    tokens_per_character: float | None
    grades: dict[Grade, int]


class CodePoint(Struct, frozen=True, gc=False):
    code_point: int
    decoded: str
    ids: list[int]
    grade: Grade | None
    """None for a code point that Unicode has not assigned."""
    occurrences: int | None = None


@dataclass(frozen=True)
class TokenizerCoverage:
    name: str
    sha256: str
    total: GradeCounts
    groups: dict[str, GradeCounts]
    """By script or by block, largest first. Every tokenizer has the same groups."""
    ranges: dict[Grade, str]
    """The code points of each grade, in hexadecimal: `0041-005a 00df`."""
    costliest: list[CodePoint]
    """With a corpus: lost characters, then those that add the most tokens beyond one each."""
    code_points: list[CodePoint]
    """Every code point of the selection, if a listing was asked for."""


@dataclass(frozen=True)
class Coverage(Result):
    signature: str
    selection: str
    unicode_version: str
    grouped_by: str
    """`script` or `block`."""
    weighted: bool
    tokenizers: list[TokenizerCoverage]
    reading: ReadReport | None = None


@dataclass(frozen=True)
class Check:
    id: str
    status: Status
    message: str
    examples: list[str] = field(default_factory=list)
    remedy: str | None = None


class Entry(Struct, frozen=True, gc=False):
    """A vocabulary entry. In `text`, a byte that is not whole UTF-8 is written `\\xNN`."""

    id: int
    piece: str
    text: str
    length: int
    script: str
    kind: str


@dataclass(frozen=True)
class Audit(Result):
    signature: str
    tokenizer: str
    tokenizer_file: str | None
    tokenizer_sha256: str
    passed: bool
    """False if a check failed or, when strict, warned."""
    checks: list[Check]
    tokens: list[Entry] | None = None
    """The entries that a search of the vocabulary found. No checks are run with it."""
    reading: ReadReport | None = None
