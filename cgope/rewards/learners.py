"""Any scikit-learn regressor or classifier as a predictor of the expected reward."""

from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyRegressor

from ..data.log import Log
from ..runtime.validation import Floats, InputError, Ints, Unavailable


def check_learner(name: str, estimator: Any) -> None:
    if isinstance(estimator, type) or not hasattr(estimator, "get_params"):
        raise InputError(f"{name} must be a scikit-learn estimator instance, not {estimator!r}")
    needed = "predict_proba" if is_classifier(estimator) else "predict"
    if not hasattr(estimator, needed):
        raise InputError(f"{name} needs {needed} for expected rewards, and {estimator!r} lacks it")


def design(log: Log, events: Ints, items: Ints) -> Floats:
    """A row per (event, item): the context's columns, then the item's."""
    if log.item_features is None:
        if log.contexts.shape[1] == 0:
            raise Unavailable("the reward model has neither contexts nor item features to fit on")
        return log.contexts[events]
    return np.hstack([log.contexts.take(events, axis=0), log.item_features.take(items, axis=0)])


def design_with_ids(log: Log, events: Ints, items: Ints) -> Floats:
    """For items without features: the context's columns, then the item's code."""
    return np.column_stack([log.contexts.take(events, axis=0), items])


def products(contexts: Floats, items: Floats) -> Floats:
    """Per row, each context column times each item column, with the item's varying fastest."""
    return (contexts[:, :, None] * items[:, None, :]).reshape(
        len(items), contexts.shape[1] * items.shape[1]
    )


def fit(estimator: Any, features: Floats, rewards: Floats, seed: int) -> Any:
    """Fit a seeded copy. Equal rewards, which classifiers refuse, give that constant."""
    if (rewards == rewards[0]).all():
        return DummyRegressor().fit(features, rewards)
    if is_classifier(estimator) and (rewards != rewards.round()).any():
        raise InputError(
            "reward_model is a classifier, but the rewards are not whole numbers; use a regressor"
        )
    return seeded(estimator, seed).fit(features, rewards)


def seeded(estimator: Any, seed: int) -> Any:
    """An unfitted copy, with this seed wherever it has none."""
    model = clone(estimator)
    unseeded = [
        name
        for name, value in model.get_params().items()
        if name.split("__")[-1] == "random_state" and value is None
    ]
    return model.set_params(**dict.fromkeys(unseeded, seed))


def predict(model: Any, features: Floats) -> Floats:
    if is_classifier(model):
        return model.predict_proba(features) @ model.classes_.astype(np.float64)
    return np.asarray(model.predict(features), dtype=np.float64).ravel()
