"""The estimates as a matplotlib figure."""

from matplotlib import pyplot
from matplotlib.figure import Figure

from ..verdict.results import Assessment
from .wording import estimate_rows


def plot(result: Assessment) -> Figure:
    count = len(result.targets)
    figure, grid = pyplot.subplots(
        count, squeeze=False, sharex=True, figsize=(6, 0.5 + 2.1 * count), layout="constrained"
    )
    for target, axes in zip(result.targets, grid[:, 0], strict=True):
        axes.axvline(result.logged.value, color="black", linestyle="--", linewidth=1)
        rows = estimate_rows(target)
        for number, row in enumerate(rows):
            colour = "#0072B2" if row.is_recommended else "#777777"
            axes.plot([row.value], [number], "o", color=colour)
            if row.low is not None and row.high is not None:
                axes.hlines(number, row.low, row.high, color=colour)
        axes.set_yticks(range(len(rows)), [row.name for row in rows], parse_math=False)
        axes.set_ylim(len(rows) - 0.5, -0.5)
        axes.set_title(target.name, parse_math=False)
    grid[-1, 0].set_xlabel("Mean reward, with 95% intervals (dashed: the logged system)")
    return figure
