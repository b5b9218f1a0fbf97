"""A scanner for JSON Lines that accepts only sound records, and never says what is wrong.

A block ends in a line feed, which no token may hold, so no scan can run past the end. A function
that is given a position returns the one after what it read, or `REFUSED`.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from tokwright.batch import Bytes, Offsets
from tokwright.engines.fast.jit import inlined, kernel, routine

WORD = 8
REFUSED = -1
_MAX_DEPTH = 60
_MAX_DIGITS = 24
_LF, _SPACE, _TAB, _QUOTE, _BACKSLASH, _COMMA, _COLON = b'\n \t"\\,:'
_OBJECT, _OBJECT_END, _ARRAY, _ARRAY_END = b"{}[]"
_MINUS, _PLUS, _POINT, _ZERO, _NINE, _E, _U = b"-+.09eu"
_TRUE, _FALSE, _NULL = (np.frombuffer(word, np.uint8) for word in (b"true", b"false", b"null"))
_ONES, _QUOTES, _BACKSLASHES, _SPACES, _HIGH_BITS = (
    np.uint64(0x0101010101010101 * byte) for byte in (1, _QUOTE, _BACKSLASH, _SPACE, 0x80)
)
_ESCAPED = np.zeros(256, np.uint8)
_ESCAPED[list(b'"\\/bfnrt')] = list(b'"\\/\b\f\n\r\t')
_HEX = np.full(256, -1, np.int32)
_HEX[list(b"0123456789abcdefABCDEF")] = [*range(16), *range(10, 16)]

u = np.uint64
"""An unsigned index spares Numba's test for a negative one."""


class Buffer(NamedTuple):
    data: Bytes
    words: NDArray[np.uint64]
    """The eight bytes that start at each position."""


@routine
def _is_utf8(data: Bytes) -> bool:
    """Each byte is judged by the three before it, without a branch, so the loop is vectorized."""
    bad = 0x80 <= data[0] < 0xC0
    for at in range(1, 3):
        needed = data[at - 1] >= 0xC0 or (at == 2 and data[0] >= 0xE0)
        bad |= _is_misplaced(data[at - 1], data[at], needed)
    for at in range(len(data) - 3):
        needed = (data[at] >= 0xF0) | (data[at + 1] >= 0xE0) | (data[at + 2] >= 0xC0)
        bad |= _is_misplaced(data[at + 2], data[at + 3], needed)
    return not bad


@inlined
def _is_misplaced(before: int, byte: int, continuation_needed: bool) -> bool:
    overlong = ((before == 0xE0) & (byte < 0xA0)) | ((before == 0xF0) & (byte < 0x90))
    no_scalar = ((before == 0xED) & (byte > 0x9F)) | ((before == 0xF4) & (byte > 0x8F))
    no_lead = (before == 0xC0) | (before == 0xC1) | (before > 0xF4)
    continues = (byte >= 0x80) & (byte < 0xC0)
    return (continues != continuation_needed) | overlong | no_scalar | no_lead


@inlined
def _skip_space(data: Bytes, at: int) -> int:
    while data[u(at)] == _SPACE or data[u(at)] == _TAB:
        at += 1
    return at


@inlined
def _copy_plain(source: Buffer, at: int, out: Buffer, end: int) -> int:
    """How many bytes there are before a quote, a backslash or a control byte. They are copied."""
    size = 0
    while at + size < len(source.words):
        word = source.words[u(at + size)]
        out.words[u(end + size)] = word
        below = ((word ^ _QUOTES) - _ONES) | ((word ^ _BACKSLASHES) - _ONES) | (word - _SPACES)
        stops = below & ~word & _HIGH_BITS
        if stops:
            return size + int(np.int64(trailing_zeros(stops)) >> 3)
        size += WORD
    while True:
        byte = source.data[at + size]
        if byte < _SPACE or byte in (_QUOTE, _BACKSLASH):
            return size
        out.data[end + size] = byte
        size += 1


