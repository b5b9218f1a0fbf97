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
from tokwright.spec import SPACE_MARK, Spec, Step
from tokwright.vocabulary import Vocabulary

_BLOCK = 32
_ASK = -1


class FastDecoder:
    def __init__(self, spec: Spec, reference: Engine) -> None:
        vocabulary, model = Vocabulary(spec), spec.model
        kinds = [step["type"] for step in spec.decoders]
        reads_bytes = kinds[-1:] == ["ByteLevel"] and set(kinds[:-1]) <= {"Replace"}
        if not (reads_bytes or kinds == ["WordPiece"] or all(map(_combines, spec.decoders))):
            raise UnsupportedError("its decoder looks at more than one token")
        self._reference = reference
        self._is_bytes = isinstance(model, Ranks) or reads_bytes
        tokens = vocabulary.token_bytes
        if kinds == ["WordPiece"]:
            prefix = spec.decoders[0]["prefix"]
            joined = (not piece or piece.startswith(prefix) for piece in spec.pieces)
            tokens = [
                token if on else b" " + token for token, on in zip(tokens, joined, strict=True)
            ]
        table = TextBatch.from_bytes(tokens)
        self._data, self._starts = np.pad(table.data, (0, _BLOCK)), table.offsets[:-1]
        self._lengths = table.lengths.astype(np.int32)
        self._lengths[_misfits(vocabulary, tokens, reference)] = _ASK
        self._settles = [bool(token.strip(b" ")) for token in tokens]
        """Whether the start of a text is over after this token."""
        for id_ in (*vocabulary.fallback_bytes, *np.flatnonzero(self._lengths == _ASK)):
            self._settles[id_] = False
        self._start = lru_cache(1 << 16)(lambda *ids: reference.decode(np.array(ids, np.uint32)))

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
        for row in np.flatnonzero(asks).tolist():
            texts[row] = self._reference.decode(rows[row])
        return texts


def _misfits(vocabulary: Vocabulary, tokens: list[bytes], reference: Engine) -> list[int]:
    """Check every token against the reference. Returns the few that only it can decode."""
    spec, fallback = vocabulary.spec, vocabulary.fallback_bytes
    added = {token.id for token in spec.added_tokens}
    misfits: set[int] = set()
    if isinstance(spec.model, SentencePiece):
        unusual = np.isin(spec.model.kinds, (PieceKind.UNKNOWN, PieceKind.CONTROL))
        misfits = {*np.flatnonzero(unusual).tolist(), *added}
    others = {*added, *misfits, *fallback}
    ordinary = [id_ for id_ in range(spec.size) if id_ not in others]
    word = next((id_ for id_ in ordinary if tokens[id_].strip().isalnum()), None)
    if word is None:
        raise UnsupportedError("it has no ordinary word to try its decoder on")
    start = reference.decode(np.array([word], np.uint32))

    def fit(*ids: int) -> bool:
        text = b"".join(tokens[id_] for id_ in (*ids, word)).decode(errors="replace")
        return reference.decode(np.array([word, *ids, word], np.uint32)) == start + text

    # A later step may replace a character that byte tokens have spelled.
    replaced = (step.get("pattern", {}).get("String", "") for step in spec.decoders)
    id_of = {byte: id_ for id_, byte in fallback.items()}
    tried = [text.encode() for text in ("é", SPACE_MARK, *replaced)]
    spelled = [id_of[byte] for text in tried if id_of.keys() >= set(text) for byte in text]
    if not fit(*ordinary, *spelled):
        raise UnsupportedError("its decoder is not one that is implemented")
    return [*misfits, *(id_ for id_ in added - misfits if not fit(id_))]


def _combines(step: Step) -> bool:
    """Whether a step treats each token alike, whichever of these steps come before it."""
    if step["type"] == "Replace":
        return len(step["pattern"].get("String", "")) == 1
    if step["type"] == "Strip":
        return bool(step["stop"] == 0 and step["content"] == " ")
    return step["type"] in ("Metaspace", "ByteFallback", "Fuse")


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
    for row in range(len(begins)):
        if asks[row]:
            continue
        to = offsets[row]
        for id_ in ids[begins[row] : ends[row]]:
            copy_32_bytes(data, to, table, starts[id_])
            for at in range(_BLOCK, lengths[id_], _BLOCK):
                copy_32_bytes(data, to + at, table, starts[id_] + at)
            to += lengths[id_]
    return data, offsets, asks
