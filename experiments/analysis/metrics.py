"""An estimator's error over repetitions: the summary's figures, and paired bootstrap draws."""

from functools import cache

import numpy as np

from cgope.runtime.validation import Floats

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
def _resamples(repetitions: int) -> np.ndarray:
    """How often each draw takes each repetition. The first row is the observed sample."""
    rng = np.random.default_rng(0)
    counts = np.ones((1 + DRAWS, repetitions), dtype=np.float32)
    for row in counts[1:]:
        row[:] = np.bincount(rng.integers(repetitions, size=repetitions), minlength=repetitions)
    return counts


def normals(name: str, *shape: int) -> Floats:
    """0, then standard normal draws. They are the same for one name, and independent otherwise."""
    draws = np.random.default_rng(list(name.encode())).standard_normal((1 + DRAWS, *shape))
    draws[0] = 0
    return draws


def mean_draws(values: Floats) -> Floats:
    """The observed mean of the repetitions that are not NaN, then its bootstrap draws.

    Every call resamples the same repetitions, so arithmetic on the results is paired.
    """
    defined = ~np.isnan(values)
    counts = _resamples(len(values))
    return ratio(counts @ np.where(defined, values, 0), counts @ defined.astype(float))


def bootstrap(estimates: Floats, truth: Floats | float) -> dict[str, Floats]:
    """Draws of the signed `bias` and the `variance`, given the truth or draws of it."""
    mean = mean_draws(estimates)
    variance = mean_draws((estimates - mean[0]) ** 2) - (mean - mean[0]) ** 2
    return {"bias": mean - truth, "variance": np.maximum(variance, 0)}


def like_one_repetition(values: Floats) -> Floats:
    """Normal draws around 0 that vary, and covary between calls, as single repetitions do."""
    deviations = np.nan_to_num(values - mean_draws(values)[0])
    return normals("data", len(values)) @ deviations / np.sqrt(len(values))


def ratio(top: Floats, bottom: Floats) -> Floats:
    """NaN where the denominator is 0."""
    return top / np.where(bottom == 0, np.nan, bottom)


def interval(draws: Floats, level: float = 0.95) -> tuple[float, float, float]:
    """The observed value and its percentile interval."""
    low, high = np.quantile(draws[1:], [(1 - level) / 2, (1 + level) / 2])
    return float(draws[0]), float(low), float(high)
