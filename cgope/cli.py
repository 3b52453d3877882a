"""The `cgope` command."""

import glob
import io
import json
import os
import shlex
import signal
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from .commands.arguments import SEEN, OptionError, parsers
from .runtime.writing import printable, write_text

FAILED_GATE, BAD_INPUT, OTHER_FAILURE, FAILED_IN_CHILD, INTERRUPTED = 1, 2, 3, 101, 130
WRONG_PATH = FileNotFoundError, FileExistsError, NotADirectoryError, PermissionError
COMPILING = (
    "Compiling the inner loops, which only a first run waits for. In CI, set NUMBA_CACHE_DIR to a "
    "folder that is kept."
)


def command() -> int:
    """`main`, as the program. A gate runs in a process of its own, since a C library that lacks
    memory exits with the gate's status, and the system may kill it."""
    has_gate = any(word.startswith(("--require", "--config")) for word in sys.argv[1:])
    if not (has_gate and hasattr(os, "fork")):
        return main()
    if not (child := os.fork()):
        status = main()
        return FAILED_IN_CHILD if status == FAILED_GATE else status
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The terminal sends it to both.
    signal.signal(signal.SIGTERM, lambda *_: os.kill(child, signal.SIGTERM))
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status < 0:
        _failure(sys.argv[1], f"it was ended by signal {-status}, perhaps for lack of memory")
    if status == FAILED_IN_CHILD:
        return FAILED_GATE
    return status if status in (0, BAD_INPUT, INTERRUPTED) else OTHER_FAILURE


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # A console may lack some of the users' letters.
            stream.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if arguments is None else arguments)
    try:
        return _run(**_options(words))
    except OptionError as error:
        _failure(words[0], str(error))
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except MemoryError:
        _failure(
            words[0], "there is not enough memory; pass --partition-by, or sample the requests"
        )
        return OTHER_FAILURE
    except Exception:  # Python's own status would be that of a failed gate.
        traceback.print_exc()
        return OTHER_FAILURE


def _options(words: list[str]) -> dict[str, Any]:
    commands, full = parsers(), words
    if words and words[0] in commands and any(word.startswith("--config") for word in words):
        from .commands.config import with_config

        full = [words[0], *with_config(commands[words[0]], words[1:])]
    options = vars(commands[""].parse_args(full))
    options.pop(SEEN, None)
    return options | {"words": words} if options["command"] == "evaluate" else options


def _run(command: str, **options: Any) -> int:
    # The commands import what they need themselves, which --help should not wait for.
    from .runtime.compiled import noticing_compilation
    from .runtime.validation import InputError

    try:
        with noticing_compilation((lines := Lines()).compiling):
            further = {} if command == "example" else {"progress": lines.say}
            return COMMANDS[command](**options, **further) or 0
    except (InputError, OSError) as error:
        _failure(command, str(error))
        return BAD_INPUT if isinstance(error, (InputError, *WRONG_PATH)) else OTHER_FAILURE


def _failure(command: str, text: str) -> None:
    _progress(f"cgope {command}: {text}")


def _example(folder: Path, slates: bool) -> None:
    from .commands.example import write_example

    command = write_example(folder, slates)
    print(f"Wrote the logs of a simulated shop to {folder}. Evaluate them with:\n", file=sys.stderr)
    _print(command)


def _evaluate(
    as_json: bool, details: bool, html: Path | None, words: list[str], **options: Any
) -> int:
    _status("Reading the tables")
    from .commands.evaluate import evaluate

    result = evaluate(**_tables(options, {"--html": html}))
    result = replace(result, plan_command=shlex.join(["cgope", "plan", *_for_a_plan(words)]))
    _report(result, result, result.to_text(details), as_json, html)
    return FAILED_GATE if result.passed is False else 0


def _for_a_plan(words: list[str]) -> Iterator[str]:
    """The command's own words, without its outputs, and the baseline that the advice names."""
    for before, word in pairwise(words):
        has_value = {before, word.partition("=")[0]} & {"--html", "--baseline"}
        if not has_value and word not in ("--json", "--details"):
            yield word


def _plan(
    out: Path | None, as_json: bool, details: bool, html: Path | None, **options: Any
) -> None:
    _status("Reading the tables")
    from .commands.plan import plan
    from .tables.formats.saving import format_of

    if out is not None:
        format_of(out)
    result = plan(**_tables(options, {"--out": out, "--html": html}))
    if out is not None:
        _save(result.table(), out, options["decimal"])
    text = f"{result}\n\n{result.evaluation.to_text(details)}" if details else str(result)
    _report(result, result.evaluation, text, as_json, html)


def _tables(options: dict[str, Any], outputs: dict[str, Path | None]) -> dict[str, Any]:
    """The keywords of `evaluate`."""
    from .tables.naming import unique_names

    own = _keywords(options)
    targets, texts = unique_names(map(_named_file, own.pop("target"))), own.pop("logged") or []
    own["metrics"] = own.pop("metric")
    if True in own["require_any"]:  # the flag by itself
        own["require"] = [*own["require"], *(one for one in own["require_any"] if one is not True)]
        own["require_any"] = True
    named = list(map(_named_file, texts))
    _check_outputs(
        outputs, [*_inputs(options | {"logged": []}), *targets.values(), *dict(named).values()]
    )
    return own | {"targets": targets, "logged": _loggers(texts, named)}


def _loggers(texts: list[str], named: list[tuple[str, Any]]) -> Any:
    from .runtime.validation import InputError

    if len(dict(named)) < len(named):
        raise InputError("Two loggers have one name; give each its own with --logged NAME=FILE")
    if len(named) == 1 and named[0][1] == _files(texts[0]):
        return named[0][1]
    return dict(named) or None


