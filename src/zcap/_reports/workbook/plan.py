"""A plan's workbook: the order, its inputs to change, and the formulas that follow them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from zcap import __version__
from zcap._catalog.machines import ratings
from zcap._inputs.machine_options import CARD_COUNT, CARD_COUNT_OPTIONS
from zcap._reports import answer
from zcap._reports.document import Block, Bullets, Heading, Table
from zcap._reports.plan import plan_document
from zcap._reports.workbook import formula as f
from zcap._reports.workbook.documents import write_document
from zcap._reports.workbook.entries import (
    Entry,
    Field,
    advice_on,
    between,
    entry,
    entry_row,
    option_field,
    option_rule,
    write_remark,
)
from zcap._reports.workbook.plan_sums import NAMES_OF_TODAY, size_machine
from zcap._reports.workbook.results import DETAILS, NEED, Sized, write_rows, write_verdicts
from zcap._reports.workbook.sheet import BOLD, WHOLE, Sheet, new_book, span
from zcap._reports.workbook.sums import Sums
from zcap._results.open_plan import OpenMachine
from zcap._results.plan import Plan
from zcap._words import counted, plural

Entries = dict[str, Entry]
_RULES = ("target_utilization", "cp_target", "spares", "card_rule")
_OF_A_WORKLOAD = {
    "rate": "Peak units a second",
    "bytes_per_sec": "Traffic, bytes a second",
    "resumption": "Share that resumes",
    "concurrency": "Concurrent tasks",
    "app_cpu_us": "Application's microseconds for each unit",
}
_WHAT_IF = (
    "You have changed the inputs, and the figures below follow them. The Report sheet has the "
    "order at the first inputs; run zcap plan for one at these."
)
_FIXED = "FIXED: this sheet is the plan as zcap wrote it, and does not follow the inputs."
_CHART_ROWS = 15


def write_plan(plan: Plan, path: Path) -> None:
    """Write a plan, of one workload or a site, with today's need as formulas."""
    machines, is_site = list(map(OpenMachine, plan.machines)), plan.file is not None
    several = len(machines) > 1
    with new_book(path) as book:
        front = Sheet(book, "Plan", [38, *[14] * max(5, len(machines) + 1), 46])
        write_document(book, "Report", plan_document(plan, detailed=True), _FIXED)
        subject = plan.subject if is_site else machines[0].workloads[0].label
        front.title(f"Plan for {subject}" + f" on a {plan.orders[0].machine}" * (not is_site))
        warnings = f" and {counted(len(plan.warnings), 'warning')}" * bool(plan.warnings)
        front.text(
            f"Written by zcap {__version__}. This is not IBM's own sizing. The Report sheet has "
            f"the assumptions{warnings}."
        )
        start = front.row
        front.row += 4 + len(plan.orders) + several + len(NEED) + (not is_site) + len(machines)
        entries = _write_inputs(front, machines, is_site)

        sums = [
            Sums(book, f"_{n}" * (n > 1), [m.label(at) for x in m.intervals[:2] for at in x])
            for n, m in enumerate(machines, start=1)
        ]
        sizes = Sheet(book, "Sizes", [14] * 6, working=True)
        sizes.title("How busy each size would be, by IBM's LSPR ratings")
        sized = [
            size_machine(own, sizes, machine, *made)
            for own, machine, made in zip(sums, machines, entries, strict=True)
        ]
        for own, machine in zip(sums, machines, strict=True):
            _write_charts(front, own, machine, several)
        front.heading("How it would run")
        write_rows(front, DETAILS, sized, is_site)

        front.row = start
        _write_order(front, sums[0], plan, sized)
        whose = machines[0].name if len(plan.orders) > len(machines) == 1 else "the work"
        front.heading(f"What {whose} needs at the inputs below, with no growth and no failure")
        write_rows(front, NEED, sized, is_site)
        if not is_site:
            _write_features(front, sums[0], plan, sized[0])
        write_verdicts(front, sized, is_site)
        write_document(book, "Sources", _sources(machines), _FIXED)


def _write_inputs(
    sheet: Sheet, machines: Sequence[OpenMachine], is_site: bool
) -> list[tuple[Entries, list[Entries]]]:
    """Write the entries of each machine and its workloads. A rule that all share gets one cell."""
    named: set[str] = set()

    def name(made: Entries, number: int) -> Entries:
        for option, one in made.items():
            for suffix in [""] * (option not in named) + [f"_{number}"] * is_site:
                sheet.book.name(f"in_{option}{suffix}", one.cell)
        named.update(made)
        return made

    sheet.heading("Inputs: change the yellow cells")
    live = [(n, each) for n, m in enumerate(machines) for each in m.workloads if each.inputs]
    options = [option for option in _OF_A_WORKLOAD if any(option in x.inputs for _, x in live)]
    sheet.titles(["Workload", *(_OF_A_WORKLOAD[option] for option in options)])
    rows: list[list[Entries]] = [[] for _ in machines]
    for number, (at, workload) in enumerate(live, start=1):
        fields = {n: (value, option_rule(n)) for n, value in workload.inputs.items()}
        row, made = sheet.row, entry_row(sheet, ["", *options], fields)
        sheet.put(row, 0, workload.label, {"text_wrap": True})
        write_remark(sheet, row, len(options) + 1, advice_on(list(made.values())), " ")
        rows[at].append(name(made, number))
    if any(machine.intervals[0] for machine in machines):
        sheet.text("Where load varies over time, a new peak scales its whole series.")
    if any(workload.existing for machine in machines for workload in machine.plan.workloads):
        sheet.text("Today's load holds the work that runs today, so only a change to that counts.")
    sheet.row += 1
    alike = [n for n in _RULES if len({getattr(m.options, n) for m in machines}) == 1]
    shared = {n: entry(sheet, option_field(n, getattr(machines[0].options, n))) for n in alike}
    own = []
    for number, machine in enumerate(machines, start=1):
        if len(machines) > 1:
            sheet.text(machine.name, BOLD)
        made = {n: entry(sheet, x) for n, x in _fields(machine).items() if n not in shared}
        own.append(name(shared | made, number))
    return list(zip(own, rows, strict=True))


