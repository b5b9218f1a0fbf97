"""Where words end: at the split patterns' cuts, and in a long piece wherever no token can span."""

import numpy as np
from numpy.typing import NDArray

from tokwright.engines.fast.intrinsics import (
    WINDOW,
    bytes_within,
    leading_zeros,
    load_16,
    load_64,
    shift_down,
    store_64,
    trailing_zeros,
    without_lowest,
    wrapped_product,
)
from tokwright.engines.fast.jit import inlined, kernel, routine
from tokwright.engines.fast.kernels.layout import BLOCK, DOUBTFUL, PADDING, SOFT, Model, Scanner
from tokwright.engines.fast.kernels.utf8 import (
    BARE_CUT,
    MARKER_SIZE,
    character_starts,
    copy,
    decode,
    lowest_bits,
    width,
)
from tokwright.engines.fast.views import View, view_of

SHORT = 15
"""The longest piece that is its own key in the word table, and that is not cut further."""

_BOTH_HALVES = 1 << 32 | 1
_SHORTEST_RUN = 8


@routine
def scan(
    scanner: Scanner, text: View, size: int, cuts: View, progress: tuple[int, int, int, int]
) -> tuple[int, int, int, int]:
    """Step the automaton of `patterns/machine.py` through one more block.

    `progress` starts as zeros. It is the place reached, the state, the top of the stack in `cuts`,
    and the number of pieces there that are sure, which the caller must take before the next call.
    A step waits for the one before, so runs of ASCII go two characters a step.
    """
    at, state, top, sure = progress
    for doubtful in range(sure, top):
        cuts[doubtful - sure] = cuts[doubtful]
    stop, top = min(at + BLOCK, size), top - sure
    while at < stop:
        wide = bytes_within(text, at, 0x80, 0xFF)
        run = min(trailing_zeros(wide), stop - at) & ~1
        if run >= _SHORTEST_RUN:
            both = at * _BOTH_HALVES + (1 << 32)
            for offset in range(at, at + run, 2):
                step = scanner.pair_steps[scanner.pair_rows[load_16(text, offset)] + state]
                state = step & 0xFFFFFFFF
                top -= step >> 32 & 0xFF
                store_64(cuts, top, both + (step >> 40 & 1))
                top += step >> 48
                both += 2 * _BOTH_HALVES
            at += run
            continue
        length = min(max(WINDOW - leading_zeros(wide), 1), stop - at)
        starts = character_starts(text, at) & lowest_bits(length)
        while starts:
            start = at + trailing_zeros(starts)
            starts = without_lowest(starts)
            step = scanner.steps[scanner.classes[decode(text, start)[0]] * scanner.states + state]
            state = step & 0xFFFFFFFF
            top -= step >> 32 & 0xFF
            cuts[top] = start
            top += step >> 48
        at += length
    cuts[top] = size
    return at, state, top, top if at == size else max(top - DOUBTFUL, 0)


@routine
def mark_cuts(scanner: Scanner, text: View, size: int, cuts: View, target: View) -> int:
    """Copy the text with a marker at each cut. Returns its length, or -1 if there is no room."""
    progress, written = (0, 0, 0, 0), 0
    while progress[0] < size:
        progress = scan(scanner, text, size, cuts, progress)
        for index in range(progress[3]):
            if written + cuts[index + 1] - cuts[index] + PADDING > len(target):
                return -1
            store_64(target, written, BARE_CUT)
            written = copy(target, written + MARKER_SIZE, text, cuts[index], cuts[index + 1])
    store_64(target, written, 0)
    return written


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
    model: Model, text: View, cuts: View, index: int, last: int, soft: int, pieces: View
) -> tuple[int, int]:
    """Copy `cuts[index:last + 1]` into `pieces`, with more cuts inside the long pieces.

    Stops when `pieces` is full. Returns the index to go on from, where the last cut made has been
    put, and the number of pieces.
    """
    joins, byte_joins = model.joins, model.byte_joins
    longest = SHORT if len(joins) else SOFT
    pieces[0] = cuts[index] | soft
    count, begin = 0, cuts[index] & ~SOFT
    while index < last and count < BLOCK:
        end = cuts[index + 1]
        if end - begin > longest:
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
        index += 1
        count += 1
        pieces[count] = end | soft
        begin = end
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
