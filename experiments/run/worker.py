"""A unit of work, as every backend runs it."""

import os
import traceback
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

from threadpoolctl import ThreadpoolController

from cgope import InputError
from cgope.runtime.threads import limited_to

from .repetition import Cell


class RunError(Exception):
    """A run could not finish. The message says why; no table is written."""


class Task(NamedTuple):
    label: str  # for messages
    names: list[str]  # of the checkpoints, one per cell
    cells: Sequence[Cell]
    call: Callable[[Sequence[Cell]], list[Any]]  # gives a value per cell


def perform(task: Task) -> dict[str, Any]:
    if any(cell.learners for cell in task.cells):
        # JAX reads these when it is first used. Each worker would else claim a GPU, and every core.
        os.environ.update(JAX_PLATFORMS="cpu", PJRT_NPROC="1")
    try:
        # Threads reorder sums, which would let the number of workers change the last digits.
        with _thread_pools().limit(limits=1), limited_to(1):
            return dict(zip(task.names, task.call(task.cells), strict=True))
    except InputError as error:
        raise InputError(f"in {task.label}, {error}") from None
    except (Exception, SystemExit) as error:
        *_, (frame, line) = traceback.walk_tb(error.__traceback__)
        # Code that was sent to a cluster keeps its file's name only in its globals.
        file = frame.f_globals.get("__file__", frame.f_code.co_filename)
        raise RunError(
            f"{task.label} raised {type(error).__name__}: {error} (in {frame.f_code.co_name}, "
            f"{file} line {line})"
        ) from error


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
