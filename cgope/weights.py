"""The plain and intersection weights (Equations 2 and 6), and how far two systems overlap."""

from typing import NamedTuple

import numpy as np

from .batches import in_batches
from .candidates import Candidates, Lists, softmax
from .checks import Flags, Floats, Ints, Unavailable
from .compiled import kernel
from .log import Log, probability_of


class Support(NamedTuple):
    """Per event, how much of the target the old system could have shown."""

    new_mass: Floats
    overlap: Floats
    empty: Flags


def propensities(log: Log) -> Floats:
    if log.propensities is None:
        raise Unavailable("the log has neither propensities nor logged probabilities")
    return log.propensities


def plain_weights(log: Log, target: Candidates) -> Floats:
    """pi(a | A1, x) / pi0(a | A0, x) at the shown item."""
    logged = propensities(log)

    def shown(events: Ints) -> Floats:
        return probability_of(log.items[events], target.take(events))

    return in_batches(shown, [target], [log.items]) / logged


def intersection_weights(log: Log, target: Candidates) -> Floats:
    """pi(a | A0 and A1, x) / pi0(a | A0, x) at the shown item; 0 on an empty intersection."""
    logged = propensities(log)

    def shown(events: Ints) -> Floats:
        lists = target.take(events)
        old = is_old(log.candidates.take(events), lists)
        return probability_of(log.items[events], _restricted(target, events, lists, old))

    return in_batches(shown, [log.candidates, target], [log.items]) / logged


def support(log: Log, target: Candidates) -> Support:
    def measure(events: Ints) -> Floats:
        lists = target.take(events)
        old = is_old(log.candidates.take(events), lists)
        kept = lists.sum(_restricted(target, events, lists, old).probabilities)
        overlap = lists.sum(old) / np.diff(lists.offsets)
        return np.column_stack([lists.sum(lists.probabilities * ~old), overlap, kept])

    new_mass, overlap, kept = in_batches(measure, [log.candidates, target]).T
    return Support(new_mass, overlap, kept == 0)


def _restricted(target: Candidates, events: Ints, lists: Lists, old: Flags) -> Lists:
    """The policy on the old items alone: run again if scores are known, else renormalised."""
    if target.scores is not None and target.temperature is not None:
        scores = np.where(old, target.scores[target.locate(events)[1]], -np.inf)
        kept = softmax(lists.offsets, scores, float(target.temperature))
    else:
        kept = lists.probabilities * old
        totals = lists.sum(kept)
        kept /= lists.repeat(np.where(totals > 0, totals, 1))
    return lists._replace(probabilities=kept)


def is_old(logged: Lists, target: Lists) -> Flags:
    """For each target candidate: did its event's logged list give it a positive probability?"""
    return _is_old(logged, target, np.zeros(max(logged.items.max(), target.items.max()) + 1, bool))


@kernel
def _is_old(logged: Lists, target: Lists, explored: Flags) -> Flags:
    out = np.empty(len(target.items), np.bool_)
    for i in range(len(logged.offsets) - 1):
        for j in range(logged.offsets[i], logged.offsets[i + 1]):
            explored[logged.items[j]] = logged.probabilities[j] > 0
        for j in range(target.offsets[i], target.offsets[i + 1]):
            out[j] = explored[target.items[j]]
        for j in range(logged.offsets[i], logged.offsets[i + 1]):
            explored[logged.items[j]] = False
    return out
