"""Telling float32 that was saved as text from numbers that are meant to the last digit."""

from decimal import Decimal

import numpy as np

from spectral_forgetting.curve import Floats

_SAMPLE = 2000
# So many values must need this many digits, or the numbers may as well have been typed.
_WITNESSES, _LONG = 3, 8


def with_its_precision(values: Floats) -> Floats:
    """As float32, if that type would have printed these very digits."""
    present = values[values != 0]
    witnesses = 0
    for value in np.unique(present[:: max(len(present) // _SAMPLE, 1)]).tolist():
        digits = len(Decimal(repr(value)).normalize().as_tuple().digits)
        if abs(value) > 1e38 or float(f"{float(np.float32(value)):.{digits - 1}e}") != value:
            return values
        # Whole numbers and short binary fractions are long, and exact in any type.
        is_round = value.is_integer() or abs(value.as_integer_ratio()[0]) < 2**16
        witnesses += digits >= _LONG and not is_round
    if witnesses < _WITNESSES or not 1e-37 < np.abs(present).min() <= np.abs(present).max() < 1e38:
        return values
    return values.astype(np.float32)
