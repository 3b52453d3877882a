"""From classes to the marginal weights of Equation 8."""

from typing import NamedTuple

import numpy as np

from ..candidates import Lists
from ..checks import Floats, Ints, Unavailable
from ..log import Log
from ..weights import is_old


class Partition(NamedTuple):
    """The class of every candidate in a batch of events."""

    logged: Ints
    target: Ints


def require_logged_probabilities(log: Log) -> None:
    if log.candidates.probabilities is None:
        raise Unavailable("classes need every logged candidate's probability; Nearest() does not")


def class_means(classes: Ints, features: Floats, n_classes: int) -> Floats:
    sums = np.column_stack([np.bincount(classes, column, n_classes) for column in features.T])
    return sums / np.maximum(np.bincount(classes, minlength=n_classes), 1)[:, None]


def class_propensities(shown: Ints, logged: Lists, classes: Ints) -> Floats:
    """The logger's mass in the shown item's class, given the class of each logged candidate."""
    own = classes[logged.items == logged.repeat(shown)]
    return logged.sum(logged.probabilities * (classes == logged.repeat(own)))


def class_weights(shown: Ints, logged: Lists, target: Lists, classes: Partition) -> Floats:
    """The target's old and new mass in the shown item's class, over the logger's mass in it."""
    own = classes.logged[logged.items == logged.repeat(shown)]
    inside = target.probabilities * (classes.target == target.repeat(own))
    old = is_old(logged, target)
    masses = np.column_stack([target.sum(inside * old), target.sum(inside * ~old)])
    return masses / class_propensities(shown, logged, classes.logged)[:, None]
