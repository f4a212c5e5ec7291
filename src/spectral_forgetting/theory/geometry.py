"""A finite set of tasks, reduced to orthonormal bases on the span that they see.

Outside that span ρ = 1 and the loss is blind, so round-off left there would swamp every answer.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from spectral_forgetting.curve import Floats, Ints

# Entries in one batch of tasks, which bounds every temporary array.
_BATCH_ENTRIES = 1_000_000


@dataclass(frozen=True, eq=False)
class Batch:
    """Tasks of one rank. Each has a number, a row basis, and the loss ‖factor·basis·e‖²."""

    tasks: Ints
    bases: Floats
    factors: Floats

    @property
    def rank(self) -> int:
        return self.bases.shape[1]


class RankCut:
    """Decides ranks from singular values, and remembers how close the calls were.

    All three numbers are shares of the largest singular value, with rows scaled to length 1.
    """

    def __init__(self, tolerance: float) -> None:
        self.tolerance = tolerance
        self.smallest_kept = 1.0
        self.largest_dropped = 0.0

    def ranks(self, singular_values: Floats) -> Ints:
        shares = singular_values / np.maximum(singular_values[..., :1], np.finfo(float).tiny)
        kept = shares > self.tolerance
        self.smallest_kept = float(np.min(shares, where=kept, initial=self.smallest_kept))
        self.largest_dropped = float(np.max(shares, where=~kept, initial=self.largest_dropped))
        return kept.sum(axis=-1)


@dataclass(frozen=True, eq=False)
class Geometry:
    """The tasks of positive probability, in the eigenbasis of Λ = E[I − P] on their span."""

    probabilities: Floats
    batches: list[Batch]
    span: Floats  # orthonormal rows, in the coordinates of the tasks
    visibility: Floats  # Λ's eigenvalues, largest first
    unit: float  # the factors are in this unit, so that squares neither overflow nor vanish
    cut: RankCut

    @property
    def size(self) -> int:
        return self.span.shape[0]

    @property
    def unseen(self) -> int:
        return self.span.shape[1] - self.span.shape[0]

    def members(self) -> Iterator[tuple[int, Floats, Floats]]:
        """Each task's number, basis, and rows R with loss ‖Re‖²."""
        for batch in self.batches:
            for task, basis, factor in zip(batch.tasks, batch.bases, batch.factors, strict=True):
                yield int(task), basis, factor @ basis


def default_tolerance(tasks: Sequence[Floats]) -> float:
    """The larger of the arithmetic's round-off and the rounding of the data as they came."""
    rows, columns = sum(map(len, tasks)), tasks[0].shape[1]
    precision = max(float(np.finfo(dtype).eps) for dtype in {task.dtype for task in tasks})
    arithmetic = max(rows, columns, 16) * np.finfo(float).eps
    return float(max(arithmetic, 2 * np.sqrt(min(rows, columns)) * precision))


def unit_rows(rows: Floats) -> tuple[Floats, Floats]:
    """The rows scaled to length 1, with zero rows left alone, and what they were divided by."""
    largest = np.abs(rows).max(axis=-1, keepdims=True).astype(float)
    largest[largest == 0] = 1
    lengths = largest * np.maximum(np.linalg.norm(rows / largest, axis=-1, keepdims=True), 1)
    return rows / lengths, lengths[..., 0]


def row_basis(task: Floats) -> Floats:
    """An orthonormal basis of one task's rows."""
    cut = RankCut(default_tolerance([task]))
    [(_, _, bases)] = _row_spaces(np.zeros(1, int), unit_rows(task)[0][None], cut)
    return bases[0]


def build_geometry(tasks: Sequence[Floats], probabilities: Floats, tolerance: float) -> Geometry:
    cut, dimension = RankCut(tolerance), tasks[0].shape[1]
    spaces = [
        space
        for numbers in _alike(tasks, np.flatnonzero(probabilities))
        for space in _row_spaces(numbers, unit_rows(_stack(tasks, numbers))[0], cut)
    ]

    # Weighted by its singular values, a basis is as accurate as the data; alone it is not.
    values, axes = _svd_of_stack((s[..., None] * bases for _, s, bases in spaces), dimension)
    span = axes[: cut.ranks(values)]
    if len(span) == dimension:
        span = np.eye(dimension)
    else:
        pending, spaces = spaces[::-1], []
        while pending:
            numbers, values, bases = pending.pop()
            spaces += _row_spaces(numbers, values[..., None] * bases @ span.T, cut)

    weighted = (np.sqrt(probabilities[numbers, None, None]) * bases for numbers, _, bases in spaces)
    values, axes = _svd_of_stack(weighted, len(span))
    span = axes @ span

    unit = max(float(np.abs(_stack(tasks, numbers)).max()) for numbers, _, _ in spaces) or 1.0
    batches = []
    for numbers, _, bases in spaces:
        bases[:] = times(bases, axes.T)
        rows = times(_stack(tasks, numbers) / unit, span.T)
        factors = np.linalg.qr(rows @ bases.mT, mode="r") / np.sqrt(rows.shape[1])
        batches.append(Batch(numbers, bases, factors))
    return Geometry(probabilities, batches, span, values**2, unit, cut)


def flat(stack: Floats) -> Floats:
    """The rows of a stack of matrices, as one matrix."""
    return stack.reshape(stack.shape[0] * stack.shape[1], stack.shape[2])


def times(stack: Floats, matrix: Floats) -> Floats:
    """`stack @ matrix` as one large product, which is far faster than many small ones."""
    return (flat(stack) @ matrix).reshape(*stack.shape[:2], matrix.shape[1])


def _stack(tasks: Sequence[Floats], numbers: Ints) -> Floats:
    return np.array([tasks[number] for number in numbers], dtype=float)


def _alike(tasks: Sequence[Floats], numbers: Ints) -> Iterator[Ints]:
    """The task numbers, in bounded runs of tasks of one shape."""
    by_size = defaultdict(list)
    for number in numbers.tolist():
        by_size[tasks[number].size].append(number)
    for size, alike in by_size.items():
        count = max(1, _BATCH_ENTRIES // size)
        yield from (np.array(alike[start : start + count]) for start in range(0, len(alike), count))


def _row_spaces(numbers: Ints, rows: Floats, cut: RankCut) -> Iterator[tuple[Ints, Floats, Floats]]:
    """For each rank among the stacked tasks: their numbers, singular values and bases."""
    _, values, axes = np.linalg.svd(rows, full_matrices=False)
    ranks = cut.ranks(values)
    for rank in np.unique(ranks):
        chosen = ranks == rank
        yield numbers[chosen], values[chosen, :rank], axes[chosen, :rank]


def _svd_of_stack(stacks: Iterable[Floats], columns: int) -> tuple[Floats, Floats]:
    """Singular values and right vectors of all the rows, without holding them all at once."""
    rows: Any = np.zeros((0, columns))
    for stack in stacks:
        rows = np.vstack([rows, flat(stack)])
        if len(rows) > 1.5 * columns:
            rows = np.linalg.qr(rows, mode="r")
    if len(rows) > columns:
        rows = np.linalg.qr(rows, mode="r")
    _, values, axes = np.linalg.svd(rows, full_matrices=False)
    return values, axes
