"""Lists that were saved as text."""

import ast
import json
import re

from .json_lines import parsed_json

NUMPY_SCALAR = re.compile(r"\bnp\.\w+\((.*?)\)(?=,|$)")
# NumPy alone separates entries by spaces, and it quotes all but these.
NUMPY_NUMBERS = re.compile(
    r"(?:\s*+(?:[-+]?(?:[\d.]++(?:e[-+]?\d++)?|inf)|nan|True|False)(?!\S))*+\s*"
)
LIST_ENTRY = re.compile(r"""("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\[[^\]]*\]|[^,\s][^,]*)""")


def entries_of(text: str | None) -> list[str | None]:
    """The entries of a list as JSON, Python, NumPy, Spark or PostgreSQL print it."""
    inner = NUMPY_SCALAR.sub(r"\1", (text or "").strip()[1:-1])
    if (entries := parsed_json(f"[{inner}]")) is not None:
        return [entry if isinstance(entry, str | None) else json.dumps(entry) for entry in entries]
    if NUMPY_NUMBERS.fullmatch(inner):
        return list(inner.split())
    return [_unquoted(entry.strip()) for entry in LIST_ENTRY.findall(inner)]


def _unquoted(entry: str) -> str:
    try:
        return str(ast.literal_eval(entry)) if entry[0] in "'\"" else entry
    except (SyntaxError, ValueError):
        return entry
