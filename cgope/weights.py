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
    at = places(logged, target)
    return (at >= 0) & (logged.probabilities[at] > 0)


@kernel
def places(lists: Lists, asked: Lists) -> Ints:
    """For each item asked about, its place in `lists.items` within its event's list, or -1.

    A hash table of one list at a time keeps the cost independent of the catalogue's size.
    """
    bits = int(np.log2(np.diff(lists.offsets).max())) + 4
    table, mask = np.full(1 << bits, -1), (1 << bits) - 1
    out = np.empty(len(asked.items), np.int64)
    for i in range(len(lists.offsets) - 1):
        start = lists.offsets[i]  # entries below it are those of earlier lists, and count as free
        for j in range(start, lists.offsets[i + 1]):
            slot = (lists.items[j] * 2654435761 >> 16) & mask
            while table[slot] >= start:
                slot = (slot + 1) & mask
            table[slot] = j
        for j in range(asked.offsets[i], asked.offsets[i + 1]):
            slot = (asked.items[j] * 2654435761 >> 16) & mask
            while table[slot] >= start and lists.items[table[slot]] != asked.items[j]:
                slot = (slot + 1) & mask
            out[j] = table[slot] if table[slot] >= start else -1
    return out
