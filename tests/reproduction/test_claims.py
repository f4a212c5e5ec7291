import pytest
from checkouts import REFERENCE

from spectral_forgetting.laws.base import ExactLaw
from spectral_forgetting.reproduction.claims import expansion, rates
from spectral_forgetting.reproduction.claims.panels import panel_claims
from spectral_forgetting.reproduction.claims.verdict import Claim, at_most
from spectral_forgetting.reproduction.summary import AccuracySummary, SweepSummary


def verdicts(claims):
    return {claim.source.removeprefix("Section 5, "): claim.verdict for claim in claims}


@pytest.fixture
def sweeps():
    return [SweepSummary.read(REFERENCE / f"{name}.json") for name in ("spike", "richness")]


def test_stored_summaries_open_whole():
    for name, kind in [
        ("spike", SweepSummary),
        ("richness", SweepSummary),
        ("accuracy", AccuracySummary),
    ]:
        path = REFERENCE / f"{name}.json"
        assert kind.read(path).to_json() == path.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("printed", "corrected", "verdict"),
    [
        ([0], [2], "holds"),
        ([0, 2], [0], "holds with a correction"),
        ([2], [0, 2], "fails"),
        ([float("nan")], [], "fails"),
        ([], [], "not tested"),
    ],
)
def test_a_verdict_follows_from_its_evidence(printed, corrected, verdict):
    printed, corrected = ([at_most("", [v], 1) for v in values] for values in (printed, corrected))
    claim = Claim(source="", statement="", method="", as_printed=printed, corrected=corrected)
    assert claim.verdict == verdict


def test_theorem_3_2_fails_as_printed_and_passes_corrected():
    claim = expansion.spectral_expansion()
    assert not any(check.passed for check in claim.as_printed)
    assert claim.as_printed[0].value == pytest.approx(-3 / 64)
    assert claim.corrected[0].value == pytest.approx(1 / 16)
    assert claim.verdict == "holds with a correction"


def test_a_wrong_bound_would_fail(monkeypatch):
    assert rates.upper_bound().verdict == "holds"
    right = ExactLaw.upper_bound
    monkeypatch.setattr(ExactLaw, "upper_bound", lambda law, ks: right(law, [k + 99 for k in ks]))
    assert rates.upper_bound().verdict == "fails"


def test_panel_claims_are_judged_on_the_summaries(sweeps):
    spike, richness = sweeps
    assert set(verdicts(panel_claims(spike, richness)).values()) <= {
        "holds",
        "holds with a correction",
    }
    spike.points[0].rho = 0.5
    for point in richness.points:
        point.log10_empirical[-1] *= -1
    failed = [name for name, v in verdicts(panel_claims(spike, richness)).items() if v == "fails"]
    assert failed == ["panel (b)", "panel (c), forgetting"]


def test_other_settings_leave_the_panels_untested(finished):
    claims = finished.json("results/claims.json")["claims"]
    for claim in claims:
        assert (claim["verdict"] == "not tested") == claim["source"].startswith("Section 5")
        assert claim["verdict"] != "fails"
    assert finished.read("results/claims.md").count(b"\n| ") == len(claims) + 2
