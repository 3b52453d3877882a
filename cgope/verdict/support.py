"""How much of a target the log can speak for in practice.

With weights capped at W, the log supports min(pi, W pi0) of a candidate's probability. The rest is
unsupported: all of it for a new item, and nearly all for one that is hardly ever shown.

Under position weights, every probability here is multiplied by its slot's weight.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..data.batches import batches
from ..data.candidates import filled, floored, listed, take
from ..data.log import Log, n_whole, slot_weights, with_candidates
from ..data.ragged import Lists, places, tally
from ..replay import Replay
from ..runtime.compiled import kernel
from ..runtime.threads import in_order
from ..runtime.validation import Flags, Floats, Ints, read_only
from .tuning import NEGLIGIBLE_SHOWINGS, WEIGHT_CAP_POWER


class Showings(NamedTuple):
    """What the logged system did with each item, whatever the target. They add up across parts."""

    counts: Ints
    expected: Floats  # how often it should have been shown; in a bare list, how often it is listed
    ever_logged: Flags
    any_negligible: bool


def showings_of(log: Log, n_items: int) -> Showings:
    floor, any_negligible, slots = _negligible(log), False, slot_weights(log)
    expected, ever_logged = np.zeros(n_items), np.zeros(n_items, bool)

    def of_some(events: Ints) -> tuple[Ints, Floats, bool]:
        lists, possible = take(log.candidates, events), listed(log.candidates, events)
        is_small = lists.probabilities < floor
        ever_logged[lists.items[~is_small] if is_small.any() else lists.items] = True
        weighted = lists.probabilities * lists.repeat(slots[events])
        return lists.items, weighted, bool((is_small & (possible.probabilities > 0)).any())

    runs = batches(np.arange(len(log)), [log.candidates])
    for items, weighted, negligible in in_order(of_some, runs):
        tally(expected, items, read_only(weighted))
        any_negligible |= negligible
    return Showings(
        np.bincount(log.items, minlength=n_items), expected, ever_logged, any_negligible
    )


def in_practice(log: Log, any_negligible: bool) -> Log:
    """With its negligible probabilities at 0."""
    return (
        with_candidates(log, floored(log.candidates, _negligible(log))) if any_negligible else log
    )


def _negligible(log: Log) -> float:
    """The second limit leaves every list at least its likeliest item."""
    return min(NEGLIGIBLE_SHOWINGS / n_whole(log), 0.5 / np.diff(log.candidates.offsets).max())


class Supported(NamedTuple):
    """Per event."""

    weights: Floats  # the plain weight, capped
    unsupported: Floats  # the target's probability that those weights do not reach
    reach: Floats  # all its probability, which is 1 for a single item
    variances: Floats | None  # of the weight; a bare list does not give it

    def totals(self, events: Ints | slice = slice(None)) -> "Mass":
        weights, unsupported = self.weights[events], float(self.unsupported[events].sum())
        missing = self.reach[events].sum() - unsupported - weights.sum()
        return Mass(len(weights), unsupported, float(missing) if self.variances is None else 0.0)


class Mass(NamedTuple):
    """Totals of the unsupported probability."""

    n_events: int
    located: float
    missing: float  # more of it, which a bare list reveals only by its weights' low mean

    @property
    def unlocated(self) -> float:
        return max(self.missing, 0) / max(self.n_events, 1)

    @property
    def mean(self) -> float:
        return self.located / max(self.n_events, 1) + self.unlocated


def supported_by(target: Replay) -> Supported:
    log = target.log
    runs = batches(np.arange(len(log)), [log.candidates, target.candidates])
    rows = in_order(lambda events: split_lists(target, events)[2], runs)
    unsupported, variances, shown_is_old = np.concatenate(list(rows)).T
    weights = np.zeros(len(log))
    if log.propensities is not None:
        weights = np.minimum(target.weights, weight_cap(log)) * shown_is_old
    reach = slot_weights(log) * filled(target.candidates)
    bare = log.candidates.probabilities is None
    return Supported(weights, unsupported, reach, None if bare else variances)


class Whereabouts(NamedTuple):
    """Of a target's probability, as means over some events."""

    by_item: Floats  # each item's unsupported probability
    never_logged: float  # that of the items that were logged for nobody
    never_shown: float  # all the probability on those that were shown to nobody
    unseen: float  # `never_logged`, with an item that is due k showings counted as 1 / (1 + k)


def whereabouts(target: Replay, showings: Showings, events: Ints) -> Whereabouts:
    offered, by_item = np.zeros((2, len(showings.expected)))
    runs = batches(events, [target.log.candidates, target.candidates])
    for lists, excess, _ in in_order(partial(split_lists, target), runs):
        tally(offered, lists.items, lists.probabilities)
        tally(by_item, lists.items, read_only(excess))
    by_item /= len(events)
    return Whereabouts(
        by_item,
        float(by_item[~showings.ever_logged].sum()),
        float(offered[showings.counts == 0].sum() / len(events)),
        float((by_item / (1 + showings.expected)).sum()),
    )


def weight_cap(log: Log) -> float:
    return n_whole(log) ** WEIGHT_CAP_POWER


def split_lists(target: Replay, events: Ints) -> tuple[Lists, Floats, Floats]:
    """The target's lists, each candidate's unsupported probability, and `_split`'s rows."""
    log = target.log
    logged, lists = take(log.candidates, events), take(target.candidates, events)
    excess, rows = _split(log.items[events], logged, lists, places(logged, lists), weight_cap(log))
    if log.slates is None or log.slates.weights is None:
        return lists, excess, rows
    slots = log.slates.weights[log.slates.slots[events]]
    rows[:, :2] *= np.column_stack([slots, slots**2])
    weighted = read_only(lists.probabilities * lists.repeat(slots))
    return lists._replace(probabilities=weighted), excess * lists.repeat(slots), rows


@kernel
def _split(shown: Ints, logged: Lists, lists: Lists, at: Ints, cap: float) -> tuple[Floats, Floats]:
    """Per event: the unsupported mass, the weight's variance, and whether the shown item counts."""
    excess, out = np.empty(len(at)), np.empty((len(shown), 3))
    for i in range(len(shown)):
        unsupported, mean, square, counts = 0.0, 0.0, 0.0, 0.0
        for j in range(lists.offsets[i], lists.offsets[i + 1]):
            logged_probability = logged.probabilities[at[j]] if at[j] >= 0 else 0.0
            supported = min(lists.probabilities[j], cap * logged_probability)
            excess[j] = lists.probabilities[j] - supported
            unsupported += excess[j]
            if supported > 0:
                mean += supported
                square += supported**2 / logged_probability
                counts += lists.items[j] == shown[i]
        out[i, 0], out[i, 1], out[i, 2] = unsupported, max(square - mean**2, 0.0), counts
    return excess, out
