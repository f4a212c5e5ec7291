import numpy as np
import pytest

from spectral_forgetting.curve import Curve, Estimate, checked_horizons, local_rates


def test_horizons_are_sorted_and_distinct():
    assert checked_horizons([1e3, 4, 4, 16]).tolist() == [4, 16, 1000]


@pytest.mark.parametrize("horizons", [[], [0], [-1], [2.5], [np.nan], [1e13], ["4"], [True]])
def test_bad_horizons_are_refused(horizons):
    with pytest.raises(ValueError, match="horizons must be"):
        checked_horizons(horizons)


def test_local_rates_recover_a_planted_rate_and_skip_zeros():
    horizons = np.array([1, 4, 10, 5000])
    curve = Curve(horizons, np.r_[-np.inf, horizons[1:] * np.log10(0.5)], "planted")
    assert local_rates(curve) == pytest.approx([np.nan, 0.5, 0.5], nan_ok=True)
    assert curve.values.tolist() == pytest.approx([0, 0.5**4, 0.5**10, 0])


def test_the_interval_is_students():
    estimate = Estimate(np.array([4, 8]), np.zeros(2), "", np.array([0.1, 0.5]), np.ones(2), 8)
    low, high = estimate.log10_interval()
    assert 10**low == pytest.approx([1 - 0.23646, 0], abs=1e-5)  # t with 7 degrees is 2.3646
    assert 10 ** high[0] == pytest.approx(1.23646, abs=1e-5)
