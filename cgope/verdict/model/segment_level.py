"""A segment's own level of reward, which the models of the whole log need not have seen.

Its residuals correct only the supported probability. The predictions for the rest move by as many
logits as the segment's mean reward differs from its mean prediction.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from ...inference import Estimate
from ...runtime.validation import Floats
from ..cuts import Units
from .readings import Models, Readings

LEAST = 1e-9


class Level(NamedTuple):
    """Totals over a segment. The first axis is the model, of those with a share."""

    slots: float
    predicted: Floats  # on the scale of y, times the slots' weights, as is the next
    errors: Floats  # (models, units)


class Shift(NamedTuple):
    estimate: Estimate  # what it adds to the blend
    each: Floats  # and to each reading
    on_unsupported: float  # the mean prediction there, on the scale of y


def shift_of(level: Level, units: Units, mass: float, models: Models, readings: Readings) -> Shift:
    n, span, shares = units.sizes.sum(), models.scale.span, models.shares
    errors, predicted = level.errors.sum(axis=1), _inside(level.predicted / level.slots)
    observed, before = _inside(predicted + errors / level.slots), readings.each_on_unsupported
    after = _inside(expit(logit(_inside(before)) + logit(observed) - logit(predicted)))
    changes = span * mass * (after - before)
    slopes = mass * n / level.slots * after * (1 - after) / (observed * (1 - observed))
    estimate = units.mean(span * (shares * slopes) @ level.errors, float(shares @ changes))
    # The other readings have about the columns of the first. Proxy weights miss no probability.
    each = np.append(changes, np.full(len(models.recipes) - len(shares), changes[0]))
    each[-1] *= readings.proxy is None
    return Shift(estimate, each, float(shares @ after))


def shifted(estimate: Estimate, shift: Shift) -> Estimate:
    assert estimate.influence is not None and shift.estimate.influence is not None
    influence = estimate.influence + shift.estimate.influence
    return replace(estimate, value=estimate.value + shift.estimate.value, influence=influence)


def _inside(y: Floats) -> Floats:
    return np.clip(y, LEAST, 1 - LEAST)
