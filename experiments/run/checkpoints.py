"""Checkpoints on disk."""

import json
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cgope.runtime.writing import write_text


@dataclass(frozen=True)
class Checkpoints:
    """Finished work as JSON with a checksum, under a name that is a hash of all it depends on."""

    folder: Path

    def load(self, name: str) -> Any | None:
        """None when the work is not there, or is damaged, as by a crash of the machine."""
        try:
            saved = json.loads((self.folder / f"{name}.json").read_bytes())
            return saved["value"] if saved["crc32"] == _checksum(saved["value"]) else None
        except (FileNotFoundError, LookupError, TypeError, ValueError):
            return None

    def save(self, name: str, value: Any) -> None:
        saved = {"crc32": _checksum(value), "value": value}
        write_text(self.folder / f"{name}.json", json.dumps(saved))


def _checksum(value: Any) -> int:
    return zlib.crc32(json.dumps(value).encode())
