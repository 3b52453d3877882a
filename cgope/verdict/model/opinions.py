"""What a system's lists say of an item: often more than the item's features do."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from ...data.batches import batches
from ...data.candidates import Candidates, locate, take
from ...data.ragged import Lists, probability_of
from ...runtime.compiled import kernel, prefetch
from ...runtime.threads import in_order
from ...runtime.validation import Flags, Floats, Ints, read_only


@dataclass(frozen=True, eq=False)
class Opinions:
    """A candidate's height is how far its score lies above its list's lowest, 1 on average."""

    candidates: Candidates
    by_score: bool
    unit: float
    of_items: Floats  # (catalogue, 3): two transforms of how often it is listed; its mean height
    mass: Floats  # each item's mean probability
    of_shown: Floats  # (events, 2): is the shown item in the event's list, and its height or 0

    @classmethod
    def of(cls, candidates: Candidates, shown: Ints, n_items: int, by_score: bool) -> "Opinions":
        """With `by_score`, an item with a score is listed even if its probability is 0."""
        by_score &= candidates.scores is not None
        tallies, of_shown = np.zeros((n_items, 3)), np.empty((len(shown), 2))

        def read(events: Ints) -> tuple[Lists, Flags, Floats]:
            lists, listed, heights = _read(candidates, events, by_score)
            for column, values in enumerate((listed.astype(float), heights)):
                marked = lists._replace(probabilities=read_only(values))
                of_shown[events, column] = probability_of(shown[events], marked)
            return lists, listed, heights

        for part in in_order(read, batches(np.arange(len(candidates)), [candidates])):
            _tally(tallies, *part)
        counts, totals, mass = tallies.T
        unit = totals.sum() / counts.sum() or 1.0
        share = (counts + 0.5) / (len(candidates) + 1)
        of_items = np.column_stack([ndtri(share), 3 * np.sqrt(share), totals / unit / (counts + 2)])
        return cls(candidates, by_score, unit, of_items, mass / len(shown), of_shown / [1, unit])

    def on(self, events: Ints) -> tuple[Lists, Flags, Floats]:
        """These events' lists, and for each candidate whether it is listed, and its height."""
        lists, listed, heights = _read(self.candidates, events, self.by_score)
        return lists, listed, heights / self.unit


def _read(candidates: Candidates, events: Ints, by_score: bool) -> tuple[Lists, Flags, Floats]:
    lists = take(candidates, events)
    if by_score and candidates.scores is not None:
        scores = candidates.scores[locate(candidates, events)[1]]
    else:
        with np.errstate(divide="ignore"):
            scores = np.log(lists.probabilities)
    return lists, scores > -np.inf, _heights(lists.offsets, read_only(scores))


@kernel
def _heights(offsets: Ints, scores: Floats) -> Floats:
    out = np.empty(len(scores))
    for i in range(len(offsets) - 1):
        lowest, start, stop = np.inf, np.uint64(offsets[i]), np.uint64(offsets[i + 1])
        for j in range(start, stop):
            lowest = scores[j] if -np.inf < scores[j] < lowest else lowest
        for j in range(start, stop):
            out[j] = scores[j] - lowest if scores[j] > lowest else 0.0
    return out


@kernel
def _tally(tallies: Floats, lists: Lists, listed: Flags, heights: Floats) -> None:
    for j in range(len(heights)):
        prefetch(tallies, lists.items[min(j + 16, len(heights) - 1)])
        item = np.uint64(lists.items[j])
        tallies[item, 0] += listed[j]
        tallies[item, 1] += heights[j]
        tallies[item, 2] += lists.probabilities[j]
