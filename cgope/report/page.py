"""The report as one HTML page, with no script and nothing fetched."""

from importlib.resources import files

import jinja2

from ..verdict.results import Assessment
from . import answers, numbers, wording


def render(result: Assessment, notes: list[str], whole: bool) -> str:
    """Without `whole`, only the part that a notebook can embed."""
    rows = [row for target in result.targets for row in wording.estimate_rows(target)]
    ends = [
        result.logged.value,
        *(end for row in rows for end in (row.value, row.low, row.high) if end is not None),
    ]
    low, span = min(ends), max(ends) - min(ends) or 1.0

    def across(value: float) -> float:
        """In percent of the plot's width."""
        return round(3 + 94 * (value - low) / span, 2)

    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    template = environment.from_string(
        (files(__package__) / "page.html").read_text(encoding="utf-8")
    )
    return template.render(
        result=result,
        notes=notes,
        whole=whole,
        numbers=numbers,
        wording=wording,
        answers=answers,
        across=across,
        ends=(low, low + span),
    )
