"""The estimators in the order of their error over all cells."""

from matplotlib.figure import Figure

from ..analysis.metrics import interval
from ..analysis.results import Results
from ..analysis.series import root_mse, series_of
from . import style


def ranking(results: Results) -> Figure:
    curves, looks = series_of(results), style.shown_estimators(results)
    errors = sorted((interval(root_mse(curves, name)), name) for name in looks)
    figure = Figure(figsize=(style.WIDTH, 1 + 0.17 * len(errors)), layout="constrained")
    axes = figure.subplots()
    for row, ((value, low, high), name) in enumerate(errors):
        axes.plot([value], [row], **looks[name])
        axes.hlines(row, low, high, color=looks[name]["color"], linewidth=0.8)
    axes.set_yticks(range(len(errors)), [name for _, name in errors])
    axes.set(xscale="log", xlabel="Root mean squared error", ylim=(len(errors) - 0.4, -0.6))
    style.plain_ticks(axes.xaxis, *axes.get_xlim())
    return figure
