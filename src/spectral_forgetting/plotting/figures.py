"""The pipeline's figures by name, each drawn from the summaries in a results folder."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec

from spectral_forgetting.plotting import (
    bound_tightness,
    estimator_accuracy,
    rate_comparison,
    style,
    task_richness,
)
from spectral_forgetting.reproduction.summary import AccuracySummary, SweepSummary

# A function that draws into a cell and gives its legend entries, and the sweep that it shows.
Panel = tuple[Callable[[Figure, SubplotSpec, SweepSummary], style.Legend], str]
PANELS: dict[str, Panel] = {
    "bound_tightness": (bound_tightness.draw, "spike"),
    "rate_comparison": (rate_comparison.draw, "spike"),
    "task_richness": (task_richness.draw, "richness"),
}
_PLOT_INCHES, _LEGEND_ROW_INCHES = 2.5, 0.14


def side_by_side(panels: Sequence[Panel], results: Path) -> Figure:
    """Panels in a row, each with its legend below it, where it can cover no data."""
    figure = Figure()
    grid = figure.add_gridspec(1, len(panels))
    legends = [
        draw(figure, grid[index], SweepSummary.read(results / f"{sweep}.json"))
        for index, (draw, sweep) in enumerate(panels)
    ]
    rows = max(len(column) for legend in legends for column in legend)
    below = _LEGEND_ROW_INCHES * rows + 0.1
    share = below / (below + _PLOT_INCHES)

    width = style.PAGE_INCHES if len(panels) > 1 else style.COLUMN_INCHES
    figure.set_size_inches(width, below + _PLOT_INCHES)
    figure.set_layout_engine("constrained", rect=(0, share, 1, 1 - share))
    for index, legend in enumerate(legends):
        blank = style.key(" ", linestyle="none")
        keys = [key for column in legend for key in column + [blank] * (rows - len(column))]
        anchor = ((index + 0.55) / len(panels), share)
        figure.legend(handles=keys, ncols=len(legend), loc="upper center", bbox_to_anchor=anchor)
    return figure


def accuracy(results: Path) -> Figure:
    return estimator_accuracy.draw(AccuracySummary.read(results / "accuracy.json"))


FIGURES: dict[str, Callable[[Path], Figure]] = {
    **{name: partial(side_by_side, [panel]) for name, panel in PANELS.items()},
    "figure1": partial(side_by_side, list(PANELS.values())),
    "estimator_accuracy": accuracy,
}
