"""claims.csv and REPRODUCTION.md, from whichever tables lie in an output folder."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from ..results import Results
from ..series import Series, series_of
from ..storage import write_text
from . import synthetic
from .report import Entry, Study, report
from .verdicts import judge


def write_ledger(root: Path, subfolder: str = "") -> Path:
    """Write both files, and return the report's path. `subfolder` picks one job of a -m run."""
    folder = root / subfolder
    studies = {}
    for summary in sorted(root.glob("*/")):
        if (summary / subfolder / "summary.csv").exists():
            results = Results.read(summary / subfolder)
            link = Path("..", summary.name, subfolder) if subfolder else Path(summary.name)
            studies[results.name] = Study(results, series_of(results), link.as_posix())
    by_model = _by_model(studies)
    entries = [
        Entry(
            claim,
            judge(claim, studies[claim.experiment].series),
            {
                name: judge(claim, series)
                for name, series in by_model.items()
                if claim.depends_on_model
            },
        )
        for claim in synthetic.CLAIMS
        if claim.experiment in studies
    ]
    rows = [
        (e.claim.text, e.claim.source, e.judgement.verdict, e.judgement.evidence) for e in entries
    ]
    table = pd.DataFrame(rows, columns=["claim", "source", "verdict", "evidence"])
    write_text(folder / "claims.csv", table.to_csv(index=False, lineterminator="\n"))
    write_text(folder / "REPRODUCTION.md", report(entries, studies))
    return folder / "REPRODUCTION.md"


def _by_model(studies: dict[str, Study]) -> dict[str, list[Series]]:
    """The curves of the reward_models study, a set per model."""
    found: dict[str, list[Series]] = {}
    for series in studies["reward_models"].series if "reward_models" in studies else ():
        fixed = dict(series.fixed)
        found.setdefault(fixed.pop("reward_model"), []).append(replace(series, fixed=fixed))
    return found
