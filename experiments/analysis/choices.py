"""How often an estimator or a measure picks the better of two targets on the same log."""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from .metrics import standard_error
from .series import Series

EQUAL = 0.001


def correct_by_pair(series: Series) -> Iterator[tuple[str, str, float, pd.DataFrame]]:
    """Two targets, their true difference, and per repetition and method whether it is right.

    A tie or a missing value is a coin toss, and counts a half. Targets within `EQUAL` of each
    other's value have no better one to find, and are left out.
    """
    for first, second in combinations(series.outcomes, 2):
        difference = first.facts["truth"] - second.facts["truth"]
        if not math.isclose(first.facts["truth"], second.facts["truth"], rel_tol=EQUAL):
            gaps = first.estimates.join(first.measures) - second.estimates.join(second.measures)
            correct = (1 + np.sign(gaps * difference).fillna(0)) / 2
            yield first.facts[series.x], second.facts[series.x], difference, correct


def correct_overall(series: Series) -> pd.DataFrame | None:
    """Per repetition and method, the share of all pairs that it orders rightly."""
    pairs = [correct for *_, correct in correct_by_pair(series)]
    return sum(pairs[1:], pairs[0]) / len(pairs) if pairs else None


def choices_table(all_series: list[Series]) -> pd.DataFrame:
    rows = []
    for series in all_series:
        pairs = list(correct_by_pair(series))
        if (overall := correct_overall(series)) is not None:
            pairs.append(("all", "all", np.nan, overall))
        labels = series.fixed | {"dataset": series.outcomes[0].facts["dataset"]}
        rows += [
            labels
            | {"first": first, "second": second, "true_difference": difference, "method": method}
            | {"correct": values.mean(), "correct_se": standard_error(values.to_numpy())}
            for first, second, difference, correct in pairs
            for method, values in correct.items()
        ]
    columns = ["dataset", "first", "second", "true_difference", "method", "correct", "correct_se"]
    return pd.DataFrame(rows, columns=[*all_series[0].fixed, *columns])
