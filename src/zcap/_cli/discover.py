"""`zcap discover`."""

from collections.abc import Sequence
from pathlib import Path

import click

from zcap._cli.output import Result, emit, encoding_option, file_option, format_option, note
from zcap._cli.progress import progress
from zcap._errors import InputError
from zcap._files import was_read


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option(
    "--window",
    default="60s",
    show_default=True,
    metavar="TIME",
    help="The span over which a log's peak is taken.",
)
@click.option(
    "--requests-per-connection",
    type=float,
    metavar="N",
    help="The mean, for a log that cannot tell connections apart.",
)
@encoding_option
@format_option
@file_option("--output", "Write to FILE; with .toml, write the site file.")
@click.option("--force", is_flag=True, help="Replace a site file that someone has edited.")
def command(
    files: Sequence[str],
    window: str,
    requests_per_connection: float | None,
    encoding: str | None,
    format_name: str | None,
    output: Path | None,
    force: bool,
) -> None:
    """Make a site file from SMF records, RMF reports and logs.

    \b
    Each FILE (or - for standard input) is known by its content, even in gzip:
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
        notes=[warning.message for warning in site.warnings],
    )
    if site_file:
        if was_read(site_file):
            raise InputError(f"--output {site_file} is also an input file; choose another name.")
        found.save(site_file, force)
        note(f"Wrote {site_file}")
    emit(result, format_name, None if site_file else output)
