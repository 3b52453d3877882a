"""The report as plain text."""

import textwrap
from typing import TYPE_CHECKING

from . import wording

if TYPE_CHECKING:
    from .result import Evaluation

WIDTH = 100


def render(result: "Evaluation") -> str:
    numbers = wording.Numbers(result)
    blocks = [[_wrapped(wording.overview(result, numbers))]]
    blocks += [
        [_wrapped(one.headline), _wrapped(one.detail, "  ")]
        for one in wording.answers(result, numbers)
    ]
    rows = [["", *(target.name for target in result.targets)]]
    for name in wording.ESTIMATORS:
        found = [target.estimates.get(name) for target in result.targets]
        if any(found):
            cells = [
                f"{numbers.plain(e.value)} ({numbers.interval(e)})" if e else "-" for e in found
            ]
            rows.append([name + " *" * (name == result.estimator), *cells])
    rows.append([""] * len(rows[0]))
    rows += [[label, *cells] for label, _, cells in wording.diagnostic_rows(result, numbers)]
    blocks += _tables(rows)
    legend = "* is used above. Triples are for the plain / intersection / proxy weights."
    blocks.append([_wrapped(f"{legend} {wording.CAVEAT}")])
    blocks.append([_wrapped(f"Warning: {text}", rest="  ") for text in wording.warnings(result)])
    blocks.append([_wrapped(text, rest="  ") for text in wording.notes(result)])
    return "\n\n".join("\n".join(block) for block in blocks if block)


def printable(text: str) -> str:
    """Control characters in users' text are shown, not obeyed."""
    return "".join(sign if sign.isprintable() else ascii(sign)[1:-1] for sign in text)


def _wrapped(text: str, first: str = "", rest: str = "") -> str:
    indents = {"initial_indent": first, "subsequent_indent": rest or first}
    return textwrap.fill(printable(text), WIDTH, break_on_hyphens=False, **indents)  # type: ignore[arg-type]


def _tables(rows: list[list[str]]) -> list[list[str]]:
    """As many targets side by side as fit."""
    widths = [max(map(len, column)) + 3 for column in zip(*rows, strict=True)]
    step = max((WIDTH + 3 - widths[0]) // max(widths[1:]), 1)
    groups = [
        [0, *range(start, min(start + step, len(widths)))] for start in range(1, len(widths), step)
    ]
    return [
        ["".join(row[i].ljust(widths[i]) for i in group).rstrip() for row in rows]
        for group in groups
    ]
