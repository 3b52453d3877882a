"""Files that appear whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """Yield a scratch path to write, then move it into place.

    A symbolic link is written through, and a file keeps its mode.
    """
    if path.is_fifo() or path.is_char_device():  # which must not be replaced
        yield path
        return
    final = Path(os.path.realpath(path))
    final.parent.mkdir(parents=True, exist_ok=True)
    scratch = final.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        if replaces := final.is_file():
            scratch.touch(0o600)
        yield scratch
        if replaces:
            with suppress(OSError):  # Some file systems have no modes.
                shutil.copymode(final, scratch)
        scratch.replace(final)
    except OSError as error:
        raise type(error)(f"{path} cannot be written ({error.strerror or error})") from None
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomically(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def printable(text: str) -> str:
    """Control characters in users' text are shown, not obeyed."""
    return "".join(sign if sign.isprintable() else ascii(sign)[1:-1] for sign in text)
