"""The stored form of the results: what figures, claims and the check read."""

import csv
import io
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Generic, Literal, Self, TypeVar

import numpy as np
from pydantic import BaseModel, ValidationError

from spectral_forgetting.curve import Floats

# None stands for an exact zero, or for a value that is then undefined.
Series = list[float | None]


def series(values: Iterable[float]) -> Series:
    return [float(value) if math.isfinite(value) else None for value in values]


def array(values: Series) -> Floats:
    """A series with NaN for None."""
    return np.array(values, dtype=float)


class Labelled(BaseModel):
    """A point has either `alpha` or `reservoir`."""

    alpha: float | None = None
    reservoir: int | None = None
    horizons: list[int]
    log10_exact: Series

    @property
    def name(self) -> str:
        """With all its digits, so that no two points share it."""
        return f"L = {self.reservoir}" if self.alpha is None else f"α = {self.alpha}"

    @property
    def label(self) -> str:
        """Short enough for a legend."""
        return self.name if self.alpha is None else f"α = {self.alpha:.6g}"


class SweepPoint(Labelled):
    rho: float
    rho_sampled: float | None = None
    log10_empirical: Series
    relative_standard_error: Series
    effective_sample_size: Series
    log10_upper_bound: Series
    log10_baseline: Series
    local_rate: Series
    exact_local_rate: Series


class Estimated(BaseModel):
    """An estimate with the ends of its 95% interval."""

    samples: int
    log10: Series
    relative_standard_error: Series
    log10_low: Series
    log10_high: Series


class AccuracyPoint(Labelled):
    plain: Estimated
    resampled: Estimated


class Provenance(BaseModel):
    versions: dict[str, str]
    simulator: str
    fingerprint: str


Point = TypeVar("Point", bound=Labelled)


class Stored(BaseModel):
    format: Literal[1]

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes())
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            raise ValueError(
                f"{path} is not a result file of format 1 ({place} {first['msg']}); "
                "restore it, or delete it and run again"
            ) from None

    def to_json(self) -> str:
        return self.model_dump_json(indent=1, exclude_unset=True) + "\n"


class Summary(Stored, Generic[Point]):
    settings: dict[str, Any]
    provenance: Provenance
    methods: dict[str, str]
    points: list[Point]


SweepSummary = Summary[SweepPoint]
AccuracySummary = Summary[AccuracyPoint]


def to_csv(summary: SweepSummary) -> str:
    """One row per point and horizon. A local rate stands at the later horizon of its pair."""
    rows = []
    for point in summary.points:
        fields = point.model_dump(exclude_unset=True)
        horizons = fields.pop("horizons")
        single = {name: value for name, value in fields.items() if not isinstance(value, list)}
        for back, horizon in enumerate(horizons, -len(horizons)):
            along = {name: [None, *fields[name]][back] for name in fields if name not in single}
            rows.append(single | {"horizon": horizon} | along)
    text = io.StringIO()
    writer = csv.DictWriter(text, [*rows[0], "empirical_method"], lineterminator="\n")
    writer.writeheader()
    writer.writerows(row | {"empirical_method": summary.methods["log10_empirical"]} for row in rows)
    return text.getvalue()
