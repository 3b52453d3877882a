"""Predictions that were computed elsewhere."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from ..data.batches import in_batches
from ..data.candidates import Candidates, locate
from ..data.log import Log
from ..data.ragged import means
from ..runtime.validation import Floats, Ints, as_floats, check_length, read_only
from ..weights import policy_on


@dataclass(frozen=True, eq=False, init=False)
class Predictions:
    """Predicted rewards from a model of your own, which must not have been trained on this log.

    Parameters
    ----------
    shown : (events,) the prediction for each event's shown item
    candidates : (candidates,) the prediction for each entry of the target's `items`, in order
    """

    shown: Floats
    candidates: Floats

    def __init__(self, shown: ArrayLike, candidates: ArrayLike) -> None:
        self.__dict__.update(
            shown=as_floats("shown", shown), candidates=as_floats("candidates", candidates)
        )

    def fit_log(self, log: Log) -> "Predictions":
        check_length("Predictions.shown", self.shown, len(log), "event")
        return self

    def direct(self, target: Candidates, new_to: Candidates | None = None) -> Floats:
        check_length("Predictions.candidates", self.candidates, len(target.items), "candidate")

        def mean(events: Ints) -> Floats:
            predicted = read_only(self.candidates[locate(target, events)[1]])
            return means(policy_on(target, events, new_to), predicted)

        return in_batches(mean, [target, new_to] if new_to else [target])


def checked_already(shown: Floats, candidates: Floats) -> Predictions:
    """Without a further pass over the candidates, which may lie on disk."""
    made = object.__new__(Predictions)
    made.__dict__.update(shown=shown, candidates=candidates)
    return made
