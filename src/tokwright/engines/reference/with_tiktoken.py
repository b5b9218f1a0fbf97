"""The tiktoken library, with tokenizers for what it lacks: normalizers, and a visible split."""

from dataclasses import replace
from functools import cached_property

import tiktoken

from tokwright.batch import Ids
from tokwright.byte_alphabet import unspell
from tokwright.engines.reference.added_tokens import CuttingEngine, decode_around
from tokwright.engines.reference.library import ReferenceEngine, explained
from tokwright.formats.patterns import byte_level_splitters, patterns_of, portable
from tokwright.models import WordLevel

VERSION: str = tiktoken.__version__


class TiktokenEngine(CuttingEngine):
    @cached_property
    def _ranks(self) -> dict[bytes, int]:
        tokens = unspell(self.spec.model.pieces).to_bytes()
        ranks = dict(zip(tokens, range(len(tokens)), strict=True))
        ranks.pop(b"", None)
        return ranks

    def _build(self, pattern: str) -> tiktoken.Encoding:
        with explained("tiktoken", "use this pattern"):
            return tiktoken.Encoding(
                "tokwright", pat_str=pattern, mergeable_ranks=self._ranks, special_tokens={}
            )

    @cached_property
    def encoding(self) -> tiktoken.Encoding:
        """The library's own object. Added tokens are cut out before it sees the text."""
        return self._build(patterns_of(self.spec)[0])

    @cached_property
    def _unsplit(self) -> tiktoken.Encoding:
        return self._build(r"(?s).+")

    @cached_property
    def _front(self) -> ReferenceEngine:
        """The normalizer and the split, with no model behind them."""
        from tokwright.engines.reference.with_tokenizers import TokenizersEngine

        splitters = byte_level_splitters(*map(portable, patterns_of(self.spec)))
        bare = replace(self.spec, model=WordLevel([], ""), added_tokens=(), post_processors=())
        return TokenizersEngine(replace(bare, splitters=splitters))

    def encode_texts(self, texts: list[str], parse_special: bool) -> list[list[int]]:
        with explained("tiktoken", "encode this text"):
            return self.cutter(parse_special).encode(texts, self._encode)

    def _encode(self, text: str) -> list[int]:
        text = self.normalize(text)
        try:
            # Unlike `encode_ordinary`, this reports a failed match rather than panicking.
            return self.encoding.encode(text, disallowed_special=())
        except ValueError:
            # A run of a million spaces overflows the stack of tiktoken's pattern matcher.
            pieces = unspell(self.split(text)).to_texts()
            return [id_ for piece in pieces for id_ in self._unsplit.encode_ordinary(piece)]

    def decode(self, ids: Ids) -> str:
        return decode_around(ids.tolist(), self.spec.added_tokens, self._decode)

    def _decode(self, ids: list[int]) -> str:
        """An id in a hole has no text, as in tokenizers."""
        pieces = self.spec.model.pieces
        return self.encoding.decode([id_ for id_ in ids if id_ < len(pieces) and pieces[id_]])

    def normalize(self, text: str) -> str:
        return self._front.normalize(text) if self.spec.normalizers else text

    def split(self, normalized: str) -> list[str]:
        return self._front.split(normalized)
