"""The columns of the linear models, for the shown item and as a mean over the target's items."""

import numpy as np

from ..candidates import take
from ..checks import Flags, Floats, Ints, Unavailable
from ..compiled import kernel, prefetch
from ..lists import Lists, is_old
from ..log import shown_lists
from ..replay import Replay, direct_on_new_items
from ..rewards.learners import products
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
        n_items = max(log.candidates.n_items, target.candidates.n_items)
        features = np.empty((n_items, 0)) if item_features is None else item_features[:n_items]
        self._opinions = Opinions.of(target.candidates, log.items, n_items, by_score=True)
        by_logger = Opinions.of(log.candidates, log.items, n_items, by_score=False).of_items
        favourites = np.hstack([self._opinions.of_items, by_logger])
        self._context, self._few_contexts = _reduced(log.contexts, np.arange(len(log)), log.rewards)
        linear, self._few = _reduced(features, log.items, log.rewards)
        counts = np.bincount(log.items, minlength=n_items)
        commonest = np.argsort(-counts, kind="stable")[:ITEMS_WITH_OWN_EFFECT]
        commonest = commonest[counts[commonest] > 0]
        effect = np.full(n_items, ITEMS_WITH_OWN_EFFECT)
        effect[commonest] = np.arange(len(commonest))
        # One row holds all that is known of an item, since fetching it is the cost.
        self._items = np.column_stack([linear, favourites - counts @ favourites / len(log), effect])
        try:
            found = np.stack([target.predictions, target.direct, direct_on_new_items(target)])
        except Unavailable:
            found = np.zeros((3, len(log)))
        self._new_mass = target.support.new_mass
        centre, unit = found[0].mean(), log.rewards.std() or 1
        self._shown, self._direct = (found[:2] - centre) / unit
        self._new = (found[2] - centre * self._new_mass) / unit
        blocks = self._shown_blocks(np.arange(1))
        self.names = np.repeat(list(blocks), [block.shape[1] for block in blocks.values()])

    def shown(self, events: Ints) -> Floats:
        """The row of each event's shown item."""
        return np.hstack(list(self._shown_blocks(events).values()))

    def offered(self, events: Ints) -> tuple[Floats, Floats]:
        """Each event's mean row under the target, and the sum of the new items' parts in those."""
        lists, listed, heights = self._opinions.on(events)
        old = is_old(take(self._log.candidates, events), lists)
        parts = _sums(lists, old, listed, heights, self._items, self._few)
        whole = self._blocks(events, np.ones(len(events)), parts[0] + parts[1], self._direct)
        new = self._blocks(events, self._new_mass[events], parts[0], self._new)
        ones = np.ones(len(events))
        return np.hstack(list(whole.values())), np.hstack([ones @ one for one in new.values()])

    def pooled_mass(self, weights: Floats) -> float:
        """The sum of squares, over items without an effect of their own, of the target's mass that
        the weighted log does not supply."""
        size = len(self._items)
        gaps = self._opinions.mass - np.bincount(self._log.items, weights, size) / len(weights)
        return float(np.square(gaps[self._items[:, -1] == ITEMS_WITH_OWN_EFFECT]).sum())

    def _shown_blocks(self, events: Ints) -> dict[str, Floats]:
        lists, (listed, heights) = shown_lists(self._log, events), self._opinions.of_shown[events].T
        new = np.zeros(len(events), bool)
        sums = _sums(lists, new, listed > 0, heights.copy(), self._items, self._few)[0]
        return self._blocks(events, lists.probabilities, sums, self._shown)

    def _blocks(
        self, events: Ints, mass: Floats, sums: Floats, predictions: Floats
    ) -> dict[str, Floats]:
        """From `_sums` over some candidates, whose probabilities add up to `mass`."""
        widths = self._items.shape[1] - 7, 3, 3, len(self._few), 2, ITEMS_WITH_OWN_EFFECT
        linear, by_target, by_logger, squares, scores, own, _ = np.hsplit(sums, np.cumsum(widths))
        context, mass = self._context[events], mass[:, None]
        few = context[:, self._few_contexts]
        first, second = np.triu_indices(few.shape[1])
        return {
            "constant": mass,
            "item": linear,
            "item squares": squares,
            "target's favourites": by_target,
            "logger's favourites": by_logger,
            "context": mass * context,
            "context products": (mass * few)[:, first] * few[:, second],
            "context by item": products(few, linear[:, self._few]),
            "item effects": np.sqrt(ITEMS_WITH_OWN_EFFECT) * own,
            "predictions": predictions[events, None],
            "target's scores": scores,
        }


@kernel
def _sums(
    lists: Lists, old: Flags, listed: Flags, heights: Floats, items: Floats, few: Ints
) -> Floats:
    """(2, lists, columns): over the new and the old candidates, the probability times each of the
    item's columns but the last, the squares of a few, `listed`, `heights` and that last one-hot."""
    width, size = items.shape[1] - 1, len(lists.offsets) - 1
    scores = width + len(few)
    out = np.zeros((2, size, scores + 2 + ITEMS_WITH_OWN_EFFECT + 1))
    for i in range(size):
        for j in range(np.uint64(lists.offsets[i]), np.uint64(lists.offsets[i + 1])):
            prefetch(items, lists.items[min(int(np.int64(j)) + 8, len(old) - 1)])
            side, item, p = np.uint64(old[j]), np.uint64(lists.items[j]), lists.probabilities[j]
            for c in range(width):
                out[side, i, c] += p * items[item, c]
            for c in range(len(few)):
                out[side, i, np.uint64(width + c)] += p * items[item, np.uint64(few[c])] ** 2
            out[side, i, scores] += p * listed[j]
            out[side, i, scores + 1] += p * heights[j]
            out[side, i, scores + 2 + int(items[item, width])] += p
    return out


def _reduced(values: Floats, logged: Ints, rewards: Floats) -> tuple[Floats, Ints]:
    """Scaled columns around the logged mean, and which of them get second-order terms.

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
        return linear, np.arange(linear.shape[1])
    products = np.bincount(logged, rewards, len(values)) @ linear
    strength = products**2 / (np.einsum("i,ij,ij->j", counts, linear, linear) + 1e-9)
    return linear, np.argsort(-strength, kind="stable")[:MAX_SECOND_ORDER]
