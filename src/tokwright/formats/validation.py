"""Refusing a Spec that contradicts itself, so that no engine or kernel ever sees one."""

from collections import Counter
from dataclasses import fields
from typing import Any

import msgspec
import numpy as np

from tokwright.byte_alphabet import ALPHABET
from tokwright.errors import TokwrightError, VocabularyError
from tokwright.formats.files import parsing
from tokwright.formats.steps import check_steps, template_ids
from tokwright.formats.tokenizer_json import check_id_range
from tokwright.models import Bpe, Model, PieceKind, Ranks, SentencePiece, Unigram
from tokwright.spec import Spec

MAX_TOKEN_LENGTH = 1 << 14
"""In characters. The longest published tokens have a few hundred."""
MAX_ADDED_TOKENS = 1 << 19

_AGAIN = "Download or save the file again."
_ARRAYS = ("pieces", "merges", "scores", "kinds", "charsmap")
_UTF8_BYTES = (*range(0xC0), *range(0xC2, 0xF5))


def validate(spec: Spec, *, model: bool = True) -> None:
    """Raise a `TokwrightError` unless the Spec is sound. `model=False` trusts its model."""
    with parsing("tokenizer"):
        check_steps(spec)
        if model:
            _check_model(spec.model)
        _check_added_tokens(spec)
        _check_pipeline(spec)


def _check_model(model: Model) -> None:
    for field in fields(model):
        if field.name not in _ARRAYS:
            msgspec.convert(getattr(model, field.name), field.type)
    check_id_range(0, len(model.pieces) - 1)
    _check_lengths(max(map(len, filter(None, model.pieces)), default=0))
    _check_ids(list(getattr(model, "aliases", {}).values()), len(model.pieces), "The vocabulary")
    if isinstance(model, Bpe):
        _check_ids(model.merges, len(model.pieces), "A merge")
    if isinstance(model, Unigram | SentencePiece):
        _check_scores(model)
    if isinstance(model, Ranks):
        _check_ranks(model)


def _check_lengths(longest: int) -> None:
    if longest > MAX_TOKEN_LENGTH:
        raise VocabularyError(f"A token has {longest} characters. The limit is {MAX_TOKEN_LENGTH}.")


def _check_ids(ids: Any, size: int, holder: str) -> None:
    for id_ in (np.min(ids), np.max(ids)) if len(ids) else ():
        if not 0 <= id_ < size:
            raise VocabularyError(
                f"{holder} has the id {id_}, and ids run from 0 to {size - 1}. {_AGAIN}"
            )


def _check_scores(model: Unigram | SentencePiece) -> None:
    if model.scores.shape != (len(model.pieces),) or not np.isfinite(model.scores).all():
        raise VocabularyError(f"Not every piece has a finite score. {_AGAIN}")
    if isinstance(model, Unigram):
        if not all(model.pieces) and None in model.pieces:
            raise VocabularyError(f"A Unigram vocabulary cannot have a hole. {_AGAIN}")
        _check_ids([model.unk_id or 0], len(model.pieces), "The unknown token")
        return
    from tokwright.formats import sentencepiece_model

    if model.kinds.shape != model.scores.shape or not np.isin(model.kinds, list(PieceKind)).all():
        raise VocabularyError(f"Not every piece has a known kind. {_AGAIN}")
    sentencepiece_model.check(model)


def _check_ranks(model: Ranks) -> None:
    distinct = set(model.pieces)
    holes = model.pieces.count(None) if None in distinct else 0
    if len(distinct) - bool(holes) + holes < len(model.pieces):
        piece = Counter(filter(None, model.pieces)).most_common(1)[0][0]
        raise VocabularyError(f"The token {piece!r} has more than one rank. {_AGAIN}")
    lacking = [byte for byte in _UTF8_BYTES if ALPHABET[byte] not in distinct]
    if lacking:
        raise VocabularyError(
            f"Ranks need a token for each byte that text can hold, and {len(lacking)} have none, "
            f"such as 0x{lacking[0]:02X}."
        )


def _check_added_tokens(spec: Spec) -> None:
    tokens = spec.added_tokens
    if len(tokens) > MAX_ADDED_TOKENS:
        raise VocabularyError(
            f"There are {len(tokens)} added tokens; the limit is {MAX_ADDED_TOKENS}."
        )
    if not tokens:
        return
    ids = [token.id for token in tokens]
    check_id_range(min(ids), max(ids))
    _check_lengths(max(len(token.content) for token in tokens))
    if not all(token.content for token in tokens):
        raise VocabularyError("An added token is empty. Remove it, or give it a spelling.")


def _check_pipeline(spec: Spec) -> None:
    for id_ in template_ids(spec):
        _check_ids([id_], spec.size, "The post-processor")
    kinds = [step["type"] for step in spec.splitters]
    if isinstance(spec.model, Ranks) and (
        kinds != ["Split", "ByteLevel"] or "Regex" not in spec.splitters[0]["pattern"]
    ):
        raise TokwrightError("Ranks need exactly one split pattern, and then the byte alphabet.")
