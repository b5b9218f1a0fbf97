"""A text on its way to the model: after the normalizer, and after the splitter."""

from tokwright.byte_alphabet import unspell
from tokwright.engines.reference import reference_engine, stage_engine
from tokwright.engines.reference.library import ReferenceEngine
from tokwright.inspection.results import Stages
from tokwright.models import Ranks, SentencePiece
from tokwright.remembering import once_per_object
from tokwright.tokenizer import Tokenizer


def text_stages(tokenizer: Tokenizer, text: str) -> Stages:
    """Added tokens play no part."""
    engine = stages_of(tokenizer)
    normalized = engine.normalize(text)
    texts = words = engine.split(normalized)
    if tokenizer.spec.byte_level:
        texts = [word.decode(errors="backslashreplace") for word in unspell(words).to_bytes()]
    return Stages(normalized, words, texts)


@once_per_object
def stages_of(tokenizer: Tokenizer) -> ReferenceEngine:
    """An engine for `normalize` and `split`."""
    spec = tokenizer.spec
    if isinstance(spec.model, Ranks | SentencePiece):
        return reference_engine(spec)
    return stage_engine(spec.normalizers, spec.splitters)
