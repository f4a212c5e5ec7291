"""One legend under a figure's panels, with any sentences that explain its marks."""

import math
import re
import textwrap
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties

from spectral_forgetting.plotting import style

Entry = tuple[str, dict[str, Any]]
LETTER_INCHES, LINE_INCHES = 0.057, 0.135
_KEY_INCHES = 0.42


def add(figure: Figure, entries: list[Entry], sentences: list[str], width: float) -> float:
    """Add the legend to a figure of this width, and give the inches that it takes."""
    lines = textwrap.wrap(" ".join(sentences), int(width / 0.051))
    if not (entries or lines):
        return 0
    labels = [label for label, _ in entries]
    longest = max((_letters(line) for label in labels for line in label.split("\n")), default=0)
    columns = int(max((width - 0.1) // (_KEY_INCHES + LETTER_INCHES * longest), 1))
    if entries:  # as few as give the same number of rows
        columns = math.ceil(len(entries) / math.ceil(len(entries) / columns))
    keys = [style.key(label, **look) for label, look in entries]
    legend = figure.legend(
        keys, labels, loc="outside lower center", ncols=columns, handlelength=2.4
    )
    legend.set_title("\n".join(lines), FontProperties(size=7))
    heights = np.array_split([1 + label.count("\n") for label in labels], columns)
    return 0.1 + LINE_INCHES * (max(map(sum, heights)) + len(lines))


def _letters(line: str) -> int:
    """Count the letters that a line takes, of which a command in a formula is one."""
    return len(re.sub(r"[${}^_]", "", re.sub(r"\\[a-zA-Z]+", "x", line)) if "$" in line else line)
