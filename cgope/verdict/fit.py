"""One system's model of each reward, and the weights by which the rewards move its value.

A reward moves the value through its own weight w and through the coefficients. With H the fit's
Hessian and g the value's gradient, its implied weight is w + row @ inverse(H) @ g.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from ..data.batches import distinct
from ..data.candidates import take
from ..data.log import group_keys, slot_weights
from ..data.ragged import places
from ..runtime.threads import in_order
from ..runtime.validation import Floats, Ints, Unavailable, read_only
from . import glm, periods
from .checks.diagnosis import NewSource
from .cuts import WHOLE, Key, events_of
from .design import (
    BY_SHARE,
    ITEM_IDS,
    PREDICTION,
    SCORE,
    SHARE,
    SLOTS,
    Design,
    Raw,
    features_of,
    most_shown,
    transforms,
)
from .glm import Model, Outcomes, Scale
from .offers import Batch, Offers, batches_of, few_events
from .pair import Pair
from .parts import MAIN
from .periods import Balance
from .positions import Tilt
from .scores import Agreement, Evidence, ScoreScale, common_scale
from .summary import Summary

MIN_SLOPE = 3.0  # standard errors. Below that, the rewards do not bear a score out
UNLIKE = 0.3  # logits, from which the requests that get new items count as unlike the rest
MIN_SAMPLED = 30  # events of a segment


class Weighting(NamedTuple):
    """Of the whole log or a segment."""

    solved: Floats  # inverse(H) @ g
    local: Floats  # a segment's own line in the score, as a further weight on its events
    balance: Balance | None  # between the periods of several loggers
    spent: float  # what the fitting sample's residuals have moved the value already
    irreducible_error: float  # the standard error that more such logs would leave
    position_errors: Floats | float  # the value's error from each source of the position weights'


class NewItems(NamedTuple):
    """The unsupported probability at a few events."""

    events: Ints
    keys: Ints  # of event and item
    masses: Floats
    predictions: Floats

    def at(self, events: Ints) -> "NewItems":
        kept = np.isin(self.keys >> 32, events)
        return NewItems(events, self.keys[kept], self.masses[kept], self.predictions[kept])


class Fit(NamedTuple):
    design: Design
    scale: Scale
    model: Model
    score_alone: Floats  # the coefficients of the model that has only the score and the slots
    slope: float  # the least plausible one in the score, in logits per standard deviation
    is_unrelated: bool  # there are scores, and the reward does not follow them
    tilt: Tilt  # of position weights that no randomness has tested
    weightings: dict[Key, Weighting]  # a segment that the sample hardly has is left out
    agreement: Agreement = Agreement.MISSING
    new_items: NewItems = NewItems(
        np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0), np.empty(0)
    )
    terms: Floats = np.empty(0)  # per event of the uniform sample, with the model taken as given
    sources: Sequence[NewSource] = ()

    @property
    def line(self) -> Floats:
        """(columns, 2): the coefficients that give the constant and the score."""
        families = self.design.family_of_columns
        is_score = families == (SCORE if self.design.scores else PREDICTION)
        return np.column_stack([families == "constant", is_score]).astype(np.float64)


def fit_models(summary: Summary, name: str) -> dict[str, Fit]:
    """By reward. DM alone needs none."""
    if not summary.settings.weighted:
        return {}
    settings, pair, is_target = (
        summary.settings,
        summary.pairs[name],
        name in summary.sample.targets,
    )
    scores, agreement = common_scale(
        pair, settings.same_ranker and is_target, summary.is_deterministic()
    )
    batches = [Batch.of(pair, events) for events in batches_of(pair, few_events(pair))]
    offered = [one.offered() for one in batches]
    samples = [*offered, *(one.shown() for one in batches)]
    design = Design(
        scores=scores,
        ranks=features_of(settings.source_ranks, samples, are_ranks=True),
        features=features_of(settings.candidate_features, samples, are_ranks=False),
        contexts=np.setdiff1d(range(pair.log.contexts.shape[1]), summary.period_columns).tolist(),
        has_periods=pair.log.loggers is not None and not settings.side_by_side,
    )
    sources = [_new_source(name, offered) for name in settings.source_ranks]
    return {
        reward: _fit(summary, pair, design, reward, own.own_model and is_target, offered)._replace(
            agreement=agreement, sources=sources
        )
        for reward, own in summary.by_reward.items()
    }


def _fit(
    summary: Summary, pair: Pair, design: Design, reward: str, own_model: bool, few: list[Offers]
) -> Fit:
    part, weights = summary.for_fits[reward]
    fitted = pair if part is summary.sample else summary.pairing.pairs(part)[pair.name]
    outcomes = Outcomes.of(part.rewards[reward], slot_weights(fitted.log), weights)
    with suppress(Unavailable):  # The log is too small to fit the user's model on.
        if own_model and len(fitted.stated[MAIN].predictions):
            design = replace(design, predictions=outcomes.scale)
    has_scores, (design, shown, slope) = bool(design.scores), _borne_out(design, fitted, outcomes)
    rows = design.rows(fitted, shown)
    model = glm.fit(rows, outcomes, design.penalty)
    if abs(_shift_by_share(design, model, pair, few)) < UNLIKE * outcomes.scale.unit:
        rows, design = (
            rows[:, ~np.isin(design.family_of_columns, BY_SHARE)],
            design.without(BY_SHARE),
        )
        model = glm.fit(rows, outcomes, design.penalty)
    families, score_alone = design.family_of_columns, np.zeros(rows.shape[1])
    used = np.isin(families, ["constant", SLOTS, SCORE if design.scores else PREDICTION])
    score_alone[used] = glm.fit(rows[:, used], outcomes, design.penalty[used]).coefficients
    given = summary.position_weights
    is_untested = given and not given.tested and np.ptp(outcomes.slots) > 0
    tilt = _tilt(design, rows, fitted, outcomes) if is_untested else Tilt(0.0, 0.0)
    predicted = expit(rows @ model.coefficients)
    residuals = outcomes.y - outcomes.slots * predicted
    fit = Fit(design, outcomes.scale, model, score_alone, slope, has_scores and not slope, tilt, {})
    between_items = _between_items(
        fitted, outcomes, rows @ (model.coefficients * (families != ITEM_IDS))
    )
    weightings, terms = _weightings(
        summary, pair, fit, reward, (weights * residuals) @ rows, between_items
    )
    return fit._replace(weightings=weightings, terms=terms, new_items=_new_items(pair, fit, few))


def _borne_out(
    design: Design, pair: Pair, outcomes: Outcomes, least: float = MIN_SLOPE
) -> tuple[Design, Raw, float]:
    """With the score on the scale that fits best, and only if the rewards clearly follow it.

    The results are the design, the shown items, and the least plausible slope in the score.
    """

    def shown(design: Design) -> Raw:
        runs = batches_of(pair, np.arange(len(pair.log)))
        return Raw.joined(
            list(in_order(lambda some: design.raw(Batch.of(pair, some).shown()), runs))
        )

    raw = shown(design)
    slots = design.gathered(pair, raw).get(SLOTS, np.empty((len(pair.log), 0)))

    def alone(column: Floats) -> Model:
        column = (column - column.mean()) / (column.std() or 1)
        rows = np.column_stack([np.ones(len(column)), column, slots])
        return glm.fit(rows, outcomes, np.full(rows.shape[1], glm.FREE))

    def slope(model: Model) -> float:
        size, error = abs(model.coefficients[1]), model.std_errors[1]
        return size - 2 * error if size > least * error else 0.0

    of_score = of_predictions = 0.0
    if design.scores:
        models = {one: alone(one(raw.columns[SCORE])) for one in transforms(design.scores)}
        best = min(models, key=lambda one: models[one].squared_error)
        centres = float(best(raw.columns[SCORE]).mean()), float(raw.columns[SHARE].mean())
        of_score, design = slope(models[best]), replace(design, transform=best, centres=centres)
    if design.predictions:
        of_predictions = slope(alone(raw.columns[PREDICTION]))
    design = replace(
        design,
        item_ids=None
        if of_score or of_predictions or pair.log.item_features is not None
        else most_shown(pair),
        scores=design.scores if of_score else None,
        predictions=design.predictions if of_predictions else None,
    )
    raw = shown(design)
    return design.standardised(pair, raw, outcomes.weights), raw, max(of_score, of_predictions)


def _shift_by_share(design: Design, model: Model, pair: Pair, few: list[Offers]) -> float:
    """How far the columns of the new share move the unsupported items' logit, on average.

    Where that is little, those columns only add noise.
    """
    coefficients = model.coefficients * np.isin(design.family_of_columns, BY_SHARE)
    linear = design.linear(pair, coefficients[:, None])
    total = sum(one.unsupported @ linear(design.raw(one))[:, 0] for one in few)
    return float(total / (sum(one.unsupported.sum() for one in few) or 1))


def _tilt(design: Design, rows: Floats, pair: Pair, outcomes: Outcomes) -> Tilt:
    """The model again, with a free column for the logarithm of the slot's weight.

    The shown items' scores serve even if the target has none. Without them, the ranker's order
    alone makes the rewards fall, so only weights that fall too fast can be told.
    """
    has_scores = pair.log.candidates.scores is not None or pair.part.shown_scores is not None
    if has_scores and not design.scores:
        of_the_log = replace(design, scores=ScoreScale(Evidence.SCORES))
        design, shown, _ = _borne_out(of_the_log, pair, outcomes, least=0)
        rows = design.rows(pair, shown)
    rows = np.column_stack([rows, np.log(outcomes.slots)])
    model = glm.fit(rows, outcomes, np.append(design.penalty, glm.FREE))
    h, exposure = expit(rows @ model.coefficients), outcomes.weights * outcomes.slots
    per_logit = exposure @ (h * (1 - h)) / (exposure @ h)  # in the rate's logarithm
    size = model.coefficients[-1] * per_logit
    return Tilt(size if design.scores else min(size, 0.0), model.std_errors[-1] * per_logit)


def _between_items(pair: Pair, outcomes: Outcomes, logits: Floats) -> float:
    """The variance, in logits, of what items earn beyond these predictions.

    It is the covariance of the residuals of one item in two groups.
    """
    h, weights = expit(logits), outcomes.weights
    residuals, variances = (
        weights * (outcomes.y - outcomes.slots * h),
        weights * outcomes.slots * h * (1 - h),
    )
    items, cells = pair.log.items, distinct([pair.log.items, group_keys(pair.log)])[1]
    seen, per_unit = (
        np.square(np.bincount(items, one)).sum() - np.square(np.bincount(cells, one)).sum()
        for one in (residuals, variances)
    )
    return (
        float(np.clip(seen / per_unit, 0, 4))
        if per_unit > 1e-9 * variances.sum() ** 2 / len(items)
        else 0.0
    )


def _weightings(
    summary: Summary, pair: Pair, fit: Fit, reward: str, score: Floats, between_items: float
) -> tuple[dict[Key, Weighting], Floats]:
    """On the uniform sample. `score` is the fitting sample's sum of row * residual."""
    log, scale, model, line = pair.log, fit.scale, fit.model, fit.line
    rewards, slots = summary.sample.rewards[reward], slot_weights(log)
    each = in_order(lambda some: _of_batch(pair, fit, some), batches_of(pair, np.arange(len(log))))
    rows, direct, gradients, by_item = zip(*each, strict=True)
    rows, direct, gradients = np.vstack(rows), np.concatenate(direct), np.vstack(gradients)
    predicted, by_item = expit(rows @ model.coefficients), sparse.vstack(by_item, format="csr")
    variances = slots * predicted * (1 - predicted)
    contrasts = periods.period_contrasts(pair.part.log) if fit.design.has_periods else None
    weightings = {}
    for key in summary.tallies.sizes if reward == MAIN else [WHOLE]:
        if len(events := events_of(summary.sample, key)) < MIN_SAMPLED and key != WHOLE:
            continue
        own, weights, balance = np.zeros(len(log)), pair.support.weights, None
        own[events] = 1 / len(events)
        if contrasts is not None:
            balance = periods.balance(log, rewards, weights, contrasts, events)
            weights = weights + contrasts @ balance.amounts
        # What is left of the system's gradient once the weighted log has given its share.
        gap, local = own @ gradients - (own * weights * variances) @ rows, np.zeros(2)
        if key != WHOLE:
            supplied = (rows @ line).T * (own * variances) @ rows
            local = np.linalg.lstsq((supplied @ line).T, gap @ line, rcond=1e-9)[0]
            gap -= local @ supplied
        solved = model.inverse @ gap
        of_items = np.delete(
            own @ by_item, [] if fit.design.item_ids is None else fit.design.item_ids
        )
        implied = own * (
            weights + rows @ line @ local
        ) + rows @ solved * summary.census.n_events / len(log)
        weightings[key] = Weighting(
            solved=solved,
            local=local,
            balance=balance,
            spent=scale.span * float(solved @ score),
            irreducible_error=scale.span
            * np.sqrt(
                model.dispersion * model.penalty @ solved**2 + between_items * of_items @ of_items
            ),
            position_errors=_position_errors(pair, fit, own, implied, predicted),
        )
    residuals = scale.scaled(rewards, slots) - slots * predicted
    terms = scale.low * pair.support.reach + scale.span * (
        direct + pair.support.weights * residuals
    )
    return weightings, terms


