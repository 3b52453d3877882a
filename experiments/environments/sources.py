"""Seven retrieval sources and a boosted ranker, trained on users' histories.

Scores are rounded, and ties go to the more common item, so that no list depends on the processor.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import svds
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.preprocessing import normalize

from cgope.runtime.validation import Floats, Ints

SOURCES = (
    "popularity",
    "stale_factors",
    "factors",
    "item_neighbours",
    "niche_neighbours",
    "similar_users",
    "linear",
)
# Scores that the ranker may use, and that retrieve nothing.
OWN_MODEL = "own_model"
FACTORS, OWN_FACTORS, VISIBLE_FACTORS, STALE_SHARE = 32, 16, 6, 0.15
NEIGHBOURS, LINEAR_PENALTY, NICHE_DISCOUNT = 50, 200.0, 0.5
MAX_DEPTH, DECIMALS, TIE_BREAK = 300, 8, 1e-9


@dataclass(frozen=True, eq=False)
class Sources:
    scores: dict[str, np.ndarray]  # per source and for the ranker's own model, (users, items)
    best: dict[str, Ints]  # per source, each user's items in order, without those of the history
    contexts: Floats  # a few factors, then a log count
    item_features: Floats  # likewise

    def ranks(self, name: str, users: slice, depth: int) -> np.ndarray:
        """(users, items): each item's rank in this source from 1, or 0 if it is not listed."""
        best = self.best[name][users, :depth]
        ranks = np.zeros((len(best), len(self.item_features)), np.int16)
        np.put_along_axis(ranks, best, np.arange(1, best.shape[1] + 1), axis=1)
        return ranks


def train_sources(history: sparse.csr_array) -> Sources:
    scores = {name: values.round(DECIMALS).astype(np.float32) for name, values in _scores(history)}
    is_own = history.toarray() > 0
    depth = min(MAX_DEPTH, int((~is_own).sum(axis=1).min()))
    best = {name: _best(np.where(is_own, -np.inf, scores[name]), depth) for name in SOURCES}
    axes = _axes(history, VISIBLE_FACTORS)
    return Sources(
        scores,
        best,
        _standardised(normalize(history) @ axes, history.sum(axis=1)),
        _standardised(axes, history.sum(axis=0)),
    )


def _scores(history: sparse.csr_array) -> Iterator[tuple[str, Floats]]:
    counts, together = history.sum(axis=0), (history.T @ history).toarray()
    yield "popularity", np.broadcast_to(counts / history.shape[0], history.shape)
    stale = history[-round(STALE_SHARE * history.shape[0]) :]
    for name, known in {"stale_factors": stale, "factors": history}.items():
        axes = _axes(known, FACTORS)
        yield name, history @ axes @ axes.T

    cosines = together / np.sqrt(np.outer(counts + 1, counts + 1))
    by_neighbours = (history @ _nearest(cosines)).toarray()
    yield "item_neighbours", by_neighbours
    yield "niche_neighbours", by_neighbours / (counts + 1) ** NICHE_DISCOUNT
    users = normalize(history)
    yield "similar_users", (_nearest((users @ users.T).toarray()) @ history).toarray()

    # EASE (Steck 2019): each item is regressed on all the others.
    inverse = np.linalg.inv(together + LINEAR_PENALTY * np.eye(len(counts)))
    yield "linear", history @ (np.eye(len(counts)) - inverse / inverse.diagonal())
    damped = users @ sparse.diags_array((counts + 1) ** -0.25)
    axes = _axes(damped, OWN_FACTORS)
    yield OWN_MODEL, damped @ axes @ axes.T


def _best(scores: np.ndarray, count: int) -> Ints:
    return np.argsort(-scores, kind="stable")[:, :count].copy()


def _nearest(similarity: Floats) -> sparse.csr_array:
    """Each row's greatest similarities to other rows."""
    similarity = similarity.round(DECIMALS).astype(np.float32)
    np.fill_diagonal(similarity, 0)
    columns = _best(similarity, NEIGHBOURS)
    kept = np.take_along_axis(similarity, columns, axis=1).astype(np.float64)
    offsets = columns.shape[1] * np.arange(len(columns) + 1)
    return sparse.csr_array((kept.ravel(), columns.ravel(), offsets), similarity.shape)


def _axes(table: sparse.csr_array, count: int) -> Floats:
    """The leading right singular vectors as columns, each with its largest entry positive."""
    start = np.ones(min(table.shape))
    _, strengths, axes = svds(table, min(count, len(start) - 1), v0=start)
    axes = axes[np.argsort(-strengths)]
    return axes.T * np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])


def _standardised(factors: Floats, counts: Floats) -> Floats:
    columns = np.column_stack([factors, np.log1p(counts)])
    spreads = columns.std(axis=0).round(DECIMALS)
    return ((columns - columns.mean(axis=0)) / np.where(spreads > 0, spreads, 1)).round(DECIMALS)


@dataclass(frozen=True, eq=False)
class Ranker:
    """It scores a user's item, in logits, from some sources' scores and the two log counts."""

    model: HistGradientBoostingClassifier
    inputs: tuple[str, ...]

    def scores(self, sources: Sources, users: Ints, items: Ints) -> Floats:
        logits = self.model.decision_function(_design(sources, self.inputs, users, items))
        return logits.round(DECIMALS) - TIE_BREAK * items


def train_ranker(
    sources: Sources,
    future: sparse.csr_array,
    inputs: tuple[str, ...],
    seen: tuple[str, ...],
    depth: int,
) -> Ranker:
    """From the future of the first users, on the items that the sources in `seen` give them."""
    first = slice(future.shape[0])
    users, items = np.any([sources.ranks(name, first, depth) for name in seen], axis=0).nonzero()
    model = HistGradientBoostingClassifier(
        max_iter=60, max_leaf_nodes=15, min_samples_leaf=100, early_stopping=False, random_state=0
    )
    rewards = future.toarray()[users, items] > 0
    return Ranker(model.fit(_design(sources, inputs, users, items), rewards), inputs)


def _design(sources: Sources, inputs: tuple[str, ...], users: Ints, items: Ints) -> Floats:
    counts = sources.contexts[users, -1], sources.item_features[items, -1]
    return np.column_stack([*(sources.scores[name][users, items] for name in inputs), *counts])
