"""Ids written as text, one line a document, and read back."""

import re
from functools import cache
from io import BytesIO

import numpy as np
from numpy.typing import NDArray

from tokwright.batch import Bytes, Ids, Offsets, Ragged, offsets_from
from tokwright.errors import TokwrightError

_FEW_IDS = 1 << 14
_TABLE_BITS = 23
"""Ids below this power of two have at most seven digits, so that each fits a word with a space."""
_STEP = 1 << 18
_PLAIN = b"0123456789 \t\r\n,[]"
_DIGITS = re.compile(rb"[0-9]*")
_ONLY_IDS = re.compile(r"(?:[\s,\[\]]++|[0-9]{1,9}+(?![0-9]))*+")


def id_lines(rows: Ragged) -> bytes:
    """Each row's ids in decimal, between spaces and followed by a newline."""
    bits = int(rows.ids.max(initial=0)).bit_length()
    if len(rows.ids) < _FEW_IDS or bits > _TABLE_BITS:
        return "".join(" ".join(map(str, row)) + "\n" for row in rows.tolist()).encode()
    text = BytesIO()  # It grows in place, so a long document's line is held once.
    ends = rows.offsets[1:]
    for start in range(0, len(rows.ids), _STEP):
        first = np.searchsorted(ends, start, "right") if start else 0
        last = np.searchsorted(ends, start + _STEP, "right")
        text.write(_spelled(rows.ids[start : start + _STEP], ends[first:last] - start, bits))
    return text.getvalue()


@cache
def _spellings(bits: int) -> tuple[NDArray[np.uint64], NDArray[np.uint8]]:
    """Each id's digits and a space in a little-endian word, and how many bytes that is."""
    ids = np.arange(1 << bits, dtype=np.uint64)
    words, widths = np.full(len(ids), ord(" "), np.uint64), np.ones(len(ids), np.uint8)
    for place in range(7):
        longer = slice(10**place if place else 0, None)
        words[longer] = words[longer] << 8 | ids[longer] // 10**place % 10 + ord("0")
        widths[longer] += 1
    return words, widths


def _spelled(ids: Ids, row_ends: Offsets, bits: int) -> memoryview:
    words, widths = _spellings(bits)
    indices = ids.astype(np.intp)
    starts = offsets_from(widths.take(indices))
    text = np.empty(starts[-1] + 8, np.uint8)
    # Words are stored in order at byte offsets, each over the unused bytes of the one before.
    np.ndarray(starts[-1], "<u8", text, strides=(1,))[starts[:-1]] = words.take(indices)
    text, ends = text[:-8], starts[row_ends]
    empty = np.diff(ends, prepend=0) == 0
    text[ends[~empty] - 1] = ord("\n")
    return (np.insert(text, ends[empty], ord("\n")) if empty.any() else text).data


def words_at(data: Bytes, starts: Offsets) -> NDArray[np.uint64]:
    """The eight bytes at each place as a little-endian number, with zeros past the end."""
    return np.ndarray(len(data) + 1, "<u8", np.pad(data, (0, 8)), strides=(1,))[starts]


def parse_lines(lines: bytes) -> Ragged | None:
    """The ids on lines that each end in a newline. None leaves them to `parse_ids`."""
    ids, ends = [], [np.zeros(1, np.int64)]
    start = count = 0
    while start < len(lines):
        stop = _DIGITS.match(lines, start + _STEP).end() + 1  # type: ignore[union-attr]
        if (part := lines[start:stop]).translate(None, _PLAIN):
            return None
        data = np.frombuffer(part, np.uint8)
        edges = np.flatnonzero(np.diff(data - ord("0") < 10, prepend=False))
        starts, widths = edges[::2], edges[1::2] - edges[::2]
        if widths.max(initial=0) > 8:
            return None
        ids.append(_numbers(words_at(data, starts), widths))
        ends.append(count + np.searchsorted(starts, np.flatnonzero(data == ord("\n"))))
        start, count = stop, count + len(starts)
    return Ragged(np.concatenate(ids), np.concatenate(ends))


def _numbers(words: NDArray[np.uint64], widths: Offsets) -> Ids:
    """With its last digit in the highest byte, a number is summed by twos, fours and eights."""
    digits = words << (64 - 8 * widths).view(np.uint64) & 0x0F0F0F0F0F0F0F0F
    pairs = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF
    fours = (pairs * 100 + (pairs >> 16)) & 0x0000FFFF0000FFFF
    return np.asarray(fours * 10_000 + (fours >> 32)).astype(np.uint32)


def parse_ids(text: str) -> Ids:
    """Ids between spaces or commas, with or without the brackets of a printed list."""
    sound = _ONLY_IDS.match(text).end()  # type: ignore[union-attr]
    if sound < len(text):
        word = text[max(sound - 9, 0) : sound].rpartition(" ")[2] + text[sound:].split()[0][:20]
        raise TokwrightError(f"{word!r} is not a token id. Give whole numbers from 0 up.")
    return np.array(text.translate(dict.fromkeys(b",[]", " ")).split(), np.uint32)
