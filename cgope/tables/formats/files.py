"""A file, a glob or a data frame, read into Arrow whole or in parts.

Text formats are read as text throughout, so that no id is retyped or rounded.
"""

import csv
import glob
import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import pandas as pd
import pyarrow as pa

from ...runtime.validation import InputError
from ..naming import normal
from .delimited import HEAD_BYTES, read_csv
from .frames import as_text, from_memory, slices
from .json_lines import read_json_lines
from .parquet import read_parquet

# A path or a glob, a data frame, an Arrow table, or a mapping from column names to arrays.
Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame | pa.Table | Mapping[str, Any]

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}
JSON_SUFFIXES = {".jsonl", ".ndjson", ".json"}
PART_VALUES = 2**19  # in a column of a part
NOT_UTF8 = "it is not UTF-8 text; save it as CSV UTF-8, Parquet or JSON Lines"


def is_index(name: str) -> bool:
    """Whether this is the unnamed row index that pandas saves."""
    return bool(re.fullmatch(r"|unnamed:_[\d.]+|_index_level_\d+_", normal(name)))


class Piece(NamedTuple):
    data: pa.Table
    files: list[tuple[int, str]]  # of a glob: the row of `data` at which each starts, and its name


def load(source: Source, label: str, expected: Collection[str]) -> Piece:
    """The whole table. `expected` names columns by which a CSV file's header is recognised."""
    pieces = list(_pieces(source, label, expected, None))
    starts = accumulate((len(piece.data) for piece in pieces), initial=0)
    files = [
        (start, name) for start, one in zip(starts, pieces, strict=False) for _, name in one.files
    ]
    return Piece(_stacked([piece.data for piece in pieces]), files)


def first_part(source: Source, label: str, expected: Collection[str]) -> Piece:
    """The first that has rows, if any has."""
    for piece in _pieces(source, label, expected, PART_VALUES):
        if len(piece.data):
            break
    return piece


def parts(
    source: Source, label: str, expected: Collection[str], columns: Sequence[str]
) -> Iterator[Piece]:
    """These columns in parts of bounded size. A column's type may differ between them."""
    for data, files in _pieces(source, label, expected, PART_VALUES, columns):
        own = {normal(name): name for name in data.column_names}
        yield Piece(pa.table({name: data[own[normal(name)]] for name in columns}), files)


def _pieces(
    source: Source,
    label: str,
    expected: Collection[str],
    size: int | None,
    wanted: Sequence[str] | None = None,
) -> Iterator[Piece]:
    """At least one piece, of about `size` values a column. Columns not `wanted` may be empty."""
    if not isinstance(source, str | os.PathLike):
        for data in slices(_cleaned(from_memory(source, label), label), size):
            yield Piece(data, [])
        return
    pattern = str(Path(source).expanduser())
    matches = [pattern] if Path(pattern).exists() else glob.glob(pattern, recursive=True)  # noqa: PTH207
    if not matches:
        raise InputError(f"{label}: no such file; check the path")
    first = None
    for name in sorted(matches):
        where = label if len(matches) == 1 else f"{label}, file {name}"
        done = 0
        for piece in _from_file(Path(name), where, expected, size, wanted):
            if not (piece := _cleaned(piece, where)).num_columns:
                continue  # as a job without output writes
            first = piece.column_names if first is None else first
            if sorted(map(normal, piece.column_names)) != sorted(map(normal, first)):
                raise InputError(
                    f"{where}: its columns ({', '.join(piece.column_names)}) differ from the first "
                    f"file's ({', '.join(first)}); narrow the pattern"
                )
            yield Piece(piece, [(-done, name)] if len(matches) > 1 else [])
            done += len(piece)
    if first is None:
        yield Piece(pa.table({}), [])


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


def _from_file(
    path: Path,
    label: str,
    expected: Collection[str],
    size: int | None,
    wanted: Sequence[str] | None,
) -> Iterator[pa.Table]:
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
        # Arrow reads ahead on a thread of its own, so the stream is closed when Arrow lets it go.
        stream = pa.input_stream(str(path), compression)
        if head.startswith(b"PAR1"):
            file = pa.BufferReader(stream.read()) if compression else stream
            yield from read_parquet(file, size, wanted)
        elif JSON_SUFFIXES & set(suffixes[-2:]) or head.startswith(b'{"'):
            yield from read_json_lines(stream, label, expected, size)
        else:
            pieces = read_csv(stream, head, label, expected)
            yield from pieces if size else [pa.concat_tables(pieces)]
    except UnicodeDecodeError:
        raise InputError(f"{label}: {NOT_UTF8}") from None
    except (OSError, pa.ArrowException, csv.Error) as error:
        reason = NOT_UTF8 if "UTF8" in str(error) else f"it cannot be read: {error}"
        row = re.search(r"Row #(\d+)", str(error))
        raise InputError(f"{label}{f', row {row[1]}' if row else ''}: {reason}") from None
