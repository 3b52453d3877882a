"""The data that could settle a verdict."""

import math

from .interval import Uncertain
from .results import Advice

# A difference of this many standard errors is found four times in five, at 95%.
DETECTABLE, REACH = 2.8, 1.96
SMALLEST_LIFT = 0.01  # of the baseline's value


def advise(difference: Uncertain, baseline: float, n: int) -> Advice:
    """For a lift whose interval holds 0, taking its estimate and its allowance as they stand.

    `planning` sizes any exploration.
    """
    lift = difference.interval()
    size = max(abs(lift.value), SMALLEST_LIFT * abs(baseline))
    if lift.sampling is None or lift.model is None or not size or lift.sampling < 1e-9 * size:
        return Advice("none")
    towards_0 = int(lift.value < 0)
    margin = max(size - difference.shifts[towards_0], 0)
    lasting = difference.irreducible_error**2 + difference.allowance[towards_0] ** 2
    if (affordable := (margin / DETECTABLE) ** 2 - lasting) > 0:
        variance = ((lift.sampling + lift.model) / REACH) ** 2 - difference.irreducible_error**2
        return Advice("more_logs", size, about(max(n * variance / affordable, n + 1)))
    return Advice("explore", float(f"{size:.2g}"))


def about(events: float) -> int:
    """Rounded up to two significant digits."""
    step = 10 ** max(math.floor(math.log10(max(events, 1))) - 1, 0)
    return math.ceil(max(events, 1) / step) * step
