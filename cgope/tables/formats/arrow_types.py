"""Arrow's many layouts, reduced to those that all its functions take."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...runtime.validation import Ints

LISTS = pa.ListType, pa.LargeListType, pa.FixedSizeListType
LIST_VIEWS = pa.ListViewType, pa.LargeListViewType
SMALL_BYTES = 2**31 - 1  # all that 32-bit offsets can address
# In a type's name, at any depth. Arrow breaks a list of nothing but nulls when it casts one.
UNUSUAL = re.compile(r"_view\b|run_end_encoded|arrow\.json|list<\w*: null>")
WIDER = {
    pa.null(): pa.large_string(),
    pa.string(): pa.large_string(),
    pa.string_view(): pa.large_string(),
    pa.binary(): pa.large_binary(),
    pa.binary_view(): pa.large_binary(),
}


def is_text(kind: pa.DataType) -> bool:
    return pa.types.is_string(kind) or pa.types.is_large_string(kind)


def list_sizes(lists: pa.Array | pa.ChunkedArray) -> Ints:
    return np.asarray(pc.list_value_length(lists).fill_null(0)).astype(np.int64)


def with_entries(lists: pa.Array, entries: pa.Array) -> pa.Array:
    """Lists of the same sizes, which hold these instead."""
    offsets = np.append(0, list_sizes(lists).cumsum())
    return pa.LargeListArray.from_arrays(offsets, entries, mask=lists.is_null())


def filled_out(lists: pa.ChunkedArray, sizes: Ints) -> pa.ChunkedArray:
    """With so many nulls in the place of each empty or missing list."""
    own = list_sizes(lists)
    counts = np.where(own == 0, sizes, own)
    is_added = np.repeat(own == 0, counts)
    entries = pc.list_flatten(lists).take(pa.array((~is_added).cumsum() - 1, mask=is_added))
    offsets = np.append(0, counts.cumsum())
    return pa.chunked_array([pa.LargeListArray.from_arrays(offsets, entries.combine_chunks())])


def with_names(read: Mapping[str, Any], names: Sequence[str], rows: int) -> pa.Table:
    """A table with all these columns, of which those that were not read take no memory."""
    return pa.table([read.get(name, pa.nulls(rows)) for name in names], names)


def plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Without views or a JSON type, and such that any of its rows fit into one array."""
    size = sum(chunk.get_total_buffer_size() for chunk in column.chunks)
    if size <= SMALL_BYTES and not UNUSUAL.search(str(column.type)):
        return column
    return pa.chunked_array([_widened(one) for one in column.chunks or [pa.nulls(0, column.type)]])


def decimal_text(values: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Whole numbers as their digits, since warehouses store integers as DECIMAL(38,9)."""
    text = pc.replace_substring_regex(values.cast(pa.string()), r"\.0+$", "")
    return pc.replace_substring_regex(text, r"^0E.*", "0")


def _widened(values: pa.Array) -> pa.Array:
    kind = values.type
    if pa.types.is_dictionary(kind):
        return pa.DictionaryArray.from_arrays(values.indices, _widened(values.dictionary))
    if getattr(kind, "extension_name", None) == "arrow.json":
        return _widened(values.storage)
    if pa.types.is_run_end_encoded(kind):
        return _widened(pc.run_end_decode(values))
    if pa.types.is_map(kind):
        inner = (_widened(pa.nulls(0, one)).type for one in (kind.key_type, kind.item_type))
        return values.cast(pa.map_(*inner))
    if isinstance(kind, LISTS + LIST_VIEWS):
        return with_entries(values, _widened(values.flatten()))
    if pa.types.is_struct(kind) and kind.num_fields:
        fields, names = map(_widened, values.flatten()), [field.name for field in kind]
        return pa.StructArray.from_arrays(list(fields), names, mask=values.is_null())
    return values if isinstance(kind, pa.BaseExtensionType) else values.cast(WIDER.get(kind, kind))
