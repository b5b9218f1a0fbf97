"""Where llama.cpp or tiktoken only comes near the pipeline that a file stands for.

We read such a file with the true pipeline, so reading it back cannot show these differences.
They are found by imitating the target's library; llama.cpp need not be installed.
"""

import unicodedata
from dataclasses import replace
from functools import cache
from itertools import pairwise

from tokwright.conversion.causes import (
    ALWAYS_LOWERCASED,
    APPROXIMATE_NORMALIZER,
    APPROXIMATE_PATTERN,
    UNMATCHED_TOKENS,
)
from tokwright.engines.engine import Engine
from tokwright.engines.reference import reference_engine
from tokwright.engines.reference.with_tokenizers import TokenizersEngine
from tokwright.formats import patterns
from tokwright.models import WordPiece
from tokwright.spec import Spec

_ANY_LENGTH = 1 << 30


def imitation(spec: Spec, target: str) -> tuple[str, Engine] | None:
    """For a Spec that was read back: why the library gives other ids, and an engine that does."""
    if target == "tiktoken":
        return _tiktoken(spec)
    return _llama_cpp(spec) if target == "gguf" else None


def _tiktoken(spec: Spec) -> tuple[str, Engine] | None:
    """It can match added tokens as special ones, but takes any that fits, and strips nothing."""
    names = sorted(token.content for token in spec.added_tokens)
    starts = {name for name, following in pairwise(names) if following.startswith(name)}
    matched = tuple(
        token
        for token in spec.added_tokens
        if token.special
        or not (token.content in starts or token.lstrip or token.rstrip or token.single_word)
    )
    if matched == spec.added_tokens:
        return None
    return UNMATCHED_TOKENS, reference_engine(replace(spec, added_tokens=matched))


def _llama_cpp(spec: Spec) -> tuple[str, Engine] | None:
    if isinstance(spec.model, WordPiece):
        (step,) = spec.normalizers
        uncased = step["lowercase"] and step["strip_accents"]
        rough = replace(
            spec,
            model=replace(spec.model, max_word_length=_ANY_LENGTH),
            normalizers=({**step, "lowercase": False, "strip_accents": False},),
        )
        return APPROXIMATE_NORMALIZER if uncased else ALWAYS_LOWERCASED, _Folding(rough)
    if spec.byte_level and patterns.patterns_of(spec) in ((patterns.O200K,), (patterns.TEKKEN,)):
        splitters = patterns.byte_level_splitters(
            patterns.with_ascii_case(*patterns.patterns_of(spec))
        )
        return APPROXIMATE_PATTERN, reference_engine(replace(spec, splitters=splitters))
    return None


class _Folding(TokenizersEngine):
    def encode_texts(self, texts: list[str], parse_special: bool) -> list[list[int]]:
        return super().encode_texts(["".join(map(_folded, text)) for text in texts], parse_special)


@cache
def _folded(character: str) -> str:
    """Of a character's decomposition, even a Hangul syllable's, only the first part is kept."""
    if character in "\v\f\x85":
        return " "
    return unicodedata.normalize("NFD", character)[0].lower()[0]
