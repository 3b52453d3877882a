"""The requests that a learned policy is applied to, and their candidates."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from ..data.candidates import Candidates
from ..runtime.validation import Floats, InputError
from .candidates.masks import ABSENT
from .candidates.reading import Reader, read_lists
from .events import MAX_EVENTS, Events
from .features import ColumnType, Kind, drop_bad_values, encode
from .formats.arrow_types import with_entries
from .formats.files import Source
from .inputs import Inputs
from .invalid_requests import Faults
from .list_features import check_finite
from .options import InputOptions, Roles
from .table import Ids, Table

NOTABLE_SHARE = 0.25  # of the requests


@dataclass(frozen=True, eq=False)
class Requests:
    """In order of id. Their contexts and the log's are coded alike, without the position."""

    ids: pa.Array
    named: pa.Array  # the ids in the table, those of dropped requests too
    id_type: pa.DataType
    contexts: Floats
    logged_contexts: Floats
    candidates: Candidates | None
    dropped: dict[str, int]
    notes: list[str]  # on contexts that are unlike the events', and on masked candidates


def read_requests(
    source: Source, candidates: Source | None, inputs: Inputs, options: InputOptions
) -> Requests:
    roles, ours = Roles.read(source, "apply", "apply", options), inputs.events.roles
    our_key = ours.require("request_id", ". It tells which events belong to --apply")
    key = roles.found.get("request_id") or roles.table.find(our_key)
    key = key or roles.require("request_id")
    table = replace(roles.table, key=roles.table.require(key, ""))
    if len(table) > MAX_EVENTS:
        raise InputError(f"{table.label} has over {MAX_EVENTS:,} rows; apply the policy in parts")
    ids = table.ids(key).sorted()
    if ids.codes.min() < 0:
        raise InputError(f"{table.place(key, int(ids.codes.argmin()))} is empty; fill it in")
    named, valid = ids.labels, _with_valid_contexts(inputs, table, ids, options)
    if valid.counts:
        table = table.take(np.flatnonzero(valid.kept))
        ids = table.ids(key).sorted()
    logged_contexts, contexts, notes = _contexts(inputs, table, options)
    rows = np.unique(ids.codes, return_index=True)[1]
    if (differs := (contexts != contexts[rows[ids.codes]]).any(axis=1)).any():
        row = int(differs.argmax())
        raise InputError(
            f"{table.place(key, row)}: request {ids.label(row)!r} appears again with another "
            "context; list each request once"
        )
    faults, lists = Faults(np.arange(len(rows)), options.on_invalid == "drop"), None
    if candidates is not None:
        roles = replace(roles, found={"request_id": key})
        lists, masked = _candidates(candidates, roles, table.take(rows), inputs, options, faults)
        notes += masked
    return Requests(
        ids=ids.labels.filter(faults.kept),
        named=named,
        id_type=table.data[key].type,
        contexts=contexts[rows[faults.kept]],
        logged_contexts=logged_contexts,
        candidates=lists,
        dropped=valid.counts | faults.counts,
        notes=notes,
    )


def _with_valid_contexts(inputs: Inputs, table: Table, ids: Ids, options: InputOptions) -> Faults:
    kinds = inputs.whole.features["context"]
    faults = Faults(ids.codes, options.on_invalid == "drop")
    numeric = [n for n, one in kinds.items() if one.kind in (Kind.NUMBER, Kind.TIME, Kind.LIST)]
    drop_bad_values(table, list(filter(None, map(table.find, numeric))), (), faults)
    return faults


