"""Rows of features, as any of the readers gives them, and their grouping into tasks."""

from dataclasses import dataclass, field

import numpy as np

from spectral_forgetting.curve import Floats, Ints
from spectral_forgetting.laws.finite import MAX_SIDE

MAX_FILE_ROWS = 200_000
MAX_FILE_ENTRIES = 50_000_000


@dataclass
class Dataset:
    features: Floats
    y: Floats | None = None
    labels: list[str] | None = None
    feature_names: list[str] | None = None
    warnings: list[str] = field(default_factory=list)

    def groups(self, block_size: int | None) -> dict[str, Ints]:
        """Each task's name and rows, in order of first appearance."""
        if self.labels is None:
            count, size = len(self.features), block_size or 1
            blocks = (np.arange(start, min(start + size, count)) for start in range(0, count, size))
            return {_row_range(rows[0] + 1, rows[-1] + 1): rows for rows in blocks}
        if block_size is not None:
            raise ValueError("the file names its tasks, so leave out --block-size")
        rows_of: dict[str, list[int]] = {}
        for row, label in enumerate(self.labels):
            rows_of.setdefault(label, []).append(row)
        return {label: np.array(rows) for label, rows in rows_of.items()}


def require_size(rows: int, columns: int) -> None:
    """Readers call this with the declared shape, before anything dense exists."""
    if rows > MAX_FILE_ROWS or rows * columns > MAX_FILE_ENTRIES or min(rows, columns) > MAX_SIDE:
        raise ValueError(
            f"{rows:,} × {columns:,} is past the size limit: {MAX_FILE_ROWS:,} rows, "
            f"{MAX_FILE_ENTRIES:,} entries and a shorter side of {MAX_SIDE:,}; "
            "use fewer rows or fewer features"
        )


def _row_range(first: int, last: int) -> str:
    return f"row {first}" if first == last else f"rows {first}–{last}"
