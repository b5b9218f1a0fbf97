"""Training through the sentencepiece library."""

import io
import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import sentencepiece
from sentencepiece.sentencepiece_model_pb2 import NormalizerSpec

from tokwright.batch import TextBatch
from tokwright.errors import TokwrightError
from tokwright.formats import sentencepiece_model
from tokwright.models import PieceKind, SentencePiece
from tokwright.spec import Spec
from tokwright.threads import thread_count
from tokwright.training.design import BYTE_PIECE_CHARACTERS, Design
from tokwright.training.intake import Intake
from tokwright.training.renumbering import with_model
from tokwright.training.vocabularies import check_room

_SENTENCE_LENGTH = 30_000
"""Its BPE trainer ends the process on a word of 65,536 characters."""
_RESERVED = "▅"
"""It skips any sentence that holds this character."""
_SEEDS_PER_ENTRY = 5
_SHRINKING = 0.5
"""Its defaults, a million seed pieces cut by a quarter each round, compress no better."""
_ALPHABET_ERROR = re.compile(r"smaller than required_chars\. \d+ vs (\d+)")


def lowercasing_charsmap() -> bytes:
    """A map that only lowers letters. The library's own also applies NFKC."""
    letters = (chr(point) for point in range(sys.maxunicode + 1))
    lowered = [(letter, letter.lower()) for letter in letters if letter != letter.lower()]
    sentencepiece.set_min_log_level(2)
    normalizer = sentencepiece.SentencePieceNormalizer(norm_map=lowered)
    return bytes(
        NormalizerSpec.FromString(normalizer.serialized_normalizer_spec()).precompiled_charsmap
    )


def sentences(batches: Iterable[TextBatch]) -> Iterator[str]:
    """The documents, cut only where the library would otherwise skip them or fail."""
    for batch in batches:
        for document in batch.to_texts():
            for text in document.split(_RESERVED):
                start = 0
                while len(text) - start > _SENTENCE_LENGTH:
                    limit = start + _SENTENCE_LENGTH
                    end = text.rfind("\n", start, limit) + 1 or text.rfind(" ", start, limit) + 1
                    yield text[start : end or limit]
                    start = end or limit
                yield text[start:]


def learn_sentencepiece(blank: Spec, design: Design, size: int, intake: Intake) -> Spec:
    """`blank` holds the settings, and a model of nothing but the special tokens."""
    model = blank.model
    assert isinstance(model, SentencePiece)
    written = io.BytesIO()
    try:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=sentences(intake.sample("text")),
            model_writer=written,
            vocab_size=size,
            hard_vocab_limit=False,
            seed_sentencepiece_size=_SEEDS_PER_ENTRY * size,
            shrinking_factor=_SHRINKING,
            character_coverage=design.character_coverage,
            max_sentencepiece_length=design.max_token_length or 16,
            max_sentence_length=4 * _SENTENCE_LENGTH,
            allow_whitespace_only_pieces=True,
            num_threads=thread_count(intake.machines.threads),
            minloglevel=2,
            **_settings(model),
        )
    except (RuntimeError, ValueError) as error:
        if match := _ALPHABET_ERROR.search(str(error)):
            specials = len(model.pieces)
            check_room(size, specials, int(match[1]) - specials, "characters and bytes")
        if "sentences_.empty" in str(error):
            raise TokwrightError(
                "There is nothing to learn from but line ends. Add text."
            ) from error
        raise TokwrightError(f"The sentencepiece library cannot train on this: {error}") from error
    return with_model(blank, sentencepiece_model.read(written.getvalue()).model)


def _settings(model: SentencePiece) -> dict[str, Any]:
    def of_kind(kind: PieceKind) -> list[str | None]:
        return [model.pieces[id_] for id_ in np.flatnonzero(model.kinds == kind).tolist()]

    [unknown] = of_kind(PieceKind.UNKNOWN)
    normalizer = NormalizerSpec()
    normalizer.name = "user_defined" if model.charsmap else "identity"
    normalizer.precompiled_charsmap = model.charsmap
    normalizer.add_dummy_prefix = model.add_dummy_prefix
    normalizer.remove_extra_whitespaces = model.remove_extra_whitespaces
    spells_bytes = model.byte_fallback and model.algorithm == "unigram"
    return {
        "required_chars": BYTE_PIECE_CHARACTERS if spells_bytes else "",
        "model_type": model.algorithm,
        "byte_fallback": model.byte_fallback,
        "normalizer": _Serialized(normalizer.SerializeToString()),
        "unk_piece": unknown,
        "unk_id": model.pieces.index(unknown),
        "bos_id": -1,
        "eos_id": -1,
        "control_symbols": of_kind(PieceKind.CONTROL),
        "user_defined_symbols": of_kind(PieceKind.USER_DEFINED),
    }


class _Serialized:
    """The trainer takes a normalizer as any object that can give its settings."""

    def __init__(self, settings: bytes) -> None:
        self.serialized_normalizer_spec = lambda: settings
