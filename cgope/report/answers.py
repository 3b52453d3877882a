"""The report's answers: each verdict, how far to trust it, and what would change it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ..verdict.advice import TippingPoint
from ..verdict.compare import Comparison
from ..verdict.results import Assessment
from ..verdict.warnings import percent
from .wording import Numbers

ASSUMPTIONS = (
    "The recommended intervals are 95%, calibrated by experiment and not guaranteed. They assume "
    "that the propensities are right, and that new items earn about what old items do that have "
    "like features and like standing with both systems. A fault of the new items that neither "
    "their features nor either system's scores reveal is outside them."
)
READINGS = {
    "scores": "A model of the features and of the target's own scores.",
    "proxies": "A model of the features, corrected by its errors on the proxies.",
    "rejection": "The first, if the old system had reason to leave items out. It only widens.",
}


class Answer(NamedTuple):
    tone: str  # better, worse, undecided or unsupported
    headline: str
    details: list[str]


def answers(result: Assessment, numbers: Numbers) -> list[Answer]:
    return [_answer(result, one, numbers) for one in result.comparisons]


def _answer(result: Assessment, comparison: Comparison, numbers: Numbers) -> Answer:
    name, lift, target = comparison.target, comparison.lift, result[comparison.target]
    named = any(one.name == comparison.baseline for one in result.targets)
    other = comparison.baseline if named else "the logged system"
    gain = f"{numbers.plain(lift.value, '+')} ({numbers.span(lift.low, lift.high, '+')})"
    details = [f"The lift is {gain}."]
    if (best := target.recommended) is None:
        (direct,) = target.estimates.values()
        details = [f"DM puts it at {numbers.plain(direct.value)}, a lift of {gain}."]
    elif comparison.baseline == result.baseline:
        value = f"{numbers.plain(best.value)} ({numbers.span(best.low, best.high)})"
        details = [f"Its value is {value}, a lift of {gain}."]
    if comparison.advice and comparison.advice.action == "fix_warnings":
        headline = f"Undecided: these logs cannot support a comparison of {name} with {other}."
        return Answer("unsupported", headline, [f"{details[0]} See the warnings."])
    if best and best.tipping_point and comparison.baseline == result.baseline:
        mass = target.measured.new_action_mass or 0
        details.append(_tipping(result, best.tipping_point, mass, numbers))
    if comparison.advice and comparison.advice.action == "none":
        return Answer(
            "undecided",
            f"Undecided: these logs show no difference between {name} and {other}.",
            details,
        )
    if comparison.advice:
        headline = f"Undecided: {name} may be better or worse than {other}."
        return Answer("undecided", headline, [*details, _advice(comparison, numbers)])
    return Answer(comparison.verdict, f"{name} is {comparison.verdict} than {other}.", details)


def _tipping(result: Assessment, point: TippingPoint, mass: float, numbers: Numbers) -> str:
    text = f"New items get {percent(mass)} of its probability"
    if point.mass < mass * (1 - 1e-9):
        text += f", and {percent(point.mass)} beyond what the baseline gives them"
    low, high = result.reward_range or (-float("inf"), float("inf"))
    if not low <= point.break_even <= high:
        return f"{text}. No reward of theirs from {low:g} to {high:g} would bring the lift to 0."
    text += (
        f". Their estimated reward is {numbers.plain(point.estimated)}, and the lift would be 0 at "
        f"{numbers.plain(point.break_even)}"
    )
    if point.shortfall is None:
        return f"{text}."
    side = "below" if point.shortfall > 0 else "above"
    return (
        f"{text}, which is {numbers.plain(abs(point.shortfall))} {side} what their proxies earned."
    )


def _advice(comparison: Comparison, numbers: Numbers) -> str:
    advice = comparison.advice
    assert advice is not None and advice.lift is not None
    goal = f"to detect a lift of {numbers.plain(advice.lift)}"
    if advice.lift > abs(comparison.lift.value):
        goal += " (1% of the baseline)"
    if advice.action == "more_logs":
        events = f"about {advice.logged_events:,} events in all"
        return f"More of the same logs would help: {goal} takes {events}."
    text = (
        "More of the same logs would not settle it, since the doubt is about the new items. "
        f"Explore them: {goal} takes about {advice.exploring_events:,} events that show them."
    )
    if advice.logged_events:
        text += f" Beside those, the old items need a log of about {advice.logged_events:,} events."
    return text


def method_rows(result: Assessment, numbers: Numbers) -> list[tuple[str, str, list[str]]]:
    """How each recommended value came about: a label, its meaning and a cell per target."""
    found = [target.recommended for target in result.targets if target.recommended]
    if not found:
        return []

    def parts(which: str) -> Iterator[tuple[str, str, list[str]]]:
        intervals = [one.parts[which] for one in found]
        for part, meaning in {
            "sampling": "From the luck of this log, with the models taken as given.",
            "model": "What the fitted models' own variance adds.",
        }.items():
            sizes = [getattr(one, part) for one in intervals]
            cells = ["-" if size is None else f"±{numbers.plain(size)}" for size in sizes]
            yield f"{which.title()} interval: {part}", meaning, cells
        yield (
            f"{which.title()} interval: new items",
            "The allowance for extrapolating to them. More of the same logs do not shrink it.",
            [
                f"-{numbers.plain(one.extrapolation_below)} / "
                f"+{numbers.plain(one.extrapolation_above)}"
                for one in intervals
            ],
        )

    rows = [("Method", "Plain DR where no item is new.", [_method(one.choice) for one in found])]
    for name, meaning in READINGS.items():
        readings = [one.choice["readings"].get(name) for one in found]
        if any(readings):
            cells = [
                f"{numbers.plain(r['value'])} (share {r['share']:.0%})" if r else "-"
                for r in readings
            ]
            rows.append((f"Reading by {name}", meaning, cells))
    return [*rows, *parts("value"), *parts("lift")]


def _method(choice: dict[str, Any]) -> str:
    if choice["estimator"] == "DR":
        return "DR"
    proxies = {None: "no proxies", "nearest": "nearest proxies"}
    return f"blend, {proxies.get(choice['proxy']) or 'K-means, K = ' + str(choice['clusters'])}"


def assumptions(result: Assessment) -> list[str]:
    blended = any(t.recommended and t.recommended.choice["readings"] for t in result.targets)
    return [ASSUMPTIONS] if blended else []
