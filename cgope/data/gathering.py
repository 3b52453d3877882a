"""Some events of several logs, copied into one."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..runtime.spill import Mapped, Spill
from ..runtime.validation import Floats, Ints, read_only
from .batches import batches
from .candidates import Candidates, filled, from_columns, locate, per_candidate, unchecked
from .log import Log, group_keys, n_whole, replacing, request_numbers
from .mixture import mixed


class Chosen(NamedTuple):
    candidates: Candidates
    events: Ints
    beside: Floats | None = None  # a further number per candidate


def gathered_lists(pieces: Sequence[Chosen]) -> tuple[Candidates, Floats | None]:
    """The lists and the numbers beside them. Events that shared a list still do."""
    columns: list[dict[str, Any]] = [
        per_candidate(one.candidates) | {"beside": one.beside} for one in pieces
    ]
    names = [name for name in columns[0] if all(own.get(name) is not None for own in columns)]
    stored = {name: Spill(np.int32 if name == "items" else np.float64) for name in names}
    sizes, indexes, n_lists = [np.zeros(1, np.int64)], [], 0
    for (lists, events, _), own in zip(pieces, columns, strict=True):
        rows = events if lists.index is None else lists.index[events]
        used, index = np.unique(rows, return_inverse=True)
        indexes.append(n_lists + index)
        n_lists, by_row = n_lists + len(used), unchecked(**vars(lists) | {"index": None})
        for some in batches(used, [by_row]):
            offsets, where = locate(by_row, some)
            if lists._on_read and offsets[-1]:
                lists._on_read(where)
            sizes.append(np.diff(offsets))
            for name in names:
                stored[name].append(own[name][where])
    arrays, first, index = Mapped(stored).arrays, pieces[0].candidates, np.concatenate(indexes)
    full, slots = np.concatenate([filled(one)[events] for one, events, _ in pieces]), None
    if first._slots is not None:
        slots = read_only(np.concatenate([one._slots[e] for one, e, _ in pieces]))  # type: ignore[index]
    tables = [Chosen(one._listed, e) for one, e, _ in pieces if one._listed is not None]
    found = from_columns(
        arrays,
        first,
        _listed=gathered_lists(tables)[0] if len(tables) == len(pieces) else None,
        offsets=read_only(np.concatenate(sizes).cumsum()),
        temperature=first.temperature,
        index=None if np.array_equal(index, np.arange(n_lists)) else read_only(index),
        n_items=max(one.candidates.n_items for one in pieces),
        _slots=slots,
        _filled=None if (full == 1).all() else full,
    )
    return found, arrays.get("beside")


def gathered_values(
    values: Sequence[np.ndarray | None], events: Sequence[Ints]
) -> np.ndarray | None:
    """Of a value per event."""
    found = [own[some] for own, some in zip(values, events, strict=True) if own is not None]
    return np.concatenate(found) if len(found) == len(values) else None


def gathered_log(logs: Sequence[Log], events: Sequence[Ints]) -> Log:
    """The events are whole requests. The logs are parts of one, and have its codes."""

    def values(of_each: Sequence[np.ndarray | None]) -> np.ndarray:
        return gathered_values(of_each, events)  # type: ignore[return-value]

    def lists(of_each: Sequence[Candidates]) -> Candidates:
        return gathered_lists(list(map(Chosen, of_each, events)))[0]

    first, names = logs[0], ("items", "rewards", "contexts", "propensities")
    keys, groups = np.unique(values([group_keys(one) for one in logs]), return_inverse=True)
    if slates := first.slates:
        numbers = values([request_numbers(one) + (k << 32) for k, one in enumerate(logs)])
        slates = slates._replace(
            requests=np.unique(numbers, return_inverse=True)[1],
            slots=values([one.slates and one.slates.slots for one in logs]),
        )
    if loggers := first.loggers:
        every = [one.loggers for one in logs if one.loggers]
        loggers = loggers._replace(
            of_event=values([one.of_event for one in every]),
            at_the_time=values([one.at_the_time for one in every]),
            lists=[lists(own) for own in zip(*(one.lists for one in every), strict=True)],
        )
    return replacing(
        first,
        **{name: values([getattr(one, name) for one in logs]) for name in names},
        candidates=mixed(loggers, loggers.shares)
        if loggers
        else lists([one.candidates for one in logs]),
        groups=groups,
        slates=slates,
        loggers=loggers,
        _keys=keys,
        _n_whole=n_whole(first),
    )
