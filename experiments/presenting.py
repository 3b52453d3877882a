"""Everything that is derived from an experiment's tables."""

from pathlib import Path

from .calibration.scoring import settings_table
from .choices import choices_table
from .figures import draw
from .results import Results
from .series import series_of
from .storage import write_csv
from .typesetting import typeset


def present(folder: Path) -> None:
    results = Results.read(folder)
    draw(results, folder)
    if results.config["table"]["metrics"]:
        typeset(results, folder)
    if results.config["figure"]["kind"] == "choices":
        write_csv(folder / "choices.csv", choices_table(series_of(results)))
    if results.config["figure"]["kind"] == "calibration":
        write_csv(folder / "settings.csv", settings_table(results))
