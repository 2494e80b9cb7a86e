"""`zcap fit`."""

from collections.abc import Sequence
from pathlib import Path

import click

from zcap._cli.output import (
    Result,
    chart_sets,
    emit,
    encoding_option,
    file_option,
    format_option,
    plot_option,
)
from zcap._errors import InputError
from zcap._reports.document import Table


@click.command()
@click.argument("files", nargs=-1, type=Path, metavar="FILE...")
@click.option(
    "--device",
    multiple=True,
    metavar="NAME",
    help="What did the work, where FILE does not say: cpacf, software, or a card such as "
    "cex8a. If repeated, each row takes the first that can do its operation.",
)
@click.option(
    "--machine", metavar="NAME", help="The machine, such as z16, where FILE does not say."
)
@click.option(
    "--cards", metavar="N", help="How many cards shared the work, where FILE does not say."
)
@encoding_option
@format_option
@file_option(
    "--output",
    "PROFILE.json saves a profile for --profile; .csv, .xlsx, .html, .md and .txt save the models.",
)
@plot_option
def command(
    files: Sequence[Path],
    device: Sequence[str],
    machine: str | None,
    cards: str | None,
    encoding: str | None,
    format_name: str | None,
    output: Path | None,
    plot: Path | None,
) -> None:
    """Fit models to your own measurements, beside the published figures.

    Each FILE is a table (CSV or xlsx), the output of openssl speed, or a profile.

    A table needs the columns operation, bytes and ops_per_sec. Rows that differ in device,
    machine, jobs or host are never pooled. A row whose operation is tls-connection or
    mq-ams-message, with cpu_us or cps_busy, records what your own workload costs.

    OpenSSL does not say what did the work: give --device and --machine so that a plan can use
    its figures, and run it with -elapsed if a card is involved.

    \b
    Examples:
      zcap fit measurements.csv --plot fit.png
      zcap fit measurements.csv own-tls.csv --output site.json
      zcap plan --workload tls --rate 15000 --profile site.json
      openssl speed -elapsed -multi 8 rsa2048 > rsa.txt 2>&1
      zcap fit rsa.txt --device cex8a --cards 2 --machine z16
    """
    from zcap._api.fitting import fit_data, fit_records
    from zcap._reports.fitting import fit_document, left_out_lines

    if not files:
        raise InputError("Name a file of measurements, as in `zcap fit measurements.csv`.")
    fit = fit_data(list(files), list(device) or None, machine, cards, encoding)
    result = Result(
        document=lambda: fit_document(fit),
        data=fit.to_dict,
        table=lambda: Table.from_records(fit_records(fit)),
        writers={".json": fit.save},
        charts=lambda: chart_sets().of_fit(fit),
        notes=[
            *(f"Left out: {line}" for line in left_out_lines(fit._reading.left_out)),
            *(warning.message for warning in fit._warnings),
        ],
    )
    # A profile is not for reading, so the report is printed beside it.
    shown = format_name or ("table" if output and output.suffix.lower() == ".json" else None)
    emit(result, shown, output, plot)
