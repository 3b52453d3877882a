"""The allowance for the target's unsupported probability, whose reward is only extrapolated."""

from typing import NamedTuple

import numpy as np

from . import tuning
from .levels import Evidence
from .model.blend import Blend
from .model.readings import Readings
from .model.scale import Scale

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
    blend: Blend, found: Readings, mass: float, scale: Scale, evidence: Evidence, minimize: bool
) -> Sides:
    """A shift of their mean reward in logits, and at least the way to the reading by scores."""
    if not mass:
        return Sides(0.0, 0.0)
    sign = -1 if minimize else 1
    gains = {k: sign * (one.value - blend.estimate.value) for k, one in blend.readings.items()}
    worse, better = _for_the_level(found, scale, evidence, sign)
    lost = max(-gains["rejection"], 0) / mass
    rejection = scale.logits_for(blend.on_unsupported, -sign * lost)
    mirror = max(sign * found.mirror, 0) / scale.unit
    worse += min(tuning.REJECTION_WEIGHT * (rejection + mirror), tuning.MOST_FOR_REJECTION)

    to_worse = max(mass * scale.moved(blend.on_unsupported, -sign * worse), -gains["scores"])
    to_better = max(mass * scale.moved(blend.on_unsupported, sign * better), gains["scores"])
    # Requests that get more new items may earn otherwise, for a reason that no column shows.
    local = mass * scale.moved(blend.on_unsupported, found.local / scale.unit)
    shifts = gains["requests"] - gains["scores"], sign * float(np.sign(found.local)) * local
    to_worse += max(-min(shifts) - tuning.USUAL_FOR_REQUESTS * to_worse, 0)
    to_better += max(max(shifts) - tuning.USUAL_FOR_REQUESTS * to_better, 0)
    return Sides(to_better, to_worse) if minimize else Sides(to_worse, to_better)


def _for_the_level(
    found: Readings, scale: Scale, evidence: Evidence, sign: int
) -> tuning.Allowance:
    """For how well the level is known, and how far it lies from what the log has checked."""
    slope, unseen = abs(found.level_slope) / scale.unit, found.unseen
    strength = min(slope / tuning.STRONG_SLOPE, 1)
    rows = zip(BY_EVIDENCE[evidence], tuning.WITHOUT_LEVELS, tuning.UNSEEN, strict=True)
    worse, better = (
        strength * own + (1 - strength) * without + unseen * if_unseen
        for own, without, if_unseen in rows
    )
    gain = sign * np.sign(found.level_slope) * found.level
    poor = np.clip(-gain, 0, tuning.MOST_POOR)
    if evidence is Evidence.NONE:
        poor = tuning.POOR_IF_UNKNOWN
    worse += tuning.UNSEEN_AND_POOR * unseen * poor
    worse += (1 + unseen) * slope * max(gain - tuning.PLAUSIBLE_LEVEL, 0)
    return tuning.Allowance(worse, better)
