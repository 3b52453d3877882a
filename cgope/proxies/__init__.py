"""Proxy operators (Definition 1): which old items stand in for each new one."""

from typing import Protocol, runtime_checkable

from ..candidates import Candidates
from ..checks import Floats, Unavailable
from ..log import Log


@runtime_checkable
class Proxy(Protocol):
    def weights(self, log: Log, target: Candidates) -> Floats:
        """The weight of Equation 8, as (events, 2): the target's old items' part, then the new."""
        ...


def item_features(log: Log) -> Floats:
    if log.item_features is None:
        raise Unavailable("proxies need item features, and the log has none")
    return log.item_features
