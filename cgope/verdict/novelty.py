"""How far two targets share their unsupported probability."""

import numpy as np

from ..data.batches import in_batches
from ..data.ragged import places
from ..runtime.validation import Floats, Ints
from .appraisal import NO_MASS, Appraisal
from .support import split_lists


def unshared(one: Appraisal, other: Appraisal) -> tuple[float, float]:
    """Of each one's unsupported probability, the share that the other does not also give."""
    if not (one.modelled and other.modelled and min(one.unsupported, other.unsupported) > NO_MASS):
        return 1.0, 1.0
    first, second = one.modelled.target, other.modelled.target

    def in_common(events: Ints) -> Floats:
        (lists, ours, _), (their_lists, theirs, _) = (
            split_lists(t, events) for t in (first, second)
        )
        return lists.sum(np.minimum(ours, np.append(theirs, 0)[places(their_lists, lists)]))

    tables = [first.log.candidates, first.candidates, second.candidates]
    shared = float(in_batches(in_common, tables).mean())
    shared += min(one.modelled.support.unlocated, other.modelled.support.unlocated)
    own, their_own = (max(round(1 - shared / side.unsupported, 12), 0.0) for side in (one, other))
    return own, their_own
