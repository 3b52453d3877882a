"""Tables that are in memory already."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...runtime.validation import InputError

LISTS = pa.ListType, pa.LargeListType, pa.FixedSizeListType


def from_memory(source: Any, label: str) -> pa.Table:
    if isinstance(source, pa.Table):
        return source
    if isinstance(source, pd.DataFrame):
        named = [name for name in source.index.names if name and name not in source.columns]
        source = source.reset_index(named) if named else source
    elif hasattr(source, "__arrow_c_stream__"):
        return pa.table(source)
    elif not isinstance(source, Mapping):
        raise InputError(f"{label} must be a path, a data frame or a dict of columns")
    names, columns = [], []
    for name, values in source.items():
        names.append(str(name))
        values = list(values) if getattr(values, "ndim", 1) == 2 else values
        try:
            columns.append(pa.array(values, from_pandas=True))
        except (pa.ArrowException, OverflowError):
            columns.append(as_text(values))
        except TypeError:
            raise InputError(f"{label}: column {name!r} must be a sequence") from None
    if len(sizes := {len(column) for column in columns}) > 1:
        raise InputError(f"{label}: the columns differ in length: {sorted(sizes)}")
    return pa.table(columns, names)


def as_text(values: Iterable[Any]) -> pa.Array:
    def text(value: Any) -> str | None:
        value = value.tolist() if hasattr(value, "tolist") else value
        if isinstance(value, list | tuple | dict):
            return json.dumps(value, default=str)
        if isinstance(value, bool):
            return str(value).lower()
        if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
            return str(int(value))  # pandas stores integers as floats beside a missing value
        return None if pd.isna(value) else str(value)

    return pa.array([text(value) for value in values], pa.string())


def slices(table: pa.Table, size: int | None) -> Iterator[pa.Table]:
    lengths = [
        pc.mean(pc.list_value_length(column)).as_py() or 1
        for column in table.columns
        if size and isinstance(column.type, LISTS)
    ]
    step = max(int(size / max([1, *lengths])) if size else len(table), 1)
    for start in range(0, max(len(table), 1), step):
        yield table.slice(start, step)
