"""claims.csv, REPRODUCTION.md and CALIBRATION.md, from whichever tables lie in a folder."""

import os
from dataclasses import replace
from pathlib import Path

import pandas as pd

from cgope.runtime.writing import write_text

from ..analysis.results import Results, find, write_csv
from ..analysis.series import Series, series_of
from ..calibration.page import page
from . import potec, real_data, synthetic
from .report import Entry, Study, report
from .verdicts import judge

CLAIMS = [*synthetic.CLAIMS, *real_data.CLAIMS, *potec.CLAIMS]


def write_ledger(root: Path, subfolder: str = "") -> Path:
    """Write the files, and return the report's path. `subfolder` picks one job of a -m run.

    Other output folders inside `root`, such as those of data that is not shipped, are included.
    """
    folder = root / subfolder
    found, calibrations = [], []
    for path in find(root):
        results = Results.read(path)
        if not path.match(str(Path(results.name, subfolder))):
            continue
        link = Path(os.path.relpath(path, folder)).as_posix()
        if results.config["figure"]["kind"] in ("calibration", "swaps"):
            calibrations.append((results, path, link))
        else:
            found.append((path, results))
    if calibrations:
        write_text(folder / "CALIBRATION.md", page(calibrations))
        if not found:
            return folder / "CALIBRATION.md"
    order = list(dict.fromkeys([*(claim.experiment for claim in synthetic.CLAIMS), "worlds"]))
    found.sort(
        key=lambda pair: (
            bool(pair[1].config.get("learners")),
            len(pair[0].parts),
            pair[1].name not in order,
            pair[1].name == "generators",
        )
    )
    by_model = _by_model([results for _, results in found])
    studies, rows = [], []
    for path, results in found:
        series, entries = series_of(results), []
        data = "; ".join(results.cells["dataset"].unique())
        for claim in (claim for claim in CLAIMS if claim.experiment == results.name):
            judgement = judge(claim, series, results.config["warnings"])
            source = claim.source if data == "synthetic" else f"{claim.source}, on {data}"
            rows.append((claim.text, source, judgement.verdict, judgement.evidence))
            models = by_model if claim.depends_on_model else {}
            judged = {name: judge(claim, curves) for name, curves in models.items()}
            entries.append(Entry(len(rows), claim.text, source, judgement, judged))
        link = Path(os.path.relpath(path, folder)).as_posix()
        studies.append(Study(results, data, series, link, entries))
    table = pd.DataFrame(rows, columns=["claim", "source", "verdict", "evidence"])
    write_csv(folder / "claims.csv", table)
    write_text(folder / "REPRODUCTION.md", report(studies))
    return folder / "REPRODUCTION.md"


def _by_model(everything: list[Results]) -> dict[str, list[Series]]:
    """The curves of the reward_models study, a set per model."""
    study = next((results for results in everything if results.name == "reward_models"), None)
    found: dict[str, list[Series]] = {}
    for series in series_of(study) if study else ():
        fixed = dict(series.fixed)
        found.setdefault(fixed.pop("reward_model"), []).append(replace(series, fixed=fixed))
    return found
