"""`zcap plan`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from zcap._api.context import Files
from zcap._api.planning import example_site, open_site
from zcap._cli.output import (
    Result,
    chart_sets,
    emit,
    format_option,
    note,
    output_option,
    plot_option,
)
from zcap._cli.plan_options import (
    GroupedHelp,
    details_option,
    file_argument,
    input_warnings,
    plan_options,
    refuse_workload_as_file,
)
from zcap._cli.progress import progress
from zcap._errors import InputError
from zcap._files import replacing
from zcap._reports.document import Table
from zcap._reports.plan import plan_document
from zcap._results.plan import Plan
from zcap._results.tables import TABLES, records_of, row_of

if TYPE_CHECKING:
    from zcap._reports.page.blocks import Page


@click.command(cls=GroupedHelp, params=plan_options())
@file_argument
@details_option
@click.option("--explain", is_flag=True, help="Show each sum with its source row.")
@click.option("--example", is_flag=True, help="Write a commented site file to start from.")
@click.option("--force", is_flag=True, help="Replace a site file that someone has edited.")
@format_option
@output_option
@plot_option
def command(
    file: Path | None,
    details: bool,
    explain: bool,
    example: bool,
    force: bool,
    format_name: str | None,
    output: Path | None,
    plot: Path | None,
    **options: Any,
) -> None:
    """What to order for a workload or a site, by when, and what it does to the bill.

    FILE is a site: many workloads, as TOML, CSV or xlsx. Each option is then a change to the whole
    site. --output also writes a working spreadsheet (.xlsx) or a printable page (.html). The exit
    status is 1 if the plan cannot be met.

    \b
    Examples:
      zcap plan --workload tls --rate 15000
      zcap plan --workload tls --rate 54M/h --protocol 1.3 --growth 20%
      zcap plan --workload tls --rate examples/load.csv#connections --machine z16
      zcap plan --workload mq-channel --rate 20k --message-size 32K
      zcap plan --workload mq-ams --rate 5000 --policy privacy --key-bits 4096
      zcap plan --workload dataset --bytes-per-sec 20TB/8h --hours 22:00-06:00
      zcap plan --workload operation --operation pin-translate --rate 30k
      zcap plan --example --output site.toml
      zcap plan site.toml --protocol 1.3 --output plan.html
    """
    refuse_workload_as_file(file)
    options["baseline"] = options["baseline"] or None
    if example:
        if file or plot or any(value is not None for value in options.values()):
            raise InputError("--example takes only --output; edit the file that it writes.")
        _write_example(output, force)
        return
    with progress("Sizing"):
        plan = Plan(open_site(file or options.pop("workload"), options, Files()))
    result = Result(
        document=lambda: plan_document(plan, details, explain),
        data=lambda: plan.to_dict(explain=explain),
        table=lambda: _table(plan),
        writers={".xlsx": lambda path: _write_workbook(plan, path)},
        charts=lambda: chart_sets().of_plan(plan),
        page=lambda: _page(plan, details, explain),
        notes=input_warnings([plan]),
    )
    emit(result, format_name, output, plot=plot)
    raise click.exceptions.Exit(0 if plan.feasible else 1)


def _table(plan: Plan) -> Table:
    """Return one workload as one row, or a site's tables together, told apart by a column."""
    if plan.file is None:
        return Table.from_records([row_of(plan)])
    return Table.from_records(
        {"table": name, **row} for name in TABLES for row in records_of(plan, name)
    )


def _page(plan: Plan, details: bool, explain: bool) -> "Page":
    from zcap._reports.page.plan import plan_page

    return plan_page(plan, details, explain)


def _write_workbook(plan: Plan, path: Path) -> None:
    from zcap._reports.workbook.plan import write_plan

    write_plan(plan, path)


def _write_example(output: Path | None, force: bool) -> None:
    from zcap._stamps import refuse_if_edited, stamped

    if output is None:
        print(example_site(), end="")
        return
    if output.suffix.lower() != ".toml":
        raise InputError(f"--output {output} cannot hold the example; use a .toml file.")
    if not force:
        refuse_if_edited(output)
    with replacing(output) as scratch:
        scratch.write_text(stamped(example_site()), encoding="utf-8")
    note(f"Wrote {output}")
