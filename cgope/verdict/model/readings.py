"""Several readings of what a target is worth: their models, and what those say of a sample.

A reading is a model's mean prediction under the target, plus the weighted mean of its errors on the
log. docs/recommended.md derives them, and the weights by which each reward enters their blend.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ...data.batches import batches
from ...data.log import n_whole, slot_weights
from ...proxies import Proxy
from ...replay import Replay
from ...runtime.threads import in_order
from ...runtime.totals import added
from ...runtime.validation import Floats, Ints, Unavailable
from ..cuts import WHOLE, Key
from ..levels import Evidence
from ..support import Whereabouts, split_lists, weight_cap
from ..tuning import ITEMS_WITH_OWN_EFFECT, REJECTION_SHARE, SLOPE_DOUBT
from . import posterior
from .basis import EFFECT_SCALE, Basis, Block, Offers
from .local import Lines
from .posterior import FREE, Posterior, Prior
from .sample import Sample
from .scale import Scale

ROWS_AT_ONCE = 2048

RANKER = (Block.CONSTANT, Block.SLOT, Block.LEVEL)
FEATURES = (
    *(Block.CONSTANT, Block.CONTEXT, Block.CONTEXT_PRODUCTS, Block.ITEM, Block.ITEM_SQUARES),
    *(Block.CONTEXT_BY_ITEM, Block.ITEM_EFFECTS, Block.SLOT),
)
SCORES = (
    *FEATURES,
    *(Block.TARGET_FAVOURITES, Block.TARGET_OPINION, Block.LOGGED_LIST),
    *(Block.LEVEL, Block.LEVEL_CURVE, Block.PREDICTIONS),
)


class Recipe(NamedTuple):
    blocks: tuple[Block, ...]
    share: float = 0.0


class Models(NamedTuple):
    """Those with a share come first."""

    scale: Scale
    recipes: dict[str, Recipe]
    posteriors: list[Posterior]
    scores: Floats  # for those with a share, the sum of row * (y - h) that their sample gives

    @property
    def shares(self) -> Floats:
        return np.array([one.share for one in self.recipes.values() if one.share])

    @property
    def offset(self) -> float:
        return self.posteriors[0].offset

    @property
    def coefficients(self) -> Floats:
        return np.array([one.coefficients for one in self.posteriors])


class Readings(NamedTuple):
    """What the models say of a sample of the log, or of a segment. Values are on their scale."""

    solved: Floats  # for those with a share, the inverse Hessian times the value's gradient
    values: Floats
    by_contrast: Floats  # (models, loggers): what a unit of each period contrast adds to those
    lasting_error: float  # the standard error from what no such log can show
    on_unsupported: float  # the mean prediction there
    each_on_unsupported: Floats  # the same by each model with a share
    level: float  # the mean level there, in standard deviations from the shown items' mean
    level_slope: float  # in logits per such deviation; 0 where there is no level
    mirror: float  # in logits: what the target's leaving an old item out says of its reward
    local: float  # in logits: the `Lines.departure` at that mean level
    unseen: float  # the share of the unsupported probability on items that were hardly logged
    proxy: Proxy | None
    terms: Floats  # per event, of the blend with the models taken as given


def recipes(evidence: Evidence) -> dict[str, Recipe]:
    """Those with a share come first."""
    rejection: tuple[Block, ...] = (*SCORES, Block.LOGGER_FAVOURITES)
    if evidence not in (Evidence.SCORES, Evidence.SHARED_ITEMS):  # where the level is this opinion
        rejection = (*rejection, Block.LOGGER_OPINION)
    if evidence is Evidence.NONE:
        found = {"scores": Recipe(SCORES, 1 - REJECTION_SHARE)}
        found["rejection"] = Recipe(rejection, REJECTION_SHARE)
    else:
        found = {"scores": Recipe(SCORES, 0.5)}
        found["ranker"] = Recipe(RANKER, 0.5)
        found["rejection"] = Recipe(rejection)
    return found | {"requests": Recipe((*SCORES, Block.NOVELTY)), "proxies": Recipe(FEATURES)}


def fit_models(basis: Basis, sample: Sample) -> Models:
    rows, blocks = basis.shown(np.arange(len(sample.y))), basis.blocks
    slope, plan = basis.design.level_slope, recipes(basis.design.evidence)
    given: dict[int, Prior] = {
        Block.CONSTANT: FREE,
        Block.SLOT: FREE,
        Block.NOVELTY: FREE,
        Block.LEVEL: Prior(slope, (SLOPE_DOUBT * slope) ** 2),
    }

    def fitted(recipe: Recipe) -> Posterior:
        used = np.where(np.isin(blocks, recipe.blocks), blocks, -1)
        priors = given | {Block.LEVEL: FREE} if recipe.blocks == RANKER else given
        return posterior.fit(rows, sample, used, priors)

    models = Models(sample.scale, plan, list(in_order(fitted, list(plan.values()))), np.empty(0))
    predicted = expit(models.offset + models.coefficients[: len(models.shares)] @ rows.T)
    return models._replace(scores=(sample.weights * sample.slots * (sample.y - predicted)) @ rows)


def read(
    basis: Basis, models: Models, reward: str, cuts: Mapping[Key, tuple[Ints, Whereabouts]]
) -> dict[Key, Readings]:
    """At each cut's events in a uniform sample."""
    lines = Lines(basis, models.posteriors[-1], models.scale, reward)
    return {key: _read(basis, models, reward, lines, key, *cut) for key, cut in cuts.items()}


