"""Draw one figure: plot.py NAME RESULTS_FOLDER FILE..."""

import sys
from pathlib import Path

from spectral_forgetting.plotting.figures import FIGURES
from spectral_forgetting.plotting.style import save

name, results, *files = sys.argv[1:]
save(lambda: FIGURES[name](Path(results)), map(Path, files))
print("Wrote", *files)
