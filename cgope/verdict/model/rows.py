"""The kernel that writes the linear models' rows. `Basis` names their columns."""

from typing import NamedTuple

import numpy as np

from ...data.ragged import Lists
from ...runtime.compiled import kernel, prefetch
from ...runtime.validation import Flags, Floats, Ints

ITEMS_WITH_OWN_EFFECT = 100
EFFECT_SCALE = ITEMS_WITH_OWN_EFFECT**0.5
FAVOURITES = 6  # columns: three from each system
AHEAD = 12


class Tables(NamedTuple):
    items: Floats  # linear columns, favourites, and the number of the item's own effect
    few_items: Ints  # the linear columns with second-order terms
    contexts: Floats
    few_contexts: Ints


def widths(tables: Tables) -> dict[str, int]:
    items, few, pairs = tables.items.shape[1], len(tables.few_items), len(tables.few_contexts)
    return {
        "constant": 1,
        "item": items - FAVOURITES - 1,
        "item squares": few,
        "target's favourites": FAVOURITES // 2,
        "logger's favourites": FAVOURITES // 2,
        "context": tables.contexts.shape[1],
        "context products": pairs * (pairs + 1) // 2,
        "context by item": pairs * few,
        "item effects": ITEMS_WITH_OWN_EFFECT,
        "predictions": 1,
        "target's scores": 2,
    }


@kernel
def mean_rows(
    tables: Tables,
    events: Ints,
    lists: Lists,
    old: Flags,
    listed: Flags,
    heights: Floats,
    size: int,
) -> tuple[Floats, Floats]:
    """Each event's mean row under its list's policy, and the sum of the new items' parts in them.

    `listed` and `heights` are the target's scores. The predictions' column is left at 0.
    """
    items, few, width = tables.items, tables.few_items, tables.items.shape[1] - 1
    rows, on_new = np.zeros((len(events), size)), np.zeros(size)
    sums, effects = np.empty((3, 2, width)), size - 3 - ITEMS_WITH_OWN_EFFECT
    for i in range(len(events)):
        sums[:], new_mass = 0.0, 0.0  # for the new items, the old and all: columns and squares
        for j in range(np.uint64(lists.offsets[i]), np.uint64(lists.offsets[i + 1])):
            prefetch(items, lists.items[min(int(np.int64(j)) + AHEAD, len(old) - 1)])
            side, item, p = np.uint64(old[j]), np.uint64(lists.items[j]), lists.probabilities[j]
            for c in range(width):
                sums[side, 0, c] += p * items[item, c]
                sums[side, 1, c] += p * items[item, c] ** 2
            if_new = p * (not old[j])
            new_mass += if_new
            rows[i, -2] += p * listed[j]
            rows[i, -1] += p * heights[j]
            on_new[-2] += if_new * listed[j]
            on_new[-1] += if_new * heights[j]
            effect = int(items[item, width])
            if effect < ITEMS_WITH_OWN_EFFECT:
                rows[i, effects + effect] += EFFECT_SCALE * p
                on_new[effects + effect] += EFFECT_SCALE * if_new
        for c in range(width):
            sums[2, 0, c] = sums[0, 0, c] + sums[1, 0, c]
            sums[2, 1, c] = sums[0, 1, c] + sums[1, 1, c]
        _add(rows[i], 1.0, sums[2], few, tables.contexts[events[i]], tables.few_contexts)
        if new_mass:
            _add(on_new, new_mass, sums[0], few, tables.contexts[events[i]], tables.few_contexts)
    return rows, on_new


@kernel
def _add(row: Floats, mass: float, sums: Floats, few: Ints, context: Floats, pairs: Ints) -> None:
    """The blocks up to the item effects, for candidates whose probabilities add up to `mass`."""
    linear, at = sums.shape[1] - FAVOURITES, 1
    row[0] += mass
    for c in range(linear):
        row[np.uint64(at + c)] += sums[0, c]
    at += linear
    for c in range(len(few)):
        row[np.uint64(at + c)] += sums[1, few[c]]
    at += len(few)
    for c in range(FAVOURITES):
        row[np.uint64(at + c)] += sums[0, linear + c]
    at += FAVOURITES
    for c in range(len(context)):
        row[np.uint64(at + c)] += mass * context[c]
    at += len(context)
    for first in range(len(pairs)):
        for second in range(first, len(pairs)):
            row[np.uint64(at)] += mass * context[pairs[first]] * context[pairs[second]]
            at += 1
    for first in range(len(pairs)):
        value = context[pairs[first]]
        for c in range(len(few)):
            row[np.uint64(at + c)] += value * sums[0, np.uint64(few[c])]
        at += len(few)
