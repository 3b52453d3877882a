"""Ragged candidate lists, and the policy over them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .checks import (
    Floats,
    InputError,
    Ints,
    as_codes,
    as_floats,
    check_length,
    check_number,
    read_only,
)
from .compiled import kernel

SUM_TOLERANCE = 1e-6


class Lists(NamedTuple):
    """Trusted candidate lists, one per event of a batch: the form that kernels take."""

    offsets: Ints
    items: Ints
    probabilities: Floats

    def repeat(self, values: np.ndarray) -> np.ndarray:
        """From one value per list to one per candidate."""
        return np.repeat(values, np.diff(self.offsets), axis=0)

    def sum(self, values: np.ndarray) -> Floats:
        """From one value per candidate to a total per list."""
        return np.add.reduceat(values, self.offsets[:-1], dtype=np.float64)


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Candidates:
    """What a system could show at each event, and how likely each item was.

    List `j` is `items[offsets[j]:offsets[j + 1]]`, as in Arrow. The arrays are not copied, so do
    not change them afterwards.

    Parameters
    ----------
    offsets : (lists + 1,) integers
    items : (candidates,) item codes, which are row numbers of `Log.item_features`
    probabilities : (candidates,), summing to 1 in each list. A logged list may go without.
    scores, temperature : in place of probabilities, a softmax of `scores / temperature`. At
        temperature 0 the best items share the probability equally.
    index : (events,) the list of each event, where events share lists. By default event `i` has
        list `i`.

    >>> greedy = Candidates.from_lists([[0, 1], [2]], scores=[[3.0, 3.0], [1.0]], temperature=0)
    >>> greedy.probabilities
    array([0.5, 0.5, 1. ])
    """

    offsets: Ints
    items: Ints
    probabilities: Floats | None
    scores: Floats | None
    temperature: float | None
    index: Ints | None
    n_items: int

    def __init__(
        self,
        offsets: ArrayLike,
        items: ArrayLike,
        probabilities: ArrayLike | None = None,
        *,
        scores: ArrayLike | None = None,
        temperature: float | None = None,
        index: ArrayLike | None = None,
    ) -> None:
        items = as_codes("items", items)
        offsets = _checked_offsets(offsets, len(items))
        n_items = int(items.max()) + 1
        row, item = _first_duplicate(offsets, items, n_items)
        if row >= 0:
            raise InputError(f"items: list {row} has item {item} twice")
        if scores is not None:
            if probabilities is not None:
                raise InputError("scores and probabilities are both given: pass one of them")
            if temperature is None:
                raise InputError("temperature is required with scores: 0 is greedy, 1 a softmax")
            check_number("temperature", temperature, 0)
            scores = as_floats("scores", scores)
            check_length("scores", scores, len(items), "candidate")
            probabilities = read_only(softmax(offsets, scores, float(temperature)))
        elif temperature is not None:
            raise InputError("temperature applies to scores, and none are given")
        elif probabilities is not None:
            probabilities = _checked_probabilities(probabilities, offsets)
        self.__dict__.update(
            offsets=offsets,
            items=items,
            probabilities=probabilities,
            scores=scores,
            temperature=temperature,
            index=None if index is None else as_codes("index", index, len(offsets) - 2),
            n_items=n_items,
        )

    @classmethod
    def from_lists(
        cls,
        items: Sequence[Any] | np.ndarray,
        probabilities: Sequence[Any] | np.ndarray | None = None,
        *,
        scores: Sequence[Any] | np.ndarray | None = None,
        temperature: float | None = None,
        index: ArrayLike | None = None,
    ) -> "Candidates":
        """Build from one sequence per list, or from matrices with a row per list."""
        flat_items, sizes = _flatten("items", items)
        values = {}
        for name, lists in {"probabilities": probabilities, "scores": scores}.items():
            if lists is not None:
                values[name], value_sizes = _flatten(name, lists)
                check_length(name, value_sizes, len(sizes), "list")
                if (row := _first(value_sizes != sizes)) is not None:
                    raise InputError(
                        f"{name}: list {row} has {value_sizes[row]} values for {sizes[row]} items"
                    )
        offsets = np.concatenate([[0], np.cumsum(sizes)])
        return cls(offsets, flat_items, temperature=temperature, index=index, **values)

    def __len__(self) -> int:
        """The number of events."""
        return len(self.offsets) - 1 if self.index is None else len(self.index)

    def __repr__(self) -> str:
        return f"Candidates({len(self)} events, {len(self.items)} candidates)"

    def sizes(self, events: Ints) -> Ints:
        """How many candidates each of these events has."""
        rows = events if self.index is None else self.index[events]
        return self.offsets[rows + 1] - self.offsets[rows]

    def locate(self, events: Ints) -> tuple[Ints, Ints | slice]:
        """The offsets of these events' lists, and where their candidates lie in the flat arrays."""
        rows = events if self.index is None else self.index[events]
        sizes = self.sizes(events)
        offsets = np.concatenate([[0], np.cumsum(sizes)])
        if (np.diff(rows) == 1).all():
            return offsets, slice(self.offsets[rows[0]], self.offsets[rows[-1] + 1])
        return offsets, np.repeat(self.offsets[rows] - offsets[:-1], sizes) + np.arange(offsets[-1])

    def take(self, events: Ints) -> Lists:
        """These events' lists. In a bare list every item gets probability 1, to mark it as old."""
        offsets, where = self.locate(events)
        bare = self.probabilities is None
        probabilities = np.ones(offsets[-1]) if bare else self.probabilities[where]  # type: ignore[index]
        return Lists(*map(read_only, (offsets, self.items[where], probabilities)))


