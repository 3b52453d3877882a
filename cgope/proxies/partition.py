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


def class_of_shown(shown: Ints, logged: Lists, classes: Ints) -> Ints:
    return classes[logged.items == logged.repeat(shown)]


def class_weights(shown: Ints, logged: Lists, target: Lists, classes: Partition) -> Floats:
    """The target's old and new mass in the shown item's class, over the logger's mass in it."""
    own = class_of_shown(shown, logged, classes.logged)
    logged_mass = logged.sum(logged.probabilities * (classes.logged == logged.repeat(own)))
    inside = target.probabilities * (classes.target == target.repeat(own))
    old = is_old(logged, target)
    masses = np.column_stack([target.sum(inside * old), target.sum(inside * ~old)])
    return masses / logged_mass[:, None]
