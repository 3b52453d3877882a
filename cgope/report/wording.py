"""The report's sentences and numbers, which the terminal and the page share."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from ..inference import Estimate
from ..verdict.diagnostics import WEIGHTS, Diagnostics, WeightSummary
from ..verdict.results import Assessment, TargetResult
from ..verdict.warnings import percent

CAVEAT = (
    "The estimators' intervals are 95% and cover sampling error alone: they take the reward model "
    "as given and leave out the bias from new items."
)
RECOMMENDED = "Recommended"


class Numbers:
    """Formats values to the precision that the report's standard errors support."""

    def __init__(self, result: Assessment) -> None:
        leading = [result.logged, *(e for t in result.targets for e in t.estimates.values())]
        errors = [
            one.std_error
            for one in leading
            if one.std_error and one.std_error > 1e-9 * abs(one.value)
        ]
        scale = errors[0] if errors else abs(result.logged.value) / 100 or 0.01
        self.decimals = min(max(1 - math.floor(math.log10(scale)), 0), 12)

    def plain(self, value: float, sign: str = "") -> str:
        """A signed number keeps its sign where it rounds to 0, since a verdict may rest on it."""
        return f"{value + 0.0:{sign or 'z'},.{self.decimals}f}"

    def span(self, low: float | None, high: float | None, sign: str = "") -> str:
        return (
            "no interval"
            if low is None or high is None
            else f"{self.plain(low, sign)} to {self.plain(high, sign)}"
        )

    def interval(self, estimate: Estimate, sign: str = "") -> str:
        return self.span(estimate.ci_low, estimate.ci_high, sign)


def overview(result: Assessment, numbers: Numbers) -> str:
    groups = ""
    if result.n_groups != result.n_events:
        groups = f" in {result.n_groups:,} {'group' if result.n_groups == 1 else 'groups'}"
    baseline = ""
    for one in result.targets:
        if one.name == result.baseline and (best := one.recommended):
            value = f"{numbers.plain(best.value)} ({numbers.span(best.low, best.high)})"
            baseline = f" That of the baseline, {one.name}, is estimated at {value}."
    return (
        f"{result.n_events:,} events{groups}. The logged system's mean reward is "
        f"{numbers.plain(result.logged.value)} ({numbers.interval(result.logged)}).{baseline}"
        + (" Lower is better." if result.minimize else "")
    )


class Row(NamedTuple):
    name: str
    meaning: str
    value: float
    low: float | None
    high: float | None
    is_recommended: bool = False


def estimate_rows(target: TargetResult) -> list[Row]:
    rows = [
        Row(name, target.meanings[name], one.value, one.ci_low, one.ci_high)
        for name, one in target.estimates.items()
    ]
    if best := target.recommended:
        meaning = "The answer above; its interval allows for new items."
        rows.insert(0, Row(RECOMMENDED, meaning, best.value, best.low, best.high, True))
    return rows


def diagnostic_rows(result: Assessment, numbers: Numbers) -> list[tuple[str, str, list[str]]]:
    """A label, its meaning and a cell per target. Rows that no target has are left out."""

    def cells(figures: Callable[[Diagnostics], list[Any]], form: Callable[[Any], str]) -> list[str]:
        return [
            " / ".join("-" if one is None else form(one) for one in figures(target.measured))
            for target in result.targets
        ]

    def summaries(found: Diagnostics) -> list[WeightSummary | None]:
        return [found.weights.get(kind) for kind in WEIGHTS]

    three = "For the weights of IPS and DR, of IIPS and IDR, and of PIPS and PDR."
    rows = [
        (
            "Candidates that are old",
            "The mean share of a request's target candidates that the old system could have shown.",
            cells(lambda d: [d.overlap], percent),
        ),
        (
            "Probability on new items",
            "Items that the old system could not have shown for that request.",
            cells(lambda d: [d.new_action_mass], percent),
        ),
        (
            "... on items never logged",
            "Items that it could not have shown for any request.",
            cells(lambda d: [d.never_logged_mass], percent),
        ),
        (
            "Events with no shared item",
            "The two systems have nothing in common there.",
            cells(lambda d: [d.empty_intersection_rate], percent),
        ),
        (
            "Effective events",
            f"How many equally weighted events would be as informative. {three}",
            cells(summaries, lambda one: f"{one.effective_sample_size:,.0f}"),
        ),
        (
            "Largest weight",
            f"The most that one event counts, before any clipping. {three}",
            cells(summaries, lambda one: f"{one.max_weight:,.1f}"),
        ),
        (
            "Distance to proxy / any old",
            "From a new item to its nearest old item, and to the request's old items on average.",
            cells(lambda d: [d.proxy_distance, d.old_item_distance], "{:.2g}".format),
        ),
        (
            "Model's held-out R2",
            "The share of the reward's variance that the model explains. A few percent is usual "
            "for clicks.",
            cells(lambda d: [d.model_r2], "{:z.3f}".format),
        ),
        (
            "Propensities fit the log",
            "Whether the shown items look like draws from the stated probabilities.",
            cells(lambda d: [d.propensities_agree], lambda agree: "yes" if agree else "NO"),
        ),
        (
            "Assumption-free bounds",
            "The value if new items are as bad, or as good, as the reward's range allows.",
            [numbers.span(*t.bounds) if t.bounds else "-" for t in result.targets],
        ),
    ]
    return [row for row in rows if any(cell.strip("-/ ") for cell in row[2])]


def warnings(result: Assessment) -> list[str]:
    """Each once, naming its targets unless it holds for all. The answers cover new items."""
    named: dict[str, list[str]] = {}
    answered = {name for one in result.comparisons for name in (one.target, one.baseline)}
    for target in result.targets:
        for warning in target.warnings:
            if warning.code != "new_items" or target.blocked or target.name not in answered:
                named.setdefault(warning.message, []).append(target.name)
    return [
        text if len(names) == len(result.targets) else f"{', '.join(names)}: {text}"
        for text, names in named.items()
    ]


def skipped_notes(result: Assessment) -> list[str]:
    skipped: dict[str, dict[str, None]] = {}
    for target in result.targets:
        for name, reason in target.skipped.items():
            skipped.setdefault(reason, {})[name] = None
    return [f"Skipped {', '.join(names)}: {why}." for why, names in skipped.items()]


def feature_notes(features: dict[str, dict[str, str]]) -> list[str]:
    titles = {"context": "Context", "items": "Item features"}
    return [
        f"{titles[table]}: "
        + "; ".join(f"{column} ({kind})" for column, kind in kinds.items())
        + "."
        for table, kinds in features.items()
        if kinds
    ]
