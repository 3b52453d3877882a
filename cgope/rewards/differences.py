"""Least squares on the reward differences within groups of events, without listing the pairs.

A group's squared error over its unordered pairs is its size times the sum of squared deviations of
r - f from their mean. So the fit is a weighted regression on group-centred features.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..data.batches import distinct
from ..data.log import Log
from ..runtime.validation import Floats, Ints
from . import learners
from .ridge import tuned_ridge

ROWS_AT_ONCE = 2**14


@dataclass(frozen=True, eq=False)
class Differences:
    """The residual effect f(x, a), which is meaningful up to a constant per group."""

    basis: Any
    coefficients: Floats

    def __call__(self, log: Log, events: Ints, items: Ints) -> Floats:
        chunks = _features(self.basis, log, events, items)
        return np.concatenate([features @ self.coefficients for _, features in chunks])


def count_pairs(groups: Ints, items: Ints) -> int:
    """The pairs of events in one group with different items."""
    sizes, repeats = np.bincount(groups), np.bincount(distinct([groups, items])[1])
    return int(sizes @ sizes - repeats @ repeats) // 2


def fit_differences(
    log: Log, events: Ints, groups: Ints, basis: Any, penalty: float | None, seed: int
) -> Differences:
    """A `penalty` of None is chosen by cross-validation."""
    paired = np.bincount(groups)[groups] > 1
    events, groups = events[paired], distinct([groups[paired]])[1]
    order = np.argsort(groups, kind="stable")
    events, groups = events[order], groups[order]
    items, sizes = log.items[events], np.bincount(groups)
    if basis is not None:
        basis = learners.seeded(basis, seed).fit(learners.design(log, events, items))

    sums = None
    for rows, features in _features(basis, log, events, items):
        sums = np.zeros((len(sizes), features.shape[1])) if sums is None else sums
        starts = np.flatnonzero(np.diff(groups[rows], prepend=-1))
        sums[groups[rows][starts]] += np.add.reduceat(features, starts)
    assert sums is not None
    means = sums / sizes[:, None]

    weights = sizes[groups] / sizes[groups].mean()
    gram, moment = (penalty or 0.0) * np.eye(means.shape[1]), np.zeros(means.shape[1])
    rewards = log.rewards[events]
    rewards = rewards - (np.bincount(groups, rewards) / sizes)[groups]
    for rows, features in _features(basis, log, events, items):
        centred = features - means[groups[rows]]
        weighted = centred * weights[rows, None]
        gram += weighted.T @ centred
        moment += weighted.T @ rewards[rows]
    if penalty is None:
        free = len(events) - len(sizes)
        return Differences(basis, tuned_ridge(gram, moment, weights @ rewards**2, free))
    return Differences(basis, np.linalg.lstsq(gram, moment, rcond=1e-12)[0].astype(np.float64))


def _features(basis: Any, log: Log, events: Ints, items: Ints) -> Iterator[tuple[slice, Floats]]:
    for start in range(0, len(events), ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        features = learners.design(log, events[rows], items[rows])
        if basis is not None:
            features = basis.transform(features)
        yield rows, features.toarray() if hasattr(features, "toarray") else np.asarray(features)
