"""`zcap discover`."""

from pathlib import Path
from typing import Annotated

import typer

from zcap._cli.output import EncodingOption, FormatOption, Result, emit, note
from zcap._cli.progress import progress
from zcap._errors import InputError
from zcap._files import was_read


def command(
    context: typer.Context,
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE", help="Dumps, reports or logs; - is standard input."),
    ],
    window: Annotated[
        str,
        typer.Option("--window", metavar="TIME", help="The span over which a log's peak is taken."),
    ] = "60s",
    requests_per_connection: Annotated[
        float | None,
        typer.Option(
            "--requests-per-connection",
            metavar="N",
            help="The mean, for a log that cannot tell connections apart.",
        ),
    ] = None,
    encoding: EncodingOption = None,
    format_name: FormatOption = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", metavar="FILE", help="Write to FILE; with .toml, write the site file."
        ),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace a site file that someone has edited.")
    ] = False,
) -> None:
    """Make a site file from SMF records, RMF reports and logs.

    \b
    Each FILE is recognised by its content, and may be packed with gzip:
      - an SMF dump, sent in binary with its RDWs: zERT (119-11 and 119-12),
        MQ channel accounting (116-10) and RMF (70-1 and 70-2)
      - the logs of HAProxy, nginx and Apache, set up as docs/records.md shows
      - D M=CPU, D M=CORE, and RMF's CPU Activity and Partition Data reports
      - /proc/sysinfo, lscpu, lszcrypt or zcap collect inventory
      - any report of card load that zcap analyze reads

    The site file gives each value's origin, and marks what is assumed. The load over time goes
    into a table beside it: site.toml has site-load.csv.

    \b
    Examples:
      zcap discover examples/discover/smf.dump --output site.toml
      zcap discover examples/discover/haproxy.log --window 10s
      zcap discover examples/rmf-report.txt --format json
    """
    from zcap._api.discovery import Discovery, find_site
    from zcap._reports.discovery import discovery_document
    from zcap._reports.document import Table

    with progress("Reading", files) as advance:
        site = find_site(files, window, encoding, advance, requests_per_connection)
    found = Discovery(site, files)
    site_file = str(output) if output and output.suffix.lower() == ".toml" else None

    def table() -> Table:
        rows = (*found.workloads, *found.plain_channels)
        return Table.from_records(row | {"assumed": " ".join(row["assumed"])} for row in rows)

    result = Result(
        document=lambda: discovery_document(site, site_file),
        data=found.to_dict,
        table=table,
        writers={".toml": found.save},  # only so that an unknown extension's error lists it
        context=context,
    )
    chosen = (format_name or "").lower()
    if site_file:
        if was_read(site_file):
            raise InputError(f"--output {site_file} is also an input file; choose another name.")
        found.save(site_file, force)
        note(f"Wrote {site_file}")
    emit(result, format_name, None if site_file else output)
    if chosen == "csv" or (not chosen and output and output.suffix.lower() in (".csv", ".xlsx")):
        # Rows alone have no place for what was left out of them.
        for warning in site.warnings:
            note(f"zcap: {warning.message}")
