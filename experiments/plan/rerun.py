"""The command behind a saved config.yaml, and whether it still means the same."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf

from cgope import InputError

from .grid import Settings

OF_THE_RUN = ("format_version", "experiment", "overrides", "warnings", "versions", "title")


def saved_config(path: Path) -> Settings:
    """From a results folder, or from its config.yaml."""
    file = path / "config.yaml" if path.is_dir() else path
    try:
        saved: Any = OmegaConf.to_container(OmegaConf.load(file))
    except (OSError, RecursionError, ValueError, yaml.YAMLError) as error:
        raise InputError(f"--rerun cannot read {file}: {error}") from None
    if not (isinstance(saved, dict) and {"experiment", "overrides"} <= saved.keys()):
        raise InputError(f"--rerun needs the config.yaml of a results folder, and {file} is none")
    return saved


def saved_overrides(saved: Settings, everything: bool) -> list[str]:
    """The two commands differ in their default `per_world`, so the saved one may need saying."""
    texts = [f"experiment={saved['experiment']}", *saved["overrides"]]
    per_world = saved.get("per_world")
    if (per_world or everything) and not any(text.startswith("per_world=") for text in texts):
        texts.append(f"per_world={per_world or 'null'}")
    return texts


def check_unchanged(saved: Settings, config: Settings) -> None:
    settings = {key: value for key, value in saved.items() if key not in OF_THE_RUN}
    if changed := list(_differences(settings, config, "")):
        raise InputError(
            f"--rerun: its experiment no longer gives the saved {', '.join(changed[:5])}. Pass the "
            "same --config-dir as then, or set those keys as further overrides"
        )


def _differences(saved: Any, now: Any, key: str) -> Iterator[str]:
    """Keys that were added since do not count."""
    if isinstance(saved, dict) and isinstance(now, dict):
        for name, value in saved.items():
            yield from _differences(value, now.get(name), f"{key}.{name}".lstrip("."))
    elif saved != now:
        yield key
