"""Each learned policy's value over the logging policy's, along a swept key."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..analysis.results import Results
from ..analysis.series import Series, series_of
from . import style

VARIANCES = {
    "variance.POTEC start": style.look(style.BLUE, "o", "--"),
    "variance.POTEC end": style.look(style.BLUE, "o"),
    "variance.IPS-PG start": style.look(style.RED, "s", "--"),
    "variance.IPS-PG end": style.look(style.RED, "s"),
}


def values(results: Results) -> Figure:
    rows, looks = series_of(results), style.shown_estimators(results)
    measured = set(VARIANCES) <= set(rows[0].outcomes[0].measures)
    figure, grid = style.new_figure(len(rows), 1 + measured)
    figure.set_figheight(figure.get_figheight() + 0.8)
    for series, panels in zip(rows, grid, strict=False):
        curves = {n: (looks[n], [o.draws("value", n) for o in series.outcomes]) for n in looks}
        best = [o.over_logger() for o in series.outcomes]
        style.plot(
            panels[0], series, {"Best possible": (style.look("black", "*", ":"), best)} | curves
        )
        panels[0].axhline(1, color="#777777", linewidth=0.8, label="Logging policy")
        panels[0].set(ylabel="Value over the logging policy's", title=style.setting(series.fixed))
    style.add_legend(figure)
    for series, panels in zip(rows if measured else (), grid, strict=False):
        _variances(panels[1], series)
    return figure


def _variances(axes: Axes, series: Series) -> None:
    def draws(name: str) -> list[np.ndarray]:
        return [one.mean(one.measures[name]) for one in series.outcomes]

    curves = {name.partition(".")[2]: (look, draws(name)) for name, look in VARIANCES.items()}
    style.plot(axes, series, curves)
    style.log_scale([axes])
    axes.set_ylabel("Variance of one event's gradient")
    axes.legend(ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
