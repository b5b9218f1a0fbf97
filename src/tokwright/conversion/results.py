"""What `convert` returns, or refuses with."""

from dataclasses import dataclass

from tokwright.errors import TokwrightError
from tokwright.results import Result


@dataclass(frozen=True)
class Example:
    text: str
    expected: list[int]
    """The source's ids."""
    actual: list[int]
    add_special_tokens: bool
    parse_special: bool


@dataclass(frozen=True)
class CauseReport:
    """The test texts whose ids differ for one reason."""

    cause: str
    explanation: str
    unavoidable: bool
    """Whether the target's library is at fault, so that no file could do better."""
    texts: int
    examples: list[Example]


@dataclass(frozen=True)
class Conversion(Result):
    signature: str
    tokenizer: str
    sha256: str
    source_format: str
    target: str
    base_size: int
    """The ids of the source's model."""
    vocab_size: int
    """The source's id space, added tokens included."""
    files: dict[str, int]
    """The size in bytes of each file that was written. Empty after a refusal."""
    cases: int
    causes: list[CauseReport]
    notes: list[str]

    @property
    def ok(self) -> bool:
        """Whether ids agree wherever the target's library allows it."""
        return all(cause.unavoidable for cause in self.causes)


class ConversionRefusedError(TokwrightError):
    """The converted tokenizer gives other ids, so nothing was written. `result` has the rest."""

    def __init__(self, message: str, result: Conversion) -> None:
        super().__init__(message)
        self.result = result
