"""tokenizer.json, the file of the tokenizers library."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from tokwright.errors import UnsupportedError, VocabularyError
from tokwright.formats.files import parsing
from tokwright.formats.steps import completed
from tokwright.models import Bpe, Model, Unigram, WordLevel, WordPiece
from tokwright.spec import AddedToken, Spec, Step

MAX_IDS = 1 << 22
"""The largest id space that is accepted: sixteen times the largest published one."""

# Each stage's Spec field, its key in the file, and the key under which a Sequence lists steps.
_STAGES = (
    ("normalizers", "normalizer", "normalizers"),
    ("splitters", "pre_tokenizer", "pretokenizers"),
    ("post_processors", "post_processor", "processors"),
    ("decoders", "decoder", "decoders"),
)


def read(data: bytes | str) -> Spec:
    with parsing("tokenizer.json"):
        return _read(msgspec.json.decode(data))


def _read(file: Mapping[str, Any]) -> Spec:
    model = _read_model(file["model"])
    saved = {name: file.get(name) for name in ("padding", "truncation")}
    saved["dropout"] = file["model"].get("dropout")
    stages: dict[str, Any] = {name: _flatten(file.get(key), inner) for name, key, inner in _STAGES}
    added = msgspec.convert(file.get("added_tokens") or (), tuple[AddedToken, ...])
    return Spec(
        model,
        added_tokens=_as_loaded(added, model),
        saved_state={name: value for name, value in saved.items() if value},
        **stages,
    )


def _flatten(step: Step | None, inner: str) -> tuple[Step, ...]:
    if step is None:
        return ()
    if step["type"] == "Sequence":
        return tuple(chain.from_iterable(_flatten(part, inner) for part in step[inner]))
    return (completed(step),)


def _model_type(model: Mapping[str, Any]) -> str:
    """Files from before 2021 do not name their model's type."""
    if "type" in model:
        return str(model["type"])
    if isinstance(model["vocab"], list):
        return "Unigram"
    if "merges" in model:
        return "BPE"
    return "WordPiece" if "max_input_chars_per_word" in model else "WordLevel"


def _read_model(model: Mapping[str, Any]) -> Model:
    kind, vocab = _model_type(model), model["vocab"]
    if kind == "Unigram":
        entries = msgspec.convert(vocab, list[tuple[str, float]])
        return Unigram(
            [piece for piece, _ in entries],
            np.array([score for _, score in entries]),
            model.get("unk_id"),
            bool(model.get("byte_fallback")),
        )
    pieces, aliases = pieces_by_id(vocab)
    prefix = model.get("continuing_subword_prefix") or ""
    if kind == "WordPiece":
        limit = model["max_input_chars_per_word"]
        return WordPiece(pieces, model["unk_token"], prefix, limit, aliases)
    if kind == "WordLevel":
        return WordLevel(pieces, model["unk_token"], aliases)
    if kind != "BPE":
        raise UnsupportedError(f"The model type {kind!r} is not one that tokenizers has.")
    return Bpe(
        pieces,
        merge_ids(model["merges"], vocab, prefix),
        model.get("unk_token"),
        byte_fallback=bool(model.get("byte_fallback")),
        fuse_unk=bool(model.get("fuse_unk")),
        ignore_merges=bool(model.get("ignore_merges")),
        continuing_prefix=prefix,
        word_suffix=model.get("end_of_word_suffix") or "",
        aliases=aliases,
    )


def check_id_range(lowest: int, highest: int) -> None:
    if highest < lowest:
        raise VocabularyError("The vocabulary is empty. Train the tokenizer, or save it again.")
    if lowest < 0 or highest >= MAX_IDS:
        raise VocabularyError(
            f"Ids run from {lowest} to {highest}. They must lie between 0 and {MAX_IDS - 1}."
        )


def pieces_by_id(vocab: Mapping[str, int]) -> tuple[list[str | None], dict[str, int]]:
    """A vocabulary as a list indexed by id, and the spellings whose id was already taken."""
    ids = list(vocab.values())
    if ids == list(range(len(ids))):
        return list(vocab), {}
    check_id_range(min(ids), max(ids))
    pieces: list[str | None] = [None] * (max(ids) + 1)
    aliases = {}
    for piece, id_ in vocab.items():
        if pieces[id_] is None:
            pieces[id_] = piece
        else:
            aliases[piece] = id_
    return pieces, aliases


