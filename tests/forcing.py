"""Making a finite law use one solver in random order, whatever it would choose."""

from contextlib import contextmanager
from functools import partialmethod

import pytest

from spectral_forgetting import FiniteLaw

RECURSION, ALL_MODES, REDUCED_BASIS = SOLVERS = "recursion", "all modes", "reduced basis"


@contextmanager
def solved_by(method):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(FiniteLaw, "curves", partialmethod(FiniteLaw.curves, method=method))
        yield
