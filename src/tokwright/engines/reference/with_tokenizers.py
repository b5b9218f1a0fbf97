"""The tokenizers library. No other module imports it, so that a new major version is one change."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import tokenizers

from tokwright.batch import Ids
from tokwright.engines.reference.library import ReferenceEngine, explained
from tokwright.formats import tokenizer_json
from tokwright.spec import Spec, Step

VERSION: str = tokenizers.__version__

_explained = partial(explained, "tokenizers")


def build(spec: Spec) -> Any:
    """A `tokenizers.Tokenizer` that runs the Spec, and decodes with no clean-up of spaces."""
    spec = replace(spec, decoders=tuple(_without_cleanup(spec)))
    with _explained("load this tokenizer"):
        return tokenizers.Tokenizer.from_buffer(tokenizer_json.write(spec, quick=True))


def _without_cleanup(spec: Spec) -> Iterator[Step]:
    for step in spec.decoders:
        yield {**step, "cleanup": False} if step.get("cleanup") else step
        if step["type"] == "CTC" and step["cleanup"]:
            # Its one flag also turns the word delimiter into a space.
            pattern = {"String": step["word_delimiter_token"]}
            yield {"type": "Replace", "pattern": pattern, "content": " "}


class TokenizersEngine(ReferenceEngine):
    @cached_property
    def _parsing(self) -> Any:
        return build(self.spec)

    @cached_property
    def _plain(self) -> Any:
        return self._parsing if self.spec.plain is self.spec else build(self.spec.plain)

    @cached_property
    def _special_ids(self) -> set[int]:
        return {token.id for token in self.spec.added_tokens if token.special}

    def tokenizer(self, parse_special: bool) -> Any:
        """The library's own object, for what only it knows, such as offsets."""
        return self._parsing if parse_special else self._plain

    def encode_texts(self, texts: list[str], parse_special: bool) -> list[list[int]]:
        tokenizer = self.tokenizer(parse_special)
        with _explained("encode this text"):
            encodings = tokenizer.encode_batch_fast(texts, add_special_tokens=False)
        return [encoding.ids for encoding in encodings]

    def decode(self, ids: Ids) -> str:
        listed = ids.tolist()
        # The two decode ordinary ids alike, and setting up a second one takes time.
        plain = "_plain" in vars(self) and self._special_ids.isdisjoint(listed)
        tokenizer = self.tokenizer(parse_special=not plain)
        with _explained("decode these ids"):
            return str(tokenizer.decode(listed, skip_special_tokens=False))

    def normalize(self, text: str) -> str:
        normalizer = self._plain.normalizer
        return text if normalizer is None else str(normalizer.normalize_str(text))

    def split(self, normalized: str) -> list[str]:
        splitter = self._plain.pre_tokenizer
        if splitter is None:
            return [normalized] if normalized else []
        return [piece for piece, _ in splitter.pre_tokenize_str(normalized)]
