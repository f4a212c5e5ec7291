"""The laws of the two sweeps, built from the plain settings that a job is given."""

from collections.abc import Callable
from typing import Any

from spectral_forgetting.laws.axial import AxialLaw
from spectral_forgetting.laws.richness import AngleRichness
from spectral_forgetting.laws.spike import SharedNullSpike

FAMILIES: dict[str, Callable[..., AxialLaw]] = {
    "spike": SharedNullSpike,
    "richness": AngleRichness,
}


def build_law(settings: dict[str, Any]) -> AxialLaw:
    arguments = dict(settings)
    return FAMILIES[arguments.pop("family")](**arguments)
