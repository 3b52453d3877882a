"""The pass over all events: each part gives totals, per system, reward and segment."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import repeat
from typing import NamedTuple

import numpy as np

from ..data.candidates import filled
from ..data.log import request_numbers, slot_weights
from ..replay import model_is_fitted
from ..runtime.totals import sums_by
from ..runtime.validation import Floats, Ints, Unavailable
from .bounds import bound_terms
from .checks import traps
from .cuts import WHOLE, Cut, Key, cuts_of
from .diagnostics import Figures
from .estimates import Found, estimator_totals
from .facts import Landmarks
from .model import blend
from .model.basis import Basis, item_tables
from .model.blend import Applied, Rule
from .parts import MAIN, Census, Part
from .results import LOGGED, WEIGHT_EDGES
from .settings import Settings
from .split import Earnings, Shown
from .support import Mass
from .views import LogView, Shared, TargetView


class Job(NamedTuple):
    """All that a part needs to give its totals."""

    census: Census
    sizes: Mapping[Key, int]
    shared: Shared
    settings: Mapping[str, Settings]  # by reward, as are the next, and each system's rules
    appeals: Mapping[str, float]  # the mean, over that of the slots' weights
    rules: Mapping[str, Mapping[str, Rule]]
    landmarks: Mapping[tuple[str, Key], Landmarks]


class RewardTotals(NamedTuple):
    terms: Floats  # per unit
    unusual: int
    distances: float  # from the median
    squares: float  # of those
    of_baseline: tuple[Floats, Floats] | None  # per unit, a logger's own events and their rewards
    by_logger: Floats | None


class LogTotals(NamedTuple):
    sizes: Floats  # per unit
    n_requests: int
    slots: float
    rewards: dict[str, RewardTotals]


class ValueTotals(NamedTuple):
    estimates: dict[str, Found]
    squared_error: float | None  # of the estimators' model
    bounds: tuple[Floats, ...] | None
    blend: blend.Totals | None


class SystemTotals(NamedTuple):
    mass: Mass
    reach: float
    filled: float
    weight_counts: Ints  # between `WEIGHT_EDGES`
    unlike_the_logger: int  # events whose weight is not 1
    figures: Figures
    rewards: dict[str, ValueTotals]


class Totals(NamedTuple):
    groups: Ints | None  # of the events, in a log of one part
    log: dict[Key, LogTotals]
    systems: dict[str, dict[Key, SystemTotals]]
    earnings: dict[str, tuple[Earnings, Earnings]]  # by target: its own, and the baseline's
    traps: traps.Tallies


def totals_of(job: Job, part: Part) -> Totals:
    view, cuts = LogView(part, job.shared), list(cuts_of(part, job.census, job.sizes))
    log, baseline, systems = view.log, job.settings[MAIN].baseline, {}
    beyond_usual = log.rewards - slot_weights(log) * job.appeals[MAIN]
    shown = {LOGGED: Shown(np.ones(len(log), bool), beyond_usual)}
    weights = {}
    for name in view.replays:
        systems[name], shown[name] = _of_system(job, target := TargetView(view, name), cuts)
        weights[name] = target.support.weights
    given = log.items, len(job.shared.columns.effects), job.census.n_events
    earnings = {
        name: (shown[name].against(base, *given), base.against(shown[name], *given))
        for name in part.targets
        if name != baseline and (base := shown.get(baseline))
    }
    groups = log.groups if job.census.n_parts == 1 else None
    of_log = {cut.key: _of_log(job, view, cut) for cut in cuts}
    return Totals(
        groups, of_log, systems, earnings, traps.tally(part, log, job.census, weights, given[1])
    )


def _rewards(job: Job, cut: Cut) -> list[str]:
    return list(job.settings) if cut.key == WHOLE else [MAIN]


def _of_log(job: Job, view: LogView, cut: Cut) -> LogTotals:
    log, loggers, baseline = view.log, view.log.loggers, job.settings[MAIN].baseline

    def of(rewards: Floats, landmarks: Landmarks) -> RewardTotals:
        distances = np.abs(rewards[cut.events] - landmarks.median)
        of_baseline = by_logger = None
        if loggers is not None:
            by_logger = sums_by(loggers.of_event, rewards, len(loggers.names))
            if baseline in loggers.names and baseline not in view.replays:
                own = 1.0 * (loggers.of_event == loggers.names.index(baseline))
                of_baseline = cut.totals(own), cut.totals(own * rewards)
        unusual = int((rewards[cut.events] != landmarks.usual).sum())
        sums = float(distances.sum()), float(distances @ distances)
        return RewardTotals(cut.totals(rewards), unusual, *sums, of_baseline, by_logger)

    return LogTotals(
        sizes=cut.totals(np.ones(len(log))),
        n_requests=int(np.count_nonzero(np.diff(request_numbers(log)[cut.events], prepend=-1))),
        slots=float(slot_weights(log)[cut.events].sum()),
        rewards={
            k: of(view.part.rewards[k], job.landmarks[k, cut.key]) for k in _rewards(job, cut)
        },
    )


def _of_system(
    job: Job, view: TargetView, cuts: Sequence[Cut]
) -> tuple[dict[Key, SystemTotals], Shown]:
    support, rules, table = view.support, job.rules[view.name], item_tables(job.shared.columns)
    bases = {reward: Basis(view, one.design, table(one.design)) for reward, one in rules.items()}
    direct = blend.under_the_target(bases, rules) if rules else {}
    values: dict[Key, dict[str, ValueTotals]] = {cut.key: {} for cut in cuts}
    errors = np.zeros(len(support.weights))
    for reward, rewards in view.of_log.part.rewards.items():
        applied = None
        if reward in rules:
            applied = Applied(bases[reward], rules[reward], rewards, direct[reward])
            errors = support.weights * applied.residuals if reward == MAIN else errors
        own = [cut for cut in cuts if reward in _rewards(job, cut)]
        for cut, found in zip(own, _of_reward(job, view, reward, applied, own), strict=True):
            values[cut.key][reward] = found

    def of(cut: Cut) -> SystemTotals:
        events, cap = cut.events, job.settings[MAIN].max_weight
        weights = support.weights[events]
        return SystemTotals(
            mass=support.totals(events),
            reach=float(support.reach[events].sum()),
            filled=float(filled(view.given().candidates)[events].sum()),
            weight_counts=np.bincount(
                np.searchsorted(WEIGHT_EDGES, weights), minlength=len(WEIGHT_EDGES) + 1
            ),
            unlike_the_logger=int((~np.isclose(weights, 1)).sum()),
            figures=Figures.of(view.given(), view.practical(), cap, events),
            rewards=values[cut.key],
        )

    return {cut.key: of(cut) for cut in cuts}, Shown(support.weights > 0, errors)


def _of_reward(
    job: Job, view: TargetView, reward: str, applied: Applied | None, cuts: Sequence[Cut]
) -> list[ValueTotals]:
    settings, given = job.settings[reward], view.given(reward)
    is_target, errors, bounds = view.name in view.of_log.part.targets, None, None
    clipped = replace(given, max_weight=settings.max_weight)
    estimates = estimator_totals(clipped, settings.estimators if is_target else {}, cuts)
    if is_target and (settings.own_model or model_is_fitted(given)):  # Else save its time.
        with suppress(Unavailable):
            errors = (given.log.rewards - given.predictions) ** 2
    if settings.weighted and settings.reward_range:
        bounds = bound_terms(given.log, view.support, settings.reward_range, job.appeals[reward])
    return [
        ValueTotals(
            estimates[cut.key],
            None if errors is None else float(errors[cut.events].sum()),
            bounds and tuple(map(cut.totals, bounds)),
            blended,
        )
        for cut, blended in zip(
            cuts, applied.totals(cuts) if applied else repeat(None), strict=False
        )
    ]
