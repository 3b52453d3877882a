"""What is found out about a log once, whatever the target."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..data.batches import sorted_set
from ..data.log import Log, replacing, slot_weights
from ..estimators import WITHOUT_MODEL
from ..rewards import RewardModel
from ..rewards.default import DefaultModel
from ..runtime.validation import Floats
from . import positions, randomisation
from .checks.caution import Caution
from .cuts import WHOLE, Key, events_of
from .log_checks import LogChecks, check_log
from .model.features import columns_for
from .model.opinions import Standing, tally_opinions
from .parts import MAIN, Census, Part, Parts
from .positions import PositionWeights
from .reward_range import Spread
from .sampling import Samples, assembled, draw, is_own_sample
from .settings import Origin, Settings
from .support import Showings, in_practice, showings_of
from .views import LogView, Shared, Systems


class Tallies(NamedTuple):
    """They add up across the parts."""

    showings: Showings
    of_logger: Floats  # its opinions, and below those of each system
    of_systems: dict[str, Floats]
    slots: float  # the sum of their weights
    sizes: dict[Key, int]  # of the whole and of each segment, as is the next
    random_events: dict[Key, float]
    spreads: dict[Key, Spread]  # of the main reward in each segment


class Landmarks(NamedTuple):
    """Of a reward in the log or a segment."""

    usual: float  # its commonest value
    median: float


@dataclass(frozen=True, eq=False)
class LogFacts:
    census: Census
    tallies: Tallies
    samples: Samples
    sample: LogView  # of the uniform one
    position_weights: PositionWeights | None
    checks: LogChecks

    def is_deterministic(self, key: Key = WHOLE) -> bool:
        tallies = self.tallies
        return randomisation.is_deterministic(tallies.random_events[key], tallies.sizes[key])

    @cached_property
    def landmarks(self) -> dict[tuple[str, Key], Landmarks]:
        """By reward and segment."""
        spreads = {(reward, WHOLE): one for reward, one in self.census.spreads.items()}
        spreads |= {(MAIN, key): one for key, one in self.tallies.spreads.items()}
        found, part = {}, self.sample.part
        for (reward, key), spread in spreads.items():
            sampled = part.rewards[reward][events_of(part, key)]
            median = float(np.median(sampled)) if len(sampled) else spread.usual
            found[reward, key] = Landmarks(spread.usual, median)
        return found

    def usual_appeal(self, reward: str) -> float:
        return self.census.spreads[reward].total / self.tallies.slots


def describe(parts: Parts, settings: Settings, origin: Origin) -> LogFacts:
    """One pass over the log, and a second where the tallies need the position weights."""
    census, by, step = parts.census, settings.by, "Summarising"
    systems = Systems(settings.baseline if settings.weighted else None)
    weights, raised = None, list[Caution]()
    if settings.position_weights is None:
        pieces, tallies = parts.total(lambda p: (draw(p, census), _tally(p, systems, by)), step)
        samples = assembled(pieces, census, parts.item_features)
    else:
        paid = census.n_events - census.spreads[MAIN].commonest.get(0.0, 0)
        pieces, rewarded = parts.total(
            lambda p: (draw(p, census), positions.rewarded_in(p.log, paid)), "Sampling"
        )
        samples = assembled(pieces, census, parts.item_features)
        slates, weights, raised = positions.weigh(
            samples.uniform.log, rewarded, settings.position_weights
        )
        systems = replace(systems, weights=slates.weights, weight_errors=slates.weight_errors)
        tallies = parts.total(lambda p: _tally(p, systems, by), step)
    tallies = tallies._replace(sizes=dict(sorted(tallies.sizes.items())))

    sample, counts = samples.uniform, tallies.showings.counts
    log = next(iter(systems.of(sample).values())).log
    known = tallies.showings if is_own_sample(census) else None
    checks = check_log(sample, log, len(counts), known, weights, raised, settings, origin)
    has_periods = log.loggers is not None and not settings.side_by_side
    logger = Standing.of(tallies.of_logger, counts)
    shared = Shared(
        systems=systems,
        any_negligible=bool(tallies.showings.any_negligible),
        has_periods=has_periods,
        columns=columns_for(log, counts, logger, checks.period_columns, has_periods),
        models=_reward_models(sample, log, census, settings),
    )
    return LogFacts(census, tallies, samples, LogView(sample, shared), weights, checks)


def _tally(part: Part, systems: Systems, by: Sequence[str]) -> Tallies:
    replays = systems.of(part)
    log = next(iter(replays.values())).log
    n_items = max(log.candidates.n_items, *(one.candidates.n_items for one in replays.values()))
    keys = [(column, int(code)) for column in by for code in sorted_set(part.labels[column])]
    showings, cuts = showings_of(log, n_items), {k: events_of(part, k) for k in (WHOLE, *keys)}
    practical = in_practice(log, showings.any_negligible)
    return Tallies(
        showings=showings,
        of_logger=tally_opinions(practical.candidates, n_items, scored_is_listed=False),
        of_systems={
            name: tally_opinions(one.candidates, n_items, scored_is_listed=True)
            for name, one in replays.items()
        },
        slots=float(slot_weights(log).sum()),
        sizes={key: len(events) for key, events in cuts.items()},
        random_events={k: randomisation.random_events(part.log, own) for k, own in cuts.items()},
        spreads={key: Spread.of(part.log.rewards[cuts[key]]) for key in keys},
    )


def _reward_models(
    sample: Part, log: Log, census: Census, settings: Settings
) -> dict[str, RewardModel | None]:
    """The estimators'. One that is fitted on a sample is fitted here, once for all the parts."""
    models = dict.fromkeys(settings.metrics, DefaultModel(settings.seed))
    if is_own_sample(census):
        return dict(models)
    if isinstance(own := next(iter(sample.targets.values())).reward_model, DefaultModel):
        models[MAIN] = own
    wanted = not set(settings.estimators.values()) <= WITHOUT_MODEL
    return {
        reward: model.trained_on(replacing(log, rewards=sample.rewards[reward] / slot_weights(log)))
        if wanted or settings.by_reward[reward].own_model
        else None
        for reward, model in models.items()
    }
