"""Where llama.cpp only comes near the pipeline that a GGUF file stands for.

Such a file is read with the true pipeline, so reading it back cannot show these differences.
They are found by imitating llama.cpp, which need not be installed.
"""

import unicodedata
from dataclasses import replace
from functools import cache

from tokwright.conversion.causes import (
    ALWAYS_LOWERCASED,
    APPROXIMATE_NORMALIZER,
    APPROXIMATE_PATTERN,
)
from tokwright.engines.engine import Engine
from tokwright.engines.reference import reference_engine
from tokwright.engines.reference.with_tokenizers import TokenizersEngine
from tokwright.formats import patterns
from tokwright.models import WordPiece
from tokwright.spec import Spec

_ANY_LENGTH = 1 << 30


def imitation(spec: Spec) -> tuple[str, Engine] | None:
    """For a Spec read from GGUF: why llama.cpp gives other ids, and an engine that gives them."""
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
