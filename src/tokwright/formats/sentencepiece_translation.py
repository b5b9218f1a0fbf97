"""Between SentencePiece models and the pipelines of the tokenizers library.

Three differences are the libraries' own. tokenizers applies a character map by grapheme, not by
longest match. It adds up Unigram scores in double precision, so ties can fall the other way. And
it cannot tell a literal `▁` at the end of a text from a space.
"""

import base64
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokwright.byte_alphabet import FALLBACK_PIECES
from tokwright.errors import UnsupportedError
from tokwright.formats.patterns import literal
from tokwright.models import Bpe, PieceKind, SentencePiece, Unigram
from tokwright.spec import SPACE_MARK, Spec, Step, split_step

SPACE_RUN = " {2,}"
OUTER_SPACE = r"\A | \z"


def as_tokenizers(spec: Spec) -> Spec:
    """A SentencePiece Spec as one that tokenizer.json can hold."""
    model = spec.model
    if not isinstance(model, SentencePiece):
        return spec
    if model.algorithm == "word" or model.whitespace_as_suffix or not model.escape_whitespaces:
        raise UnsupportedError(
            "tokenizer.json cannot hold a SentencePiece model of whole words, or one that does not "
            "write a space as a leading ▁. Keep the .model file, or convert it to a pack."
        )
    spec = replace(spec, normalizers=_normalizers(model), decoders=decoders(model.add_dummy_prefix))
    if model.algorithm == "unigram":
        return _with_unigram(spec, model)
    return _with_bpe(spec, model)


def replace_step(old: str, new: str, kind: str = "String") -> Step:
    return {"type": "Replace", "pattern": {kind: old}, "content": new}


def _normalizers(model: SentencePiece) -> tuple[Step, ...]:
    """Metaspace cannot add the dummy prefix: it adds none to a text that starts with a space."""
    steps: list[Step] = []
    if model.charsmap:
        charsmap = base64.b64encode(model.charsmap).decode()
        steps.append({"type": "Precompiled", "precompiled_charsmap": charsmap})
    if model.remove_extra_whitespaces:
        steps += [replace_step(SPACE_RUN, " ", "Regex"), replace_step(OUTER_SPACE, "", "Regex")]
    if model.add_dummy_prefix:
        steps.append({"type": "Prepend", "prepend": SPACE_MARK})
    return (*steps, replace_step(" ", SPACE_MARK))


def decoders(dummy_prefix: bool) -> tuple[Step, ...]:
    """The steps that read `▁` and `<0xNN>` pieces back."""
    steps = (replace_step(SPACE_MARK, " "), {"type": "ByteFallback"}, {"type": "Fuse"})
    strip = {"type": "Strip", "content": " ", "start": 1, "stop": 0}
    return (*steps, strip) if dummy_prefix else steps


def _of_kind(model: SentencePiece, *kinds: PieceKind) -> dict[str, int]:
    ids = np.flatnonzero(np.isin(model.kinds, kinds)).tolist()
    return {str(model.pieces[id_]): id_ for id_ in ids}


def _with_unigram(spec: Spec, model: SentencePiece) -> Spec:
    scores = model.scores.astype(np.float64)
    lowest = scores[model.kinds == PieceKind.NORMAL].min(initial=-1)
    # tokenizers matches every piece, so these must lose to any other spelling of their text.
    for piece, id_ in _of_kind(model, PieceKind.BYTE, PieceKind.UNUSED).items():
        scores[id_] = lowest * (len(piece) + 1)
    for piece, id_ in _of_kind(model, PieceKind.USER_DEFINED).items():
        scores[id_] = 0.1 * (len(piece.encode()) - 1)
    matched = _of_kind(model, PieceKind.NORMAL, PieceKind.USER_DEFINED)
    by_word = SPACE_MARK in matched and not any(SPACE_MARK in piece[1:] for piece in matched)
    words = {
        "type": "Metaspace",
        "replacement": SPACE_MARK,
        "prepend_scheme": "never",
        "split": True,
    }
    unigram = Unigram(model.pieces, scores, spec.unk_id, model.byte_fallback)
    return replace(spec, model=unigram, splitters=(words,) if by_word else ())


def _with_bpe(spec: Spec, model: SentencePiece) -> Spec:
    """User-defined pieces are split off and looked up whole.

    As added tokens, they would give the text that follows them a dummy prefix of its own.
    """
    whole = sorted(_of_kind(model, PieceKind.USER_DEFINED), key=len, reverse=True)
    bpe = Bpe(
        model.pieces,
        _merges(model),
        model.pieces[spec.unk_id or 0],
        byte_fallback=model.byte_fallback,
        fuse_unk=True,
        ignore_merges=bool(whole),
    )
    pattern = "|".join(map(literal, whole))
    return replace(spec, model=bpe, splitters=(split_step(pattern),) if whole else ())