def _read(
    basis: Basis,
    models: Models,
    reward: str,
    lines: Lines,
    key: Key,
    events: Ints,
    where: Whereabouts,
) -> Readings:
    view, shares, k = basis.view, models.shares, len(models.shares)
    target, blended = view.practical(reward), models.posteriors[:k]
    slots, weights = slot_weights(target.log), view.support.weights

    predicted, supplied = _on_shown(basis, models, slots * weights, events)
    direct, gradients, (total, on_unsupported, levels) = _on_offered(basis, models, events)
    y = models.scale.scaled(target.log.rewards / slots)
    errors = slots[events] * (y[events] - predicted)
    proxy, proxy_weights = _proxy_weights(target, weights)
    terms = direct + weights[events] * errors
    terms[-1] = direct[-1] + proxy_weights[events] * errors[-1]

    # The gap is what is left of the target's gradient once the weighted log has supplied its share.
    gaps = (gradients - supplied) / len(events)
    if key != WHOLE:  # Its own level closes the gap in the constant.
        of_level = _on_shown(basis, models, slots, events)[1]
        gaps -= of_level * gaps[:, :1] / np.maximum(of_level[:, :1], 1e-300)
    solved = np.array([model.inverse @ gap for model, gap in zip(blended, gaps, strict=True)])
    mass = view.support.totals(events).mean
    means = on_unsupported / total if total else predicted[:k].mean(axis=1)
    mean, level = shares @ means, levels / (total or 1)
    of_prior = shares @ np.sqrt([m.unidentified(s) for m, s in zip(blended, solved, strict=True)])
    of_item = EFFECT_SCALE**2 * blended[0].prior[basis.blocks == Block.ITEM_EFFECTS][0]
    effects, contrasts = view.of_log.shared.columns.effects, view.of_log.contrasts
    pooled = mean * (1 - mean) * where.by_item[effects == ITEMS_WITH_OWN_EFFECT]
    by_contrast = errors @ (np.empty((len(events), 0)) if contrasts is None else contrasts[events])
    return Readings(
        solved=solved,
        values=terms.mean(axis=1),
        by_contrast=by_contrast / len(events),
        lasting_error=float(np.sqrt(of_prior**2 + of_item * pooled @ pooled)),
        on_unsupported=float(np.clip(mean, 1e-12, 1 - 1e-12)),
        each_on_unsupported=means,
        level=level,
        level_slope=basis.design.level_slope,
        mirror=float(blended[0].coefficients[basis.blocks == Block.TARGET_OPINION][0]),
        local=lines.departure(events, level),
        unseen=where.unseen / (mass or 1),
        proxy=proxy,
        terms=shares
        @ (direct[:k] + weights[events] * errors[:k] * inflation(models, n_whole(target.log))),
    )


def inflation(models: Models, n: int) -> Floats:
    """(models with a share, 1). Residuals are too small by the parameters that were spent."""
    spent = [model.parameters for model in models.posteriors[: len(models.shares)]]
    return np.sqrt(n / np.maximum(n - np.array(spent), 1))[:, None]


def runs_of(events: Ints) -> list[Ints]:
    return np.split(events, range(ROWS_AT_ONCE, len(events), ROWS_AT_ONCE))


def offer_runs(basis: Basis, events: Ints, width: int = 16) -> list[Ints]:
    target = basis.view.practical()
    return batches(events, [target.log.candidates, target.candidates], width)


def _on_shown(basis: Basis, models: Models, weights: Floats, events: Ints) -> tuple[Floats, Floats]:
    """The predictions for the shown items, and the gradient of their weighted sum."""

    def of_some(some: Ints) -> tuple[Floats, Floats]:
        rows = basis.shown(some)
        predicted = expit(models.offset + models.coefficients @ rows.T)
        return predicted, (weights[some] * predicted * (1 - predicted))[: len(models.shares)] @ rows

    predicted, gradients = zip(*in_order(of_some, runs_of(events)), strict=True)
    return np.hstack(predicted), np.sum(gradients, axis=0)


class Unsupported(NamedTuple):
    """Sums over candidates, each with its unsupported probability."""

    mass: float
    predictions: Floats
    levels: float


def _on_offered(basis: Basis, models: Models, events: Ints) -> tuple[Floats, Floats, Unsupported]:
    """Each event's mean prediction, and the gradient of their sum."""
    view, given = basis.view, (models.offset, models.coefficients, len(models.shares))

    def of_some(some: Ints) -> tuple[Floats, tuple[Floats, Unsupported]]:
        offers = Offers.of(view, basis.design.standing, some, with_logger=True)
        found, mass = basis.offered(offers, *given), split_lists(view.practical(), some)[1]
        if offers.lists is not offers.whole:  # A draw has its candidate's unsupported share.
            own = np.maximum(offers.whole.probabilities[offers.picks], 1e-300)
            mass = offers.lists.probabilities * mass[offers.picks] / own
        level = 0.0 if found.levels is None else float(mass @ found.levels)
        return found.direct, (found.gradients, Unsupported(mass.sum(), found.each @ mass, level))

    direct, sums = zip(*in_order(of_some, offer_runs(basis, events)), strict=True)
    gradients, unsupported = reduce(added, sums)
    return np.hstack(direct), gradients, unsupported


def _proxy_weights(target: Replay, plain: Floats) -> tuple[Proxy | None, Floats]:
    """Without item features there are no proxies, and the plain weights serve."""
    with suppress(Unavailable):
        capped = replace(target, max_weight=weight_cap(target.log))
        return target.proxy, np.nan_to_num(capped.proxy_weights)
    return None, plain
