"""Each new item's proxy is the nearest old item (Corollary 1)."""

from dataclasses import dataclass

import numpy as np

from ..batches import in_batches
from ..candidates import Candidates, Lists
from ..checks import Flags, Floats, Ints
from ..compiled import kernel
from ..log import Log
from ..weights import is_old, propensities
from . import Describe, item_features

# Distances within a relative 1e-6 are tied. The kernel compares their squares.
TIED = (1 + 1e-6) ** 2


@dataclass(frozen=True)
class Nearest:
    """Map each new item to the nearest old item of its request, by Euclidean distance.

    Tied items share the new item's probability equally. An old item is always its own proxy. Only
    the shown item's propensity is needed, not the other logged probabilities.
    """

    def weights(self, log: Log, target: Candidates, events: Ints | None = None) -> Floats:
        features = item_features(log)
        logged = propensities(log)

        def mass(batch: Ints) -> Floats:
            old, new = log.candidates.take(batch), target.take(batch)
            return _mass_on_shown(log.items[batch], old, new, is_old(old, new), features)

        masses = in_batches(mass, [log.candidates, target], [log.items], events=events)
        return masses / (logged if events is None else logged[events])[:, None]

    def describer(self, log: Log) -> Describe:
        features = item_features(log)

        def describe(events: Ints, lists: Lists) -> tuple[Ints, Floats]:
            logged = log.candidates.take(events)
            return lists.items, _proxy_features(logged, lists, is_old(logged, lists), features)

        return describe


@kernel
def _squared_distance(features: Floats, a: int, b: int) -> float:
    total = 0.0
    for f in range(features.shape[1]):
        total += (features[a, f] - features[b, f]) ** 2
    return total


@kernel
def _mass_on_shown(
    shown: Ints, logged: Lists, target: Lists, old: Flags, features: Floats
) -> Floats:
    """The target's probability of the shown item, and that of the new items it stands in for."""
    out = np.zeros((len(shown), 2))
    distances = np.empty(np.diff(logged.offsets).max())
    for i in range(len(shown)):
        for j in range(target.offsets[i], target.offsets[i + 1]):
            item, probability = target.items[j], target.probabilities[j]
            if item == shown[i]:
                out[i, 0] = probability
            if old[j] or probability == 0:
                continue
            to_shown = _squared_distance(features, item, shown[i])
            best, count = to_shown, 0
            for o in range(logged.offsets[i], logged.offsets[i + 1]):
                if logged.probabilities[o] > 0:
                    distances[count] = _squared_distance(features, item, logged.items[o])
                    best = min(best, distances[count])
                    count += 1
                    if best * TIED < to_shown:
                        break  # Some other item is the proxy, and which one does not matter.
            else:
                out[i, 1] += probability / (distances[:count] <= best * TIED).sum()
    return out


@kernel
def _proxy_features(logged: Lists, lists: Lists, old: Flags, features: Floats) -> Floats:
    """The features of each candidate's proxy, averaged where several tie."""
    out = features[lists.items]
    for i in range(len(logged.offsets) - 1):
        start, stop = logged.offsets[i], logged.offsets[i + 1]
        explored = logged.items[start:stop][logged.probabilities[start:stop] > 0]
        for j in range(lists.offsets[i], lists.offsets[i + 1]):
            if not old[j]:
                gaps = np.array([_squared_distance(features, lists.items[j], o) for o in explored])
                nearest = explored[gaps <= gaps.min() * TIED]
                out[j] = features[nearest].sum(axis=0) / len(nearest)
    return out
