"""Hashes of settings and code, which name seeds and checkpoints."""

import ast
import hashlib
import json
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import metadata
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

import numpy as np

from cgope.learning import has_extra

PACKAGES = ("cgope", "numpy", "scipy", "pandas", "scikit-learn", "numba", "hydra-core", "joblib")


def digest(value: Any) -> str:
    """A hash of JSON values that ignores key order and the difference between 1 and 1.0."""

    def number(text: str) -> float | int:
        return int(float(text)) if float(text).is_integer() else float(text)

    canonical = json.dumps(json.loads(json.dumps(value), parse_float=number), sort_keys=True)
    return hashlib.sha256(canonical.encode()).hexdigest()[:32]


def array_digest(*arrays: Any) -> str:
    hashes = [hashlib.sha256(np.asarray(array).tobytes()).hexdigest() for array in arrays]
    return digest([hashes, [np.shape(array) for array in arrays]])


def versions() -> dict[str, str]:
    python = ".".join(map(str, sys.version_info[:3]))
    names = (*PACKAGES, "jax", "optax") if has_extra() else PACKAGES
    return {"python": python} | {name: metadata.version(name) for name in names}


@cache
def code_digest(names: tuple[str, ...]) -> str:
    """A hash of the code behind these dotted names, and of all that it imports.

    The source is hashed for cgope, for the names' own packages and for anything that is not
    installed. Libraries count by their version.
    """
    own = {name.partition(".")[0] for name in names} - {"numpy", "scipy", "sklearn"} | {"cgope"}
    found: dict[str, str] = {}
    pending, seen = list(names), set()
    while pending:
        name = pending.pop()
        top = name.partition(".")[0]
        if name in seen or top in sys.stdlib_module_names:
            continue
        seen.add(name)
        if top not in own and is_installed(top):
            found[top] = _library_version(top)
            continue
        if "." in name:
            pending.append(name.rpartition(".")[0])
        if (source := _source(name)) is not None:
            found[name] = hashlib.sha256(source.read_bytes()).hexdigest()
            if source.suffix == ".py":
                pending.extend(_imports(name, source))
            if (stub := source.with_suffix(".pyi")).exists():  # it has a package's lazy imports
                pending.extend(_imports(name, stub))
    return digest([found, versions()])


def targets(config: Any) -> Iterator[str]:
    """Every `_target_` in a configuration."""
    if isinstance(config, dict):
        if "_target_" in config:
            yield config["_target_"]
        config = list(config.values())
    if isinstance(config, list):
        for child in config:
            yield from targets(child)


def _source(name: str) -> Path | None:
    """The file of a module; None for a name inside one, or for a module that is not there."""
    try:
        spec = find_spec(name)
    except Exception:  # Finding a module imports its package, which may raise anything.
        return None
    return Path(spec.origin) if spec and spec.origin and spec.has_location else None


def is_installed(top: str) -> bool:
    """Whether an installer put it where it is: in any site folder, or beside its own record."""
    if (source := _source(top)) is None:
        return False
    if {"site-packages", "dist-packages"} & set(source.parts):
        return True
    found = map(metadata.distribution, _distributions().get(top, []))
    return any(
        one.read_text("RECORD") and source.is_relative_to(str(one.locate_file(""))) for one in found
    )


@cache
def _distributions() -> dict[str, list[str]]:
    return dict(metadata.packages_distributions())


def _library_version(top: str) -> str:
    return " ".join(sorted({metadata.version(name) for name in _distributions().get(top, [])}))


def _imports(module: str, source: Path) -> Iterable[str]:
    package = module if source.stem == "__init__" else module.rpartition(".")[0]
    for node in ast.walk(ast.parse(source.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}" for alias in node.names)
