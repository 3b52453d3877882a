"""How far two targets share their new items."""

import numpy as np

from ..data.batches import in_batches
from ..data.candidates import take
from ..data.ragged import is_old, places
from ..replay import Replay
from ..runtime.validation import Floats, Ints


def unshared(target: Replay, other: Replay) -> float:
    """The share of a target's probability on new items that the other target does not also give."""
    logged = target.log.candidates

    def excess(events: Ints) -> Floats:
        ours, theirs = take(target.candidates, events), take(other.candidates, events)
        at = places(theirs, ours)
        more = np.maximum(ours.probabilities - theirs.probabilities[at] * (at >= 0), 0)
        return ours.sum(more * ~is_old(take(logged, events), ours))

    if not (total := target.support.new_mass.sum()):
        return 0.0
    return float(in_batches(excess, [logged, target.candidates, other.candidates]).sum() / total)
