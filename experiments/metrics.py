"""An estimator's error over repetitions: the summary's figures, and paired bootstrap draws."""

from functools import cache

import numpy as np

from cgope.checks import Floats

DRAWS = 4000
COLUMNS = ["mse", "mse_se", "bias", "bias_se", "squared_bias", "variance", "repetitions"]


def standard_error(values: Floats) -> float:
    """Of the mean of independent values."""
    return float(values.std(ddof=1) / np.sqrt(len(values))) if len(values) > 1 else np.nan


def summarise(estimates: Floats, truth: float) -> dict[str, float]:
    """NaN marks a repetition without an estimate; `repetitions` counts the others."""
    errors = estimates[~np.isnan(estimates)] - truth
    if not len(errors):
        return dict.fromkeys(COLUMNS, np.nan) | {"repetitions": 0}
    return {
        "mse": np.mean(errors**2),
        "mse_se": standard_error(errors**2),
        "bias": errors.mean(),
        "bias_se": standard_error(errors),
        "squared_bias": errors.mean() ** 2,
        "variance": errors.var(),
        "repetitions": len(errors),
    }


@cache
def _resamples(repetitions: int) -> tuple[np.ndarray, Floats]:
    """How often each draw takes each repetition, and a standard normal for the truth's error."""
    rng = np.random.default_rng(0)
    counts = np.ones((1 + DRAWS, repetitions), dtype=np.float32)
    for row in counts[1:]:
        row[:] = np.bincount(rng.integers(repetitions, size=repetitions), minlength=repetitions)
    return counts, np.append(0, rng.standard_normal(DRAWS))


def bootstrap(estimates: Floats, truth: float, truth_se: float) -> dict[str, Floats]:
    """`mse`, absolute `bias` and `variance`: the observed value, then the bootstrap draws.

    Every call resamples the same repetitions, so arithmetic on the results is paired.
    """
    counts, normals = _resamples(len(estimates))
    defined = ~np.isnan(estimates)
    centre = estimates[defined].mean() if defined.any() else np.nan
    deviations = np.where(defined, estimates - centre, 0)
    sizes, sums, squares = (counts @ np.column_stack([defined, deviations, deviations**2])).T
    sizes[sizes == 0] = np.nan
    bias = centre + sums / sizes - (truth + truth_se * normals)
    variance = np.maximum(squares / sizes - (sums / sizes) ** 2, 0)
    return {"mse": bias**2 + variance, "bias": np.abs(bias), "variance": variance}


def ratio(top: Floats, bottom: Floats) -> Floats:
    """NaN where the denominator is 0."""
    return top / np.where(bottom == 0, np.nan, bottom)


def interval(draws: Floats, level: float = 0.95) -> tuple[float, float, float]:
    """The observed value and its percentile interval."""
    low, high = np.quantile(draws[1:], [(1 - level) / 2, (1 + level) / 2])
    return float(draws[0]), float(low), float(high)
