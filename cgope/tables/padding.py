"""Rows of the events that only fill the empty slots of a short slate."""

import numpy as np
import pandas as pd
import pyarrow as pa

from .options import Roles
from .table import Table

PADDING = pa.array(["-1"])
MIN_DOUBLED = 20  # requests in which any other id must fill several slots


def without_padding(table: Table, roles: Roles) -> Table:
    """The filler never earns a reward. It is -1, or else repeats at the end of its requests."""
    if not {"request_id", "position"} <= roles.found.keys():
        return table
    items = table.ids(roles.found["item_id"])
    rewards = np.nan_to_num(table.numbers_or_nan(roles.found["reward"]))
    codes, size = items.codes + 1, len(items.labels) + 1
    unpaid = np.bincount(codes, minlength=size) * (np.bincount(codes, rewards > 0, size) == 0)
    rows = (items.among(PADDING) == 0) & (unpaid[codes] > 0)
    if unpaid.any() and _fills_the_ends(table, roles, commonest := codes == unpaid.argmax()):
        rows |= commonest
    return table.take(np.flatnonzero(~rows)) if rows.any() and not rows.all() else table


def _fills_the_ends(table: Table, roles: Roles, rows: np.ndarray) -> bool:
    requests = table.ids(roles.found["request_id"]).codes
    if pd.Series(requests[rows]).value_counts().gt(1).sum() < MIN_DOUBLED:
        return False
    positions = pd.Series(table.numbers_or_nan(roles.found["position"]))
    last_item = positions.mask(rows, -np.inf).groupby(requests).transform("max")
    return bool((positions > last_item)[rows].all())
