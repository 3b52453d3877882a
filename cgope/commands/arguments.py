"""The options of the `cgope` command."""

import argparse
from importlib.metadata import version
from pathlib import Path
from typing import Any

TABLES = """\
tables (CSV, Parquet, Feather or JSON Lines; a file, a folder or a quoted glob):
  events   a row per shown item: request_id, item_id, reward, propensity, [position], context,
           and user_id and time if you have them
  logged   a row per item that the old system could show: request_id, item_id, [probability, score]
  target   the same for the new system: request_id, item_id, and probability, score or rank
  items    a row per item: item_id, then features

score is the ranker's raw score. With it in both tables, a verdict on new items is far likelier.
For slates, only the events need a position: one list of scores per request is a ranking.
TABLE is events, logged, items, target (all of them), or a target's or logger's name.
COLS is comma-separated. `cgope example DIR` writes tables to try.
exit status: 0 done, 1 a gate failed, 2 bad input, 3 anything else, such as a lack of memory"""
LEARN_TABLES = """\
events, logged and items are as for `cgope evaluate --help`. The others:
  apply       a row per request to write the policy for: request_id, context columns
  candidates  a row per item that such a request may be shown: request_id, item_id

Events of the requests in --apply are kept out of training, and give the estimated lift.
Files to write end in .csv, .tsv, .jsonl or .parquet. It needs: pip install 'cgope[learn]'"""


def _split(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def share(text: str) -> float:
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)


class OptionError(Exception):
    """It is reported as bad input is. `InputError` would have --help wait for NumPy."""


class Once(argparse.Action):
    """Refuses a second value, which would silently replace the first."""

    def __call__(self, parser: Any, found: Any, value: Any, flag: str | None = None) -> None:
        if (seen := vars(found).setdefault(SEEN, {})).setdefault(self.dest, value) != value:
            raise OptionError(f"{flag} takes one value, and is given {seen[self.dest]} and {value}")
        setattr(found, self.dest, value)


SEEN = "seen"
MANY: dict[str, Any] = {"action": "append", "default": []}
NAMES: dict[str, Any] = {"action": "extend", "type": _split, "metavar": "COLS", "default": []}
PLAIN: dict[str, Any] = {
    "formatter_class": argparse.RawDescriptionHelpFormatter,
    "allow_abbrev": False,
}


def parsers() -> dict[str, argparse.ArgumentParser]:
    """By command. That of the whole has no name."""
    whole = argparse.ArgumentParser(
        "cgope", description="Off-policy evaluation of candidate generators."
    )
    whole.add_argument("--version", action="version", version=f"cgope {version('cgope')}")
    commands = whole.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, **options: Any) -> argparse.ArgumentParser:
        command = commands.add_parser(name, **options)
        command.register("action", None, Once)
        return command

    example = add("example", help="write a small data set, and print the command for it")
    example.add_argument("folder", type=Path, metavar="DIR")
    about = "a shop that shows five items a request, by a deterministic ranker"
    example.add_argument("--slates", action="store_true", help=about)
    usage = "cgope evaluate --events F --logged F --target [NAME=]F [--items F] [options]"
    about = "estimate from your logs what a new generator would earn"
    _evaluate(add("evaluate", help=about, usage=usage, epilog=TABLES, **PLAIN))
    usage = "cgope plan <the tables and options of evaluate> [--share S] [--detect D] [--out F]"
    about = "say what to explore, and for how long, to settle a verdict"
    _plan(add("plan", help=about, usage=usage, epilog=TABLES, **PLAIN))
    usage = "cgope learn --events F --logged F --items F --context COLS --apply F --out F [options]"
    about = "learn a better policy from your logs"
    _learn(add("learn", help=about, usage=usage, epilog=LEARN_TABLES, **PLAIN))
    return {"": whole, **commands.choices}


