"""Each setting's figures, as the observed value and its bootstrap draws."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cgope.runtime.validation import Floats

from ..analysis.metrics import mean_draws, ratio
from ..analysis.results import Results
from ..analysis.series import Outcome, series_of
from .runs import is_wrong

REFERENCE = "rival.PDR linear"
# The settings named held_out have since been seen in designing the method.
GROUPS = {"held_out_": "design", "defeat_": "defeat"}
MEDIAN_DRAWS = 400


@dataclass(frozen=True, eq=False)
class Setting:
    name: str
    group: str  # design or defeat, by the start of its block's name
    outcome: Outcome

    def column(self, name: str) -> Floats:
        table = self.outcome.estimates if name in self.outcome.estimates else self.outcome.measures
        return table.reindex(columns=[name])[name].to_numpy()

    def mse(self, name: str) -> Floats:
        return mean_draws((self.column(name) - self.outcome.facts["truth"]) ** 2)

    def relative_mse(self, name: str = "Recommended", to: str = REFERENCE) -> Floats:
        return ratio(self.mse(name), self.mse(to))

    @property
    def best_rival(self) -> str:
        """In hindsight, on these same logs."""
        names = [name for name in self.outcome.measures if name.startswith("rival.")]
        return min(names, key=lambda name: np.nan_to_num(self.mse(name)[0], nan=np.inf))

    def coverage(self) -> Floats:
        """Of the value's interval."""
        low, high = self.column("answer.low"), self.column("answer.high")
        truth = self.outcome.facts["truth"]
        return mean_draws(1.0 * ((low <= truth) & (truth <= high)))

    @property
    def lift(self) -> float:
        return self.outcome.facts["truth"] - self.outcome.facts.get("logged_truth", np.nan)

    @property
    def lift_coverage(self) -> Floats:
        low, high = self.column("answer.lift_low"), self.column("answer.lift_high")
        return mean_draws(
            np.where(np.isnan(self.lift), np.nan, (low <= self.lift) & (self.lift <= high))
        )

    @property
    def widths(self) -> Floats:
        """Per repetition, as a share of the assumption-free width."""
        own = self.column("answer.high") - self.column("answer.low")
        return ratio(own, self.column("answer.bounds_width"))

    @property
    def decided(self) -> Floats:
        return mean_draws(np.abs(self.column("answer.verdict")))

    @property
    def wrong(self) -> Floats:
        verdicts, equivalent = self.column("answer.verdict"), self.column("answer.equivalent")
        baseline = self.outcome.facts["truth"] - self.lift
        wrong = is_wrong(verdicts, equivalent, self.lift, baseline)
        return mean_draws(np.where(np.isnan(verdicts + self.lift), np.nan, wrong))


def settings_of(results: Results) -> list[Setting]:
    found = []
    for series in series_of(results):
        prefix = next((one for one in GROUPS if series.block.startswith(one)), "")
        name = series.block.removeprefix(prefix).replace("_", " ")
        found += [Setting(name, GROUPS.get(prefix, "design"), one) for one in series.outcomes]
    return found


def median_draws(values: Floats) -> Floats:
    """The median of all the rows' values, then its bootstrap draws within each row."""
    rng = np.random.default_rng(0)
    picks = (rng.integers(values.shape[1], size=values.shape) for _ in range(MEDIAN_DRAWS))
    return np.array(
        [np.median(values), *(np.median(np.take_along_axis(values, p, 1)) for p in picks)]
    )


def settings_table(results: Results) -> pd.DataFrame:
    rows = []
    for one in settings_of(results):
        facts = one.outcome.facts
        row = {"setting": one.name, "group": one.group, "dataset": facts["dataset"]}
        row |= {"new_action_mass": facts["new_action_mass"], "true_lift": one.lift}
        for name, draws in {
            "coverage": one.coverage(),
            "lift_coverage": one.lift_coverage,
            "median_width_share": median_draws(one.widths[None]),
            "decided": one.decided,
            "wrong": one.wrong,
            "mse_over_linear_pdr": one.relative_mse(),
            "mse_over_best_rival": one.relative_mse(to=one.best_rival),
        }.items():
            row |= {name: draws[0], f"{name}_se": draws[1:].std()}
        rows.append(row | {"best_rival": one.best_rival.removeprefix("rival.")})
    return pd.DataFrame(rows)
