"""How far two targets share their unsupported probability."""

import numpy as np

from ..data.batches import in_batches
from ..data.ragged import places
from ..runtime.validation import Floats, Ints
from .appraisal import Appraisal
from .support import split_lists
from .tuning import NO_MASS
from .views import TargetView


def unshared(one: Appraisal, other: Appraisal) -> tuple[float, float]:
    """Of each one's unsupported probability, the share that the other does not also give."""
    if not (one.modelled and other.modelled and min(one.unsupported, other.unsupported) > NO_MASS):
        return 1.0, 1.0
    events, views = one.modelled.events, (one.modelled.view, other.modelled.view)
    ours, theirs = (view.support.totals(events) for view in views)
    if min(ours.mean, theirs.mean) <= 0:
        return 1.0, 1.0
    shared = float(_in_common(*views)[events].mean()) + min(ours.unlocated, theirs.unlocated)
    own, their_own = (max(round(1 - shared / side.mean, 12), 0.0) for side in (ours, theirs))
    return own, their_own


def _in_common(one: TargetView, other: TargetView) -> Floats:
    """Per event of the sample. It is the same for every reward."""
    first, second = one.practical(), other.practical()

    def of_some(events: Ints) -> Floats:
        (lists, ours, _), (their_lists, theirs, _) = (
            split_lists(t, events) for t in (first, second)
        )
        return lists.sum(np.minimum(ours, np.append(theirs, 0)[places(their_lists, lists)]))

    if other.name not in one.in_common:
        tables = [first.log.candidates, first.candidates, second.candidates]
        one.in_common[other.name] = in_batches(of_some, tables)
    return one.in_common[other.name]
