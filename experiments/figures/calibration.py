"""The recommended estimate's coverage, width and error, a row per setting."""

from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, PercentFormatter

from ..analysis.metrics import interval
from ..analysis.results import Results
from ..calibration.scoring import median_draws, settings_of
from . import style

LOOKS = {
    False: style.look(style.BLUE, "o") | {"label": "counted"},
    True: style.look("black", "x") | {"label": "built to defeat it"},
}
PANELS = {"Coverage": 0.8, "Width over the\nassumption-free width": 0.3, "MSE over linear PDR's": 2}


def calibration(results: Results) -> Figure:
    settings = sorted(settings_of(results), key=lambda one: one.group == "defeat")
    figure = Figure(figsize=(style.WIDTH, 1.3 + 0.17 * len(settings)), layout="constrained")
    panels = figure.subplots(1, len(PANELS), sharey=True)
    for row, one in enumerate(settings):
        figures = one.coverage(), median_draws(one.widths[None]), one.relative_mse()
        for axes, draws in zip(panels, figures, strict=True):
            value, low, high = interval(draws)
            look: style.Look = LOOKS[one.group == "defeat"] | {"linestyle": "none"}
            axes.plot([value], [row], **look)
            axes.hlines(row, low, high, color=look["color"], linewidth=0.8)
    for axes, (title, aim) in zip(panels, PANELS.items(), strict=True):
        axes.set_title(title)
        axes.axvline(aim, color="#777777", linewidth=0.8, linestyle=":", label="limit")
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    panels[0].set_xlim(-0.04, 1.04)
    panels[1].set_xlim(left=0)
    panels[2].set_xscale("log")
    panels[2].xaxis.set_major_formatter("{x:g}")
    panels[2].xaxis.set_minor_formatter(NullFormatter())
    panels[0].set_yticks(range(len(settings)), [one.name for one in settings])
    panels[0].set_ylim(len(settings) - 0.4, -0.6)
    style.add_legend(figure)
    return figure
