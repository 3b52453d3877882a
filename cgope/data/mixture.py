"""Several logging systems as one, whose policy is the mean of theirs by their shares of events."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..runtime.spill import Mapped, Spill
from ..runtime.threads import in_order
from ..runtime.validation import Floats, Ints, read_only
from .batches import batches, distinct, in_batches
from .candidates import Candidates, listed, scores_of, take, unchecked
from .ragged import probability_of

MIN_IN_STRETCH = 100


class Coverage(NamedTuple):
    """It adds up across the parts of a log."""

    counts: Ints  # each logger's events
    gaps: Floats  # (loggers, loggers): the second's events at which the first has no list

    @classmethod
    def of(cls, of_event: Ints, lacking: Sequence[np.ndarray]) -> "Coverage":
        """`lacking` marks, for each logger, the events at which it has no list."""
        gaps = [np.bincount(of_event, one, len(lacking)) for one in lacking]
        return cls(np.bincount(of_event, minlength=len(lacking)), np.array(gaps))


class Loggers(NamedTuple):
    names: Sequence[str]
    of_event: Ints
    lists: Sequence[Candidates]  # each one's, which may be empty at the others' events
    whole: Coverage  # of the whole log, of which these events may be a part
    # (events, loggers): where they ran side by side, each one's events at about that time.
    at_the_time: Floats | None = None

    @property
    def covered(self) -> np.ndarray:
        """(loggers, loggers): whether the first has a list at all of the second's events."""
        return self.whole.gaps == 0

    @property
    def pools(self) -> Ints:
        """Per logger, the first of those that it is mixed with: they cover each other's events."""
        mutual, pools = self.covered & self.covered.T, np.arange(len(self.names))
        for one in range(len(pools)):
            fitting = (p for p in pools[:one] if mutual[one, :one][pools[:one] == p].all())
            pools[one] = next(fitting, one)
        return pools

    @property
    def shares(self) -> Floats:
        """(events, loggers): each one's share in the mixture."""
        counts = self.whole.counts if self.at_the_time is None else self.at_the_time
        counts = counts * (self.pools[:, None] == self.pools)[self.of_event]
        return counts / counts.sum(axis=1, keepdims=True)


def concurrent_counts(by_period: Floats) -> Floats:
    """(periods, loggers): each one's events in the stretch of time that holds that period.

    A stretch is long enough that the smallest logger is due MIN_IN_STRETCH events in it.
    """
    sizes, least = by_period.sum(axis=1), by_period.sum(axis=0).min()
    count = max(least // MIN_IN_STRETCH, 1)
    stretches = np.floor(count * (sizes.cumsum() - sizes / 2) / max(sizes.sum(), 1))
    return (stretches[:, None] == stretches) @ by_period


def shown_probabilities(loggers: Loggers, items: Ints, shares: Floats) -> Floats:
    """(events, loggers): each one's probability of the shown item, times its share there."""
    found = np.zeros((len(items), len(loggers.lists)))
    for number, lists in enumerate(loggers.lists):
        own = shares[:, number]

        def of_some(events: Ints, lists: Candidates = lists) -> Floats:
            return probability_of(items[events], take(lists, events))

        if len(events := np.flatnonzero(own)):
            shown = in_batches(of_some, [lists], [items], events=events)
            found[events, number] = own[events] * shown
    return found


def mixed(loggers: Loggers, shares: Floats) -> Candidates:
    """Lists of the items of all that have a share, whose probabilities `take` then computes.

    An item keeps the highest of its scores, if every logger has scores.
    """
    parts, every = loggers.lists, np.arange(len(loggers.of_event))
    numbers = [every if one.index is None else one.index for one in parts]
    numbers = [np.where(shares[:, k] > 0, own, -1) for k, own in enumerate(numbers)]
    leaders, index = distinct([*numbers, *shares.T])
    n_items = max(one.n_items for one in parts)
    scored = all(one.scores is not None for one in parts)

    def union(events: Ints) -> tuple[Ints, Ints, Floats]:
        keys, scores = [], []
        for number, part in enumerate(parts):
            if len(places := np.flatnonzero(shares[events, number])):
                lists = listed(part, events[places])
                keys.append(lists.repeat(places * n_items) + lists.items)
                scores.append(scores_of(part, events[places]))
        united, entries = np.unique(np.concatenate(keys), return_inverse=True)
        highest = np.full(len(united), -np.inf)
        np.maximum.at(highest, entries, np.concatenate(scores))
        return np.bincount(united // n_items), united % n_items, highest

    stored, counts = (
        {"items": Spill(np.int32), "scores": Spill(np.float64)},
        [np.zeros(1, np.int64)],
    )
    for own_counts, items, scores in in_order(union, batches(leaders, parts)):
        counts.append(own_counts)
        stored["items"].append(items)
        stored["scores"].append(scores if scored else scores[:0])
    mapped = Mapped(stored)
    return unchecked(
        offsets=read_only(np.concatenate(counts).cumsum()),
        items=mapped.arrays["items"],
        probabilities=np.empty(0),
        scores=mapped.arrays["scores"] if scored else None,
        temperature=None,
        index=read_only(index),
        n_items=n_items,
        _parts=tuple(parts),
        _shares=shares[leaders],
        _slots=next((one._slots for one in parts if one._slots is not None), None),
        _on_read=mapped.note if mapped.on_disk and (np.diff(index) >= 0).all() else None,
    )
