"""The `cgope` command."""

import argparse
import glob
import json
import sys
import tempfile
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

TABLES = """\
tables (CSV, Parquet or JSON Lines; compressed or not; one file or a quoted glob):
  events   a row per shown item: request_id, item_id, reward, propensity, context columns
  logged   a row per item that the old system could have shown: request_id, item_id, [probability]
  target   a row per item that the new system could show: request_id, item_id, probability or score
  items    a row per item: item_id, then features

TABLE is events, logged, items, target (all of them) or one target's name. COLS is comma-separated.
`cgope example DIR` writes tables to try."""


def main(arguments: Sequence[str] | None = None) -> int:
    options = vars(_parser().parse_args(arguments))
    command = options.pop("command")
    # The commands import what they need themselves, which --help should not wait for.
    from .checks import InputError
    from .report.terminal import printable

    try:
        (_evaluate if command == "evaluate" else _example)(**options)
    except BrokenPipeError:
        sys.stdout = None  # the reader has gone, as `head` does
    except (InputError, OSError) as error:
        _status("")
        print(f"cgope {command}: {printable(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "cgope", description="Off-policy evaluation of candidate generators."
    )
    parser.add_argument("--version", action="version", version=f"cgope {version('cgope')}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    example = commands.add_parser(
        "example", help="write a small data set, and print the command for it"
    )
    example.add_argument("folder", type=Path, metavar="DIR")
    evaluate = commands.add_parser(
        "evaluate",
        help="estimate from your logs what a new generator would earn",
        usage="cgope evaluate --events F --logged F --target [NAME=]F [--items F] [options]",
        epilog=TABLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    many: dict[str, Any] = {"action": "append", "default": []}
    names: dict[str, Any] = {"action": "extend", "type": _split, "metavar": "COLS", "default": []}

    add = evaluate.add_argument_group("input").add_argument
    add("--events", required=True, metavar="F")
    add("--logged", metavar="F")
    add("--target", required=True, metavar="[NAME=]F", help="repeat it for several targets", **many)
    add("--items", metavar="F", help="needed for PIPS and PDR")
    add("--context", help="the only event columns that the reward model sees", **names)
    add(
        "--column",
        metavar="[TABLE.]ROLE=NAME",
        help="your name for a column, as in reward=click",
        **many,
    )
    add(
        "--key",
        metavar="TABLE=COL",
        help="join that table on this column, as in target=user_id",
        **many,
    )
    add(
        "--same-for-all",
        metavar="TABLE",
        help="that table has no key and applies to every event",
        **many,
    )
    add(
        "--group",
        metavar="COL",
        help="the unit of folds and standard errors (default: the request)",
    )
    add(
        "--temperature",
        type=float,
        metavar="T",
        help="of the softmax over a target's scores; 0 is greedy",
    )
    add("--item-features", help="the item columns that count (default: all)", **names)
    add("--categorical", help="columns whose numbers are categories", **names)
    add(
        "--on-invalid",
        choices=["error", "drop"],
        default="error",
        help="what to do with a faulty request",
    )
    add(
        "--decimal",
        nargs="?",
        const=",",
        default=".",
        metavar="MARK",
        help="the decimal mark, . or ,",
    )

    add = evaluate.add_argument_group("method").add_argument
    add(
        "--predictions",
        action="store_true",
        help="use the tables' prediction columns as the reward model",
    )
    add("--clusters", type=int, metavar="K", help="K-means proxies (default: the nearest old item)")
    add(
        "--estimators",
        help="among IPS,SNIPS,DM,DR,IIPS,IDR,PIPS,PDR",
        metavar="NAMES",
        action="extend",
        type=_split,
    )
    add("--max-weight", type=float, metavar="W", help="clip the importance weights")
    add(
        "--reward-range",
        type=float,
        nargs=2,
        metavar=("LOW", "HIGH"),
        help="limits of the expected reward",
    )
    add("--seed", type=int, default=0, help="of the folds, the model and K-means")

    add = evaluate.add_argument_group("report").add_argument
    add("--baseline", metavar="NAME", help="compare with this target instead of the logged system")
    add("--minimize", action="store_true", help="lower rewards are better")
    add("--json", dest="as_json", action="store_true", help="print JSON instead of the table")
    add("--html", type=Path, metavar="F", help="also write a self-contained page")
    return parser


def _split(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _example(folder: Path) -> None:
    from .example import write_example

    command = write_example(folder)
    print(f"Wrote the logs of a simulated shop to {folder}. Evaluate them with:\n", file=sys.stderr)
    print(command)


def _evaluate(
    target: list[str],
    column: list[str],
    key: list[str],
    as_json: bool,
    html: Path | None,
    **options: Any,
) -> None:
    _status("Reading the tables")
    from .evaluation import evaluate
    from .report.terminal import printable
    from .report.wording import feature_notes
    from .tables.naming import unique_names
    from .writing import write_text

    def progress(text: str) -> None:
        _status("")
        print(printable(text), file=sys.stderr, flush=True)

    targets = unique_names(map(_named_file, target))
    if html is not None:
        _check_output(
            html, [options["events"], options["logged"], options["items"], *targets.values()]
        )
    columns, keys = _pairs("--column", column), _pairs("--key", key)
    result = evaluate(targets=targets, columns=columns, keys=keys, progress=progress, **options)
    if html is not None:
        write_text(html, result.to_html())
        progress(f"Wrote {html}")
    if as_json:
        for note in feature_notes(result):
            progress(note)
    print(
        json.dumps(result.to_dict(), indent=2, allow_nan=False) if as_json else result, flush=True
    )


def _status(text: str) -> None:
    """A line that the next one replaces. A log file gets none, so that a refusal stands alone."""
    if sys.stderr.isatty():
        print(f"\r\033[K{text}", end="", file=sys.stderr, flush=True)


def _named_file(text: str) -> tuple[str, str]:
    """NAME=FILE, unless the whole is a path, such as day=3/new.parquet."""
    from .tables.naming import default_name

    name, sign, path = text.partition("=")
    if sign and not (Path(text).exists() or glob.glob(text, recursive=True)):  # noqa: PTH207
        return name, path
    return default_name(text), text


def _pairs(flag: str, texts: list[str]) -> dict[str, str]:
    from .checks import InputError

    pairs: dict[str, str] = {}
    for text in texts:
        left, _, right = text.partition("=")
        if not (left and right):
            raise InputError(f"{flag} {text} needs two names around an equals sign; see --help")
        if pairs.setdefault(left, right) != right:
            raise InputError(f"{flag} gives {left} twice; keep one")
    return pairs


def _check_output(path: Path, inputs: list[Any]) -> None:
    from .checks import InputError

    if path.is_dir() or path.resolve() in [Path(one).resolve() for one in inputs if one]:
        raise InputError(f"--html {path} is a folder or one of the inputs; choose another file")
    try:
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise InputError(
            f"--html {path} cannot be written ({error.strerror}); choose another file"
        ) from None
