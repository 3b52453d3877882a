"""The look that every figure shares. Colours are Okabe and Ito's, and never the only cue."""

from collections.abc import Sequence
from itertools import cycle
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullFormatter, NullLocator, PercentFormatter

from cgope.runtime.validation import Floats

from ..analysis.metrics import interval
from ..analysis.results import Results
from ..analysis.series import Series, plain

STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e8e8e8",
    "grid.linewidth": 0.5,
    "legend.frameon": False,
    "legend.handlelength": 2.8,
    "legend.columnspacing": 1.2,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "pdf.fonttype": 42,
    "savefig.dpi": 220,
    "text.parse_math": False,
}
ORANGE, SKY, GREEN, BLUE, RED, PURPLE = (
    "#E69F00",
    "#56B4E9",
    "#009E73",
    "#0072B2",
    "#D55E00",
    "#CC79A7",
)
METRICS = {"mse": "MSE", "bias": "Absolute bias", "variance": "Variance"}
AXIS_NAMES = {
    "n": "Logged events, n",
    "overlap": "Measured overlap",
    "environment.keep": "Share of items kept",
    "proxy.k": "Classes, K",
    "environment.n_items": "Actions",
    "environment.cluster_noise": "Share of items in a random cluster",
    "learner.clusters": "Clusters",
    "environment.seed": "Seed of the world",
    "environment.n_centres": "Distinct centres of the clusters",
    "environment.target": "New generator",
    "environment.logged": "Old generator",
    "environment.eta0": "Old system's score noise",
    "environment.eta1": "New system's score noise",
    "environment.noise": "Score noise per",
    "reward_model.scale": "Model scale",
    "reward_model.pair_on": "Pairs share the",
    "environment": "Reading",
}
OFF_SCALE = 10  # a curve this many times above all the others is named, not drawn
MAX_ROWS = 16
WIDTH = 7.2  # inches: two columns of a paper

Look = dict[str, Any]


def look(colour: str, marker: str, line: str = "-") -> Look:
    filling = colour if line == "-" else "white"
    return {"color": colour, "marker": marker, "linestyle": line, "markerfacecolor": filling}


# The colour and marker stand for the weight; a solid line, for a reward model.
ESTIMATORS = {
    "IPS": look(RED, "s", "--"),
    "SNIPS": look(PURPLE, "v", "--"),
    "DM": look("#777777", "x"),
    "DR": look(RED, "s"),
    "IIPS": look(GREEN, "^", "--"),
    "IDR": look(GREEN, "^"),
    "PIPS": look(BLUE, "o", "--"),
    "PDR": look(BLUE, "o"),
    "POTEC": look(BLUE, "o"),
    "POTEC untrained": look(SKY, "o", "--"),
    "Two-step greedy": look("#777777", "P", "--"),
    "POTEC informed": look(PURPLE, "v"),
    "Regression": look(ORANGE, "D"),
    "IPS-PG": look(RED, "s", "--"),
    "DR-PG": look(GREEN, "^"),
    "IPS-PG per item": look(RED, "x", ":"),
    "DR-PG per item": look(GREEN, "x", ":"),
}


def name_of(key: str) -> str:
    """A configuration key in words."""
    return AXIS_NAMES.get(key) or key.rpartition(".")[2].replace("_", " ").capitalize()


def setting(values: dict[str, Any]) -> str:
    """Such as 'Model scale: 0.7'."""
    return "\n".join(f"{name_of(key)}: {_value(key, one)}" for key, one in values.items())


def _value(key: str, value: Any) -> str:
    if key == "overlap":
        return f"{value:.0%}"
    return plain(value).removeprefix("open_bandit_").replace("_", " ")


def shown_estimators(results: Results) -> dict[str, Look]:
    """The look of each estimator that the figure shows; the user's own get spare ones."""
    spare = zip(cycle(["black", ORANGE, SKY]), cycle("DP*h"), cycle(["-.", ":"]))
    return {name: ESTIMATORS.get(name) or look(*next(spare)) for name in results.shown}


def new_figure(rows: int, columns: int, **sharing: Any) -> tuple[Figure, np.ndarray]:
    size = (max(WIDTH, 1.8 * columns), 0.6 + 2.05 * min(rows, MAX_ROWS))
    figure = Figure(figsize=size, layout="constrained")
    if rows > MAX_ROWS:
        figure.suptitle(f"The first {MAX_ROWS} of {rows} rows; summary.csv has them all")
    return figure, figure.subplots(min(rows, MAX_ROWS), columns, squeeze=False, **sharing)


