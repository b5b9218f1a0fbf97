"""A tokenizer as data: what every format is read into, and what every engine runs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from tokwright.models import Bpe, Model, PieceKind, Ranks, SentencePiece, Unigram

Step = Mapping[str, Any]
"""One pipeline component in tokenizer.json's words, such as `{"type": "NFC"}`."""

SPACE_MARK = "▁"
HIDDEN = "\ufdd0e5b1c07a94d36f28"
"""The start of a spelling that stands in for a control token, and that no text contains."""


@dataclass(frozen=True)
class AddedToken:
    """A token that is found in the text before the model runs."""

    id: int
    content: str
    special: bool = True
    normalized: bool = False
    lstrip: bool = False
    rstrip: bool = False
    single_word: bool = False


@dataclass(frozen=True, eq=False)
class Spec:
    """Everything that decides a tokenizer's ids. `Sequence` steps are stored flattened."""

    model: Model
    normalizers: tuple[Step, ...] = ()
    splitters: tuple[Step, ...] = ()
    post_processors: tuple[Step, ...] = ()
    decoders: tuple[Step, ...] = ()
    added_tokens: tuple[AddedToken, ...] = ()
    roles: Mapping[str, str] = field(default_factory=dict)
    """Spellings by role: bos, eos, unk, pad, cls, sep, mask. The vocabulary may lack one."""
    chat_template: str | None = None
    saved_state: Mapping[str, Any] = field(default_factory=dict)
    """The file's padding, truncation and dropout. No engine applies them."""
    config: Mapping[str, Any] = field(default_factory=dict)
    """The rest of tokenizer_config.json. It never changes ids."""

    @cached_property
    def size(self) -> int:
        """The id space: the highest id, added tokens included, plus one."""
        return max([len(self.model.pieces), *(token.id + 1 for token in self.added_tokens)])

    @cached_property
    def pieces(self) -> list[str | None]:
        """The spelling of every id in the id space."""
        pieces = [*self.model.pieces, *[None] * (self.size - len(self.model.pieces))]
        for token in reversed(self.added_tokens):
            pieces[token.id] = token.content
        return pieces

    @cached_property
    def piece_ids(self) -> dict[str, int]:
        ids = {piece: id_ for id_, piece in enumerate(self.model.pieces) if piece is not None}
        return ids | {token.content: token.id for token in self.added_tokens}

    @cached_property
    def unk_id(self) -> int | None:
        """The id that the model gives to text that it cannot spell."""
        model = self.model
        if isinstance(model, Ranks):
            return None
        if isinstance(model, Unigram):
            return model.unk_id
        if isinstance(model, SentencePiece):
            return next(iter(np.flatnonzero(model.kinds == PieceKind.UNKNOWN).tolist()), None)
        return None if model.unk_token is None else self.piece_ids.get(model.unk_token)

    def role_id(self, role: str) -> int | None:
        return self.piece_ids.get(self.roles[role]) if role in self.roles else None

    @property
    def byte_level(self) -> bool:
        """Whether pieces are spelled in the byte alphabet."""
        return any(step["type"] == "ByteLevel" for step in (*self.normalizers, *self.splitters))

    @cached_property
    def template(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The ids that `add_special_tokens` puts before and after one text."""
        ids: list[int | None] = [None]
        for step in self.post_processors:
            if step["type"] in ("BertProcessing", "RobertaProcessing"):
                ids = [step["cls"][1], *ids, step["sep"][1]]
            elif step["type"] == "TemplateProcessing":
                ids = [
                    id_
                    for part in step["single"]
                    for id_ in (
                        step["special_tokens"][part["SpecialToken"]["id"]]["ids"]
                        if "SpecialToken" in part
                        else ids
                    )
                ]
        text = ids.index(None) if None in ids else len(ids)
        return _known(ids[:text]), _known(ids[text:])

    @cached_property
    def plain(self) -> Spec:
        """This tokenizer with its special tokens out of any text's reach, and the same ids.

        Ignoring the added tokens is not enough: Unigram, for one, would still emit `<s>` as an
        ordinary piece. A piece of one character stays, since the text has no other spelling.
        """
        specials = {token.id for token in self.added_tokens if token.special}
        if not specials:
            return self
        added = tuple(
            AddedToken(token.id, f"{HIDDEN}{token.id}.") if token.special else token
            for token in self.added_tokens
            if not (token.special and len(self._model_piece(token.id)) == 1)
        )
        hidden = [id_ for id_ in specials if len(self._model_piece(id_)) > 1]
        return replace(self, model=_hide_pieces(self.model, hidden), added_tokens=added)

    def _model_piece(self, id_: int) -> str:
        return (self.model.pieces[id_] if id_ < len(self.model.pieces) else None) or ""


def _known(ids: Iterable[int | None]) -> tuple[int, ...]:
    return tuple(id_ for id_ in ids if id_ is not None)


def _hide_pieces(model: Model, ids: Sequence[int]) -> Model:
    if not ids or isinstance(model, Ranks | SentencePiece):
        return model
    pieces = list(model.pieces)
    names = {pieces[id_]: f"{HIDDEN}{id_}." for id_ in ids}
    for id_ in ids:
        pieces[id_] = f"{HIDDEN}{id_}."
    changes: dict[str, Any] = {"pieces": pieces}
    if not isinstance(model, Unigram):
        changes["unk_token"] = names.get(model.unk_token, model.unk_token)
    if isinstance(model, Bpe):
        changes["merges"] = model.merges[~np.isin(model.merges, ids).any(axis=1)]
    return replace(model, **changes)


def split_step(pattern: str) -> Step:
    """Make each match of a regular expression, and each gap between matches, a piece."""
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}


def byte_level_step(*, use_regex: bool = False, add_prefix_space: bool = False) -> Step:
    """Spell text in the byte alphabet (as a splitter), or read it back (as a decoder)."""
    return {
        "type": "ByteLevel",
        "add_prefix_space": add_prefix_space,
        "trim_offsets": False,
        "use_regex": use_regex,
    }


def template_steps(before: Sequence[AddedToken], after: Sequence[AddedToken]) -> tuple[Step, ...]:
    """The post-processors that put these tokens around a text, and around each of a pair."""

    def around(text: str, type_id: int) -> list[Step]:
        parts = [*(token.content for token in before), None, *(token.content for token in after)]
        return [
            {"SpecialToken" if name else "Sequence": {"id": name or text, "type_id": type_id}}
            for name in parts
        ]

    tokens = {
        token.content: {"id": token.content, "ids": [token.id], "tokens": [token.content]}
        for token in (*before, *after)
    }
    step = {
        "type": "TemplateProcessing",
        "single": around("A", 0),
        "pair": around("A", 0) + around("B", 1),
        "special_tokens": tokens,
    }
    return (step,) if tokens else ()