def _evaluate(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("tables").add_argument
    add("--events", required=True, metavar="F", help="repeat it for several files", **MANY)
    about = "repeat it for several loggers, which the events' logger column names"
    add("--logged", metavar="[NAME=]F", help=about, **MANY)
    add("--target", metavar="[NAME=]F", help="repeat it for several targets", **MANY)
    about = "a column of --logged with retrieval sources; the removal of each is a target"
    add("--without-each", metavar="COL", help=about)
    add("--items", metavar="F", help="needed for PIPS and PDR; may be repeated", **MANY)
    about = "of the softmax over a target's scores, or Plackett-Luce in slates; 0 shows the best"
    add("--temperature", type=float, metavar="T", help=about)
    about = "the same for the logged scores, in place of probabilities; 0 is deterministic"
    add("--logged-temperature", type=float, metavar="T", help=about)
    about = "one ranker gave all the scores; needed only if the tables share no candidates"
    add("--same-ranker", action="store_true", help=about)
    about = "each request went to a logger at random, so no change of period needs allowing for"
    add("--side-by-side", action="store_true", help=about)
    _reading(command)

    add = command.add_argument_group("evidence about new items").add_argument
    about = "a column per retrieval source: the item's rank in its list, from 1, or else empty"
    add("--source-ranks", help=about, **NAMES)
    add("--candidate-features", help="other numbers known per request and item", **NAMES)
    about = "vouch that items which no logged list holds can be shown and bought"
    add("--trust-new-items", action="store_true", help=about)

    add = command.add_argument_group("decision").add_argument
    about = "of the verdict equivalent: a share of the baseline, or a difference (default: 1%%)"
    add("--margin", default="1%", metavar="M", help=about)
    about = (
        "a further reward column of the events; with :min, lower is better. Repeat it for several"
    )
    add("--metric", help=about, metavar="COL[:min]", action="extend", type=_split, default=[])
    add("--by", help="also give results for each value of these event columns", **NAMES)
    about = "exit with 1 unless every target meets it: better, equivalent, 'COL>-1%%' or 'COL<0.02'"
    add("--require", metavar="CONDITION", help=about, **MANY)
    about = "the same, but one target is enough. By itself, it relaxes the conditions of --require"
    add("--require-any", nargs="?", const=True, metavar="CONDITION", help=about, **MANY)

    add = command.add_argument_group("large logs").add_argument
    about = "read the folders of these columns, such as day=3/, one at a time"
    add("--partition-by", help=about, **NAMES)
    add("--scheduler", metavar="ADDRESS", help="run them on this Dask scheduler; local starts one")

    add = command.add_argument_group("method").add_argument
    about = "the attention that each position gets, or estimate; an item then speaks for all slots"
    add("--position-weights", metavar="W1,W2,...", help=about)
    about = "use the tables' prediction columns as the reward model"
    add("--predictions", action="store_true", help=about)
    add("--clusters", type=int, metavar="K", help="K-means proxies (default: the nearest old item)")
    about = "default: IPS,SNIPS,DM,DR,IIPS,IDR,PIPS,PDR; also SNDR, Switch-DR, DRos, MIPS, OffCEM, "
    about += "Similarity"
    add("--estimators", help=about, metavar="NAMES", action="extend", type=_split)
    add("--max-weight", type=float, metavar="W", help="clip the estimators' importance weights")
    add("--seed", type=int, default=0, help="of the folds, the model and K-means")
    about = "compare with this target or logger instead of the logged system"
    add = _report(command).add_argument
    add("--baseline", metavar="NAME", help=about)
    about = "also print every comparison, the estimators, the diagnostics and the method"
    add("--details", action="store_true", help=about)


def _plan(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("plan").add_argument
    about = "of the requests at which a target draws; only a new item is shown (default: 0.05)"
    add("--share", type=share, default=0.05, metavar="S", help=about)
    about = "the lift to find: a share of the baseline, or a difference (default: 2%%)"
    add("--detect", default="2%", metavar="D", help=about)
    add("--requests-per-day", type=float, metavar="N", help="to give the plan in days")
    add("--out", type=Path, metavar="F", help="write the exploring system here, as a logged table")
    _evaluate(command)


def _learn(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("tables").add_argument
    for name in ("--events", "--logged", "--items", "--apply"):
        add(name, required=True, metavar="F", **MANY)
    add("--candidates", metavar="F", help="default: the whole catalogue", **MANY)
    add("--out", required=True, type=Path, metavar="F", help="write the policy here, as a target")
    add("--holdout", type=Path, metavar="F", help="write the events of --apply's requests here")
    _reading(command)

    add = command.add_argument_group("method").add_argument
    add("--method", choices=["potec", "dr-pg", "ips-pg", "regression"], default="potec")
    about = "dr-pg and ips-pg see the items' features, and so can serve new items"
    add("--two-tower", action="store_true", help=about)
    add("--clusters", type=int, metavar="K", help="how many POTEC learns (default: 30)")
    add("--cluster-by", choices=["features", "rewards"], help="default: the items' features")
    add("--cluster-column", metavar="COL", help="the column of --items that gives the clusters")
    about = "also choose clusters that the logger could never show"
    add("--allow-unreachable", action="store_true", help=about)
    add("--seed", type=int, default=0, help="of the splits, the networks and the clusters")
    _report(command)


def _reading(command: argparse.ArgumentParser) -> None:
    about = "a YAML file of options, under their names in Python; the command line wins"
    command.add_argument("--config", type=Path, metavar="F", help=about)
    add = command.add_argument_group("reading them").add_argument
    add("--context", help="the only event columns that the models see", **NAMES)
    about = "your name for a column, as in reward=click"
    add("--column", metavar="[TABLE.]ROLE=NAME", help=about, **MANY)
    about = "join that table on this column, as in logged=user_id"
    add("--key", metavar="TABLE=COL", help=about, **MANY)
    about = "that table has no key and applies to every request"
    add("--same-for-all", metavar="TABLE", help=about, **MANY)
    add(
        "--group",
        metavar="COL",
        help="the unit of folds and standard errors (default: user_id, or else the request)",
    )
    add("--item-features", help="the item columns that count (default: all)", **NAMES)
    add("--categorical", help="columns whose numbers are categories", **NAMES)
    about = "what to do with a faulty request"
    add("--on-invalid", choices=["error", "drop"], default="error", help=about)
    add(
        "--decimal",
        nargs="?",
        const=",",
        default=".",
        metavar="MARK",
        help="the decimal mark, . or ,",
    )


def _report(command: argparse.ArgumentParser) -> Any:
    group = command.add_argument_group("report")
    add = group.add_argument
    about = "limits of the expected reward"
    add("--reward-range", type=float, nargs=2, metavar=("LOW", "HIGH"), help=about)
    add("--minimize", action="store_true", help="lower rewards are better")
    add("--json", dest="as_json", action="store_true", help="print JSON instead of the report")
    add("--html", type=Path, metavar="F", help="also write a self-contained page")
    return group
