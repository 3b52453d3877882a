"""A progress bar on standard error, with the time left."""

import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")


def with_progress(results: Iterable[T], label: str, total: int, reused: int) -> Iterable[T]:
    """Pass the results on. A terminal's bar is redrawn at once, and a file's every ten seconds."""
    return tqdm(
        results,
        desc=f"{label} ({reused} reused)" if reused else label,
        total=reused + total,
        initial=reused,
        mininterval=0.2 if sys.stderr.isatty() else 10.0,
        smoothing=0.05,
        bar_format="{desc}: {n_fmt}/{total_fmt} |{bar}| {elapsed} so far, {remaining} left",
    )
