"""What the three reference engines share."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tokwright.batch import Ragged, TextBatch
from tokwright.engines.engine import PLAIN, Engine, Specials
from tokwright.errors import TokwrightError
from tokwright.spec import Spec

# Rust code raises bare `Exception`s, and a `BaseException` when it panics.
_LIBRARY_ERRORS = ("Exception", "PanicException", "RuntimeError", "ValueError", "IndexError")


@contextmanager
def explained(library: str, action: str) -> Iterator[None]:
    """Turn what a library raises over a tokenizer that it cannot run into a clear error."""
    try:
        yield
    except BaseException as error:
        if type(error).__name__ not in _LIBRARY_ERRORS and not isinstance(error, OSError):
            raise
        raise TokwrightError(
            f"The {library} library cannot {action}: {error}. Check the tokenizer's file."
        ) from error


class ReferenceEngine(Engine):
    """Runs a Spec through its format's own library, which is set up on first use."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.spec,)

    @property
    def name(self) -> str:
        return "reference"

    def encode(self, batch: TextBatch, specials: Specials = PLAIN) -> Ragged:
        ids = Ragged.from_lists(self.encode_texts(batch.to_texts(), specials.parse))
        return ids.wrapped(*self.spec.template) if specials.add else ids

    @abstractmethod
    def encode_texts(self, texts: list[str], parse_special: bool) -> list[list[int]]:
        """The ids of each text, without the template."""

    @abstractmethod
    def normalize(self, text: str) -> str:
        """The text after the normalizer."""

    @abstractmethod
    def split(self, normalized: str) -> list[str]:
        """The pieces that the model is given, in the vocabulary's spelling."""
