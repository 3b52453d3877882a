"""The true value of a learned policy. The learner sees the log; only this sees the rewards."""

from copy import copy, deepcopy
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
    contexts, system = environment.pool()
    policy = _fit(learner, log, environment, fitted).predict_proba(contexts, system.candidates)
    if (
        not isinstance(policy, Candidates)
        or policy.probabilities is None
        or len(policy) != len(contexts)
    ):
        raise InputError("predict_proba must return Candidates, with probabilities per context")
    return system.value_of(policy)


def _fit(learner: Learner, log: Log, environment: Any, fitted: dict[str, Any]) -> Learner:
    """Policies that differ only in their use of the first stage share one fit."""
    if type(learner) is not PolicyLearner:
        if (key := str(id(learner))) not in fitted:
            own = (
                with_clusters(learner, environment) if isinstance(learner, PolicyLearner) else None
            )
            fitted[key] = own or deepcopy(learner)
            fitted[key].fit(log)
        return fitted[key]
    whole = with_clusters(learner, environment).set_params(train_first_stage=True, greedy=False)
    key = repr({k: np.asarray(v).tolist() for k, v in whole.get_params(deep=False).items()})
    if key not in fitted:
        fitted[key] = whole.fit(log)
    uses = {"train_first_stage": learner.train_first_stage, "greedy": learner.greedy}
    return copy(fitted[key]).set_params(**uses)


def with_clusters(learner: PolicyLearner, environment: Any) -> PolicyLearner:
    """A copy. The baselines have no use for clusters, so theirs are all set alike."""
    own = clone(learner)
    if own.method != "potec":
        return own.set_params(clusters=1, cluster_by="features", second_stage="pointwise")
    if isinstance(own.clusters, str) and own.clusters == GIVEN:
        return own.set_params(clusters=environment.given_clusters())
    return own
