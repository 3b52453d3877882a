"""How the per-request loops are compiled.

numba's cache watches only the file that defines a kernel, so a kernel calls helpers of its own
file alone.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile on first call, keep the machine code on disk, and release the GIL."""
    return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
