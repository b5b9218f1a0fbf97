"""The sentencepiece library."""

from functools import cached_property, partial
from typing import Any

import sentencepiece

from tokwright.batch import Ids
from tokwright.engines.reference.added_tokens import CuttingEngine, decode_around
from tokwright.engines.reference.library import explained
from tokwright.formats import sentencepiece_model

VERSION: str = sentencepiece.__version__

_explained = partial(explained, "sentencepiece")


class SentencePieceEngine(CuttingEngine):
    """Each stretch between added tokens is encoded alone, with its own dummy prefix."""

    @cached_property
    def processor(self) -> Any:
        """The library's own object, for what only it knows, such as offsets."""
        with _explained("load this model"):
            data = sentencepiece_model.write(self.spec)
            return sentencepiece.SentencePieceProcessor(model_proto=data)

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
