"""Each estimator's error along a swept key, as in Figures 1 and 3."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..analysis.results import Results
from ..analysis.series import Series, describe, series_of
from . import style


def curves(results: Results) -> Figure:
    looks = style.shown_estimators(results)
    key = results.config["figure"]["columns"]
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
        panels[0].set_ylabel(describe(series.fixed).replace(", ", "\n"))
    return figure


def _by_key(results: Results, key: str, looks: dict[str, style.Look]) -> Figure:
    rows: dict[tuple[str, str], list[Series]] = {}
    for series in series_of(results):
        rest = describe({name: value for name, value in series.fixed.items() if name != key})
        rows.setdefault((series.block, rest), []).append(series)
    figure, grid = style.new_figure(len(rows), max(map(len, rows.values())), sharey="row")
    for ((_, rest), row), panels in zip(rows.items(), grid, strict=False):
        for series, axes in zip(row, panels, strict=False):
            _panel(axes, series, "mse", looks)
            axes.set_title(describe({key: series.fixed[key]}))
        style.log_scale(panels)
        panels[0].set_ylabel(f"MSE, {rest}".rstrip(", ").replace(", ", "\n"))
    return figure


def _panel(axes: Axes, series: Series, metric: str, looks: dict[str, style.Look]) -> None:
    draws = {name: [one.draws(metric, name) for one in series.outcomes] for name in looks}
    style.plot(axes, series, {name: (look, draws[name]) for name, look in looks.items()})
