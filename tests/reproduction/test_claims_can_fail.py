"""Every row of the claims table has a plausible wrong version, which turns its verdict to fails."""

import inspect
import textwrap

import numpy as np
import pytest

from spectral_forgetting import Curve
from spectral_forgetting.reproduction.claims import (
    boundaries,
    expansion,
    lemmas,
    numerics,
    projector_laws,
    rates,
    surrogates,
    table,
)
from spectral_forgetting.reproduction.claims.brute_force import SmallLaw
from spectral_forgetting.reproduction.claims.panels import panel_claims
from spectral_forgetting.theory.bounds import coarse_baseline, exponential_bound
from spectral_forgetting.theory.surrogate import diffuseness_bound, transfer_bound

# The claim, the function that holds its formula if that is another, and the edit.
WRONG = [
    (boundaries.slower_laws, None, "[k * two_rows", "[k**0.5 * two_rows"),
    (expansion.exact_identity, SmallLaw._look_back, "scaled @ step", "step @ scaled"),
    (expansion.spectral_expansion, expansion.expanded, "rho_r * apart", "rho_s * apart"),
    (expansion.leading_term, None, "- spectrum.c_top", "- rho * spectrum.c_top"),
    (boundaries.vanishing_top_coefficient, None, "+ terms.lower *", "+ 0 *"),
    (boundaries.unit_rate, None, "(horizons - 1) *", "2 * (horizons - 1) *"),
    (rates.upper_bound, exponential_bound, "gap, horizons - 1)", "gap, 2 * (horizons - 1))"),
    (rates.upper_bound, exponential_bound, "+ log10_scale", "+ log10_scale - log10(8)"),
    (rates.upper_bound, exponential_bound, "+ log10_scale", "+ log10_scale - log10(horizons) / 4"),
    (rates.variational_rate, None, "cosines**4", "cosines**2"),
    (rates.variational_rate, None, "/ np.sum(matrix**2)", "/ size"),
    (rates.one_direction_at_a_time, None, "m / (m + 1)", "(m - 1) / m"),
    (rates.isotropic_rate, None, "(d - r + 2) / (d * (d + 2))", "(d - r) / d**2"),
    (rates.commuting_tasks, None, 'random_laws("commuting")', 'random_laws("blind")'),
    (lemmas.exact_fit_update, None, "np.linalg.pinv(rows, rtol=1e-12)", "rows.T"),
    (lemmas.operator_properties, None, "@ first @ law.projectors", "@ first"),
    (lemmas.principal_angles, None, "cosines**4", "cosines**2"),
    (expansion.top_coefficient_form, expansion._top_form, ".top", ".top ** 2"),
    (surrogates.residual_bounds_forgetting, None, "/ law.residual", "/ (0.9 * law.residual)"),
    (surrogates.frobenius_chain, None, "-np.diff(kappas)", "np.array(kappas[1:])"),
    (surrogates.transfer, transfer_bound, "4 *", "4 / 5 *"),
    (surrogates.one_step, None, "(1 - eigenvalues)", "(1 - eigenvalues**2)"),
    (surrogates.diffuseness, diffuseness_bound, "4 *", "4 / 5 *"),
    (surrogates.diffuseness, None, "(_STEPS - 1)", "_STEPS"),
    (surrogates.coarse_rate, coarse_baseline, "8 *", "8 / 24 *"),
    (surrogates.coarse_rate, coarse_baseline, "- log10(horizons - 1)", "- 2 * log10(horizons - 1)"),
    (projector_laws.commuting_projectors, None, "by_directions(m)", "by_directions(m + 1)"),
    (projector_laws.rank_one_projectors, None, "(fourth, m)", "(fourth, m + 1)"),
    (projector_laws.mixture, None, "2 * q *", "q *"),
    (projector_laws.loss_scale, None, "scale**2", "scale"),
    (projector_laws.chain_of_summaries, None, "mean - mean @ mean", "mean @ mean"),
    (numerics.spike_rate, numerics.appendix_d_levels, "c2 = m", "c2 = 0 * m"),
    (numerics.spike_rate, numerics.appendix_d_levels, "gamma = (", "gamma = 0 * ("),
    (
        numerics.operator_estimates,
        numerics._through_the_basis,
        "half - (half @ basis) @ basis.T",
        "half",
    ),
    (numerics.checkpoints, numerics._one_rollout, "error / step", "error / len(order)"),
    (numerics.rollout_memory, numerics._one_rollout, "summed + law", "law"),
    (numerics.local_rates, Curve.local_rates, " / np.diff(self.horizons)", ""),
]
# The row, its sweep, and what is done to one field of every point.
WRONG_PANELS = [
    ("panel (a), scale", 0, "log10_upper_bound", lambda logs: logs / 2),
    ("panel (a), scale", 0, "log10_upper_bound", lambda logs: logs - 1),
    ("panel (a), baseline", 0, "log10_baseline", lambda logs: logs - 2),
    ("panel (b)", 0, "rho", lambda rho: rho + 0.04),
    ("panel (b)", 0, "rho", lambda rho: rho - 0.01),
    ("panel (c), rate", 1, "rho", lambda rho: 1.5 - rho),
    ("panel (c), forgetting", 1, "log10_empirical", lambda logs: logs / 10),
    ("panel (c), forgetting", 1, "log10_empirical", lambda logs: logs * 1.1),
]


@pytest.mark.parametrize(
    ("claim", "function", "old", "new"), WRONG, ids=[row[0].__name__ for row in WRONG]
)
def test_a_wrong_formula_fails(monkeypatch, claim, function, old, new):
    assert claim().verdict.startswith("holds")
    function, namespace = function or claim, {}
    source = textwrap.dedent(inspect.getsource(function))
    assert old in source
    exec(source.replace(old, new), function.__globals__, namespace)
    monkeypatch.setattr(function, "__code__", namespace[function.__name__].__code__)
    assert claim().verdict == "fails"


@pytest.mark.parametrize(("row", "sweep", "field", "change"), WRONG_PANELS)
def test_a_wrong_panel_fails(sweeps, row, sweep, field, change):
    def verdict():
        [claim] = [claim for claim in panel_claims(*sweeps) if claim.source.endswith(row)]
        return claim.verdict

    assert verdict() == "holds"
    for point in sweeps[sweep].points:
        setattr(point, field, change(np.array(getattr(point, field))).tolist())
    assert verdict() == "fails"


def test_no_row_is_without_a_wrong_version(sweeps):
    assert {row[0] for row in WRONG} == {*table.MAIN_TEXT, *table.APPENDICES}
    panels = {claim.source.removeprefix("Section 5, ") for claim in panel_claims(*sweeps)}
    assert {row[0] for row in WRONG_PANELS} == panels
