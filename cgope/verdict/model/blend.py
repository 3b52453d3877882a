"""Three readings of what the new items are worth, and the estimate that blends two of them.

A reading is a linear model's prediction for the target, corrected by weighted residuals. It is
therefore a weighted mean of the rewards, and those implied weights carry the model's own variance.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...data.batches import batches
from ...inference import Estimate, effective_size
from ...proxies import Proxy
from ...proxies.kmeans import KMeans
from ...proxies.nearest import Nearest
from ...replay import Replay
from ...runtime.threads import in_order
from ...runtime.validation import Floats, Ints, Unavailable
from . import posterior
from .basis import CONTEXT, FEATURES, LOGGER, TARGET, Basis
from .posterior import Moments, Ridge
from .rows import ITEMS_WITH_OWN_EFFECT

SHARES = {"scores": 0.75, "proxies": 0.25}
# K-means is tried where the nearest-item weights leave less than this share of the events and
# fewer than `PLENTY`, or miss more than this share of the target.
EVEN_ENOUGH, PLENTY, CLUSTERS = 0.1, 10_000, (10, 3)
ROWS_AT_ONCE = 512


class Reading(NamedTuple):
    value: float
    uncorrected: float  # the model's prediction alone


@dataclass(frozen=True, eq=False)
class Blend:
    estimate: Estimate  # its influence values include the models' own variance
    given_model: Estimate  # and these take the models as given
    missed: float  # the standard error that rare rewards hide from the residuals
    lasting: float  # and that from what such a log cannot show
    on_new_items: float  # their mean predicted reward
    readings: dict[str, Reading]
    proxy: Proxy | None
    unsupported: float  # the target's mass on new items, or on weights past the cap
    spread: float  # the standard deviation of the predicted reward, as far as items cause it
    reward_spread: float  # and that of the reward itself
    effective_events: float


def blend(target: Replay, item_features: Floats | None) -> Blend:
    log, n = target.log, len(target.log)
    centre, unit = log.rewards.mean(), log.rewards.std() or 1.0
    rewards = (log.rewards - centre) / unit
    capped = replace(target, max_weight=np.sqrt(n))
    proxies = _proxy_weights(capped)
    basis = Basis(target, item_features)
    sums = _sums(basis, np.column_stack([rewards, capped.weights, *proxies.values()]))
    moments = Moments(basis.names, sums[0], sums[1][0], n)
    models = _models(moments)

    coefficients = np.column_stack([model.coefficients for model in models.values()])
    direct, offered, on_new = _offered(basis, target, coefficients)
    # What is left of the target's mean row, once the weighted log has supplied its share.
    plain_gap, *gaps = offered - sums[1][1:] / n
    best = int(
        np.argmin([_risk(models, *pair) for pair in zip(proxies.values(), gaps, strict=True)])
    )
    proxy = list(proxies)[best]
    weights = np.column_stack([capped.weights, proxies[proxy], capped.weights])
    solved = np.column_stack(
        [
            model.inverse @ gap
            for model, gap in zip(models.values(), (plain_gap, gaps[best], plain_gap), strict=True)
        ]
    )

    both = np.hstack([coefficients, solved])
    fitted = np.concatenate(list(in_order(lambda some: basis.shown(some) @ both, _runs(n))))
    residuals = rewards[:, None] - fitted[:, : len(models)]
    implied = weights + n * fitted[:, len(models) :]
    values = centre + unit * (direct + weights * residuals).mean(axis=0)
    shares = np.array([SHARES.get(name, 0) for name in models])
    # Residuals on the fitted rows are too small by the parameters that were spent.
    residuals *= [np.sqrt(n / max(n - model.parameters, 1)) for model in models.values()]

    def estimate(per_event: Floats) -> Estimate:
        terms = unit * (direct + per_event * residuals) @ shares
        return Estimate(float(values @ shares), terms - terms.mean(), log.groups)

    unseen = [model.unseen(one) for model, one in zip(models.values(), solved.T, strict=True)]
    of_item = ITEMS_WITH_OWN_EFFECT * models["scores"].prior[basis.names == "item effects"][0]
    # A few heavy weights on rare rewards can all miss them, so the pooled noise is a floor.
    pooled = models["scores"].noise * np.square(implied @ shares).sum()
    missed = max(pooled - np.square((implied * residuals) @ shares).sum(), 0) / n**2
    lasting = (shares @ unseen) ** 2 + of_item * basis.pooled_mass(capped.weights)
    readings = map(Reading, values.tolist(), (centre + unit * direct.mean(axis=0)).tolist())
    return Blend(
        estimate=estimate(implied),
        given_model=estimate(weights),
        missed=float(unit * np.sqrt(missed)),
        lasting=float(unit * np.sqrt(lasting)),
        on_new_items=float(centre + unit * on_new @ coefficients @ shares),
        readings=dict(zip(models, readings, strict=True)),
        proxy=proxy,
        unsupported=float(max(target.support.new_mass.mean(), 1 - capped.weights.mean())),
        spread=unit * _item_spread(moments, models["scores"]),
        reward_spread=float(log.rewards.std()),
        effective_events=effective_size(implied @ shares),
    )


def _proxy_weights(target: Replay) -> dict[Proxy | None, Floats]:
    """Those of each proxy worth trying. Without item features there is none, and DR's serve."""
    try:
        found: dict[Proxy | None, Floats] = {target.proxy: target.proxy_weights}
    except Unavailable:
        return {None: target.weights}
    weights = target.proxy_weights
    too_few = effective_size(weights) < min(EVEN_ENOUGH * len(weights), PLENTY)
    uneven = too_few or weights.mean() < 1 - EVEN_ENOUGH
    has_probabilities = target.log.candidates.probabilities is not None
    if uneven and has_probabilities and target.proxy == Nearest():
        found |= {KMeans(k): replace(target, proxy=KMeans(k)).proxy_weights for k in CLUSTERS}
    return found


