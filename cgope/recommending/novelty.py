"""A target's new items: their own policy, and how far two targets share them."""

import numpy as np

from ..batches import in_batches
from ..candidates import Candidates, Lists
from ..checks import Floats, Ints, read_only
from ..replay import Replay
from ..weights import is_old, places


class OnNewItems(Candidates):
    """The target, given that it shows a new item. Where it has none, every probability is 0."""

    _whole: Replay

    def __init__(self, whole: Replay) -> None:
        # Without an index, events that share the target's list are not taken to be alike.
        self.__dict__.update(vars(whole.candidates), index=None, _whole=whole)

    def __len__(self) -> int:
        return len(self._whole.log)

    def sizes(self, events: Ints) -> Ints:
        return self._whole.candidates.sizes(events)

    def locate(self, events: Ints) -> tuple[Ints, Ints | slice]:
        return self._whole.candidates.locate(events)

    def take(self, events: Ints) -> Lists:
        lists = self._whole.candidates.take(events)
        new = lists.probabilities * ~is_old(self._whole.log.candidates.take(events), lists)
        totals = lists.sum(new)
        return lists._replace(probabilities=read_only(new / lists.repeat(totals + (totals == 0))))


def unshared(target: Replay, other: Replay) -> float:
    """The share of a target's probability on new items that the other target does not also give."""
    logged = target.log.candidates

    def excess(events: Ints) -> Floats:
        ours, theirs = target.candidates.take(events), other.candidates.take(events)
        at = places(theirs, ours)
        more = np.maximum(ours.probabilities - theirs.probabilities[at] * (at >= 0), 0)
        return ours.sum(more * ~is_old(logged.take(events), ours))

    if not (total := target.support.new_mass.sum()):
        return 0.0
    return float(in_batches(excess, [logged, target.candidates, other.candidates]).sum() / total)
