"""Characters and words of each text in a batch, counted on its UTF-8 bytes."""

import numpy as np
from numpy.typing import NDArray

from tokwright.batch import Bytes, Counts, Offsets, TextBatch, offsets_from

Mask = NDArray[np.bool_]

_SPACES = [code for code in range(0x3001) if chr(code).isspace()]
"""The code points that `str.split()` cuts at."""

_CJK_LEADS = range(0xE3, 0xEA)
"""The first bytes of U+3000 to U+9FFF: Han, kana and their punctuation."""
# The other scripts that put no spaces between words, as far as two bytes of a character tell.
_UNSPACED_RANGES = (
    (0x0E00, 0x0FFF),  # Thai, Lao, Tibetan
    (0x1000, 0x107F),  # Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x1940, 0x1ABF),  # Tai Le, New Tai Lue, Buginese, Tai Tham
    (0x1B00, 0x1B7F),  # Balinese
    (0xA000, 0xA4BF),  # Yi
    (0xA980, 0xA9FF),  # Javanese
    (0xF900, 0xFAFF),  # compatibility Han
    (0x20000, 0x33FFF),  # rare Han
)
_UNSPACED, _MAYBE_SPACE = 1, 2
_WIDE_SPACES = [chr(code).encode() for code in _SPACES if code > 0x7F]
_BLOCK = 1 << 19


def _opening_kinds() -> Bytes:
    """What a character may be, by its first two bytes."""
    kinds = np.zeros(1 << 16, np.uint8)
    for first, last in _UNSPACED_RANGES:
        for code in range(first, last, 64):
            kinds[int.from_bytes(chr(code).encode()[:2], "little")] = _UNSPACED
    kinds[[int.from_bytes(space[:2], "little") for space in _WIDE_SPACES]] = _MAYBE_SPACE
    return kinds


_OPENING_KINDS = _opening_kinds()
_THREE_BYTE_SPACES = np.zeros(1 << 16, np.bool_)
_THREE_BYTE_SPACES[[code for code in _SPACES if code > 0x7FF]] = True


def count_true(mask: Mask, offsets: Offsets) -> Counts:
    """How many entries are true in each stretch of a mask."""
    words = np.zeros(len(mask) // 64 + 1, "<u8")
    bits = np.packbits(mask, bitorder="little")
    words.view(np.uint8)[: len(bits)] = bits
    word, below = offsets >> 6, (np.uint64(1) << (offsets & 63).astype(np.uint64)) - np.uint64(1)
    before: Counts = offsets_from(np.bitwise_count(words))[word]
    before += np.bitwise_count(words[word] & below)
    return np.diff(before)


def text_counts(batch: TextBatch) -> Counts:
    """Three rows, by text: characters, words, and characters of scripts without spaces."""
    data, offsets = batch.data, batch.offsets
    counts = np.zeros((3, len(batch)), np.int64)
    begin, in_word = 0, False
    # Blocks keep the masks in the processor's cache, however long a document is.
    while begin < len(data):
        end = min(begin + _BLOCK, len(data))
        while end < len(data) and data[end] & 0xC0 == 0x80:
            end += 1
        first = np.searchsorted(offsets, begin, side="right") - 1
        last = np.searchsorted(offsets, end)
        inside = offsets[first : last + 1].clip(begin, end) - begin
        in_word = in_word and offsets[first] < begin
        in_word = _count_block(data[begin:end], inside, in_word, counts[:, first:last])
        begin = end
    return counts


def _count_block(data: Bytes, offsets: Offsets, in_word: bool, counts: Counts) -> bool:
    """Add a block's counts, given whether it starts inside a word. Say if it ends inside one."""
    scan = Scan(TextBatch(data, offsets))
    scan.word_starts[0] &= not in_word
    counts[0] += count_true(scan.character_starts, offsets)
    counts[1] += count_true(scan.word_starts, offsets)
    counts[2] += count_true(scan.unspaced, offsets)
    return not scan.spaces[-1]


class Scan:
    """Masks over the bytes of some texts."""

    def __init__(self, texts: TextBatch) -> None:
        data = texts.data
        self.character_starts: Mask = data.view(np.int8) >= -0x40
        self.spaces: Mask = (data - np.uint8(9) < 5) | (data - np.uint8(28) < 5)
        self.unspaced: Mask = data - np.uint8(_CJK_LEADS.start) < len(_CJK_LEADS)
        """Where each character of a script without spaces starts."""
        if self.unspaced.any():
            is_space = (data[:-2] == 0xE3) & (data[1:-1] == 0x80) & (data[2:] == 0x80)
            _mark_wide_spaces(data, np.flatnonzero(is_space), self.spaces)
        # Looking characters up is slow, so it is left to those that the masks above cannot judge.
        others = np.flatnonzero((data >= 0xE0) ^ self.unspaced | (data == 0xC2))
        kinds = _OPENING_KINDS.take(data[others] | data[others + 1].astype(np.uint16) << 8)
        self.unspaced[others] = kinds == _UNSPACED
        _mark_wide_spaces(data, others[kinds == _MAYBE_SPACE], self.spaces)
        self.word_starts = run_starts(~self.spaces, texts.offsets)


def run_starts(mask: Mask, offsets: Offsets) -> Mask:
    """Where each run of true entries starts. No run continues into the next stretch."""
    starts = np.empty_like(mask)
    np.greater(mask[1:], mask[:-1], out=starts[1:])
    firsts = offsets[: np.searchsorted(offsets, len(mask))]
    starts[firsts] = mask[firsts]
    return starts


def _mark_wide_spaces(data: Bytes, candidates: Offsets, space: Mask) -> None:
    if not len(candidates):
        return
    two = data[candidates] == 0xC2
    short, long = candidates[two], candidates[~two]
    first, second, third = (data[long + index].astype(np.int32) for index in range(3))
    long = long[_THREE_BYTE_SPACES[(first & 15) << 12 | (second & 63) << 6 | third & 63]]
    space[np.concatenate([short, short + 1, long, long + 1, long + 2])] = True
