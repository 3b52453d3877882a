"""What would change a conclusion: the tipping point, and the data that could settle a verdict."""

import math
from dataclasses import dataclass, replace

from ..checks import Unavailable
from ..proxies.nearest import Nearest
from ..replay import Replay
from .interval import Interval

# A difference of this many standard errors is found four times in five, at 95%.
DETECTABLE, REACH = 2.8, 1.96
SMALLEST_LIFT = 0.01  # of the baseline's value


@dataclass(frozen=True)
class TippingPoint:
    """Mean rewards of the target's new items, with everything else as estimated."""

    proxies: float  # what the old items that stand in for them earned
    estimated: float  # what the recommended value credits them with
    break_even: float  # at which the lift is 0
    shortfall: float  # `proxies` less `break_even`


@dataclass(frozen=True)
class Advice:
    action: str  # more_logs, explore or fix_warnings
    lift: float | None = None  # the size of lift that the events below would detect
    logged_events: int | None = None  # of the same kind as now, in all
    exploring_events: int | None = None  # that show new items, drawn as the target would


def tipping_point(target: Replay, value: float, lift: float) -> TippingPoint | None:
    """The proxies are the nearest old items, or without features all the target's old items."""
    try:
        old, new = replace(target, proxy=Nearest()).proxy_weight_parts.T
    except Unavailable:
        old = new = target.weights
    rewards, mass = target.log.rewards, float(target.support.new_mass.mean())
    if not (mass and new.any()):
        return None
    proxies = float(new @ rewards / new.sum())
    on_old = float(old @ rewards / old.sum()) if old.any() else proxies
    estimated = (value - (1 - mass) * on_old) / mass
    break_even = estimated - lift / mass
    return TippingPoint(proxies, estimated, break_even, proxies - break_even)


def advise(lift: Interval, baseline: float, n: int, exploring_noise: float) -> Advice:
    """For a lift whose interval holds 0, taking its estimate and its extrapolation as they stand.

    `exploring_noise` is the lift's standard error from one event that shows a new item.
    """
    size = max(abs(lift.value), SMALLEST_LIFT * abs(baseline))
    if lift.sampling is None or lift.model is None or not size:
        return Advice("more_logs")
    margin = size - (lift.extrapolation_below if lift.value >= 0 else lift.extrapolation_above)
    if margin > 0:
        error = (lift.sampling + lift.model) / REACH
        return Advice("more_logs", size, _about(n * (DETECTABLE * error / margin) ** 2, n))
    # The variance that can be afforded goes half to the new items, or more if the old need less.
    affordable, on_old = (size / DETECTABLE) ** 2, (lift.sampling / REACH) ** 2
    exploring = exploring_noise**2 / max(affordable - on_old, affordable / 2)
    logged = _about(n * on_old / (affordable / 2), n) if on_old > affordable / 2 else None
    return Advice("explore", size, logged, _about(exploring, 99))


def _about(events: float, above: int) -> int:
    """Rounded up to two significant digits."""
    events = max(events, above + 1)
    step = 10 ** max(math.floor(math.log10(events)) - 1, 0)
    return math.ceil(events / step) * step
