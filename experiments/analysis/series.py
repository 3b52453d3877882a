"""A table's cells, arranged as the curves that figures draw and claims compare."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cgope.runtime.validation import Floats

from .metrics import LEAST_BIAS, bootstrap, like_one_repetition, mean_draws, normals, pooled, ratio
from .results import Results


@dataclass(frozen=True, eq=False)
class Outcome:
    """What one cell gave."""

    facts: dict[str, Any]  # its row of cells.csv
    estimates: pd.DataFrame  # a row per repetition, a column per estimator
    std_errors: pd.DataFrame = field(default_factory=pd.DataFrame)  # likewise
    measures: pd.DataFrame = field(default_factory=pd.DataFrame)
    # Over several worlds, each repetition's `truth`, and for learners its `logged_truth`.
    truths: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def per_world(self) -> int | None:
        """The repetitions in a world, if there are several worlds."""
        return int(self.facts["per_world"]) if len(self.truths) else None

    def mean(self, values: pd.Series) -> Floats:
        """The mean of a number per repetition, then its paired bootstrap draws."""
        return mean_draws(values.to_numpy(), self.per_world)

    def over_logger(self, values: pd.Series | None = None) -> Floats:
        """Draws of these values, or else of the truth, over the logging policy's value."""
        if self.per_world:
            values = self.truths["truth"] if values is None else values
            return self.mean(values / self.truths["logged_truth"])
        draws = self.facts["truth"] + 0 * normals("") if values is None else self.mean(values)
        return draws / self.facts["logged_truth"]

    @cached_property
    def _draws(self) -> dict[str, dict[str, Floats]]:
        return {name: self._errors(values, self._truths) for name, values in self.estimates.items()}

    def draws(self, metric: str, estimator: str) -> Floats:
        """The observed `mse`, absolute `bias` or `variance`, then its paired bootstrap draws.

        A learner's metric is `value`: that of its policy over the logging policy's.
        """
        if metric == "value":
            return self.over_logger(self.estimates[estimator])
        return self._draws[estimator][metric]

    def plotted(self, metric: str, estimator: str) -> Floats:
        """`draws`, with NaN for an observed bias that the variance leaves no room for."""
        draws = self.draws(metric, estimator).copy()
        least = 2 * LEAST_BIAS * self.draws("mse", estimator)[0]
        if self.per_world and metric == "bias" and draws[0] ** 2 < least:
            draws[0] = np.nan
        return draws

    def part_bias(self, part: str) -> Floats:
        """Likewise PIPS's absolute bias on the "old" or "new" items; NaN if it was not measured."""
        if "bias_old" not in self.measures or "PIPS" not in self.estimates:
            return normals("") * np.nan
        on_old = self.measures["bias_old"]
        if part == "old":
            return self._errors(on_old, 0.0)["bias"]
        return self._errors(self.estimates["PIPS"] - on_old, self._truths)["bias"]

    def given_the_data(self) -> "Outcome":
        """The same, with draws that show Monte Carlo error alone."""
        return replace(self, facts=self.facts | {"truth_se": 0.0, "resampled": False})

    @property
    def _truths(self) -> Floats:
        """Of one world, draws; of several, that of each repetition."""
        if self.per_world:
            return self.truths["truth"].to_numpy()
        return self.facts["truth"] + self.facts["truth_se"] * normals("truth")

    def _errors(self, values: pd.Series, truths: Floats | float) -> dict[str, Floats]:
        if self.per_world:
            squared, variance = pooled(values.to_numpy() - truths, self.per_world)
            return {"mse": squared + variance, "bias": np.sqrt(squared), "variance": variance}
        bias, variance = bootstrap(values.to_numpy(), truths).values()
        if self.facts.get("resampled"):
            # More resamples cannot average away the luck of the one log that they come from. A
            # resample differs from that log as another log would, in its estimate and its variance.
            bias = bias + like_one_repetition(values.to_numpy())
            if values.name in self.std_errors:
                own = self.std_errors[values.name].to_numpy() ** 2
                relative = ratio(own, mean_draws(own)[:1])
                variance = variance * np.exp(like_one_repetition(relative))
        return {"mse": bias**2 + variance, "bias": np.abs(bias), "variance": variance}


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
        wide = rows.pivot(index="repetition", columns="estimator", values=["estimate", "std_error"])
        measures = pd.DataFrame()
        if results.measures is not None:
            own = results.measures[results.measures["cell"] == number].set_index("repetition")
            measures = own.iloc[:, own.columns.get_loc("cell") + 1 :]
        facts = results.cells.iloc[number].to_dict()
        truths = pd.DataFrame()
        if facts.get("worlds", 1) > 1:
            truths = rows.groupby("repetition").first().filter(["truth", "logged_truth"])
        estimates = wide["estimate"][rows["estimator"].unique()]
        outcomes[number] = Outcome(facts, estimates, wide["std_error"], measures, truths)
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


def root_mse(curves: list[Series], estimator: str) -> Floats:
    """Draws of the root of its mean MSE over all these cells."""
    errors = [one.draws("mse", estimator) for series in curves for one in series.outcomes]
    return np.sqrt(np.mean(errors, axis=0))


def describe(values: dict[str, Any]) -> str:
    """Such as 'overlap 31%, reward_model.scale = 0.7'. A key that the cell lacks is left out."""
    return ", ".join(
        f"overlap {value:.0%}" if key == "overlap" else f"{key} = {plain(value)}"
        for key, value in values.items()
        if not pd.isna(value)
    )


def plain(value: Any) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)
