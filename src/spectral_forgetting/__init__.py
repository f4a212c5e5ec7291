"""Exact and sampled forgetting curves for continual linear regression.

Theorem numbers refer to Xu and Ma, arXiv:2604.13460v1. Only the names in `__all__` are public.
"""

from spectral_forgetting.curve import Curve, Estimate
from spectral_forgetting.laws.finite import FiniteLaw
from spectral_forgetting.laws.richness import AngleRichness
from spectral_forgetting.laws.sampled import SampledLaw
from spectral_forgetting.laws.simulate import simulate
from spectral_forgetting.laws.spike import SharedNullSpike
from spectral_forgetting.theory.spectrum import Spectrum

__all__ = [
    "AngleRichness",
    "Curve",
    "Estimate",
    "FiniteLaw",
    "SampledLaw",
    "SharedNullSpike",
    "Spectrum",
    "simulate",
]
