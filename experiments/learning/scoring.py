"""The true value of a learned policy. The learner sees the log; only this sees the rewards."""

from typing import Any, Protocol, runtime_checkable

import numpy as np
from sklearn.base import clone

from cgope import Log, PolicyLearner
from cgope.runtime.validation import Floats

from ..environments.pool import System

GIVEN = "given"


@runtime_checkable
class Pooled(Protocol):
    def pool(self) -> tuple[Floats, System]:
        """Every user's context, and the candidates among which a learned policy chooses."""
        ...


def learned_value(
    learner: PolicyLearner, log: Log, environment: Any, known: dict[str, float]
) -> float:
    """`known` keeps this log's values, so that cells share the learners that they leave alone."""
    learner = with_clusters(learner, environment)
    settings = {k: np.asarray(v).tolist() for k, v in learner.get_params(deep=False).items()}
    contexts, system = environment.pool()
    if (key := repr([settings, id(system.rewards)])) not in known:
        known[key] = system.value_of(learner.fit(log).predict_proba(contexts, system.candidates))
    return known[key]


def with_clusters(learner: PolicyLearner, environment: Any) -> PolicyLearner:
    """A copy. The baselines have no use for clusters, so theirs are all set alike."""
    copy = clone(learner)
    if copy.method != "potec":
        return copy.set_params(clusters=1, cluster_by="features", second_stage="pointwise")
    if isinstance(copy.clusters, str) and copy.clusters == GIVEN:
        return copy.set_params(clusters=environment.given_clusters())
    return copy
