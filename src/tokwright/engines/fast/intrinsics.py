"""Machine operations that Numba has no spelling for. LLVM turns each into what the CPU offers.

They take views or arrays. Words are little-endian, and need no alignment.
"""

from collections.abc import Callable
from functools import wraps
from inspect import signature as python_signature
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from tokwright.engines.fast.views import address

WINDOW = 64
"""The bytes that `bytes_within` tests, and the lanes that `smallest` compares."""
NARROW = 16
"""The items that `copy_narrowed` and `gaps_over` take."""
LINE = 8
"""The 64-bit words in a cache line."""

_I1, _I8, _I32, _I64, _I128 = map(ir.IntType, (1, 8, 32, 64, 128))


class _Call:
    """What an emitter works with: the builder and the call's arguments."""

    def __init__(self, context: Any, builder: Any, kinds: Any, values: Any) -> None:
        self.context, self.builder, self.kinds, self.values = context, builder, kinds, values

    def pointer(self, kind: Any, size: int, argument: int = 0) -> Any:
        """An array argument at the index that follows it, as a pointer to `size` bytes."""
        array = self.kinds[argument]
        items = size * 8 // array.dtype.bitwidth
        place = self.values[argument : argument + 2]
        start = address(self.context, self.builder, array, place[0], place[1], items)
        return self.builder.bitcast(start, kind.as_pointer())

    def load(self, kind: Any, size: int, argument: int = 0) -> Any:
        return self.builder.load(self.pointer(kind, size, argument), align=1)

    def llvm(self, name: str, result: Any, *arguments: Any) -> Any:
        kind = ir.FunctionType(result, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, kind, f"llvm.{name}")
        return self.builder.call(function, arguments)

    def spread(self, value: Any, lane: Any, lanes: int = WINDOW) -> Any:
        """A vector with the value in each of its lanes."""
        empty = ir.VectorType(lane, lanes)(None)
        first = self.builder.insert_element(empty, self.builder.trunc(value, lane), _I32(0))
        return self.builder.shuffle_vector(first, empty, ir.VectorType(_I32, lanes)(None))


def _emitted_by[Function: Callable[..., Any]](
    emitter: Callable[[_Call], Any],
) -> Callable[[Function], Function]:
    """Make a declaration callable from kernels. Its integers are int64."""

    def declare(declaration: Function) -> Function:
        declared = python_signature(declaration)
        result = types.none if declared.return_annotation is None else types.int64

        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            value = emitter(_Call(context, builder, signature.args, values))
            return context.get_dummy_value() if result is types.none else value

        @wraps(declaration)
        def typed(typing: Any, *kinds: Any) -> Any:
            widened = (types.int64 if isinstance(kind, types.Integer) else kind for kind in kinds)
            return result(*widened), emit

        first, *_ = parameters = list(declared.parameters.values())
        with_context = declared.replace(parameters=[first.replace(name="typing"), *parameters])
        typed.__signature__ = with_context  # type: ignore[attr-defined]
        return cast(Function, intrinsic(typed))

    return declare


def _prefetch(call: _Call) -> Any:
    return call.llvm("prefetch.p0", ir.VoidType(), call.pointer(_I8, 0), _I32(0), _I32(3), _I32(1))


def _wide_product(call: _Call) -> Any:
    builder = call.builder
    product = builder.mul(*(builder.zext(value, _I128) for value in call.values))
    return builder.trunc(builder.xor(product, builder.lshr(product, _I128(64))), _I64)


def _bytes_within(call: _Call) -> Any:
    builder = call.builder
    low, high = (call.spread(value, _I8) for value in call.values[2:])
    above = builder.sub(call.load(ir.VectorType(_I8, WINDOW), WINDOW), low)
    return builder.bitcast(builder.icmp_unsigned("<=", above, builder.sub(high, low)), _I64)


def _words_starting(call: _Call) -> Any:
    builder = call.builder
    start, rest = (call.spread(value, _I64, LINE) for value in call.values[2:])
    words = builder.lshr(call.load(ir.VectorType(_I64, LINE), 8 * LINE), rest)
    return builder.zext(builder.bitcast(builder.icmp_unsigned("==", words, start), _I8), _I64)


