"""What `learn` returns."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import pandas as pd
import pyarrow as pa

from ..report import terminal
from ..report.result import FORMAT_VERSION, Evaluation
from .learner import PolicyLearner

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NAME = "learned"


@dataclass(frozen=True, repr=False)
class Learned:
    """The result of `learn`. It prints as the command's report."""

    policy: pa.Table  # a target: request_id, item_id, probability
    holdout: pa.Table  # the events of its requests, which took no part in training
    evaluation: Evaluation  # of the target "learned", on held-out events
    learner: PolicyLearner
    n_training: int
    notes: list[str]

    def to_frame(self) -> pd.DataFrame:
        """The policy."""
        return self.policy.to_pandas()

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        learner, is_potec = self.learner, self.learner.method == "potec"
        evaluation = self.evaluation.to_dict()
        return {
            "format_version": FORMAT_VERSION,
            "method": learner.method,
            "n_training_events": self.n_training,
            "n_holdout_events": self.evaluation.n_events,
            "clusters": int(learner.clusters_.max()) + 1 if is_potec else None,
            "unreachable": len(learner.unreachable_),
            "regressor": learner.second_stage_,
            "pairs": learner.n_pairs_,
            "recommended": evaluation["targets"][0]["recommended"],
            "evaluation": evaluation,
            "notes": self.notes,
        }

    def to_html(self) -> str:
        """The held-out evaluation's page."""
        return self._noted.to_html()

    def plot(self) -> "Figure":
        """The held-out estimates."""
        return self.evaluation.plot()

    @property
    def _summary(self) -> str:
        learner = self.learner
        text = f"Learned a policy by {learner.method} from {self.n_training:,} events"
        if learner.method == "potec":
            text += f", with {learner.clusters_.max() + 1:,} clusters"
            text += f" and the {learner.second_stage_} regressor"
            text += f" ({learner.n_pairs_:,} pairs)" * bool(learner.n_pairs_)
        return f"{text}. Its lift is estimated on events that were kept out of training."

    @property
    def _noted(self) -> Evaluation:
        return replace(self.evaluation, notes=[self._summary, *self.notes])

    def __repr__(self) -> str:
        report = terminal.render(replace(self.evaluation, notes=self.notes), tables=False)
        return f"{terminal.wrapped(self._summary)}\n\n{report}"

    def _repr_html_(self) -> str:
        return self._noted._repr_html_()
