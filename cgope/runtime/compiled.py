"""How the per-request loops are compiled.

An unsigned index is spared the test for negative values, which would keep its loop from being
vectorised. NumPy's functions are slow to compile, so kernels use few of them.
"""

import inspect
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from numbers import Number
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import event
from numba.extending import intrinsic, is_jitted

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F, **options: Any) -> F:
    """Compile on first call, keep the machine code on disk if it can be, and release the GIL."""
    # numba unpickles a cached kernel's argument types even if the cache is stale, and fails on one
    # that has moved. With the types in its name, a kernel never meets an older release's file.
    # The cache also watches only the kernel's own file, so the name has what comes from others.
    outside = [Path(__file__).read_bytes(), *_borrowed(function.__globals__, function.__module__)]
    function.__qualname__ += (
        f"_{zlib.crc32(repr([function.__annotations__, outside]).encode()):08x}"
    )
    compiler = partial(
        numba.njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options
    )
    try:
        return cast(F, compiler(cache=True)(function))
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
        return cast(F, compiler(cache=False)(function))


def _borrowed(names: dict[str, Any], module: str) -> Iterator[object]:
    """What numba could build into a kernel of this module: constants, and other files' kernels."""
    for name, value in names.items():
        if all(isinstance(one, Number) for one in (value if isinstance(value, tuple) else [value])):
            yield name, value
        elif is_jitted(value) and value.__module__ != module:
            yield value.py_func.__qualname__, Path(inspect.getfile(value.py_func)).read_bytes()
        elif inspect.ismodule(value) and not hasattr(value, "__path__"):
            is_ours = value.__name__.partition(".")[0] == module.partition(".")[0]
            yield from _borrowed(vars(value), module) if is_ours else ()


def unordered_kernel(function: F) -> F:
    """A kernel whose sums may be vectorised. Their last digits then depend on the processor."""
    return kernel(function, fastmath={"reassoc", "contract"})


def helper(function: F) -> F:
    """A kernel for other kernels, which LLVM inlines. numba's own inlining is slow to compile."""
    return kernel(
        function, fastmath={"reassoc", "contract"}, forceinline=True, no_cpython_wrapper=True
    )


def _prefetch_code(_: Any, table: Any, row: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        byte, word, long = ir.IntType(8).as_pointer(), ir.IntType(32), ir.IntType(64)
        kind = ir.FunctionType(ir.VoidType(), [byte, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch", [byte], kind)
        array = context.make_array(table)(context, builder, arguments[0])
        size = builder.extract_value(array.strides, 0)
        start = builder.add(builder.ptrtoint(array.data, long), builder.mul(arguments[1], size))
        last = builder.sub(size, long(1))
        for offset in map(long, range(0, 257, 64)):
            within = builder.select(builder.icmp_signed("<", offset, last), offset, last)
            address = builder.inttoptr(builder.add(start, within), byte)
            builder.call(function, [address, word(0), word(3), word(1)])

    return numba.void(table, numba.int64), code


# prefetch(table, row) has the processor fetch the start of a row that will be needed soon. In a
# table of a million items, waiting for each row in turn would take most of the time.
prefetch: Any = intrinsic(_prefetch_code)


@contextmanager
def noticing_compilation(notice: Callable[[], None]) -> Iterator[None]:
    """Calls it whenever a kernel is not in the cache."""

    class Listener(event.Listener):
        def on_start(self, _: Any) -> None:
            notice()

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
