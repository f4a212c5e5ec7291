"""Check the paper's claims: claims.py SPIKE_JSON RICHNESS_JSON AS_JSON AS_MARKDOWN AS_HTML."""

import sys
from pathlib import Path

from spectral_forgetting.files import write_text
from spectral_forgetting.reproduction.claims.pages import tally, to_html, to_markdown
from spectral_forgetting.reproduction.claims.table import check_claims
from spectral_forgetting.reproduction.summary import SweepSummary

spike, richness, as_json, as_markdown, as_html = map(Path, sys.argv[1:])
table = check_claims(SweepSummary.read(spike), SweepSummary.read(richness))
write_text(as_json, table.to_json())
write_text(as_markdown, to_markdown(table))
write_text(as_html, to_html(table))
print(tally(table))
