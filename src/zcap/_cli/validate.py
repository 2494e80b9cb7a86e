"""`zcap validate`."""

import typer

from zcap._cli.output import FormatOption, OutputOption, Result, emit
from zcap._reports.document import Table
from zcap._reports.validation import validation_document
from zcap._validation import all_checks


def command(
    context: typer.Context, format_name: FormatOption = None, output: OutputOption = None
) -> None:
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
        context=context,
    )
    emit(result, format_name, output)
    raise typer.Exit(0 if passed else 1)
