"""Dates and times as text, as ISO 8601 and warehouses write them."""

from collections.abc import Collection

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..runtime.validation import Floats, InputError
from .table import MISSING, BadValues, Ids, Table

DATE = r"^\d{4}[-/]\d\d[-/]\d\d"
TIME = DATE + r"[T ]\d\d:\d\d"
# The time, perhaps with an offset, and then perhaps the name of its zone.
ZONED = r"^(?P<time>.*?\d)(?: ?\[?(?P<zone>[A-Za-z][A-Za-z_]*(?:/[\w+\-/]+)?)\]?)?$"
OFFSET = r":\d\d(?:\.\d+)? ?[+-]\d\d(?::?\d\d)?$"
LOCAL_DATE = r"^(\d\d?[-/ ](\d\d?|\pL{3,9})[-/ ]|\pL{3,9}\.? \d\d?,? )(\d\d|\d{4})([T, ]|$)"
UTC = ("", "Z", "UTC", "GMT")


def times_of(table: Table, column: str, ids: Ids) -> Floats | None:
    """In seconds, NaN where one is missing; or None if the column holds something else."""
    lower = pc.utf8_lower(ids.labels)
    missing = np.asarray(pc.or_(pc.is_in(lower, MISSING), pc.equal(lower, "nat")))
    dated = np.asarray(pc.match_substring_regex(ids.labels, f"{DATE}$|{TIME}"))
    if not dated.any():
        return None
    seconds = np.full(len(dated) + 1, np.nan)
    seconds[:-1][dated] = _seconds(ids.labels.filter(dated), table, column)
    stray = np.append(np.isnan(seconds[:-1]) & ~missing, False)[ids.codes]
    if not stray.any():
        return seconds[ids.codes]
    # A few dates among other words are categories, which times of day cannot be meant as.
    timed = np.append(pc.match_substring_regex(ids.labels, TIME), False) & ~np.isnan(seconds)
    if timed[ids.codes].sum() <= stray.sum():
        return None
    row = int(stray.argmax())
    raise BadValues(
        f"{table.place(column, row)}: {ids.label(row)[:60]!r} is not a time, as the other values "
        f"are; correct it or leave it empty. If they are categories, pass --categorical {column}",
        stray,
    )


def are_local_dates(labels: Collection[str]) -> bool:
    """Such as 01/02/2026, whose day and month cannot be told apart."""
    texts = pa.array(list(labels), pa.string())
    return bool(pc.all(pc.match_substring_regex(texts, LOCAL_DATE)).as_py())


def _seconds(texts: pa.Array, table: Table, column: str) -> Floats:
    """Since 1970."""
    parts = pc.extract_regex(texts, ZONED)
    clock, zones = (one.to_pandas() for one in parts.flatten())
    zones = zones.fillna("").mask(clock.str.contains(OFFSET, na=False), "")
    if zones.isin(["AM", "PM", "am", "pm"]).any():
        return np.full(len(texts), np.nan)
    times = pd.to_datetime(clock, utc=True, format="ISO8601", errors="coerce")
    names = sorted(set(zones.mask(zones.isin(UTC), "UTC")))
    for name in sorted(set(names) - {"UTC"}):
        own = (zones == name).to_numpy()
        try:
            if "/" in name:
                local = times[own].dt.tz_localize(None)
                early = np.ones(len(local), bool)  # of an hour that is repeated
                times[own] = local.dt.tz_localize(name, early, "shift_forward").dt.tz_convert("UTC")
            elif len(names) > 1:  # One abbreviation throughout would shift all times alike.
                raise KeyError(name)
        except (KeyError, ValueError):
            text = texts[own.argmax()].as_py()
            raise InputError(
                f"{table.label}, column {column!r}: the time zone of {text!r} is unknown or "
                "ambiguous; write the times in UTC, or with offsets such as +01:00"
            ) from None
    return (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()
