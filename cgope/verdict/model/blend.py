"""The blend of two readings over the whole log: each part's totals, and the estimate from them.

The models come from a sample. Weighting every residual by its implied weight takes the value, to
first order, to that of models fitted on all events.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ...data.log import Log, slot_weights
from ...inference import Estimate
from ...runtime.threads import in_order
from ...runtime.totals import sums_by
from ...runtime.validation import Floats, Ints
from ..cuts import WHOLE, Cut, Key, Units
from ..pooling import Periods, balance, if_proportional
from .basis import Basis, Block, Design, Offers
from .readings import Models, Readings, inflation, offer_runs, runs_of
from .scale import Scale
from .segment_level import Level, shift_of, shifted

CUTS_AT_ONCE = 6


class Rule(NamedTuple):
    """What a part needs of the models that have a share."""

    design: Design
    scale: Scale
    shares: Floats
    offset: float
    coefficients: Floats
    inflation: Floats
    dispersion: float
    solved: dict[Key, Floats]

    @classmethod
    def of(cls, design: Design, models: Models, readings: Mapping[Key, Readings], n: int) -> "Rule":
        return cls(
            *(design, models.scale, models.shares, models.offset),
            coefficients=models.coefficients[: len(models.shares)],
            inflation=inflation(models, n),
            dispersion=models.posteriors[0].dispersion,
            solved={key: one.solved for key, one in readings.items()},
        )


class Totals(NamedTuple):
    """Of a cut. An event's weight is its implied one plus some of each period contrast, in amounts
    that only the whole log can tell. So there is an axis of weights: the former, then the
    latter."""

    earned: float  # by the models' predictions
    corrections: Floats  # (weights,): the weighted residuals
    terms: Floats  # (weights, units), for the standard error
    given_model: Floats  # (units,): the first of those, with the models taken as given
    weights: Floats
    squares: Floats  # (weights, weights), as are the next two
    expected: Floats  # the same, times the rewards' variance under the model
    observed: Floats  # and times the squared residuals
    by_slot: Floats  # (slots, weights): what the target earns there, less the weighted log
    periods: Periods | None
    level: Level | None  # of a segment


class Reading(NamedTuple):
    value: float
    share: float


@dataclass(frozen=True, eq=False)
class Blend:
    estimate: Estimate  # its influence values include the models' own variance
    given_model: Estimate  # and these take the models as given
    unlucky_error: float  # the standard error that rare rewards hide from the residuals
    lasting_error: float  # and that from what no such log can show
    position_errors: Floats | float  # the value's error from each source of the position weights'
    readings: dict[str, Reading]
    effective_events: float
    unbalanced: float  # the share of the weight on which a change of period would act
    period_gap: float  # what the value would gain if such a change were a factor
    on_unsupported: float  # the mean prediction there, on the scale of y


def under_the_target(bases: Mapping[str, Basis], rules: Mapping[str, Rule]) -> dict[str, Floats]:
    """By reward, each event's mean prediction. The candidates are read once for all of them."""
    first = next(iter(bases.values()))
    with_logger = any(
        rules[name].coefficients[:, basis.blocks == Block.LOGGER_OPINION].any()
        for name, basis in bases.items()
    )

    def of_some(events: Ints) -> list[Floats]:
        offers = Offers.of(first.view, first.design.standing, events, with_logger)
        return [
            rule.shares @ bases[name].offered(offers, rule.offset, rule.coefficients, 0).direct
            for name, rule in rules.items()
        ]

    runs = offer_runs(first, np.arange(len(first.view.of_log.log)), width=1)
    return dict(zip(rules, np.hstack(list(in_order(of_some, runs))), strict=True))