@inlined
def _code_unit(data: Bytes, at: int) -> int:
    """The value of the `\\uXXXX` at this position, or a negative number."""
    if at + 6 >= len(data) or data[u(at)] != _BACKSLASH or data[u(at + 1)] != _U:
        return REFUSED
    value = 0
    for digit in range(2, 6):
        value = value << 4 | _HEX[data[u(at + digit)]]
    return value


@inlined
def _put_character(out: Bytes, end: int, code: int) -> int:
    if code < 0x80:
        out[u(end)] = code
        return end + 1
    more = 1 + (code >= 0x800) + (code >= 0x10000)
    out[u(end)] = 0xF80 >> more | code >> 6 * more
    for place in range(more):
        out[u(end + more - place)] = 0x80 | code >> 6 * place & 0x3F
    return end + more + 1


@inlined
def _string(source: Buffer, at: int, out: Buffer, end: int) -> tuple[int, int]:
    """Write a string's value at `end`, which is never ahead of `at`, and return its end too."""
    data = source.data
    if data[u(at)] != _QUOTE:
        return REFUSED, end
    at += 1
    while True:
        if data[u(at)] != _BACKSLASH:
            size = _copy_plain(source, at, out, end)
            at, end = at + size, end + size
            if data[u(at)] != _BACKSLASH:
                return at + 1 if data[u(at)] == _QUOTE else REFUSED, end
        byte = _ESCAPED[data[u(at + 1)]]
        if byte:
            out.data[u(end)] = byte
            at, end = at + 2, end + 1
            continue
        code, at = _code_unit(data, at), at + 6
        if 0xD800 <= code < 0xE000:
            low, at = _code_unit(data, at), at + 6
            is_pair = code < 0xDC00 <= low < 0xE000
            code = 0x10000 + ((code & 0x3FF) << 10 | low & 0x3FF) if is_pair else REFUSED
        if code < 0:
            return REFUSED, end
        end = _put_character(out.data, end, code)


@inlined
def _digits(data: Bytes, at: int, most: int) -> int:
    start = at
    while _ZERO <= data[u(at)] <= _NINE:
        at += 1
    return at if 0 < at - start <= most else REFUSED


@inlined
def _number(data: Bytes, at: int) -> int:
    """Parsers differ over numbers that might overflow, so those are refused."""
    at += data[at] == _MINUS
    at = at + 1 if data[at] == _ZERO else _digits(data, at, _MAX_DIGITS)
    if at >= 0 and data[at] == _POINT:
        at = _digits(data, at + 1, _MAX_DIGITS)
    if at >= 0 and data[at] | 0x20 == _E:
        at = _digits(data, at + 1 + (data[at + 1] == _MINUS or data[at + 1] == _PLUS), 2)
    return at


@inlined
def _spelled(data: Bytes, at: int, word: Bytes) -> int:
    for index in range(len(word)):
        if data[u(at + index)] != word[index]:
            return REFUSED
    return at + len(word)


@inlined
def _colon(data: Bytes, at: int) -> int:
    if at < 0:
        return REFUSED
    at = _skip_space(data, at)
    return _skip_space(data, at + 1) if data[u(at)] == _COLON else REFUSED


@routine
def _skip_scalar(source: Buffer, at: int, scratch: Buffer, free: int) -> int:
    data = source.data
    if data[at] == _QUOTE:
        return _string(source, at, scratch, free)[0]
    word = max(_spelled(data, at, _TRUE), _spelled(data, at, _FALSE), _spelled(data, at, _NULL))
    return word if word >= 0 else _number(data, at)


