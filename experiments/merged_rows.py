"""Logistic regression that is quick on a log of few distinct rows."""

from typing import Self

import numpy as np
from sklearn.linear_model import LogisticRegression

from cgope.data.batches import distinct
from cgope.runtime.validation import Floats


class MergedLogisticRegression(LogisticRegression):
    """The same fit, with equal rows merged into one of their total weight."""

    def fit(self, X: Floats, y: Floats) -> Self:
        # Rows with an equal random projection are equal rows.
        rows, copies = distinct([X @ np.random.default_rng(0).random(X.shape[1]), y])
        return super().fit(X[rows], y[rows], sample_weight=np.bincount(copies))