class Applied:
    """A rule on a part of the log."""

    def __init__(self, basis: Basis, rule: Rule, rewards: Floats, direct: Floats) -> None:
        self._basis, self._rule, self._rewards = basis, rule, rewards
        self._log, scale = basis.view.of_log.log, rule.scale
        self._slots = slot_weights(self._log)
        self._predicted = expit(rule.offset + self._times(rule.coefficients))
        self._y = scale.scaled(rewards / self._slots)
        self._errors = scale.span * self._slots * (self._y - self._predicted)
        self._earned = scale.low * basis.view.support.reach + scale.span * direct

    @property
    def residuals(self) -> Floats:
        return self._rule.shares @ self._errors

    def totals(self, cuts: Sequence[Cut]) -> Iterator[Totals]:
        none = 0 * self._rule.coefficients
        for start in range(0, len(cuts), CUTS_AT_ONCE):
            some = cuts[start : start + CUTS_AT_ONCE]
            solved = np.vstack([cut.size * self._rule.solved.get(cut.key, none) for cut in some])
            yield from map(self._of_cut, some, np.vsplit(self._times(solved), len(some)))

    def _of_cut(self, cut: Cut, through_the_models: Floats) -> Totals:
        rule, view, slots, shares = self._rule, self._basis.view, self._slots, self._rule.shares
        own = cut.mask(len(slots))
        plain, earned = own * view.support.weights, own * self._earned
        implied = plain + through_the_models
        periods = view.of_log.contrasts
        contrasts = np.empty((0, len(own))) if periods is None else own * periods.T

        def weighted(values: Floats) -> Floats:
            """From (models, events) to (weights, events)."""
            return np.vstack([shares @ (implied * values), contrasts * (shares @ values)])

        weights, inflated = weighted(np.ones_like(implied)), self._errors * rule.inflation
        residuals, first = weighted(inflated), self._predicted[0]
        variances = rule.scale.span**2 * rule.dispersion * slots * first * (1 - first)
        by_slot, slates = weights.T[:0].copy(), self._log.slates
        if slates is not None and slates.weight_errors is not None:
            gaps = -slots * weighted(rule.scale.low + rule.scale.span * self._predicted)
            gaps[0] += earned
            by_slot = np.array([sums_by(slates.slots, g, len(slates.positions)) for g in gaps]).T
        return Totals(
            earned=float(earned.sum()),
            corrections=weighted(self._errors).sum(axis=1),
            terms=np.array([cut.spread(one) for one in (earned + residuals[0], *residuals[1:])]),
            given_model=cut.spread(earned + plain * (shares @ inflated)),
            weights=weights.sum(axis=1),
            squares=weights @ weights.T,
            expected=(weights * variances) @ weights.T,
            observed=residuals @ residuals.T,
            by_slot=by_slot,
            periods=None if periods is None else Periods.of(self._log, self._rewards, own, weights),
            level=None if cut.key == WHOLE else self._level(cut, own),
        )

    def _level(self, cut: Cut, own: Floats) -> Level:
        slots = own * self._slots
        errors = np.array([cut.totals(slots * (self._y - one)) for one in self._predicted])
        return Level(slots.sum(), self._predicted @ slots, errors)

    def _times(self, coefficients: Floats) -> Floats:
        runs = runs_of(np.arange(len(self._log)))
        return np.hstack(list(in_order(lambda some: self._basis.times(coefficients, some), runs)))


def blend(
    totals: Totals, units: Units, mass: float, models: Models, readings: Readings, sample: Log
) -> Blend:
    n, span, shares = units.sizes.sum(), models.scale.span, models.shares
    amounts, unbalanced, period_gap = np.ones(1), 0.0, 0.0
    if totals.periods is not None and sample.loggers is not None:
        amounts, unbalanced = balance(sample.loggers.pools, totals.periods)
        period_gap = if_proportional(sample.loggers.pools, totals.periods, amounts)
    # The sample's own residuals have moved the models already.
    spent = span * shares @ (readings.solved * models.scores).sum(axis=1)
    value = (totals.earned + totals.corrections @ amounts) / n - spent
    on_sample = readings.values + readings.by_contrast @ amounts[1:]
    values = value + span * (on_sample - shares @ on_sample[: len(shares)])
    # A few heavy weights on rare rewards can all miss them, so the model's variance is a floor.
    unlucky = max(float(amounts @ (totals.expected - totals.observed) @ amounts), 0)
    squares = amounts @ totals.squares @ amounts
    errors = sample.slates and sample.slates.weight_errors
    estimate, on_unsupported = units.mean(amounts @ totals.terms, value), readings.on_unsupported
    if totals.level is not None:
        shift = shift_of(totals.level, units, mass, models, readings)
        estimate, values = shifted(estimate, shift), values + shift.each
        on_unsupported = shift.on_unsupported
    given_model = totals.given_model + amounts[1:] @ totals.terms[1:]
    return Blend(
        estimate=estimate,
        given_model=units.mean(given_model, estimate.value),
        unlucky_error=float(np.sqrt(unlucky) / n),
        lasting_error=span * readings.lasting_error,
        position_errors=0.0 if errors is None else totals.by_slot @ amounts @ errors / n,
        readings={
            name: Reading(float(own), recipe.share)
            for (name, recipe), own in zip(models.recipes.items(), values, strict=True)
        },
        effective_events=float((totals.weights @ amounts) ** 2 / squares) if squares > 0 else 0.0,
        unbalanced=unbalanced,
        period_gap=period_gap,
        on_unsupported=on_unsupported,
    )
