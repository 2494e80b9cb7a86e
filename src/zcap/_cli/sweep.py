"""`zcap sweep`."""

from pathlib import Path
from typing import Any

import click

from zcap._cli.lists import expand
from zcap._cli.output import Result, chart_sets, emit, format_option, output_option, plot_option
from zcap._cli.plan_options import GroupedHelp, plan_options
from zcap._cli.progress import progress


@click.command(cls=GroupedHelp, params=plan_options(repeatable=True))
@format_option
@output_option
@plot_option
def command(
    format_name: str | None, output: Path | None, plot: Path | None, **options: Any
) -> None:
    """Size every combination of options, one a row.

    Any option of `zcap plan` takes a list (2048,4096) or a range (FIRST:LAST:STEP), or can be
    repeated. A combination that is refused gets its reason in its row. The limit is 2,000,000 rows.

    \b
    Examples:
      zcap sweep --workload tls --rate 5k:50k:5k --key-bits 2048,4096
      zcap sweep --workload tls --rate 15k --no-fips --fips --protocol 1.2,1.3
      zcap sweep --workload mq-ams --rate 1k:9k:1k --output grid.csv
      zcap sweep --workload tls --rate 1k:50k:500 --protocol 1.2,1.3 --plot a.png
    """
    from zcap._api.sweeping import sweep_options
    from zcap._reports.sweep import sweep_document, sweep_json, sweep_table

    with progress("Sizing"):
        frame = sweep_options(expand(options))
    table = sweep_table(frame)
    result = Result(
        document=lambda: sweep_document(frame),
        json_text=lambda: sweep_json(table),
        table=lambda: table,
        charts=lambda: chart_sets().of_sweep(frame),
    )
    emit(result, format_name, output, plot=plot)
    raise click.exceptions.Exit(1 if frame["refused"].notna().all() else 0)
