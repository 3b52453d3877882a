"""Clusters of the whole catalogue, from its features or from estimated rewards."""

import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from ..data.ragged import Lists
from ..runtime.validation import Floats, Ints, read_only
from .regressors import Regressor

ITEMS_FITTED, CONTEXTS_PROFILED = 50_000, 32


def cluster(points: Floats, k: int, seed: int) -> Ints:
    """Codes from 0 for at most k clusters; equal points share one."""
    sample = points[:: -(-len(points) // ITEMS_FITTED)]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # fewer distinct points than k
        means = KMeans(min(k, len(sample)), random_state=seed).fit(sample)
    return np.unique(means.predict(points), return_inverse=True)[1]


def reward_profiles(regressor: Regressor, contexts: Floats, n_items: int, seed: int) -> Floats:
    """Each item's predicted reward in some of the contexts."""
    columns = np.array([0, n_items]), np.arange(n_items), np.ones(n_items)
    everything = Lists(*map(read_only, columns))
    rows = np.random.default_rng(seed).permutation(len(contexts))[:CONTEXTS_PROFILED]
    return np.column_stack([regressor(contexts[row, None], everything) for row in rows])
