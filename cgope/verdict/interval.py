"""An interval with its three parts: sampling, the models' own variance, and extrapolation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any

import numpy as np

from ..inference import Estimate, multiplier
from ..runtime.validation import Floats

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

    def times(self, factor: float) -> tuple[float, float | None, float | None]:
        """The value and the ends, in another unit."""
        low, high = (None if end is None else factor * end for end in (self.low, self.high))
        return factor * self.value, low, high


@dataclass(frozen=True, eq=False)
class Uncertain:
    """A system's estimated value, with all that its interval or a comparison needs."""

    estimate: Estimate
    given_model: Estimate
    unlucky_error: float = 0.0  # these two are as in `Blend`
    lasting_error: float = 0.0
    below: float = 0.0
    above: float = 0.0
    limits: Limits = UNLIMITED
    position_errors: Floats | float = 0.0  # these two are as in `Blend` too
    period_gap: float = 0.0
    if_filled: float = 0.0  # the change for the worse, were its empty slots to earn the mean

    def allowances(self, share: float = 1.0) -> tuple[float, float]:
        """Below and above the value: this share of those for new items, and all for empty slots."""
        return (
            share * self.below + max(-self.if_filled, 0),
            share * self.above + max(self.if_filled, 0),
        )

    def interval(self) -> Interval:
        value, error = self.estimate.value, self.estimate.std_error
        below, above = self.allowances()
        if error is None or self.given_model.std_error is None:
            return Interval(value, None, None, None, None, below, above)
        errors = reach(self.estimate)
        sampling = errors * self.given_model.std_error
        of_positions = float(np.linalg.norm(self.position_errors))
        whole = errors * math.hypot(error, self.unlucky_error, self.lasting_error, of_positions)
        whole = max(whole, sampling) + abs(self.period_gap)
        low, high = value - whole - below, value + whole + above
        ends = max(low, min(self.limits[0], value)), min(high, max(self.limits[1], value))
        return Interval(value, *ends, sampling, whole - sampling, below, above)

    @classmethod
    def combined(cls, each: Sequence["Uncertain"], factors: Floats) -> "Uncertain":
        """Their sum with these factors. The allowances count in full, and do not cancel."""

        def total(field: str) -> Any:
            return sum(f * attrgetter(field)(one) for f, one in zip(factors, each, strict=True))

        def estimate(name: str) -> Estimate:
            value, influence = total(f"{name}.value"), total(f"{name}.influence")
            return replace(each[0].estimate, value=float(value), influence=influence)

        below, above = np.array([one.allowances() for one in each]).T
        rising, falling = np.maximum(factors, 0), np.maximum(-factors, 0)
        return cls(
            estimate("estimate"),
            estimate("given_model"),
            float(np.linalg.norm(factors * [one.unlucky_error for one in each])),
            float(np.linalg.norm(factors * [one.lasting_error for one in each])),
            float(rising @ below + falling @ above),
            float(rising @ above + falling @ below),
            position_errors=total("position_errors"),
            period_gap=float(total("period_gap")),
        )

    def at(self, confidence: float) -> "Uncertain":
        return replace(self, estimate=replace(self.estimate, confidence=confidence))

    def minus(self, other: "Uncertain", own: float, theirs: float, slack: float) -> "Uncertain":
        """`own` and `theirs` are the shares of each one's unsupported probability that the other
        lacks, and `slack` is a further allowance on both sides."""
        (least, most), ours, base = UNLIMITED, self.interval(), other.interval()
        if (
            ours.low is not None
            and ours.high is not None
            and base.low is not None
            and base.high is not None
        ):
            least = max(self.limits[0] - base.high, ours.low - other.limits[1])
            most = min(self.limits[1] - base.low, ours.high - other.limits[0])
        below, above = self.allowances(own)
        their_below, their_above = other.allowances(theirs)
        return Uncertain(
            self.estimate - other.estimate,
            self.given_model - other.given_model,
            math.hypot(own * self.unlucky_error, theirs * other.unlucky_error),
            math.hypot(own * self.lasting_error, theirs * other.lasting_error),
            below + their_above + slack,
            above + their_below + slack,
            (least, most),
            self.position_errors - other.position_errors,
            self.period_gap - other.period_gap,
        )


def reach(estimate: Estimate) -> float:
    """The standard errors from the value to an end of its interval, allowing for skewness.

    Student's t gains the first term of the Cornish-Fisher expansion of a studentised mean.
    """
    assert estimate.influence is not None
    centred = estimate.influence - estimate.influence.mean()
    totals = centred if estimate.groups is None else np.bincount(estimate.groups, centred)
    spread, quantile = math.sqrt(totals @ totals), multiplier(estimate)
    skewness = float(totals**2 @ totals / spread / spread / spread) if spread else 0.0
    return quantile + abs(skewness) * (2 * quantile**2 + 1) / 6


def with_empty_slots(limits: Limits, filled: float) -> Limits:
    """Those of a value per slot, where only this share of the slots earns anything."""
    return min(limits[0], filled * limits[0]), max(limits[1], filled * limits[1])


def within(value: float, limits: Limits) -> float:
    return min(max(value, limits[0]), limits[1])
