"""Which rows of a candidate table belong to which event."""

from dataclasses import replace

import numpy as np

from ..checks import InputError, Ints
from .events import Events
from .faults import Faults
from .options import InputOptions, Roles
from .table import Table, list_sizes


def join(
    roles: Roles,
    kind: str,
    values: list[str],
    events: Events,
    options: InputOptions,
    faults: Faults,
) -> tuple[Table, Ints, Ints, int]:
    """The table with a row per candidate, each row's list, each event's, and the rows unused.

    Those belong to no event, and are not read. `values` are the number columns in use.
    """
    table, row_keys, event_keys = _keys(roles, kind, events, options, faults)
    position = roles.found.get("position")
    if position and events.positions is None:
        raise InputError(
            f"{table.label} has the column {position!r}, but {events.table.label} has no "
            "position; add it there, or name it with --column events.position=NAME"
        )
    if unused := int((row_keys < 0).sum()):
        table, row_keys = table.take(np.flatnonzero(row_keys >= 0)), row_keys[row_keys >= 0]
    columns = [roles.require("item_id"), *values, *([position] if position else [])]
    table, row_keys = _row_per_candidate(
        table, columns, position, row_keys, event_keys, events, faults
    )
    if not position or events.positions is None:
        return table, row_keys, event_keys, unused

    positions, width = table.ids(position), len(events.positions.labels)
    if len(table) and positions.codes.min() < 0:
        raise InputError(
            f"{table.place(position, int(positions.codes.argmin()))} is empty; fill it in"
        )
    places = positions.among(events.positions.labels)
    faults.add(
        f"no {kind} candidates",
        events.positions.among(positions.labels) < 0,
        lambda e: (
            f"{table.label} has no candidates for {events.request(e)}: its column {position!r} "
            f"holds {positions.labels[:10].to_pylist()}. Positions are compared as text, so write "
            "them alike"
        ),
    )
    row_lists, event_lists = row_keys * width + places, event_keys * width + events.positions.codes
    used = (places >= 0) & np.isin(row_lists, event_lists)
    return (
        table.take(np.flatnonzero(used)),
        row_lists[used],
        event_lists,
        unused + int((~used).sum()),
    )


def _keys(
    roles: Roles, kind: str, events: Events, options: InputOptions, faults: Faults
) -> tuple[Table, Ints, Ints]:
    table = roles.table
    roles.require("item_id")
    column = options.keys.get(roles.name)
    if column is None and {roles.name, kind} & set(options.same_for_all):
        if "request_id" in roles.found and len(table.ids(roles.found["request_id"]).labels) > 1:
            raise InputError(
                f"{table.label} has lists for several requests in column "
                f"{roles.found['request_id']!r}; leave out --same-for-all, or apply it to another "
                "table by name"
            )
        return table, np.zeros(len(table), np.int64), np.zeros(len(events), np.int64)
    if column := column or options.keys.get(kind):
        fix = f"Correct --key {kind}={column}"
        renamed = not table.find(column) and roles.has_named("request_id")
        key = (
            roles.found["request_id"]
            if renamed
            else table.require(
                column, f"{fix}, or name yours with --column {roles.name}.request_id=NAME"
            )
        )
        event_key = events.table.require(column, fix)
        ours = events.table.ids(event_key)
        faults.add(
            f"no {event_key}",
            ours.codes < 0,
            lambda e: f"{events.table.place(event_key, e)} is empty; --key needs it",
        )
    else:
        also = (
            f", join on another column with --key {roles.name}=COLUMN, or pass "
            f"--same-for-all {roles.name}"
        )
        key, ours = roles.require("request_id", also), events.requests
    theirs = table.ids(key)
    if theirs.codes.min() < 0:
        raise InputError(f"{table.place(key, int(theirs.codes.argmin()))} is empty; fill it in")
    row_keys = theirs.among(ours.labels).astype(np.int64)
    if row_keys.max() < 0:
        raise InputError(
            f"{table.label} has no candidates for any event: its column {key!r} holds values such "
            f"as {theirs.label(0)!r}, and the events have {ours.label(0)!r}. Ids are compared as "
            "text, so write them alike"
        )
    return replace(table, key=key), row_keys, ours.codes.astype(np.int64)


def _row_per_candidate(
    table: Table,
    columns: list[str],
    position: str | None,
    row_keys: Ints,
    event_keys: Ints,
    events: Events,
    faults: Faults,
) -> tuple[Table, Ints]:
    """A table with lists in its item column is spread out; any other is returned as it is."""
    item = columns[0]
    if (items := table.lists(item)) is None:
        return table, row_keys
    lists, sizes = {item: items}, list_sizes(items)
    unequal = np.zeros(len(table), dtype=bool)
    for column in columns[1:]:
        if (found := table.lists(column)) is None:
            if column == position:
                continue
            raise InputError(f"{table.place(column, 0)} must hold a list, since {item!r} does")
        lists[column], own = found, list_sizes(found)

        def explain(event: int, column: str = column, own: Ints = own) -> str:
            row = int(((row_keys == event_keys[event]) & (own != sizes)).argmax())
            return (
                f"{table.place(column, row)}: lists of unequal length, {own[row]} values for "
                f"{sizes[row]} items; give one per item"
            )

        faults.add("lists of unequal length", np.isin(event_keys, row_keys[own != sizes]), explain)
        unequal |= own != sizes
    if unequal.any():
        rows = np.flatnonzero(~unequal)
        table, row_keys, sizes = table.take(rows), row_keys[rows], sizes[rows]
        lists = {column: values.take(rows) for column, values in lists.items()}
    others = [position] if position and position not in lists else []
    return table.exploded(lists, others), np.repeat(row_keys, sizes)
