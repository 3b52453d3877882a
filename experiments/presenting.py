"""Everything that is derived from an experiment's tables."""

from pathlib import Path

from .analysis.choices import choices_table
from .analysis.results import Results
from .analysis.series import series_of
from .analysis.typesetting import typeset
from .calibration.scoring import settings_table
from .figures import draw
from .run.checkpoints import write_csv


def present(folder: Path) -> None:
    results = Results.read(folder)
    draw(results, folder)
    if results.config["table"]["metrics"]:
        typeset(results, folder)
    if results.config["figure"]["kind"] == "choices":
        write_csv(folder / "choices.csv", choices_table(series_of(results)))
    if results.config["figure"]["kind"] == "calibration":
        write_csv(folder / "settings.csv", settings_table(results))
