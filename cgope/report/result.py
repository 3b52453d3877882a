"""What `evaluate` returns."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..inference import Estimate
from ..verdict.compare import Comparison, Recommendation
from ..verdict.warnings import Caution
from . import page, terminal

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT_VERSION = 1
CONFIDENCE = 0.95
LOGGED = "logged"
FIELDS = ("value", "std_error", "ci_low", "ci_high")


@dataclass(frozen=True)
class TargetResult:
    name: str
    estimates: dict[str, Estimate]
    skipped: dict[str, str]  # the reason for each estimator that is absent
    diagnostics: dict[str, Any]
    bounds: tuple[float, float] | None  # on the value, whatever the new items are worth
    warnings: list[Caution]
    recommended: Recommendation | None = None  # None without propensities


@dataclass(frozen=True, repr=False)
class Evaluation:
    """The result of `evaluate`. It prints as the report, and `result[name]` is a target."""

    n_events: int
    n_groups: int
    logged: Estimate  # the mean logged reward
    targets: list[TargetResult]
    comparisons: list[Comparison]
    baseline: str
    minimize: bool
    reward_range: tuple[float, float] | None
    features: dict[str, dict[str, str]]
    dropped: dict[str, int]
    notes: list[str]

    def __getitem__(self, name: str) -> TargetResult:
        return {target.name: target for target in self.targets}[name]

    def to_frame(self) -> pd.DataFrame:
        """A row per target and estimator. The recommended value's interval has no `std_error`."""
        rows = []
        for target in self.targets:
            figures = {name: _figures(one) for name, one in target.estimates.items()}
            if best := target.recommended:
                ends = dict(zip(FIELDS, (best.value, None, best.low, best.high), strict=True))
                figures = {"Recommended": ends} | figures
            rows += [{"target": target.name, "estimator": name} | figures[name] for name in figures]
        return pd.DataFrame(rows).astype(dict.fromkeys(FIELDS, float))

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "format_version": FORMAT_VERSION,
            "n_events": self.n_events,
            "n_groups": self.n_groups,
            "logged_value": self.logged.value,
            "confidence": CONFIDENCE,
            "baseline": self.baseline,
            "minimize": self.minimize,
            "targets": [
                {
                    "name": target.name,
                    "estimates": {name: _figures(one) for name, one in target.estimates.items()},
                    "skipped": target.skipped,
                    "diagnostics": target.diagnostics,
                    "bounds": target.bounds and {"low": target.bounds[0], "high": target.bounds[1]},
                    "recommended": target.recommended and asdict(target.recommended),
                    "warnings": [warning._asdict() for warning in target.warnings],
                }
                for target in self.targets
            ],
            "comparisons": [
                {
                    "target": one.target,
                    "baseline": one.baseline,
                    "lift": one.lift.value,
                    "lift_low": one.lift.low,
                    "lift_high": one.lift.high,
                    "verdict": one.verdict,
                    "parts": asdict(one.lift),
                    "advice": one.advice and asdict(one.advice),
                }
                for one in self.comparisons
            ],
            "features": self.features,
            "dropped_requests": self.dropped,
            "notes": self.notes,
        }

    def to_html(self) -> str:
        """The self-contained page that `--html` writes."""
        return page.render(self, whole=True)

    def plot(self) -> "Figure":
        """Each target's estimates and intervals, beside the logged value."""
        from .plot import plot  # matplotlib takes a second to import

        return plot(self)

    def __repr__(self) -> str:
        return terminal.render(self)

    def _repr_html_(self) -> str:
        return page.render(self, whole=False)


def _figures(estimate: Estimate) -> dict[str, float | None]:
    return {name: getattr(estimate, name) for name in FIELDS}
