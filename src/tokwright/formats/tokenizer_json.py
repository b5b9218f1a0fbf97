"""tokenizer.json, the file of the tokenizers library."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, compress, count, repeat
from operator import add, itemgetter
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


class _Model(msgspec.Struct):
    """Decoding into these types checks them, and spares the collector a list for each entry."""

    vocab: dict[str, int] | list[tuple[str, float]]
    type: str | None = None
    merges: list[str | tuple[str, str]] | None = None
    unk_token: str | None = None
    unk_id: int | None = None
    byte_fallback: bool | None = None
    fuse_unk: bool | None = None
    ignore_merges: bool | None = None
    continuing_subword_prefix: str | None = None
    end_of_word_suffix: str | None = None
    max_input_chars_per_word: int | None = None
    dropout: float | None = None


class _File(msgspec.Struct):
    model: _Model
    added_tokens: tuple[AddedToken, ...] | None = None
    normalizer: Any = None
    pre_tokenizer: Any = None
    post_processor: Any = None
    decoder: Any = None
    padding: Any = None
    truncation: Any = None


def read(data: bytes | str) -> Spec:
    with parsing("tokenizer.json"):
        file = msgspec.json.decode(data, type=_File)
        model = _read_model(file.model)
        saved = {
            "padding": file.padding,
            "truncation": file.truncation,
            "dropout": file.model.dropout,
        }
        stages: dict[str, Any] = {
            name: _flatten(getattr(file, key), inner) for name, key, inner in _STAGES
        }
        return Spec(
            model,
            added_tokens=_as_loaded(file.added_tokens or (), model),
            saved_state={name: value for name, value in saved.items() if value},
            **stages,
        )


def _flatten(step: Step | None, inner: str) -> tuple[Step, ...]:
    if step is None:
        return ()
    if step["type"] == "Sequence":
        return tuple(chain.from_iterable(_flatten(part, inner) for part in step[inner]))
    return (completed(step),)


def _model_type(model: _Model) -> str:
    """Files from before 2021 do not name their model's type."""
    if model.type is not None:
        return model.type
    if isinstance(model.vocab, list):
        return "Unigram"
    if model.merges is not None:
        return "BPE"
    return "WordLevel" if model.max_input_chars_per_word is None else "WordPiece"


def _read_model(model: _Model) -> Model:
    kind, vocab = _model_type(model), model.vocab
    if kind not in ("BPE", "Unigram", "WordLevel", "WordPiece"):
        raise UnsupportedError(f"The model type {kind!r} is not one that tokenizers has.")
    if isinstance(vocab, list) != (kind == "Unigram"):
        raise ValueError(f"its vocabulary is not that of a {kind} model")
    if isinstance(vocab, list):
        scores = np.fromiter(map(itemgetter(1), vocab), np.float64, len(vocab))
        spellings = list(map(itemgetter(0), vocab))
        return Unigram(spellings, scores, model.unk_id, bool(model.byte_fallback))
    pieces, aliases = pieces_by_id(vocab)
    prefix = model.continuing_subword_prefix or ""
    if kind == "WordPiece":
        limit = _required(model, "max_input_chars_per_word")
        return WordPiece(pieces, _required(model, "unk_token"), prefix, limit, aliases)
    if kind == "WordLevel":
        return WordLevel(pieces, _required(model, "unk_token"), aliases)
    return Bpe(
        pieces,
        merge_ids(_required(model, "merges"), vocab, prefix),
        model.unk_token,
        byte_fallback=bool(model.byte_fallback),
        fuse_unk=bool(model.fuse_unk),
        ignore_merges=bool(model.ignore_merges),
        continuing_prefix=prefix,
        word_suffix=model.end_of_word_suffix or "",
        aliases=aliases,
    )


def _required(model: _Model, name: str) -> Any:
    if (value := getattr(model, name)) is None:
        raise KeyError(name)
    return value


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
    merges: Sequence[str | tuple[str, str]], vocab: Mapping[str, int], prefix: str = ""
) -> NDArray[np.int32]:
    """`Bpe.merges` from merges spelled `"a b"` or `("a", "b")`."""
    parts = _merge_parts(merges)
    lefts, rights = parts[::2], parts[1::2]
    ends = map(itemgetter(slice(len(prefix), None)), rights) if prefix else rights
    try:
        columns = [
            np.fromiter(map(vocab.__getitem__, names), np.int32, len(merges))
            for names in (lefts, rights, map(add, lefts, ends, strict=True))
        ]
    except KeyError as error:
        raise VocabularyError(
            f"A merge needs the token {error.args[0]!r}, which the vocabulary lacks. "
            "Add the token, or remove the merge."
        ) from error
    return np.stack(columns, axis=1)


def _merge_parts(merges: Sequence[Any]) -> list[str]:
    """The left and the right spelling of each merge in turn."""
    if str not in map(type, merges):
        return list(chain.from_iterable(merges))
    if set(map(str.count, merges, repeat(" "))) != {1}:
        odd = next(merge for merge in merges if merge.count(" ") != 1)
        raise VocabularyError(f"The merge {odd[:200]!r} is not two tokens. Save the file again.")
    return " ".join(merges).split(" ")


def _as_loaded(tokens: Sequence[AddedToken], model: Model) -> tuple[AddedToken, ...]:
    """Added tokens under the ids that tokenizers gives them: it disregards the saved ones."""
    pieces, aliases = model.pieces, getattr(model, "aliases", {})
    wanted = {None, *(token.content for token in tokens)}
    found = list(compress(count(), map(wanted.__contains__, pieces)))
    ids = {pieces[id_]: id_ for id_ in found} | dict(aliases)
    following = len(pieces) - sum(pieces[id_] is None for id_ in found) + len(aliases)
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
    if not isinstance(spec.model, Unigram) and _as_loaded(added, spec.model) != added:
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