def _copy_narrowed(call: _Call) -> Any:
    builder, width = call.builder, call.kinds[2].dtype.bitwidth
    items = call.load(ir.VectorType(ir.IntType(width), NARROW), NARROW * width // 8, 2)
    narrow = builder.trunc(items, ir.VectorType(_I8, NARROW))
    builder.store(narrow, call.pointer(narrow.type, NARROW), align=1)
    wide = builder.icmp_unsigned(">", items, items.type([0x7F] * NARROW))
    mask = builder.bitcast(wide, ir.IntType(NARROW))
    return builder.zext(builder.icmp_unsigned("==", mask, mask.type(0)), _I64)


def _gaps_over(call: _Call) -> Any:
    builder, lanes = call.builder, ir.VectorType(_I32, NARROW)
    first = call.pointer(_I32, 4 * NARROW + 4)
    before, after = (
        builder.load(builder.bitcast(builder.gep(first, [_I64(at)]), lanes.as_pointer()), align=1)
        for at in (0, 1)
    )
    gaps = builder.and_(builder.sub(after, before), lanes([0x7FFFFFFF] * NARROW))
    over = builder.icmp_unsigned(">", gaps, call.spread(call.values[2], _I32, NARROW))
    return builder.zext(builder.bitcast(over, ir.IntType(NARROW)), _I64)


def _store(call: _Call, kind: Any) -> Any:
    value = call.builder.trunc(call.values[2], kind)
    return call.builder.store(value, call.pointer(kind, kind.width // 8), align=1)


def _smallest(call: _Call) -> Any:
    lanes = call.load(ir.VectorType(_I32, WINDOW), 4 * WINDOW)
    return call.builder.sext(call.llvm(f"vector.reduce.smin.v{WINDOW}i32", _I32, lanes), _I64)


def _fill(call: _Call) -> Any:
    lanes = call.spread(call.values[2], _I32)
    return call.builder.store(lanes, call.pointer(lanes.type, 4 * WINDOW), align=1)


def _copy(call: _Call) -> Any:
    block = ir.VectorType(_I8, 32)
    return call.builder.store(call.load(block, 32, 2), call.pointer(block, 32), align=1)


def _big_endian(call: _Call) -> Any:
    return call.builder.zext(call.builder.bswap(call.load(_I32, 4)), _I64)


# The bodies never run: each declaration only gives its emitter a name and types.
# mypy: disable-error-code="empty-body"


@_emitted_by(_prefetch)
def prefetch(array: Any, index: int) -> None:
    """Start fetching an item into the cache."""


@_emitted_by(lambda call: call.load(_I64, 8))
def load_64(array: Any, index: int) -> int:
    """Eight bytes."""


@_emitted_by(lambda call: call.builder.zext(call.load(ir.IntType(16), 2), _I64))
def load_16(array: Any, index: int) -> int:
    """Two bytes."""


@_emitted_by(_big_endian)
def load_32_big(array: Any, index: int) -> int:
    """Four bytes, the first one highest."""


@_emitted_by(lambda call: _store(call, _I32))
def store_32(array: Any, index: int, value: int) -> None:
    """Write four bytes."""


@_emitted_by(lambda call: _store(call, _I64))
def store_64(array: Any, index: int, value: int) -> None:
    """Write eight bytes."""


@_emitted_by(_copy)
def copy_32_bytes(target: Any, to: int, source: Any, start: int) -> None:
    """Copy one block."""


@_emitted_by(_bytes_within)
def bytes_within(text: Any, index: int, low: int, high: int) -> int:
    """A bit for each of the next `WINDOW` bytes: whether it is from `low` to `high`."""


@_emitted_by(_words_starting)
def words_starting(words: Any, index: int, start: int, rest: int) -> int:
    """A bit for each of the next `LINE` words: whether it is `start` and then `rest` more bits."""


@_emitted_by(_copy_narrowed)
def copy_narrowed(target: Any, to: int, source: Any, start: int) -> int:
    """Copy the low bytes of `NARROW` items. Returns 1 if all are ASCII, else 0."""


@_emitted_by(_gaps_over)
def gaps_over(places: Any, index: int, limit: int) -> int:
    """A bit for each of `NARROW` 31-bit items: whether the next exceeds it by more than `limit`."""


@_emitted_by(_smallest)
def smallest(lanes: Any, index: int) -> int:
    """The least of the next `WINDOW` int32 items."""


@_emitted_by(_fill)
def fill(lanes: Any, index: int, value: int) -> None:
    """Set the next `WINDOW` int32 items."""


@_emitted_by(lambda call: call.builder.cttz(call.values[0], _I1(0)))
def trailing_zeros(bits: int) -> int:
    """The place of the lowest set bit, or 64."""


@_emitted_by(lambda call: call.builder.ctlz(call.values[0], _I1(0)))
def leading_zeros(bits: int) -> int:
    """The clear bits above the highest set one, or 64."""


@_emitted_by(lambda call: call.builder.lshr(*call.values))
def shift_down(bits: int, places: int) -> int:
    """A right shift that brings in zeros."""


@_emitted_by(_wide_product)
def folded_product(first: int, second: int) -> int:
    """The two halves of the 128-bit product, xored."""


# Numba lets LLVM assume that signed arithmetic never overflows. These two may.


@_emitted_by(lambda call: call.builder.mul(*call.values))
def wrapped_product(first: int, second: int) -> int:
    """The low half of the product."""


@_emitted_by(
    lambda call: call.builder.and_(call.values[0], call.builder.sub(call.values[0], _I64(1)))
)
def without_lowest(bits: int) -> int:
    """The bits with the lowest set one cleared."""
