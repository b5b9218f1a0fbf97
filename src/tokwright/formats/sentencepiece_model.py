"""The .model file of the sentencepiece library: one protocol buffer."""

import struct
from collections import Counter
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from google.protobuf.message import DecodeError
from sentencepiece.sentencepiece_model_pb2 import ModelProto

from tokwright.byte_alphabet import FALLBACK_PIECES
from tokwright.errors import TokwrightError, UnsupportedError, VocabularyError
from tokwright.formats.tokenizer_json import MAX_IDS
from tokwright.models import PieceKind, SentencePiece
from tokwright.spec import AddedToken, Spec, template_steps

# In the order of their numbers in the file, from 1.
_ALGORITHMS: tuple[Literal["unigram", "bpe", "word", "char"], ...] = (
    "unigram",
    "bpe",
    "word",
    "char",
)
_ROLES = ("unk", "bos", "eos", "pad")
_SPECIAL_KINDS = (PieceKind.UNKNOWN, PieceKind.CONTROL)
_SCORE_AND_KIND = struct.Struct("<BfBB")
_NOT_WHOLE = "This is not a whole SentencePiece model. Download or save it again."


def read(data: bytes) -> Spec:
    try:
        file = ModelProto.FromString(data)
    except (DecodeError, UnicodeDecodeError) as error:
        raise TokwrightError(_NOT_WHOLE) from error
    # The settings follow the pieces, so a file that was cut between two pieces lacks them.
    if not file.HasField("trainer_spec") or not file.HasField("normalizer_spec"):
        raise TokwrightError(_NOT_WHOLE)
    if len(file.pieces) > MAX_IDS:
        raise VocabularyError(f"The model has {len(file.pieces)} pieces. The limit is {MAX_IDS}.")
    trainer, normalizer = file.trainer_spec, file.normalizer_spec
    pieces, scores, kinds = [], [], []
    for entry in file.pieces:
        pieces.append(entry.piece)
        scores.append(entry.score)
        kinds.append(entry.type)
    model = SentencePiece(
        _ALGORITHMS[trainer.model_type - 1],
        pieces,
        np.array(scores, np.float32),
        np.array(kinds, np.uint8),
        byte_fallback=trainer.byte_fallback,
        charsmap=normalizer.precompiled_charsmap,
        add_dummy_prefix=normalizer.add_dummy_prefix,
        remove_extra_whitespaces=normalizer.remove_extra_whitespaces,
        escape_whitespaces=normalizer.escape_whitespaces,
        whitespace_as_suffix=trainer.treat_whitespace_as_suffix,
    )
    check(model)
    return as_spec(model, {role: getattr(trainer, f"{role}_piece") for role in _ROLES})


def as_spec(model: SentencePiece, roles: Mapping[str, str]) -> Spec:
    """A model with its control tokens, and those of the roles that it has a control token for.

    The file has no template. BPE models get a BOS, as Llama and Mistral use them; the others get
    whichever of BOS and EOS they have, as T5 and XLM-R do.
    """
    tokens = {
        str(model.pieces[id_]): AddedToken(id_, str(model.pieces[id_]))
        for id_ in np.flatnonzero(np.isin(model.kinds, _SPECIAL_KINDS)).tolist()
    }
    held = {role: piece for role, piece in roles.items() if piece in tokens}
    before = [tokens[held["bos"]]] if "bos" in held else []
    after = [tokens[held["eos"]]] if "eos" in held and model.algorithm != "bpe" else []
    return Spec(
        model,
        post_processors=template_steps(before, after),
        added_tokens=tuple(tokens.values()),
        roles=held,
    )


def check(model: SentencePiece) -> None:
    """Refuse what sentencepiece would, without the time that loading a model there takes."""
    if set(map(type, model.pieces)) != {str} or not all(model.pieces):
        raise VocabularyError(f"A piece is empty or is not UTF-8. {_NOT_WHOLE}")
    if len(set(model.pieces)) < len(model.pieces):
        piece = Counter(model.pieces).most_common(1)[0][0]
        raise VocabularyError(f"The piece {piece!r} has more than one id. Rename one of them.")
    if (unknowns := np.count_nonzero(model.kinds == PieceKind.UNKNOWN)) != 1:
        raise VocabularyError(f"The model has {unknowns} unknown pieces, and needs exactly one.")
    if not np.isfinite(model.scores).all():
        raise VocabularyError(f"A piece's score is not a finite number. {_NOT_WHOLE}")
    byte_ids = np.flatnonzero(model.kinds == PieceKind.BYTE).tolist()
    byte_pieces = {model.pieces[id_] for id_ in byte_ids}
    if byte_pieces != set(FALLBACK_PIECES if model.byte_fallback else ()):
        raise VocabularyError(
            f"The model has {len(byte_pieces)} byte pieces. With byte fallback it needs "
            "<0x00> to <0xFF>, and without it none."
        )
    if model.charsmap:
        _check_charsmap(model.charsmap)


def _check_charsmap(charsmap: bytes) -> None:
    """The map is a trie's size, the trie, and the replacements, each ended by a zero byte."""
    size = int.from_bytes(charsmap[:4], "little")
    if size % 1024 or not 0 < size < len(charsmap) - 4 or charsmap[-1]:
        raise VocabularyError("The character map is damaged. Download or save the file again.")


def write(spec: Spec) -> bytes:
    """The file for a Spec's model. Added tokens that are not among its pieces are not in it."""
    model = spec.model
    if not isinstance(model, SentencePiece):
        raise UnsupportedError(f"A SentencePiece file has no {type(model).__name__} model.")
    entries = map(_entry, model.pieces, model.scores.tolist(), model.kinds.tolist(), strict=True)
    settings = ModelProto(
        trainer_spec={
            "model_type": _ALGORITHMS.index(model.algorithm) + 1,
            "vocab_size": len(model.pieces),
            "byte_fallback": model.byte_fallback,
            "treat_whitespace_as_suffix": model.whitespace_as_suffix,
            **_role_settings(spec, model),
        },
        normalizer_spec={
            "name": "user_defined" if model.charsmap else "identity",
            "precompiled_charsmap": model.charsmap,
            "add_dummy_prefix": model.add_dummy_prefix,
            "remove_extra_whitespaces": model.remove_extra_whitespaces,
            "escape_whitespaces": model.escape_whitespaces,
        },
    )
    return b"".join([*entries, settings.SerializeToString()])


def _role_settings(spec: Spec, model: SentencePiece) -> dict[str, Any]:
    ids = {token.content: token.id for token in spec.added_tokens if token.id < len(model.pieces)}
    held = {role: ids.get(spec.roles.get(role, ""), -1) for role in _ROLES} | {"unk": spec.unk_id}
    settings: dict[str, Any] = {f"{role}_id": id_ for role, id_ in held.items()}
    return settings | {
        f"{role}_piece": model.pieces[id_]
        for role, id_ in held.items()
        if id_ is not None and id_ >= 0
    }


def _entry(piece: str | None, score: float, kind: int) -> bytes:
    """One piece as protobuf writes it. A message object for each takes several times as long."""
    text = (piece or "").encode()
    if len(text) > 118:  # The entry's length no longer fits in one byte.
        entry = {"piece": piece, "score": score, "type": kind}
        return bytes(ModelProto(pieces=[entry]).SerializeToString())
    tail = _SCORE_AND_KIND.pack(0x15, score, 0x18, kind)
    return b"\n%c\n%c%b%b" % (len(text) + 9, len(text), text, tail)
