"""The study of everyday changes to the retrieval sources: each run's outcome, and their means."""

from collections.abc import Iterator

import pandas as pd

from ..analysis.markup import markdown_table
from ..analysis.results import Results
from .runs import judged, share, table_of

METHODS = {"answer": "Source ranks", "scores": "Scores alone"}
TRUST = {"": "yes", "untrusted_": "no"}
LARGE = 0.02  # of the baseline
OF_THE_SETTING = ["dataset", "logged", "change", "ranker", "blocks"]
AIMS = [
    ["Lift covered", "at least 93%, and 85% on each data set", "the same"],
    ["Wrong verdicts", "at most 1%", "the same"],
    ["Large changes called", "at least 55%; better, 75%", "at least 30%"],
]


def runs_of(results: Results) -> pd.DataFrame:
    """A row per log, change and method."""
    runs = judged(table_of(results), METHODS, ["blocks", "ranker"])
    baseline = runs["baseline"].abs()
    is_large = runs["true_lift"].abs() >= LARGE * baseline
    for prefix in TRUST:
        runs[f"{prefix}called"] = runs[f"{prefix}decided"].astype(float).where(is_large)
        runs[f"{prefix}relative_width"] = runs[f"{prefix}width"] / baseline
    return runs.assign(
        relative_error=runs["absolute_error"] / baseline, kind=runs["change"].str.split().str[0]
    )


def section(studies: list[pd.DataFrame]) -> Iterator[str]:
    runs = pd.concat(studies, ignore_index=True)
    real = runs[runs["dataset"] != "synthetic"]
    by_data = dict(list(runs.groupby("dataset", sort=False)))
    if real["dataset"].nunique() > 1:
        by_data = {"**All real data**": real} | by_data
    main, data = (real, "real") if len(real) else (runs, "generated")
    yield "## Everyday changes"
    yield (
        "Several retrieval sources stand behind one ranker, and one source is added, dropped, "
        "swapped or retrained, or the lists change their depth. The verdict is given each source's "
        "ranks with the ranker's scores, or the scores alone. Every figure is for the lift. A "
        f"*large* change moves the value by {LARGE:.0%} or more, and is *called* if the verdict is "
        "better or worse. The error and the interval's width are shares of the baseline's value. "
        "± is the standard error from a bootstrap of the old systems, each with its changes and "
        "logs. The aims, for real data with `--trust-new-items`:"
    )
    yield markdown_table(["Measure", *METHODS.values()], AIMS)
    yield _table("Data", by_data)
    yield (
        f"By the ranker's training, on {data} data. It has seen every source's items and scores "
        "(`all_sources`), or only the old system's items, with its sources' scores (`production`) "
        "or with those of a model of its own (`own_model`)."
    )
    yield _table("Ranker", dict(list(main.groupby("ranker"))))
    yield f"By the kind of change, on {data} data:"
    yield _table("Change", dict(list(main.groupby("kind"))))
    yield (
        "The worst setting of each data set: the run whose true lift lies farthest outside its "
        "trusted interval, or else nearest to an end. Lifts are shares of the baseline's value."
    )
    yield _worst(runs)


def _table(title: str, groups: dict[str, pd.DataFrame]) -> str:
    rows = [
        [
            *(label, method, trust, f"{len(own):,}"),
            *(share(own, prefix + name) for name in ("covered", "wrong", "called", "equivalent")),
            share(own, "relative_error"),
            share(own, f"{prefix}relative_width"),
        ]
        for label, runs in groups.items()
        for method, own in runs.groupby("method", sort=False)
        for prefix, trust in TRUST.items()
    ]
    header = [title, "Given", "Trusted", "Runs", "Lift covered", "Wrong verdicts"]
    header += ["Large changes called", "Equivalent", "Mean absolute error", "Mean width"]
    return markdown_table(header, rows)


def _worst(runs: pd.DataFrame) -> str:
    lifts = runs[["true_lift", "lift", "lift_low", "lift_high"]].div(runs["baseline"].abs(), axis=0)
    true, estimate, low, high = (values for _, values in lifts.items())
    miss = (low - true).combine(true - high, max).where(low != high).dropna()
    rows = [
        [
            *runs.loc[at, ["method", *OF_THE_SETTING]],
            f"{true[at]:+.1%}",
            f"{estimate[at]:+.1%} ({low[at]:+.1%} to {high[at]:+.1%})",
            "wrong" if runs.at[at, "wrong"] else "right" if runs.at[at, "decided"] else "no sign",
        ]
        for at in miss.groupby([runs["method"], runs["dataset"]], sort=False).idxmax()
    ]
    header = ["Given", "Data", "Old sources", "Change", "Ranker", "Block", "True lift"]
    return markdown_table([*header, "Estimate", "Verdict"], rows)
