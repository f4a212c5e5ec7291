"""A claim, its evidence, and the verdict that follows from the evidence alone."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, computed_field

from spectral_forgetting.reproduction.stored import ResultFile

# Two routes to a number of order 1 agree if they differ by no more than round-off.
ROUND_OFF = 1e-11
VERDICTS = ("holds", "holds with a correction", "fails", "not tested")


class Check(BaseModel):
    """A measured value against a threshold. A value that could not be measured fails."""

    what: str
    value: float | None
    relation: Literal["≤", "≥"]
    threshold: float

    @computed_field  # type: ignore[prop-decorator]
    @property
    def passed(self) -> bool:
        if self.value is None:
            return False
        return (
            self.value <= self.threshold if self.relation == "≤" else self.value >= self.threshold
        )


class Claim(BaseModel):
    source: str
    statement: str
    method: str
    as_printed: list[Check]
    correction: str = ""
    corrected: list[Check] = []

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verdict(self) -> str:
        if not self.as_printed:
            return "not tested"
        if all(check.passed for check in self.as_printed):
            return "holds"
        if self.corrected and all(check.passed for check in self.corrected):
            return "holds with a correction"
        return "fails"


class ClaimsTable(ResultFile):
    paper: str
    claims: list[Claim]

    def tally(self) -> str:
        counts = Counter(claim.verdict for claim in self.claims)
        each = "; ".join(f"{verdict}: {counts[verdict]}" for verdict in VERDICTS)
        return f"{len(self.claims)} claims. {each}."


def at_most(what: str, values: Iterable[ArrayLike], threshold: float) -> Check:
    worst = np.max(_flat(values))
    return Check(what=what, value=_finite(worst), relation="≤", threshold=threshold)


def at_least(what: str, values: Iterable[ArrayLike], threshold: float) -> Check:
    worst = np.min(_flat(values))
    return Check(what=what, value=_finite(worst), relation="≥", threshold=threshold)


def agree(what: str, differences: Iterable[ArrayLike]) -> Check:
    return at_most(f"largest error of {what}", map(np.abs, differences), ROUND_OFF)


def bounded(what: str, ratios: Iterable[ArrayLike]) -> Check:
    return at_most(f"largest {what}", ratios, 1 + ROUND_OFF)


def _flat(values: Iterable[ArrayLike]) -> ArrayLike:
    return np.concatenate([np.ravel(value) for value in values])


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
