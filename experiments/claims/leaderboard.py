"""One ranking of the estimators over every data set on which they were run."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ..analysis.markup import as_number, markdown_table
from ..analysis.results import Results
from ..analysis.series import root_mse, series_of

EXPERIMENTS = {"leaderboard": "The paper's worlds", "leaderboard_swaps": "Swaps on {}"}


def leaderboard(everything: Sequence[Results]) -> Iterator[str]:
    errors = {}
    for results in (results for results in everything if results.name in EXPERIMENTS):
        curves, column = series_of(results), EXPERIMENTS[results.name].format(results.dataset)
        errors[column] = {name: root_mse(curves, name) for name in results.shown}
    if not errors:
        return
    observed = pd.DataFrame(errors).dropna().map(lambda draws: draws[0])
    over_best = observed / observed.min()
    typical = over_best.map(np.log).mean(axis=1).map(np.exp).sort_values()
    rows = [
        [
            name,
            f"{typical[name]:.2f}",
            f"{over_best.loc[name].max():.1f}",
            *(as_number(one[name], 4) for one in errors.values()),
        ]
        for name in typical.index
    ]
    yield "## Leaderboard"
    yield (
        "The root mean squared error of the estimated value, ± its Monte Carlo error. `Typical` is "
        "the geometric mean, over the columns, of the error over that column's least, and `Worst` "
        "is the largest such ratio. Every estimator that takes a reward model gets that of "
        "`cgope evaluate`. Only `Recommended` sees the ranker's scores, so compare the others with "
        "`Recommended without scores`."
    )
    yield markdown_table(["Estimator", "Typical", "Worst", *errors], rows)
