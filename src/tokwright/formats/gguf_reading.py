"""From a GGUF file's keys to a Spec that gives the ids that llama.cpp gives."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokwright.byte_alphabet import ALPHABET, spell
from tokwright.errors import TokwrightError, UnsupportedError, VocabularyError
from tokwright.formats.gguf_keys import CHAT_TEMPLATE, PREFIX, ROLE_KEYS, Keys
from tokwright.formats.gguf_patterns import pre_named
from tokwright.formats.patterns import byte_level_splitters, literal
from tokwright.formats.sentencepiece_translation import decoders, replace_step
from tokwright.formats.tokenizer_json import merge_ids
from tokwright.models import Bpe, PieceKind, SentencePiece, WordPiece
from tokwright.spec import (
    SPACE_MARK,
    AddedToken,
    Spec,
    Step,
    byte_level_step,
    split_step,
    template_steps,
)

_log = logging.getLogger(__name__)

# For gpt2 llama.cpp has 11 as BOS and EOS, which is a comma in most vocabularies: a placeholder.
_DEFAULT_ROLES = {
    "llama": {"unk": 0, "bos": 1, "eos": 2},
    "t5": {"pad": 0, "eos": 1, "unk": 2},
    "bert": {"pad": 0, "unk": 100, "bos": 101, "sep": 102, "mask": 103},
    "gpt2": {},
    "gemma4": {},
}
_ADDED_KINDS = (PieceKind.CONTROL, PieceKind.UNKNOWN, PieceKind.USER_DEFINED)
_NO_NUMBERS: NDArray[Any] = np.empty(0)


@dataclass(frozen=True)
class _Tokens:
    pieces: list[str]
    ids: dict[str, int]
    kinds: NDArray[np.uint8]
    roles: dict[str, int]


def spec_from(keys: Keys) -> Spec:
    kind = keys.setting("model", "none")
    if kind in ("none", "no_vocab"):
        raise TokwrightError(
            "This GGUF file holds no vocabulary. Of a split model, name the first part."
        )
    if kind not in _DEFAULT_ROLES:
        raise UnsupportedError(
            f"GGUF vocabularies of the kind {kind!r} cannot be read. "
            "Put llama.cpp: before the path to run this one through llama.cpp."
        )
    tokens = _tokens(keys, _DEFAULT_ROLES[kind])
    build = {"gpt2": _byte_level, "gemma4": _marked_bpe, "bert": _wordpiece}
    spec = build.get(kind, _sentencepiece)(keys, tokens)
    roles = {role: str(spec.pieces[id_]) for role, id_ in tokens.roles.items()}
    if kind == "bert" and "bos" in roles:
        roles["cls"] = roles.pop("bos")
    return replace(spec, roles=roles, chat_template=keys.typed(CHAT_TEMPLATE, "") or None)


def _tokens(keys: Keys, default_roles: Mapping[str, int]) -> _Tokens:
    listed: list[str] = keys.setting("tokens", [])
    pieces = [piece or f"[EMPTY_{id_}]" for id_, piece in enumerate(listed)]
    if not pieces:
        raise VocabularyError("This GGUF file lists no tokens. Convert the model again.")
    roles = {
        role: keys.setting(key, default_roles.get(role, -1)) for role, key in ROLE_KEYS.items()
    }
    kinds = _numbers(keys, "token_type", len(pieces), PieceKind.NORMAL)
    known = np.where(np.isin(kinds, list(PieceKind)), kinds, PieceKind.NORMAL).astype(np.uint8)
    held = {role: id_ for role, id_ in roles.items() if 0 <= id_ < len(pieces)}
    return _Tokens(pieces, _ids(pieces), known, held)


def _ids(pieces: list[str]) -> dict[str, int]:
    ids = dict(zip(pieces, range(len(pieces)), strict=True))
    if len(ids) < len(pieces):
        piece = Counter(pieces).most_common(1)[0][0]
        raise VocabularyError(f"The token {piece!r} has more than one id. Rename one of them.")
    return ids


def _numbers(keys: Keys, name: str, count: int, default: int) -> NDArray[Any]:
    numbers = keys.setting(name, _NO_NUMBERS) if PREFIX + name in keys else np.full(count, default)
    if len(numbers) < count:
        raise VocabularyError(
            f"{name} has {len(numbers)} entries for {count} tokens. Convert the model again."
        )
    return numbers[:count]


def _added(keys: Keys, tokens: _Tokens) -> tuple[AddedToken, ...]:
    """The file does not say which tokens strip spaces: llama.cpp goes by the model's name."""
    name = keys.typed("general.name", "").lower()
    phi = "phi-3" in name or "phi3" in name
    jina = keys.setting("pre", "").startswith("jina-v2")
    mask = "<mask>" if jina else "[MASK]" if "modern-bert" in name else None
    return tuple(
        AddedToken(
            id_,
            tokens.pieces[id_],
            special=bool(tokens.kinds[id_] != PieceKind.USER_DEFINED),
            lstrip=tokens.pieces[id_] == mask,
            rstrip=phi and tokens.pieces[id_] not in ("<unk>", "<s>", "<|endoftext|>"),
        )
        for id_ in np.flatnonzero(np.isin(tokens.kinds, _ADDED_KINDS)).tolist()
    )


def _framing(keys: Keys, tokens: _Tokens, *, bos: bool, eos: bool) -> dict[str, Any]:
    """A Spec's added tokens and template, given whether BOS and EOS are added by default."""
    before = ["bos"] * keys.setting("add_bos_token", bos)
    after = ["eos"] * keys.setting("add_eos_token", eos)
    template = template_steps(_in_roles(tokens, before), _in_roles(tokens, after))
    return {"added_tokens": _added(keys, tokens), "post_processors": template}


