"""Each estimator's error along a swept key, as in Figures 1 and 3."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..analysis.results import Results
from ..analysis.series import Series, series_of
from . import style

PARTS = {"old": style.look(style.BLUE, "o"), "new": style.look(style.ORANGE, "s", "--")}


def curves(results: Results) -> Figure:
    looks = style.shown_estimators(results)
    key = results.config["figure"]["columns"]
    if "absolute_bias_old" in results.config["table"]["metrics"]:
        figure = _by_part(results)
    else:
        figure = _by_metric(results, looks) if key is None else _by_key(results, key, looks)
    style.add_legend(figure)
    return figure


def _by_metric(results: Results, looks: dict[str, style.Look]) -> Figure:
    rows = series_of(results)
    figure, grid = style.new_figure(len(rows), len(style.METRICS))
    for series, panels in zip(rows, grid, strict=False):
        for (metric, title), axes in zip(style.METRICS.items(), panels, strict=True):
            _panel(axes, series, metric, looks)
            axes.set_title(title)
            style.log_scale([axes])
        panels[0].set_ylabel(style.setting(series.fixed))
    return figure


def _by_part(results: Results) -> Figure:
    """Table 3. The axis is linear, since the bias on old items can be 0."""
    rows = series_of(results)
    figure, grid = style.new_figure(len(rows), 1)
    for series, (axes,) in zip(rows, grid, strict=False):
        parts = {
            f"On {part} items": (look, [one.part_bias(part) for one in series.outcomes])
            for part, look in PARTS.items()
        }
        style.plot(axes, series, parts)
        axes.set(ylabel="Absolute bias of PIPS", title=style.setting(series.fixed))
        axes.set_ylim(bottom=0)
    return figure


def _by_key(results: Results, key: str, looks: dict[str, style.Look]) -> Figure:
    rows: dict[tuple[str, str], list[Series]] = {}
    for series in series_of(results):
        rest = style.setting({name: value for name, value in series.fixed.items() if name != key})
        rows.setdefault((series.block, rest), []).append(series)
    figure, grid = style.new_figure(len(rows), max(map(len, rows.values())), sharey="row")
    for ((_, rest), row), panels in zip(rows.items(), grid, strict=False):
        for series, axes in zip(row, panels, strict=False):
            _panel(axes, series, "mse", looks)
            axes.set_title(style.setting({key: series.fixed[key]}))
        style.log_scale(panels)
        panels[0].set_ylabel(f"MSE\n{rest}".strip())
    return figure


def _panel(axes: Axes, series: Series, metric: str, looks: dict[str, style.Look]) -> None:
    draws = {name: [one.plotted(metric, name) for one in series.outcomes] for name in looks}
    style.plot(axes, series, {name: (look, draws[name]) for name, look in looks.items()})
