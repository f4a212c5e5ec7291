"""A run's settings, with the paper's as defaults. A field's description says what is allowed."""

import re
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    model_validator,
)

# Simulators keep a block's whole past in memory; these horizons hold a job under 1 GB.
MAX_SIMULATED_HORIZON = 50_000
MAX_RESAMPLED_HORIZON = 20_000
MAX_POINTS = 200
# For the literal simulator and the sampled ρ, which need full matrices.
MAX_FULL_MATRIX_DIMENSION = 4096
MAX_PROJECTOR_ENTRIES = 200_000_000


def whole_number(value: Any) -> int:
    """Reads 1e3 as 1000, but not 1.000 or the 048 of 2,048, which may be grouped digits."""
    text = str(value).strip()
    if re.fullmatch(r"\d{1,3}\.\d{3}|0\d+", text):
        raise ValueError("ambiguous")
    try:
        number = Decimal(text)
        if number == number.to_integral_value() and number.adjusted() < 30:
            return int(number)
    except (InvalidOperation, OverflowError):
        pass
    raise ValueError("not whole")


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | dict) else [value]


def _distinct(values: list[Any]) -> list[Any]:
    if len(set(values)) < len(values):
        raise ValueError("repeated")
    return values


def _folder(value: str) -> str:
    """Snakemake would take {name} and <name> for placeholders."""
    path = Path(value).expanduser()
    if not value or set(value) & set("{}<>\n") or any(p.is_file() for p in (path, *path.parents)):
        raise ValueError("not a folder")
    return str(path)


def _count(low: int, high: int, note: str = "") -> Any:
    allowed = f"a whole number from {low:,} to {high:,}, with no separators{note}"
    return Field(ge=low, le=high, description=allowed)


Whole = Annotated[int, BeforeValidator(whole_number)]
Seed = Annotated[Whole, _count(0, 10**18)]
Trajectories = Annotated[Whole, _count(1, 1_000_000)]
Horizons = Annotated[
    list[Annotated[Whole, Field(ge=2, le=MAX_SIMULATED_HORIZON)]],
    Field(
        min_length=1,
        max_length=MAX_POINTS,
        description=f"1 to {MAX_POINTS} whole numbers from 2 to {MAX_SIMULATED_HORIZON:,}, "
        "like [4, 64, 1e3]",
    ),
    BeforeValidator(_listed),
    AfterValidator(lambda horizons: sorted(set(horizons))),
]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Spread(Section):
    points: Annotated[Whole, _count(1, MAX_POINTS)]

    def among(self, values: range | list[int]) -> list[int]:
        """Evenly spread values, ends included; fewer if there are not enough."""
        last, steps = len(values) - 1, max(self.points - 1, 1)
        return sorted({values[(2 * i * last + steps) // (2 * steps)] for i in range(self.points)})


Reservoirs = Annotated[
    Spread
    | Annotated[list[Whole], Field(min_length=1, max_length=MAX_POINTS), AfterValidator(_distinct)],
    BeforeValidator(_listed),
    Field(description=f"{{points: n}} or a list of n different whole numbers, n ≤ {MAX_POINTS}"),
]


class Spike(Section):
    alphas: Annotated[
        list[Annotated[float, Field(ge=0, le=1)]],
        Field(
            min_length=1,
            max_length=MAX_POINTS,
            description=f"1 to {MAX_POINTS} different numbers from 0 to 1, like [0.2, 0.4]",
        ),
        BeforeValidator(_listed),
        AfterValidator(_distinct),
    ] = [0.2, 0.4, 0.6, 0.8]
    horizons: Horizons = [4, 8, 16, 32, 64, 128, 256]
    trajectories: Trajectories = 400
    family_seed: Seed = 5000
    run_seed: Seed = 7000


class Richness(Section):
    angle_degrees: float = Field(
        default=30.0, ge=0, le=90, description="a number from 0 to 90, like 22.5"
    )
    reservoirs: Reservoirs = Spread(points=30)
    horizons: Horizons = [4, 8, 16, 32, 64, 128, 256, 512, 1024]
    trajectories: Trajectories = 24
    projectors: Annotated[Whole, _count(0, 100_000, "; 0 skips the sampled ρ")] = 32
    family_seed: Seed = 9000
    run_seed: Seed = 11000


class Resampled(Section):
    trajectories: Annotated[Whole, _count(0, 1_000_000, "; 0 skips the estimator")] = 4000
    reservoirs: Reservoirs = Spread(points=3)


class Config(Section):
    dimension: Annotated[Whole, _count(2, 1_000_000)] = 192
    rank: Annotated[Whole, _count(1, 999_999, ", below the dimension")] = 48
    simulator: Annotated[
        Literal["reduced", "literal"],
        BeforeValidator(lambda name: str(name).lower()),
        Field(description="reduced or literal"),
    ] = "reduced"
    output: Annotated[
        str,
        AfterValidator(_folder),
        Field(description="a folder, with none of { } < > in its name"),
    ] = "."
    spike: Spike = Field(default=Spike(), description="a section of keys")
    richness: Richness = Field(default=Richness(), description="a section of keys")
    resampled: Resampled = Field(default=Resampled(), description="a section of keys")

    @property
    def reservoirs(self) -> list[int]:
        """The values of L in the richness sweep."""
        return _chosen(self.richness.reservoirs, range(self.dimension - self.rank, self.dimension))

    @property
    def resampled_reservoirs(self) -> list[int]:
        """Those of them that also get the resampled estimator."""
        return _chosen(self.resampled.reservoirs, sorted(self.reservoirs))

    @model_validator(mode="after")
    def _sizes_fit_together(self) -> Self:
        d, r = self.dimension, self.rank
        if r >= d:
            raise ValueError(f"rank is {r}; it must be from 1 to {d - 1}, below dimension {d}")
        for size in self.reservoirs:
            if not d - r <= size < d:
                raise ValueError(
                    f"richness.reservoirs has {size}; each L must be from {d - r} to {d - 1} "
                    "(dimension − rank to dimension − 1)"
                )
        for size in set(self.resampled_reservoirs) - set(self.reservoirs):
            raise ValueError(
                f"resampled.reservoirs has {size}; each L must be one of the sweep's: "
                f"{self.reservoirs}"
            )
        return self

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        d, projectors = self.dimension, self.richness.projectors
        too_wide = f"dimension is {d:,}; it must be at most {MAX_FULL_MATRIX_DIMENSION:,} unless"
        if d > MAX_FULL_MATRIX_DIMENSION and self.simulator == "literal":
            raise ValueError(f"{too_wide} simulator is reduced")
        if d > MAX_FULL_MATRIX_DIMENSION and projectors:
            raise ValueError(f"{too_wide} richness.projectors is 0")
        if projectors > (most := MAX_PROJECTOR_ENTRIES // (d * self.rank)):
            raise ValueError(
                f"richness.projectors is {projectors:,}; it must be at most {most:,} "
                "at this dimension and rank"
            )
        for name, sweep in ("spike", self.spike), ("richness", self.richness):
            if self.resampled.trajectories and sweep.horizons[-1] > MAX_RESAMPLED_HORIZON:
                raise ValueError(
                    f"{name}.horizons has {sweep.horizons[-1]:,}; each must be at most "
                    f"{MAX_RESAMPLED_HORIZON:,} unless resampled.trajectories is 0"
                )
        return self


def _chosen(setting: Spread | list[int], values: range | list[int]) -> list[int]:
    return setting.among(values) if isinstance(setting, Spread) else setting
