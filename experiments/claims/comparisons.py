"""The words in which claims are written: quantities of a cell, and checks along curves."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from cgope.runtime.validation import Floats

from ..analysis.metrics import normals, ratio
from ..analysis.series import Outcome, Series, describe
from .verdicts import Check, Untestable

Checks = Callable[[Sequence[Series]], Iterator[Check]]
NAMES = {"mse": "MSE", "bias": "absolute bias", "variance": "variance", "value": "value"}


@dataclass(frozen=True)
class Quantity:
    name: str
    of: Callable[[Outcome], Floats]


def draws(outcome: Outcome, metric: str, estimator: str) -> Floats:
    if estimator not in outcome.estimates:
        raise Untestable(f"the table has no {estimator}")
    return outcome.draws(metric, estimator)


def error(metric: str, estimator: str) -> Quantity:
    return Quantity(f"{NAMES[metric]} of {estimator}", lambda o: draws(o, metric, estimator))


def versus(metric: str, top: str, bottom: str) -> Quantity:
    return Quantity(
        f"{NAMES[metric]} of {top} / {bottom}",
        lambda o: ratio(draws(o, metric, top), draws(o, metric, bottom)),
    )


def measured(name: str) -> Quantity:
    """A mean in cells.csv, such as the overlap, with normal draws from its standard error."""

    def of(outcome: Outcome) -> Floats:
        return outcome.facts[name] + outcome.facts[f"{name}_se"] * normals(name)

    return Quantity(name, of)


def place(series: Series, outcome: Outcome) -> str:
    if series.x == "dataset":  # nothing is swept
        return "its one setting"
    return describe({series.x: outcome.facts[series.x], **series.fixed})


def everywhere(*quantities: Quantity, **limits: Any) -> Checks:
    """Each quantity lies within the limits in every cell."""

    def checks(curves: Sequence[Series]) -> Iterator[Check]:
        for quantity in quantities:
            for series in curves:
                for outcome in series.outcomes:
                    yield Check(
                        quantity.name, place(series, outcome), quantity.of(outcome), **limits
                    )

    return checks


def at_start(*quantities: Quantity, **limits: Any) -> Checks:
    """Each quantity lies within the limits where x is least."""

    def checks(curves: Sequence[Series]) -> Iterator[Check]:
        starts = [Series(one.block, one.x, one.fixed, one.outcomes[:1]) for one in curves]
        return everywhere(*quantities, **limits)(starts)

    return checks


def trend(*quantities: Quantity, rising: bool) -> Checks:
    """Each quantity moves this way from the least x to the greatest; no step clearly turns back."""
    limit: dict[str, Any] = {"above" if rising else "below": 1}

    def checks(curves: Sequence[Series]) -> Iterator[Check]:
        for quantity in quantities:
            for series in curves:
                cells = series.outcomes
                if len(cells) < 2:
                    raise Untestable(f"it needs two values of {series.x}")
                steps = list(pairwise(cells)) if len(cells) > 2 else []
                for number, (start, end) in enumerate([(cells[0], cells[-1]), *steps]):
                    yield _change(quantity, series, start, end, veto_only=number > 0, **limit)

    return checks


def between(quantity: Quantity, top: Any, bottom: Any, **limits: Any) -> Checks:
    """The quantity at one x, over that at another, lies within the limits."""

    def checks(curves: Sequence[Series]) -> Iterator[Check]:
        for series in curves:
            cells = {one.facts[series.x]: one for one in series.outcomes}
            if top not in cells or bottom not in cells:
                raise Untestable(f"it needs {series.x} at {top} and {bottom}")
            yield _change(quantity, series, cells[bottom], cells[top], **limits)

    return checks


def _change(quantity: Quantity, series: Series, start: Outcome, end: Outcome, **more: Any) -> Check:
    where = f"{place(series, end)} over {describe({series.x: start.facts[series.x]})}"
    return Check(quantity.name, where, ratio(quantity.of(end), quantity.of(start)), **more)


def both(*parts: Checks) -> Checks:
    return lambda curves: (check for part in parts for check in part(curves))


def only(key: str, value: Any, checks: Checks) -> Checks:
    """The checks on the curves where a key has this value."""
    return lambda curves: checks([one for one in curves if one.fixed.get(key) == value])
