"""From a job's records to its tables."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..environments import Truth
from ..fingerprint import versions
from ..plan.jobs import Job
from ..run.repetition import Cell, Record
from ..run.scheduler import TruthRequest
from .metrics import standard_error, summarise
from .results import FORMAT_VERSION, Results

# The truth's standard error is kept below this share of the smallest bias_se of its environment.
TRUTH_SHARE = 0.1
# It may simulate this many requests for each that the environment's largest cell drew.
TRUTH_BUDGET = 50


def truth_requests(job: Job, records: list[list[Record]]) -> list[TruthRequest]:
    """For each cell, how well its truth must be known. Cells of one environment share it."""
    errors: dict[str, list[float]] = {}
    events: dict[str, int] = {}
    for cell, rows in zip(job.cells, records, strict=True):
        for values in _values(cell, rows).values():
            error = standard_error(values[~np.isnan(values[:, 0]), 0])
            errors.setdefault(cell.truth_key, []).append(error)
        drawn = sum(row["diagnostics"]["events"] for row in rows)
        events[cell.truth_key] = max(events.get(cell.truth_key, 0), drawn)
    # An estimator that is constant has no Monte Carlo error to compare with.
    least = {
        key: min((e for e in found if e > 1e-12), default=np.inf) for key, found in errors.items()
    }
    return [
        (cell, float(TRUTH_SHARE * least[cell.truth_key]), TRUTH_BUDGET * events[cell.truth_key])
        for cell in job.cells
    ]


def tabulate(job: Job, records: list[list[Record]], truths: list[Truth]) -> Results:
    cells, estimates, measures, summary = [], [], [], []
    for number, (point, cell) in enumerate(zip(job.points, job.cells, strict=True)):
        rows, truth = records[number], truths[number]
        labels = point.keys | {"dataset": cell.environment.dataset}
        described = {"cell": number, "blocks": " ".join(point.blocks)}
        cells.append(labels | described | _facts(cell, rows, truth))
        measured = pd.DataFrame([row["measures"] for row in rows], dtype=float)
        for name in cell.measures:
            if not any(name in (column, column.partition(".")[0]) for column in measured):
                measured[name] = np.nan
        repetitions = point.keys | {"cell": number, "repetition": np.arange(len(rows))}
        measures.append(pd.DataFrame(repetitions).join(measured))
        for name, values in _values(cell, rows).items():
            row: dict[str, Any] = (
                labels | {"estimator": name} | summarise(values[:, 0], truth.value)
            )
            if name == "PIPS" and "bias_old" in measured:
                on_old = measured["bias_old"].mean()
                row |= {"bias_old": on_old, "bias_new": row["bias"] - on_old}
            if cell.learners and truth.logged:
                value = row["bias"] + truth.value
                row |= {"value": value, "relative_value": value / truth.logged}
                row["relative_value_se"] = row["bias_se"] / abs(truth.logged)
            summary.append(row)
            columns = {"estimator": name, "estimate": values[:, 0], "std_error": values[:, 1]}
            estimates.append(pd.DataFrame(repetitions | columns | {"truth": truth.value}))
    config = {"format_version": FORMAT_VERSION, "experiment": job.name, "overrides": job.overrides}
    config |= {key: job.config[key] for key in job.config if key not in ("output_dir", "runner")}
    config["warnings"] = list(_warnings(job, records, truths))
    config["versions"] = versions()
    tables = pd.DataFrame(cells), pd.concat(estimates), pd.DataFrame(summary)
    return Results(config, *tables, pd.concat(measures) if job.config["measures"] else None)


def _facts(cell: Cell, rows: list[Record], truth: Truth) -> dict[str, float]:
    facts = {"truth": truth.value, "truth_se": truth.std_error}
    if truth.logged is not None:
        facts["logged_truth"] = truth.logged
    for name, values in pd.DataFrame([row["diagnostics"] for row in rows]).items():
        facts |= {name: values.mean(), f"{name}_se": standard_error(values.to_numpy())}
    return facts | {"resampled": cell.environment.resampled}


def _warnings(job: Job, records: list[list[Record]], truths: list[Truth]) -> Iterator[str]:
    skipped = Counter(pair for rows in records for row in rows for pair in row["skipped"].items())
    for (name, reason), count in skipped.items():
        yield (
            f"{name} has no value in {count} repetitions, because {reason}. The repetitions column "
            "counts the rest."
        )
    yield from sorted({text for rows in records for row in rows for text in row["warnings"]})
    pairs = zip(truths, truth_requests(job, records), strict=True)
    if any(t.std_error >= goal and not cell.environment.resampled for t, (cell, goal, _) in pairs):
        yield (
            "a true value is less exact than a tenth of the Monte Carlo error; cells.csv has its "
            "truth_se. Raise environment.truth_requests to improve it."
        )


def _values(cell: Cell, rows: list[Record]) -> dict[str, np.ndarray]:
    """Per estimator, (repetitions, 2): the estimate and its standard error, NaN where absent."""
    return {
        name: np.array([row["estimates"].get(name, [None, None]) for row in rows], dtype=float)
        for name in cell.names
    }