def _contexts(
    inputs: Inputs, table: Table, options: InputOptions
) -> tuple[Floats, Floats, list[str]]:
    """The events' and the requests' features. Each column has the type that the events give it."""
    events, notes = inputs.events.table.take(inputs.rows), []
    position = (
        inputs.events.roles.found.get("position") if inputs.whole.survey.by_position else None
    )
    stacked, categorical = {}, []
    for name in options.context:
        own = events.require(name, "")
        if own == position or (wanted := inputs.whole.features["context"][own]).kind is Kind.EMPTY:
            continue
        theirs = table.require(name, "It needs every column of --context")
        if wanted.kind is Kind.NUMBER:
            values = table.numbers(theirs)
            check_finite(table, theirs, np.isinf(values))
            stacked[own] = pa.array(np.append(events.numbers(own), values))
            notes += _drift(theirs, events.numbers(own), values)
        elif wanted.kind is Kind.LIST:
            found = encode(table, [theirs], np.arange(len(table)))
            _require_kind(table, theirs, found.types[theirs], wanted)
            both = np.vstack([encode(events, [own], np.arange(len(events))).matrix, found.matrix])
            stacked[own] = pa.FixedSizeListArray.from_arrays(both.ravel(), both.shape[1])
        elif wanted.kind is Kind.TAGS:
            stacked[own] = pa.concat_arrays([_tags(events, own), _tags(table, theirs)])
            categorical.append(own)
        else:
            seen, given = events.ids(own, loosely=True), table.ids(theirs, loosely=True)
            if wanted.kind is Kind.TIME and len(given.labels):
                found = encode(table, [theirs], np.arange(len(table)))
                _require_kind(table, theirs, found.types[theirs], wanted)
            elif wanted.kind is Kind.CATEGORIES:
                categorical.append(own)
                if (unknown := (given.among(seen.labels) < 0) & (given.codes >= 0)).any():
                    notes.append(
                        f"{unknown.sum():,} rows of --apply have a value of {theirs} that no event "
                        f"has, such as {given.label(int(unknown.argmax()))!r}."
                    )
            notes += _drift(theirs, *(np.where(ids.codes < 0, np.nan, 0) for ids in (seen, given)))
            stacked[own] = pa.concat_arrays([_text(seen), _text(given)])
    rows = np.arange(len(events) + len(table))
    if not stacked:
        return np.empty((len(events), 0)), np.empty((len(table), 0)), notes
    joint = Table(f"{events.label} and {table.label}", pa.table(stacked))
    matrix = encode(joint, list(stacked), rows, categorical, "Leave it out of --context").matrix
    matrix = matrix[:, np.ptp(matrix[: len(events)], axis=0) > 0]  # others can teach nothing
    return matrix[: len(events)], matrix[len(events) :], notes


def _drift(column: str, logged: Floats, given: Floats) -> list[str]:
    """A note if many requests have values of a kind that the events lack."""
    low, high = np.fmin.reduce(logged), np.fmax.reduce(logged)
    if (share := np.mean((given < low) | (given > high))) > NOTABLE_SHARE:
        return [
            f"In {share:.0%} of --apply, {column} is outside the events' range, {low:g} to "
            f"{high:g}."
        ]
    if (share := np.isnan(given).mean()) > np.isnan(logged).mean() + NOTABLE_SHARE:
        return [
            f"In {share:.0%} of --apply, {column} is missing, far more often than in the events."
        ]
    return []


def _require_kind(table: Table, column: str, found: ColumnType, wanted: ColumnType) -> None:
    wanted = wanted._replace(missing=0)
    if found._replace(missing=0) != wanted:
        raise InputError(
            f"{table.place(column, 0)}: the events hold a {wanted} in this column, and this table "
            "does not; write them alike"
        )


def _text(ids: Ids) -> pa.Array:
    return ids.labels.take(pa.array(ids.codes, mask=ids.codes < 0))


def _tags(table: Table, column: str) -> pa.Array:
    if (lists := table.lists(column)) is None:
        if len(table.ids(column).labels):
            raise InputError(
                f"{table.place(column, 0)}: the events hold lists of tags in this column, and this "
                "table does not; write them alike"
            )
        return pa.nulls(len(table), pa.large_list(pa.string()))
    entries = table.exploded({column: lists}, []).ids(column)
    return with_entries(lists.combine_chunks(), _text(entries))


def _candidates(
    source: Source,
    roles: Roles,
    table: Table,
    inputs: Inputs,
    options: InputOptions,
    faults: Faults,
) -> tuple[Candidates, list[str]]:
    """Read as a target's table is, for requests that show nothing yet. Notes follow."""
    ids = table.ids(roles.found["request_id"])
    nothing = Ids(np.full(len(table), -1), pa.array([], pa.string()))
    zeros = np.zeros(len(table))
    requests = Events(table, roles, ids, None, ids, nothing, zeros, None, None)
    own = Roles.read(source, "target", "candidates", options)
    read = "request_id", "item_id", "score"  # the last for its masks
    own = replace(own, found={role: name for role, name in own.found.items() if role in read})
    (lists,) = read_lists([Reader(own, "target", requests, options, faults, bare=True)])
    lists.flag_unknown(
        faults, inputs.whole.catalogue, "has no features; add a row for it to --items"
    )
    found = lists.candidates(requests, np.flatnonzero(faults.kept), inputs.whole.catalogue)[0]
    masked = lists.join.masks.count
    return found, [f"{ABSENT.format('--candidates')}: {masked:,}."] if masked else []
