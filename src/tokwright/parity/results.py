"""What `fixtures`, `check` and `diff` return."""

from dataclasses import dataclass
from itertools import takewhile
from operator import eq

from tokwright.corpus.documents import ReadReport
from tokwright.results import Result
from tokwright.tokenizer import Tokenizer


@dataclass(frozen=True)
class Difference:
    """An input whose ids differ. In a `diff`, `expected` is from the first tokenizer."""

    text: str
    expected: list[int]
    actual: list[int]
    cause: str
    """The likely cause, as a short name that differences of one kind share."""
    source: str
    """Where the input came from, such as `hard text` or `corpus`."""
    add_special_tokens: bool
    parse_special: bool
    expected_pieces: list[str | None]
    """The spelling of each id, or None where no vocabulary at hand has it."""
    actual_pieces: list[str | None]
    document: str | None = None
    """The id of the corpus document that the input was cut from."""


@dataclass(frozen=True)
class Tally:
    """How many inputs of one source were tried, and on how many the ids differ."""

    source: str
    cases: int
    differing: int
    share: float


@dataclass(frozen=True)
class Side:
    """One of the tokenizers under comparison."""

    name: str
    sha256: str
    engine: str

    @classmethod
    def of(cls, tokenizer: Tokenizer) -> Side:
        return cls(tokenizer.name, tokenizer.sha256, tokenizer.engine.name)


@dataclass(frozen=True)
class SettingChange:
    """A part of the pipeline in which two tokenizers differ. None means that it is absent."""

    setting: str
    first: str | None
    second: str | None


@dataclass(frozen=True)
class TokenChange:
    """A token and its id on each side, or None on the side that lacks it."""

    piece: str
    first: int | None
    second: int | None


@dataclass(frozen=True)
class VocabularyChanges:
    """What the second tokenizer adds, removes and renumbers."""

    added: list[TokenChange]
    removed: list[TokenChange]
    moved: list[TokenChange]


@dataclass(frozen=True)
class FeatureProof:
    """A feature of a tokenizer, and the probes whose ids change without it."""

    feature: str
    found: int
    written: int
    example: str | None


@dataclass(frozen=True)
class FixturesResult(Result):
    signature: str
    tokenizer: Side
    files: list[str]
    cases: int
    sources: dict[str, int]
    """The number of cases from each source."""
    features: list[FeatureProof]
    unproven: list[str]
    """Features for which no probe was found: no input that was tried depends on them."""
    corpus: ReadReport | None = None
    """The report on reading the corpus, if there was one."""


@dataclass(frozen=True)
class CheckResult(Result):
    signature: str
    tokenizer: Side
    fixtures: str
    generator: str
    same_file: bool | None
    """Whether the fixtures were made from this very file; None where that cannot be told."""
    add_special_tokens: bool
    parse_special: bool
    options_recorded: bool
    """False if the file records no options, so that `parse_special` is the one that fits best."""
    cases: int
    differences: list[Difference]
    """Every case that failed, grouped by cause."""
    complete: bool
    """False if an outside program failed so often that some cases were not tried."""

    @property
    def ok(self) -> bool:
        return not self.differences


@dataclass(frozen=True)
class DiffResult(Result):
    signature: str
    first: Side
    second: Side
    pipeline: list[SettingChange] | None
    """None where one side gives only ids. Settings can differ while all ids agree."""
    vocabulary: VocabularyChanges | None
    cases: int
    differing: int
    sources: list[Tally]
    differences: list[Difference]
    """The shortest distinct inputs of each cause, grouped by cause."""
    complete: bool
    """False if an outside program failed so often that some inputs were not tried."""
    corpus: ReadReport | None = None
    """The report on reading the corpus, if there was one."""

    @property
    def ok(self) -> bool:
        return not self.differences


def shared_start(ids: list[int], other: list[int]) -> int:
    """How many ids are equal before the first difference."""
    return sum(takewhile(bool, map(eq, ids, other, strict=False)))
