import subprocess
import sys

import pytest

import spectral_forgetting
from spectral_forgetting.files import replacing


def test_released_names_stay_public():
    released = "AngleRichness Curve Estimate FiniteLaw SampledLaw SharedNullSpike Spectrum simulate"
    assert set(released.split()) <= set(spectral_forgetting.__all__)


@pytest.mark.parametrize("module", ["spectral_forgetting", "spectral_forgetting.cli"])
def test_importing_loads_nothing_heavy(module):
    code = (
        f"import sys, {module}; print(*{{'scipy', 'matplotlib', 'snakemake'}} & {{*sys.modules}})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "result.txt"
    path.write_text("old")

    def write_half():
        with replacing(path) as draft:
            draft.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("result.txt", "old")]
