"""CSV, Parquet and JSON Lines files and data frames, read into Arrow.

Text formats are read as text throughout, so that no id is retyped or rounded.
"""

import csv
import glob
import io
import json
import os
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from ..checks import InputError
from .delimited import HEAD_BYTES, read_csv
from .naming import normal

# A path or a glob, a data frame, an Arrow table, or a mapping from column names to arrays.
Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame | pa.Table | Mapping[str, Any]

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}
JSON_SUFFIXES = {".jsonl", ".ndjson", ".json"}
NOT_UTF8 = "it is not UTF-8 text; save it as CSV UTF-8, Parquet or JSON Lines"


def is_index(name: str) -> bool:
    """Whether this is the unnamed row index that pandas saves."""
    return bool(re.fullmatch(r"|unnamed:_[\d.]+|_index_level_\d+_", normal(name)))


def load(source: Source, label: str, expected: Collection[str]) -> pa.Table:
    """The whole table. `expected` names columns by which a CSV file's header is recognised."""
    if not isinstance(source, str | os.PathLike):
        return _cleaned(_from_memory(source, label), label)
    pattern = str(Path(source).expanduser())
    matches = [pattern] if Path(pattern).exists() else glob.glob(pattern, recursive=True)  # noqa: PTH207
    if not matches:
        raise InputError(f"{label}: no such file; check the path")
    parts = []
    for name in sorted(matches):
        where = label if len(matches) == 1 else f"{label}, file {name}"
        parts.append(_cleaned(_from_file(Path(name), where, expected), where))
        if sorted(map(normal, parts[-1].column_names)) != sorted(
            map(normal, parts[0].column_names)
        ):
            raise InputError(
                f"{where}: its columns ({', '.join(parts[-1].column_names)}) differ from the first "
                f"file's ({', '.join(parts[0].column_names)}); narrow the pattern"
            )
    return _stacked(parts)


def _stacked(parts: list[pa.Table]) -> pa.Table:
    """One table. A column whose type differs between the files becomes text."""
    columns = {}
    for name in parts[0].column_names:
        pieces = [
            part.column([normal(own) for own in part.column_names].index(normal(name)))
            for part in parts
        ]
        pieces = [piece for piece in pieces if len(piece)] or pieces[:1]
        if len({piece.type for piece in pieces}) > 1:
            pieces = [pa.chunked_array([as_text(piece.to_pylist())]) for piece in pieces]
        columns[name] = pa.chunked_array([c for one in pieces for c in one.chunks], pieces[0].type)
    return pa.table(columns)


def _cleaned(table: pa.Table, label: str) -> pa.Table:
    names = [name.strip() for name in table.column_names]
    kept = [number for number, name in enumerate(names) if not is_index(name)]
    seen: dict[str, int] = {}
    for number in kept:
        if seen.setdefault(normal(names[number]), number) != number:
            raise InputError(f"{label}: two columns are named {names[number]!r}; rename one")
    return table.rename_columns(names).select(kept)


def _from_memory(source: Any, label: str) -> pa.Table:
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


def _from_file(path: Path, label: str, expected: Collection[str]) -> pa.Table:
    if path.is_dir():
        raise InputError(
            f"{label} is a folder; give a file, or a pattern such as '{path}/*.parquet'"
        )
    if not path.is_file():
        raise InputError(f"{label} is a pipe or a device; save the table to a file")
    suffixes = [suffix.lower() for suffix in path.suffixes] or [""]
    if suffixes[-1] in (".xlsx", ".xls", ".ods", ".zip", ".xz"):
        raise InputError(
            f"{label}: {suffixes[-1]} files are not read; use CSV, Parquet or JSON Lines, "
            f"plain or as {', '.join(COMPRESSIONS)}"
        )
    compression = COMPRESSIONS.get(suffixes[-1])
    try:
        with pa.input_stream(str(path), compression) as stream:
            head = stream.read(HEAD_BYTES)
        with pa.input_stream(str(path), compression) as stream:
            if head.startswith(b"PAR1"):
                file = pa.BufferReader(stream.read()) if compression else stream
                return _with_range_index(pyarrow.parquet.ParquetFile(file).read())
            if JSON_SUFFIXES & set(suffixes[-2:]) or head.startswith(b'{"'):
                return _json_lines(stream, label)
            return read_csv(stream, head, label, expected)
    except UnicodeDecodeError:
        raise InputError(f"{label}: {NOT_UTF8}") from None
    except (OSError, pa.ArrowException, csv.Error) as error:
        reason = NOT_UTF8 if "UTF8" in str(error) else f"it cannot be read: {error}"
        raise InputError(f"{label}: {reason}") from None


def _with_range_index(table: pa.Table) -> pa.Table:
    """pandas keeps a named index of consecutive integers in the file's metadata alone."""
    for index in (table.schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict) and index["name"] and index["name"] not in table.column_names:
            values = range(index["start"], index["stop"], index["step"])
            table = table.append_column(str(index["name"]), pa.array(values, pa.int64()))
    return table


def _json_lines(stream: pa.NativeFile, label: str) -> pa.Table:
    columns: dict[str, list[Any]] = {}
    rows = 0
    for number, line in enumerate(io.TextIOWrapper(stream, "utf-8-sig"), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line, parse_int=str, parse_float=str, parse_constant=str)
        except ValueError:
            record = None
        if not isinstance(record, dict):
            raise InputError(f"{label}: line {number} is no JSON object; write one object a line")
        for name, value in record.items():
            column = columns.setdefault(name, [])
            column += [None] * (rows - len(column)) + [value]
        rows += 1
    padded = {name: column + [None] * (rows - len(column)) for name, column in columns.items()}
    return _from_memory(padded, label)
