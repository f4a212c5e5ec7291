"""All the claims, in the paper's order."""

from spectral_forgetting.reproduction.claims import expansion, rates
from spectral_forgetting.reproduction.claims.panels import panel_claims
from spectral_forgetting.reproduction.claims.surrogates import appendix_c
from spectral_forgetting.reproduction.claims.verdict import ClaimsTable
from spectral_forgetting.reproduction.summary import SweepSummary


def check_claims(spike: SweepSummary, richness: SweepSummary) -> ClaimsTable:
    claims = [
        expansion.exact_identity(),
        expansion.spectral_expansion(),
        expansion.leading_term(),
        expansion.vanishing_top_coefficient(),
        expansion.unit_rate(),
        rates.upper_bound(),
        rates.variational_rate(),
        rates.one_direction_at_a_time(),
        rates.isotropic_rate(),
        rates.commuting_tasks(),
        *panel_claims(spike, richness),
        expansion.top_coefficient_form(),
        *appendix_c(),
        rates.spike_rate(),
    ]
    return ClaimsTable(format=1, paper="Xu and Ma, arXiv:2604.13460v1", claims=claims)
