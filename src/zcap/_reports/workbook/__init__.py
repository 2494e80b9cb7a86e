"""Workbooks whose formulas work on without zcap: a plan, and in `models` the exported models."""

import itertools
from pathlib import Path

from zcap import __version__
from zcap._errors import either
from zcap._planning.open_demand import open_loads
from zcap._planning.result import Plan, routings_of
from zcap._planning.site.result import SitePlan
from zcap._reports.plan import DISCLAIMER, plan_document
from zcap._reports.site import site_document
from zcap._reports.workbook import notes, results, sums
from zcap._reports.workbook.inputs import Machine, write_fixed_inputs, write_inputs
from zcap._reports.workbook.sheet import Sheet, new_book
from zcap._words import counted
from zcap._workloads.workload import Workload


def write_plan(plan: Plan | SitePlan, path: Path) -> None:
    """Write a plan, of one workload or a site, with its sizing step as formulas."""
    machines, is_site = _machines(plan), isinstance(plan, SitePlan)
    document = site_document(plan) if isinstance(plan, SitePlan) else plan_document(plan)
    with new_book(path) as book:
        widths = [36, *[14] * len(results.order_columns(machines))]
        front = Sheet(book, "Plan", widths)
        report = Sheet(book, "Report", notes.report_widths(document))
        names = (f"Sums_{n}" if n > 1 else "Sums" for n in itertools.count(1))
        workings = [[Sheet(book, next(names), sums.WIDTHS) for _ in m.opened] for m in machines]
        sizes = Sheet(book, "Sizes", [14] * 7)
        sources = Sheet(book, "Sources", notes.SOURCE_WIDTHS, wide=True)

        front.title(_title(plan))
        front.text(f"Written by zcap {__version__}. {DISCLAIMER}")
        front.text(_scope(plan))
        top = front.row
        front.row += results.order_height(machines, plan)
        write_inputs(front, machines, is_site)
        sizes.title("Every size of machine, and how busy it would be")
        sizes.text("Ratings are IBM's LSPR figures.")
        sized = [
            results.Sized(machine, sums.machine_sums(sheets, sizes, machine))
            for machine, sheets in zip(machines, workings, strict=True)
        ]
        results.write_details(front, sized, is_site)
        write_fixed_inputs(front, machines, is_site)
        front.row = top
        results.write_order(front, sized, plan)

        notes.write_report(report, document)
        notes.write_sources(sources, machines)


def _machines(plan: Plan | SitePlan) -> list[Machine]:
    if isinstance(plan, SitePlan):
        several = len(plan.machines) > 1
        found = [(m.name * several, m.workloads, m.plan) for m in plan.machines]
        existing = {workload.name for workload in plan.workloads if workload.existing}
    else:
        found, existing = [("", [_workload(plan).title()], plan)], set()
    return [
        Machine(name, names, routings_of(each), open_loads(routings_of(each)), existing & {*names})
        for name, names, each in found
    ]


def _workload(plan: Plan) -> Workload:
    return routings_of(plan).chosen.loads[0].workload


def _title(plan: Plan | SitePlan) -> str:
    if isinstance(plan, SitePlan):
        return plan.title or f"Plan for {Path(plan.file).name}"
    return f"Plan for {_workload(plan).title()} on {plan.inputs['machine']}"


def _scope(plan: Plan | SitePlan) -> str:
    """Say what the order rests on, and what only the Report sheet has."""
    if isinstance(plan, SitePlan):
        start, topics = "Grey cells do not follow the inputs.", ["growth", "failures"]
    else:
        start, topics = _workload(plan).caveat(), ["latency"]
    topics += ["the assumptions", *[counted(len(plan.warnings), "warning")] * bool(plan.warnings)]
    return f"{start} The Report sheet, which is fixed, has {either(topics, 'and')}."
