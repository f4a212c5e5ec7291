"""What an analysis found: the JSON output, and all that the report and the plot read."""

from typing import Literal

from pydantic import BaseModel

from spectral_forgetting.analysis import report

# NaN and infinities become null in JSON.
Logs = list[float]
Method = Literal["exact", "resampled", "none"]


class Task(BaseModel):
    name: str
    rows: int
    rank: int  # 0 for a task that is never drawn
    probability: float


class Inputs(BaseModel):
    """What was read."""

    format: Literal[1] = 1
    file: str
    tasks: list[Task]
    feature_names: list[str] | None
    dimension: int
    span: int
    sampling: str
    rank_tolerance: float
    smallest_kept_singular_value: float
    target: str
    relative_residual: float | None
    notes: list[str]
    warnings: list[str]


class Rates(BaseModel):
    rho: float
    visible_gap: float
    visible_gap_relative_error: float
    classical_gap: float


class Peak(BaseModel):
    horizon: int
    log10_forgetting: float
    method: str
    uncertainty: int = 0  # how far the curve's own error could move the horizon


class Settling(BaseModel):
    """From which horizon a curve stays under the tolerance. None: not known to, by k = 10¹²."""

    exact: int | None
    by_bound: int | None
    uncertainty: int = 0


class Curves(BaseModel):
    """The curves on the visible span. Exact values have errors, and sampled ones error bars."""

    horizons: list[int] = []
    log10_forgetting: Logs = []
    relative_error: list[float] | None = None
    relative_standard_error: list[float] | None = None
    log10_upper_bound: Logs = []
    log10_squared_error: Logs = []
    squared_error_relative_error: list[float] | None = None
    squared_error_relative_standard_error: list[float] | None = None
    log10_classical_bound: Logs = []


class Findings(Curves):
    method: Method = "none"
    squared_error_method: Method = "none"
    # The last horizon that the time allowed, for each curve that it cut short.
    reach: dict[str, int] = {}
    trajectories: int | None = None
    seed: int | None = None
    unresolved_forgetting: list[int] = []
    unresolved_squared_error: list[int] = []
    few_paths: dict[str, list[int]] = {}
    peak: Peak | None = None
    tolerance: float
    forgetting_settles: Settling | None = None
    squared_error_settles: Settling | None = None
    # The minutes that the whole exact curve of F would take, if it was not computed.
    minutes_needed: float | None = None
    # The same curves at more horizons, for drawing.
    grid: Curves | None = None


class Analysis(Findings, Rates, Inputs):
    """What `forgetting analyze` reports. It prints as the report; its fields are the JSON's."""

    def __str__(self) -> str:
        sections = report.inputs(self), report.rates(self, self), report.findings(self)
        return "\n\n".join(filter(None, sections))

    __repr__ = __str__
