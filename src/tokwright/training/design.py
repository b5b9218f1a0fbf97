"""What kind of tokenizer is to be trained."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tokwright.errors import TokwrightError
from tokwright.formats.tokenizer_json import MAX_IDS
from tokwright.formats.validation import MAX_TOKEN_LENGTH

ALGORITHMS = ("bpe", "wordpiece", "unigram")
ROLES = ("bos", "eos", "pad", "unk")

BYTE_PIECE_CHARACTERS = "<>x0123456789ABCDEF"
"""A Unigram model without these has no other way to spell the text `<0x41>` in tokenizer.json
than by the byte piece of that name, which decodes as `A`."""

LONGEST_TOKEN = MAX_TOKEN_LENGTH // 2
"""Repetitive text would give tokens of any length, in a file that could not be loaded."""
_SENTENCEPIECE_MAX_LENGTH = 512


@dataclass(frozen=True)
class Design:
    """A setting that is None takes the default of the kind of tokenizer."""

    algorithm: str
    vocab_size: Sequence[int] = ()
    sentencepiece: bool = False
    min_frequency: int | None = None
    max_token_length: int | None = None
    character_coverage: float | None = None
    lowercase: bool = False
    family: str | None = None
    pattern: str | None = None
    special_tokens: Sequence[str] = ()
    reserved: int = 0
    bos: str | None = None
    eos: str | None = None
    pad: str | None = None
    unk: str | None = None
    chat_template: str | None = None

    def __post_init__(self) -> None:
        if self.algorithm not in ALGORITHMS:
            raise TokwrightError(
                f"There is no algorithm {self.algorithm!r}. Choose from {', '.join(ALGORITHMS)}."
            )
        if self.sentencepiece and self.algorithm == "wordpiece":
            raise TokwrightError("--sentencepiece goes with bpe and unigram, not with wordpiece.")
        if self.family and self.pattern:
            raise TokwrightError("--family and --pattern both choose the split. Give one of them.")
        for size in self.vocab_size:
            check_range("vocab-size", size, 1, MAX_IDS)
        by_library = self.sentencepiece or self.algorithm == "unigram"
        longest = _SENTENCEPIECE_MAX_LENGTH if by_library else LONGEST_TOKEN
        check_range("max-token-length", self.max_token_length, 1, longest)
        check_range("min-frequency", self.min_frequency, 0, 1 << 40)
        check_range("character-coverage", self.character_coverage, 0.98, 1)
        check_range("reserved", self.reserved, 0, MAX_IDS)

    def completed(self) -> Design:
        """The design with its defaults filled in. It refuses a setting that would do nothing."""
        sizes = sorted(set(self.vocab_size)) or [
            30_000 if self.algorithm == "wordpiece" else 32_000
        ]
        if self.sentencepiece or self.algorithm == "unigram":
            self.refuse("SentencePiece", "min_frequency", "family", "pattern")
            coverage = self.character_coverage or 0.9995
            return replace(self, vocab_size=sizes, sentencepiece=True, character_coverage=coverage)
        self.refuse("byte-level BPE or WordPiece", "character_coverage")
        if self.algorithm == "wordpiece":
            self.refuse("WordPiece", "family", "pattern")
        frequency = 2 if self.min_frequency is None else self.min_frequency
        return replace(self, vocab_size=sizes, min_frequency=frequency)

    def refuse(self, context: str, *names: str) -> None:
        for name in names:
            if getattr(self, name) is not None and getattr(self, name) is not False:
                option = name.replace("_", "-")
                raise TokwrightError(f"--{option} does not go with {context}. Leave it out.")


def check_range(option: str, value: float | None, lowest: float, highest: float) -> None:
    if value is not None and not lowest <= value <= highest:
        raise TokwrightError(f"--{option} is {value}. Give a number from {lowest} to {highest:,}.")


def parse_sizes(sizes: int | str | Sequence[int] | None) -> list[int]:
    """One size, several, or several written as `8000,16000`."""
    if sizes is None:
        return []
    if not isinstance(sizes, str):
        return [int(size) for size in np.ravel(sizes)]
    parts = [part.strip() for part in sizes.split(",")]
    # "32,000" is one number with a digit group, which would be read as the sizes 32 and 0.
    if not all(part.isdecimal() and len(part) < 12 and part[0] != "0" for part in parts):
        raise TokwrightError(f"--vocab-size is {sizes!r}. Write it as 32000, or as 8000,16000.")
    return list(map(int, parts))
