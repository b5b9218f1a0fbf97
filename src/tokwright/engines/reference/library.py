"""What the three reference engines share."""

from abc import abstractmethod
from typing import Any

from tokwright.batch import Ragged, TextBatch
from tokwright.engines.engine import PLAIN, Engine, Specials
from tokwright.spec import Spec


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
