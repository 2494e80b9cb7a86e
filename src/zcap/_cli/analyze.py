"""`zcap analyze`."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from zcap._cli.output import (
    Result,
    chart_sets,
    emit,
    encoding_option,
    format_option,
    output_option,
    plot_option,
)
from zcap._cli.progress import progress
from zcap._reports.document import Table

if TYPE_CHECKING:
    from zcap._analysis.findings import Findings
    from zcap._reports.page.blocks import Page


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("--cpc", metavar="NAME", help="Only this machine: its CPC or a system on it.")
@encoding_option
@format_option
@output_option
@plot_option
def command(
    files: Sequence[str],
    cpc: str | None,
    encoding: str | None,
    format_name: str | None,
    output: Path | None,
    plot: Path | None,
) -> None:
    """Say how full today's cards are, from RMF, SMF or zcryptstats.

    \b
    Each FILE (or - for standard input) is known by its content, even in gzip:
      - the RMF Postprocessor's Crypto Hardware Activity report, also in EBCDIC
      - the Monitor III screens CRYOVW, CRYACC and CRYPKC
      - the RMF Data Portal's CRYOVW table
      - an SMF dump with type 70 subtype 2, sent in binary with its RDWs
      - zcryptstats output, or the CSV of zcap collect monitor
      - lszcrypt, for the cards; icastats, for what ran in software

    The table sums up each card and ends with advice. JSON and CSV have a row for each interval,
    card and scope. A damaged part is reported, and the rest is kept.

    \b
    Examples:
      zcap analyze examples/rmf-report.txt
      zcap analyze examples/rmf-report.txt --output cards.html --plot cards.png
      zcap analyze march.smf.gz april.smf.gz --output rows.csv
      zcryptstats --output JSON --count 60 | zcap analyze -
      zcap plan --workload tls --rate 15000 --baseline examples/rmf-report.txt
    """
    from zcap._analysis.rows import COLUMNS
    from zcap._api.analysis import read_findings
    from zcap._reports.analysis import analysis_document

    with progress("Reading", files) as advance:
        findings = read_findings(files, cpc, encoding, advance)

    def page() -> "Page":
        from zcap._reports.page.analysis import analysis_page

        return analysis_page(findings)

    result = Result(
        document=lambda: analysis_document(findings),
        table=lambda: Table(COLUMNS, findings.rows),
        json_text=lambda: _json_text(findings),
        charts=lambda: chart_sets().of_analysis(findings),
        page=page,
        notes=[warning.message for warning in findings.warnings],
    )
    emit(result, format_name, output, plot=plot)


def _json_text(findings: "Findings") -> Iterator[str]:
    """Yield some rows at a time: a year's rows as one string would take gigabytes."""
    from zcap._api.analysis import summary

    yield json.dumps(summary(findings), indent=2, allow_nan=False).removesuffix("\n}")
    yield ',\n  "rows": ['
    yield from findings.rows.json_text()
    yield "\n  ]\n}\n"
