"""One system on the samples: its models of each reward, and the checks that it must pass."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from ..data.candidates import Candidates
from ..data.log import slot_weights
from ..rewards.given import Predictions
from . import leaks, randomisation, slate_checks
from .checks.caution import Caution
from .cuts import WHOLE, Key, events_of
from .diagnostics import Diagnostics, proxy_distances
from .facts import LogFacts
from .levels import Evidence, Levels, find_levels
from .log_checks import in_segments
from .model import features
from .model.basis import Basis, Design, item_tables, logged_lists
from .model.blend import Rule
from .model.level_column import from_predictions, from_scores
from .model.opinions import Standing
from .model.readings import Models, Readings, fit_models, read
from .model.sample import Sample
from .parts import MAIN
from .results import LOGGED
from .settings import Origin, Settings
from .split import Earnings, modelled_earnings
from .support import supported_by, whereabouts
from .tuning import MIN_GROUPS
from .views import LogView, TargetView


class Modelling(NamedTuple):
    rule: Rule
    models: Models
    readings: dict[Key, Readings]  # a segment that the sample hardly has is left out


@dataclass(frozen=True, eq=False)
class Study:
    view: TargetView
    measured: Diagnostics  # those that come from the sample
    modelling: dict[str, Modelling]  # by reward, as are the warnings; empty for DM alone
    warnings: dict[str, list[Caution]]
    leaked_segments: set[str]
    earnings: dict[str, Earnings]  # by the system that it is set against


def study(name: str, facts: LogFacts, settings: Settings, origin: Origin) -> Study:
    sample, view = facts.sample.part, TargetView(facts.sample, name)
    if name not in sample.targets:  # a logger
        settings = replace(settings, own_model=False, same_ranker=False)
    cuts = {key: events_of(sample, key) for key in facts.tallies.sizes}
    cuts = {k: events for k, events in cuts.items() if k == WHOLE or len(events) >= MIN_GROUPS}
    where = {k: whereabouts(view.practical(), facts.tallies.showings, e) for k, e in cuts.items()}
    mean_slot = float(slot_weights(facts.sample.log).mean())
    to_proxy, to_any = proxy_distances(view.practical(), settings.seed) or (None, None)
    measured = Diagnostics(
        never_logged_mass=where[WHOLE].never_logged / mean_slot,
        never_shown_mass=where[WHOLE].never_shown / mean_slot,
        proxy_distance=to_proxy,
        old_item_distance=to_any,
    )
    raised, leaked_segments = _leaks(view, facts, settings, origin)
    if not settings.weighted:
        return Study(view, measured, {}, raised, leaked_segments, {})

    levels, agreement = find_levels(
        name, view.practical(), view.pairs, sample.shown_scores, settings.same_ranker
    )
    if facts.is_deterministic() and levels and levels.evidence is not Evidence.SCORES:
        levels = None  # Its shares of exposure say nothing of the scores.
    measured = replace(measured, propensities_agree=_agree(view, facts), ranker_scores=agreement)
    standing = Standing.of(facts.tallies.of_systems[name], facts.tallies.showings.counts)
    table, modelling, earnings = item_tables(facts.sample.shared.columns), {}, {}
    for reward, own in settings.by_reward.items():
        part, weights = facts.samples.for_fits[reward]
        fitted = view if part is sample else TargetView(LogView(part, facts.sample.shared), name)
        rows = Sample.of(fitted.of_log.log, part.rewards[reward], weights)
        design = _design(fitted, rows, standing, levels, own.own_model)
        items = table(design)
        models, basis = fit_models(Basis(fitted, design, items), rows), Basis(view, design, items)
        own_cuts = {k: (cuts[k], where[k]) for k in (cuts if reward == MAIN else [WHOLE])}
        readings = read(basis, models, reward, own_cuts)
        rule = Rule.of(design, models, readings, facts.census.n_events)
        modelling[reward] = Modelling(rule, models, readings)
        if reward == MAIN and (others := _set_against(name, facts, settings.baseline)):
            earnings = modelled_earnings(basis, models, others, facts.usual_appeal(MAIN))
    return Study(view, measured, modelling, raised, leaked_segments, earnings)


def _design(
    view: TargetView, sample: Sample, standing: Standing, levels: Levels | None, own_model: bool
) -> Design:
    """The level is the ranker's score if the rewards bear it out, and else a user's prediction."""
    scored = from_scores(view, levels, sample) if levels else None
    predicted = from_predictions(view, sample) if own_model else None
    level, further, *_ = *filter(None, [scored, predicted]), None, None
    shown = view.of_log.shared.columns.items[view.of_log.log.items]
    return Design(
        standing=standing,
        logged_lists=features.standardisation(logged_lists(view)),
        few_contexts=features.most_telling(view.of_log.contexts, sample),
        few_items=features.most_telling(shown, sample),
        levels=levels,
        level=level,
        predictions=further,
    )


def _set_against(name: str, facts: LogFacts, baseline: str) -> dict[str, Candidates]:
    """The baseline for a target, and all the targets for the baseline."""
    lists = {other: one.candidates for other, one in facts.sample.replays.items() if other != name}
    if name == baseline:
        return lists
    lists[LOGGED] = facts.sample.practical.candidates
    return {baseline: lists[baseline]} if baseline in lists else {}


def _agree(view: TargetView, facts: LogFacts) -> bool | None:
    """A bare list can be tested further, but only through a target's weights."""
    if facts.checks.propensities_agree and view.of_log.log.candidates.probabilities is None:
        return randomisation.bare_list_agrees(view.given())
    return facts.checks.propensities_agree


def _leaks(
    view: TargetView, facts: LogFacts, settings: Settings, origin: Origin
) -> tuple[dict[str, list[Caution]], set[str]]:
    """A leak in the target would fail the other tests too, and put the blame in the wrong place.

    The second result has the columns of --by that vary with the target's weights.
    """
    sample, checks = facts.sample.part, facts.checks
    if (by_slot := sample.targets.get(view.name)) is None:
        return {reward: [] for reward in settings.by_reward}, set()
    found, suspect, segments = list[Caution](), set[int](), set[str]()
    target, support = view.practical(), view.support
    if settings.weighted:
        if sample.log.loggers is not None:
            target = replace(by_slot, log=checks.drawn)
            support = supported_by(target)
        found = list(leaks.about_target(target, support))
    if settings.weighted and not found and checks.propensities_agree:
        suspect = leaks.columns_with_the_weights(target.log, support)
        segments = {
            column
            for column in settings.by
            if leaks.columns_with_the_weights(in_segments(sample, target.log, column), support)
        }
    in_slates = list(slate_checks.about_target(by_slot.log, by_slot.candidates))
    raised = {reward: [*in_slates, *found] for reward in settings.by_reward}
    if settings.weighted and not found and isinstance(target.reward_model, Predictions):
        raised[MAIN] += leaks.about_predictions(target)
    for reward, own in raised.items():
        own += leaks.about_context(
            checks.leaked_columns[reward], suspect, origin.context_names, origin.position
        )
    return raised, segments
