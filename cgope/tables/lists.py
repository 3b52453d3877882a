"""The logged and target tables, as checked lists of candidates."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ..candidates import Candidates
from ..checks import Flags, Floats, InputError, Ints
from .events import Events
from .faults import Faults
from .joining import join
from .options import InputOptions, Roles
from .table import Ids, Table

MAX_CANDIDATES = 10_000
MAX_PAIRS = 2_000_000_000
ROUNDING_TOLERANCE = 0.02


@dataclass(frozen=True, eq=False)
class ListTable:
    """Candidates in order of list and then of item id. Faulty lists are still among them."""

    table: Table  # in the same order
    columns: dict[str, str]  # by role
    offsets: Ints
    items: Ids
    values: dict[str, Floats]  # by role: probability or score, and prediction
    of_event: Ints  # each event's list, or -1
    shown: Ints  # the row of each event's shown item in its list, or -1
    unused_rows: int

    def place(self, role: str, row: int) -> str:
        return self.table.place(self.columns[role], row)

    def flag(self, faults: Faults, cause: str, rows: Flags, explain: Callable[[int], str]) -> None:
        """Fault the events whose lists hold any of these rows. `explain` gets one such row."""
        if rows.any():
            faulty = np.append(np.logical_or.reduceat(rows, self.offsets[:-1]), False)
            starts = self.offsets[self.of_event]
            faults.add(
                cause,
                faulty[self.of_event],
                lambda e: explain(int(starts[e] + rows[starts[e] :].argmax())),
            )

    def totals(self) -> Floats:
        """Per row, the sum of its list's probabilities."""
        finite = np.nan_to_num(self.values["probability"], posinf=0, neginf=0)
        return np.repeat(np.add.reduceat(finite, self.offsets[:-1]), np.diff(self.offsets))

    def rows_for(self, events: Ints) -> Flags:
        used = np.bincount(self.of_event[events], minlength=len(self.offsets) - 1) > 0
        return np.repeat(used, np.diff(self.offsets))

    def candidates(
        self, events: Ints, catalogue: pa.Array, temperature: float | None
    ) -> Candidates:
        """The lists of these events, which have no faults."""
        used, index = np.unique(self.of_event[events], return_inverse=True)
        rows, offsets = self.rows_for(events), np.append(0, np.diff(self.offsets)[used].cumsum())
        items = self.items.among(catalogue)[rows]
        shared = None if np.array_equal(index, np.arange(len(events))) else index
        if "score" in self.values:
            scores = self.values["score"][rows]
            return Candidates(offsets, items, scores=scores, temperature=temperature, index=shared)
        if "probability" in self.values:
            probabilities = self.values["probability"][rows] / self.totals()[rows]
            return Candidates(offsets, items, probabilities, index=shared)
        return Candidates(offsets, items, index=shared)


def read_lists(
    roles: Roles,
    kind: str,
    events: Events,
    options: InputOptions,
    faults: Faults,
    bare: bool = False,
) -> ListTable:
    """With `bare`, only the items are read."""
    columns = {} if bare else _value_columns(roles, kind, options)
    stated = (
        events.propensities is not None and not np.isnan(events.propensities[faults.kept]).any()
    )
    verifiable = kind == "logged" and (stated or not columns)
    if events.has_slates and not verifiable:
        roles.require(
            "position",
            ". Requests have several events, so each position needs its own distribution",
        )
    table, row_lists, event_lists, unused = join(
        roles, kind, list(columns.values()), events, options, faults
    )

    items = table.ids(roles.require("item_id")).sorted()
    width = len(items.labels) + 1
    keys = row_lists * width + (items.codes + 1)
    order = np.argsort(keys, kind="stable")
    table, keys, row_lists = table.take(order), keys[order], row_lists[order]
    starts = np.flatnonzero(np.diff(row_lists, prepend=-1))
    own = events.items.among(items.labels)
    lists = ListTable(
        table=table,
        columns=columns | {"item_id": roles.require("item_id")},
        offsets=np.append(starts, len(keys)),
        items=Ids(items.codes[order], items.labels),
        values={role: table.numbers(name, lenient=faults.drop) for role, name in columns.items()},
        of_event=_find(row_lists[starts], event_lists),
        shown=np.where(own < 0, -1, _find(keys, event_lists * width + own + 1)),
        unused_rows=unused,
    )
    _check_size(lists, events)
    faults.add(
        f"no {kind} candidates",
        lists.of_event < 0,
        lambda e: (
            f"{table.label} has no candidates for {events.request(e)} in column "
            f"{table.key or roles.found.get('position')!r}; add its rows"
        ),
    )
    _check_rows(lists, np.diff(keys, prepend=-1) == 0, faults)
    return lists


