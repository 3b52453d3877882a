"""The swaps of trained generators: each run's outcome, and their means."""

from collections.abc import Iterator

import pandas as pd

from ..analysis.markup import as_number, markdown_table
from ..analysis.results import Results
from .runs import draws, judged, share, table_of

METHODS = {"answer": "The ranker's scores", "probabilities": "Probabilities alone"}
# Cells that agree in these share their logs.
OF_THE_LOG = ["logged", "ranker", "ranker_model"]
SHARES = {
    "covered": "Lift covered",
    "wrong": "Wrong verdicts",
    "decided": "Better or worse",
    "untrusted_covered": "Untrusted: covered",
    "untrusted_wrong": "Untrusted: wrong",
    "untrusted_decided": "Untrusted: better or worse",
}
SIZES = {"error": "Mean error", "absolute_error": "Mean absolute error", "width": "Mean width"}


def runs_of(results: Results) -> pd.DataFrame:
    """A row per log, swap and method."""
    return judged(table_of(results), METHODS, OF_THE_LOG)


def section(studies: list[pd.DataFrame]) -> Iterator[str]:
    runs = pd.concat(studies, ignore_index=True)
    real = runs[runs["dataset"] != "synthetic"]
    by_data = dict(list(runs.groupby("dataset", sort=False)))
    if real["dataset"].nunique() > 1:
        by_data = {"**All real data**": real} | by_data
    yield "## Trained generators"
    yield (
        "One trained generator is swapped for another, behind one trained ranker. Every figure is "
        "for the lift. ± is the standard error from a bootstrap of the old systems, each with its "
        "swaps and logs. The aims: coverage of 92%, and of 85% on each data set; at most 0.5% "
        "wrong verdicts; a verdict in 50% of runs with scores, and in 25% without."
    )
    yield _table("Data", by_data)
    yield (
        f"By the ranker's training, on {'real' if len(real) else 'simulated'} data. It has seen "
        "every generator's items (`all_items`) or only the old one's (`old_items`), or it lacks "
        "the old generator's score (`without_old_score`)."
    )
    yield _table("Ranker", dict(list((real if len(real) else runs).groupby("ranker"))))
    yield (
        "The swaps with the least coverage, over both list lengths and both kinds of ranker model:"
    )
    keys = ["method", "dataset", "logged", "target", "ranker"]
    means = runs.groupby(keys).agg(
        runs=("covered", "size"),
        **{name: (name, "mean") for name in ("covered", "wrong", "true_lift", "error")},
    )
    worst = (
        means.sort_values("covered", kind="stable")
        .groupby("method")
        .head(4)
        .sort_index(level=0, sort_remaining=False)
    )
    rows = [
        [
            *key,
            f"{one.runs:.0f}",
            f"{one.covered:.0%}",
            f"{one.wrong:.0%}",
            f"{one.true_lift:+.2f}",
            f"{one.error:+.2f}",
        ]
        for key, one in worst.iterrows()
    ]
    header = ["Given", "Data", "Old", "New", "Ranker", "Runs", "Covered", "Wrong", "True lift"]
    yield markdown_table([*header, "Mean error"], rows)


def _table(title: str, groups: dict[str, pd.DataFrame]) -> str:
    rows = [
        [
            *(label, method, f"{len(own):,}"),
            *(share(own, column) for column in SHARES),
            *(as_number(draws(own, column), 3) for column in SIZES),
        ]
        for label, runs in groups.items()
        for method, own in runs.groupby("method", sort=False)
    ]
    return markdown_table([title, "Given", "Runs", *SHARES.values(), *SIZES.values()], rows)
