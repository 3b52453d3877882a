"""From a target to its recommended value, and from two systems to a verdict."""

from dataclasses import dataclass, replace
from typing import Any

from ..data.log import Log
from ..estimators import dr
from ..inference import Estimate, effective_size
from ..proxies.kmeans import KMeans
from ..replay import Replay
from ..runtime.validation import Unavailable
from .advice import Advice, TippingPoint, advise, tipping_point
from .interval import UNLIMITED, Interval, Limits, Uncertain, with_allowance, within
from .model.blend import SHARES, Blend, blend
from .novelty import unshared

NO_NEW_MASS = 1e-9


@dataclass(frozen=True, eq=False)
class Appraisal:
    """One system's value. The logged system has no `target`, and plain DR no `blend`."""

    uncertain: Uncertain
    effective_events: float | None  # None for DM, which weighs no event
    target: Replay | None = None
    blend: Blend | None = None

    @property
    def new_mass(self) -> float:
        return float(self.target.support.new_mass.mean()) if self.target else 0.0

    @property
    def choice(self) -> dict[str, Any]:
        """The method, as the JSON shows it."""
        if self.blend is None:
            return {"estimator": "DR", "proxy": None, "clusters": None, "readings": {}}
        proxy = self.blend.proxy
        return {
            "estimator": "blend",
            "proxy": proxy and ("kmeans" if isinstance(proxy, KMeans) else "nearest"),
            "clusters": getattr(proxy, "k", None),
            "readings": {
                name: {"value": one.value, "share": SHARES.get(name, 0.0)}
                for name, one in self.blend.readings.items()
            },
        }


@dataclass(frozen=True)
class Comparison:
    """A target against a baseline. `lift` is the paired difference, target minus baseline."""

    target: str
    baseline: str
    lift: Interval
    verdict: str  # better, worse or undecided
    advice: Advice | None  # where it is undecided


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


def observed(log: Log, confidence: float) -> Appraisal:
    mean = replace(Estimate.mean_of(log.rewards), groups=log.groups, confidence=confidence)
    return Appraisal(Uncertain(mean, mean), len(log))


def appraise(
    target: Replay,
    confidence: float,
    limits: Limits | None = None,
    *,
    minimize: bool = False,
    own_model: bool = False,
) -> Appraisal:
    """With `own_model`, the target's reward model is the user's, and the blend draws on it too."""
    log = target.log
    if target.support.new_mass.mean() <= NO_NEW_MASS:
        try:
            plain = dr(log, target)
        except Unavailable:  # There is no reward model, so the mean reward serves as one.
            mean = log.rewards.mean()
            plain = Estimate.mean_of(mean + target.weights * (log.rewards - mean))
        plain = replace(plain, groups=log.groups, confidence=confidence)
        return Appraisal(Uncertain(plain, plain), effective_size(target.weights), target)
    found = blend(target if own_model else replace(target, reward_model=None), log.item_features)
    uncertain = with_allowance(
        found, float(log.rewards.mean()), minimize, confidence, limits or UNLIMITED
    )
    return Appraisal(uncertain, found.effective_events, target, found)


def compare(
    names: tuple[str, str], target: Appraisal, baseline: Appraisal, minimize: bool, blocked: bool
) -> Comparison:
    """`blocked` says that a warning about either system rules a verdict out."""
    own, theirs = _unshared(target, baseline), _unshared(baseline, target)
    slack = 0.0
    if target.blend and baseline.blend:
        # Each target has a scores model of its own, so their errors on shared items do not cancel.
        gaps = [
            b.readings["scores"].value - b.readings["proxies"].value
            for b in (target.blend, baseline.blend)
        ]
        slack = (1 - max(own, theirs)) * SHARES["scores"] * abs(gaps[0] - gaps[1])
    difference = target.uncertain.minus(baseline.uncertain, own, theirs, slack)
    lift, level = difference.interval(), baseline.uncertain.estimate.value
    if blocked:
        return Comparison(*names, lift, "undecided", Advice("fix_warnings"))
    distinct = abs(lift.value) > 1e-9 * abs(level)  # more than rounding
    if distinct and lift.low is not None and lift.high is not None and lift.low * lift.high > 0:
        return Comparison(*names, lift, "better" if (lift.value > 0) != minimize else "worse", None)
    sides = (target, own), (baseline, theirs)
    noise = sum(
        share * s.blend.unsupported * s.blend.reward_spread for s, share in sides if s.blend
    )
    assert target.target is not None
    n, on_old = len(target.target.log), round(1 - target.new_mass, 9)
    return Comparison(
        *names, lift, "undecided", advise(lift, level, n, difference.lasting, noise, on_old)
    )


def recommend(found: Appraisal, baseline: Appraisal, comparison: Comparison) -> Recommendation:
    value, lift, tipping = found.uncertain.interval(), comparison.lift, None
    mass = found.new_mass * _unshared(found, baseline)
    if found.target and found.blend and mass > NO_NEW_MASS:
        estimated = within(found.blend.on_new_items, found.uncertain.limits)
        tipping = tipping_point(found.target, mass, estimated, lift.value, bool(found.blend.proxy))
    return Recommendation(
        *(value.value, value.low, value.high),
        *(lift.value, lift.low, lift.high),
        verdict=comparison.verdict,
        parts={"value": value, "lift": lift},
        choice=found.choice,
        tipping_point=tipping,
        advice=None if found is baseline else comparison.advice,
    )


def _unshared(one: Appraisal, other: Appraisal) -> float:
    if one.target and other.target and one.blend and other.blend:
        return unshared(one.target, other.target)
    return 1.0
