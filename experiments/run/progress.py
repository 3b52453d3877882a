"""A progress line on standard error, with the time left."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def with_progress(results: Iterable[T], label: str, total: int, reused: int) -> Iterator[T]:
    """Pass the results on. A terminal's line is redrawn; a file gets a line every ten seconds."""
    terminal = sys.stderr.isatty()
    pause = 0.2 if terminal else 10.0
    start = shown = time.monotonic()

    def show(done: int, timing: str) -> None:
        saved = f" ({reused} reused)" if reused else ""
        line = f"{label}: {reused + done}/{reused + total}{saved}{timing}"
        end = "" if terminal and done < total else "\n"
        print(f"\r\033[K{line}" if terminal else line, end=end, file=sys.stderr, flush=True)

    show(0, ", starting (a first run also compiles)" if total and not reused else "")
    first = None
    for done, result in enumerate(results, 1):
        yield result
        now = time.monotonic()
        # The first result also pays for starting workers and compiling, so it sets no pace.
        first = first or now
        if done == total:
            show(done, f", took {_clock(now - start)}")
        elif now - first >= 3 and now - shown >= pause:
            shown = now
            show(done, f", about {_clock((now - first) / (done - 1) * (total - done))} left")


def _clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes} min {seconds:02d} s" if minutes else f"{seconds} s"