def _sums(basis: Basis, columns: Floats) -> tuple[Floats, Floats]:
    """The shown rows' products with themselves, and with each of these columns."""
    gram, products = (np.zeros((k, len(basis.names))) for k in (len(basis.names), columns.shape[1]))

    def of_some(events: Ints) -> tuple[Floats, Floats]:
        rows = basis.shown(events)
        return rows.T @ rows, columns[events].T @ rows

    for part in in_order(of_some, _runs(len(columns))):
        gram += part[0]
        products += part[1]
    return gram, products


def _offered(basis: Basis, target: Replay, coefficients: Floats) -> tuple[Floats, Floats, Floats]:
    """Each event's predictions under the target; the target's mean row; that of its new items."""

    def of_some(events: Ints) -> tuple[Floats, Floats, Floats]:
        rows, new = basis.offered(events)
        return rows @ coefficients, np.ones(len(rows)) @ rows, new

    runs = batches(np.arange(len(target.log)), [target.log.candidates, target.candidates], 16)
    direct, whole, new = zip(*in_order(of_some, runs), strict=True)
    masses = len(target.log), target.support.new_mass.sum()
    return np.concatenate(direct), np.sum(whole, 0) / masses[0], np.sum(new, 0) / masses[1]


def _runs(n: int) -> list[Ints]:
    return np.split(np.arange(n), range(ROWS_AT_ONCE, n, ROWS_AT_ONCE))


def _models(moments: Moments) -> dict[str, Ridge]:
    scores = posterior.fit(moments, FEATURES + TARGET)
    return {
        "scores": scores,
        "proxies": posterior.fit(moments, FEATURES),
        "rejection": posterior.fit(moments, LOGGER, scores),
    }


def _risk(models: dict[str, Ridge], weights: Floats, gap: Floats) -> float:
    """The squared error that a proxy would have if the scores model were the truth."""
    bias = gap @ (models["scores"].coefficients - models["proxies"].coefficients)
    return float(bias**2 + models["proxies"].noise * (weights @ weights) / len(weights) ** 2)


def _item_spread(moments: Moments, model: Ridge) -> float:
    """What the reward owes to the item: the predictions, less their regression on the context."""
    context = np.isin(moments.names, ["constant", *CONTEXT])
    theta, products = model.coefficients, moments.gram @ model.coefficients
    explained = np.linalg.lstsq(moments.gram[np.ix_(context, context)], products[context], 1e-10)[0]
    return float(
        np.sqrt(max(float(theta @ products - explained @ products[context]), 0) / moments.n)
    )
