"""A vocabulary's entries as the text that kernels will meet, and what follows from that text."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokwright.batch import Bytes, TextBatch
from tokwright.byte_alphabet import FALLBACK_PIECES, unspell
from tokwright.engines.fast.kernels.cutting import note_joins
from tokwright.engines.fast.kernels.layout import PADDING
from tokwright.engines.fast.kernels.utf8 import MARKER_LEAD
from tokwright.errors import UnsupportedError
from tokwright.models import PieceKind, SentencePiece
from tokwright.spec import HIDDEN, SPACE_MARK, Spec

_BITS_PER_JOIN = 24
ASCII_CLASSES = np.array(
    [
        1 + [letter == " ", letter.isalpha(), letter.isdigit(), letter < " ", True].index(True)
        for letter in map(chr, range(128))
    ],
    np.uint8,
)


class Entries(NamedTuple):
    words: TextBatch
    ids: NDArray[np.int32]

    def where(self, chosen: NDArray[np.bool_] | NDArray[np.intp]) -> Entries:
        items = np.arange(len(self.ids))[chosen]
        return Entries(self.words.take(items), self.ids[items])

    @property
    def padded(self) -> Bytes:
        return np.pad(self.words.data, (0, PADDING))

    @property
    def characters(self) -> NDArray[np.int64]:
        """The length of each word in characters."""
        starts = np.r_[0, np.cumsum(self.words.data >> 6 != 2)]
        lengths: NDArray[np.int64] = np.diff(starts[self.words.offsets])
        return lengths


def entries_of(spec: Spec, marks_spaces: bool) -> Entries:
    """The entries that text can reach, each word once."""
    model = spec.model
    pieces = list(model.pieces)
    if isinstance(model, SentencePiece):
        kinds = (
            PieceKind.NORMAL,
            PieceKind.USER_DEFINED if model.algorithm == "unigram" else PieceKind.UNUSED,
        )
        for id_ in np.flatnonzero(~np.isin(model.kinds, kinds)):
            pieces[id_] = None
    ids = dict(zip(pieces, range(len(pieces)), strict=True)) | dict(getattr(model, "aliases", {}))
    spelled = [piece for piece in ids if piece and not piece.startswith(HIDDEN)]
    if marks_spaces:
        if SPACE_MARK not in ids:
            raise UnsupportedError(f"its vocabulary has no {SPACE_MARK}")
        spelled = [piece for piece in spelled if " " not in piece]
        words = TextBatch.from_texts(piece.replace(SPACE_MARK, " ") for piece in spelled)
    else:
        words = unspell(spelled) if spec.byte_level else TextBatch.from_texts(spelled)
    entries = Entries(words, np.fromiter(map(ids.__getitem__, spelled), np.int32, len(spelled)))
    return entries.where((words.lengths > 0) & (entries.padded[words.offsets[:-1]] < MARKER_LEAD))


def fallback_ids(spec: Spec) -> NDArray[np.int32]:
    ids = {piece: id_ for id_, piece in enumerate(spec.model.pieces) if piece and len(piece) == 6}
    if spec.byte_level or not ids.keys() >= set(FALLBACK_PIECES):
        raise UnsupportedError("it falls back to bytes, but has no token for some of them")
    return np.array([ids[piece] for piece in FALLBACK_PIECES], np.int32)


def join_sets(entries: Entries) -> dict[str, Bytes]:
    """Where no entry holds the end of one character and the start of the next, text can be cut."""
    bits = _BITS_PER_JOIN * int(np.count_nonzero(entries.words.data >= 0xC0) // 2 + 10_000)
    joins = np.zeros(1 << min(bits.bit_length() - 3, 20), np.uint8)
    byte_joins = np.zeros(1 << 13, np.uint8)
    note_joins(entries.padded, entries.words.offsets, joins, byte_joins)
    return {"joins": joins, "byte_joins": byte_joins}


def joined_classes(entries: Entries) -> NDArray[np.bool_]:
    """The same for a few broad classes: outside ASCII, space, letter, digit, control and sign."""
    classes = np.pad(ASCII_CLASSES, (0, 128))[entries.words.data]
    inside = np.ones(len(classes), np.bool_)
    inside[entries.words.offsets[:-1]] = False
    joined = np.zeros((ASCII_CLASSES.max() + 1,) * 2, np.bool_)
    joined[classes[:-1][inside[1:]], classes[inside]] = True
    return joined
