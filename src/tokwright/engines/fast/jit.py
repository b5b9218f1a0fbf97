"""How kernels are compiled and cached. Every Numba option is set here."""

import hashlib
import logging
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
from llvmlite import binding as llvm
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from tokwright.cache import cache_folder

log = logging.getLogger(__name__)

_KERNEL_SOURCE = re.compile(rb"import numba|from tokwright\.engines\.fast\.(jit|views) import")


@cache
def _sources_hash(package: Path) -> str:
    """Numba notices a change to a kernel's own file, but not to a file that it calls into."""
    shared = [Path(__file__).with_name(f"{name}.py") for name in ("jit", "intrinsics", "views")]
    sources = [path.read_bytes() for path in sorted({*package.glob("*.py"), *shared})]
    kernels = b"".join(filter(_KERNEL_SOURCE.search, sources))
    return hashlib.sha256(kernels + str(numba.config.BOUNDSCHECK).encode()).hexdigest()[:16]


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Loads machine code without importing all of Numba's compiler, which takes far longer."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        return self._load_overload(signature, context)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    folder = cache_folder() / "kernels" / _sources_hash(Path(function.__code__.co_filename).parent)
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        compiled._cache = _QuickCache(function)
    except RuntimeError:
        _Compilations.remedy = "To keep it, set TOKWRIGHT_CACHE to a folder that can be written."
    finally:
        numba.config.CACHE_DIR = users_folder
    return cast(Function, compiled)


def kernel_for[Function: Callable[..., Any]](*arguments: Any) -> Callable[[Function], Function]:
    """A `kernel` that is compiled at once, and once only: other arguments are cast to these."""

    def compile_now(function: Function) -> Function:
        compiled: Any = kernel(function)
        compiled.compile(arguments)
        compiled.disable_compile()
        return cast(Function, compiled)

    return compile_now


def _inner[Function: Callable[..., Any]](function: Function, *, inline: bool) -> Function:
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(Function, numba.njit(error_model="numpy", forceinline=inline, **options)(function))


def routine[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call. It counts no references, so cannot allocate."""
    return _inner(function, inline=False)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A `routine` that is small or hot enough to be copied into its callers."""
    return _inner(function, inline=True)


class _Compilations(event.Listener):  # type: ignore[misc]
    """Says why the first bulk job on a machine pauses, and sets LLVM up for our kernels alone."""

    announced = False
    remedy = "Later runs skip this step."
    depth = 0

    def on_start(self, compilation: Any) -> None:
        if self._nest(compilation, 1) and not self.announced:
            self.announced = True
            log.warning("Compiling the fast engine for this machine. %s", self.remedy)

    def on_end(self, compilation: Any) -> None:
        self._nest(compilation, -1)

    def _nest(self, compilation: Any, step: int) -> bool:
        ours: bool = compilation.data["dispatcher"].py_func.__module__.startswith("tokwright.")
        self.depth += step * ours
        if ours and llvm.get_process_triple().startswith("x86"):
            # It would turn choices that depend on the text, which no CPU predicts, into branches.
            llvm.set_option("", f"-x86-cmov-converter={int(not self.depth)}")
        return ours


event.register("numba:compile", _Compilations())
