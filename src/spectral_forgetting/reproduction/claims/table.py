"""All the claims in the paper's order, and their readable form."""

from collections import Counter

from spectral_forgetting.reproduction.claims import expansion, rates
from spectral_forgetting.reproduction.claims.panels import panel_claims
from spectral_forgetting.reproduction.claims.surrogates import appendix_c
from spectral_forgetting.reproduction.claims.verdict import VERDICTS, Check, Claim, ClaimsTable
from spectral_forgetting.reproduction.summary import SweepSummary

COLUMNS = ("Source", "Verdict", "Statement, in our words", "How it was checked", "Numbers")
CAVEAT = "Each verdict is computed from the numbers beside it. These are checks, not proofs."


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


def tally(table: ClaimsTable) -> str:
    counts = Counter(claim.verdict for claim in table.claims)
    return f"{len(table.claims)} claims. " + "; ".join(f"{v}: {counts[v]}" for v in VERDICTS) + "."


def cells(claim: Claim) -> list[list[str]]:
    """One row of the table, each cell as a list of lines."""
    numbers = [*map(_describe, claim.as_printed)]
    if claim.corrected and claim.verdict != "holds":
        numbers += [f"Correction: {claim.correction}", *map(_describe, claim.corrected)]
    return [[claim.source], [claim.verdict], [claim.statement], [claim.method], numbers]


def to_markdown(table: ClaimsTable) -> str:
    rows = [COLUMNS, ["---"] * len(COLUMNS)]
    rows += [["<br>".join(lines) for lines in cells(claim)] for claim in table.claims]
    body = "\n".join(f"| {' | '.join(row)} |" for row in rows).replace("*", r"\*")
    return f"# The claims of {table.paper}\n\n{tally(table)}\n\n{CAVEAT}\n\n{body}\n"


def _describe(check: Check) -> str:
    value = "undefined" if check.value is None else f"{check.value:.5g}"
    mark = "✓" if check.passed else "✗"
    return f"{mark} {check.what}: {value} (needs {check.relation} {check.threshold:.4g})"
