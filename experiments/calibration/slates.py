"""The study of slates and deterministic rankers: each run's outcome, and their means."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..analysis.markup import as_number, markdown_table
from ..analysis.results import Results
from . import swaps
from .runs import draws, judged, share, table_of

METHODS = {
    "answer": "Given",
    "estimated": "Estimated",
    "by_slot": "None",
    "too_steep": "Given, too steep",
}
SHARES = swaps.SHARES | {"false_alarm": "A check fired"}


def runs_of(results: Results) -> pd.DataFrame:
    """A row per log, swap and use of position weights."""
    runs = judged(table_of(results), METHODS, swaps.OF_THE_LOG)
    slots, temperature = runs["slots"], runs["temperature"]
    logger = np.where(temperature == 0, "Deterministic", "Plackett-Luce")
    runs = runs.assign(logger=np.where(slots == 1, "One item", logger))
    runs.loc[(slots == 1) & (temperature == 0), "logger"] = "Deterministic, one item"
    return runs[(slots > 1) | (runs["method"] == METHODS["by_slot"])]


def honest(runs: pd.DataFrame) -> pd.DataFrame:
    """Those whose input is what it claims to be."""
    return runs[(runs["clicks"] == "position") & (runs["method"] != METHODS["too_steep"])]


def section(studies: list[pd.DataFrame]) -> Iterator[str]:
    runs = pd.concat(studies, ignore_index=True)
    holds = runs[runs["clicks"] == "position"]
    yield "## Slates and deterministic rankers"
    yield (
        f"The same swaps, on {', '.join(runs['dataset'].unique())}, with the ranker's scores. "
        "Every figure is for the lift per shown item, and ± is as above. *Weights* are the "
        "position weights: the true attention to each slot, an estimate, none, or a mistake. A "
        "*check* is a warning that the input is not what it claims, which rules a verdict out. "
        "Runs in which the command refused to estimate the weights are not in those rows."
    )
    yield (
        "**Position-based clicks**, where the assumption holds. The aims: coverage of 92%, at most "
        "0.5% wrong verdicts, and a verdict in 30% of the runs of a deterministic top five."
    )
    yield _table(holds, {"logger": "Logger", "method": "Weights"})
    is_single = holds["logger"].str.contains("one item", case=False)
    main = holds[(holds["method"] == METHODS["answer"]) | is_single]
    for key, title in {"dataset": "Data", "ranker": "Ranker"}.items():
        yield f"With the true weights, by {title.lower()}:"
        yield _table(main, {"logger": "Logger", key: title})
    if len(cascade := runs[runs["clicks"] == "cascade"]):
        yield "**Cascade clicks**, where it is false: a user stops at the first click."
        yield _table(cascade, {"logger": "Logger", "method": "Weights"})


def _table(runs: pd.DataFrame, keys: dict[str, str]) -> str:
    rows, sizes = [], {"absolute_lift": "Mean absolute lift"} | swaps.SIZES
    for labels, own in runs.assign(absolute_lift=runs["true_lift"].abs()).groupby(list(keys)):
        shares = [share(own, column) for column in SHARES]
        numbers = [as_number(draws(own, column), 3) for column in sizes]
        rows.append([*labels, f"{len(own):,}", *shares, *numbers])
    return markdown_table([*keys.values(), "Runs", *SHARES.values(), *sizes.values()], rows)
