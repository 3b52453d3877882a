"""What a log of several loggers needs: a check of each, and no lift from a change of period."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..data.log import Log, replacing, select, slot_weights, with_candidates
from ..data.mixture import Loggers, mixed, shown_probabilities
from ..runtime.validation import Floats, Ints
from . import randomisation
from .checks.caution import Caution, percent
from .support import showings_of
from .tuning import PERIOD_EVIDENCE, PERIOD_SHARE


@dataclass(frozen=True)
class LoggerSummary:
    name: str
    n_events: int
    mean_reward: float
    covers_all: bool  # its table has a list at every event
    propensities_agree: bool | None


def as_drawn(log: Log) -> Log:
    """With each event's own logger in place of the mixture. Tests of randomness need that."""
    if log.loggers is None:
        return log
    alone = np.eye(len(log.loggers.names))[log.loggers.of_event]
    own = shown_probabilities(log.loggers, log.items, alone).sum(axis=1)
    drawn = replacing(log, propensities=None if log.propensities is None else own, loggers=None)
    return with_candidates(drawn, mixed(log.loggers, alone))


def agreements(sample: Log, drawn: Log, n_items: int) -> list[bool | None]:
    """For each logger: do its probabilities fit what it showed?"""
    assert sample.loggers is not None
    found: list[bool | None] = [None] * len(sample.loggers.names)
    for number in np.unique(sample.loggers.of_event) if drawn.propensities is not None else ():
        own = select(drawn, np.flatnonzero(sample.loggers.of_event == number))
        expected, departures = showings_of(own, n_items).expected, randomisation.of_items(own)
        found[number] = randomisation.propensities_agree(own, expected, departures)
    return found


def summaries(loggers: Loggers, totals: Floats, agree: list[bool | None]) -> list[LoggerSummary]:
    """`totals` are those of each one's rewards."""
    rows = zip(loggers.names, loggers.whole.counts, totals, loggers.covered, agree, strict=True)
    return [
        LoggerSummary(name, int(count), float(total / count), bool(covered.all()), agrees)
        for name, count, total, covered, agrees in rows
    ]


def period_contrasts(log: Log) -> Floats:
    """(events, loggers): whether each made the event, less the chance that it did.

    That chance is given the request and the shown item, so a column's product with the reward has
    mean 0 unless the same items earn more under one logger than under another.
    """
    assert log.loggers is not None
    chances = shown_probabilities(log.loggers, log.items, log.loggers.shares)
    own = np.eye(len(log.loggers.names))[log.loggers.of_event]
    return own - chances / chances.sum(axis=1, keepdims=True)


class Periods(NamedTuple):
    """Totals per logger. The weights are the implied one and then the period contrasts."""

    counts: Floats
    sizes: Floats  # of the slots' weights
    weights: Floats  # (loggers, weights), times the slots' weights
    rewards: Floats  # the same, times the rewards instead

    @classmethod
    def of(cls, log: Log, rewards: Floats, counted: Floats, weights: Floats) -> "Periods":
        """`counted` marks the events over which the value is a mean."""
        loggers, slots = log.loggers, slot_weights(log)
        assert loggers is not None

        def totals(rows: Floats) -> Floats:
            return np.array(
                [np.bincount(loggers.of_event, one, len(loggers.names)) for one in rows]
            )

        counts, sizes = totals(np.array([counted, counted * slots]))
        return cls(counts, sizes, totals(slots * weights).T, totals(rewards * weights).T)


def balance(pools: Ints, periods: Periods) -> tuple[Floats, float]:
    """The amount of each weight with which every logger has its share of its pool's total.

    A shift of one logger's rewards then moves every system's value alike. The second result is
    the share of the weight that stays with the wrong logger, where no items link them.
    """
    sizes = periods.sizes
    shares = sizes / np.maximum(np.bincount(pools, sizes)[pools], 1e-300)
    excess = np.eye(len(pools)) - shares[:, None] * (pools[:, None] == pools)  # over that share
    surplus, links = excess @ periods.weights[:, 0], excess @ periods.weights[:, 1:]
    factors = np.linalg.lstsq(links, -surplus, rcond=1e-9)[0]
    return np.append(1, factors), float(np.abs(surplus + links @ factors).max() / sizes.sum())


