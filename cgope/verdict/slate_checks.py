"""Signs that slates are not what the method takes them for."""

from collections.abc import Iterator

import numpy as np

from ..data.candidates import Candidates
from ..data.exposure import merge
from ..data.log import Log
from ..data.slates import Slates
from .checks.caution import Caution, percent
from .tuning import MAX_REPEATED


def about_target(log: Log, target: Candidates) -> Iterator[Caution]:
    """`target` has a distribution for each slot."""
    if (slates := log.slates) is None or slates.counts.max() == 1:
        return
    if target._slots is None and (share := _repeated(slates, target)) > MAX_REPEATED:
        yield Caution(
            "repeated_items",
            f"The target shows an item again in at least {percent(share)} of its slots: an item's "
            "probabilities over a request's positions sum to more than 1. Each copy would be "
            "credited in full. For a ranking, give one list of scores per request, with no "
            "position column. If the slots really are independent, make each its own request, "
            "and pass --group.",
        )


def about_empty(empty: int, n: int, in_slates: bool, is_gain: bool) -> Iterator[Caution]:
    """The target shows nothing at so many of the n events. `is_gain`: 0 beats the logged mean."""
    if empty and is_gain:
        yield Caution(
            "empty_as_gain",
            f"The target shows nothing at {percent(empty / n)} of the events. They count as 0, "
            "which is better than this reward's mean, so the interval also allows for their "
            "earning that mean.",
        )
    elif empty and in_slates:
        yield Caution(
            "short_lists",
            f"The target has too few candidates to fill {percent(empty / n)} of the slots. They "
            "count as empty, with a reward of 0. If the system fills them from elsewhere, list "
            "those items too.",
        )
    elif empty:
        yield Caution(
            "emptied_requests",
            f"No candidate is left at {empty:,} requests ({percent(empty / n)}). They count as "
            "empty, with a reward of 0; a fallback would earn some of that back.",
        )


def _repeated(slates: Slates, target: Candidates) -> float:
    index, parts = merge(target, slates, np.ones(len(target)))
    excess = [
        np.add.reduceat(np.maximum(part.totals - 1, 0), part.sizes.cumsum() - part.sizes)
        for part in parts
    ]
    return float(np.concatenate(excess)[index[slates.starts]].sum() / len(target))