def _in_roles(tokens: _Tokens, roles: list[str]) -> list[AddedToken]:
    ids = [tokens.roles[role] for role in roles if role in tokens.roles]
    return [AddedToken(id_, tokens.pieces[id_]) for id_ in ids]


def _bpe(keys: Keys, tokens: _Tokens, **flags: Any) -> Bpe:
    """Added tokens at the end of the list stay out of the model, as in the source's own file."""
    if PREFIX + "merges" not in keys:
        raise VocabularyError("This GGUF file lacks its merges. Convert the model again.")
    listed: list[str] = keys.setting("merges", [])
    # Of a merge that is listed twice, llama.cpp keeps the first rank.
    merges = merge_ids(list(dict.fromkeys(listed)), tokens.ids)
    ordinary = np.flatnonzero(~np.isin(tokens.kinds, _ADDED_KINDS))
    size = max(int(ordinary.max(initial=0)), int(merges.max(initial=0))) + 1
    return Bpe(tokens.pieces[:size], merges, **flags)


def _byte_level(keys: Keys, tokens: _Tokens) -> Spec:
    if not (name := keys.setting("pre", "")):
        _log.warning(
            "This GGUF file does not name its split pattern, so it gets llama.cpp's default one. "
            "Its ids may differ from those that the model was trained on."
        )
    pre = pre_named(name or "default")
    framing = _framing(keys, tokens, bos=pre.adds_bos, eos=False)
    return Spec(
        _bpe(keys, tokens, ignore_merges=pre.ignore_merges),
        splitters=byte_level_splitters(*pre.patterns),
        decoders=(*_respellings(framing["added_tokens"]), byte_level_step()),
        **framing,
    )


def _respellings(added: Sequence[AddedToken]) -> Iterator[Step]:
    """An added token such as `ö` is text, but tokenizers would decode it as the byte it spells."""
    for name in (token.content for token in added):
        if not name.isascii() and set(name) <= set(ALPHABET):
            yield replace_step(rf"\A{literal(name)}\z", spell(name.encode()), "Regex")


def _marked_bpe(keys: Keys, tokens: _Tokens) -> Spec:
    return Spec(
        _bpe(keys, tokens, byte_fallback=True),
        normalizers=(replace_step(" ", SPACE_MARK),),
        splitters=(split_step(r"\n+"),),
        decoders=decoders(dummy_prefix=False),
        **_framing(keys, tokens, bos=True, eos=False),
    )


def _sentencepiece(keys: Keys, tokens: _Tokens) -> Spec:
    from tokwright.formats.sentencepiece_model import check

    bpe = keys.setting("model", "") == "llama"
    fallback = bpe and bool(np.any(tokens.kinds == PieceKind.BYTE))
    collapses = not bpe and keys.setting("remove_extra_whitespaces", False)
    model = SentencePiece(
        "bpe" if bpe else "unigram",
        tokens.pieces,
        _numbers(keys, "scores", len(tokens.pieces), 0).astype(np.float32),
        _piece_kinds(tokens, fallback),
        byte_fallback=fallback,
        charsmap=b"" if bpe else keys.setting("precompiled_charsmap", _NO_NUMBERS).tobytes(),
        add_dummy_prefix=keys.setting("add_space_prefix", bpe) or collapses,
        remove_extra_whitespaces=collapses,
    )
    check(model)
    return Spec(model, **_framing(keys, tokens, bos=bpe, eos=not bpe))


def _piece_kinds(tokens: _Tokens, fallback: bool) -> NDArray[np.uint8]:
    """llama.cpp cuts the text at user-defined tokens, so they are added tokens instead."""
    kinds = tokens.kinds.copy()
    kinds[kinds == PieceKind.USER_DEFINED] = PieceKind.NORMAL
    kinds[kinds == PieceKind.UNKNOWN] = PieceKind.CONTROL
    if not fallback:
        kinds[kinds == PieceKind.BYTE] = PieceKind.UNUSED
    if "unk" in tokens.roles:
        kinds[tokens.roles["unk"]] = PieceKind.UNKNOWN
    return kinds


def _wordpiece(keys: Keys, tokens: _Tokens) -> Spec:
    ordinary = (tokens.kinds == PieceKind.NORMAL).tolist()
    pieces = [
        _as_wordpiece(piece) if respelled else piece
        for piece, respelled in zip(tokens.pieces, ordinary, strict=True)
    ]
    tokens = replace(tokens, pieces=pieces, ids=_ids(pieces))
    if "unk" not in tokens.roles:
        raise VocabularyError("This GGUF file names no unknown token. Convert the model again.")
    lowercase = keys.setting("normalizer.lowercase", True)
    normalizer = {
        "type": "BertNormalizer",
        "clean_text": True,
        "handle_chinese_chars": True,
        "strip_accents": keys.setting("normalizer.strip_accents", lowercase),
        "lowercase": lowercase,
    }
    return Spec(
        WordPiece(pieces, pieces[tokens.roles["unk"]]),
        normalizers=(normalizer,),
        splitters=({"type": "BertPreTokenizer"},),
        post_processors=template_steps(_in_roles(tokens, ["bos"]), _in_roles(tokens, ["sep"])),
        decoders=({"type": "WordPiece", "prefix": "##", "cleanup": False},),
        added_tokens=_added(keys, tokens),
    )


def _as_wordpiece(piece: str) -> str:
    """GGUF marks the pieces that start a word, not the others. `[unused0]` is left unmarked."""
    if piece.startswith(SPACE_MARK) and len(piece) > 1:
        return piece[1:]
    return piece if piece.startswith("[") and piece.endswith("]") else f"##{piece}"