def if_proportional(pools: Ints, periods: Periods, amounts: Floats) -> float:
    """What the value would gain if the periods differ by factors, and not by constants.

    The factors are those that take the contrasts' products with the reward to 0.
    """
    links, sizes = periods.rewards[:, 1:].T, periods.counts
    scales = 1 - np.linalg.lstsq(links, links.sum(axis=1), rcond=1e-9)[0]
    if scales.min() < 1e-6:  # Rewards of both signs, or none at all, have no such factors.
        return 0.0
    scales *= (np.bincount(pools, sizes / scales) / np.maximum(np.bincount(pools, sizes), 1))[pools]
    return float((scales - 1) @ periods.rewards @ amounts / sizes.sum())


def columns_of_the_period(log: Log) -> list[int]:
    """The context's columns that tell the loggers apart, as a date does.

    Given such a column the mixture is not the policy, and a model would carry an item's rewards
    into periods in which nothing can correct it.
    """
    assert log.loggers is not None
    of_event, found = np.unique(log.loggers.of_event, return_inverse=True)[1], []
    sizes = np.bincount(of_event)
    for number, column in enumerate(log.contexts.T):
        means = np.bincount(of_event, column) / sizes
        between = sizes @ (means - column.mean()) ** 2 / (column.var() or 1)
        is_absent = (np.bincount(of_event, (column - means[of_event]) ** 2) < 1e-12).any()
        if between > PERIOD_SHARE * len(log) or (is_absent and between > PERIOD_EVIDENCE):
            found.append(number)
    return found


def about_columns(columns: list[int], names: Sequence[str]) -> Iterator[Caution]:
    if columns:
        listed = ", ".join(
            dict.fromkeys(repr(names[one]) if names else str(one) for one in columns)
        )
        yield Caution(
            "period_in_context",
            f"The context tells the loggers apart by {listed}, so the recommended value does not "
            "use that. For a date this is harmless. If the loggers served different kinds of "
            "request, pooling them is biased: evaluate each one's events by themselves.",
        )


def about_loggers(
    loggers: Loggers, found: list[LoggerSummary], baseline: str, side_by_side: bool
) -> Iterator[Caution]:
    for one in found:
        if one.propensities_agree is False:
            yield Caution(
                "propensity_mismatch",
                f"The probabilities of the logger {one.name} do not agree with what it showed. "
                "Every weighted estimate is suspect.",
            )
    if len(set(loggers.pools)) > 1:
        partial = ", ".join(one.name for one in found if not one.covers_all)
        yield Caution(
            "partial_loggers",
            f"The tables of these loggers lack some of the others' requests: {partial}. What "
            "they showed then speaks only for their own share of the log, and counts as new in the "
            "rest. To pool in full, replay each logger on all the requests.",
        )
    if baseline == "logged":
        shares = (
            f"{one.name} {percent(one.n_events / loggers.whole.counts.sum())}" for one in found
        )
        yield Caution(
            "mixed_baseline",
            f"The baseline is the mixture of the loggers ({', '.join(shares)}), which is no system "
            "that you would keep. Name the one to beat with --baseline.",
        )
    if not side_by_side and any(one.name == baseline and not one.covers_all for one in found):
        yield Caution(
            "unlinked_loggers",
            f"The table of the baseline, {baseline}, lacks the other loggers' requests, so its "
            "value is its own mean reward, and a change between their periods would look like a "
            "lift. Replay it on all the requests, or pass --side-by-side if each request went to "
            "a logger at random.",
        )


def about_balance(unbalanced: float) -> Iterator[Caution]:
    if unbalanced > 0.01:
        yield Caution(
            "unlinked_loggers",
            "The loggers too seldom show the same item for a request, so a change between their "
            "periods cannot be told from a difference between their items. Pass --side-by-side if "
            "each request went to a logger at random.",
        )
