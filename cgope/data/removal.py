"""A policy without some of its candidates."""

import numpy as np

from ..runtime.spill import Mapped, Spill
from ..runtime.validation import Floats, read_only
from .batches import batches, sorted_set
from .candidates import Candidates, from_columns, locate, ordering, per_candidate, sizes, unchecked
from .ragged import softmax
from .slates import ranked


def without(candidates: Candidates, marks: Floats, mark: float) -> Candidates:
    """Without those that have this mark. Scores are ranked again, and probabilities renormalised.

    A list with nothing left to show keeps its first candidate, at a probability of 0.
    """
    by_row, keys = unchecked(**vars(candidates) | {"index": None}), ordering(candidates)
    assert candidates.probabilities is not None
    columns = {k: values for k, values in per_candidate(candidates).items() if k != "probabilities"}
    stored = {
        k: Spill(np.int32 if k == "items" else np.float64) for k in (*columns, "probabilities")
    }
    counts, alive = np.zeros(len(by_row), np.int64), np.zeros(len(by_row), bool)
    for rows in batches(sorted_set(_rows(candidates)), [by_row]):
        offsets, where = locate(by_row, rows)
        if candidates._on_read:
            candidates._on_read(where)
        left = marks[where] != mark
        if keys is None:
            found = candidates.probabilities[where] * left
        else:
            scores = np.where(left, keys[where], -np.inf)
            found = softmax(offsets, scores, float(candidates.temperature or 0))
        totals = np.add.reduceat(found, offsets[:-1])
        alive[rows] = totals > 0
        left[offsets[:-1][totals == 0]] = True
        counts[rows] = np.add.reduceat(1 * left, offsets[:-1])
        stored["probabilities"].append(
            (found / np.repeat(totals + (totals == 0), np.diff(offsets)))[left]
        )
        for name, values in columns.items():
            stored[name].append(values[where][left])
    mapped, filled = Mapped(stored), alive[_rows(candidates)]
    fewer = from_columns(
        mapped.arrays,
        candidates,
        offsets=read_only(np.append(0, counts.cumsum())),
        temperature=None if candidates._slots is None else candidates.temperature,
        index=candidates.index,
        _filled=None if filled.all() else 1.0 * filled,
        _on_read=mapped.note if mapped.on_disk and candidates._on_read else None,
    )
    if candidates._slots is None:
        return fewer
    # A ranking shows nothing in a slot past its end.
    beyond = np.maximum(candidates._slots, sizes(fewer, np.arange(len(fewer))))
    return ranked(fewer, np.where(filled, candidates._slots, beyond))


def _rows(candidates: Candidates) -> np.ndarray:
    return np.arange(len(candidates)) if candidates.index is None else candidates.index
