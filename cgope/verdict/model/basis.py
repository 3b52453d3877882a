"""The columns of the linear models, for the shown item and as a mean over the target's items."""

import numpy as np

from ...data.candidates import take
from ...data.log import shown_lists
from ...data.ragged import is_old
from ...replay import Replay, direct_on_new_items
from ...runtime.validation import Floats, Ints, Unavailable
from .opinions import Opinions
from .rows import ITEMS_WITH_OWN_EFFECT, Tables, mean_rows, widths

MAX_LINEAR, MAX_SECOND_ORDER = 64, 12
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
        contexts = _reduced(log.contexts, np.arange(len(log)), log.rewards)
        linear, few = _reduced(features, log.items, log.rewards)
        counts = np.bincount(log.items, minlength=n_items)
        commonest = np.argsort(-counts, kind="stable")[:ITEMS_WITH_OWN_EFFECT]
        commonest = commonest[counts[commonest] > 0]
        effect = np.full(n_items, ITEMS_WITH_OWN_EFFECT)
        effect[commonest] = np.arange(len(commonest))
        # One row holds all that is known of an item, since fetching it is the cost.
        items = np.column_stack([linear, favourites - counts @ favourites / len(log), effect])
        self._tables = Tables(np.ascontiguousarray(items), few, *contexts)
        try:
            found = np.stack([target.predictions, target.direct, direct_on_new_items(target)])
        except Unavailable:
            found = np.zeros((3, len(log)))
        centre, unit = found[0].mean(), log.rewards.std() or 1
        self._shown, self._direct = (found[:2] - centre) / unit
        self._new = (found[2] - centre * target.support.new_mass) / unit
        blocks = widths(self._tables)
        self.names = np.repeat(list(blocks), list(blocks.values()))
        self._predictions = self.names.tolist().index("predictions")

    def shown(self, events: Ints) -> Floats:
        """The row of each event's shown item."""
        lists, (listed, heights) = shown_lists(self._log, events), self._opinions.of_shown[events].T
        opinion, old = (listed > 0, heights.copy()), np.ones(len(events), bool)
        rows, _ = mean_rows(self._tables, events, lists, old, *opinion, len(self.names))
        rows[:, self._predictions] = self._shown[events]
        return rows

    def offered(self, events: Ints) -> tuple[Floats, Floats]:
        """Each event's mean row under the target, and the sum of the new items' parts in those."""
        lists, listed, heights = self._opinions.on(events)
        old = is_old(take(self._log.candidates, events), lists)
        rows, new = mean_rows(self._tables, events, lists, old, listed, heights, len(self.names))
        rows[:, self._predictions] = self._direct[events]
        new[self._predictions] = self._new[events].sum()
        return rows, new

    def pooled_mass(self, weights: Floats) -> float:
        """The sum of squares, over items without an effect of their own, of the target's mass that
        the weighted log does not supply."""
        size = len(self._tables.items)
        gaps = self._opinions.mass - np.bincount(self._log.items, weights, size) / len(weights)
        return float(np.square(gaps[self._tables.items[:, -1] == ITEMS_WITH_OWN_EFFECT]).sum())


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
