"""`zcap export`."""

from pathlib import Path

import click

from zcap._cli.output import (
    Result,
    emit,
    encoding_option,
    file_option,
    format_option,
    note,
    output_option,
)


@click.command()
@file_option("--profile", "Add your own measurements, from `zcap fit --output`.")
@click.option(
    "--table",
    default="models",
    metavar="NAME",
    help="The table to print or to write as CSV: models (the default), workloads or capacity. "
    "JSON and xlsx hold all three.",
)
@encoding_option
@format_option
@output_option
def command(
    profile: Path | None,
    table: str,
    encoding: str | None,
    format_name: str | None,
    output: Path | None,
) -> None:
    """Write the cost models, for other people's spreadsheets.

    There are three flat tables: single operations; units of TLS, MQ and data set work on each
    machine; and the capacity of each machine model. An .xlsx file also has a calculator that sizes
    them. One formula serves each of the first two; JSON and xlsx carry both.

    \b
    Examples:
      zcap export --output models.xlsx
      zcap export --output models.csv
      zcap export --table workloads --output workloads.csv
      zcap export --profile site.json --format json
    """
    from zcap._api.export import export, table_named
    from zcap._reports.document import Table
    from zcap._reports.export import export_document

    chosen, tables = table_named(table), export(profile=profile, encoding=encoding)

    def write_workbook(path: Path) -> None:
        from zcap._reports.workbook.models import write_models

        write_models(tables, path)

    result = Result(
        document=lambda: export_document(tables, chosen),
        data=tables.to_dict,
        table=lambda: Table.from_records(getattr(tables, chosen)),
        writers={".xlsx": write_workbook},
    )
    emit(result, format_name, output)
    for line in tables.notes:
        note(line)
