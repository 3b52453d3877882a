"""The tables that REPRODUCTION.md shows for particular studies."""

from collections.abc import Iterator

import numpy as np

from ..analysis.choices import EQUAL, correct_overall
from ..analysis.markup import markdown_table
from ..analysis.metrics import interval, ratio, standard_error
from ..analysis.series import Series, describe


def worlds(all_series: list[Series]) -> Iterator[str]:
    pairs = [("PIPS", "IIPS"), ("PDR", "DR"), ("PDR", "IDR")]
    rows = []
    for series in all_series:
        for one in series.outcomes:
            if all(name in one.estimates for pair in pairs for name in pair):
                ratios = [ratio(one.draws("mse", a), one.draws("mse", b)) for a, b in pairs]
                figures = ["{:.3g} [{:.3g}, {:.3g}]".format(*interval(r)) for r in ratios]
                where = describe({series.x: one.facts[series.x], **series.fixed})
                rows.append([where, f"{one.facts['overlap']:.1%}", *figures])
    if rows:
        yield "How the ranking depends on the draw of features and coefficients, as ratios of MSE:"
        yield markdown_table(["World", "Overlap", *(f"{a} / {b}" for a, b in pairs)], rows)


def generators(all_series: list[Series]) -> Iterator[str]:
    found = [(s, correct) for s in all_series if (correct := correct_overall(s)) is not None]
    if not found:
        return
    header = ["Method", *(describe(s.fixed).replace("environment.", "") for s, _ in found)]
    first = found[0][0]
    yield "Each target's exact value, and its probability on new items:"
    rows = [
        [
            cells[0].facts[first.x],
            *(f"{o.facts['truth']:.4f} ({o.facts['new_action_mass']:.0%})" for o in cells),
        ]
        for cells in zip(*(series.outcomes for series, _ in found), strict=True)
    ]
    yield markdown_table(["Target", *header[1:]], rows)
    yield (
        f"Pairs of targets put in the right order, ± the Monte Carlo error. Pairs within "
        f"{EQUAL:.1%} of each other's value are left out."
    )
    rows = [
        [
            name,
            *(f"{c[name].mean():.1%} ± {standard_error(c[name].to_numpy()):.1%}" for _, c in found),
        ]
        for name in found[0][1]
    ]
    yield markdown_table(header, rows)

    def rmse(series: Series, name: str) -> str:
        draws = np.sqrt(np.mean([one.draws("mse", name) for one in series.outcomes], axis=0))
        return f"{draws[0]:.4f} ± {draws[1:].std():.4f}"

    yield "Root mean squared error over the targets:"
    rows = [[name, *(rmse(s, name) for s, _ in found)] for name in first.outcomes[0].estimates]
    yield markdown_table(header, rows)


def values(all_series: list[Series]) -> Iterator[str]:
    names = list(all_series[0].outcomes[0].estimates)
    rows = [
        [
            describe({series.x: one.facts[series.x], **series.fixed}),
            *("{:.2f} [{:.2f}, {:.2f}]".format(*interval(one.draws("value", n))) for n in names),
            f"{one.facts['truth'] / one.facts['logged_truth']:.2f}",
        ]
        for series in all_series
        for one in series.outcomes
    ]
    yield "The true value of each learned policy, over the logging policy's:"
    yield markdown_table(["Setting", *names, "Best possible"], rows)
