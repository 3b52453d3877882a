"""Ridge regression from a Gram matrix, with the penalty that generalised cross-validation picks."""

import numpy as np

from ..runtime.validation import Floats

PENALTIES = np.logspace(-2, 7, 19)


def tuned_ridge(gram: Floats, products: Floats, total: float, rows: int) -> Floats:
    """From X'X, X'y, y'y and the number of independent rows."""
    strengths, axes = np.linalg.eigh(gram)
    strengths, along = np.maximum(strengths, 0), axes.T @ products
    inverse = 1 / (strengths + PENALTIES[:, None])
    squares = total - (2 * inverse - strengths * inverse**2) @ along**2
    # With about as many parameters as rows the criterion favours a perfect fit, by chance.
    spent = inverse @ strengths
    scores = np.where(spent < rows / 2, squares / np.maximum(rows - spent, 1e-9) ** 2, np.inf)
    best = np.argmin(scores) if np.isfinite(scores).any() else -1
    return axes @ (inverse[best] * along)
