"""Multi-label data: each request has features, and every item is known to be right or wrong."""

import gzip
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from cgope import InputError

from .matrix_files import MAX_CELLS, Layout, read_matrix

ATTRIBUTE = re.compile(r"""@attribute\s+('(?:[^'\\]|\\.)*'|"[^"]*"|\S+)\s+\S""", re.IGNORECASE)
TAG_PREFIX = "TAG_"
PROFILE_SHARE = 1 / 3


class Labelled(NamedTuple):
    words: sparse.csr_array  # (requests, features): all that the generators know of a request
    rewards: sparse.csr_array  # (requests, items)


@cache
def read_arff(path: str, n_tags: int | None) -> Labelled:
    """A sparse or dense file, perhaps gzipped, whose last `n_tags` attributes are the items."""
    file = Path(path).expanduser()
    try:
        with (gzip.open if file.suffix == ".gz" else open)(
            file, "rt", encoding="utf-8-sig"
        ) as text:
            stripped = enumerate(map(str.strip, text), 1)
            lines = ((n, line) for n, line in stripped if line and not line.startswith("%"))
            names = _attributes(lines)
            rows = [_row(line, len(names), f"path ({path}), line {n}") for n, line in lines]
    except (OSError, EOFError, UnicodeDecodeError) as error:
        raise InputError(f"path ({path}) cannot be read as UTF-8 text: {error}") from None
    if not rows:
        raise InputError(f"path ({path}) has no rows after a line @data")
    if n_tags is None:
        n_tags = next(
            (k for k, name in enumerate(names[::-1]) if not name.startswith(TAG_PREFIX)), 0
        )
    if not 0 < n_tags < len(names):
        raise InputError(
            f"n_tags must say how many of the {len(names):,} attributes of {path} are tags; by "
            f"default they are the last ones whose names start with {TAG_PREFIX}"
        )
    if len(rows) * n_tags > MAX_CELLS:
        raise InputError(f"path ({path}) has over {MAX_CELLS:,} cells of requests by tags")
    columns, values = (np.concatenate(part) for part in zip(*rows, strict=True))
    offsets = np.cumsum([0, *(len(own) for own, _ in rows)])
    table = sparse.csr_array((values, columns, offsets), (len(rows), len(names)))
    return Labelled(table[:, :-n_tags], table[:, -n_tags:])


def _attributes(lines: Iterator[tuple[int, str]]) -> list[str]:
    names = []
    for _, line in lines:
        if line.lower().startswith("@data"):
            break
        if found := ATTRIBUTE.match(line):
            names.append(found[1].strip("'\""))
    return names


def _row(line: str, width: int, place: str) -> tuple[np.ndarray, np.ndarray]:
    """The columns that are not 0, and their values."""
    try:
        if line.startswith("{") and line.endswith("}"):
            pairs = np.array(line[1:-1].replace(",", " ").split()).reshape(-1, 2)
            columns, values = pairs[:, 0].astype(np.int64), pairs[:, 1].astype(float)
        else:
            columns, values = np.arange(width), np.array(line.split(","), float).reshape(width)
        in_order = (np.diff(columns, prepend=-1, append=width) > 0).all()
        if in_order and np.isfinite(values).all():
            return columns[values != 0], values[values != 0]
    except ValueError:
        pass
    raise InputError(
        f"{place}: a row needs {width:,} numbers, or {{index value, ...}} with rising indexes "
        f"below that, not {line[:60]!r}"
    )


@cache
def from_matrix(layout: Layout, seed: int) -> Labelled:
    """A user is a request. A random third of the items describe it, and the rest are offered."""
    rewards = read_matrix(layout)[0]
    order = np.random.default_rng(seed).permutation(rewards.shape[1])
    profile, offered = np.split(order, [round(PROFILE_SHARE * len(order))])
    return Labelled(sparse.csr_array(rewards[:, profile]), sparse.csr_array(rewards[:, offered]))


@cache
def simulated(n_requests: int, n_items: int, seed: int) -> Labelled:
    """Words and rewards follow 24 tastes of falling weight, of which a context shows but a few.

    An item's reward also has a popularity, and a chance part that nothing reveals.
    """
    rng = np.random.default_rng(seed)
    weights = np.arange(1, 25) ** -0.4
    tastes = rng.standard_normal((n_requests, 24)) * weights / np.linalg.norm(weights)

    def drawn(columns: int, level: float, popularity: float) -> sparse.csr_array:
        logits = 2 * tastes @ rng.standard_normal((24, columns))
        logits += rng.normal(level, popularity, columns)
        return sparse.csr_array(1.0 * (rng.random(logits.shape) < expit(logits)))

    return Labelled(drawn(300, -3.0, 0.5), drawn(n_items, -5.5, 1.3))
