"""Passes over a table of texts that NumPy could make only with an index for every byte."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokwright.batch import Bytes, Counts, Offsets, TextBatch, offsets_from
from tokwright.engines.fast.intrinsics import load_64, prefetch, shift_down, wrapped_product
from tokwright.engines.fast.jit import inlined, kernel
from tokwright.engines.fast.views import I64, U8, pack, unpacker, view_of

Fingerprints = NDArray[np.uint64]
Counted = tuple[TextBatch, Counts]

_MIXER = 0xBF58476D1CE4E5B9 - (1 << 64)
_AHEAD = 16


class _Texts(NamedTuple):
    data: U8
    offsets: I64


_unpack = unpacker(_Texts)


def _packed(texts: TextBatch) -> Offsets:
    return pack(_Texts(texts.data, texts.offsets))


@inlined
def _stir(state: int) -> int:
    state = wrapped_product(state, _MIXER)
    return state ^ shift_down(state, 29)


@kernel
def _fingerprint(packed: Offsets, found: Counts) -> None:
    data, offsets = _unpack(packed, 0)
    for text in range(len(found)):
        at, end = offsets[text], offsets[text + 1]
        state, rest = _stir(end - at + 1), 0
        while at + 8 <= end:
            state = _stir(state ^ load_64(data, at))
            at += 8
        for place in range(at, end):
            rest = rest << 8 | data[place]
        found[text] = _stir(state ^ rest)


def fingerprints(texts: TextBatch) -> Fingerprints:
    """A 64-bit number for each text, the same on any machine."""
    found = np.empty(len(texts), np.int64)
    _fingerprint(_packed(texts), found)
    return found.view(np.uint64)


@kernel
def _copy_texts(packed: Offsets, chosen: Offsets, array: Bytes) -> None:
    (data, offsets), copied, to = _unpack(packed, 0), view_of(array), 0
    for text in chosen:
        begin, size = offsets[text], offsets[text + 1] - offsets[text]
        for at in range(size):
            copied[to + at] = data[begin + at]
        to += size


def select(texts: TextBatch, chosen: NDArray[np.bool_]) -> TextBatch:
    """The chosen texts, in order. All of them are not copied."""
    if chosen.all():
        return texts
    numbers = np.flatnonzero(chosen)
    offsets = offsets_from(texts.offsets[numbers + 1] - texts.offsets[numbers])
    data = np.empty(offsets[-1], np.uint8)
    _copy_texts(_packed(texts), numbers, data)
    return TextBatch(data, offsets)


@inlined
def _equal(texts: _Texts, first: int, second: int) -> bool:
    data, offsets = texts
    begin, other, size = offsets[first], offsets[second], offsets[first + 1] - offsets[first]
    if size != offsets[second + 1] - other:
        return False
    difference = 0
    for at in range(size):
        difference |= data[begin + at] ^ data[other + at]
    return difference == 0


@kernel
def _move_counts(packed: Offsets, prints: Counts, counts: Counts, table: Offsets) -> None:
    """Move each word's count to its first copy.

    A slot of `table` has a word's number plus one in its low bits, and its fingerprint's high ones.
    """
    texts, slots, low = _unpack(packed, 0), view_of(table), len(table) - 1
    for word in range(len(prints)):
        prefetch(slots, prints[min(word + _AHEAD, len(prints) - 1)] & low)
        slot, high = prints[word] & low, prints[word] & ~low
        while slots[slot]:
            first = (slots[slot] & low) - 1
            if slots[slot] & ~low == high and _equal(texts, first, word):
                counts[first], counts[word] = counts[first] + counts[word], 0
                break
            slot = slot + 1 & low
        else:
            slots[slot] = high | word + 1


def summed(parts: Sequence[Counted]) -> Counted:
    """Each distinct word once, with the sum of its counts. There must be a part."""
    words = TextBatch(
        np.concatenate([words.data for words, _ in parts]),
        offsets_from(np.concatenate([words.lengths for words, _ in parts])),
    )
    counts = np.concatenate([counts for _, counts in parts])
    table = np.zeros(1 << (len(words) * 3 // 2).bit_length(), np.int64)
    _move_counts(_packed(words), fingerprints(words).view(np.int64), counts, table)
    return select(words, counts > 0), counts[counts > 0]


@kernel
def _count_characters(packed: Offsets, ends: Offsets) -> None:
    (data, offsets), total = _unpack(packed, 0), 0
    for text in range(len(ends)):
        for at in range(offsets[text], offsets[text + 1]):
            total += data[at] >> 6 != 2
        ends[text] = total


def code_points(words: TextBatch) -> tuple[NDArray[np.uint32], Offsets]:
    """The words as characters, and their offsets among those."""
    offsets = np.zeros(len(words) + 1, np.int64)
    _count_characters(_packed(words), offsets[1:])
    return np.frombuffer(str(words.data.data, "utf-8").encode("utf-32-le"), np.uint32), offsets