def _merges(model: SentencePiece) -> NDArray[np.int32]:
    """Every way to join two pieces into a third, best score first.

    Among equal scores sentencepiece takes the leftmost pair, so a run of spaces grows from its
    start. Putting the longer left part first does the same.
    """
    ids = _of_kind(model, PieceKind.NORMAL) if model.algorithm == "bpe" else {}
    scores = model.scores.tolist()
    ranked = sorted(
        (-scores[id_], -cut, ids[piece[:cut]], ids[piece[cut:]], id_)
        for piece, id_ in ids.items()
        for cut in range(1, len(piece))
        if piece[:cut] in ids and piece[cut:] in ids
    )
    return np.array([merge[2:] for merge in ranked], np.int32).reshape(-1, 3)


def as_sentencepiece(spec: Spec) -> Spec:
    """The nearest SentencePiece Spec to a Unigram or BPE pipeline that writes spaces as `▁`.

    Such pipelines treat spaces at the ends of a text in more ways than SentencePiece can.
    """
    model = spec.model
    if isinstance(model, SentencePiece):
        return spec
    steps = (*spec.normalizers, *spec.splitters)
    marked = any(SPACE_MARK in (step.get("replacement"), step.get("content")) for step in steps)
    if not isinstance(model, Unigram | Bpe) or not marked or spec.unk_id is None:
        raise UnsupportedError(
            "A SentencePiece model is Unigram or BPE, writes spaces as ▁ and has an unknown "
            "token. This tokenizer is not of that kind."
        )
    settings: dict[str, Any] = {"add_dummy_prefix": False, "remove_extra_whitespaces": False}
    for step in steps:
        settings |= _settings(step, "charsmap" in settings)
    kinds = _kinds(spec, model)
    translated = SentencePiece(
        "unigram" if isinstance(model, Unigram) else "bpe",
        [piece or f"[PAD{id_}]" for id_, piece in enumerate(model.pieces)],
        model.scores.astype(np.float32) if isinstance(model, Unigram) else _merge_scores(model),
        kinds,
        byte_fallback=PieceKind.BYTE in kinds,
        **settings,
    )
    return replace(spec, model=translated, normalizers=(), splitters=(), decoders=())


def _settings(step: Step, has_charsmap: bool) -> dict[str, Any]:
    """The SentencePiece settings that do a step's work."""
    kind = step["type"]
    if kind == "Precompiled" and not has_charsmap:
        return {"charsmap": base64.b64decode(step["precompiled_charsmap"] or "")}
    if kind == "NFKC" and not has_charsmap:
        return {"charsmap": _nfkc_charsmap()}
    if kind == "Metaspace" and step["replacement"] == SPACE_MARK:
        never = step.get("prepend_scheme") == "never" or step.get("add_prefix_space") is False
        return {} if never else {"add_dummy_prefix": True}
    if kind == "Prepend" and step["prepend"] in (SPACE_MARK, " "):
        return {"add_dummy_prefix": True}
    if step == replace_step(" ", SPACE_MARK):
        return {}
    collapses = kind == "Replace" and step["pattern"].get("Regex") in (SPACE_RUN, OUTER_SPACE)
    if collapses or kind in ("Strip", "WhitespaceSplit"):
        return {"remove_extra_whitespaces": True}
    if kind == "Split":
        return {}  # SentencePiece splits only in training; comparing ids shows if it matters.
    raise UnsupportedError(f"A SentencePiece model has nothing that does the step {kind}.")


def _nfkc_charsmap() -> bytes:
    from sentencepiece import SentencePieceNormalizer
    from sentencepiece.sentencepiece_model_pb2 import NormalizerSpec

    serialized = SentencePieceNormalizer(rule_name="nfkc").serialized_normalizer_spec()
    return bytes(NormalizerSpec.FromString(serialized).precompiled_charsmap)


def _kinds(spec: Spec, model: Unigram | Bpe) -> NDArray[np.uint8]:
    kinds = np.full(spec.size, PieceKind.NORMAL, np.uint8)
    kinds[[id_ for id_, piece in enumerate(model.pieces) if not piece]] = PieceKind.UNUSED
    if model.byte_fallback and all(piece in spec.piece_ids for piece in FALLBACK_PIECES):
        kinds[[spec.piece_ids[piece] for piece in FALLBACK_PIECES]] = PieceKind.BYTE
    kinds[[token.id for token in spec.added_tokens if token.special]] = PieceKind.CONTROL
    kinds[spec.unk_id] = PieceKind.UNKNOWN
    return kinds[: len(model.pieces)]


def _merge_scores(model: Bpe) -> NDArray[np.float32]:
    """A piece scores by its earliest merge. One that no merge makes comes after them all."""
    ranks = np.full(len(model.pieces), len(model.merges))
    np.minimum.at(ranks, model.merges[:, 2], np.arange(len(model.merges)))
    return -ranks.astype(np.float32)
