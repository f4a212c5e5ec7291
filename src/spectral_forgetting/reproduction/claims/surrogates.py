"""The claims of Appendix C, about bounds that use the projectors alone."""

from collections.abc import Callable, Iterator

import numpy as np

from spectral_forgetting.curve import Floats
from spectral_forgetting.reproduction.claims.brute_force import (
    HORIZONS,
    SmallLaw,
    enumerated,
    random_laws,
)
from spectral_forgetting.reproduction.claims.rates import by_directions
from spectral_forgetting.reproduction.claims.verdict import (
    ROUND_OFF,
    Check,
    Claim,
    agree,
    at_most,
    bounded,
)
from spectral_forgetting.theory.bounds import coarse_baseline
from spectral_forgetting.theory.surrogate import diffuseness_bound, surrogates, transfer_bound


def appendix_c() -> Iterator[Claim]:
    general, commuting, lines = map(random_laws, ("general", "commuting", "rank-one P"))
    steps = np.arange(1, 5)

    def claim(source: str, statement: str, *checks: Check, kind: str = "general") -> Claim:
        method = enumerated(kind)
        return Claim(source=source, statement=statement, method=method, as_printed=list(checks))

    def residual_under(bound: Callable[[SmallLaw, int], float], laws: list[SmallLaw]) -> Check:
        return bounded("R ÷ bound", (x.residual / [bound(x, k) for k in HORIZONS] for x in laws))

    yield claim(
        "Proposition C.1",
        "For tasks and a target of norm at most 1, the residual surrogate R(k) bounds F(k).",
        bounded("F ÷ R", (x.forgetting / x.residual for x in general)),
    )
    yield claim(
        "Proposition C.2",
        "f_m = tr S^m(I − P̄) = κ_m − κ_(m+1), reading κ_0 as d, and f_m never rises.",
        agree(
            "the trace formula",
            (surrogates(x.library.apply, len(x.target), 4) - x.surrogate for x in general),
        ),
        agree("the κ formula", (np.diff(_kappas(x)) + x.surrogate for x in general)),
        at_most("largest rise", (np.diff(x.surrogate) for x in general), ROUND_OFF),
    )
    yield claim(
        "Proposition C.3",
        "R(k) ≤ 4·f_h, with h = ⌈(k − 1)/2⌉.",
        residual_under(lambda x, k: transfer_bound(x.surrogate, k), general),
    )
    yield claim(
        "Corollary C.4",
        "f_1 = Σ λ(1 − λ) over the eigenvalues of P̄.",
        agree("f_1", (by_directions(x, 1) - x.surrogate[1] for x in general)),
    )
    yield claim(
        "Corollary C.5",
        "f_m ≤ ‖P̄‖^(m−1)·f_1, so R(k) ≤ 4·‖P̄‖^(h−1)·f_1.",
        bounded(
            "f_m ÷ bound",
            (
                x.surrogate[1:]
                / x.surrogate[1]
                / np.linalg.norm(x.mean_projector, 2) ** (steps - 1)
                for x in general
            ),
        ),
        residual_under(lambda x, k: diffuseness_bound(x.surrogate, x.mean_projector, k), general),
    )
    yield claim(
        "Corollary C.6",
        "f_m ≤ ν/m, so R(k) ≤ 8ν/(k − 1), where ν = tr P̄.",
        bounded(
            "f_m ÷ bound", (x.surrogate[1:] * steps / x.mean_projector.trace() for x in general)
        ),
        residual_under(
            lambda x, k: coarse_baseline(np.array([k]), x.mean_projector.trace()).values[0], general
        ),
    )
    yield claim(
        "Proposition C.7",
        "For commuting projectors f_m = Σ (1 − p)·p^m, and R(k) ≤ 4·Σ (1 − p)·p^h.",
        agree("f_m", (x.surrogate[m] - by_directions(x, m) for x in commuting for m in range(5))),
        residual_under(lambda x, k: 4 * by_directions(x, k // 2), commuting),
        kind="commuting",
    )
    yield claim(
        "Proposition C.8",
        "When every P (not the task) has rank one, f_1 = 1 − tr P̄², and f_m follows from the "
        "fourth moments of the null direction.",
        agree("f_1", (1 - np.sum(x.mean_projector**2) - x.surrogate[1] for x in lines)),
        agree("f_m", (_by_fourth_moments(x, m) - x.surrogate[m] for x in lines for m in range(5))),
        kind="rank-one P",
    )
    yield claim(
        "Proposition C.9",
        "For a mixture of two laws, f_1 splits into overlaps within and between them.",
        agree("f_1", (_by_components(x) - x.surrogate[1] for x in general)),
    )
    scaled = [(x, SmallLaw([t / 3 for t in x.tasks], x.target, x.probabilities)) for x in general]
    yield claim(
        "Proposition C.10",
        "Scaling the tasks by ε leaves S unchanged and multiplies F by ε².",
        agree("S", (x.operator - small.operator for x, small in scaled)),
        agree("F at ε = 1/3", (x.forgetting - 9 * small.forgetting for x, small in scaled)),
    )


def _kappas(law: SmallLaw) -> Floats:
    """κ_m = tr Sᵐ(I) for m = 0 … 5."""
    identity = law.identity.ravel()
    return np.array(
        [identity @ np.linalg.matrix_power(law.operator, m) @ identity for m in range(6)]
    )


def _by_fourth_moments(law: SmallLaw, steps: int) -> float:
    directions = np.linalg.eigh(law.projectors).eigenvectors[:, :, -1]
    pairs = np.array([np.kron(u, u) for u in directions])
    fourth = np.linalg.matrix_power(law.mean(pairs[:, :, None] * pairs[:, None, :]), steps)
    return float(law.identity.ravel() @ fourth @ (law.identity.ravel() - law.mean(pairs)))


def _by_components(law: SmallLaw) -> float:
    """The first task is one component, and the others are the second."""
    q, first = law.probabilities[0], law.projectors[0]
    rest = np.average(law.projectors[1:], axis=0, weights=law.probabilities[1:])
    within = q**2 * np.vdot(first, first) + (1 - q) ** 2 * np.vdot(rest, rest)
    between = 2 * q * (1 - q) * np.vdot(first, rest)
    return float(q * first.trace() + (1 - q) * rest.trace() - within - between)
