"""One file, given to the reader of its format."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from ...runtime.validation import InputError
from .delimited import BLOCK_BYTES, HEAD_BYTES, read_csv
from .feather import FILE_MAGIC, STREAM_MAGIC, read_feather
from .frames import slices
from .json_lines import read_json_lines
from .parquet import PARQUET_MAGIC, read_parquet
from .selection import Selection

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}
JSON_SUFFIXES = {".jsonl", ".ndjson", ".json"}
BINARY = PARQUET_MAGIC, FILE_MAGIC, STREAM_MAGIC
BINARY_SUFFIXES = {".parquet", ".feather", ".arrow"}
UNREAD_SUFFIXES = {".xlsx", ".xls", ".ods", ".zip", ".xz", ".snappy", ".deflate", ".pkl", ".pickle"}
UNREAD_MAGIC = {
    "ORC": rb"ORC[^\0]*\0",  # and not a header that starts with ORCID
    "Avro": rb"Obj\x01",
    "Feather version 1": rb"FEA1[^\0]*\0",
    "SQLite": rb"SQLite format 3\0",
    "DuckDB": rb"(?s).{8}DUCK.\0",
    "NumPy": rb"\x93NUMPY",
}
NOT_UTF8 = "it is not UTF-8 text; save it as CSV UTF-8, Parquet or JSON Lines"


def is_json(path: str | Path) -> bool:
    return bool(JSON_SUFFIXES & {suffix.lower() for suffix in Path(path).suffixes[-2:]})


def read_file(path: Path, label: str, selection: Selection, size: int | None) -> Iterator[pa.Table]:
    """At least one part, of about `size` values a column."""
    if not path.exists():
        raise InputError(f"{label}: no such file; check the path")
    if not path.is_file():
        raise InputError(f"{label} is a pipe or a device; save the table to a file")
    try:
        yield from _by_format(path, label, selection, size)
    except UnicodeDecodeError:
        raise InputError(f"{label}: {NOT_UTF8}") from None
    except (OSError, pa.ArrowException, csv.Error) as error:
        reason = NOT_UTF8 if "UTF8" in str(error) else f"it cannot be read: {error}"
        if "straddl" in str(error):
            reason = (
                f"a row has over {BLOCK_BYTES // 2**20} MB, which is the limit, or a quote is not "
                "closed; use Parquet"
            )
        row = re.search(r"Row #(\d+)", str(error))
        raise InputError(f"{label}{f', row {row[1]}' if row else ''}: {reason}") from None


def _by_format(
    path: Path, label: str, selection: Selection, size: int | None
) -> Iterator[pa.Table]:
    head, compression = _head(path, None), None
    if not head and path.suffix.lower() in BINARY_SUFFIXES:  # which always have a schema
        raise InputError(f"{label} is empty, with 0 bytes; check that its job has finished")
    if not head.startswith(BINARY):  # pandas compresses x.parquet.gz within, and not as a whole
        if path.suffix.lower() in UNREAD_SUFFIXES:
            raise _unread(label, path.suffix.lower())
        if compression := COMPRESSIONS.get(path.suffix.lower()):
            head = _head(path, compression)
    for name, magic in UNREAD_MAGIC.items():
        if re.match(magic, head):
            raise _unread(label, name)
    # Arrow reads ahead on a thread of its own, so the stream is closed when Arrow lets it go.
    stream = pa.input_stream(str(path), compression)
    if compression and head.startswith(BINARY):
        stream = pa.BufferReader(stream.read())
    if head.startswith(PARQUET_MAGIC):
        yield from read_parquet(stream, selection, size)
    elif head.startswith(BINARY):
        for table in read_feather(stream, head, selection):
            yield from slices(table, size)
    elif is_json(path) or head.startswith(b'{"'):
        yield from read_json_lines(stream, label, selection, size)
    else:
        yield from read_csv(stream, head, label, selection.known)


def _head(path: Path, compression: str | None) -> bytes:
    with pa.input_stream(str(path), compression) as stream:
        return stream.read(HEAD_BYTES)


def _unread(label: str, kind: str) -> InputError:
    return InputError(
        f"{label}: {kind} files are not read; use CSV, Parquet, Feather or JSON Lines, plain or as "
        f"{', '.join(COMPRESSIONS)}, or in Python pass a data frame"
    )
