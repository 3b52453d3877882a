"""Bayesian ridge regression with a prior variance per block of columns, set by the evidence."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ...runtime.validation import Floats

ROUNDS = 8
# Shares of the reward's variance. Each block starts at the first, and is drawn to the second as
# by half a coefficient, so that a block without evidence keeps a little uncertainty.
START, RESTING, PULL = 0.05, 3e-4, 0.5
MIN_NOISE = 1e-6


@dataclass(frozen=True, eq=False)
class Moments:
    """Of the columns and a reward scaled to mean 0 and variance 1."""

    names: np.ndarray  # each column's block
    gram: Floats
    products: Floats
    n: int


@dataclass(frozen=True, eq=False)
class Ridge:
    """Columns that the model does not use have a prior, a coefficient and an inverse of 0."""

    prior: Floats  # each coefficient's variance
    noise: float
    inverse: Floats  # of gram + noise / prior
    coefficients: Floats
    parameters: float  # their effective number

    def unseen(self, solved: Floats) -> float:
        """The prior's spread in `gap @ coefficients` that the data leave, for `inverse @ gap`."""
        used = self.prior > 0
        return self.noise * float(np.sqrt(np.sum(solved[used] ** 2 / self.prior[used])))


def fit(moments: Moments, blocks: Collection[str], held: Ridge | None = None) -> Ridge:
    """MacKay's updates for these blocks. Those of `held` are in the model with their own prior."""
    free = np.isin(moments.names, list(blocks))
    prior = np.zeros(len(free)) if held is None else held.prior.copy()
    prior[moments.names == "constant"] = 1e6
    codes = np.unique(moments.names[free], return_inverse=True)[1]
    sizes = np.bincount(codes)
    prior[free] = (START / sizes)[codes]
    model = _solve(moments, prior, 0.7 if held is None else held.noise)
    for _ in range(ROUNDS):
        theta = model.coefficients
        determined = 1 - model.noise * model.inverse.diagonal()[free] / prior[free]
        squares = np.bincount(codes, theta[free] ** 2) + PULL * RESTING / sizes
        prior[free] = (squares / (np.bincount(codes, determined) + PULL))[codes]
        left = moments.n - 2 * theta @ moments.products + theta @ moments.gram @ theta
        noise = max(float(left + 1) / (moments.n - model.parameters + 1), MIN_NOISE)
        model = _solve(moments, prior, noise)
    return model


def _solve(moments: Moments, prior: Floats, noise: float) -> Ridge:
    used = np.flatnonzero(prior)
    gram, inverse = moments.gram[np.ix_(used, used)], np.zeros_like(moments.gram)
    inverse[np.ix_(used, used)] = part = np.linalg.inv(gram + np.diag(noise / prior[used]))
    return Ridge(
        prior.copy(), noise, inverse, inverse @ moments.products, float(np.vdot(part, gram))
    )
