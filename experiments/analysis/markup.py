"""Tables and their figures as text."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from cgope.runtime.validation import Floats


def as_share(draws: Floats) -> str:
    """The observed value, and the standard error from its bootstrap draws."""
    return f"{draws[0]:.1%} ± {100 * draws[1:].std():.1f}"


def as_number(draws: Floats, digits: int = 2) -> str:
    return f"{draws[0]:.{digits}f} ± {draws[1:].std():.{digits}f}"


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    def line(cells: Sequence[Any]) -> str:
        texts = (str(cell).replace("|", r"\|").replace("<", "&lt;") for cell in cells)
        return f"| {' | '.join(texts)} |"

    return "\n".join([line(header), "|" + "---|" * len(header), *map(line, rows)])


def latex_table(header: Sequence[str], rows: Iterable[Sequence[str]], caption: str) -> str:
    """A table environment that needs the booktabs package."""

    def line(cells: Sequence[str]) -> str:
        return " & ".join(map(_latex, cells)) + r" \\"

    lines = [
        r"\begin{table*}",
        r"\centering\scriptsize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{_latex(caption)}}}",
        rf"\begin{{tabular}}{{{'l' * len(header)}}}",
        r"\toprule",
        line(header),
        r"\midrule",
        *map(line, rows),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _latex(text: str) -> str:
    words = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "<": "less", ">": "greater"}
    escapes = {sign: rf"\text{word}{{}}" for sign, word in words.items()}
    escapes |= {sign: f"\\{sign}" for sign in "&%$#_{}"} | {"±": r"$\pm$"}
    text = text.translate(str.maketrans(escapes))
    return re.sub(r"\b(\d\.\d+)e(-\d+)\b", r"$\1{\\times}10^{\2}$", text)
