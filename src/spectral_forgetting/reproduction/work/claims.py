"""The verdicts on the paper's claims, as JSON, Markdown and HTML."""

from pathlib import Path

from spectral_forgetting.files import write_text
from spectral_forgetting.reproduction.claims.pages import to_html, to_markdown
from spectral_forgetting.reproduction.claims.table import check_claims
from spectral_forgetting.reproduction.job import Job
from spectral_forgetting.reproduction.summary import SweepSummary


def run(job: Job, outputs: list[Path]) -> None:
    spike, richness = (SweepSummary.read(Path(job.inputs[name])) for name in ("spike", "richness"))
    table = check_claims(spike, richness)
    for output, text in zip(
        outputs, [table.to_json(), to_markdown(table), to_html(table)], strict=True
    ):
        write_text(output, text)
