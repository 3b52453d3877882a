"""Features on the scale that the command gives a user's numbers."""

import numpy as np

from cgope.runtime.validation import Floats


def min_max(values: Floats) -> Floats:
    """Each column on [0, 1]; a constant one is 0."""
    low, span = values.min(axis=0), np.ptp(values, axis=0)
    return (values - low) / np.where(span > 0, span, 1)
