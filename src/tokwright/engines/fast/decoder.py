"""Decoding in bulk, for the usual decoders, which give each token the same text wherever it is.

Only the start of a text is different. That, and any row with a token that does not fit the rule,
goes to the reference.
"""

from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tokwright.batch import Bytes, Ids, Offsets, Ragged, TextBatch
from tokwright.engines.engine import Engine
from tokwright.engines.fast.intrinsics import copy_32_bytes
from tokwright.engines.fast.jit import kernel
from tokwright.errors import UnsupportedError
from tokwright.models import PieceKind, Ranks, SentencePiece
from tokwright.spec import Spec, Step
from tokwright.vocabulary import Vocabulary

_BLOCK = 32
_ASK = -1


class FastDecoder:
    def __init__(self, spec: Spec, reference: Engine) -> None:
        if not all(map(_is_tokenwise, spec.decoders)):
            raise UnsupportedError("its decoder looks at more than one token")
        vocabulary, model = Vocabulary(spec), spec.model
        kinds = [step["type"] for step in spec.decoders]
        self._reference = reference
        self._is_bytes = isinstance(model, Ranks) or kinds == ["ByteLevel"]
        tokens = vocabulary.token_bytes
        if kinds == ["WordPiece"]:
            prefix = spec.decoders[0]["prefix"]
            joined = (not piece or piece.startswith(prefix) for piece in spec.pieces)
            tokens = [
                token if on else b" " + token for token, on in zip(tokens, joined, strict=True)
            ]
        self._settles = [bool(token.strip(b" ")) for token in tokens]
        for id_ in vocabulary.fallback_bytes:
            self._settles[id_] = False
        table = TextBatch.from_bytes(tokens)
        self._data, self._starts = np.pad(table.data, (0, _BLOCK)), table.offsets[:-1]
        self._lengths = table.lengths.astype(np.int32)
        self._start = lru_cache(1 << 16)(lambda *ids: reference.decode(np.array(ids, np.uint32)))
        self._compare(spec, vocabulary.fallback_bytes)

    def _compare(self, spec: Spec, fallback: dict[int, int]) -> None:
        """Check every entry of the table against the reference."""
        added = sorted({token.id for token in spec.added_tokens})
        plain = np.ones(spec.size, np.bool_)
        plain[[*added, *fallback]] = False
        if isinstance(spec.model, SentencePiece):
            unusual = np.isin(spec.model.kinds, (PieceKind.UNKNOWN, PieceKind.CONTROL))
            self._lengths[np.r_[np.flatnonzero(unusual), added].astype(int)] = _ASK
        ids = np.flatnonzero(plain & (self._lengths >= 0)).tolist()
        id_of = {byte: id_ for id_, byte in fallback.items()}
        spelled = [id_of[byte] for byte in "é".encode() if byte in id_of]
        if not ids or not self._agrees([*ids, *spelled]):
            raise UnsupportedError("its decoder is not one that is implemented")
        for id_ in added:
            if not self._agrees([ids[-1], id_, ids[-1]]):
                self._lengths[id_] = _ASK
        for id_ in np.flatnonzero(self._lengths == _ASK):
            self._settles[id_] = False

    def _agrees(self, ids: list[int]) -> bool:
        rows = Ragged.from_lists([ids])
        return self.decode(rows) == [self._reference.decode(rows.ids)]

    def decode(self, rows: Ragged) -> list[str]:
        begins = rows.offsets[:-1].copy()
        starts = [""] * len(rows)
        if not self._is_bytes:
            for row, (begin, end) in enumerate(pairwise(rows.offsets.tolist())):
                stop = next(
                    (at + 1 for at in range(begin, end) if self._settles[rows.ids[at]]), end
                )
                starts[row], begins[row] = self._start(*rows.ids[begin:stop].tolist()), stop
        data, offsets, asks = _gather(
            rows.ids, begins, rows.offsets[1:], self._data, self._starts, self._lengths
        )
        view, errors = data.data, "replace" if self._is_bytes else "strict"
        texts = []
        for row, (begin, end) in enumerate(pairwise(offsets.tolist())):
            try:
                texts.append(starts[row] + str(view[begin:end], "utf-8", errors))
            except UnicodeDecodeError:
                texts.append(self._reference.decode(rows[row]))
        for row in np.flatnonzero(asks):
            texts[row] = self._reference.decode(rows[row])
        return texts


def _is_tokenwise(step: Step) -> bool:
    if step["type"] == "Replace":
        return len(step["pattern"].get("String", "")) == 1
    if step["type"] == "Strip":
        return bool(step["stop"] == 0 and step["content"] == " ")
    return step["type"] in ("ByteLevel", "WordPiece", "Metaspace", "ByteFallback", "Fuse")


@kernel
def _gather(
    ids: Ids,
    begins: Offsets,
    ends: Offsets,
    table: Bytes,
    starts: Offsets,
    lengths: NDArray[np.int32],
) -> tuple[Bytes, Offsets, NDArray[np.bool_]]:
    """The bytes of each row, and the rows that hold a token with no length."""
    offsets, asks = np.zeros(len(begins) + 1, np.int64), np.zeros(len(begins), np.bool_)
    for row in range(len(begins)):
        size = signs = 0
        for id_ in ids[begins[row] : ends[row]]:
            size += lengths[id_]
            signs |= lengths[id_]
        asks[row] = signs < 0
        offsets[row + 1] = offsets[row] + (0 if signs < 0 else size)
    data = np.empty(offsets[-1] + _BLOCK, np.uint8)
    for row in np.flatnonzero(~asks):
        to = offsets[row]
        for id_ in ids[begins[row] : ends[row]]:
            copy_32_bytes(data, to, table, starts[id_])
            for at in range(_BLOCK, lengths[id_], _BLOCK):
                copy_32_bytes(data, to + at, table, starts[id_] + at)
            to += lengths[id_]
    return data, offsets, asks
