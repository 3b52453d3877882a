"""Worlds that know their own truth. Estimators get only the logs and targets drawn from them."""

from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np

from cgope import Candidates, Log


@dataclass(frozen=True)
class Truth:
    """The target's true value, and the standard error with which it is known."""

    value: float
    std_error: float = 0.0
    logged: float | None = None  # the logged system's value, where that is exact


@runtime_checkable
class Environment(Protocol):
    @property
    def dataset(self) -> str:
        """The label of the data in every table."""
        ...

    @property
    def resampled(self) -> bool:
        """Whether the logs are bootstrap resamples of one data set. `n=None` is then its size."""
        ...

    def log_key(self) -> dict[str, Any]:
        """All that the logs depend on, as JSON values. Equal keys give the same logs."""
        ...

    def sample_log(self, n: int | None, rng: np.random.Generator) -> Log: ...

    def sample_target(self, log: Log, rng: np.random.Generator) -> Candidates: ...

    def truth(self, tolerance: float, budget: int) -> Truth | float:
        """A number if it is exact. A simulation aims for this error, within this many requests."""
        ...
