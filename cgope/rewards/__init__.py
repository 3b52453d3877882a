"""Reward models: h(x, a) at the shown item, and its mean under a target."""

from typing import Protocol, runtime_checkable

from ..data.candidates import Candidates
from ..data.log import Log
from ..runtime.validation import Floats


class Fitted(Protocol):
    @property
    def shown(self) -> Floats:
        """h(x, a) at each event's shown item."""
        ...

    def direct(self, target: Candidates, new_to: Candidates | None = None) -> Floats:
        """The mean of h(x, .) under the target, per event; or its part on items new to a log."""
        ...


@runtime_checkable
class RewardModel(Protocol):
    def fit_log(self, log: Log) -> Fitted: ...
