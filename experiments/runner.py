"""The one runner: checkpointed tasks in a flat joblib `Parallel`."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache, partial
from typing import Any

from joblib import Parallel, delayed, parallel_config
from threadpoolctl import ThreadpoolController

from .environments import Truth
from .fingerprint import digest
from .learning.scoring import Pooled
from .progress import with_progress
from .storage import Checkpoints
from .trial import Cell, Record, run_repetition

# The names of some checkpoints, and the call that gives a value for each.
Task = tuple[list[str], Callable[[], list[Any]]]
# The cell whose environment is meant, the standard error wanted and the requests allowed for it.
TruthRequest = tuple[Cell, float, int]


@dataclass(frozen=True)
class Runner:
    checkpoints: Checkpoints
    backend: str
    n_jobs: int

    def repeat(self, wanted: Sequence[tuple[Cell, int]]) -> list[list[Record]]:
        """The records of each (cell, repetitions). Cells that share a log run together."""
        names = [[f"{cell.key}/{i}" for i in range(count)] for cell, count in wanted]
        done = self._load([name for row in names for name in row])
        missing: dict[tuple[int, str], dict[str, Cell]] = {}
        for (cell, _), row in zip(wanted, names, strict=True):
            for repetition, name in enumerate(row):
                if name not in done:
                    missing.setdefault((repetition, cell.log_key), {})[name] = cell
        # In order of repetition, cheap and costly logs alternate, so the time left is foreseeable.
        tasks: list[Task] = [
            (list(cells), partial(run_repetition, list(cells.values()), repetition))
            for (repetition, _), cells in sorted(missing.items())
        ]
        logs = {(i, cell.log_key) for cell, count in wanted for i in range(count)}
        done |= self._run(tasks, "Logs", len(logs) - len(tasks))
        return [[done[name] for name in row] for row in names]

    def truths(self, wanted: Sequence[TruthRequest]) -> list[Truth]:
        names = [f"{cell.truth_key}/{digest(limits)}" for cell, *limits in wanted]
        done = self._load(names)
        tasks: list[Task] = [
            ([name], partial(_truth, cell, tolerance, budget))
            for name, (cell, tolerance, budget) in dict(zip(names, wanted, strict=True)).items()
            if name not in done
        ]
        done |= self._run(tasks, "True values", len(done))
        return [Truth(**done[name]) for name in names]

    def _load(self, names: list[str]) -> dict[str, Any]:
        loaded = {name: self.checkpoints.load(name) for name in set(names)}
        return {name: value for name, value in loaded.items() if value is not None}

    def _run(self, tasks: list[Task], label: str, reused: int) -> dict[str, Any]:
        """Workers compute and only this process writes, so they need no shared disk."""
        done = {}
        with parallel_config(self.backend, initializer=_exit_with, initargs=(os.getpid(),)):
            parallel = Parallel(self.n_jobs, return_as="generator_unordered", batch_size=1)
            results = parallel(delayed(_perform)(*task) for task in tasks) if tasks else ()
            for values in with_progress(results, label, len(tasks), reused):
                for name, value in values.items():
                    self.checkpoints.save(name, value)
                done.update(values)
        return done


def _perform(names: list[str], call: Callable[[], list[Any]]) -> dict[str, Any]:
    # Threads reorder sums, which would let the number of workers change the last digits.
    with _thread_pools().limit(limits=1):
        return dict(zip(names, call(), strict=True))


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _truth(cell: Cell, tolerance: float, budget: int) -> list[Record]:
    """A learner is measured against the best possible policy."""
    found = cell.environment.truth(tolerance, budget)
    truth = found if isinstance(found, Truth) else Truth(float(found))
    if cell.learners and isinstance(cell.environment, Pooled):
        truth = replace(truth, value=cell.environment.pool()[1].best)
    return [asdict(truth)]


def _exit_with(parent: int) -> None:
    """End this worker when its parent is killed, which joblib does not do."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.getppid() == parent:
        threading.Thread(target=watch, daemon=True).start()
