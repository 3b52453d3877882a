"""The columns of the linear models, for the shown item and as a mean over the target's items."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from ..batches import batches
from ..candidates import Lists
from ..checks import Floats, Ints, Unavailable
from ..replay import Replay
from ..rewards.learners import products
from .novelty import OnNewItems
from .opinions import Opinions

MAX_LINEAR, MAX_SECOND_ORDER = 64, 12
ITEMS_WITH_OWN_EFFECT = 100
ROWS_FOR_COMPONENTS = 20_000

CONTEXT = ("context", "context products")
FEATURES = (*CONTEXT, "item", "item squares", "context by item", "item effects", "predictions")
TARGET = ("target's scores", "target's favourites")
LOGGER = ("logger's favourites",)


class Basis:
    """Named blocks of columns, each column with a spread of about 1.

    The models are linear, so a target's mean prediction needs only its mean row.
    """

    def __init__(self, target: Replay, item_features: Floats | None) -> None:
        self._log = log = target.log
        self._target = target.candidates
        n_items = max(log.candidates.n_items, target.candidates.n_items)
        features = np.empty((n_items, 0)) if item_features is None else item_features[:n_items]
        self._opinions = Opinions.of(target.candidates, n_items, by_score=True)
        by_target = self._opinions.of_items
        by_logger = Opinions.of(log.candidates, n_items, by_score=False).of_items
        self._context = _reduced(log.contexts, np.arange(len(log)), log.rewards)
        linear, self._few = _reduced(features, log.items, log.rewards)
        self._by_item = {
            "item": linear,
            "item squares": self._few**2,
            "target's favourites": by_target - by_target[log.items].mean(axis=0),
            "logger's favourites": by_logger - by_logger[log.items].mean(axis=0),
        }
        counts = np.bincount(log.items, minlength=n_items)
        commonest = np.argsort(-counts, kind="stable")[:ITEMS_WITH_OWN_EFFECT]
        commonest = commonest[counts[commonest] > 0]
        self._own_effect = np.full(n_items, ITEMS_WITH_OWN_EFFECT)
        self._own_effect[commonest] = np.arange(len(commonest))
        on_new = replace(target, candidates=OnNewItems(target))
        self._on_new, self._new_mass = on_new.candidates, target.support.new_mass
        try:
            found = np.stack([target.predictions, target.direct, on_new.direct])
        except Unavailable:
            found = np.zeros((3, len(log)))
        self._shown, self._direct, self._new = (found - found[0].mean()) / (log.rewards.std() or 1)
        blocks = self._blocks(np.arange(1), log.shown(np.arange(1)), self._shown)
        self.names = np.repeat(list(blocks), [block.shape[1] for block in blocks.values()])

    def shown(self) -> Iterator[tuple[Ints, Floats]]:
        """Some events, and the row of each one's shown item."""
        for events in batches(np.arange(len(self._log)), [self._target]):
            blocks = self._blocks(events, self._log.shown(events), self._shown)
            yield events, np.hstack(list(blocks.values()))

    def offered(self) -> Iterator[tuple[Ints, Floats]]:
        """Some events, and each one's mean row under the target."""
        for events in batches(np.arange(len(self._log)), [self._target]):
            blocks = self._blocks(events, self._target.take(events), self._direct)
            yield events, np.hstack(list(blocks.values()))

    def new_items(self) -> Floats:
        """The mean row of the target's new items."""
        total = np.zeros(len(self.names))
        for events in batches(np.flatnonzero(self._new_mass), [self._target]):
            blocks = self._blocks(events, self._on_new.take(events), self._new)
            total += np.concatenate([self._new_mass[events] @ block for block in blocks.values()])
        return total / self._new_mass.sum()

    def pooled_mass(self, weights: Floats) -> float:
        """The sum of squares, over items without an effect of their own, of the target's mass that
        the weighted log does not supply."""
        size = len(self._own_effect)
        gaps = self._opinions.mass - np.bincount(self._log.items, weights, size) / len(weights)
        return float(np.square(gaps[self._own_effect == ITEMS_WITH_OWN_EFFECT]).sum())

    def _blocks(self, events: Ints, lists: Lists, predictions: Floats) -> dict[str, Floats]:
        size, width = len(events), ITEMS_WITH_OWN_EFFECT + 1
        policy = csr_array(lists[::-1], shape=(size, len(self._own_effect)))
        linear, few = (table[events] for table in self._context)
        first, second = np.triu_indices(few.shape[1])
        cells = lists.repeat(np.arange(size) * width) + self._own_effect[lists.items]
        own = np.bincount(cells, lists.probabilities, size * width).reshape(size, width)
        scores = [lists.sum(lists.probabilities * one) for one in self._opinions.on(events, lists)]
        return {
            "constant": np.ones((size, 1)),
            **{name: policy @ table for name, table in self._by_item.items()},
            "context": linear,
            "context products": few[:, first] * few[:, second],
            "context by item": products(few, policy @ self._few),
            "item effects": np.sqrt(ITEMS_WITH_OWN_EFFECT) * own[:, :-1],
            "predictions": predictions[events, None],
            "target's scores": np.column_stack(scores),
        }


def _reduced(values: Floats, logged: Ints, rewards: Floats) -> tuple[Floats, Floats]:
    """Scaled columns around the logged mean, for linear and for second-order terms.

    Of too many, the linear terms get the leading principal components, and the second-order terms
    those that are most correlated with the reward.
    """
    span = np.ptp(values, axis=0)
    scale = np.sqrt(12) / np.where(span > 0, span, np.inf)  # a uniform feature gets a spread of 1
    if values.shape[1] > MAX_LINEAR:
        sample = values[:: max(len(values) // ROWS_FOR_COMPONENTS, 1)] * scale
        axes = np.linalg.eigh(np.cov(sample.T, ddof=0))[1][:, -MAX_LINEAR:]
        linear = values @ (axes * scale[:, None])
    else:
        linear = values * scale
    counts = np.bincount(logged, minlength=len(values))
    linear -= counts @ linear / len(logged)
    if linear.shape[1] <= MAX_SECOND_ORDER:
        return linear, linear
    products = np.bincount(logged, rewards, len(values)) @ linear
    strength = products**2 / (np.einsum("i,ij,ij->j", counts, linear, linear) + 1e-9)
    return linear, linear.take(np.argsort(-strength, kind="stable")[:MAX_SECOND_ORDER], axis=1)
