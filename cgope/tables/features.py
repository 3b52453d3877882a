"""Columns as a feature matrix: numbers min-max scaled, text one-hot, lists as they are."""

from collections.abc import Collection, Sequence
from enum import Enum
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from ..runtime.validation import Floats, InputError, Ints
from .formats.files import PART_VALUES
from .table import Ids, Table, list_sizes

ISO_DATE = r"^\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?$"
MAX_FEATURES = 2_000
MAX_CELLS = 500_000_000


class Kind(Enum):
    """How a column is read. The values are the report's words."""

    NUMBER = "number"
    TIME = "time"
    CATEGORIES = "{size:,} categories"
    LIST = "list of {size} numbers"
    EMPTY = "empty"


class ColumnType(NamedTuple):
    kind: Kind
    size: int = 1  # of a list, or of the set of categories
    missing: int = 0

    def __str__(self) -> str:
        text = self.kind.value.format(size=self.size)
        return f"{text}, {self.missing:,} missing" if self.missing else text


class Features(NamedTuple):
    matrix: Floats
    types: dict[str, ColumnType]
    names: list[str]  # the table's column behind each of the matrix's


def descriptions(types: dict[str, dict[str, ColumnType]]) -> dict[str, dict[str, str]]:
    """Each table's column types, in words."""
    return {table: {name: str(one) for name, one in own.items()} for table, own in types.items()}


def encode(
    table: Table,
    columns: Sequence[str],
    rows: Ints,
    categorical: Collection[str] = (),
    fix: str = "Leave out the columns with the most values",
) -> Features:
    """The features of these rows. Other rows affect no type, scale or category.

    A missing number becomes its column's mean, flagged in a further column. Missing text is a
    category of its own.
    """
    table = table.take(rows)
    blocks, types, width, names = [np.empty((len(rows), 0))], {}, 0, list[str]()
    for column in columns:
        block, types[column] = _column(table, column, column in categorical, fix)
        width += int(block.max()) + 1 if block.ndim == 1 else block.shape[1]
        if width > MAX_FEATURES or width * len(rows) > MAX_CELLS:
            raise InputError(
                f"{table.label}: column {column!r} ({types[column]}) brings the features to "
                f"{width:,} for {len(rows):,} rows; the limits are {MAX_FEATURES:,} features and "
                f"{MAX_CELLS:,} values. {fix}"
            )
        blocks.append(block)
        names += [column] * (width - len(names))
    one_hot = [b[:, None] == np.arange(b.max() + 1) if b.ndim == 1 else b for b in blocks]
    alone = len(blocks) == 2 and blocks[1].ndim == 2  # such as an embedding, which is not copied
    return Features(blocks[1] if alone else np.hstack(one_hot, dtype=np.float64), types, names)


def min_max(values: Floats) -> Floats:
    """Each column on [0, 1]; a constant one is 0."""
    low, span = values.min(axis=0), np.ptp(values, axis=0)
    return (values - low) / np.where(span > 0, span, 1)


def _column(
    table: Table, column: str, categorical: bool, fix: str
) -> tuple[np.ndarray, ColumnType]:
    """A block of features, or a vector of category codes."""
    if not categorical and (lists := table.lists(column)) is not None:
        sizes = list_sizes(lists)
        if (odd := (sizes != np.median(sizes)) | (sizes == 0)).any():
            raise InputError(
                f"{table.place(column, int(odd.argmax()))}: a list of {sizes[odd.argmax()]} "
                f"values, where others have {np.median(sizes):.0f}; an embedding needs one length "
                f"throughout. {fix}"
            )
        values, step = np.empty((len(table), sizes[0])), max(PART_VALUES // sizes[0], 1)
        for rows in np.split(np.arange(len(table)), range(step, len(table), step)):
            entries = table.exploded({column: lists[rows[0] : rows[-1] + 1]}, [], rows[0])
            values[rows] = entries.numbers(column).reshape(len(rows), -1)
            check_finite(entries, column, ~np.isfinite(values[rows]))
        return values, ColumnType(Kind.LIST, int(sizes[0]))
    if not categorical and _holds_numbers(table, column):
        values, kind = table.numbers(column), Kind.NUMBER
        check_finite(table, column, np.isinf(values))
    else:
        ids = table.ids(column).sorted()  # so that the order of the rows cannot matter
        if categorical or (times := _times(ids)) is None:
            codes = np.where(ids.codes < 0, len(ids.labels), ids.codes)
            return codes, ColumnType(Kind.CATEGORIES, len(ids.labels), int((ids.codes < 0).sum()))
        values, kind = times, Kind.TIME
    absent = np.isnan(values)
    if absent.all():
        return np.empty((len(table), 0)), ColumnType(Kind.EMPTY)
    scaled = min_max(np.where(absent, values[~absent].mean(), values))
    block = np.column_stack([scaled, absent] if absent.any() else [scaled])
    return block, ColumnType(kind, missing=int(absent.sum()))


def _times(ids: Ids) -> Floats | None:
    """In seconds, if every value is an ISO 8601 date or time."""
    if not pc.all(pc.match_substring_regex(ids.labels, ISO_DATE)).as_py():
        return None
    times = pd.to_datetime(ids.labels.to_pandas(), utc=True, format="ISO8601", errors="coerce")
    if times.isna().any():
        return None
    return np.append((times - times.min()).dt.total_seconds(), np.nan)[ids.codes]


def _holds_numbers(table: Table, column: str) -> bool:
    """A column of numbers with some stray text is refused, since either reading could be meant."""
    if not table.is_text(column):
        return table.is_number(column)
    values, ids, failed = table.parsed(column)
    if not failed.any():
        return True
    numeric = ~np.isnan(values)
    numeric[:-1] |= table.looks_numeric(ids)
    if numeric[ids.codes].sum() <= (numeric | failed)[ids.codes].sum() / 2:
        return False
    row = int(failed[ids.codes].argmax())
    raise InputError(
        f"{table.not_a_number(column, row, ids.label(row))}. If its values are categories, pass "
        f"--categorical {column}"
    )


def check_finite(table: Table, column: str, bad: np.ndarray) -> None:
    if bad.any():
        place = table.place(column, int(bad.argmax()))
        raise InputError(f"{place}: a feature must be a finite number; correct it")
