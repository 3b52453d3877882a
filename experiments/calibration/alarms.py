"""How often the checks of the input fire on logs that are what they claim to be."""

from collections.abc import Iterator

import pandas as pd

from ..analysis.markup import markdown_table
from .runs import ALARM, share


def section(honest: dict[str, pd.DataFrame]) -> Iterator[str]:
    """From each study's honest runs."""
    studies = {
        name: runs.dropna(subset="false_alarm").assign(unit=name + runs["unit"])
        for name, runs in honest.items()
        if "false_alarm" in runs and len(runs)
    }
    if not studies:
        return
    yield "## False alarms"
    yield (
        "The share of honest runs in which any blocking check fired: a warning that the input is "
        "not what it claims, or not what was meant, which fails the gate. The aim is under 3%. "
        "Runs with too steep position weights or cascade clicks are not honest, and are left out. "
        "Each log has a time, and users where its requests recur, so that the checks of those run."
    )
    rows = [
        [name, f"{len(runs):,}", share(runs, "false_alarm"), _fired(runs)]
        for name, runs in ({"**All**": pd.concat(studies, ignore_index=True)} | studies).items()
    ]
    yield markdown_table(["Study", "Honest runs", "A check fired", "Which, in how many runs"], rows)


def _fired(runs: pd.DataFrame) -> str:
    counts = runs.filter(regex=f"^{ALARM}").sum().sort_values(ascending=False, kind="stable")
    return ", ".join(f"`{k.removeprefix(ALARM)}` {n:.0f}" for k, n in counts.items() if n) or "-"
