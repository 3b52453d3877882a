"""The report as one HTML page, with no script and nothing fetched."""

from importlib.resources import files
from typing import TYPE_CHECKING

import jinja2

from . import wording

if TYPE_CHECKING:
    from .result import Evaluation


def render(result: "Evaluation", whole: bool) -> str:
    """Without `whole`, only the part that a notebook can embed."""
    numbers = wording.Numbers(result)
    estimates = [
        result.logged,
        *(e for target in result.targets for e in target.estimates.values()),
    ]
    ends = [end for e in estimates for end in (e.value, e.ci_low, e.ci_high) if end is not None]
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
        whole=whole,
        numbers=numbers,
        wording=wording,
        across=across,
        ends=(low, low + span),
    )
