import os

import pytest
from checkouts import REFERENCE, Checkout
from command import Command
from hypothesis import settings
from threadpoolctl import threadpool_limits

from spectral_forgetting.reproduction.summary import SweepSummary

# Tests run side by side, and their matrices are too small to gain from threads.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
threadpool_limits(1)

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.register_profile("long", settings.get_profile("seeded"), max_examples=5000)
settings.load_profile("seeded")


@pytest.fixture
def analyze(monkeypatch, capsys, empty_folder):
    return Command(monkeypatch, capsys)


@pytest.fixture
def empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def sweeps():
    return [SweepSummary.read(REFERENCE / f"{name}.json") for name in ("spike", "richness")]


@pytest.fixture
def fresh(tmp_path):
    return Checkout.fresh(tmp_path / "fresh clone")


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A bare `snakemake` on the small config, in a folder with a space. Only for reading."""
    checkout = Checkout.fresh(tmp_path_factory.mktemp("run") / "my clone")
    checkout.first_output = checkout.python("-m", "snakemake")
    return checkout


@pytest.fixture
def built(finished, tmp_path):
    """A copy of that run for a test to change."""
    return finished.copy_to(tmp_path / "moved clone")
