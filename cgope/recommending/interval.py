"""An interval with its three parts: sampling, the models' own variance, and extrapolation."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..batches import in_batches
from ..checks import Floats, Ints
from ..inference import Estimate, multiplier
from ..replay import Replay
from ..weights import is_old, places
from .blend import Blend

# The multiples of the allowance for extrapolation. They were set by experiment, on the design
# settings of the calibration study and on random mixtures of their troubles.
DISAGREEMENT, REJECTION = 0.5, 1.5
FLOOR_BELOW, FLOOR_ABOVE, MOST_IF_WORSE = 0.25, 0.1, 0.5


@dataclass(frozen=True)
class Interval:
    """`value`, less or plus `sampling` and `model`, and less or plus one side's extrapolation.

    Where there is a single group, there are no ends and no statistical parts.
    """

    value: float
    low: float | None
    high: float | None
    sampling: float | None
    model: float | None
    extrapolation_below: float
    extrapolation_above: float


@dataclass(frozen=True, eq=False)
class Uncertain:
    """A system's estimated value, with all that its interval or a comparison needs."""

    estimate: Estimate
    given_model: Estimate
    unseen: float = 0.0
    below: float = 0.0
    above: float = 0.0

    def interval(self, limits: tuple[float, float] | None = None) -> Interval:
        value, error = self.estimate.value, self.estimate.std_error
        least, most = map(float, limits or (-np.inf, np.inf))
        ends: tuple[float | None, float | None] = None, None
        parts = ends
        if error is not None and self.given_model.std_error is not None:
            sampling = multiplier(self.estimate) * self.given_model.std_error
            statistical = max(multiplier(self.estimate) * math.hypot(error, self.unseen), sampling)
            parts = sampling, statistical - sampling
            low, high = value - statistical - self.below, value + statistical + self.above
            ends = min(max(low, least), most), min(max(high, least), most)
        return Interval(min(max(value, least), most), *ends, *parts, self.below, self.above)

    def minus(self, other: "Uncertain", own: float = 1.0, theirs: float = 1.0) -> "Uncertain":
        """`own` and `theirs` are the shares of each one's new items that the other lacks."""
        return Uncertain(
            self.estimate - other.estimate,
            self.given_model - other.given_model,
            math.hypot(own * self.unseen, theirs * other.unseen),
            own * self.below + theirs * other.above,
            own * self.above + theirs * other.below,
        )


def allowances(found: Blend, logged: float, minimize: bool) -> dict[str, tuple[float, float]]:
    """By cause, how far the value may lie on the worse and on the better side of the estimate."""
    scores, proxies, rejection = (one.value for one in found.readings.values())
    sign, scale = -1 if minimize else 1, found.unsupported * found.spread
    disagreement = DISAGREEMENT * abs(scores - proxies)
    shortfall = sign * (logged - found.estimate.value)
    rejected = REJECTION * max(sign * (scores - rejection), 0)
    return {
        "disagreement": (disagreement, disagreement),
        "rejection": (min(rejected, found.unsupported * found.reward_spread), 0.0),
        "floor": (FLOOR_BELOW * scale, FLOOR_ABOVE * scale),
        "shortfall": (min(max(shortfall, 0), MOST_IF_WORSE * scale), 0.0),
    }


def with_allowance(found: Blend, logged: float, minimize: bool, confidence: float) -> Uncertain:
    worse, better = map(sum, zip(*allowances(found, logged, minimize).values(), strict=True))
    estimates = (replace(one, confidence=confidence) for one in (found.estimate, found.given_model))
    estimate, given_model = estimates
    below, above = (better, worse) if minimize else (worse, better)
    return Uncertain(estimate, given_model, found.unseen, float(below), float(above))


def unshared(target: Replay, other: Replay) -> float:
    """The share of a target's probability on new items that the other target does not also give."""
    logged = target.log.candidates

    def excess(events: Ints) -> Floats:
        ours, theirs = target.candidates.take(events), other.candidates.take(events)
        at = places(theirs, ours)
        more = np.maximum(ours.probabilities - theirs.probabilities[at] * (at >= 0), 0)
        return ours.sum(more * ~is_old(logged.take(events), ours))

    if not (total := target.support.new_mass.sum()):
        return 0.0
    return float(in_batches(excess, [logged, target.candidates, other.candidates]).sum() / total)
