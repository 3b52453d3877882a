"""How the per-request loops are compiled.

numba's cache watches only the file that defines a kernel, so a kernel calls helpers of its own
file alone.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile on first call, keep the machine code on disk if it can be, and release the GIL."""
    compiler = partial(numba.njit, nogil=True, error_model="numpy")
    try:
        return cast(F, compiler(cache=True)(function))
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
        return cast(F, compiler(cache=False)(function))
