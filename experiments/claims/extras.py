"""The tables that REPRODUCTION.md shows for particular studies."""

from collections.abc import Iterator

from cgope.runtime.validation import Floats

from ..analysis.choices import EQUAL, correct_overall
from ..analysis.markup import as_number, markdown_table
from ..analysis.metrics import interval, ratio, standard_error
from ..analysis.series import Series, describe, root_mse
from .comparisons import place


def _figure(draws: Floats) -> str:
    return "{:.3g} [{:.3g}, {:.3g}]".format(*interval(draws))


def _mse_table(all_series: list[Series], wanted: list[str]) -> str:
    names = [name for name in wanted if name in all_series[0].outcomes[0].estimates]

    def cell(draws: Floats) -> str:
        return f"{draws[0]:.2e} ± {draws[1:].std():.0e}".replace("e-0", "e-")

    rows = [
        [place(series, one), *(cell(one.draws("mse", name)) for name in names)]
        for series in all_series
        for one in series.outcomes
    ]
    return markdown_table(["Setting", *names], rows)


def with_plain_rivals(all_series: list[Series]) -> Iterator[str]:
    yield (
        "The MSE, ± its Monte Carlo error, beside that of the model alone and of the log's mean "
        "reward. Both systems have the same score noise here, so they are about equally good and "
        "that mean is nearly right."
    )
    yield _mse_table(all_series, ["DR", "IDR", "PDR", "DM", "Log mean"])


def proxies(all_series: list[Series]) -> Iterator[str]:
    names = list(all_series[0].outcomes[0].estimates)
    if "PDR" not in names:
        return
    others = [name for name in names if name != "PDR"]
    rows = [
        [
            place(series, o),
            *(_figure(ratio(o.draws("mse", "PDR"), o.draws("mse", name))) for name in others),
        ]
        for series in all_series
        for o in series.outcomes
    ]
    if all_series[0].block == "swaps":
        own = root_mse(all_series, "PDR")
        pooled = [ratio(own, root_mse(all_series, name)) ** 2 for name in others]
        rows.append(["All", *map(_figure, pooled)])
    yield (
        "The MSE of PDR with learned proxies, over each other estimator's. `DR corrected` adds the "
        "same residual model to its reward model."
    )
    yield markdown_table(["Setting", *others], rows)


def pairwise(all_series: list[Series]) -> Iterator[str]:
    yield "The MSE, ± its Monte Carlo error:"
    yield _mse_table(all_series, ["DM", "DR", "IDR", "PDR"])
    found: dict[str, dict[str, Floats]] = {}
    for series in all_series:
        rest = {k: v for k, v in series.fixed.items() if not k.startswith("reward_model.")}
        for one in series.outcomes:
            if "PDR" in one.estimates:
                found.setdefault(describe(rest), {})[one.facts[series.x]] = one.draws("mse", "PDR")
    for setting, errors in found.items():
        if {"pairwise", "linear"} <= errors.keys():
            share = _figure(ratio(errors["pairwise"], errors["linear"]))
            yield (
                f"With {setting}, PDR's MSE under the pairwise model is {share} of that under the "
                "linear one."
            )


def ratios(all_series: list[Series]) -> Iterator[str]:
    pairs = [("PIPS", "IIPS"), ("PDR", "DR"), ("PDR", "IDR")]
    rows = []
    for series in all_series:
        for one in series.outcomes:
            if all(name in one.estimates for pair in pairs for name in pair):
                ratios = [ratio(one.draws("mse", a), one.draws("mse", b)) for a, b in pairs]
                overlap = f"{one.facts['overlap']:.1%}"
                rows.append([place(series, one), overlap, *map(_figure, ratios)])
    if rows:
        yield "Ratios of MSE, each with its own 95% interval:"
        yield markdown_table(["Setting", "Overlap", *(f"{a} / {b}" for a, b in pairs)], rows)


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
        draws = root_mse([series], name)
        return as_number(draws, 4)

    yield "Root mean squared error over the targets:"
    rows = [[name, *(rmse(s, name) for s, _ in found)] for name in first.outcomes[0].estimates]
    yield markdown_table(header, rows)


def values(all_series: list[Series]) -> Iterator[str]:
    names = list(all_series[0].outcomes[0].estimates)
    rows = [
        [
            place(series, one),
            *("{:.2f} [{:.2f}, {:.2f}]".format(*interval(one.draws("value", n))) for n in names),
            f"{one.over_logger()[0]:.2f}",
        ]
        for series in all_series
        for one in series.outcomes
    ]
    yield "The true value of each learned policy, over the logging policy's:"
    yield markdown_table(["Setting", *names, "Best possible"], rows)
