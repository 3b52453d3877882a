"""Tables and checkpoints on disk."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from cgope.writing import write_text


def write_csv(path: Path, frame: pd.DataFrame) -> None:
    write_text(path, frame.to_csv(index=False, lineterminator="\n"))


@dataclass(frozen=True)
class Checkpoints:
    """Finished work as JSON, under a name that is a hash of all it depends on."""

    folder: Path

    def load(self, name: str) -> Any | None:
        """None when the work is not there, or was cut short by a crash of the machine."""
        try:
            return json.loads((self.folder / f"{name}.json").read_bytes())
        except (FileNotFoundError, ValueError):
            return None

    def save(self, name: str, value: Any) -> None:
        write_text(self.folder / f"{name}.json", json.dumps(value))
