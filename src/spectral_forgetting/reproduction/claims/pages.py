"""The claims table for readers: as Markdown, and as a page of the HTML report."""

from html import escape

from spectral_forgetting.reproduction.claims.verdict import Check, Claim, ClaimsTable

_COLUMNS = ("Source", "Verdict", "Statement, in our words", "How it was checked", "Numbers")
_CAVEAT = "Each verdict is computed from the numbers beside it. These are checks, not proofs."
_STYLE = (
    "body {font: 14px/1.4 sans-serif; margin: 1.5em} table {border-collapse: collapse} "
    "th, td {border-top: 1px solid #ccc; padding: .4em .6em; text-align: left; vertical-align: top}"
    " td:last-child {width: 35%} tr.notable {background: #fff4dc}"
)


def to_markdown(table: ClaimsTable) -> str:
    rows = [_COLUMNS, ["---"] * len(_COLUMNS), *map(_cells, table.claims)]
    body = "\n".join(f"| {' | '.join(row)} |" for row in rows).replace("*", r"\*")
    return f"# The claims of {table.paper}\n\n{table.tally()}\n\n{_CAVEAT}\n\n{body}\n"


def to_html(table: ClaimsTable) -> str:
    rows = ["<tr><th>" + "<th>".join(_COLUMNS)]
    for claim in table.claims:
        start = "<tr>" if claim.verdict == "holds" else '<tr class="notable">'
        rows.append(f"{start}<td>" + "<td>".join(_cells(claim)))
    title = f"The claims of {escape(table.paper)}"
    head = f'<!doctype html><meta charset="utf-8"><title>{title}</title><style>{_STYLE}</style>'
    return "\n".join(
        [head, f"<h1>{title}</h1><p>{table.tally()} {_CAVEAT}</p><table>", *rows, "</table>\n"]
    )


def _cells(claim: Claim) -> list[str]:
    numbers = [*map(_describe, claim.as_printed)]
    if claim.corrected and claim.verdict != "holds":
        numbers += [f"Correction: {claim.correction}", *map(_describe, claim.corrected)]
    cells = [[claim.source], [claim.verdict], [claim.statement], [claim.method], numbers]
    return ["<br>".join(escape(line, quote=False) for line in lines) for lines in cells]


def _describe(check: Check) -> str:
    value = "undefined" if check.value is None else f"{check.value:.5g}"
    mark = "✓" if check.passed else "✗"
    return f"{mark} {check.what}: {value} (needs {check.relation} {check.threshold:.4g})"
