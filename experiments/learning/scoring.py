"""The true value of a learned policy. The learner sees the log; only this sees the rewards."""

from copy import deepcopy
from typing import Any, Protocol, runtime_checkable

import numpy as np
from sklearn.base import clone

from cgope import Candidates, InputError, Log, PolicyLearner
from cgope.runtime.validation import Floats

from ..environments.pool import System

GIVEN = "given"


@runtime_checkable
class Pooled(Protocol):
    def pool(self) -> tuple[Floats, System]:
        """Every user's context, and the candidates among which a learned policy chooses."""
        ...


@runtime_checkable
class Learner(Protocol):
    def fit(self, log: Log) -> Any: ...

    def predict_proba(self, contexts: Floats, candidates: Candidates) -> Candidates: ...


def learned_value(learner: Learner, log: Log, environment: Any, fitted: dict[str, Any]) -> float:
    """`fitted` keeps this log's learners, so that cells share those that they leave alone."""
    settings: Any = id(learner)
    if type(learner) is PolicyLearner:
        parameters = with_clusters(learner, environment).get_params(deep=False)
        settings = {name: np.asarray(value).tolist() for name, value in parameters.items()}
    if (key := repr(settings)) not in fitted:
        fresh = deepcopy(learner)
        if isinstance(fresh, PolicyLearner):
            fresh = with_clusters(fresh, environment)
        fresh.fit(log)
        fitted[key] = fresh
    contexts, system = environment.pool()
    policy = fitted[key].predict_proba(contexts, system.candidates)
    if (
        not isinstance(policy, Candidates)
        or policy.probabilities is None
        or len(policy) != len(contexts)
    ):
        raise InputError("predict_proba must return Candidates, with probabilities per context")
    return system.value_of(policy)


def with_clusters(learner: PolicyLearner, environment: Any) -> PolicyLearner:
    """A copy. The baselines have no use for clusters, so theirs are all set alike."""
    copy = clone(learner)
    if copy.method != "potec":
        return copy.set_params(clusters=1, cluster_by="features", second_stage="pointwise")
    if isinstance(copy.clusters, str) and copy.clusters == GIVEN:
        return copy.set_params(clusters=environment.given_clusters())
    return copy
