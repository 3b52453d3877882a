"""Work shared between threads, such that their number changes no result.

There are as many as Arrow has: one per core, unless OMP_NUM_THREADS says otherwise. Arrow does not
see a container's limit, so joblib is asked too.
"""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import joblib
import pyarrow as pa
from threadpoolctl import ThreadpoolController

MAX_THREADS = 8  # each holds a batch

Part = TypeVar("Part")
Result = TypeVar("Result")


@cache
def cores() -> int:
    """Those that this process may use, also within a container."""
    return int(joblib.cpu_count())


def in_order(compute: Callable[[Part], Result], parts: Iterable[Part]) -> Iterator[Result]:
    """`map`, on threads that run only a few parts ahead of the reader."""
    threads = min(pa.cpu_count(), cores(), MAX_THREADS)
    if threads == 1 or (isinstance(parts, list) and len(parts) == 1):
        yield from map(compute, parts)
        return
    with ThreadPoolExecutor(threads, initializer=_alone, initargs=(_openmp(),)) as pool:
        pending: deque[Future[Result]] = deque()
        for part in parts:
            pending.append(pool.submit(compute, part))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _openmp() -> ThreadpoolController:
    return _libraries("sklearn" in sys.modules).select(user_api="openmp")


@cache
def _libraries(_with_sklearn: bool) -> ThreadpoolController:
    return ThreadpoolController()


def _alone(openmp: ThreadpoolController) -> None:
    """OpenMP's limit belongs to a thread, and without one each of ours would start a team."""
    openmp.limit(limits=1)


def ahead(parts: Iterator[Part]) -> Iterator[Part]:
    """The same parts, of which the next is made on a thread while the reader has this one."""
    if pa.cpu_count() == 1:
        yield from parts
        return
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, parts, None)
        while (part := coming.result()) is not None:
            coming = pool.submit(next, parts, None)
            yield part


@contextmanager
def limited_to(threads: int) -> Iterator[None]:
    before = pa.cpu_count()
    pa.set_cpu_count(threads)
    try:
        yield
    finally:
        pa.set_cpu_count(before)