def _find(ordered: Ints, wanted: Ints) -> Ints:
    places = np.searchsorted(ordered, wanted)
    return np.where(np.append(ordered, np.iinfo(np.int64).min)[places] == wanted, places, -1)


def _value_columns(roles: Roles, kind: str, options: InputOptions) -> dict[str, str]:
    roles.require("item_id")
    if kind == "logged":
        return {role: name for role, name in roles.found.items() if role == "probability"}
    offered = [role for role in ("probability", "score") if role in roles.found]
    if len(offered) == 2:
        chosen = [role for role in offered if roles.has_named(role)]
        if len(chosen) != 1 and options.temperature is not None:
            raise InputError(
                f"{roles.table.label} has both a probability and a score; choose with --column "
                f"{roles.name}.score={roles.found['score']} or --column "
                f"{roles.name}.probability={roles.found['probability']}"
            )
        offered = chosen or offered
    role = offered[0] if offered else "probability"
    columns: dict[str, str] = {
        role: roles.require(role, f", or a ranker's scores with --column {roles.name}.score=NAME")
    }
    if role == "score" and options.temperature is None:
        raise InputError(
            f"{roles.table.label} has scores in column {columns[role]!r}, so --temperature is "
            "required: 0 if the system shows its best item, or the temperature of its softmax"
        )
    if options.predictions:
        columns["prediction"] = roles.require("prediction", ", or leave out --predictions")
    return columns


def _check_size(lists: ListTable, events: Events) -> None:
    sizes = np.append(np.diff(lists.offsets), 0)[lists.of_event]
    if sizes.max() > MAX_CANDIDATES:
        raise InputError(
            f"{lists.table.label} has {sizes.max():,} candidates for "
            f"{events.request(int(sizes.argmax()))}, and the limit is {MAX_CANDIDATES:,}; list "
            "only the items that can be shown"
        )
    if sizes.sum() > MAX_PAIRS:
        raise InputError(
            f"{lists.table.label} gives the events {sizes.sum():,} candidates in all, and the "
            f"limit is {MAX_PAIRS:,}; sample the requests"
        )


def _check_rows(lists: ListTable, repeated: Flags, faults: Faults) -> None:
    lists.flag(
        faults,
        "a candidate without an id",
        lists.items.codes < 0,
        lambda row: f"{lists.place('item_id', row)} is empty; fill it in",
    )
    lists.flag(
        faults,
        "duplicate candidate",
        repeated,
        lambda row: (
            f"{lists.place('item_id', row)}: duplicate candidate {lists.items.label(row)!r}; list "
            "each item once"
        ),
    )
    for role, values in lists.values.items():
        lists.flag(
            faults,
            f"missing or infinite {role}",
            ~np.isfinite(values),
            lambda row, role=role: (  # type: ignore[misc]
                f"{lists.place(role, row)}: the {role} of item {lists.items.label(row)!r} is "
                "missing or infinite; give every candidate one"
            ),
        )
    if (probabilities := lists.values.get("probability")) is None or not len(probabilities):
        return
    lists.flag(
        faults,
        "negative probability",
        probabilities < 0,
        lambda row: (
            f"{lists.place('probability', row)}: the probability is {probabilities[row]:g}; if it "
            "is a log-probability, exponentiate it"
        ),
    )
    totals = lists.totals()
    lists.flag(
        faults,
        "probabilities that do not sum to 1",
        np.abs(totals - 1) > ROUNDING_TOLERANCE + 1e-9,
        lambda row: (
            f"{lists.place('probability', row)}: this list's probabilities sum to "
            f"{totals[row]:.6g}, not to 1 within {ROUNDING_TOLERANCE}; "
            + (
                "they look like percentages, so divide them by 100"
                if abs(totals[row] - 100) < 5
                else "list every item that can be shown, with its final probability"
            )
        ),
    )
