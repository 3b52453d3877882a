"""How often each estimator and retrieval metric picks the better of two targets."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ..analysis.choices import correct_overall
from ..analysis.metrics import interval, mean_draws
from ..analysis.results import Results
from ..analysis.series import series_of
from . import style
from .curves import curves

PER_ROW = 3


def choices(results: Results) -> Figure:
    panels = [(s, found) for s in series_of(results) if (found := correct_overall(s)) is not None]
    if not panels:
        return curves(results)
    looks = style.shown_estimators(results)
    looks |= dict.fromkeys(results.config["measures"], style.look("black", "D"))
    columns = min(len(panels), PER_ROW)
    figure, grid = style.new_figure(-(-len(panels) // columns), columns, sharex=True, sharey=True)
    for (series, correct), axes in zip(panels, grid.flat, strict=False):
        axes.axvline(0.5, color="#777777", linewidth=0.8)
        for row, (name, look) in enumerate(looks.items()):
            value, low, high = interval(mean_draws(correct[name].to_numpy()))
            axes.plot([value], [row], label=name, **look)
            axes.hlines(row, low, high, color=look["color"], linewidth=0.8)
        axes.set_title(style.setting(series.fixed))
        axes.set_yticks(np.arange(len(looks)), list(looks))
        axes.set(xlim=(-0.03, 1.03), ylim=(len(looks) - 0.4, -0.6))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    for axes in grid.flat[len(panels) :]:
        axes.set_visible(False)
    figure.supxlabel("Pairs of generators put in the right order", fontsize="medium")
    return figure
