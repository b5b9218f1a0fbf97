"""Reading UTF-8 in which markers stand for the ends of documents and for added tokens.

A marker is a four-byte sequence above U+10FFFF, so no text contains one.
"""

from tokwright.engines.fast.intrinsics import (
    bytes_within,
    copy_32_bytes,
    load_32_big,
    shift_down,
)
from tokwright.engines.fast.jit import inlined
from tokwright.engines.fast.views import View

FIRST_MARKER = 0x140000
CODE_POINTS = 0x200000
MARKER_LEAD = 0xF5
MARKER_SIZE = 4
END_OF_DOCUMENT, BARE_CUT = 0x808080F5, 0x818080F5
"""Markers 0 and 1, which have no id, as little-endian words."""
FIRST_WITH_ID = 2


def marker(number: int) -> bytes:
    point = FIRST_MARKER + number
    return bytes([0xF0 | point >> 18, *(0x80 | point >> shift & 63 for shift in (12, 6, 0))])


@inlined
def width(lead: int) -> int:
    return 0x4322111111111111 >> (lead >> 4) * 4 & 7


@inlined
def decode(text: View, at: int) -> tuple[int, int]:
    """The code point that starts here, and its bytes."""
    word = load_32_big(text, at)
    size = width(word >> 24)
    bits = word >> 6 & 0x1FC0000 | word >> 4 & 0x3F000 | word >> 2 & 0xFC0 | word & 0x3F
    return bits >> 24 - 6 * size & (1 << 5 * size + 1) - 1 | (word >> 24) * (size == 1), size


@inlined
def previous(text: View, at: int) -> int:
    """Where the character before this one starts."""
    at -= 1
    while text[at] >> 6 == 2:
        at -= 1
    return at


@inlined
def character_starts(text: View, at: int) -> int:
    return ~bytes_within(text, at, 0x80, 0xBF)


@inlined
def lowest_bits(count: int) -> int:
    """A mask of at least one bit, and all 64 if more are asked for."""
    return shift_down(-1, max(64 - count, 0))


@inlined
def is_white_space(point: int) -> bool:
    """Unicode's White_Space, which has not changed since version 6.3."""
    if point <= 0xA0:
        return point == 0x20 or 9 <= point <= 13 or point == 0x85 or point == 0xA0
    return 0x2000 <= point <= 0x200A or point in (0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000)


@inlined
def after_white_space(text: View, at: int, end: int) -> int:
    while at < end:
        point, size = decode(text, at)
        if not is_white_space(point):
            break
        at += size
    return min(at, end)  # A vocabulary's word can end in the middle of a character.


@inlined
def before_white_space(text: View, begin: int, at: int) -> int:
    while at > begin and is_white_space(decode(text, previous(text, at))[0]):
        at = previous(text, at)
    return at


@inlined
def copy(target: View, to: int, source: View, begin: int, end: int) -> int:
    """Append some bytes, and up to 31 more that do not count. Returns the new length."""
    for at in range(begin, end, 32):
        copy_32_bytes(target, to + at - begin, source, at)
    return to + end - begin