def merge_ids(
    merges: Sequence[str | Sequence[str]], vocab: Mapping[str, int], prefix: str = ""
) -> NDArray[np.int32]:
    """`Bpe.merges` from merges spelled `"a b"` or `["a", "b"]`."""
    pairs = (merge.split(" ") if isinstance(merge, str) else merge for merge in merges)
    skip = len(prefix)
    try:
        ids = [
            id_
            for left, right in pairs
            for id_ in (vocab[left], vocab[right], vocab[left + right[skip:]])
        ]
    except KeyError as error:
        raise VocabularyError(
            f"A merge needs the token {error.args[0]!r}, which the vocabulary lacks. "
            "Add the token, or remove the merge."
        ) from error
    return np.array(ids, np.int32).reshape(-1, 3)


def _as_loaded(tokens: Sequence[AddedToken], model: Model) -> tuple[AddedToken, ...]:
    """Added tokens under the ids that tokenizers gives them: it disregards the saved ones."""
    wanted = {token.content for token in tokens}
    ids = {piece: id_ for id_, piece in enumerate(model.pieces) if piece in wanted}
    aliases = getattr(model, "aliases", {})
    ids.update(aliases)
    following = len(model.pieces) - model.pieces.count(None) + len(aliases)
    loaded = {}
    for token in tokens:
        if not token.content:
            continue
        if token.content not in ids:
            ids[token.content] = following
            following += 1
        loaded[token.content] = replace(token, id=ids[token.content])
    return tuple(loaded.values())


def write(spec: Spec, *, quick: bool = False) -> bytes:
    """The file for a Spec whose model is one of tokenizers' own, without its saved state.

    `quick` spells merges in the older way, `"a b"`, if it can: tokenizers loads that sooner.
    """
    file: dict[str, Any] = {"version": "1.0", "truncation": None, "padding": None}
    added = tuple(sorted(spec.added_tokens, key=lambda token: token.id))
    file["added_tokens"] = list(map(vars, added))
    for name, key, inner in _STAGES:
        steps = getattr(spec, name)
        file[key] = (
            {"type": "Sequence", inner: steps} if len(steps) > 1 else next(iter(steps), None)
        )
    file["model"] = _write_model(spec.model, quick)
    if _as_loaded(added, spec.model) != added and not isinstance(spec.model, Unigram):
        # Past a hole in the id space, only an entry in the vocabulary keeps a token's id.
        file["model"]["vocab"].update({token.content: token.id for token in added})
    return msgspec.json.encode(file)


def _write_model(model: Model, quick: bool) -> dict[str, Any]:
    if isinstance(model, Unigram):
        return {
            "type": "Unigram",
            "unk_id": model.unk_id,
            "byte_fallback": model.byte_fallback,
            "vocab": list(zip(model.pieces, model.scores.tolist(), strict=True)),
        }
    if not isinstance(model, Bpe | WordPiece | WordLevel):
        raise UnsupportedError(f"tokenizer.json has no {type(model).__name__} model.")
    vocab = dict(zip(model.pieces, range(len(model.pieces)), strict=True))
    vocab.update(model.aliases.items())
    vocab.pop(None, None)
    if isinstance(model, WordLevel):
        return {"type": "WordLevel", "unk_token": model.unk_token, "vocab": vocab}
    if isinstance(model, WordPiece):
        return {
            "type": "WordPiece",
            "unk_token": model.unk_token,
            "continuing_subword_prefix": model.continuing_prefix,
            "max_input_chars_per_word": model.max_word_length,
            "vocab": vocab,
        }
    return {
        "type": "BPE",
        "dropout": None,
        "unk_token": model.unk_token,
        "continuing_subword_prefix": model.continuing_prefix or None,
        "end_of_word_suffix": model.word_suffix or None,
        "fuse_unk": model.fuse_unk,
        "byte_fallback": model.byte_fallback,
        "ignore_merges": model.ignore_merges,
        "vocab": vocab,
        "merges": (quick and merge_lines(model)) or merge_pieces(model),
    }


def merge_pieces(model: Bpe) -> list[tuple[str, str]]:
    """The two spellings in each merge."""
    return list(_pairs(model))


def merge_lines(model: Bpe) -> list[str] | None:
    """Each merge as `"a b"`, or None if tokenizers would read one of them otherwise."""
    lines = list(map(" ".join, _pairs(model)))
    text = "\n".join(["", *lines])
    return lines if text.count(" ") == len(lines) and "\n#version" not in text else None


def _pairs(model: Bpe) -> Iterator[tuple[str, str]]:
    lefts, rights = np.array(model.pieces, object)[model.merges[:, :2].T].tolist()
    return zip(lefts, rights, strict=True)
