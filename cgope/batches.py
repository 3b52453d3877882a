"""Per-event work in batches of bounded size, done once for events that are alike."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from .candidates import Candidates
from .checks import Ints

BATCH_CANDIDATES = 2**16
MIN_SIZE = 8  # an event counts as this many candidates, for the arrays that have a row per event


def distinct(columns: Sequence[np.ndarray]) -> tuple[Ints, Ints]:
    """One row of each distinct combination of the columns, and each row's place among those."""
    codes, size = np.zeros(len(columns[0]), dtype=np.int64), 1
    for column in columns:
        values, labels = pd.factorize(column)
        if size * len(labels) >= 2**62:
            codes, size = pd.factorize(codes)[0], len(codes)
        codes, size = codes * len(labels) + values, size * len(labels)
    codes, labels = pd.factorize(codes)
    rows = np.empty(len(labels), dtype=np.int64)
    rows[codes] = np.arange(len(codes))
    return rows, codes


def batches(events: Ints, lists: Sequence[Candidates], width: int = 1) -> list[Ints]:
    """The events in runs of bounded size. Past 32 numbers a candidate (`width`), runs shrink."""
    sizes = np.maximum(sum(one.sizes(events) for one in lists), MIN_SIZE)
    return np.split(
        events,
        np.flatnonzero(np.diff(sizes.cumsum() * max(width // 32, 1) // BATCH_CANDIDATES)) + 1,
    )


def in_batches(
    compute: Callable[[Ints], np.ndarray],
    lists: Sequence[Candidates],
    depends_on: Sequence[np.ndarray] = (),
    *,
    events: Ints | None = None,
    sort_by: np.ndarray | None = None,
    width: int = 1,
) -> np.ndarray:
    """`compute(events)`, a row per event, for all events or the given ones.

    An event's result must depend only on its `lists` and its entries in `depends_on`. Events that
    agree in `sort_by` reach `compute` side by side.
    """
    if events is None:
        events = np.arange(len(lists[0]))
    copies: Ints | slice = slice(None)
    indexes = [one.index for one in lists if one.index is not None]
    if len(indexes) == len(lists):
        rows, copies = distinct([column[events] for column in (*indexes, *depends_on)])
        events = events[rows]
    order: Ints | slice = slice(None)
    if sort_by is not None:
        order = np.argsort(sort_by[events], kind="stable")
        events = events[order]
    results = np.concatenate([compute(batch) for batch in batches(events, lists, width)])
    out = np.empty_like(results)
    out[order] = results
    return out[copies]
