"""The checks that run on the uniform sample: those that rest on the logger's randomness."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...data.log import Log, replacing, with_rewards
from ...rewards.given import Predictions
from .. import positions
from ..pair import Pair
from ..parts import MAIN, Part
from ..sampling import is_own_sample
from ..summary import Summary
from ..support import in_practice, showings_of, supported_by
from . import leaks, loggers, randomisation, scores, slates
from .caution import Caution


class SampleChecks(NamedTuple):
    loggers_agree: list[bool | None]  # with their propensities, where there are several
    propensities_agree: dict[str, bool | None]  # as seen through each system
    of_rewards: dict[tuple[str, str], list[Caution]]  # by system and reward
    of_segments: dict[tuple[str, str], list[Caution]]  # by system and column


def check_sample(summary: Summary) -> SampleChecks:
    sample, settings, origin = summary.sample, summary.settings, summary.origin
    showings, n_items = summary.tallies.logged, len(summary.tallies.listings)
    log, loggers_agree, departures = summary.log, [], None
    if sample.log.loggers is not None:
        log = loggers.as_drawn(sample.log)
        loggers_agree = loggers.agreements(sample.log, log, n_items)
    if loggers_agree or not is_own_sample(summary.census):
        showings = showings_of(log, log.candidates, n_items)
    if log.propensities is not None and log.candidates.probabilities is not None:
        departures = randomisation.of_items(log)
    agree = randomisation.propensities_agree(log, showings.expected, departures)
    if loggers_agree:
        agree = log.propensities is not None and False not in loggers_agree

    def leaked(own: Log) -> set[int]:
        """Wrong propensities would fail every test of randomisation, whatever its subject."""
        after = leaks.columns_after_the_draw(own, n_items, departures) if agree else set()
        return leaks.telling_columns(own) | after

    of_log = {reward: list(_about_log(summary, reward)) for reward in sample.rewards}
    in_context = {k: leaked(with_rewards(log, values)) for k, values in sample.rewards.items()}
    in_segments = {column: bool(leaked(_by_segment(sample, log, column))) for column in settings.by}
    checks = SampleChecks(loggers_agree, {}, {}, {})
    for name, pair in summary.pairs.items():
        checks.propensities_agree[name] = agree
        if agree and settings.weighted and pair.log.candidates.probabilities is None:
            checks.propensities_agree[name] = randomisation.bare_list_agrees(pair.stated[MAIN])
        drawn = in_practice(log, showings.any_negligible) if agree is not None else log
        own, of_main, suspects = _about_target(summary, pair, drawn, bool(agree))
        for reward in sample.rewards:
            context = in_context[reward], suspects.get(MAIN, set())
            checks.of_rewards[name, reward] = [
                *of_log[reward],
                *own,
                *(of_main if reward == MAIN else ()),
                *leaks.about_context(*context, origin.context_names, origin.position),
            ]
        for column, is_leaked in in_segments.items():
            is_leaked |= bool(suspects.get(column))
            by_logger = loggers.telling_columns(_by_segment(sample, sample.log, column))
            checks.of_segments[name, column] = [
                *leaks.about_segments(column, is_leaked, bool(by_logger))
            ]
    return checks


def _about_log(summary: Summary, reward: str) -> Iterator[Caution]:
    sample, origin, weights = summary.sample, summary.origin, summary.position_weights
    if weights and reward != MAIN:
        log = with_rewards(sample.log, sample.rewards[reward])
        yield from positions.contradictions(log, np.array(weights.values))
    else:
        yield from summary.about_weights
    names = [
        origin.context_names[k] if origin.context_names else str(k) for k in summary.period_columns
    ]
    names += [
        k
        for k in summary.settings.by
        if loggers.telling_columns(_by_segment(sample, sample.log, k))
    ]
    names = [name for name in dict.fromkeys(names) if name != origin.position]
    times = [repr(name) for name in names if loggers.is_time(name, origin.time_names)]
    others = [repr(name) for name in names if repr(name) not in times]
    yield from filter(None, [loggers.period_in_context(times), loggers.unlike_loggers(others)])


def _about_target(
    summary: Summary, pair: Pair, drawn: Log, propensities_agree: bool
) -> tuple[list[Caution], list[Caution], dict[str, set[int]]]:
    """Its warnings on every reward, and on the main one. The third result has the columns that
    vary with its weights: the context's under MAIN, and each segment's flags.

    A leak in the target would fail the other tests too, and put the blame in the wrong place.
    """
    sample, settings = summary.sample, summary.settings
    if (by_slot := sample.targets.get(pair.name)) is None:
        return [], [], {}
    raised = list(filter(None, [slates.repeated_items(by_slot.log, by_slot.candidates)]))
    if not settings.weighted:
        return raised, [], {}
    target = pair.practical if sample.log.loggers is None else replace(by_slot, log=drawn)
    support = pair.support if sample.log.loggers is None else supported_by(target)
    if found := list(leaks.about_target(target, support)):
        return raised + found, [], {}
    raised += leaks.about_ranks(target, settings.source_ranks)
    raised += filter(None, [scores.default_score(pair)])
    logs = {MAIN: target.log} | {k: _by_segment(sample, target.log, k) for k in settings.by}
    suspects = {
        k: leaks.columns_with_the_weights(one, support)
        for k, one in logs.items()
        if propensities_agree
    }
    has_predictions = isinstance(target.reward_model, Predictions)
    return raised, list(leaks.about_predictions(target) if has_predictions else ()), suspects


def _by_segment(sample: Part, log: Log, column: str) -> Log:
    """With a flag for each segment as its context, for the tests that a context must pass."""
    codes = sample.labels[column]
    return replacing(log, contexts=1.0 * (codes[:, None] == np.unique(codes)))
