"""`zcap validate`."""

from pathlib import Path

import click

from zcap._cli.output import Result, emit, format_option, output_option
from zcap._reports.document import Table
from zcap._reports.validation import validation_document
from zcap._validation import all_checks


@click.command()
@format_option
@output_option
def command(format_name: str | None, output: Path | None) -> None:
    """Show every published result beside the model's.

    Points that calibrated the model are told from independent checks, and known misses are
    shown. The exit status is 1 if a check that should be met is not.

    \b
    Examples:
      zcap validate
      zcap validate --output validation.csv
    """
    groups = all_checks()
    records = [{"group": title, **c.to_dict()} for title, checks in groups.items() for c in checks]
    passed = all(record["status"] != "FAIL" for record in records)
    result = Result(
        document=lambda: validation_document(groups),
        data=lambda: {"format_version": 1, "passed": passed, "checks": records},
        table=lambda: Table.from_records(records),
    )
    emit(result, format_name, output)
    raise click.exceptions.Exit(0 if passed else 1)
