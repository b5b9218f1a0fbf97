"""From a Spec to the keys of a GGUF file.

What llama.cpp has no model for is refused. Where it only comes close, as in leaving out NFC, the
keys are still written: reading them back shows the difference.
"""

from typing import Any

import numpy as np

from tokwright.errors import UnsupportedError
from tokwright.formats.gguf_keys import CHAT_TEMPLATE, PREFIX, ROLE_KEYS
from tokwright.formats.gguf_patterns import pre_name
from tokwright.formats.sentencepiece_translation import as_sentencepiece
from tokwright.formats.translation import as_tokenizers
from tokwright.models import Bpe, PieceKind, Ranks, SentencePiece, WordPiece
from tokwright.spec import SPACE_MARK, Spec

Settings = dict[str, Any]


def keys_from(spec: Spec) -> dict[str, Any]:
    if isinstance(spec.model, WordPiece):
        settings = _wordpiece(spec, spec.model)
    elif spec.byte_level:
        settings = _byte_level(as_tokenizers(spec) if isinstance(spec.model, Ranks) else spec)
    else:
        settings = _sentencepiece(as_sentencepiece(spec))
    if len(set(settings["tokens"])) < len(settings["tokens"]):
        raise _refusal("two tokens of the same spelling")
    settings = _roles(spec) | settings
    keys = {PREFIX + name: value for name, value in settings.items()}
    return keys | ({CHAT_TEMPLATE: spec.chat_template} if spec.chat_template else {})


def _refusal(what: str) -> UnsupportedError:
    return UnsupportedError(f"GGUF cannot hold {what}.")


def _roles(spec: Spec) -> Settings:
    """llama.cpp's template is its BOS and its EOS, so the Spec's template decides those two."""
    before, after = spec.template
    if len(before) > 1 or len(after) > 1:
        raise _refusal("a template that adds several tokens at one end of the text")
    ids = {role: spec.role_id(role) for role in ROLE_KEYS}
    if spec.unk_id is not None:
        ids["unk"] = spec.unk_id
    if before:
        ids["bos"] = before[0]
    if after:
        ids["sep" if isinstance(spec.model, WordPiece) else "eos"] = after[0]
    settings = {ROLE_KEYS[role]: id_ for role, id_ in ids.items() if id_ is not None}
    return settings | {"add_bos_token": bool(before), "add_eos_token": bool(after)}


def _tokens(spec: Spec) -> Settings:
    """Every id needs a token of its own, so each hole gets an unused one."""
    kinds = np.array([PieceKind.NORMAL if piece else PieceKind.UNUSED for piece in spec.pieces])
    for token in spec.added_tokens:
        kinds[token.id] = PieceKind.CONTROL if token.special else PieceKind.USER_DEFINED
    if isinstance(spec.model, SentencePiece):
        marked = np.flatnonzero(spec.model.kinds != PieceKind.NORMAL)
        kinds[marked] = spec.model.kinds[marked]
    pieces = [piece or f"[PAD{id_}]" for id_, piece in enumerate(spec.pieces)]
    return {"tokens": pieces, "token_type": kinds.tolist()}


def _byte_level(spec: Spec) -> Settings:
    model = spec.model
    if not isinstance(model, Bpe) or model.continuing_prefix or model.word_suffix:
        raise _refusal("a byte-level model other than plain BPE")
    if others := [step["type"] for step in spec.normalizers if step["type"] != "NFC"]:
        raise _refusal(f"the normalizer {others[0]} for byte-level BPE")
    if not len(model.merges):
        raise _refusal("a BPE model without merges")
    pieces = model.pieces
    return _tokens(spec) | {
        "model": "gpt2",
        "pre": pre_name(spec, model.ignore_merges),
        "merges": [f"{pieces[left]} {pieces[right]}" for left, right, _ in model.merges.tolist()],
    }


def _sentencepiece(spec: Spec) -> Settings:
    model = spec.model
    assert isinstance(model, SentencePiece)
    if model.algorithm not in ("bpe", "unigram"):
        raise _refusal(f"a SentencePiece model of the type {model.algorithm}")
    if model.whitespace_as_suffix or not model.escape_whitespaces:
        raise _refusal("a SentencePiece model that does not write a space as a leading ▁")
    if model.algorithm == "bpe" and not model.byte_fallback:
        raise _refusal("SentencePiece BPE without byte fallback: llama.cpp stops at unknown text")
    settings: Settings = _tokens(spec) | {
        "model": "llama" if model.algorithm == "bpe" else "t5",
        "pre": "default",
        "scores": np.pad(model.scores, (0, spec.size - len(model.scores))).tolist(),
        "add_space_prefix": model.add_dummy_prefix,
        "remove_extra_whitespaces": model.remove_extra_whitespaces,
    }
    if not model.add_dummy_prefix:
        # llama.cpp looks for user-defined pieces before it turns spaces into marks.
        for id_ in np.flatnonzero(model.kinds == PieceKind.USER_DEFINED):
            settings["tokens"][id_] = settings["tokens"][id_].replace(SPACE_MARK, " ")
    return settings | ({"precompiled_charsmap": model.charsmap} if model.charsmap else {})


def _wordpiece(spec: Spec, model: WordPiece) -> Settings:
    normalizer = spec.normalizers[0] if spec.normalizers else {}
    steps = [step["type"] for step in (*spec.normalizers, *spec.splitters)]
    if steps not in (["BertNormalizer", "BertPreTokenizer"], ["BertPreTokenizer"]):
        raise _refusal("WordPiece with any normalizer or splitter but BERT's")
    if not model.continuing_prefix:
        raise _refusal("WordPiece without a prefix such as ##")
    settings = _tokens(spec)
    prefix = model.continuing_prefix
    for id_, piece in enumerate(settings["tokens"]):
        if settings["token_type"][id_] == PieceKind.NORMAL:
            continues = piece.startswith(prefix) and piece != prefix
            settings["tokens"][id_] = piece[len(prefix) :] if continues else SPACE_MARK + piece
    lowercase, strips = normalizer.get("lowercase", False), normalizer.get("strip_accents")
    return settings | {
        "model": "bert",
        "pre": "default",
        "token_type_count": 2,
        "normalizer.lowercase": lowercase,
        "normalizer.strip_accents": lowercase if strips is None else strips,
    }
