"""Small laws worked out from the definitions, sharing no code with the library's theory."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property, reduce
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from spectral_forgetting.curve import Floats
from spectral_forgetting.laws.finite import FiniteLaw

HORIZONS = (2, 3, 4, 5)


class SmallLaw:
    def __init__(
        self, tasks: Sequence[ArrayLike], target: ArrayLike, probabilities: ArrayLike
    ) -> None:
        self.tasks = [np.array(task, dtype=float) for task in tasks]
        self.target = np.array(target, dtype=float)
        self.probabilities = np.array(probabilities, dtype=float)
        self.identity = np.eye(len(self.target))
        self.projectors = np.array(
            [self.identity - np.linalg.pinv(x, rtol=1e-12) @ x for x in self.tasks]
        )
        self.covariances = np.array([x.T @ x / len(x) for x in self.tasks])
        self.mean_projector = self.mean(self.projectors)
        # Each task's A ↦ PAP, and their mean S, on flattened matrices.
        self.steps = np.array([np.kron(p, p) for p in self.projectors])
        self.operator = self.mean(self.steps)

    @cached_property
    def library(self) -> FiniteLaw:
        return FiniteLaw(self.tasks, self.target, self.probabilities)

    def mean(self, per_task: ArrayLike) -> Floats:
        return np.tensordot(self.probabilities, np.asarray(per_task), axes=1)

    def sequences(self, length: int) -> Iterator[tuple[float, list[int], Floats]]:
        """Every sequence of tasks, with its probability and the product Pₖ ⋯ P₁."""
        for order in map(list, product(range(len(self.tasks)), repeat=length)):
            chain = reduce(lambda done, p: p @ done, self.projectors[order], self.identity)
            yield float(self.probabilities[order].prod()), order, chain

    @cached_property
    def forgetting(self) -> Floats:
        """F at each of HORIZONS."""

        def loss(order: list[int], error: Floats) -> float:
            return float(np.mean([np.mean((self.tasks[j] @ error) ** 2) for j in order]))

        return np.array(
            [
                sum(p * loss(order, chain @ self.target) for p, order, chain in self.sequences(k))
                for k in HORIZONS
            ]
        )

    @cached_property
    def residual(self) -> Floats:
        """Appendix C's R at each of HORIZONS."""

        def loss(order: list[int], chain: Floats) -> float:
            seen = (self.identity - self.projectors[order[:-1]]) @ chain
            return float(np.sum(np.linalg.norm(seen, 2, axis=(1, 2)) ** 2) / len(order))

        return np.array(
            [sum(p * loss(order, chain) for p, order, chain in self.sequences(k)) for k in HORIZONS]
        )

    @cached_property
    def surrogate(self) -> Floats:
        """Appendix C's f_m for m = 0 … 4."""

        def seen(chain: Floats) -> float:
            squares = ((self.identity - self.projectors) @ chain) ** 2
            return float(self.mean(squares.sum(axis=(1, 2))))

        return np.array([sum(p * seen(c) for p, _, c in self.sequences(m)) for m in range(5)])

    def identity_sum(self, horizon: int, rate: float = 1) -> float:
        """The right side of Theorem 3.1, divided by rate^(k−1)."""
        scaled = self.operator / rate
        moment = np.outer(self.target, self.target).ravel()
        sums = np.zeros((len(self.tasks), len(moment)))
        for _ in range(horizon - 1):
            sums, moment = (sums + self.steps @ moment) @ scaled, scaled @ moment
        return float(self.mean(np.vecdot(sums, self.covariances.reshape(sums.shape)))) / horizon

    def top_coefficients(self) -> tuple[float, float]:
        """The coefficients of ρ^(k−1) and of ρ^(k−1)/k that involve the top level."""
        levels, vectors = np.linalg.eigh(self.operator)
        top = levels > levels[-1] - 1e-9
        seen = self.covariances.reshape(len(self.tasks), -1) @ vectors
        excited = np.outer(self.target, self.target).ravel() @ vectors
        beta = self.mean(seen[:, :, None] * (vectors.T @ self.steps @ vectors) * excited)
        mixed = levels[-1] * beta[top].sum(axis=0) + levels * beta[:, top].sum(axis=1)
        lower = mixed[~top] / (levels[-1] - levels[~top])
        return float(beta[np.ix_(top, top)].sum()), float(np.abs(lower).sum())


EXAMPLE_A = SmallLaw([[[1, 0]], [[1, 1]]], [0, 1], [0.5, 0.5])
EXAMPLE_B = SmallLaw([[[1, 0, 0]], [[1, 1, 0]]], [0, 1, 1], [0.5, 0.5])
EXAMPLE_C = SmallLaw(
    [[[1, 0, 0]], [[1, 1, 0]], [[1, 0, 1], [0, 0, 1]]], [1, 1, 1], [0.45, 0.45, 0.1]
)
LAWS_PER_KIND = 8


@cache
def random_laws(kind: str = "general") -> list[SmallLaw]:
    """Seeded laws of three tasks in dimension 3 or 4, with ‖X‖ ≤ 1 and ‖w*‖ = 1.

    The kinds are "general", "commuting", "blind" (one direction is unseen) and "rank-one P".
    """
    rng, laws = np.random.default_rng(list(kind.encode())), []
    for index in range(LAWS_PER_KIND):
        d = 3 + index % 2
        frame = np.linalg.qr(rng.standard_normal((d, d))).Q
        tasks = []
        for rank in [d - 1] * 3 if kind == "rank-one P" else [1, d - 2, 2]:
            if kind == "commuting":
                rows = frame[rng.permutation(d)[:rank]]
            else:
                rows = frame[kind == "blind" :]
            task = rng.standard_normal((rank, len(rows))) @ rows
            tasks.append(task * rng.uniform(0.3, 1) / np.linalg.norm(task, 2))
        target = rng.standard_normal(d)
        laws.append(SmallLaw(tasks, target / np.linalg.norm(target), rng.dirichlet([4] * 3)))
    return laws


def enumerated(kind: str = "general") -> str:
    """How a claim says that it was checked against these laws."""
    return f"Exact: every sequence of up to 5 tasks, on {LAWS_PER_KIND} seeded {kind} laws"
