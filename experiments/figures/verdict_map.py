"""Claims by readings, coloured by verdict."""

from collections.abc import Sequence
from textwrap import shorten

import pandas as pd
from matplotlib.figure import Figure

from . import style

LOOKS = {
    "reproduced": {"color": style.BLUE, "marker": "o"},
    "not reproduced": {"color": style.RED, "marker": "X"},
    "inconclusive": {"color": "#c8c8c8", "marker": "s"},
}


def verdict_map(tables: Sequence[tuple[str, pd.DataFrame]]) -> Figure:
    """A panel for each title and its table, which has a row per claim and a column per reading."""
    heights = [len(table) + 1 for _, table in tables]
    size = 1.25 * style.WIDTH, 0.4 + 0.17 * sum(heights) + 1.1 * len(tables)
    figure = Figure(figsize=size, layout="constrained")
    panels = figure.subplots(len(tables), squeeze=False, height_ratios=heights)[:, 0]
    for axes, (title, table) in zip(panels, tables, strict=True):
        for verdict, look in LOOKS.items():
            rows, columns = (table == verdict).to_numpy().nonzero()
            axes.plot(columns, rows, linestyle="none", markersize=7, label=verdict, **look)
        axes.set_xticks(range(table.shape[1]), table.columns, rotation=35, ha="left")
        axes.set_yticks(range(len(table)), [shorten(t, 85, placeholder=" …") for t in table.index])
        axes.xaxis.tick_top()
        axes.tick_params(length=0)
        axes.set(xlim=(-0.5, table.shape[1] - 0.5), ylim=(len(table) - 0.4, -0.6))
        axes.set_title(shorten(title, 110, placeholder=" …"), loc="right")
        axes.spines[:].set_visible(False)
    style.add_legend(figure)
    return figure
