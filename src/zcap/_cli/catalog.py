"""`zcap catalog`."""

from pathlib import Path

import click

from zcap._cli import filters
from zcap._cli.output import Result, emit, format_option, output_option
from zcap._reports.document import Table


@click.command()
@filters.with_filters
@click.option(
    "--category",
    metavar="NAME",
    help="cipher, mac, digest, pka, keygen, key-management, pin, fpe, random or pci-hsm.",
)
@click.option("--section", metavar="NUMBER", help="A section of the source, such as 3.3.")
@click.option(
    "--table", metavar="NAME", help="List another table, such as tls, machines or capacity."
)
@format_option
@output_option
def command(
    name: str | None,
    operation: str | None,
    table: str | None,
    format_name: str | None,
    output: Path | None,
    **wanted: str | None,
) -> None:
    """List the published measurements.

    OPERATION is a name, or a pattern with *. The CSV and xlsx forms have one rate a row with its
    source and notes, and `zcap fit` reads them.

    \b
    Examples:
      zcap catalog aes-256-gcm
      zcap catalog "rsa-2048-*" --device accelerator
      zcap catalog --category pin --platform linux --output pin.csv
      zcap catalog --table tls
    """
    from zcap._catalog.tables import table_name, table_records
    from zcap._reports.catalog import catalog_document

    chosen = table_name(table)
    records = table_records(chosen, {"operation": filters.one_operation(name, operation), **wanted})
    result = Result(
        document=lambda: catalog_document(chosen, records),
        data=lambda: {"format_version": 1, "table": chosen, "rows": records},
        table=lambda: Table.from_records(records),
    )
    emit(result, format_name, output)
