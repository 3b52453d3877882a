"""One estimator's error over each other estimator's, as in Figure 2."""

from matplotlib.figure import Figure

from ..analysis.metrics import ratio
from ..analysis.results import Results
from ..analysis.series import series_of
from . import style
from .curves import curves

LOOKS = {
    "mse": style.look("black", "o"),
    "bias": style.look(style.ORANGE, "s", "--"),
    "variance": style.look(style.SKY, "^", ":"),
}
PER_ROW = 4


def ratios(results: Results) -> Figure:
    top = results.config["figure"].get("numerator", "PDR")  # release 0.1 saved none
    rivals = [name for name in style.shown_estimators(results) if name != top]
    if not rivals or top not in set(results.summary["estimator"]):
        return curves(results)
    panels = [(series, rival) for series in series_of(results) for rival in rivals]
    columns = min(len(panels), PER_ROW) if len(rivals) <= 2 else min(len(rivals), PER_ROW)
    figure, grid = style.new_figure(-(-len(panels) // columns), columns)
    for (series, rival), axes in zip(panels, grid.flat, strict=False):
        axes.axhline(1, color="#777777", linewidth=0.8)
        lines = {}
        for metric, look in LOOKS.items():
            draws = [
                ratio(o.plotted(metric, top), o.plotted(metric, rival)) for o in series.outcomes
            ]
            lines[style.METRICS[metric]] = look, draws
        style.plot(axes, series, lines)
        style.log_scale([axes])
        axes.set_title(f"{top} / {rival}\n{style.setting(series.fixed)}".strip())
    for axes in grid.flat[len(panels) :]:
        axes.set_visible(False)
    for axes in grid[:, 0]:
        axes.set_ylabel(f"Ratio (below 1: {top} is better)")
    style.add_legend(figure)
    return figure
