"""What an analysis found: the JSON output, and all that the report and the plot read."""

from typing import Literal

from pydantic import BaseModel

# NaN and infinities become null in JSON.
Logs = list[float]


class Task(BaseModel):
    name: str
    rows: int
    rank: int  # 0 for a task that is never drawn
    probability: float


class Peak(BaseModel):
    horizon: int
    log10_forgetting: float
    method: str


class Settling(BaseModel):
    """From which horizon a curve stays under the tolerance. None: not known to, by k = 10¹²."""

    exact: int | None
    by_bound: int | None


class Curves(BaseModel):
    """Both curves on the visible span. Error bars are there only for resampled values."""

    horizons: list[int] = []
    log10_forgetting: Logs = []
    relative_standard_error: list[float] | None = None
    log10_upper_bound: Logs = []
    log10_squared_error: Logs = []
    squared_error_relative_standard_error: list[float] | None = None
    log10_classical_bound: Logs = []


class Analysis(Curves):
    format: Literal[1] = 1
    file: str
    tasks: list[Task]
    feature_names: list[str] | None
    dimension: int
    span: int
    sampling: str
    rank_tolerance: float
    smallest_kept_singular_value: float
    target: Literal["solution", "least squares", "random", "none fits"]
    relative_residual: float | None

    rho: float
    visible_gap: float
    classical_gap: float

    method: Literal["exact", "resampled", "none"] = "none"
    squared_error_method: Literal["exact", "resampled", "none"] = "none"
    trajectories: int | None = None
    seed: int | None = None
    unresolved_forgetting: list[int] = []
    unresolved_squared_error: list[int] = []
    peak: Peak | None = None
    tolerance: float
    forgetting_settles: Settling | None = None
    squared_error_settles: Settling | None = None
    # The same curves at more horizons, for drawing.
    grid: Curves | None = None
    warnings: list[str]
