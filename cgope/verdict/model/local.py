"""Whether the rewards follow the level otherwise at the requests that get the new items."""

import numpy as np
from scipy.special import expit

from ...data.log import slot_weights
from ...runtime.validation import Floats, Ints
from ..tuning import FREE_VARIANCE
from .basis import Basis
from .posterior import Posterior
from .scale import Scale

STEPS = 12


class Lines:
    """Lines in the level, on top of the model of the features, fitted on a uniform sample."""

    def __init__(self, basis: Basis, features: Posterior, scale: Scale, reward: str) -> None:
        log, self._support = basis.view.practical(reward).log, basis.view.support
        self._slots, self._penalty = slot_weights(log), features.dispersion / FREE_VARIANCE
        self._y, every = scale.scaled(log.rewards / self._slots), np.arange(len(log))
        self._rows = np.column_stack([np.ones(len(log)), basis.shown_levels])
        self._logits = features.offset + basis.times(features.coefficients[None], every)[0]
        self._logits += self._rows @ self._fit(every, self._slots, 2)

    def departure(self, events: Ints, level: float) -> float:
        """In logits, at this level: the line of these events, each counting by its unsupported
        probability, less the whole log's line moved to their mean reward."""
        masses = self._support.unsupported[events] + self._support.totals(events).unlocated
        if not masses @ masses:
            return 0.0
        local = self._fit(events, masses * masses.sum() / (masses @ masses), 2)
        return float(local @ [1, level] - self._fit(events, self._slots[events], 1)[0])

    def _fit(self, events: Ints, weights: Floats, width: int) -> Floats:
        """Newton's method, in steps of at most a logit."""
        rows, y, logits = self._rows[events, :width], self._y[events], self._logits[events]
        line = np.zeros(width)
        for _ in range(STEPS):
            h = expit(logits + rows @ line)
            hessian = (weights * h * (1 - h) * rows.T) @ rows + self._penalty * np.eye(width)
            step = np.linalg.lstsq(hessian, (weights * (y - h)) @ rows - self._penalty * line)[0]
            line += step / max(np.abs(step).max(), 1)
        return line
