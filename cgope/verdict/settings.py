"""What `assess` is told beside the log and its targets."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..estimators import BUILT_IN, Estimator, dm
from .checks.caution import Caution
from .parts import MAIN
from .results import LOGGED


class Margin(NamedTuple):
    """Of equivalence."""

    size: float
    is_relative: bool  # it is a share of the baseline's value


DEFAULT_MARGIN = Margin(0.01, True)


@dataclass(frozen=True)
class Settings:
    """`cgope.evaluate` describes the fields that it shares."""

    estimators: Mapping[str, Estimator] = field(default_factory=lambda: BUILT_IN)
    max_weight: float | None = None
    reward_range: tuple[float, float] | None = None
    baseline: str = LOGGED
    minimize: bool = False
    seed: int = 0
    own_model: bool = False  # the reward model is the user's, and the recommended value may use it
    same_ranker: bool = False
    position_weights: Sequence[float] | str | None = None
    side_by_side: bool = False
    metrics: Mapping[str, bool] = field(default_factory=dict)  # for each, whether lower is better
    by: Sequence[str] = ()
    source_ranks: Sequence[str] = ()  # these two name features of the candidates
    candidate_features: Sequence[str] = ()
    trust_new_items: bool = False
    margin: Margin = DEFAULT_MARGIN

    @property
    def by_reward(self) -> dict[str, "Settings"]:
        """A metric has its own direction, range and unit, and no user's model or segments."""
        margin = self.margin if self.margin.is_relative else DEFAULT_MARGIN
        further = replace(
            self, reward_range=None, own_model=False, metrics={}, by=(), margin=margin
        )
        return {MAIN: self} | {k: replace(further, minimize=v) for k, v in self.metrics.items()}

    @property
    def weighted(self) -> bool:
        """DM alone needs no propensities, and gives no recommended value."""
        return list(self.estimators.values()) != [dm]


class Origin(NamedTuple):
    """What the reader of the tables knows, and the log's arrays do not say."""

    warnings: Sequence[Caution] = ()
    has_logged_lists: bool = True  # without them, nothing says which items were old
    context_names: Sequence[str] = ()  # the table's column behind each of the context's
    position: str = ""  # the one among those that is the position
    time_names: Collection[str] = ()  # and those that are times
    feature_names: Sequence[str] = ()  # the items' column behind each of their features
    labels: Mapping[str, Sequence[str]] = {}  # by column, the value behind each code
    item_name: Callable[[int], str] = str
    target_warnings: Mapping[str, Sequence[Caution]] = {}


FROM_ARRAYS = Origin()