def _fields(machine: OpenMachine) -> dict[str, Field]:
    options, engine = machine.options, machine.main_engine
    today = [NAMES_OF_TODAY[e] for e in machine.engines if e in NAMES_OF_TODAY]
    today = [name for name in today if options.facts.rated or name != "current_msu"]
    fields = {name: option_field(name, getattr(options, name)) for name in (*_RULES, *today)}
    most = ratings(options.machine, options.capacity, engine).most
    rule = between(1, most, f"a whole number from 1 to {most}, or nothing", WHOLE, True, [""])
    fields["cps"] = Field(f"{plural(engine)} that it has", options.cps, rule, "Empty: not known.")
    # Which modes have cards decides the routing, so a count can neither become 0 nor leave it.
    advice = "a whole number from 1 to 10,000; run zcap again for none"
    for mode, count in machine.cards_given.items():
        if count:
            rule = between(1, CARD_COUNT.most, advice, WHOLE, True)
            fields[CARD_COUNT_OPTIONS[mode]] = Field(f"{plural(mode)} that it has", count, rule)
    return fields


def _write_order(sheet: Sheet, sums: Sheet, plan: Plan, sized: Sequence[Sized]) -> None:
    """Show the order in words for as long as the inputs are those that it is for."""
    sheet.heading("The order" + ", through growth and any one failure" * (plan.file is not None))
    sums.heading("Sentences for the first sheet")
    unchanged = f.and_(*(one.figures["unchanged"] for one in sized))
    for at, order in enumerate(plan.orders):
        said = [f"{order.cpc}:"] * (len(plan.orders) > 1) + [answer.decision(plan, order)]
        said += filter(None, [answer.timing(plan, order)] * order.feasible)
        text = sums.text(" ".join(said), {})
        sheet.text(f.if_(unchanged, text, " " if at else _WHAT_IF), {})


def _write_features(sheet: Sheet, sums: Sheet, plan: Plan, one: Sized) -> None:
    figures, starts = one.figures, CARD_COUNT_OPTIONS.values()
    counts = [figures[n] for n in figures if n.endswith(("_total", "_required", "_add"))]
    same = f.and_(True, *(count.equals(count.value) for count in counts))
    more = f.plus(figures.get(f"{x}_add", 0) for x in starts)
    live = f.joined("Adapters to add: ", more, ". zcap plan lays them out in features.")
    text = f.if_(more > 0, live, "None")
    if plan.features:
        text = f.if_(same, sums.text(answer.features_text(plan.features), {}), text)
    (start,) = sheet.cells(["Features to buy"], [{}])
    cell = sheet.across(start.row, 1, f.if_(one.valid, text, f.NOT_AVAILABLE), {})
    sheet.book.name("out_features", cell)


def _write_charts(sheet: Sheet, sums: Sums, machine: OpenMachine, named: bool) -> None:
    """Chart the busiest day, for each kind of hardware whose load varies."""
    day = machine.intervals[0]
    charts = {
        title: varying
        for title, curves in sums.curves.items()
        if (varying := {label: x for label, x in curves.items() if len(x) > 1})
    }
    if charts:
        date = machine.label(day[0])[:-5].strip()
        sheet.heading(f"{machine.name}: " * named + "The busiest day" + f", {date}" * bool(date))
        clock = sums.day.add("Time of day", [machine.label(n)[-5:] for n in day])
    for at, (title, curves) in enumerate(charts.items()):
        chart = sheet.book.workbook.add_chart({"type": "line"})
        for (label, cells), color in zip(
            curves.items(), ("#1F3864", "#E69F00", "#009E73"), strict=False
        ):
            line = {"color": color, "width": 2}
            values = {"categories": span(clock).text, "values": span(cells[: len(day)]).text}  # type: ignore[arg-type]
            chart.add_series({"name": label, "line": line, **values})
        chart.set_title({"name": title, "name_font": {"size": 11}})
        chart.set_x_axis(
            {"interval_unit": max(len(day) // 6, 1), "interval_tick": max(len(day) // 6, 1)}
        )
        chart.set_y_axis(
            {
                "min": 0,
                "num_format": "General",
                "major_gridlines": {"visible": True, "line": {"color": "#E0E0E0"}},
            }
        )
        chart.set_legend({"position": "bottom"})
        chart.set_size({"width": 435, "height": 20 * _CHART_ROWS - 10})
        row = sheet.row + at // 2 * _CHART_ROWS
        sheet.worksheet.insert_chart(row, 0, chart, {"x_offset": at % 2 * 445, "y_offset": 5})
    sheet.row += -(-len(charts) // 2) * _CHART_ROWS


def _sources(machines: Sequence[OpenMachine]) -> list[Block]:
    columns: Mapping[str, Any] = {"Step": "step", "Sum": "sum", "Result": "value", "Unit": "unit"}
    columns = {**columns, "Basis": "basis", "Source, section and row": "source"}
    blocks: list[Block] = []
    for machine in machines:
        for name, steps in machine.derivations.items():
            rows = [[step[key] for key in columns.values()] for step in steps]
            blocks += [Heading(f"Where the costs of {name} come from"), Table(list(columns), rows)]
    cited = {key: text for machine in machines for key, text in machine.citations.items()}
    texts = [key if key == text else f"{key}: {text}" for key, text in cited.items()]
    return [*blocks, Heading("Sources"), Bullets(texts)]
