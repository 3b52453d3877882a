"""Candidate generators, a ranker and features, learned from a user-item history alone."""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import Ridge

from cgope.runtime.validation import Flags, Floats

from .scaling import min_max

GENERATORS = ("popularity", "neighbours", "factorisation", "cold")
ALS_ROUNDS = 10
ITEMS_AT_ONCE = 512


@dataclass(frozen=True, eq=False)
class Learned:
    warm: Flags  # the items that have any history
    spread: float  # the standard deviation of the history's rewards
    scores: dict[str, Floats]  # per generator, (users, items); factorisation is also the ranker
    user_features: Floats
    item_features: Floats


def learn(
    history: Floats, side: Floats, rank: int, penalty: float, neighbours: int, seed: int
) -> Learned:
    """`history` is NaN in every cell that is not part of it."""
    seen = ~np.isnan(history)
    warm, rewards = seen.sum(axis=0) > 0, np.nan_to_num(history)
    mean, spread = history[seen].mean(), history[seen].std() or 1.0
    residual = (rewards - mean) * seen / spread
    item_effect = residual.sum(axis=0) / (seen.sum(axis=0) + penalty)
    residual -= item_effect * seen
    user_effect = residual.sum(axis=1) / (seen.sum(axis=1) + penalty)
    residual -= user_effect[:, None] * seen
    users, items = _factorise(residual, seen.astype(float), rank, penalty, seed)
    items = np.column_stack([item_effect, items])
    if side.shape[1] and not warm.all():
        items[~warm] = Ridge(penalty).fit(side[warm], items[warm]).predict(side[~warm])
    predicted = mean + spread * (user_effect[:, None] + items[:, 0] + users @ items[:, 1:].T)
    scores = {
        "popularity": np.broadcast_to(rewards.sum(axis=0), history.shape),
        "neighbours": _by_neighbours(rewards, neighbours),
        "factorisation": predicted,
        "cold": predicted,
    }
    user_features = min_max(np.column_stack([user_effect, users]))
    return Learned(warm, spread, scores, user_features, np.hstack([min_max(items), side]))


def _factorise(
    residual: Floats, seen: Floats, rank: int, penalty: float, seed: int
) -> tuple[Floats, Floats]:
    """Alternating ridge regressions on the cells that were seen."""

    def solve(values: Floats, mask: Floats, others: Floats) -> Floats:
        products = (others[:, :, None] * others[:, None, :]).reshape(len(others), -1)
        grams = (mask @ products).reshape(-1, rank, rank) + penalty * np.eye(rank)
        return np.linalg.solve(grams, (values @ others)[:, :, None])[:, :, 0].astype(np.float64)

    items = np.random.default_rng(seed).normal(0, 0.1, (residual.shape[1], rank))
    for _ in range(ALS_ROUNDS):
        users = solve(residual, seen, items)
        items = solve(residual.T, seen.T, users)
    return users, items


def _by_neighbours(rewards: Floats, neighbours: int) -> Floats:
    """The user's rewards on each item's most similar items, weighted by cosine similarity."""
    unit = rewards / np.maximum(np.linalg.norm(rewards, axis=0), 1e-12)
    scores = np.empty_like(rewards)
    for start in range(0, rewards.shape[1], ITEMS_AT_ONCE):
        block = slice(start, start + ITEMS_AT_ONCE)
        similarity = (unit[:, block].T @ unit).round(12)  # so that equal ones stay tied
        np.fill_diagonal(similarity[:, block], 0)
        least = np.sort(similarity)[:, -min(neighbours, rewards.shape[1]), None]
        scores[:, block] = rewards @ (similarity * (similarity >= least)).T
    return scores
