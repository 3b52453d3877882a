"""A table to a file, in the format that its name ends in."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from ...runtime.validation import InputError
from ...runtime.writing import atomically
from .files import COMPRESSIONS, JSON_SUFFIXES
from .frames import as_text

SEPARATORS = {".csv": ",", ".tsv": "\t"}
FORMULA = r"^([=@]|[+-].*[(|!])"
ROWS_AT_ONCE = 2**16


def format_of(path: Path) -> tuple[str, str | None]:
    """The suffix that names the format, and the compression."""
    compression = COMPRESSIONS.get(path.suffix.lower())
    suffix = (path.with_suffix("") if compression else path).suffix.lower()
    if suffix not in {*SEPARATORS, *JSON_SUFFIXES} and (suffix != ".parquet" or compression):
        raise InputError(
            f"{path} must end in .parquet, or in .csv, .tsv or .jsonl with perhaps one of "
            f"{', '.join(COMPRESSIONS)}"
        )
    return suffix, compression


def save(table: pa.Table, path: Path, decimal: str = ".") -> int:
    """Return how many CSV cells got a leading space, so that no spreadsheet runs them."""
    (suffix, compression), guarded = format_of(path), 0
    with atomically(path) as scratch, pa.output_stream(str(scratch), compression) as stream:
        if suffix == ".parquet":
            pyarrow.parquet.write_table(table, stream)
        elif suffix in JSON_SUFFIXES:
            for batch in table.to_batches(ROWS_AT_ONCE):
                lines = (json.dumps(row, default=str) + "\n" for row in batch.to_pylist())
                stream.write("".join(lines).encode())
        else:
            columns = [_for_csv(column, decimal) for column in table.columns]
            guarded = sum(count for _, count in columns)
            flat = pa.table([column for column, _ in columns], table.column_names)
            pyarrow.csv.write_csv(
                flat, stream, pyarrow.csv.WriteOptions(delimiter=SEPARATORS[suffix])
            )
    return guarded


def _for_csv(column: pa.ChunkedArray, decimal: str) -> tuple[pa.ChunkedArray | pa.Array, int]:
    kind = column.type
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return pc.replace_substring(
            column.cast(pa.string()), ".", ","
        ) if decimal == "," else column, 0
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind) or pa.types.is_temporal(kind):
        return column, 0
    text = column if pa.types.is_string(kind) else as_text(column.to_pylist())
    count = pc.sum(pc.match_substring_regex(text, FORMULA), min_count=0).as_py()
    return pc.replace_substring_regex(text, FORMULA, r" \1") if count else text, count
