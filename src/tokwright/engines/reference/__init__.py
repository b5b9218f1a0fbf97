"""The libraries that own the formats, and so define the right ids."""

from collections.abc import Sequence

from tokwright.engines.reference.library import ReferenceEngine
from tokwright.models import Ranks, SentencePiece, WordLevel
from tokwright.spec import Spec, Step


def reference_engine(spec: Spec) -> ReferenceEngine:
    if isinstance(spec.model, Ranks):
        from tokwright.engines.reference.with_tiktoken import TiktokenEngine

        return TiktokenEngine(spec)
    if isinstance(spec.model, SentencePiece):
        from tokwright.engines.reference.with_sentencepiece import SentencePieceEngine

        return SentencePieceEngine(spec)
    from tokwright.engines.reference.with_tokenizers import TokenizersEngine

    return TokenizersEngine(spec)


def stage_engine(normalizers: Sequence[Step], splitters: Sequence[Step]) -> ReferenceEngine:
    """An engine for `normalize` and `split` alone, which starts at once: it has no vocabulary."""
    return reference_engine(Spec(WordLevel(["?"], "?"), tuple(normalizers), tuple(splitters)))
