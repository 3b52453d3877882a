"""Join two candidate tables to the events and sort them by request and item, by one engine.

It prints the seconds and a checksum of the joined rows. Only cgope also checks the lists, codes
the item ids and keeps the result on disk.
"""

import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import duckdb
import numpy as np
import polars as pl

from cgope.tables.checked import read_partition
from cgope.tables.inputs import as_partition
from cgope.tables.options import InputOptions

TABLES = "logged.parquet", "target.parquet"


def with_cgope(folder: Path) -> Iterator[np.ndarray]:
    logged, target = (folder / name for name in TABLES)
    whole, options = as_partition(folder / "events.parquet", logged, {"t": target}, InputOptions())
    for lists in read_partition(whole, None, options, weighted=True).lists.values():
        column = lists.stored["probability"]
        for start in range(0, column.size, 2**20):
            yield column.read(start, min(start + 2**20, column.size))


def with_duckdb(folder: Path) -> Iterator[np.ndarray]:
    duckdb.execute("SET threads = ?", [pl.thread_pool_size()])
    for name in TABLES:
        table = duckdb.read_parquet(str(folder / name))
        events = duckdb.read_parquet(str(folder / "events.parquet"))
        joined = table.join(events, "request_id", how="semi")
        if str(table.select("item_id").types[0]).endswith("[]"):
            lists = "unnest(item_id) item_id, unnest(probability) probability"
            joined = joined.select(f"request_id, {lists}")
        for batch in joined.order("request_id, item_id").to_arrow_reader():
            yield batch["probability"].to_numpy()


def with_polars(folder: Path) -> Iterator[np.ndarray]:
    for name in TABLES:
        table = pl.scan_parquet(folder / name).select("request_id", "item_id", "probability")
        joined = table.join(pl.scan_parquet(folder / "events.parquet"), "request_id", how="semi")
        if table.collect_schema()["item_id"].is_nested():
            joined = joined.explode("item_id", "probability")
        found = joined.sort("request_id", "item_id").collect(engine="streaming")
        yield found["probability"].to_numpy()


if __name__ == "__main__":
    engine = {"cgope": with_cgope, "DuckDB": with_duckdb, "Polars": with_polars}[sys.argv[1]]
    start = time.perf_counter()
    total = sum(float(np.square(part).sum()) for part in engine(Path(sys.argv[2])))
    print(json.dumps([time.perf_counter() - start, total]))
