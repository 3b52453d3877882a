"""The pointwise reward model (Section 5.1), cross-fitted."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..batches import in_batches
from ..candidates import Candidates
from ..checks import Floats, Ints, check_number
from ..log import Log
from . import learners
from .folds import split


@dataclass(frozen=True, eq=False)
class CrossFit:
    """Regress rewards on context and item features; score each event by a model that never saw it.

    Parameters
    ----------
    estimator : any scikit-learn regressor, or classifier with `predict_proba`. It sees the
        context's columns, then the item's, and is itself left unfitted.
    folds : 1 fits and scores on the whole log, which the bias and variance results do not cover.
    seed : for the folds, and for any `random_state` of the estimator that is None
    """

    estimator: Any
    folds: int = 3
    seed: int = 0

    def __post_init__(self) -> None:
        learners.check_learner("estimator", self.estimator)
        check_number("folds", self.folds, 1, whole=True)
        check_number("seed", self.seed, 0, 2**32 - 1, whole=True)

    def fit_log(self, log: Log) -> "FoldModels":
        shown = np.empty(len(log))
        models = []
        for train, scored in split(log, self.folds, self.seed):
            features = learners.design(log, train, log.items[train])
            model = learners.fit(self.estimator, features, log.rewards[train], self.seed)
            shown[scored] = learners.predict(model, learners.design(log, scored, log.items[scored]))
            models.append((scored, model))
        return FoldModels(log, shown, models)


@dataclass(frozen=True, eq=False)
class FoldModels:
    log: Log
    shown: Floats
    models: list[tuple[Ints, Any]]

    def direct(self, target: Candidates) -> Floats:
        def mean(model: Any, events: Ints) -> Floats:
            lists = target.take(events)
            features = learners.design(self.log, lists.repeat(events), lists.items)
            return lists.sum(lists.probabilities * learners.predict(model, features))

        out = np.empty(len(self.log))
        contexts = list(self.log.contexts.T)
        for scored, model in self.models:
            out[scored] = in_batches(partial(mean, model), [target], contexts, events=scored)
        return out
