"""docs/recommended.md on dense (events, items) matrices, with a general optimiser for the fits.

Only the priors and the dispersion come from the code under test.
"""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from scipy import optimize, stats
from scipy.special import expit, logit

import cgope


class Dense(NamedTuple):
    """A probability of 0 marks an item that is not in the list."""

    logged: np.ndarray
    target: np.ndarray
    scores: np.ndarray  # one ranker's
    contexts: np.ndarray
    features: np.ndarray
    shown: np.ndarray
    rewards: np.ndarray
    groups: np.ndarray

    def at_shown(self, values):
        return values[np.arange(len(self.shown)), self.shown]

    def replay(self):
        def candidates(policy, temperature):
            items = [np.flatnonzero(row) for row in policy]
            scores = [row[own] for row, own in zip(self.scores, items, strict=True)]
            return cgope.Candidates.from_lists(items, scores=scores, temperature=temperature)

        log = cgope.Log(
            *(self.shown, self.rewards, candidates(self.logged, 0.5)),
            contexts=self.contexts,
            item_features=self.features,
            groups=self.groups,
        )
        return cgope.Replay(log, candidates(self.target, 2.0), cgope.Nearest())


def random_dense(seed, n=400, n_items=12):
    """Lists are ragged, and the last item is never logged. Even seeds have 0/1 rewards."""
    rng = np.random.default_rng(seed)
    contexts, features = rng.normal(size=(n, 2)), rng.normal(size=(n_items, 2))
    scores = np.clip(rng.normal(size=(n, n_items)) + features[:, 0] / 2, -2, 2)

    def policy(temperature, barred):
        listed = (rng.random((n, n_items)) < 0.3) & ~barred
        listed[np.arange(n), rng.integers(n_items - 1, size=n)] = True
        weights = listed * np.exp(scores / temperature)
        return weights / weights.sum(axis=1, keepdims=True)

    logged, target = policy(0.5, np.arange(n_items) == n_items - 1), policy(2.0, np.False_)
    shown = np.array([rng.choice(n_items, p=row) for row in logged])
    means = expit(1.5 * scores[np.arange(n), shown] + contexts[:, 0] * features[shown, 1] - 1)
    rewards = rng.normal(5 + 3 * means, 0.5) if seed % 2 else 1.0 * (rng.random(n) < means)
    return Dense(logged, target, scores, contexts, features, shown, rewards, np.arange(n) // 2)


def support(world):
    """The capped weights, and the unsupported probability of each event and item."""
    supported = np.minimum(world.target, np.sqrt(len(world.shown)) * world.logged)
    return world.at_shown(supported) / world.at_shown(world.logged), world.target - supported


def rows(world):
    """(events, items, columns), in the order of `Block`."""
    n, n_items = world.logged.shape
    x = (world.contexts - world.contexts.mean(axis=0)) * 12**0.5 / np.ptp(world.contexts, axis=0)
    f = (world.features - world.features[world.shown].mean(axis=0)) * 12**0.5
    f /= np.ptp(world.features, axis=0)

    def opinions(policy):
        lowest = np.where(policy > 0, world.scores, np.inf).min(axis=1, keepdims=True)
        heights = (world.scores - lowest) * (policy > 0)
        heights /= heights[policy > 0].mean()
        counts = (policy > 0).sum(axis=0)
        share = (counts + 0.5) / (n + 1)
        of_items = [stats.norm.ppf(share), 3 * share**0.5, heights.sum(axis=0) / (counts + 2)]
        return heights, [one - one[world.shown].mean() for one in of_items]

    (old_heights, old_favourites), (heights, favourites) = map(opinions, world[:2])
    in_lists = np.where(world.logged > 0, world.scores, np.nan)
    shown_scores, counts = world.at_shown(world.scores), np.bincount(world.shown, minlength=n_items)
    level = (world.scores - shown_scores.mean()) / shown_scores.std()
    commonest = [item for item in np.argsort(-counts, kind="stable") if counts[item]]
    of_event = [np.ones(n), *x.T, *(a * b for a, b in combinations_with_replacement(x.T, 2))]
    of_event += [stats.zscore(np.nanstd(in_lists, 1)), stats.zscore(np.nanmean(in_lists, 1))]
    of_event += [support(world)[1].sum(axis=1)]
    columns = [
        *(one[:, None] for one in of_event),
        *(*f.T, *f.T**2, *favourites, *old_favourites),
        *(np.outer(a, b) for a in x.T for b in f.T),
        *(10.0 * (np.arange(n_items) == item) for item in commonest),
        *[0.0] * (100 - len(commonest)),
        *(world.target > 0, heights, old_heights),
        *(level, np.clip(level, -2, 2) ** 2 / 2, np.clip(level, -1, 1)),
    ]
    return np.stack([np.broadcast_to(one, (n, n_items)) for one in columns], axis=2)


def reading(world, centre, penalty):
    """The value on the scale of y, each event's term, its implied weight, and the predictions."""
    y = (world.rewards - world.rewards.min()) / np.ptp(world.rewards)
    used, n = penalty > 0, len(y)
    design, centre, penalty = rows(world)[:, :, used], centre[used], penalty[used]
    shown, (weights, _) = world.at_shown(design), support(world)

    def predicted(theta):
        return expit(logit(y.mean()) + design @ theta)

    def gradient(theta):
        return penalty * (theta - centre) - (y - world.at_shown(predicted(theta))) @ shown

    def modelled(theta):
        h = predicted(theta)
        return np.mean((world.target * h).sum(axis=1) - weights * world.at_shown(h))

    theta = optimize.root(gradient, np.zeros(len(penalty)), tol=1e-12).x
    hessian, gap = (optimize.approx_fprime(theta, one, 1e-7) for one in (gradient, modelled))
    implied = weights + n * shown @ np.linalg.solve(hessian, gap)
    h = predicted(theta)
    parameters = np.trace(np.linalg.solve(hessian, hessian - np.diag(penalty)))
    residuals = (y - world.at_shown(h)) * np.sqrt(n / (n - parameters))
    terms = (world.target * h).sum(axis=1) + implied * residuals
    return modelled(theta) + np.mean(weights * y), terms, implied, h


def departure(world, h, penalty):
    """A function of the level. `h` has the predictions of the model of the features."""
    y = (world.rewards - world.rewards.min()) / np.ptp(world.rewards)
    x = np.column_stack([np.ones(len(y)), world.at_shown(rows(world))[:, -3]])

    def fit(logits, weights, x):
        def gradient(line):
            return penalty * line - (weights * (y - expit(logits + x @ line))) @ x

        return optimize.root(gradient, np.zeros(x.shape[1]), tol=1e-12).x

    pooled, masses = logit(world.at_shown(h)), support(world)[1].sum(axis=1)
    pooled = pooled + x @ fit(pooled, 1, x)
    local = fit(pooled, masses * masses.sum() / (masses**2).sum(), x)
    return lambda level: local @ [1, level] - fit(pooled, 1, x[:, :1])[0]


def std_error(terms, groups):
    totals = [sum(terms[groups == group] - terms.mean()) for group in set(groups)]
    return np.std(totals, ddof=1) * np.sqrt(len(totals)) / len(terms)
