import numpy as np
import pytest

from spectral_forgetting.theory import landmarks


def two_humps(second_height):
    """A curve with humps near k = 10 and k = 3000, and a falling envelope of it."""

    def curve(k):
        return np.log10(
            k / 10 * np.exp(-k / 10) + second_height * k / 3000 * np.exp(-k / 3000) + 1e-300
        )

    return curve, lambda k: np.log10(4) - k / 6000 / np.log(10)


@pytest.mark.parametrize("second_height", [0.5, 2])
@pytest.mark.parametrize("level", [0.9, 0.3, 0.1, 1e-6])
def test_searches_agree_with_a_full_scan(second_height, level):
    curve, envelope = two_humps(second_height)
    horizons = np.arange(1, 100_000)
    top = landmarks.peak(curve, envelope)
    assert top == horizons[np.argmax(curve(horizons))]
    last_above = horizons[curve(horizons) >= np.log10(level)].max(initial=0)
    assert landmarks.stays_under(curve, envelope, np.log10(level), top) == last_above + 1
