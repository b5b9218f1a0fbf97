"""Arrays as kernels see them: a pointer and a length, and tuples of those packed in one array.

A Numba array costs a reference count, a test for negative indices and some microseconds a call
when there are dozens. A view costs none of these. Its integers all read as int64, so that no
arithmetic mixes signs. Indices are checked when `NUMBA_BOUNDSCHECK` is set.
"""

import operator
from collections.abc import Callable, Iterator
from typing import Annotated, Any, Protocol, cast, get_args, get_type_hints

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model
from numpy.typing import NDArray


class View(Protocol):
    def __getitem__(self, index: int, /) -> int: ...
    def __setitem__(self, index: int, value: int, /) -> None: ...
    def __len__(self) -> int: ...


class FloatView(Protocol):
    def __getitem__(self, index: int, /) -> float: ...
    def __setitem__(self, index: int, value: float, /) -> None: ...
    def __len__(self) -> int: ...


U8 = Annotated[View, "uint8"]
U32 = Annotated[View, "uint32"]
I32 = Annotated[View, "int32"]
I64 = Annotated[View, "int64"]
F64 = Annotated[FloatView, "float64"]


class ViewType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        self.wide = types.int64 if isinstance(dtype, types.Integer) else types.float64
        super().__init__(f"View({dtype})")


class _ViewModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, view: ViewType) -> None:
        members = [("data", types.CPointer(view.dtype)), ("nitems", types.int64)]
        super().__init__(manager, view, members)


def address(context: Any, builder: Any, kind: Any, array: Any, index: Any, items: int = 1) -> Any:
    """The pointer to an item of a view or an array, from which `items` items will be touched."""
    fields = context.make_helper(builder, kind, array)
    if numba.config.BOUNDSCHECK and items:
        cgutils.do_boundscheck(context, builder, index, fields.nitems)
        last = builder.add(index, index.type(items - 1))
        cgutils.do_boundscheck(context, builder, last, fields.nitems)
    return builder.gep(fields.data, [index], inbounds=bool(items))


class _Operators(AbstractTemplate):  # type: ignore[misc]
    def generic(self, arguments: Any, keywords: Any) -> Any:
        view = arguments[0]
        if not isinstance(view, ViewType):
            return None
        result = (types.int64, view.wide, types.none)[len(arguments) - 1]
        return result(*(view, types.int64, view.wide)[: len(arguments)])


def _length(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.extract_value(arguments[0], 1)


def _read(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    view = signature.args[0]
    item = builder.load(address(context, builder, view, *arguments))
    return context.cast(builder, item, view.dtype, view.wide)


def _write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    view = signature.args[0]
    item = context.cast(builder, arguments[2], view.wide, view.dtype)
    builder.store(item, address(context, builder, view, *arguments[:2]))
    return context.get_dummy_value()


register_model(ViewType)(_ViewModel)
for _operation in (len, operator.getitem, operator.setitem):
    infer_global(_operation)(_Operators)
lower_builtin(len, ViewType)(_length)
lower_builtin(operator.getitem, ViewType, types.int64)(_read)
lower_builtin(operator.setitem, ViewType, types.int64, types.Number)(_write)


def _as_view(typing: Any, array: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        fields = context.make_helper(builder, array, arguments[0])
        return cgutils.pack_struct(builder, [fields.data, fields.nitems])

    return ViewType(array.dtype)(array), emit


view_of = cast(Callable[[NDArray[Any]], View], intrinsic(_as_view))
"""In a kernel: a view of a contiguous array that the caller holds."""


def _on_stack(typing: Any, size: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        items = cgutils.alloca_once(builder, cgutils.int32_t, size.literal_value)
        return cgutils.pack_struct(builder, [items, arguments[0]])

    return ViewType(types.uint32)(size), emit


on_stack = cast(Callable[[int], View], intrinsic(prefer_literal=True)(_on_stack))
"""In a kernel: a constant number of uint32 items, which LLVM knows that nothing else points to."""


def aligned(size: int) -> NDArray[np.int64]:
    """Words that start on a cache line."""
    words = np.empty(size + 8, np.int64)
    return words[-words.ctypes.data % 64 // 8 :][:size]


def _numba_type(hint: Any) -> Any:
    if hint is int:
        return types.int64
    if get_args(hint):
        return ViewType(getattr(types, get_args(hint)[1]))
    fields = get_type_hints(hint, include_extras=True).values()
    return types.NamedTuple([_numba_type(field) for field in fields], hint)


def unpacker[Tables](tables: type[Tables]) -> Callable[[Any, int], Tables]:
    """A function with which a kernel reads back, from some index, what `pack` made of a tuple."""
    kind = _numba_type(tables)

    def unpack(typing: Any, packed: Any, index: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            words = address(context, builder, packed, *arguments)
            return builder.load(builder.bitcast(words, context.get_value_type(kind).as_pointer()))

        return kind(packed, types.int64), emit

    return cast(Callable[[Any, int], Tables], intrinsic(unpack))


def pack(tables: tuple[Any, ...]) -> NDArray[np.int64]:
    """A named tuple of integers, arrays and such tuples. The caller keeps the arrays alive."""
    return np.fromiter(_words(tables), np.int64)


def _words(tables: tuple[Any, ...]) -> Iterator[int]:
    for value, (name, hint) in zip(tables, type(tables).__annotations__.items(), strict=True):
        if hint is int:
            yield int(value)
        elif not get_args(hint):
            yield from _words(value)
        elif value.dtype == get_args(hint)[1] and value.flags.c_contiguous:
            yield from (value.ctypes.data, value.size)
        else:
            raise TypeError(f"{name} must be a contiguous array of {get_args(hint)[1]}")
