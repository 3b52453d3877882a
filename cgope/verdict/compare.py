"""From two systems' values to a lift, a verdict and a recommendation."""

from dataclasses import dataclass
from typing import Any

from .advice import Advice, TippingPoint, advise, tipping_point
from .appraisal import Appraisal
from .interval import Interval, Uncertain
from .novelty import unshared
from .relative import Relative
from .split import Split
from .tuning import NO_MASS


@dataclass(frozen=True)
class Comparison:
    """A target against a baseline. `lift` is the paired difference, target minus baseline."""

    target: str
    baseline: str
    lift: Interval
    verdict: str  # better, worse or undecided
    advice: Advice | None  # where it is undecided
    assumption_free: bool = False  # the verdict holds whatever the new items earn


@dataclass(frozen=True)
class PerRequest:
    """A value and its lift summed over a request's slots, for slates of the logged sizes."""

    value: float
    low: float | None
    high: float | None
    lift: float
    lift_low: float | None
    lift_high: float | None


@dataclass(frozen=True)
class Recommendation:
    """A target's value and its lift over the baseline, with intervals that allow for new items.

    `parts` has both intervals taken apart, under "value" and "lift". The baseline itself has a lift
    of 0 and the verdict "undecided".
    """

    value: float
    low: float | None
    high: float | None
    lift: float
    lift_low: float | None
    lift_high: float | None
    verdict: str
    parts: dict[str, Interval]
    choice: dict[str, Any]
    tipping_point: TippingPoint | None
    advice: Advice | None
    per_request: PerRequest
    relative_lift: Relative | None = None  # None where the baseline's value is 0
    split: Split | None = None  # for the main reward in the whole log


def difference_of(target: Appraisal, baseline: Appraisal) -> Uncertain:
    if target is baseline:
        nothing = target.uncertain.estimate - target.uncertain.estimate
        return Uncertain(nothing, nothing)
    own, theirs = unshared(target, baseline)
    # Each target has models of its own, so their errors on shared items need not cancel.
    slack = (1 - max(own, theirs)) * abs(_beyond_features(target) - _beyond_features(baseline))
    return target.uncertain.minus(baseline.uncertain, own, theirs, slack)


def compare(
    names: tuple[str, str],
    target: Appraisal,
    baseline: Appraisal,
    difference: Uncertain,
    minimize: bool,
    blocked: bool,
) -> Comparison:
    """`blocked` says that a warning about either system rules a verdict out."""
    if target is baseline:
        return Comparison(*names, Interval(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0), "undecided", None)
    lift, level = difference.interval(), baseline.uncertain.estimate.value
    if blocked:
        return Comparison(*names, lift, "undecided", Advice("fix_warnings"))
    distinct = abs(lift.value) > 1e-9 * abs(level)  # more than rounding
    if distinct and lift.low is not None and lift.high is not None and lift.low * lift.high > 0:
        rises, statistical = lift.value > 0, (lift.sampling or 0) + (lift.model or 0)
        at_most = _could_move(target, not rises) + _could_move(baseline, rises)
        verdict = "better" if rises != minimize else "worse"
        return Comparison(*names, lift, verdict, None, abs(lift.value) > statistical + at_most)
    assert target.modelled is not None
    advice = advise(lift, level, target.modelled.mass.n_events, difference.lasting_error)
    return Comparison(*names, lift, "undecided", advice)


def recommend(
    found: Appraisal, baseline: Appraisal, comparison: Comparison, slots: float
) -> Recommendation:
    """`slots` is the mean number in a request."""
    assert found.modelled is not None
    value, lift, tipping = found.uncertain.interval(), comparison.lift, None
    if (mass := found.unsupported * unshared(found, baseline)[0]) > NO_MASS:
        modelled = found.modelled
        tipping = tipping_point(
            modelled.target, modelled.events, mass, modelled.on_unsupported, lift.value
        )
    return Recommendation(
        *(value.value, value.low, value.high),
        *(lift.value, lift.low, lift.high),
        verdict=comparison.verdict,
        parts={"value": value, "lift": lift},
        choice=found.modelled.choice,
        tipping_point=tipping,
        advice=comparison.advice,
        per_request=PerRequest(*value.times(slots), *lift.times(slots)),
    )


def _could_move(side: Appraisal, up: bool) -> float:
    """How far the value would, were its unsupported items at a limit of the reward."""
    if side.modelled is None or side.unsupported <= NO_MASS:
        return 0.0
    return side.unsupported * abs(side.uncertain.limits[up] - side.modelled.on_unsupported)


def _beyond_features(side: Appraisal) -> float:
    """The part of a value that the model of the features, which all targets share, does not see."""
    blend = side.modelled and side.modelled.blend
    return blend.estimate.value - blend.readings["proxies"].value if blend else 0.0
