"""The text of CALIBRATION.md."""

from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import quote

import numpy as np

from cgope.runtime.validation import Floats

from ..analysis.markup import as_number, as_share, markdown_table
from ..analysis.results import Results
from . import plans, slates, swaps
from .scoring import Setting, median_draws, settings_of

MUCH_NEW_MASS = 0.2
STEPS = {
    "Linear model alone (DM)": "rival.DM linear",
    "Linear model, nearest-item weights (PDR)": "rival.PDR linear",
    "The estimators' default model alone": "rival.DM default",
    "The estimators' default model, nearest-item weights": "rival.PDR default",
    "Features model alone": "answer.proxies_uncorrected",
    "Features model, proxy weights (the reading by proxies)": "answer.proxies",
    "Scores model alone": "answer.scores_uncorrected",
    "Scores model, plain weights (the reading by scores)": "answer.scores",
    "The reading by the ranker": "answer.ranker",
    "The reading by requests": "answer.requests",
    "The reading by rejection": "answer.rejection",
    "**The blend**": "Recommended",
    "The blend, given the default model's predictions too": "with_predictions",
}
WIDTH = "*Width* is the interval's median width over that of the assumption-free bounds."
Figure = Callable[[list[Setting]], str]


def page(studies: list[tuple[Results, Path, str]]) -> str:
    """Each study comes with its folder, and the link to that."""
    of_swaps = [one for one in studies if one[0].config["figure"]["kind"] == "swaps"]
    of_slates = [one for one in studies if one[0].config["figure"]["kind"] == "slates"]
    of_plans = [one for one in studies if one[0].config["figure"]["kind"] == "plans"]
    others = [one for one in studies if one not in of_swaps + of_slates + of_plans]
    parts = [
        "# Calibration of the recommended estimate",
        "`cgope-reproduce` generates this page from the tables. The project's "
        "`docs/recommended.md` describes the method and these studies.",
    ]
    if of_swaps:
        parts += swaps.section([swaps.runs_of(results, folder) for results, folder, _ in of_swaps])
    for results, _, link in of_swaps:
        parts += _heading(results, quote(link), "measures")
    if of_slates:
        parts += slates.section([slates.runs_of(results) for results, *_ in of_slates])
    for results, _, link in of_slates:
        parts += _heading(results, quote(link), "measures")
    if of_plans:
        parts += plans.section([plans.runs_of(results) for results, *_ in of_plans])
    for results, _, link in of_plans:
        parts += _heading(results, quote(link), "measures")
    if others:
        parts += _overview([one for results, *_ in others for one in settings_of(results)])
    for results, _, link in others:
        parts += [*_heading(results, quote(link), "settings"), WIDTH, _settings(results)]
    return "\n\n".join(parts) + "\n"


def _overview(settings: list[Setting]) -> Iterator[str]:
    counted = [one for one in settings if one.group != "defeat"]
    groups: dict[str, list[Setting]] = {}
    for one in counted:
        groups.setdefault(one.outcome.facts["dataset"], []).append(one)
    groups = {f"{name} ({len(own)})": own for name, own in groups.items()}

    def table(title: str, rows: dict[str, Figure]) -> str:
        cells = [[label, *map(figure, groups.values())] for label, figure in rows.items()]
        return markdown_table([title, *groups], cells)

    steps = {
        label: _where_recorded(name)
        for label, name in STEPS.items()
        if any(np.isfinite(one.column(name)).all() for one in counted)
    }
    yield "## Settings with one trouble each"
    yield (
        "Each column gives its settings equal weight, and leaves out those built to defeat "
        "the method. ± is the Monte Carlo standard error, from a bootstrap of the logs."
    )
    yield table("Measure (aim)", _measures())
    yield (
        "MSE over that of nearest-item PDR with the linear model, as a geometric mean. The *blend* "
        "is the recommended value. It and its readings see the systems' scores, which the "
        "estimators in the first four rows do not. A dash marks a reading that some log lacks."
    )
    yield table("Estimate", steps)
    yield "Coverage of the value: the mean, and in brackets the least of any setting."
    yield table("Allowances", _allowances(sorted({c for one in counted for c in one.causes})))


