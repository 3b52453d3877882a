"""Command-line overrides, in Hydra's grammar."""

import itertools
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

from cgope import InputError

from ..fingerprint import digest

PATHS = ("output_dir", "runner.checkpoint_dir", "environment.path", "environment.items_path")


@dataclass(frozen=True)
class Override:
    text: str
    key: str
    value: Any
    swept: bool = False  # one of several values, by -m

    @property
    def plain(self) -> bool:
        """Whether it sets a key that exists, rather than adding or deleting one."""
        return self.text[0] not in "+~" and "@" not in self.text.partition("=")[0]


def parse(texts: Sequence[str], multirun: bool) -> list[list[Override]]:
    """The overrides of each job: one job, or with `multirun` the product of the swept values."""
    choices = []
    for text in (_as_typed(text, multirun) for text in texts):
        parsed = _parse_one(text)
        key = parsed.key_or_group
        if re.match(r"hydra[./]", key) and key != "hydra.searchpath":
            raise InputError(f"{key} has no effect here: use output_dir and the runner keys")
        if not parsed.is_sweep_override():
            choices.append([Override(text, key, parsed.value())])
            continue
        if not multirun:
            raise InputError(
                f"{key} has several values: add -m for a job each, or use {key}=[a,b] for one table"
            )
        if not (parsed.is_choice_sweep() or parsed.is_range_sweep()) or "glob(" in text:
            raise InputError(f"{key} must be swept over listed values or a range(...)")
        values = dict.fromkeys(parsed.sweep_string_iterator())
        if not values:
            raise InputError(f"{key} is swept over no values")
        each = [f"{parsed.get_key_element()}={value}" for value in values]
        choices.append([Override(one, key, _parse_one(one).value(), swept=True) for one in each])
    return [list(job) for job in itertools.product(*choices)]


def _as_typed(text: str, multirun: bool) -> str:
    """Quote a path that Hydra would refuse, or read as a number: 2026_03 is not 202603."""
    key, _, value = text.partition("=")
    if key not in PATHS or re.fullmatch(r"null|['\"\[].*|(choice|range)\(.*|", value):
        return text
    paths = value.split(",") if multirun else [value]
    return f"{key}={','.join(map(_quoted_if_needed, paths))}"


def _quoted_if_needed(path: str) -> str:
    with suppress(InputError):
        parsed = _parse_one(f"path={path}")
        # Backslashes are Hydra's own escapes.
        if not parsed.is_sweep_override() and (parsed.value() == path or "\\" in path):
            return path
    return QuotedString(path, Quote.single).with_quotes()


def _parse_one(text: str) -> Any:
    try:
        return OverridesParser.create().parse_overrides([text])[0]
    except HydraException as error:
        reason = str(error).splitlines()[0]
        raise InputError(
            f"cannot read {text!r} as KEY=VALUE ({reason}); a value with unusual characters needs "
            "inner quotes, as in \"title='a (b)'\""
        ) from None


def changes_results(text: str) -> bool:
    """Whether an override can change a number, rather than only what runs, where and how."""
    return not re.match(r"[+~]*(experiment|output_dir|runner)[.=]", text)


def folder_name(texts: Sequence[str]) -> str:
    """A file name that shows these overrides, and differs when they do."""
    name = ",".join(texts) or "default"
    safe = re.sub(r"[^A-Za-z0-9_.,=+-]+", "_", name)[:80]
    return name if safe == name else f"{safe}-{digest(name)[:8]}"
