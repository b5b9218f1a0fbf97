"""Stepping the automaton of `patterns/machine.py` through text, to find the patterns' cuts.

A step waits for the one before. So a step takes two bytes, and a block is read in two halves at
once, the second from a place where the automaton is sure to cut and to start afresh.
"""

from tokwright.engines.fast.intrinsics import (
    WINDOW,
    bytes_within,
    copy_32_bytes,
    load_16,
    store_64,
    trailing_zeros,
    without_lowest,
)
from tokwright.engines.fast.jit import inlined, routine
from tokwright.engines.fast.kernels.layout import BLOCK, DOUBTFUL, PADDING, Scanner, Work
from tokwright.engines.fast.kernels.utf8 import (
    BARE_CUT,
    MARKER_SIZE,
    copy,
    decode,
    lowest_bits,
)
from tokwright.engines.fast.views import View
from tokwright.engines.patterns.scanner import FIRST_CLASS, PASSED_OVER

_SECOND_STACK = BLOCK + PADDING
_BOTH_HALVES = 1 << 32 | 1
_SEARCHED = 256

Reader = tuple[int, int, int]
"""A place in the block, a state, and the top of a stack in `Work.cuts`."""


@inlined
def _classify(scanner: Scanner, text: View, start: int, length: int, block: View) -> None:
    """Copy a block, with its class in place of each character's first byte outside ASCII."""
    for window in range(0, length, WINDOW):
        copy_32_bytes(block, window, text, start + window)
        copy_32_bytes(block, window + 32, text, start + window + 32)
        leads = bytes_within(text, start + window, FIRST_CLASS, 0xFF) & lowest_bits(length - window)
        while leads:
            at = window + trailing_zeros(leads)
            leads = without_lowest(leads)
            block[at] = FIRST_CLASS + scanner.classes[decode(text, start + at)[0]]
    block[length] = PASSED_OVER


@inlined
def _restart(scanner: Scanner, block: View, length: int) -> int:
    """A place near the middle from which a second reader can start, or else the end."""
    before = PASSED_OVER
    for at in range(length >> 1, min((length >> 1) + _SEARCHED, length)):
        if block[at] >> 6 != 2:
            if scanner.steps[scanner.rows[before | block[at] << 8] + scanner.states]:
                return at
            before = block[at]
    return length


@inlined
def _step(scanner: Scanner, cuts: View, origin: int, pair: int, reader: Reader) -> Reader:
    at, state, top = reader
    step = scanner.steps[scanner.rows[pair] + state]
    top -= step >> 32 & 0xFF
    store_64(cuts, top, origin + at * _BOTH_HALVES + (step >> 40 & 1))
    return at + 2, step & 0xFFFFFFFF, top + (step >> 48)


@routine
def scan(
    scanner: Scanner, work: Work, text: View, size: int, progress: tuple[int, int, int, int]
) -> tuple[int, int, int, int]:
    """Read one more block.

    `progress` starts as zeros. It is the place reached, the state, the top of the stack in
    `work.cuts`, and the number of pieces there that are sure, which the caller must take before
    the next call.
    """
    start, state, top, sure = progress
    cuts, block, length = work.cuts, work.block, min(BLOCK, size - start)
    for doubtful in range(sure, top):
        cuts[doubtful - sure] = cuts[doubtful]
    _classify(scanner, text, start, length, block)
    middle = _restart(scanner, block, length)
    origin = (start | scanner.soft) << 32 | start | scanner.soft
    origin += 1 << 32
    first, second = (0, state, top - sure), (middle, 0, _SECOND_STACK)
    for _ in range(min(middle, length - middle) >> 1):
        first = _step(scanner, cuts, origin, load_16(block, first[0]), first)
        second = _step(scanner, cuts, origin, load_16(block, second[0]), second)
    while second[0] < length:
        second = _step(scanner, cuts, origin, load_16(block, second[0]), second)
    # The first reader also takes the character at the middle, which settles its doubts.
    block[middle + 1] = PASSED_OVER
    while first[0] <= middle:
        first = _step(scanner, cuts, origin, load_16(block, first[0]), first)
    _, state, top = first
    if middle < length:
        for at in range(_SECOND_STACK, second[2], 8):
            copy_32_bytes(cuts, top - 1 + at - _SECOND_STACK, cuts, at)
        state, top = second[1], top - 1 + second[2] - _SECOND_STACK
    cuts[top] = size | scanner.soft
    return start + length, state, top, top if start + length == size else max(top - DOUBTFUL, 0)


@routine
def mark_cuts(scanner: Scanner, work: Work, text: View, size: int, target: View) -> int:
    """Copy the text with a marker at each cut. Returns its length, or -1 if there is no room."""
    progress, written, cuts = (0, 0, 0, 0), 0, work.cuts
    while progress[0] < size:
        progress = scan(scanner, work, text, size, progress)
        for index in range(progress[3]):
            if written + cuts[index + 1] - cuts[index] + PADDING > len(target):
                return -1
            store_64(target, written, BARE_CUT)
            written = copy(target, written + MARKER_SIZE, text, cuts[index], cuts[index + 1])
    store_64(target, written, 0)
    return written
