"""How the per-request loops are compiled.

numba's cache watches only the file that defines a kernel, so a kernel calls helpers of its own
file and this one alone. An unsigned index is spared the test for negative values, which would keep
its loop from being vectorised.
"""

import zlib
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F, **options: Any) -> F:
    """Compile on first call, keep the machine code on disk if it can be, and release the GIL."""
    # numba unpickles a cached kernel's argument types even if the cache is stale, and fails on one
    # that has moved. With the types in its name, a kernel never meets an older release's file.
    function.__qualname__ += f"_{zlib.crc32(repr(function.__annotations__).encode()):08x}"
    compiler = partial(numba.njit, nogil=True, error_model="numpy", **options)
    try:
        return cast(F, compiler(cache=True)(function))
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
        return cast(F, compiler(cache=False)(function))


def unordered_kernel(function: F) -> F:
    """A kernel whose sums may be vectorised. Their last digits then depend on the processor."""
    return kernel(function, fastmath={"reassoc", "contract"})


def _prefetch_code(_: Any, address: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        byte, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [byte, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch", [byte], kind)
        builder.call(function, [builder.inttoptr(arguments[0], byte), word(0), word(3), word(1)])

    return numba.void(numba.int64), code


_prefetch: Any = intrinsic(_prefetch_code)


@partial(kernel, inline="always")
def prefetch(table: np.ndarray, row: int) -> None:
    """Have the processor fetch the start of a row that will be needed soon.

    In a table of a million items, waiting for each row in turn would take most of the time.
    """
    start, size = np.int64(table.ctypes.data) + row * table.strides[0], min(table.strides[0], 256)
    for offset in range(0, size, 64):
        _prefetch(start + offset)
    _prefetch(start + size - 1)
