"""The columns of `--source-ranks` and `--candidate-features`."""

from collections.abc import Sequence

import numpy as np

from ...runtime.validation import Floats, InputError
from ..options import InputOptions
from ..table import Table


def features_in(table: Table, options: InputOptions) -> dict[str, str]:
    """By the user's name, the columns that this table has."""
    names = *options.source_ranks, *options.candidate_features
    return {name: column for name in names if (column := table.find(name))}


def check_features(tables: Sequence[Table], options: InputOptions) -> None:
    """A table may lack a source that its system does not have, but some table must have it."""
    asked = {
        "--source-ranks": options.source_ranks,
        "--candidate-features": options.candidate_features,
    }
    for flag, names in asked.items():
        for name in names:
            if not any(table.find(name) for table in tables):
                tables[-1].require(name, f"No other candidate table has it either; correct {flag}")


def feature_values(table: Table, column: str, is_rank: bool) -> Floats:
    """NaN where there is none."""
    values = table.numbers(column)
    if (faulty := np.isinf(values) | (is_rank & (values < 1))).any():
        row = int(faulty.argmax())
        rule = "a source's ranks count from 1" if is_rank else "a feature must be finite"
        raise InputError(
            f"{table.place(column, row)} is {values[row]:g}, but {rule}; leave it empty where the "
            "candidate has none"
        )
    return values
