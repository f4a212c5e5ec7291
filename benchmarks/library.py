"""The library's exact curves, rates and resampling, beside the last release."""

import workloads
from measure import ROOT, Row, python, release


def rows():
    for name, (_, most) in workloads.WORKLOADS.items():
        now, then = (float(python(each, workloads.__file__, name)[0]) for each in (ROOT, release()))
        yield Row(f"{name} ({now:.3g} s) ÷ the release", now / then, "×", at_most=most)
