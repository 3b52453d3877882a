"""The swaps of trained generators: each run's outcome, and their means."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from cgope.runtime.validation import Floats

from ..analysis.markup import as_number, as_share, markdown_table
from ..analysis.metrics import mean_draws, ratio
from ..analysis.results import Results

RELEASE_FILE = "release.csv"
SCORES, RELEASE = "The ranker's scores", "Release 0.1"
METHODS = {"answer": SCORES, "probabilities": "Probabilities alone", "release": RELEASE}
# Cells that agree in these share their logs.
OF_THE_LOG = ["dataset", "logged", "ranker", "ranker_model"]
SHARES = {"covered": "Lift covered", "wrong": "Wrong verdicts", "decided": "Runs with a verdict"}
SIZES = {"error": "Mean error", "absolute_error": "Mean absolute error", "width": "Mean width"}


def runs_of(
    results: Results, folder: Path | None = None, methods: dict[str, str] = METHODS
) -> pd.DataFrame:
    """A row per log, swap and method. The release is among them if the folder has its file."""
    assert results.measures is not None
    measures = results.measures.drop(columns=results.keys)
    if folder and (folder / RELEASE_FILE).exists():
        measures = measures.merge(pd.read_csv(folder / RELEASE_FILE), on=["cell", "repetition"])
    cells = results.cells.rename(columns=lambda name: name.removeprefix("environment."))
    table = measures.merge(cells, on="cell")
    true = table["truth"] - table["logged_truth"]
    labels = table.reindex(columns=[*OF_THE_LOG, "target", "cell"], fill_value="")
    parts = []
    for prefix, method in methods.items():
        if f"{prefix}.lift" in table:
            lift, low, high, verdict = (
                table[f"{prefix}.{name}"] for name in ("lift", "lift_low", "lift_high", "verdict")
            )
            outcomes = {
                **judged(true, low, high, verdict),
                "error": lift - true,
                "absolute_error": (lift - true).abs(),
                "width": high - low,
                "false_alarm": table.get(f"{prefix}.false_alarm", np.nan),
            }
            parts.append(labels.assign(method=method, true_lift=true, **outcomes))
    return pd.concat(parts, ignore_index=True)


def judged(
    true: pd.Series, low: pd.Series, high: pd.Series, verdict: pd.Series
) -> dict[str, pd.Series]:
    """Each run's lift interval and verdict, against the true lift."""
    return {
        "covered": true.between(low, high),
        "wrong": (verdict != 0) & (verdict != np.sign(true)),
        "decided": verdict != 0,
    }


def draws(runs: pd.DataFrame, column: str) -> Floats:
    """The mean, then its bootstrap draws. Swaps that share an old system are resampled together."""
    return mean_draws(runs.groupby(OF_THE_LOG)[column].mean().to_numpy(float))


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
        "wrong verdicts; a verdict in 50% of runs with scores, and in 25% without; a mean absolute "
        "error of at most 0.55 of release 0.1's with scores, and at most 1 without."
    )
    yield _table("Data", by_data)
    yield (
        f"By the ranker's training, on {'real' if len(real) else 'simulated'} data. It has seen "
        "every generator's items (`all_items`) or only the old one's (`old_items`), or it lacks "
        "the old generator's score (`without_old_score`)."
    )
    yield _table("Ranker", dict(list((real if len(real) else runs).groupby("ranker"))))
    ours = runs[runs["method"] != RELEASE]
    yield (
        "The swaps with the least coverage, over both list lengths and both kinds of ranker model:"
    )
    keys = ["method", "dataset", "logged", "target", "ranker"]
    means = ours.groupby(keys).agg(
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
    yield (
        f"A check for leaks or wrong propensities fired in {ours['false_alarm'].sum():.0f} of "
        f"these {len(ours):,} honest runs (aim: under 2%)."
    )


def _table(title: str, groups: dict[str, pd.DataFrame]) -> str:
    rows = []
    for label, runs in groups.items():
        methods = dict(list(runs.groupby("method", sort=False)))
        for method, own in methods.items():
            cells = [label, method, f"{len(own):,}"]
            cells += [as_share(draws(own, column)) for column in SHARES]
            cells += [as_number(draws(own, column), 3) for column in SIZES]
            relative = "-"
            if method != RELEASE and len(methods.get(RELEASE, ())) == len(own):
                found = ratio(*(draws(one, "absolute_error") for one in (own, methods[RELEASE])))
                relative = as_number(found)
            rows.append([*cells, relative])
    header = [title, "Given", "Runs", *SHARES.values(), *SIZES.values()]
    return markdown_table([*header, "Absolute error / release 0.1's"], rows)
