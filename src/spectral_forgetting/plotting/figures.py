"""The pipeline's figures by name, each drawn from the summaries in a results folder."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec
from matplotlib.lines import Line2D

from spectral_forgetting.plotting import (
    bound_tightness,
    estimator_accuracy,
    rate_comparison,
    style,
    task_richness,
)
from spectral_forgetting.reproduction.summary import AccuracySummary, SweepSummary

# A function that draws into a cell and gives its legend entries, and the sweep that it shows.
Panel = tuple[Callable[[Figure, SubplotSpec, SweepSummary], list[Line2D]], str]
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
    # In a row there is no room for two columns of long labels, so a short legend gets one.
    columns = [1 if len(panels) > 1 and len(keys) <= 5 else 2 for keys in legends]
    rows = max(math.ceil(len(keys) / count) for keys, count in zip(legends, columns, strict=True))
    below = _LEGEND_ROW_INCHES * rows + 0.1
    share = below / (below + _PLOT_INCHES)

    width = style.PAGE_INCHES if len(panels) > 1 else style.COLUMN_INCHES
    figure.set_size_inches(width, below + _PLOT_INCHES)
    figure.set_layout_engine("constrained", rect=(0, share, 1, 1 - share))
    for index, (keys, count) in enumerate(zip(legends, columns, strict=True)):
        anchor = ((index + 0.53) / len(panels), share)
        figure.legend(handles=keys, ncols=count, loc="upper center", bbox_to_anchor=anchor)
    return figure


def accuracy(results: Path) -> Figure:
    return estimator_accuracy.draw(AccuracySummary.read(results / "accuracy.json"))


FIGURES: dict[str, Callable[[Path], Figure]] = {
    **{name: partial(side_by_side, [panel]) for name, panel in PANELS.items()},
    "figure1": partial(side_by_side, list(PANELS.values())),
    "estimator_accuracy": accuracy,
}
