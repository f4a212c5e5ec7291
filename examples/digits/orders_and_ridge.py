"""The tutorial's figure: python examples/digits/orders_and_ridge.py docs/digits.png"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from spectral_forgetting import load_tasks, simulate

DIGITS = Path(__file__).with_name("all_digits.csv")
figure = Figure(figsize=(8, 3.6), layout="constrained")
left, right = figure.subplots(1, 2)

law = load_tasks(DIGITS)
passes = 10 * np.unique(np.geomspace(1, 100, 20).round())
law.forgetting(passes).plot(left, label="random (exact)")
law.forgetting(passes, "cyclic").plot(left, label="cyclic (exact)")
law.forgetting(passes, list(range(9, -1, -1))).plot(left, label="9, 8, … 0 (exact)")
simulate(law, [10, 40, 160], order="shuffled").plot(left, label="shuffled (400 paths)")
left.axhline(np.log10(law.floor()), color="C0", linestyle=":")
left.set(title="The order, at the ends of passes", ylabel="forgetting $F(k)$")

horizons = np.geomspace(2, 1e5, 60).round()
for colour, penalty in ("C0", 0), ("C4", 1e3), ("C5", 1e5):
    law = load_tasks(DIGITS, ridge=penalty)
    law.forgetting(horizons).plot(right, label=f"penalty {penalty:,.0f}", color=colour)
    right.axhline(np.log10(law.floor()), color=colour, linestyle=":")
right.set(title="Ridge, in random order (exact)")

for axes in left, right:
    axes.legend(fontsize="small", loc="upper center", bbox_to_anchor=(0.5, -0.22), ncols=2)
figure.savefig(sys.argv[1], dpi=150)
