"""Files that appear whole or not at all, and the checkpoints kept in them."""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """Yield a scratch path to write, then move it into place."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomically(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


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
