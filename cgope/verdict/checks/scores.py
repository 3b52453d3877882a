"""Signs that a target's order is not what was meant, or knew the outcomes."""

import numpy as np

from ...data.batches import batches
from ...data.candidates import Candidates, listed, scores_of, take
from ...data.log import Log, n_whole, request_numbers
from ...data.ragged import Lists, places
from ...runtime.validation import Floats
from .caution import Caution
from .significance import is_fewer

SAMPLED_REQUESTS = 2_000
OPPOSITE = -0.3  # a mean correlation
MIN_LISTS = 5
HARDLY_ANY = 0.02  # of the expected rewards


def tally_orders(log: Log, target: Candidates) -> Floats:
    """(2, 3): the count, sum and squares of the correlations within lists between the target's
    scores and the logger's scores, and the same with the logger's probabilities."""
    logged, found = log.candidates._listed or log.candidates, np.zeros((2, 3))
    if target.scores is None or target.temperature is None or target._order is not None:
        return found
    firsts = np.flatnonzero(np.diff(request_numbers(log), prepend=-1))
    for events in batches(firsts[:: -(-n_whole(log) // SAMPLED_REQUESTS)], [logged, target]):
        lists, old = listed(target, events), take(logged, events)
        at = places(old, lists)
        for row, theirs in zip(found, (scores_of(logged, events), old.probabilities), strict=True):
            each = _correlations(lists, scores_of(target, events), np.append(theirs, np.nan)[at])
            row += [np.sum(each**power) for power in range(3)]
    return found


def _correlations(lists: Lists, first: Floats, second: Floats) -> Floats:
    """Of each list in which both vary, over the candidates that have both."""
    known = np.isfinite(first) & np.isfinite(second)
    x, y = (np.where(known, one, 0) for one in (first, second))
    counts = np.maximum(lists.sum(known), 1)
    x, y = (known * (one - lists.repeat(lists.sum(one) / counts)).round(12) for one in (x, y))
    spreads = np.sqrt(lists.sum(x * x) * lists.sum(y * y))
    return lists.sum(x * y)[spreads > 0] / spreads[spreads > 0]


def reversed_scores(tally: Floats) -> Caution | None:
    counts, totals, squares = tally.T
    is_clear = totals**2 > np.minimum(16 * squares, 0.5 * counts**2)
    if not (is_clear & (counts >= MIN_LISTS) & (totals < OPPOSITE * counts)).any():
        return None
    return Caution(
        "reversed_scores",
        "The target's scores and the logged system order the same items in opposite ways. If "
        "either table holds distances, where lower is better, the figures are for a system that "
        "nobody meant: negate them. If the target really prefers what the logged system avoids, "
        "give its order as a rank column.",
    )


def tally_avoided(log: Log, rewards: Floats, weights: Floats) -> Floats:
    """The rewards of the events that a target avoids, and how many their slots' rates give."""
    slots = np.zeros(len(log), np.int64) if log.slates is None else log.slates.slots
    rates = np.bincount(slots, rewards != 0) / np.maximum(np.bincount(slots), 1)
    return np.array([rewards != 0, rates[slots]]) @ (weights < 1 - 1e-6)


def hindsight(tally: Floats) -> Caution | None:
    """For a deterministic logger, which leaves the tests of randomness nothing to test."""
    seen, expected = tally
    if seen > HARDLY_ANY * expected or not is_fewer(seen, expected / 4):
        return None
    return Caution(
        "target_leak",
        f"The shown items that the target drops or moves down earned {seen:,.0f} rewards, where "
        f"their slots would give {expected:,.0f}. It was probably built from this log, and knew "
        "the outcomes. Build it from earlier data, and replay it as of each request's time.",
    )
