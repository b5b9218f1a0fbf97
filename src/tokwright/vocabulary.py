"""What each id stands for in text, whatever the model's way of spelling it."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tokwright.batch import TextBatch
from tokwright.byte_alphabet import FALLBACK_PIECES, unspell
from tokwright.models import SentencePiece
from tokwright.spec import SPACE_MARK, Spec


class Vocabulary:
    """Tables indexed by id, over a Spec's whole id space."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec

    @cached_property
    def marks_spaces(self) -> bool:
        """Whether `▁` in a piece stands for a space."""
        steps = (*self.spec.normalizers, *self.spec.splitters)
        return isinstance(self.spec.model, SentencePiece) or any(
            SPACE_MARK in (step.get("replacement"), step.get("content")) for step in steps
        )

    @cached_property
    def fallback_bytes(self) -> dict[int, int]:
        """The byte of each `<0xNN>` id, in a model that falls back to bytes."""
        if not getattr(self.spec.model, "byte_fallback", False):
            return {}
        ids = self.spec.piece_ids
        return {ids[piece]: byte for byte, piece in enumerate(FALLBACK_PIECES) if piece in ids}

    @cached_property
    def token_bytes(self) -> list[bytes]:
        """The normalized text of each id: `▁` as a space, no `##`, `<0x41>` as `A`."""
        spec = self.spec
        if spec.byte_level:
            tokens = unspell(spec.pieces).to_bytes()
        else:
            tokens = [(piece or "").encode() for piece in spec.pieces]
        prefix = getattr(spec.model, "continuing_prefix", "").encode()
        suffix = getattr(spec.model, "word_suffix", "").encode()
        if prefix or suffix:
            tokens = [token.removeprefix(prefix).removesuffix(suffix) or token for token in tokens]
        if self.marks_spaces:
            tokens = [token.replace(SPACE_MARK.encode(), b" ") for token in tokens]
        for added in reversed(spec.added_tokens):
            tokens[added.id] = added.content.encode()
        for id_, byte in self.fallback_bytes.items():
            tokens[id_] = bytes([byte])
        return tokens

    @cached_property
    def table(self) -> TextBatch:
        """`token_bytes` as one buffer."""
        return TextBatch.from_bytes(self.token_bytes)

    @cached_property
    def is_special(self) -> NDArray[np.bool_]:
        special = np.zeros(self.spec.size, np.bool_)
        special[[token.id for token in self.spec.added_tokens if token.special]] = True
        return special

    @cached_property
    def is_byte_token(self) -> NDArray[np.bool_]:
        """True for `<0xNN>` tokens, and for tokens that are not whole UTF-8."""
        partial = np.array(
            [len(token.decode(errors="ignore").encode()) < len(token) for token in self.token_bytes]
        )
        partial[list(self.fallback_bytes)] = True
        return partial