def _first(flags: np.ndarray) -> int | None:
    return int(flags.argmax()) if flags.any() else None


def _flatten(name: str, lists: Sequence[Any] | np.ndarray) -> tuple[np.ndarray, Ints]:
    if isinstance(lists, np.ndarray) and lists.ndim == 2:
        return lists.ravel(), np.full(len(lists), lists.shape[1])
    try:
        sizes = np.array([len(one) for one in lists], dtype=np.int64)
        return np.concatenate([one for one in lists if len(one)]), sizes
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold one non-empty sequence per list") from None


def _checked_offsets(values: ArrayLike, n_candidates: int) -> Ints:
    offsets = as_codes("offsets", values, n_candidates)
    if len(offsets) < 2 or offsets[0] != 0 or offsets[-1] != n_candidates:
        raise InputError(f"offsets must run from 0 to the number of candidates, {n_candidates}")
    if (row := _first(np.diff(offsets) <= 0)) is not None:
        raise InputError(f"offsets must increase, but list {row} has no candidates")
    return offsets


def _checked_probabilities(values: ArrayLike, offsets: Ints) -> Floats:
    probabilities = as_floats("probabilities", values)
    check_length("probabilities", probabilities, offsets[-1], "candidate")
    if (at := _first(probabilities < 0)) is not None:
        row = np.searchsorted(offsets, at, side="right") - 1
        raise InputError(f"probabilities cannot be negative: list {row} has {probabilities[at]}")
    totals = np.add.reduceat(probabilities, offsets[:-1])
    if (at := _first(np.abs(totals - 1) > SUM_TOLERANCE)) is not None:
        raise InputError(
            f"probabilities must sum to 1 (within {SUM_TOLERANCE}), but list {at} sums to "
            f"{totals[at]:.9g}"
        )
    return probabilities


@kernel
def _first_duplicate(offsets: Ints, items: Ints, n_items: int) -> tuple[int, int]:
    seen = np.zeros(n_items, np.bool_)
    for row in range(len(offsets) - 1):
        for j in range(offsets[row], offsets[row + 1]):
            if seen[items[j]]:
                return row, items[j]
            seen[items[j]] = True
        for j in range(offsets[row], offsets[row + 1]):
            seen[items[j]] = False
    return -1, -1


@kernel
def softmax(offsets: Ints, scores: Floats, temperature: float) -> Floats:
    """Each list's policy. A score of -inf rules its item out, and a list of them gets all 0."""
    out = np.zeros(len(scores))
    for row in range(len(offsets) - 1):
        start, stop = offsets[row], offsets[row + 1]
        best = scores[start:stop].max()
        if best == -np.inf:
            continue
        for j in range(start, stop):
            if temperature > 0:
                out[j] = np.exp((scores[j] - best) / temperature)
            elif scores[j] == best:
                out[j] = 1.0
        out[start:stop] /= out[start:stop].sum()
    return out