def plot(axes: Axes, series: Series, curves: dict[str, tuple[Look, list[Floats]]]) -> None:
    """Each label's draws as a curve with a 95% band, or points with bars where x has no order.

    If x has one value, the labels take its place on the axis.
    """
    x = _positions(series)
    for number, (label, (style, draws)) in enumerate(curves.items()):
        value, low, high = np.array([interval(one) for one in draws]).T
        if _is_scale(series):
            axes.plot(x, value, label=label, **style)
            axes.fill_between(x, low, high, color=style["color"], alpha=0.15, linewidth=0)
            continue
        beside = x + (number if len(x) == 1 else 0.7 * ((number + 0.5) / len(curves) - 0.5))
        points: Look = style | {"linestyle": "none"}
        axes.plot(beside, value, label=label, **points)
        axes.vlines(beside, low, high, color=style["color"], linewidth=0.8)
        # An unseen line, by which `log_scale` makes room for the bars.
        axes.plot(np.tile(beside, 2), np.append(np.maximum(low, value / 30), high), alpha=0)
    if len(x) > 1:
        return _label_x(axes, series)
    axes.set_xticks(range(len(curves)), list(curves), rotation=35, ha="right")
    axes.set_xlim(-0.5, len(curves) - 0.5)
    if series.x != "dataset":  # which stands in where nothing is swept
        axes.set_xlabel(setting({series.x: series.outcomes[0].facts[series.x]}))


def _label_x(axes: Axes, series: Series) -> None:
    x = _positions(series)
    axes.set_xlabel(name_of(series.x))
    if not _is_scale(series):
        axes.set_xlim(-0.5, len(x) - 0.5)
        axes.set_xticks(
            x, [fill(_value(series.x, one.facts[series.x]), 24) for one in series.outcomes]
        )
    elif series.x == "overlap":
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    elif x.min() > 0 and x.max() >= 8 * x.min():
        axes.set_xscale("log")
        ticks = [x[0]]
        for one in x[1:]:
            if np.log(one / ticks[-1]) > np.log(x[-1] / x[0]) / (4.5 if x[-1] >= 1000 else 8):
                ticks.append(one)
        axes.set_xticks(ticks, [f"{tick:,.10g}" for tick in ticks])
        axes.xaxis.set_minor_locator(NullLocator())


def log_scale(panels: Sequence[Axes]) -> None:
    """One logarithmic y axis that fits the curves; a band that reaches for 0 runs off it."""
    lines = [line for axes in panels for line in _on_scale(axes)]
    values = np.concatenate([[], *(line.get_ydata() for line in lines)])
    values = values[np.isfinite(values) & (values > 0)]
    if not len(values):
        return
    low, high = values.min() / 2, values.max() * 2
    for axes in panels:
        axes.set_ylim(low, high)
        axes.set_yscale("log")
        plain_ticks(axes.yaxis, low, high)


def plain_ticks(axis: Axis, low: float, high: float) -> None:
    """For a logarithmic axis with these limits."""
    axis.set_major_locator(LogLocator(subs=(1,) if high > 100 * low else (1, 2, 5)))
    axis.set_major_formatter(_as_power if low < 1e-3 else "{x:g}")
    axis.set_minor_formatter(NullFormatter())


def _on_scale(axes: Axes) -> list[Line2D]:
    """Its lines, less one that would squash the rest. A note gives the range of that one."""
    heights = {line: np.nan_to_num(np.asarray(line.get_ydata(), float)) for line in axes.lines}
    for line, own in heights.items():
        others = [one for other, one in heights.items() if other is not line]
        if len(others) > 2 and own.min() > OFF_SCALE * np.max(np.concatenate(others)):
            span = " to ".join(dict.fromkeys([f"{own.min():.2g}", f"{own.max():.2g}"]))
            place: Look = {"transform": axes.transAxes, "ha": "right", "va": "top"}
            axes.text(1, 1, f"↑ {line.get_label()}: {span}", color=line.get_color(), **place)
            return [other for other in heights if other is not line]
    return list(heights)


def add_legend(figure: Figure) -> None:
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    if entries:
        fits = len(entries) <= 8 and sum(map(len, entries)) <= 50
        columns = len(entries) if fits else 5
        figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=columns)


def _as_power(value: float, _position: float) -> str:
    digit, exponent = f"{value:.0e}".split("e")
    power = "10" + str(int(exponent)).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
    return power if digit == "1" else f"{digit}·{power}"


def _is_scale(series: Series) -> bool:
    values = [one.facts[series.x] for one in series.outcomes]
    numbers = all(isinstance(value, int | float) for value in values)
    return numbers and len(values) > 1 and not series.x.endswith("seed")


def _positions(series: Series) -> Floats:
    if _is_scale(series):
        return np.array([one.facts[series.x] for one in series.outcomes], dtype=float)
    return np.arange(len(series.outcomes), dtype=float)
