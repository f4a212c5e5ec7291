"""Check the paper's claims: claims.py SPIKE_JSON RICHNESS_JSON CLAIMS_JSON CLAIMS_MD."""

import sys
from pathlib import Path

from spectral_forgetting.files import write_text
from spectral_forgetting.reproduction.claims.table import check_claims, tally, to_markdown
from spectral_forgetting.reproduction.summary import SweepSummary

spike, richness, as_json, as_markdown = map(Path, sys.argv[1:])
table = check_claims(SweepSummary.read(spike), SweepSummary.read(richness))
write_text(as_json, table.to_json())
write_text(as_markdown, to_markdown(table))
print(tally(table))