def _learn(
    out: Path, holdout: Path | None, as_json: bool, html: Path | None, **options: Any
) -> None:
    _status("Reading the tables")
    from .commands.learn import learn
    from .tables.formats.saving import format_of

    _check_outputs({"--out": out, "--holdout": holdout, "--html": html}, _inputs(options))
    for chosen in filter(None, (out, holdout)):
        format_of(chosen)
    result = learn(**_keywords(options))
    for path, table in ((out, result.policy), (holdout, result.holdout)):
        if path is not None:
            _save(table, path, options["decimal"])
    _report(result, result.evaluation, str(result), as_json, html)


def _save(table: Any, path: Path, decimal: str) -> None:
    from .tables.formats.saving import save

    guarded = save(table, path, decimal)
    _progress(f"Wrote {path}, {len(table):,} rows")
    if guarded:
        _progress(
            f"{guarded:,} of its cells look like formulas, and got a leading space. cgope ignores "
            "it; Parquet and JSON Lines need none."
        )


COMMANDS: dict[str, Callable[..., int | None]] = {
    "example": _example,
    "evaluate": _evaluate,
    "plan": _plan,
    "learn": _learn,
}
INPUTS = ("events", "logged", "items", "apply", "candidates")


def _keywords(options: dict[str, Any]) -> dict[str, Any]:
    pairs = {f"{name}s": _pairs(f"--{name}", options[name]) for name in ("column", "key")}
    others = {k: v for k, v in options.items() if k not in ("column", "key", "config")}
    for name in INPUTS:
        if name in others and not (name == "logged" and "target" in others):
            paths = others[name]
            others[name] = (
                [Path(one) for one in paths] if len(paths) > 1 else next(iter(paths), None)
            )
    return others | pairs


def _inputs(options: dict[str, Any]) -> list[Any]:
    return [options["config"], *(path for name in INPUTS for path in options.get(name, ()))]


def _report(result: Any, evaluation: Any, text: str, as_json: bool, html: Path | None) -> None:
    from .report.wording import feature_notes

    if html is not None:
        write_text(html, result.to_html())
        _progress(f"Wrote {html}")
    for note in feature_notes(evaluation.features) if as_json else ():
        _progress(note)
    _print(json.dumps(result.to_dict(), indent=2, allow_nan=False) if as_json else text)


def _print(text: str) -> None:
    try:
        print(text, flush=True)
    except BrokenPipeError:
        sys.stdout = None  # The reader has gone, as `head` does. A gate's status must stand.


class Lines:
    """Progress, and once a word on compiling. A log file gets that only among other lines."""

    def __init__(self) -> None:
        self._has_begun = self._is_compiling = self._has_explained = False

    def say(self, text: str) -> None:
        _progress(text)
        self._has_begun = True
        self._explain()

    def compiling(self) -> None:
        self._is_compiling = True
        self._explain()

    def _explain(self) -> None:
        if (
            self._is_compiling
            and not self._has_explained
            and (self._has_begun or sys.stderr.isatty())
        ):
            self._has_explained = True
            _progress(COMPILING)


def _progress(text: str) -> None:
    _status("")
    with suppress(BrokenPipeError):  # The work and its status do not depend on a reader.
        print(printable(text), file=sys.stderr, flush=True)


def _status(text: str) -> None:
    """A line that the next one replaces. A log file gets none, so that a refusal stands alone."""
    if sys.stderr.isatty():
        print(f"\r\033[K{text}", end="", file=sys.stderr, flush=True)


def _named_file(text: str) -> tuple[str, Any]:
    """NAME=FILE, unless the whole is a path, such as day=3/new.parquet."""
    from .tables.formats.listing import exists
    from .tables.naming import default_name

    first = text.partition("\0")[0]
    name, sign, path = first.partition("=")
    if sign and not exists(first) and (exists(path) or Path(name).name == name):
        return name, _files(text.partition("=")[2])
    return default_name(_files(text)), _files(text)


def _files(text: str) -> str | list[str]:
    """--config joins the files of one table with NUL, which no path holds."""
    return text.split("\0") if "\0" in text else text


def _pairs(flag: str, texts: list[str]) -> dict[str, str]:
    from .runtime.validation import InputError

    pairs: dict[str, str] = {}
    for text in texts:
        left, _, right = text.partition("=")
        if not (left and right):
            raise InputError(f"{flag} {text} needs two names around an equals sign; see --help")
        if pairs.setdefault(left, right) != right:
            raise InputError(f"{flag} gives {left} twice; keep one")
    return pairs


def _check_outputs(outputs: dict[str, Path | None], inputs: list[Any]) -> None:
    from .runtime.validation import InputError

    paths = [path for one in inputs for path in (one if isinstance(one, list) else [one])]
    patterns = [str(Path(one).expanduser()) for one in paths if one]
    matches = [name for one in patterns for name in glob.glob(one, recursive=True)]  # noqa: PTH207
    taken = {Path(name).resolve() for name in patterns + matches}
    for flag, path in outputs.items():
        if path is None:
            continue
        if path.is_dir() or path.resolve() in taken:
            raise InputError(
                f"{flag} {path} is a folder, one of the inputs or another output; choose another "
                "file"
            )
        if inside := next((one for one in path.resolve().parents if one in taken), None):
            raise InputError(
                f"{flag} {path} is in the input folder {inside}, and would be read with it next "
                "time; choose another file"
            )
        taken.add(path.resolve())
        try:
            tempfile.TemporaryFile(dir=path.parent).close()
        except OSError as error:
            raise InputError(
                f"{flag} {path} cannot be written ({error.strerror}); choose another file"
            ) from None
