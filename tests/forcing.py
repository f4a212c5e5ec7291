"""Making a finite law use one solver, whatever it would choose."""

from contextlib import contextmanager

import pytest

from spectral_forgetting.laws import study
from spectral_forgetting.laws.choice import Choice


@contextmanager
def solved_by(solver):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(study, "choose", lambda request, *_: Choice(solver, request.last, 0))
        yield
