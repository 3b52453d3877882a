"""A unit of work, as every backend runs it."""

import traceback
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

from threadpoolctl import ThreadpoolController

from cgope import InputError
from cgope.threads import limited_to

from .trial import Cell


class RunError(Exception):
    """A run could not finish. The message says why; no table is written."""


class Task(NamedTuple):
    label: str  # for messages
    names: list[str]  # of the checkpoints, one per cell
    cells: Sequence[Cell]
    call: Callable[[Sequence[Cell]], list[Any]]  # gives a value per cell


def perform(task: Task) -> dict[str, Any]:
    try:
        # Threads reorder sums, which would let the number of workers change the last digits.
        with _thread_pools().limit(limits=1), limited_to(1):
            return dict(zip(task.names, task.call(task.cells), strict=True))
    except InputError:
        raise
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        raise RunError(
            f"{task.label} raised {type(error).__name__}: {error} (in {place.name}, "
            f"{place.filename} line {place.lineno})"
        ) from error


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
