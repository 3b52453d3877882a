"""What a system's lists say of an item: often more than the item's features do."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from ..batches import batches
from ..candidates import Candidates, Lists
from ..checks import Flags, Floats, Ints
from ..weights import places


@dataclass(frozen=True, eq=False)
class Opinions:
    """A candidate's height is how far its score lies above its list's lowest, 1 on average."""

    candidates: Candidates
    by_score: bool
    unit: float
    of_items: Floats  # (catalogue, 3): two transforms of how often it is listed; its mean height
    mass: Floats  # each item's mean probability

    @classmethod
    def of(cls, candidates: Candidates, n_items: int, by_score: bool) -> "Opinions":
        """With `by_score`, an item with a score is listed even if its probability is 0."""
        by_score &= candidates.scores is not None
        counts, totals, mass = np.zeros((3, n_items))
        for events in batches(np.arange(len(candidates)), [candidates]):
            lists, listed, heights = _heights(candidates, events, by_score)
            np.add.at(counts, lists.items, listed.astype(float))
            np.add.at(totals, lists.items, heights)
            np.add.at(mass, lists.items, lists.probabilities)
        unit = totals.sum() / counts.sum() or 1.0
        share = (counts + 0.5) / (len(candidates) + 1)
        of_items = [ndtri(share), 3 * np.sqrt(share), totals / unit / (counts + 2)]
        return cls(candidates, by_score, unit, np.column_stack(of_items), mass / len(candidates))

    def on(self, events: Ints, asked: Lists) -> tuple[Flags, Floats]:
        """For each item asked about: is it in its event's list, and its height there or 0."""
        lists, listed, heights = _heights(self.candidates, events, self.by_score)
        at = places(lists, asked)
        found = listed[at] & (at >= 0)
        return found, heights[at] * found / self.unit


def _heights(candidates: Candidates, events: Ints, by_score: bool) -> tuple[Lists, Flags, Floats]:
    lists = candidates.take(events)
    listed = (lists.probabilities > 0) | by_score
    if by_score and candidates.scores is not None:
        scores = candidates.scores[candidates.locate(events)[1]]
    else:
        scores = np.log(np.where(listed, lists.probabilities, 1))
    lowest = np.minimum.reduceat(np.where(listed, scores, np.inf), lists.offsets[:-1])
    return lists, listed, (scores - lists.repeat(lowest)) * listed
