"""The allowance for the target's unsupported probability, whose reward is only extrapolated."""

from typing import NamedTuple

import numpy as np

from . import tuning
from .levels import Evidence
from .model.readings import Blend
from .model.scale import Scale
from .support import Supported

BY_EVIDENCE = {
    Evidence.SCORES: tuning.WITH_ONE_RANKER,
    Evidence.PREDICTIONS: tuning.THROUGH_SHARED_ITEMS,
    Evidence.SHARED_ITEMS: tuning.THROUGH_SHARED_ITEMS,
    Evidence.NONE: tuning.WITHOUT_LEVELS,
}


class Sides(NamedTuple):
    """How far the value may lie below and above the estimate."""

    below: float
    above: float


def allowance(
    found: Blend, support: Supported, scale: Scale, evidence: Evidence, minimize: bool
) -> Sides:
    """A shift of their mean reward in logits, and at least the way to the reading by scores."""
    if not (mass := support.mass):
        return Sides(0.0, 0.0)
    sign = -1 if minimize else 1
    gains = {
        name: sign * (one.value - found.estimate.value) for name, one in found.readings.items()
    }
    slope, unseen = abs(found.level_slope) / scale.unit, support.unseen / mass
    strength = min(slope / tuning.STRONG_SLOPE, 1)
    worse, better = (
        strength * own + (1 - strength) * without + unseen * if_unseen
        for own, without, if_unseen in zip(
            BY_EVIDENCE[evidence], tuning.WITHOUT_LEVELS, tuning.UNSEEN, strict=True
        )
    )
    gain = sign * np.sign(found.level_slope) * found.level
    poor = (
        tuning.POOR_IF_UNKNOWN if evidence is Evidence.NONE else np.clip(-gain, 0, tuning.MOST_POOR)
    )
    worse += tuning.UNSEEN_AND_POOR * unseen * poor
    worse += (1 + unseen) * slope * max(gain - tuning.PLAUSIBLE_LEVEL, 0)

    lost = max(-gains["rejection"], 0) / mass
    signs = (
        scale.logits_for(found.on_unsupported, -sign * lost)
        + max(sign * found.mirror, 0) / scale.unit
    )
    worse += min(tuning.REJECTION_WEIGHT * signs, tuning.MOST_FOR_REJECTION)

    to_worse = max(mass * scale.moved(found.on_unsupported, -sign * worse), -gains["scores"])
    to_better = max(mass * scale.moved(found.on_unsupported, sign * better), gains["scores"])
    return Sides(to_better, to_worse) if minimize else Sides(to_worse, to_better)
