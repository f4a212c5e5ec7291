"""Claims about the rate ρ and what it means: the rest of Section 4, and Appendix D's formula."""

import numpy as np

from spectral_forgetting.curve import Floats
from spectral_forgetting.laws.spike import SharedNullSpike
from spectral_forgetting.reproduction.claims.brute_force import (
    HORIZONS,
    SmallLaw,
    enumerated,
    random_laws,
)
from spectral_forgetting.reproduction.claims.verdict import (
    ROUND_OFF,
    Claim,
    agree,
    at_least,
    at_most,
    bounded,
)


def upper_bound() -> Claim:
    ratios = (law.forgetting / law.library.upper_bound(HORIZONS).values for law in random_laws())
    return Claim(
        source="Theorem 4.2",
        statement="F(k) ≤ (1 − 1/k)·ρ^(k−1)·‖w*‖²·E‖C‖_F.",
        method=enumerated(),
        as_printed=[bounded("F ÷ bound", ratios)],
    )


def variational_rate() -> Claim:
    def score(law: SmallLaw, matrix: Floats) -> float:
        kept = np.sum((law.projectors @ matrix @ law.projectors) ** 2, axis=(1, 2))
        return float(law.mean(kept) / np.sum(matrix**2))

    rng = np.random.default_rng(0)
    shares, at_top, by_angles = [], [], []
    for law in random_laws():
        d, rho = len(law.target), law.library.rate()
        shares += [score(law, a + a.T) / rho for a in rng.standard_normal((20, d, d))]
        at_top.append(score(law, law.library.spectrum().top_eigenspace[0]) - rho)
        for size in range(1, d + 1):
            basis = np.linalg.qr(rng.standard_normal((d, size))).Q
            cosines = np.cos(law.library.principal_angles(basis.T))
            by_angles.append(law.mean(np.mean(cosines**4, axis=1)) - score(law, basis @ basis.T))
    return Claim(
        source="Proposition 4.3",
        statement="ρ is the largest invisibility score; a subspace scores the mean cos⁴ of its "
        "principal angles with the null space.",
        method="Exact: the definition, on the seeded general laws; the angles are padded with π/2 "
        "where the subspace is larger than the null space",
        as_printed=[
            bounded("score ÷ ρ over random matrices", shares),
            agree("ρ as the top eigenmatrix's score", at_top),
            agree("the angle formula", by_angles),
        ],
    )


def by_directions(law: SmallLaw, steps: int) -> float:
    """Σ (1 − pᵢ)·pᵢᵐ, where direction i survives a task with probability pᵢ."""
    survival = np.linalg.eigvalsh(law.mean_projector)
    return float(np.sum((1 - survival) * survival**steps))


def one_direction_at_a_time() -> Claim:
    laws, survival = random_laws("commuting"), np.linspace(0, 1, 61)
    peaks = [survival[np.argmax((1 - survival) * survival**m)] - m / (m + 1) for m in range(1, 6)]
    shares = (law.forgetting / [by_directions(law, k) for k in HORIZONS] for law in laws)
    return Claim(
        source="Remark 4.4",
        statement="With commuting projectors, a direction kept with probability p adds to "
        "forgetting in proportion to (1 − p)·p^m, which is largest at p = m/(m + 1).",
        method=enumerated("commuting"),
        as_printed=[at_least("largest F ÷ Σ(1 − p)·p^m", [max(map(np.max, shares))], ROUND_OFF)],
        correction="That is true of the surrogate f_m; F itself is 0 for such laws.",
        corrected=[
            agree(
                "f_m", (law.surrogate - [by_directions(law, m) for m in range(5)] for law in laws)
            ),
            agree("the maximiser", peaks),
        ],
    )


def isotropic_rate() -> Claim:
    sizes = [(6, 2), (24, 3), (192, 48)]
    laws = [SharedNullSpike(d, r, alpha=0) for d, r in sizes]
    d, r = np.transpose(sizes)
    printed = (d - r) * (d - r + 2) / (d * (d + 2))
    scores = [law.invisibility(np.diag(np.eye(law.dimension)[0])) for law in laws]
    rates = np.array([law.rate() for law in laws])
    return Claim(
        source="Remark 4.5",
        statement="For isotropic tasks a single direction scores about 1 − 2r/d, which bounds ρ "
        "from below, so decay takes at least of order d/r tasks.",
        method="Exact: closed form at (d, r) = (6, 2), (24, 3) and (192, 48). The bound is loose: "
        "ρ is 1 − r/d",
        as_printed=[
            agree("the score", [scores - printed]),
            bounded("score ÷ ρ", [printed / rates]),
            agree("ρ = 1 − r/d", [rates - (1 - r / d)]),
        ],
    )


def commuting_tasks() -> Claim:
    return Claim(
        source="Proposition 4.6",
        statement="Tasks whose projectors commute are never forgotten.",
        method=enumerated("commuting"),
        as_printed=[
            at_most("largest F", (law.forgetting for law in random_laws("commuting")), 1e-24)
        ],
    )


def appendix_d_rate(d: int, r: int, alpha: float) -> float:
    """The spike's ρ from the constants of Appendix D, for d ≥ 3."""
    m = d - r
    mu1, mu2 = m / d, m * (m + 2) / (d * (d + 2))
    b, beta = (mu1 - mu2) / (d - 1), (m - 1) / (d - 1)
    c2 = m * (d * (m + 1) - 2) / (d * (d + 2) * (d - 1))
    gamma = (m - 1) * ((d - 1) * m - 2) / ((d - 1) * (d + 1) * (d - 2))
    matrix = alpha * np.diag([1, beta]) + (1 - alpha) * np.array([[mu2, b], [mu1 - mu2, mu1 - b]])
    top = np.linalg.eigvals(matrix).real.max()
    return float(max(top, alpha * max(beta, gamma) + (1 - alpha) * c2))


def spike_rate() -> Claim:
    settings = [(d, r, a) for d, r in [(5, 4), (8, 3), (192, 48)] for a in (0, 0.2, 0.4, 0.6, 0.8)]
    return Claim(
        source="Appendix D, analytic ρ",
        statement="The spike family's ρ is the largest of three explicit numbers.",
        method=f"Exact: against our own closed form for axial laws, at {len(settings)} settings",
        as_printed=[
            agree("ρ", (appendix_d_rate(*s) - SharedNullSpike(*s).rate() for s in settings))
        ],
    )
