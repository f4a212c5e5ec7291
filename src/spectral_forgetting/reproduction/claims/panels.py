"""What Section 5 says that its panels show, judged on this run's summaries.

The paper gives these in words, so the thresholds are ours; each row prints them.
"""

from collections.abc import Iterator

import numpy as np

from spectral_forgetting.curve import Floats
from spectral_forgetting.reproduction.claims.verdict import Claim, at_least, at_most
from spectral_forgetting.reproduction.config import Config
from spectral_forgetting.reproduction.summary import SweepSummary, array

# A local rate can only be near ρ once the curve is well past its peak.
_SETTLED = 32


def panel_claims(spike: SweepSummary, richness: SweepSummary) -> Iterator[Claim]:
    run, paper = Config.model_validate(spike.settings | richness.settings), Config()
    same_size = (run.dimension, run.rank) == (paper.dimension, paper.rank)
    # The paper names no seeds for the richness sweep, and a list may spell out its values of L.
    free = {"family_seed", "run_seed", "reservoirs"}
    same_richness = run.richness.model_dump(exclude=free) == paper.richness.model_dump(exclude=free)

    yield from _spike_claims(
        spike if same_size and run.spike == paper.spike and not run.seed else None
    )
    same_sweep = same_size and same_richness and run.reservoirs == paper.reservoirs
    yield from _richness_claims(richness if same_sweep else None)


def _claim(source: str, statement: str, summary: SweepSummary | None) -> Claim:
    """A claim that is "not tested" until checks are added."""
    method = "This run's settings are not the paper's"
    if summary:
        method = summary.methods["log10_empirical"].capitalize() + "; the thresholds are ours"
    return Claim(source=f"Section 5, {source}", statement=statement, method=method, as_printed=[])


def _field(summary: SweepSummary, name: str) -> Floats:
    return array([getattr(point, name) for point in summary.points])


def _spike_claims(summary: SweepSummary | None) -> list[Claim]:
    scale = _claim("panel (a), scale", "The upper bound follows forgetting in scale.", summary)
    baseline = _claim("panel (a), baseline", "It says far more than the O(1/k) baseline.", summary)
    rates = _claim("panel (b)", "Local decay rates stay close to ρ for all four α.", summary)
    if summary:
        bound, sampled = _field(summary, "log10_upper_bound"), _field(summary, "log10_empirical")
        falls = np.ptp(bound, axis=1) / np.ptp(sampled, axis=1)
        scale.as_printed = [
            at_least("least log₁₀(bound ÷ estimate)", [bound - sampled], 0),
            at_most("largest log₁₀(bound ÷ estimate)", [bound - sampled], 3),
            at_most("largest relative mismatch in decades fallen", [abs(falls - 1)], 0.1),
        ]
        looser = _field(summary, "log10_baseline") - bound
        baseline.as_printed = [at_least("least log₁₀(baseline ÷ bound)", [looser], 2)]

        off = abs(_field(summary, "local_rate") - _field(summary, "rho")[:, None])
        settled = np.array(summary.points[0].horizons[:-1]) >= _SETTLED
        rates.as_printed = [at_most("largest distance from ρ, all pairs", [off], 0.05)]
        rates.correction = (
            f"From k = {_SETTLED} on. Before that F is near its peak, and the exact local rates "
            "are far from ρ too."
        )
        rates.corrected = [at_most("largest distance from ρ", [off[:, settled]], 0.05)]
    return [scale, baseline, rates]


def _richness_claims(summary: SweepSummary | None) -> list[Claim]:
    rate = _claim("panel (c), rate", "ρ drops as the reservoir grows.", summary)
    loss = _claim("panel (c), forgetting", "Long-horizon forgetting falls along with it.", summary)
    if summary:
        sizes, rho = _field(summary, "value"), _field(summary, "rho")
        sampled_rho, last = (
            _field(summary, "rho_sampled"),
            _field(summary, "log10_empirical")[:, -1],
        )
        rate.method = f"Exact ρ, and {summary.methods['rho_sampled']}; the thresholds are ours"
        rate.as_printed = [
            at_most("largest step of exact ρ", [np.diff(rho)], 0),
            at_most(
                "correlation of sampled ρ with L", [np.corrcoef(sizes, sampled_rho)[0, 1]], -0.9
            ),
        ]
        loss.as_printed = [
            at_most("correlation of log F with L", [np.corrcoef(sizes, last)[0, 1]], -0.9),
            at_least(
                "correlation of log F with log ρ", [np.corrcoef(np.log(rho), last)[0, 1]], 0.9
            ),
        ]
    return [rate, loss]
