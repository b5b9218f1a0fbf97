"""Python strings as UTF-8, read where they lie, so that threads do not queue for the GIL."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from tokwright.batch import Bytes, Offsets, TextBatch
from tokwright.engines.fast.intrinsics import NARROW, copy_narrowed, store_32
from tokwright.engines.fast.jit import inlined, kernel
from tokwright.engines.fast.views import View, ViewType, on_stack, view_of

_SURROGATE = -1
_SCRATCH = 2 * NARROW


def as_batch(texts: list[str]) -> TextBatch:
    """The same as `TextBatch.from_texts`."""
    if set(map(type, texts)) == {str}:
        addresses = np.fromiter(map(id, texts), np.int64, len(texts))
        data = np.empty(4 * sum(map(len, texts)) + 4, np.uint8)
        offsets = np.zeros(len(texts) + 1, np.int64)
        if _transcode(addresses, data, offsets):
            return TextBatch(data[: offsets[-1]], offsets)
    return TextBatch.from_texts(texts)


def _unboxed(typing: Any, address: Any) -> Any:
    views = [ViewType(dtype) for dtype in (types.uint8, types.uint16, types.uint32)]

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        python = context.get_python_api(builder)
        string = builder.inttoptr(arguments[0], python.pyobj)
        _, data, length, width, *_ = python.string_as_string_size_and_kind(string)
        starts = (builder.bitcast(data, context.get_data_type(v.dtype).as_pointer()) for v in views)
        members = [cgutils.pack_struct(builder, [start, length]) for start in starts]
        return context.make_tuple(builder, signature.return_type, [width, *members])

    return types.Tuple([types.int32, *views])(types.int64), emit


_characters = cast(Callable[[int], tuple[int, View, View, View]], intrinsic(_unboxed))
"""The bytes that each character of a string takes, and a view of them for each possible width."""


@inlined
def _spelling(point: int) -> tuple[int, int]:
    """A character's bytes as a little-endian word, and their number."""
    tail = point >> 12 & 63 | (point >> 6 & 63) << 8 | (point & 63) << 16 | 0x808080
    word = tail << 8 | point >> 18 | 0xF0
    word = tail | 0xE0 if point < 0x10000 else word
    word = tail >> 8 | 0xC0 if point < 0x800 else word
    size = 1 + (point >= 0x80) + (point >= 0x800) + (point >= 0x10000)
    return point if point < 0x80 else word, size


@inlined
def _append(characters: View, data: View, to: int) -> int:
    """Returns the new length, or `_SURROGATE`."""
    whole, words = len(characters) & -NARROW, on_stack(_SCRATCH)
    surrogates = 0
    for start in range(0, whole, NARROW):
        if copy_narrowed(data, to, characters, start):
            to += NARROW
            continue
        for at in range(NARROW):
            words[at], words[NARROW + at] = _spelling(characters[start + at])
            surrogates |= characters[start + at] >> 11 == 0x1B
        for at in range(NARROW):
            store_32(data, to, words[at])
            to += words[NARROW + at]
    for at in range(whole, len(characters)):
        word, size = _spelling(characters[at])
        surrogates |= characters[at] >> 11 == 0x1B
        store_32(data, to, word)
        to += size
    return _SURROGATE if surrogates else to


@kernel
def _transcode(addresses: NDArray[np.int64], data: Bytes, offsets: Offsets) -> bool:
    target, to = view_of(data), 0
    for index in range(len(addresses)):
        width, narrow, middle, wide = _characters(addresses[index])
        if width == 1:
            to = _append(narrow, target, to)
        elif width == 2:
            to = _append(middle, target, to)
        else:
            to = _append(wide, target, to)
        if to == _SURROGATE:
            return False
        offsets[index + 1] = to
    return True
