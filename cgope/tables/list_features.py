"""A column of lists as features: an embedding as it is, or tags as a flag for each."""

import re
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.batches import sorted_set
from ..runtime.validation import Floats, Ints
from .formats.arrow_types import list_sizes
from .formats.files import PART_VALUES
from .table import BadValues, Ids, Table

SAMPLED = 10_000  # entries, by which tags are told from an embedding


class Tags(NamedTuple):
    """Each entry's row and tag. They become a matrix once its size has been checked."""

    rows: Ints
    ids: Ids


def holds_tags(table: Table, column: str, lists: pa.ChunkedArray) -> bool:
    """Words are tags, and so are whole numbers in lists of varying length."""
    sizes = list_sizes(lists)
    some = lists[: int(np.searchsorted(sizes.cumsum(), SAMPLED)) + 1]
    entries = table.exploded({column: some}, [])
    if not len(entries):
        return True
    if pa.types.is_floating(entries.values(column).type):
        return False
    values, ids, failed = entries.parsed(column)
    numeric = np.append(~failed[:-1] | entries.looks_numeric(ids), True)
    if numeric[ids.codes].mean() <= 0.5:
        return True
    fractional = np.asarray(pc.match_substring_regex(ids.labels, r"[.,]|\d[eE]")) & numeric[:-1]
    if not np.ptp(sizes) or fractional.any():
        return False
    # An embedding of integers, of which some lists are faulty, repeats them or has negative ones.
    pairs = np.arange(len(some)).repeat(sizes[: len(some)]) * (len(values) + 1) + ids.codes
    return not (
        np.mean(sizes == sizes.max()) > 0.5
        and ((values < 0).any() or len(sorted_set(pairs)) < len(pairs))
    )


def joined_tags(labels: Collection[str]) -> str | None:
    """A label such as 'comedy,drama', if most that have several words share each with others."""
    words = {label: set(re.split(r"\s*[,;| ]\s*", label)) for label in labels}
    counts = Counter(word for own in words.values() for word in own)
    several = [label for label, own in words.items() if len(own) > 1]
    shared = [label for label in several if all(counts[word] > 1 for word in words[label])]
    return min(shared) if 2 * len(shared) > len(several) else None


def tags_of(table: Table, column: str, lists: pa.ChunkedArray) -> Tags:
    ids = table.exploded({column: lists}, []).ids(column).sorted()
    rows, given = np.arange(len(table)).repeat(list_sizes(lists)), ids.codes >= 0
    return Tags(rows[given], Ids(ids.codes[given], ids.labels))


def embedding_of(table: Table, column: str, lists: pa.ChunkedArray, fix: str) -> Floats:
    sizes = list_sizes(lists)
    width = int(np.bincount(sizes)[1:].argmax()) + 1
    if (odd := sizes != width).any():
        raise BadValues(
            f"{table.place(column, int(odd.argmax()))}: a list of {sizes[odd.argmax()]} values, "
            f"where others have {width}; an embedding needs one length throughout. {fix}",
            odd,
        )
    values, step = np.empty((len(table), width)), max(PART_VALUES // width, 1)
    for rows in np.split(np.arange(len(table)), range(step, len(table), step)):
        entries = table.exploded({column: lists[rows[0] : rows[-1] + 1]}, [], rows[0])
        values[rows] = entries.numbers(column, lenient=True).reshape(len(rows), -1)
    check_finite(table, column, np.asarray(~np.isfinite(values).all(axis=1)))
    return values


def check_finite(table: Table, column: str, bad: np.ndarray) -> None:
    if bad.any():
        place = table.place(column, int(bad.argmax()))
        raise BadValues(f"{place}: a feature must be a finite number; correct it", bad)
