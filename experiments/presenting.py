"""Everything that is derived from an experiment's tables."""

from pathlib import Path
from typing import Any

from .analysis.choices import choices_table
from .analysis.results import Results, write_csv
from .analysis.series import series_of
from .analysis.typesetting import check_table, typeset
from .calibration.scoring import settings_table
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
