"""The sentencepiece library."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import sentencepiece

from tokwright.batch import Ids
from tokwright.engines.reference.added_tokens import AddedTokenCutter, decode_around
from tokwright.engines.reference.library import ReferenceEngine
from tokwright.errors import TokwrightError
from tokwright.formats import sentencepiece_model

VERSION: str = sentencepiece.__version__


@contextmanager
def _explained(action: str) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, ValueError, IndexError, OSError) as error:
        raise TokwrightError(f"The sentencepiece library cannot {action}: {error}") from error


class SentencePieceEngine(ReferenceEngine):
    """Each stretch between added tokens is encoded alone, with its own dummy prefix."""

    @cached_property
    def processor(self) -> Any:
        """The library's own object, for what only it knows, such as offsets."""
        with _explained("load this model"):
            data = sentencepiece_model.write(self.spec)
            return sentencepiece.SentencePieceProcessor(model_proto=data)

    @cached_property
    def _parsing(self) -> AddedTokenCutter:
        return AddedTokenCutter(self.spec, parse_special=True)

    @cached_property
    def _plain(self) -> AddedTokenCutter:
        return AddedTokenCutter(self.spec, parse_special=False)

    def cutter(self, parse_special: bool) -> AddedTokenCutter:
        return self._parsing if parse_special else self._plain

    def encode_texts(self, texts: list[str], parse_special: bool) -> list[list[int]]:
        with _explained("encode this text"):
            return self.cutter(parse_special).encode(texts, self.processor.encode)

    def decode(self, ids: Ids) -> str:
        with _explained("decode these ids"):
            return decode_around(ids.tolist(), self.spec.added_tokens, self.processor.decode)

    def normalize(self, text: str) -> str:
        with _explained("normalize this text"):
            return str(self.processor.normalize(text))

    def split(self, normalized: str) -> list[str]:
        return [normalized] if normalized else []
