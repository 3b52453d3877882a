"""Which of a table's columns are read."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pyarrow as pa

from ..naming import normal


@dataclass(frozen=True)
class Selection:
    """A reader may leave a column that is not in it empty, but keeps its name."""

    named: Collection[str] = ()  # perhaps with dots, for nested fields
    every: bool = False  # the table's other columns too
    elsewhere: Collection[str] = ()  # those that the table has in other partitions

    def __contains__(self, column: str) -> bool:
        return self.every or self.names(column)

    def names(self, column: str) -> bool:
        """Whether this column, or a field of it, is asked for by name."""
        return normal(column) in self._roots

    @cached_property
    def _roots(self) -> set[str]:
        return {root for name in self.named for root in roots(name)}


def roots(name: str) -> list[str]:
    """The normal names of the columns that could hold it: user and user.age, for the latter."""
    path = name.split(".")
    return [normal(".".join(path[: n + 1])) for n in range(len(path))]


def with_names(read: Mapping[str, Any], names: Sequence[str], rows: int) -> pa.Table:
    """A table with all these columns, of which those that were not read take no memory."""
    return pa.table([read.get(name, pa.nulls(rows)) for name in names], names)
