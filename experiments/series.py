"""A table's cells, arranged as the curves that figures draw and claims compare."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from cgope.checks import Floats

from .metrics import bootstrap
from .results import Results


@dataclass(frozen=True, eq=False)
class Outcome:
    """What one cell gave."""

    facts: dict[str, Any]  # its row of cells.csv
    estimates: pd.DataFrame  # a row per repetition, a column per estimator

    @cached_property
    def _draws(self) -> dict[str, dict[str, Floats]]:
        return {
            name: bootstrap(values.to_numpy(), self.facts["truth"], self.facts["truth_se"])
            for name, values in self.estimates.items()
        }

    def draws(self, metric: str, estimator: str) -> Floats:
        return self._draws[estimator][metric]


@dataclass(frozen=True, eq=False)
class Series:
    """Cells of one block that differ in its first key, in increasing order of `x`."""

    block: str
    x: str  # the block's first key; in a block named overlap, the measured overlap
    fixed: dict[str, Any]  # the values of the block's other keys
    outcomes: list[Outcome]


def series_of(results: Results) -> list[Series]:
    outcomes = {}
    for number, rows in results.estimates.groupby("cell"):
        wide = rows.pivot(index="repetition", columns="estimator", values="estimate")
        facts = results.cells.iloc[number].to_dict()
        outcomes[number] = Outcome(facts, wide[rows["estimator"].unique()])
    found = []
    for block, axes in results.config["grid"].items():
        cells = results.cells[[block in names.split(" ") for names in results.cells["blocks"]]]
        first, *others = axes or ["dataset"]
        # A key tied to another, as eta1 is to eta0, moves along the curve.
        others = [key for key in others if not str(axes[key][0]).startswith("${")]
        x = "overlap" if block == "overlap" else first
        groups = cells.groupby(others, sort=False, dropna=False) if others else [((), cells)]
        for values, group in groups:
            if pd.api.types.is_numeric_dtype(group[x]):
                group = group.sort_values(x)
            fixed = dict(zip(others, values, strict=True))
            found.append(Series(block, x, fixed, [outcomes[number] for number in group["cell"]]))
    return found


def describe(values: dict[str, Any]) -> str:
    """Such as 'overlap 31%, reward_model.scale = 0.7'."""
    return ", ".join(
        f"overlap {value:.0%}" if key == "overlap" else f"{key} = {_plain(value)}"
        for key, value in values.items()
    )


def _plain(value: Any) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)
