"""`zcap compare`."""

from pathlib import Path
from typing import Any

import click

from zcap._api.comparing import compare_cases
from zcap._cli.lists import expand
from zcap._cli.output import Result, chart_sets, emit, format_option, output_option, plot_option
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
from zcap._reports.comparison import comparison_document
from zcap._reports.document import Table


@click.command(cls=GroupedHelp, params=plan_options(repeatable=True))
@file_argument
@click.option(
    "--vs",
    multiple=True,
    metavar="OPTION=VALUE,...",
    help="Add a case: the first, with these changes.",
)
@details_option
@format_option
@output_option
@plot_option
def command(
    file: Path | None,
    vs: tuple[str, ...],
    details: bool,
    format_name: str | None,
    output: Path | None,
    plot: Path | None,
    **options: Any,
) -> None:
    """Set what-ifs side by side, and say which costs least.

    Give any option of `zcap plan` several values, or add cases with --vs. In a site FILE, a change
    applies to each workload or machine that takes it, and brings along what it implies.

    \b
    Examples:
      zcap compare --workload tls --rate 15k --key-bits 2048,4096
      zcap compare --workload tls --rate 15k --card-mode accelerator,coprocessor
      zcap compare --workload tls --rate 15k --vs fips=on --plot fips.png
      zcap compare --workload tls --rate 15k --vs protocol=1.3,machine=z17
      zcap compare examples/payments.toml --vs protocol=1.3 --vs key_bits=4096
    """
    refuse_workload_as_file(file)
    given, others = expand(options), [_changes(text) for text in vs]
    with progress("Sizing"):
        comparison = compare_cases(file or given.pop("workload", None), given, others)

    def write_workbook(path: Path) -> None:
        from zcap._reports.workbook.documents import write_comparison

        write_comparison(result.document(), result.table(), path)

    result = Result(
        document=lambda: comparison_document(comparison, details),
        data=comparison.to_dict,
        table=lambda: Table.from_records(comparison.records()),
        writers={".xlsx": write_workbook},
        charts=lambda: chart_sets().of_comparison(comparison),
        notes=input_warnings(case.plan for case in comparison.cases if case.plan),
    )
    emit(result, format_name, output, plot=plot)


def _changes(text: str) -> dict[str, str]:
    pairs = [part.partition("=") for part in text.split(",")]
    if not all(name.strip() and value.strip() for name, _, value in pairs):
        raise InputError(f"--vs {text} is not a list of changes; write like fips=on,machine=z17.")
    names = [name.strip(" -").replace("-", "_") for name, _, _ in pairs]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"--vs {text} gives {twice} twice; write a --vs for each case.")
    return {name: value.strip() for name, (_, _, value) in zip(names, pairs, strict=True)}
