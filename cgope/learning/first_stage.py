"""The network that chooses a cluster."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..runtime.validation import Floats, Ints
from . import networks
from .networks import Budget, Scaler
from .regressors import Towers
from .stages import Choices, Gains

# An informed network starts as a soft form of the regression policy, at this logit per standard
# deviation of the predictions.
START_TRUST = 5.0


@dataclass(frozen=True, eq=False)
class FirstStage:
    network: Towers
    trust: float  # the logit per unit of the second stage's prediction

    def logits(self, contexts: Floats, choices: Choices) -> Floats:
        return self.network(contexts, choices.clusters) + self.trust * choices.values


def fit_first_stage(
    fitted: Gains,
    held_out: Gains,
    width: int,
    unit: float,
    informed: bool,
    budget: Budget,
    items: Floats | None = None,
) -> FirstStage:
    """`width` is the number of clusters, and `unit` the scale of the rewards.

    Each cluster has free output weights, unless `items` has a row of scaled features for it.
    """
    from . import training

    scaler = Scaler.of(fitted.contexts)
    centre, spread = fitted.predictions.mean(), fitted.predictions.std() or np.inf
    described = () if items is None else (items.astype(np.float32),)

    def data(table: Gains) -> tuple[int, Callable[[Ints], training.Batch]]:
        contexts, gains = scaler(table.contexts), table.gains / unit
        hints = (table.predictions - centre) / spread if informed else None

        def batch(rows: Ints) -> training.Batch:
            shape = rows, training.BATCH, width
            extra = () if hints is None else (np.nan_to_num(table.dense(hints, *shape)),)
            return training.padded(contexts[rows]), table.dense(gains, *shape), *described, *extra

        return len(contexts), batch

    def train(loss: training.Loss, head: Any) -> Any:
        start = start_layers, head, START_TRUST if informed else 0.0
        return training.train(loss, start, data(fitted), data(held_out), budget)

    inputs, rng = fitted.contexts.shape[1], np.random.default_rng(budget.seed)
    start_layers = networks.new_layers(inputs, budget.hidden, rng)
    height = networks.width(inputs, budget.hidden)
    if items is None:
        layers, head, trust = train(training.policy_loss, np.zeros((height, width)))
    else:
        of_item = networks.new_layers(items.shape[1], budget.hidden, rng)
        mixing = np.zeros((height, networks.width(items.shape[1], budget.hidden)))
        layers, (of_item, mixing), trust = train(training.two_tower_loss, (of_item, mixing))
        head = mixing @ networks.features(of_item, items).T
    return FirstStage(Towers(scaler, layers, np.ascontiguousarray(head.T)), float(trust / spread))
