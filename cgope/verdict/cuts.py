"""The whole log and its segments, and the totals from which a mean over one gets its error."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from ..data.log import group_keys
from ..inference import Estimate
from ..runtime.totals import sums_by
from ..runtime.validation import Floats, Ints
from .parts import Census, Part

# Past this many groups, totals per hash bucket serve. They move a standard error by about 0.6%.
UNITS = 2**14

Key = tuple[str, int]  # a column and the code of its value
WHOLE: Key = "", 0


class Cut(NamedTuple):
    """The events of one part that are in a segment, or all of them."""

    key: Key
    events: Ints | slice
    size: int  # its events in the whole log
    units: Ints | None  # of all the part's events. None in a log of one part: they are the units
    n_units: int

    def spread(self, terms: Floats) -> Floats:
        """Per unit, the total of a term that every event has, in the cut or not."""
        return terms if self.units is None else sums_by(self.units, terms, self.n_units)

    def totals(self, terms: Floats) -> Floats:
        """The same, of the cut's own events."""
        if self.units is None:
            return terms
        return sums_by(self.units[self.events], terms[self.events], self.n_units)

    def mask(self, n: int) -> Floats:
        found = np.zeros(n)
        found[self.events] = 1
        return found


def events_of(part: Part, key: Key) -> Ints:
    if key == WHOLE:
        return np.arange(len(part.log))
    return np.flatnonzero(part.labels[key[0]] == key[1])


def cuts_of(part: Part, census: Census, sizes: Mapping[Key, int]) -> Iterator[Cut]:
    units, count = None, min(census.groups.count, UNITS)
    if census.n_parts > 1 or len(sizes) > 1:
        keys = group_keys(part.log)
        if census.groups.count > UNITS:
            units = (keys % np.uint64(UNITS)).astype(np.int64)
        else:
            units = np.searchsorted(census.groups.keys, keys)
    for key, size in sizes.items():
        if key == WHOLE:
            yield Cut(key, slice(None), size, units if census.n_parts > 1 else None, count)
        else:
            yield Cut(key, events_of(part, key), size, units, count)


class Units(NamedTuple):
    """Of one cut in the whole log."""

    sizes: Floats  # each unit's events in the cut
    groups: Ints | None  # where the units are events

    def mean(self, totals: Floats, value: float | None = None) -> Estimate:
        """The ratio of the totals to the sizes. A `value` takes the place of that ratio."""
        size = self.sizes.sum()
        ratio = float(totals.sum() / size)
        influence = (totals - ratio * self.sizes) * (len(totals) / size)
        value = ratio if value is None else float(value)
        # A segment has the degrees of freedom of its own groups.
        own = int(np.count_nonzero(self.sizes)) if self.groups is None else None
        return Estimate(value, influence, self.groups, n_groups=own)
