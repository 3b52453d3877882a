"""The network that chooses a cluster."""

from collections.abc import Callable
from dataclasses import dataclass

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
    fitted: Gains, held_out: Gains, width: int, unit: float, informed: bool, budget: Budget
) -> FirstStage:
    """`width` is the number of clusters, and `unit` the scale of the rewards."""
    from . import training

    scaler = Scaler.of(fitted.contexts)
    centre, spread = fitted.predictions.mean(), fitted.predictions.std() or np.inf

    def data(table: Gains) -> tuple[int, Callable[[Ints], training.Batch]]:
        contexts, gains = scaler(table.contexts), table.gains / unit
        hints = (table.predictions - centre) / spread if informed else None

        def batch(rows: Ints) -> training.Batch:
            shape = rows, training.BATCH, width
            extra = () if hints is None else (np.nan_to_num(table.dense(hints, *shape)),)
            return training.padded(contexts[rows]), table.dense(gains, *shape), *extra

        return len(contexts), batch

    inputs = fitted.contexts.shape[1]
    layers = networks.new_layers(inputs, budget.hidden, np.random.default_rng(budget.seed))
    head = np.zeros((networks.width(inputs, budget.hidden), width))
    start = layers, head, START_TRUST if informed else 0.0
    layers, head, trust = training.train(
        training.policy_loss, start, data(fitted), data(held_out), budget
    )
    return FirstStage(Towers(scaler, layers, np.ascontiguousarray(head.T)), float(trust / spread))
