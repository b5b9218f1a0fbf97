"""Cutting a long piece further, wherever no token can span."""

import numpy as np
from numpy.typing import NDArray

from tokwright.engines.fast.intrinsics import (
    NARROW,
    WINDOW,
    copy_32_bytes,
    gaps_over,
    load_16,
    load_64,
    shift_down,
    trailing_zeros,
    without_lowest,
    wrapped_product,
)
from tokwright.engines.fast.jit import inlined, kernel, routine
from tokwright.engines.fast.kernels.layout import BLOCK, POSITION, SOFT, Model
from tokwright.engines.fast.kernels.utf8 import (
    character_starts,
    lowest_bits,
    width,
)
from tokwright.engines.fast.views import View, view_of

SHORT = 15
"""The longest piece that is its own key in the word table, and that is not cut further."""


@inlined
def _join_bit(joins: View, text: View, begin: int, end: int) -> int:
    """The place in the set of the two characters in this stretch."""
    pair = load_64(text, begin) << 64 - 8 * (end - begin)
    return shift_down(wrapped_product(pair, 0x1E3779B97F4A7C15), 38) & 8 * len(joins) - 1


@inlined
def _has(bits: View, place: int) -> int:
    return bits[place >> 3] >> (place & 7) & 1


@inlined
def _add(bits: View, place: int) -> None:
    bits[place >> 3] |= 1 << (place & 7)


@routine
def refine(
    model: Model, text: View, cuts: View, index: int, last: int, pieces: View
) -> tuple[int, int]:
    """Copy `cuts[index:last + 1]` into `pieces`, with more cuts inside the long pieces.

    Stops when `pieces` is full. Returns the index to go on from, where the last cut made has been
    put, and the number of pieces.
    """
    joins, byte_joins = model.joins, model.byte_joins
    longest = SHORT if len(joins) else POSITION
    pieces[0], count = cuts[index], 0
    while index < last and count < BLOCK:
        copy_32_bytes(pieces, count + 1, cuts, index + 1)
        copy_32_bytes(pieces, count + 1 + NARROW // 2, cuts, index + 1 + NARROW // 2)
        run = min(NARROW, last - index)
        long = gaps_over(cuts, index, longest) & lowest_bits(run)
        if not long:
            index, count = index + run, count + run
            continue
        index, count = index + trailing_zeros(long), count + trailing_zeros(long)
        begin, end = cuts[index] & POSITION, cuts[index + 1] & POSITION
        middle = begin + width(text[begin])
        for window in range(middle + 1, end + 1, WINDOW):
            if count >= BLOCK:
                cuts[index] = pieces[count]
                return index, count
            starts = character_starts(text, window) & lowest_bits(end + 1 - window)
            while starts:
                after = window + trailing_zeros(starts)
                starts = without_lowest(starts)
                joined = _has(joins, _join_bit(joins, text, begin, after))
                pieces[count + 1] = middle | SOFT
                count += 1 - (joined | _has(byte_joins, load_16(text, middle - 1)))
                begin, middle = middle, after
        index, count = index + 1, count + 1
        pieces[count] = cuts[index]
    return index, count


@kernel
def note_joins(
    data: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    joins: NDArray[np.uint8],
    byte_joins: NDArray[np.uint8],
) -> None:
    """Record each boundary between characters that lies inside a token. `data` is padded."""
    text = view_of(data)
    for token in range(len(offsets) - 1):
        before, end = offsets[token], offsets[token + 1]
        for middle in range(before + 1, end):
            if text[middle] >> 6 == 2:
                continue
            after = middle + width(text[middle])
            whole = text[before] >> 6 != 2 and before + width(text[before]) == middle
            if (
                whole
                and after <= end
                and character_starts(text, middle) & lowest_bits(after - middle) == 1
            ):
                _add(view_of(joins), _join_bit(view_of(joins), text, before, after))
            else:
                _add(view_of(byte_joins), load_16(text, middle - 1))
            before = middle
