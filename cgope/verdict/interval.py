"""An interval with its three parts: sampling, the models' own variance, and extrapolation."""

import math
from dataclasses import dataclass, replace

from ..inference import Estimate, multiplier
from .model.blend import Blend

# The multiples of the allowance for extrapolation. They were set by experiment, on the design
# settings of the calibration study and on random mixtures of their troubles.
DISAGREEMENT, REJECTION, MOST_IF_REJECTED = 0.5, 1.5, 3.0
FLOOR_WORSE, FLOOR_BETTER, MOST_IF_WORSE = 0.25, 0.1, 0.5
Limits = tuple[float, float]
UNLIMITED = -math.inf, math.inf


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
    missed: float = 0.0  # these two are as in `Blend`
    lasting: float = 0.0
    below: float = 0.0
    above: float = 0.0
    limits: Limits = UNLIMITED

    def interval(self) -> Interval:
        value, error = self.estimate.value, self.estimate.std_error
        if error is None or self.given_model.std_error is None:
            return Interval(value, None, None, None, None, self.below, self.above)
        sampling = multiplier(self.estimate) * self.given_model.std_error
        whole = multiplier(self.estimate) * math.hypot(error, self.missed, self.lasting)
        whole = max(whole, sampling)
        low, high = value - whole - self.below, value + whole + self.above
        ends = max(low, min(self.limits[0], value)), min(high, max(self.limits[1], value))
        return Interval(value, *ends, sampling, whole - sampling, self.below, self.above)

    def minus(self, other: "Uncertain", own: float, theirs: float, slack: float) -> "Uncertain":
        """`own` and `theirs` are the shares of each one's new items that the other lacks, and
        `slack` is a further allowance on both sides."""
        (least, most), ours, base = UNLIMITED, self.interval(), other.interval()
        if (
            ours.low is not None
            and ours.high is not None
            and base.low is not None
            and base.high is not None
        ):
            least = max(self.limits[0] - base.high, ours.low - other.limits[1])
            most = min(self.limits[1] - base.low, ours.high - other.limits[0])
        return Uncertain(
            self.estimate - other.estimate,
            self.given_model - other.given_model,
            math.hypot(own * self.missed, theirs * other.missed),
            math.hypot(own * self.lasting, theirs * other.lasting),
            own * self.below + theirs * other.above + slack,
            own * self.above + theirs * other.below + slack,
            (least, most),
        )


def allowances(found: Blend, logged: float, minimize: bool) -> dict[str, tuple[float, float]]:
    """By cause, how far the value may lie on the worse and on the better side of the estimate."""
    scores, proxies, rejection = (one.value for one in found.readings.values())
    sign, scale = -1 if minimize else 1, found.unsupported * found.spread
    disagreement = DISAGREEMENT * abs(scores - proxies)
    rejected = REJECTION * max(sign * (scores - rejection), 0)
    most = min(found.unsupported * found.reward_spread, MOST_IF_REJECTED * scale)
    shortfall = max(sign * (logged - found.estimate.value), 0)
    return {
        "disagreement": (disagreement, disagreement),
        "rejection": (min(rejected, most), 0.0),
        "floor": (FLOOR_WORSE * scale, FLOOR_BETTER * scale),
        "shortfall": (min(shortfall, MOST_IF_WORSE * scale), 0.0),
    }


def with_allowance(
    found: Blend, logged: float, minimize: bool, confidence: float, limits: Limits
) -> Uncertain:
    """No allowance takes the new items past the limits of the expected reward."""
    worse, better = map(sum, zip(*allowances(found, logged, minimize).values(), strict=True))
    below, above = (better, worse) if minimize else (worse, better)
    on_new, value = (within(one, limits) for one in (found.on_new_items, found.estimate.value))
    return Uncertain(
        replace(found.estimate, value=value, confidence=confidence),
        replace(found.given_model, confidence=confidence),
        found.missed,
        found.lasting,
        float(min(below, found.unsupported * (on_new - limits[0]))),
        float(min(above, found.unsupported * (limits[1] - on_new))),
        limits,
    )


def within(value: float, limits: Limits) -> float:
    return min(max(value, limits[0]), limits[1])
