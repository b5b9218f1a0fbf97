"""The libraries that own the formats, and so define the right ids."""

from tokwright.engines.reference.library import ReferenceEngine
from tokwright.models import Ranks, SentencePiece
from tokwright.spec import Spec


def reference_engine(spec: Spec) -> ReferenceEngine:
    if isinstance(spec.model, Ranks):
        from tokwright.engines.reference.with_tiktoken import TiktokenEngine

        return TiktokenEngine(spec)
    if isinstance(spec.model, SentencePiece):
        from tokwright.engines.reference.with_sentencepiece import SentencePieceEngine

        return SentencePieceEngine(spec)
    from tokwright.engines.reference.with_tokenizers import TokenizersEngine

    return TokenizersEngine(spec)
