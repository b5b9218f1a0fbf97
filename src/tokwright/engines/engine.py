"""What every engine offers."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from tokwright.batch import Counts, Ids, Ragged, TextBatch


class Specials(NamedTuple):
    """How control tokens are treated. By default none is added, and none is read from text."""

    add: bool = False
    parse: bool = False


PLAIN = Specials()


class Engine(ABC):
    """Turns texts into ids. An engine can be pickled, and called from many threads at once."""

    @property
    @abstractmethod
    def name(self) -> str:
        """What results call this engine: `fast`, `reference`, `transformers`, ..."""

    @abstractmethod
    def encode(self, batch: TextBatch, specials: Specials = PLAIN) -> Ragged:
        """The ids of each text."""

    @abstractmethod
    def decode(self, ids: Ids) -> str:
        """The text of ids in the id space, special tokens included, with no clean-up."""

    def encode_text(self, text: str, specials: Specials = PLAIN) -> Ids:
        return self.encode(TextBatch.from_texts([text]), specials).ids

    def count(self, batch: TextBatch, specials: Specials = PLAIN) -> Counts:
        """The number of tokens in each text."""
        return self.encode(batch, specials).lengths

    def decode_texts(self, rows: Ragged) -> list[str]:
        """The text of each row of ids."""
        return list(map(self.decode, rows))

    def batch_of(self, texts: list[str]) -> TextBatch:
        """`TextBatch.from_texts`, by the quickest way that is loaded."""
        return TextBatch.from_texts(texts)

    def expect(self, size: int) -> None:  # noqa: B027
        """Learn that about `size` bytes of text are on their way."""
