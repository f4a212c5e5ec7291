"""Claims about the exact curve and its leading term: Section 3 and the start of Section 4."""

import numpy as np

from spectral_forgetting.curve import Floats
from spectral_forgetting.laws.finite import FiniteLaw
from spectral_forgetting.reproduction.claims.brute_force import (
    EXAMPLE_A,
    EXAMPLE_B,
    EXAMPLE_C,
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


def exact_identity() -> Claim:
    return Claim(
        source="Theorem 3.1",
        statement="F(k) is a sum over past tasks of traces built from powers of S.",
        method=enumerated(),
        as_printed=[
            agree(
                "the identity",
                ([*map(law.identity_sum, HORIZONS)] - law.forgetting for law in random_laws()),
            )
        ],
    )


def expanded(law: SmallLaw, *, corrected: bool) -> Floats:
    """Σ βΓ/k at each of HORIZONS, with Γ in closed form."""
    spectrum = law.library.spectrum()
    r, s = spectrum.levels[:, None], spectrum.levels
    values = []
    for k in HORIZONS:
        apart = (r ** (k - 1) - s ** (k - 1)) / np.where(r == s, 1, r - s) * (r if corrected else 1)
        values.append(np.sum(spectrum.beta * np.where(r == s, (k - 1) * r ** (k - 1), apart)) / k)
    return np.array(values)


def spectral_expansion() -> Claim:
    printed, corrected = (
        [
            at_least("F(2) on example A", [expanded(EXAMPLE_A, corrected=fixed)[0]], 0),
            agree(
                "the expansion",
                (
                    expanded(law, corrected=fixed) - law.forgetting
                    for law in [EXAMPLE_A, *random_laws()]
                ),
            ),
        ]
        for fixed in (False, True)
    )
    return Claim(
        source="Theorem 3.2",
        statement="F(k) = Σ β_rs·Γ_rs(k)/k, with Γ_rs = (ρ_r^(k−1) − ρ_s^(k−1))/(ρ_r − ρ_s) "
        "for different levels.",
        method=f"{enumerated()} and example A",
        as_printed=printed,
        correction="For different levels, Γ_rs needs a further factor ρ_r.",
        corrected=corrected,
    )


def leading_term() -> Claim:
    def remainder(law: SmallLaw, k: int) -> float:
        spectrum = law.library.spectrum()
        rho, eta = spectrum.rho, spectrum.eta
        # Bounding each Γ by its larger level gives the constant that the O hides.
        allowed = np.abs(spectrum.beta).sum() * (1 / (rho - eta) / k + (eta / rho) ** (k - 1))
        return abs(law.identity_sum(k, rho) - spectrum.c_top) / allowed

    laws = [EXAMPLE_A, *random_laws()]
    return Claim(
        source="Theorem 4.1",
        statement="F(k) = c_top·ρ^(k−1), up to terms of order ρ^(k−1)/k and η^(k−1).",
        method="Exact: dense matrix recursion at k = 20, 200 and 2000, on example A and the "
        "seeded general laws; the constant allowed is Σ∣β∣, over ρ − η for the 1/k term",
        as_printed=[
            bounded(
                "remainder ÷ allowed", (remainder(law, k) for law in laws for k in (20, 200, 2000))
            )
        ],
    )


def _late_rate(law: SmallLaw) -> float:
    """The decay per step around k = 60, where round-off does not yet hide example C."""
    return float(law.library.forgetting([60, 61]).local_rates()[0])


def vanishing_top_coefficient() -> Claim:
    # Example C's loss is blind to the slowest mode; the second law's target misses it.
    missed = SmallLaw(
        [[[1, 0, 0, 0]], [[1, 1, 0, 0], [0, 0, 1, 0]], [[1, 0, 0, 0], [0, 0, 5, 1]]],
        [1, 2, 0, 0],
        [0.4, 0.3, 0.3],
    )
    diagonal, mixed = np.transpose([law.top_coefficients() for law in (EXAMPLE_C, missed)])
    return Claim(
        source="Section 4, c_top = 0",
        statement="When c_top = 0, a mixed term of order ρ^(k−1)/k may lead.",
        method="Exact: dense eigenvectors of S, on example C and a law whose target misses the "
        "slowest mode",
        as_printed=[at_least("largest mixed coefficient", [mixed.max()], ROUND_OFF)],
        correction="The mixed terms vanish with c_top, so a lower level always leads.",
        corrected=[
            at_most("largest c_top or mixed coefficient", [abs(diagonal), mixed], ROUND_OFF),
            at_most("example C's decay per step at k = 60 (ρ = 0.9)", [_late_rate(EXAMPLE_C)], 0.8),
        ],
    )


def unit_rate() -> Claim:
    touching = np.abs([law.top_coefficients() for law in [EXAMPLE_B, *random_laws("blind")]])
    eta = EXAMPLE_B.library.spectrum().eta
    return Claim(
        source="Section 4, ρ = 1",
        statement="When ρ = 1, forgetting may fail to decay, or may decay only as 1/k.",
        method="Exact: dense eigenvectors of S, on example B and 8 seeded laws with an unseen "
        "direction",
        as_printed=[at_least("largest coefficient at level 1", [touching.max()], ROUND_OFF)],
        correction="Every coefficient at level 1 is 0, so the decay is exponential, and may be "
        "faster than η.",
        corrected=[
            at_most("largest coefficient at level 1", [touching], ROUND_OFF),
            at_most(
                "example B's decay per step at k = 60, against η", [_late_rate(EXAMPLE_B)], eta
            ),
        ],
    )


def top_coefficient_form() -> Claim:
    def c_top(law: SmallLaw, target: Floats) -> float:
        return float(FiniteLaw(law.tasks, target, law.probabilities).spectrum().beta[0, 0])

    def form(law: SmallLaw) -> Floats:
        axes = law.identity
        sums = np.array([[c_top(law, x + y) for x in axes] for y in axes])
        return (sums - np.add.outer(sums.diagonal(), sums.diagonal()) / 4) / 2

    forms = [(law, form(law)) for law in random_laws()[:4]]
    return Claim(
        source="Proposition B.1",
        statement="c_top is a positive semidefinite quadratic form in the target.",
        method="Exact: the form is recovered from pairs of axes and tried on another target, on "
        "4 seeded general laws",
        as_printed=[
            agree(
                "the form",
                (law.target @ m @ law.target - law.top_coefficients()[0] for law, m in forms),
            ),
            at_least("least eigenvalue", (np.linalg.eigvalsh(m) for _, m in forms), -ROUND_OFF),
        ],
    )
