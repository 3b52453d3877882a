"""Everything that is derived from an experiment's tables."""

from pathlib import Path
from typing import Any

from cgope import InputError

from .analysis.choices import choices_table
from .analysis.results import Results, find, write_csv
from .analysis.series import series_of
from .analysis.typesetting import check_table, typeset
from .calibration.scoring import settings_table
from .claims.ledger import write_ledger
from .figures import check_figure, draw


def check_presentation(config: dict[str, Any]) -> None:
    """Before a run, so that none ends in tables that cannot be shown."""
    check_figure(config)
    check_table(config)


def present(folder: Path) -> None:
    results = Results.read(folder)
    draw(results, folder)
    if results.config["table"]["metrics"]:
        typeset(results, folder)
    if results.config["figure"]["kind"] == "choices":
        write_csv(folder / "choices.csv", choices_table(series_of(results)))
    if results.config["figure"]["kind"] == "calibration":
        write_csv(folder / "settings.csv", settings_table(results))


def redraw(root: Path) -> None:
    """Redo the figures, typeset tables and verdicts at or below a folder, from its tables alone."""
    if not (folders := find(root)):
        raise InputError(f"there is no summary.csv in or below {root}")
    for folder in folders:
        present(folder)
        print(f"Drew {folder}")
    pages = (page for name in ("claims.csv", "CALIBRATION.md") for page in root.rglob(name))
    for folder in dict.fromkeys(page.parent for page in pages):
        if find(folder):
            print(f"Wrote {write_ledger(folder)}")
        elif any(one.name == folder.name for one in folders):  # one job of a -m run
            print(f"Wrote {write_ledger(folder.parent, folder.name)}")
