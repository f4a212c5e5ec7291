"""Drawing logarithms on Matplotlib axes, for values that may lie outside float64's range."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray


def decade_axis(axes: Axes, most_ticks: int = 6) -> None:
    """Label an axis of logarithms with powers of ten."""
    low, high = axes.get_ylim()
    if np.floor(high) - np.ceil(low) < 1:
        axes.set_ylim(np.floor(low), np.ceil(high))
    axes.yaxis.set_major_locator(MaxNLocator(most_ticks, integer=True, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(lambda power, _: f"$10^{{{round(power)}}}$")


def markers(axes: Axes, x: ArrayLike, y: ArrayLike, hollow: NDArray[np.bool_], **style: Any) -> Any:
    """Sampled values, hollow where the mean rests on a few paths. Gives their colour."""
    x, y = np.asarray(x), np.asarray(y)
    defaults: dict[str, Any] = {"linestyle": "none", "marker": "o", "zorder": 3}
    style = defaults | style
    [filled] = axes.plot(x[~hollow], y[~hollow], **style)
    style |= {"color": filled.get_color(), "markerfacecolor": "white", "label": None}
    axes.plot(x[hollow], y[hollow], **style)
    return filled.get_color()
