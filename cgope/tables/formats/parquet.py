"""Parquet files, whole or in parts, however large their row groups are."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from ..naming import normal


def read_parquet(
    stream: pa.NativeFile, size: int | None, wanted: Sequence[str] | None
) -> Iterator[pa.Table]:
    """At least one part. A list column has about `size` entries in each.

    Columns that are not `wanted` are left empty.
    """
    file = pyarrow.parquet.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
    facts, keep = file.metadata, {normal(name) for name in wanted or ()}
    if size is None or not facts.num_rows:
        tables = iter([file.read()])
    else:
        groups = [facts.row_group(number) for number in range(facts.num_row_groups)]
        per_row = max(
            group.column(number).num_values / max(group.num_rows, 1)
            for group in groups
            for number in range(facts.num_columns)
        )
        columns = [name for name in file.schema_arrow.names if not keep or normal(name) in keep]
        batches = file.iter_batches(max(int(size / per_row), 1), columns=columns)
        tables = map(pa.table, batches)
    # pandas keeps a named index of consecutive integers in the file's metadata alone.
    indexes = [
        index
        for index in (file.schema_arrow.pandas_metadata or {}).get("index_columns", ())
        if isinstance(index, dict)
        and index["name"]
        and index["name"] not in file.schema_arrow.names
    ]
    done = 0
    for table in tables:
        rows, done = done + np.arange(len(table)), done + len(table)
        for index in indexes:
            table = table.append_column(str(index["name"]), [index["start"] + index["step"] * rows])
        for name in file.schema_arrow.names:
            if name not in table.column_names:
                table = table.append_column(name, pa.nulls(len(table)))
        yield table
