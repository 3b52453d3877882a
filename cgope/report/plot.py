"""The estimates as a matplotlib figure."""

from typing import TYPE_CHECKING

from matplotlib import pyplot
from matplotlib.figure import Figure

if TYPE_CHECKING:
    from .result import Evaluation


def plot(result: "Evaluation") -> Figure:
    count = len(result.targets)
    figure, grid = pyplot.subplots(
        count, squeeze=False, sharex=True, figsize=(6, 0.5 + 2.1 * count), layout="constrained"
    )
    for target, axes in zip(result.targets, grid[:, 0], strict=True):
        axes.axvline(result.logged.value, color="black", linestyle="--", linewidth=1)
        for row, (name, estimate) in enumerate(target.estimates.items()):
            colour = "#0072B2" if name == result.estimator else "#777777"
            axes.plot([estimate.value], [row], "o", color=colour)
            if estimate.ci_low is not None and estimate.ci_high is not None:
                axes.hlines(row, estimate.ci_low, estimate.ci_high, color=colour)
        axes.set_yticks(range(len(target.estimates)), list(target.estimates))
        axes.set_ylim(len(target.estimates) - 0.5, -0.5)
        axes.set_title(target.name, parse_math=False)
    grid[-1, 0].set_xlabel("Mean reward, with 95% sampling intervals (dashed: the logged system)")
    return figure
