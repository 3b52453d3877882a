"""What `assess` finds."""

from dataclasses import dataclass, field
from typing import Any

from ..inference import Estimate
from .checks.caution import BLOCKING, THIN, WEAK_BASELINE, Caution
from .compare import Comparison, Recommendation
from .diagnostics import Diagnostics
from .interval import Interval
from .pooling import LoggerSummary
from .positions import PositionWeights

CONFIDENCE = 0.95
LOGGED = "logged"
# The upper ends of the bins in which the weights are counted. A last bin is open.
WEIGHT_EDGES = (0, 0.25, 0.5, 1.000001, 2, 4, 8, 16, 32, 64, 128)


@dataclass(frozen=True)
class TargetResult:
    name: str
    estimates: dict[str, Estimate]
    meanings: dict[str, str]  # a line about each estimator
    skipped: dict[str, str]  # the reason for each estimator that is absent
    measured: Diagnostics
    bounds: tuple[float, float] | None  # on the value, whatever the new items are worth
    warnings: list[Caution]
    recommended: Recommendation | None = None  # None where DM is the only estimator
    blend: Estimate | None = None  # the recommended value, with its statistical error alone
    weight_counts: list[int] = field(default_factory=list)  # between `WEIGHT_EDGES`
    # In a segment, its lift less that of the column's other events, if that is clearly not 0.
    unlike_the_rest: Interval | None = None

    @property
    def diagnostics(self) -> dict[str, Any]:
        """As the JSON has them."""
        return self.measured.to_dict()

    @property
    def blocked(self) -> bool:
        """Whether a warning rules a verdict out."""
        return any(warning.code in BLOCKING for warning in self.warnings)

    @property
    def thin(self) -> bool:
        """Whether too few events do."""
        return any(warning.code in THIN for warning in self.warnings)


@dataclass(frozen=True, repr=False)
class Assessment:
    n_events: int
    n_groups: int
    logged: Estimate  # the mean logged reward
    targets: list[TargetResult]
    comparisons: list[Comparison]
    baseline: str
    minimize: bool
    reward_range: tuple[float, float] | None
    n_requests: int = field(default=0, kw_only=True)
    deterministic_logger: bool = field(default=False, kw_only=True)
    loggers: list[LoggerSummary] = field(default_factory=list, kw_only=True)  # if several
    position_weights: PositionWeights | None = field(default=None, kw_only=True)
    confidence_each: float = field(
        default=CONFIDENCE, kw_only=True
    )  # of the lifts over the baseline
    ranking: list[str] = field(default_factory=list, kw_only=True)  # best first; blocked ones last
    tied_with_best: list[str] = field(default_factory=list, kw_only=True)
    metrics: "dict[str, Assessment]" = field(default_factory=dict, kw_only=True)
    segments: "dict[str, dict[str, Assessment]]" = field(default_factory=dict, kw_only=True)

    def lift_of(self, name: str) -> Comparison | None:
        """Against the baseline, unless it is that."""
        found = (c for c in self.comparisons if (c.target, c.baseline) == (name, self.baseline))
        return next(found, None)

    @property
    def has_weak_baseline(self) -> bool:
        """Whether a warning says that any target would beat the baseline too easily."""
        own = (one.warnings for one in self.targets if one.name == self.baseline)
        return any(warning.code in WEAK_BASELINE for raised in own for warning in raised)

    def __contains__(self, name: object) -> bool:
        return any(target.name == name for target in self.targets)

    def __getitem__(self, name: str) -> TargetResult:
        return {target.name: target for target in self.targets}[name]