def _of_batch(
    pair: Pair, fit: Fit, events: Ints
) -> tuple[Floats, Floats, Floats, sparse.csr_array]:
    """Per event: the shown item's row, the system's mean prediction, its gradient, and how the
    unsupported part of it moves with each item's logit."""
    batch, design = Batch.of(pair, events), fit.design
    offers = batch.offered(drawn=True)
    rows = design.rows(pair, design.raw(offers))
    predicted = expit(rows @ fit.model.coefficients)
    slopes, count = predicted * (1 - predicted), len(predicted)
    by_event = offers.lists.probabilities * slopes, np.arange(count), offers.lists.offsets
    by_item = offers.unsupported * slopes, offers.items, offers.lists.offsets
    return (
        design.rows(pair, design.raw(batch.shown())),
        offers.totals(offers.lists.probabilities * predicted),
        sparse.csr_array(by_event, shape=(len(events), count)) @ rows,
        sparse.csr_array(
            by_item,
            shape=(
                len(events),
                max(pair.practical.candidates.n_items, pair.log.candidates.n_items),
            ),
        ),
    )


def _position_errors(
    pair: Pair, fit: Fit, own: Floats, implied: Floats, predicted: Floats
) -> Floats | float:
    """By the delta method: what the system earns in each slot, less what the weighted log does."""
    slates, by_slot = pair.log.slates, pair.practical.candidates._by_slot
    if slates is None or slates.weights is None or by_slot is None:
        return 0.0
    errors = (
        fit.tilt.errors(slates.weights) if slates.weight_errors is None else slates.weight_errors
    )
    if not errors.any():
        return 0.0
    linear = fit.design.linear(pair, fit.model.coefficients[:, None])

    def earned(events: Ints) -> Floats:
        batch, lists = Batch.of(pair, events), take(by_slot, events)
        in_slot = np.append(lists.probabilities, 0)[places(lists, batch.split.lists)]
        offers = batch.offered(True, batch.split.lists._replace(probabilities=read_only(in_slot)))
        appeal = fit.scale.low + fit.scale.span * expit(linear(fit.design.raw(offers))[:, 0])
        return offers.totals(offers.lists.probabilities * appeal)

    direct = np.concatenate(list(in_order(earned, batches_of(pair, np.arange(len(pair.log))))))
    gaps = own * direct - implied * (fit.scale.low + fit.scale.span * predicted)
    by_position = np.bincount(slates.slots, slot_weights(pair.log) * gaps, len(slates.positions))
    return by_position @ errors


def _new_items(pair: Pair, fit: Fit, offered: list[Offers]) -> NewItems:
    linear, parts = fit.design.linear(pair, fit.model.coefficients[:, None]), []
    for offers in offered:
        is_new = offers.unsupported > 0
        predicted = fit.scale.span * expit(linear(fit.design.raw(offers))[:, 0])
        columns = (offers.events << 32) + offers.items, offers.unsupported, predicted
        parts.append([offers.batch.events, *(one[is_new] for one in columns)])
    return NewItems(*map(np.concatenate, zip(*parts, strict=True)))


def _new_source(name: str, offered: list[Offers]) -> NewSource:
    shares = []
    for offers in offered:
        lists = offers.batch.split.lists
        every = Offers(offers.batch, lists, np.arange(len(lists.items)))
        is_new = every.is_fresh & ~np.isnan(every.feature(name)[0])
        shares.append([is_new.mean(), lists.probabilities @ is_new / offers.batch.slots.sum()])
    return NewSource(name, *np.mean(shares, axis=0))