def _mean(of: Callable[[Setting], Floats]) -> Figure:
    return lambda settings: as_share(np.mean([of(one) for one in settings], axis=0))


def _geometric(of: Callable[[Setting], Floats]) -> Figure:
    return lambda settings: as_number(
        np.prod([of(s) ** (1 / len(settings)) for s in settings], axis=0)
    )


def _relative(name: str) -> Figure:
    return _geometric(lambda one: one.relative_mse(name))


def _where_recorded(name: str) -> Figure:
    def figure(settings: list[Setting]) -> str:
        is_complete = all(np.isfinite(one.column(name)).all() for one in settings)
        return _relative(name)(settings) if is_complete else "-"

    return figure


def _extreme(
    pick: Callable[..., Setting], of: Callable[[Setting], Floats], form: Callable[[Floats], str]
) -> Figure:
    def figure(settings: list[Setting]) -> str:
        found = pick(settings, key=lambda one: of(one)[0])
        return f"{form(of(found))} ({found.name})"

    return figure


def _width(settings: list[Setting]) -> str:
    rows = [s.widths for s in settings if s.outcome.facts["new_action_mass"] > MUCH_NEW_MASS]
    if not rows:
        return "-"
    return as_share(median_draws(np.array([row[: min(map(len, rows))] for row in rows])))


def _measures() -> dict[str, Figure]:
    return {
        "Coverage of the value (at least 90%)": _mean(Setting.coverage),
        "... in the worst setting (at least 80%)": _extreme(min, Setting.coverage, as_share),
        "Coverage of the lift": _mean(lambda one: one.lift_coverage),
        f"Median width over the assumption-free width, where new mass exceeds {MUCH_NEW_MASS} "
        "(at most 30%)": _width,
        "Runs with a wrong verdict (at most 5%)": _mean(lambda one: one.wrong),
        "Runs with a verdict": _mean(lambda one: one.decided),
        "MSE over linear nearest-item PDR's, geometric mean (at most 0.5)": _relative(
            "Recommended"
        ),
        "... in the worst setting (at most 2)": _extreme(max, Setting.relative_mse, as_number),
        "MSE over the best rival's in hindsight, geometric mean (at most 2)": _geometric(
            lambda one: one.relative_mse(to=one.best_rival)
        ),
    }


def _allowances(recorded: list[str]) -> dict[str, Figure]:
    def without(*causes: str) -> Figure:
        def figure(settings: list[Setting]) -> str:
            draws = np.array([one.coverage(causes) for one in settings])
            return f"{as_share(draws.mean(axis=0))} ({draws[:, 0].min():.0%})"

        return figure

    each = {f"All but {cause}": without(cause) for cause in recorded if len(recorded) > 1}
    return {"All": without(), **each, "None": without(*recorded)}


def _heading(results: Results, link: str, table: str) -> Iterator[str]:
    name = results.name
    yield f"### Data: {'; '.join(results.cells['dataset'].unique())}"
    yield f"![{name}]({link}/{name}.png)"
    yield (
        f"Logs per setting: {results.config['repetitions']}. [Table]({link}/{table}.csv), "
        f"[settings]({link}/config.yaml). {results.departures}"
    ).strip()


def _settings(results: Results) -> str:
    header = ["Setting", "New mass", "True lift", "Coverage", "Width", "Decided", "Wrong"]
    rows = [
        [
            f"{one.name} (built to defeat it)" if one.group == "defeat" else one.name,
            f"{one.outcome.facts['new_action_mass']:.2f}",
            f"{one.lift:+z.4f}",
            *map(
                as_share, (one.coverage(), median_draws(one.widths[None]), one.decided, one.wrong)
            ),
            as_number(one.relative_mse()),
            f"{as_number(one.relative_mse(to=one.best_rival))} "
            f"({one.best_rival.removeprefix('rival.')})",
        ]
        for one in settings_of(results)
    ]
    return markdown_table([*header, "MSE / linear PDR", "MSE / best rival"], rows)
