"""The eight estimators. All but SNIPS are the mean of direct + weight * (reward - prediction).

Equation numbers are those of Wang, Shi, Shabbeer and London (RecSys 2025).
"""

from collections.abc import Callable

from .data.log import Log
from .inference import Estimate
from .replay import Replay
from .runtime.validation import Floats, Unavailable

Estimator = Callable[[Log, Replay], Estimate | float]


def dm(log: Log, target: Replay) -> Estimate:
    """The direct method: the reward model alone."""
    return Estimate.mean_of(target.direct)


def ips(log: Log, target: Replay) -> Estimate:
    """Inverse propensity scoring, Equation 2."""
    return Estimate.mean_of(target.weights * log.rewards)


def snips(log: Log, target: Replay) -> Estimate:
    """IPS divided by the mean weight. Its influence values are those of a ratio of two means."""
    mean_weight = target.weights.mean()
    if mean_weight == 0:
        raise Unavailable("the target gives probability 0 to every shown item")
    value = float((target.weights * log.rewards).mean() / mean_weight)
    return Estimate(value, target.weights * (log.rewards - value) / mean_weight)


def dr(log: Log, target: Replay) -> Estimate:
    """Doubly robust, Equation 4."""
    return _corrected(log, target, target.weights)


def iips(log: Log, target: Replay) -> Estimate:
    """Intersection IPS, Equation 6."""
    return Estimate.mean_of(target.intersection_weights * log.rewards)


def idr(log: Log, target: Replay) -> Estimate:
    """Intersection DR, Equation 7."""
    return _corrected(log, target, target.intersection_weights)


def pips(log: Log, target: Replay) -> Estimate:
    """Proxy IPS, Equation 8."""
    return Estimate.mean_of(target.proxy_weights * log.rewards)


def pdr(log: Log, target: Replay) -> Estimate:
    """Proxy DR, Equation 9."""
    return _corrected(log, target, target.proxy_weights)


def _corrected(log: Log, target: Replay, weights: Floats) -> Estimate:
    return Estimate.mean_of(target.direct + weights * (log.rewards - target.predictions))


BUILT_IN: dict[str, Estimator] = {
    "IPS": ips,
    "SNIPS": snips,
    "DM": dm,
    "DR": dr,
    "IIPS": iips,
    "IDR": idr,
    "PIPS": pips,
    "PDR": pdr,
}