@routine
def _skip_value(source: Buffer, at: int, scratch: Buffer, free: int) -> int:
    """`nesting` has a bit for each open container, set for an object, below a leading one."""
    data, nesting = source.data, 1
    while at >= 0 and nesting >> _MAX_DEPTH == 0:
        if data[at] == _OBJECT or data[at] == _ARRAY:
            nesting, at = nesting << 1 | (data[at] == _OBJECT), _skip_space(data, at + 1)
            ended = data[at] == (_OBJECT_END if nesting & 1 else _ARRAY_END)
        else:
            at, ended = _skip_scalar(source, at, scratch, free), True
        while ended:
            if at < 0 or nesting == 1:
                return at
            at = _skip_space(data, at)
            if data[at] == _COMMA:
                at, ended = _skip_space(data, at + 1), False
            elif data[at] == (_OBJECT_END if nesting & 1 else _ARRAY_END):
                nesting, at = nesting >> 1, at + 1
            else:
                return REFUSED
        if nesting & 1:
            is_key = data[at] == _QUOTE
            at = _colon(data, _skip_scalar(source, at, scratch, free)) if is_key else REFUSED
    return REFUSED


@inlined
def _find_key(text: Bytes, start: int, stop: int, keys: Bytes, ends: Offsets) -> int:
    for key in range(len(ends) - 1):
        same_size = ends[key + 1] - ends[key] == stop - start
        if same_size and _spelled(text, start, keys[ends[key] : ends[key + 1]]) >= 0:
            return key
    return -1


@inlined
def _record(
    source: Buffer, at: int, keys: Bytes, ends: Offsets, out: Buffer, start: int, spans: Offsets
) -> tuple[int, int]:
    """Write the text at `start`, and note where the other keys' values are. Return its end too."""
    data, end, has_text = source.data, start, False
    mark = _OBJECT
    while data[u(at)] == mark:
        at, key_end = _string(source, _skip_space(data, at + 1), out, end)
        value = _colon(data, at)
        if value < 0:
            return REFUSED, end
        key = _find_key(out.data, end, key_end, keys, ends)
        if key == 0:
            (at, end), has_text = _string(source, value, out, start), True
        else:
            at = _skip_value(source, value, out, end)
        if at < 0:
            return REFUSED, end
        if key > 0:
            spans[key - 1, 0], spans[key - 1, 1] = value, at
        at, mark = _skip_space(data, at), _COMMA
    return _skip_space(data, at + 1) if has_text and data[u(at)] == _OBJECT_END else REFUSED, end


@kernel
def read_records(
    source: Buffer,
    keys: Bytes,
    key_ends: Offsets,
    out: Buffer,
    offsets: Offsets,
    lines: Offsets,
    spans: Offsets,
) -> int:
    """The number of records. `spans` is (other keys, lines, 2), and the first key is the text's."""
    data = source.data
    if not _is_utf8(data):
        return REFUSED
    at = line = count = end = offsets[0] = int(np.int64(0))  # A literal would be a new type.
    while at < len(data):
        at = _skip_space(data, at)
        if data[u(at)] != _LF:
            at, end = _record(source, at, keys, key_ends, out, end, spans[:, count])
            if at < 0 or data[u(at)] != _LF:
                return REFUSED
            lines[count], offsets[count + 1] = line, end
            count += 1
        at, line = at + 1, line + 1
    return count


@kernel
def collect(data: Bytes, spans: Offsets) -> tuple[Bytes, Offsets]:
    """Each span's bytes, or `null` for an empty one, with a comma after them."""
    offsets = np.zeros(len(spans) + 1, np.int64)
    for row in range(len(spans)):
        offsets[row + 1] = offsets[row] + (spans[row, 1] - spans[row, 0] or len(_NULL)) + 1
    out = np.empty(offsets[-1], np.uint8)
    for row in range(len(spans)):
        value = data[spans[row, 0] : spans[row, 1]] if spans[row, 1] else _NULL
        for index in range(len(value)):
            out[u(offsets[row] + index)] = value[index]
        out[u(offsets[row + 1] - 1)] = _COMMA
    return out, offsets
