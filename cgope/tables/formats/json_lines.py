"""JSON Lines files, with their numbers read as text."""

import io
import json
from collections.abc import Collection, Iterator
from typing import Any

import pyarrow as pa

from ...runtime.validation import InputError
from ..naming import normal
from .frames import from_memory

CHARACTERS = 16  # for each value of a part's size


def read_json_lines(
    stream: pa.NativeFile, label: str, expected: Collection[str], size: int | None
) -> Iterator[pa.Table]:
    """The first part settles the columns."""
    columns: dict[str, list[Any]] = {}
    rows = length = 0
    settled, roles = False, set(map(normal, expected))

    def part() -> pa.Table:
        return from_memory({k: v + [None] * (rows - len(v)) for k, v in columns.items()}, label)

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
            if name in columns or not settled:
                column = columns.setdefault(name, [])
                column += [None] * (rows - len(column)) + [value]
            elif normal(name) in roles:
                raise InputError(
                    f"{label}: the key {name!r} first appears in line {number}; give it throughout"
                )
        rows, length = rows + 1, length + len(line)
        if size and length > CHARACTERS * size:
            yield part()
            columns, rows, length, settled = {name: [] for name in columns}, 0, 0, True
    yield part()
