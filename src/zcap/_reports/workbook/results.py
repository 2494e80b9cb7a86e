"""The results on the Plan sheet: the order, and how the hardware would run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from zcap._catalog.machines import ENGINES
from zcap._models.estimate import BASES
from zcap._operations import CARD_MODES
from zcap._planning.hardware import CARD_COUNT_OPTIONS
from zcap._planning.result import Plan
from zcap._planning.site.result import SitePlan
from zcap._reports.workbook import as_written
from zcap._reports.workbook import formula as f
from zcap._reports.workbook.demand import NONE, Figures
from zcap._reports.workbook.entries import GENERAL, redden
from zcap._reports.workbook.formula import Formula
from zcap._reports.workbook.inputs import Machine
from zcap._reports.workbook.processors import NO_MODEL
from zcap._reports.workbook.sheet import (
    BOLD,
    DECIMAL,
    PERCENT,
    RIGHT,
    SIGNED,
    TENTHS,
    WHOLE,
    Cell,
    Sheet,
    Style,
)
from zcap._reports.workbook.sums import modes_used
from zcap._words import NOUNS, plural

_ORDER: dict[str, tuple[str, Style]] = {
    "total": ("Total", {**WHOLE, **BOLD}),
    "required": ("Required", WHOLE),
    "spare": ("Spare", WHOLE),
    "busy": ("Busy", DECIMAL),
    "low": ("Busy, low", DECIMAL),
    "high": ("Busy, high", DECIMAL),
    "total_high": ("Total if high", WHOLE),
    "basis": ("Basis", GENERAL),
}
_MODEL: dict[str, tuple[str, Style]] = {
    "model": ("Smallest model", {**GENERAL, **BOLD}),
    "msu_added": ("MSU added", {**SIGNED, **BOLD}),
    "msu_added_low": ("MSU added,\nlow", SIGNED),
    "msu_added_high": ("MSU added,\nhigh", SIGNED),
    "msu_used": ("MSU in use, with today's", WHOLE),
    "msu_rated": ("MSU rating of the model", WHOLE),
}
_LAID_OUT = ("total", "required", "judged")  # the counts that decide the features
_WITH_BASELINE: dict[str, tuple[str, Style]] = {
    "installed": ("Installed", WHOLE),
    "switched": ("Switch idle", WHOLE),
    "add": ("Add", {**WHOLE, **BOLD}),
}


@dataclass(frozen=True)
class Sized:
    """A machine with the figures of its sums, which a wrong entry turns into errors."""

    machine: Machine
    figures: Figures

    def __getitem__(self, name: str) -> Formula:
        return f.if_(self.figures["valid"], self.figures.get(name, NONE), f.NOT_AVAILABLE)


def order_columns(machines: Sequence[Machine]) -> dict[str, tuple[str, Style]]:
    today = any(machine.sizing.today.baseline for machine in machines)
    return _ORDER | (_WITH_BASELINE if today else {})


def _kinds(machines: Sequence[Machine], every_mode: bool) -> list[str]:
    engines = [e for e in ENGINES if any(e in machine.sizing.processors for machine in machines)]
    return [*engines, *(CARD_MODES if every_mode else modes_used(machines[0]))]


def order_height(machines: Sequence[Machine], plan: Plan | SitePlan) -> int:
    """Return the rows to keep free for `write_order`."""
    several = len(machines) > 1
    fixed = len(as_written.order_texts(plan))
    to_sign = (fixed and 2 + fixed) + isinstance(plan, Plan)
    rated = sum(machine.sizing.cp.ratings.msu is not None for machine in machines)
    models = rated and 1 + rated + several
    goals = sum(map(bool, as_written.goal_texts(machines)))
    each = sum(len(_kinds([machine], False)) for machine in machines) * several
    return to_sign + models + goals + 5 + len(_kinds(machines, True)) + each + len(machines)


def write_order(sheet: Sheet, sized: Sequence[Sized], plan: Plan | SitePlan) -> None:
    """Lead with the model, the MSU added and the features. The counts behind them follow."""
    if isinstance(plan, SitePlan):
        sheet.heading("Order, through growth and failures")
        as_written.write_order_texts(sheet, plan, f.and_(*(one["unchanged"] for one in sized)))
        with_standby = len(plan.machines) == 1 < len(plan.orders)
        whose = f" {plan.machines[0].name}" if with_standby else " the work"
        sheet.heading(f"What{whose} needs at the rates below, with no growth and no failure")
        _write_models(sheet, sized, True)
    else:
        sheet.heading("Order")
        (one,) = sized
        if as_written.order_texts(plan):
            as_written.write_order_texts(sheet, plan, one["unchanged"])
            sheet.heading("The least that meets the target, at the inputs below")
        _write_models(sheet, sized, False)
        names = [f"{mode}_{name}" for mode in modes_used(one.machine) for name in _LAID_OUT]
        counts = (one.figures[name] for name in names)
        same = f.and_(one["valid"], *(count.equals(count.value) for count in counts))
        sheet.book.name("out_features", as_written.write_features(sheet, plan, same))
    texts = as_written.goal_texts([one.machine for one in sized])
    for one, text in zip(sized, texts, strict=True):
        if text:
            as_written.write_goal(sheet, text, one["unchanged"])
    sheet.row += 1
    _write_counts(sheet, sized, isinstance(plan, SitePlan))


def _write_models(sheet: Sheet, sized: Sequence[Sized], is_site: bool) -> None:
    """Write the model and the MSU of each machine that has CPs."""
    rated = {n: one for n, one in enumerate(sized, start=1) if "cp_model" in one.figures}
    if not rated:
        return
    sheet.titles(["", *(title for title, _ in _MODEL.values())])
    styles = [{"text_wrap": True}, *({**RIGHT, **style} for _, style in _MODEL.values())]
    rows = []
    for number, one in rated.items():
        label = one.machine.name or one.machine.sizing.hardware.machine
        _, *cells = sheet.cells([label, *(one[f"cp_{name}"] for name in _MODEL)], styles)
        rows.append(dict(zip(_MODEL, cells, strict=True)))
        for name, cell in rows[-1].items():
            _name_figure(sheet, name, cell, number, len(sized), is_site)
    if len(sized) > 1:
        summed = [name for name in _MODEL if name.startswith("msu_added")]
        totals = [f.plus(row[name] for row in rows) for name in summed]
        bold = [{**style, **BOLD} for style in styles[: 2 + len(summed)]]
        cells = sheet.cells(["All machines", None, *totals], bold)[2:]
        for name, cell in zip(summed, cells, strict=True):
            sheet.book.name(f"out_{name}", cell)


def _write_counts(sheet: Sheet, sized: Sequence[Sized], is_site: bool) -> None:
    machines = [one.machine for one in sized]
    columns, several = order_columns(machines), len(sized) > 1
    sheet.titles(["How many", *(title for title, _ in columns.values())])

    def row(label: str, contents: Mapping[str, Formula], style: Style) -> dict[str, Cell]:
        styles = [{**RIGHT, **own, **style} for _, own in columns.values()]
        _, *cells = sheet.cells(
            [label, *contents.values()], [{**style, "text_wrap": True}, *styles]
        )
        return dict(zip(columns, cells, strict=True))

    def of_machine(one: Sized, kind: str) -> dict[str, Formula]:
        unused = Sized(one.machine, one.figures | _unused(one.machine, kind))
        source = one if f"{kind}_total" in one.figures else unused
        return {name: source[f"{kind}_{name}"] for name in columns}

    rows: dict[str, list[dict[str, Cell]]] = {}
    for number, one in enumerate(sized if several else (), start=1):
        kinds = _kinds([one.machine], False)
        for kind in kinds:
            cells = row(f"{one.machine.name}: {NOUNS[kind]}s", of_machine(one, kind), {})
            rows.setdefault(kind, []).append(cells)
            _name(sheet, kind, kind == kinds[0], cells, [f"_{number}"])
    kinds = _kinds(machines, True)
    for kind in kinds:
        if several:
            cells = row(f"All {NOUNS[kind]}s", _totals(kind, rows.get(kind, []), columns), BOLD)
        else:
            cells = row(plural(kind), of_machine(sized[0], kind), {})
        _name(sheet, kind, kind == kinds[0], cells, ["", *["_1"] * (is_site and not several)])
    today = ", with today's peak on the cards" * ("add" in columns)
    sheet.text(
        f"Busy is how many processors or cards the work would fill{today}, with its range. "
        "Required allows for the target, and for today's MSU. A card is one Crypto Express "
        "adapter. MSU are the unit of capacity by which software is priced."
    )
    for number, one in enumerate(sized, start=1):
        wrong = "WRONG ENTRY: see the red remark among the inputs."
        verdict = f.if_error(one["status"], wrong)
        if one.machine.name:
            (start,) = sheet.cells([one.machine.name], [{"text_wrap": True}])
            cell = sheet.across(start.row, 1, verdict, {})
        else:
            cell = sheet.text(verdict, {})
        redden(sheet, cell, "WRONG", "CANNOT", "CHECK")
        _name_figure(sheet, "status", cell, number, len(sized), is_site)


def _unused(machine: Machine, mode: str) -> Figures:
    names = ["total", "required", "spare", "busy", "total_high"]
    names += _WITH_BASELINE if machine.sizing.today.baseline else ()
    return {f"{mode}_{name}": f.of(0) for name in names}


def _totals(
    kind: str, rows: Sequence[Mapping[str, Cell]], columns: Mapping[str, object]
) -> dict[str, Formula]:
    def total(name: str) -> Formula:
        cells = [row[name] for row in rows]
        if name == "basis":
            cases = [(f.or_(*(c.equals(b) for c in cells)), b) for b in reversed(BASES)]
            return f.first_of(cases if cells else [], NONE)
        # A figure that one machine lacks has no total.
        lacking = NO_MODEL if kind not in CARD_MODES and name.startswith(("total", "req")) else NONE
        missing = f.or_(*(cell.equals(lacking) for cell in cells))
        return f.if_(missing, lacking, f.plus(cells)) if cells else f.of(0)

    return {name: total(name) for name in columns}


def _name(
    sheet: Sheet, kind: str, main: bool, cells: Mapping[str, Cell], suffixes: Sequence[str]
) -> None:
    """Name a row of the order. As in JSON, `cp` is the main kind of processor."""
    if kind in CARD_MODES:
        starts, names = [CARD_COUNT_OPTIONS[kind]], {"total": "total", "load": "busy", "add": "add"}
    else:
        starts, names = list({"cp" if main else kind, kind}), {n: n for n in ("busy", "required")}
    for start in sorted(starts):
        for name, column in names.items():
            for suffix in suffixes if column in cells else ():
                sheet.book.name(f"out_{start}_{name}{suffix}", cells[column])


def _name_figure(
    sheet: Sheet, name: str, cell: Cell, number: int, machines: int, is_site: bool
) -> None:
    for suffix in [""] * (machines == 1) + [f"_{number}"] * is_site:
        sheet.book.name(f"out_{name}{suffix}", cell)


def write_details(sheet: Sheet, sized: Sequence[Sized], is_site: bool) -> None:
    for number, one in enumerate(sized, start=1):
        sheet.heading(one.machine.titled("How it would run"))
        for name, cell in _details(sheet, one).items():
            _name_figure(sheet, name, cell, number, len(sized), is_site)


def _details(sheet: Sheet, one: Sized) -> dict[str, Cell]:
    named: dict[str, Cell] = {}
    kinds = _kinds([one.machine], False)
    titles = ["", "Number judged", "Share busy"]
    if modes_used(one.machine):
        titles += ["Needed by throughput", "Needed by RMF", "RMF ME, %", "RMF CRT, %", "RMF sum, %"]
        titles += ["RMF shows, %"]
    sheet.titles(titles)
    for kind in kinds:
        contents = [plural(kind), one[f"{kind}_judged"], one[f"{kind}_utilization"]]
        styles = [GENERAL, WHOLE, PERCENT]
        if kind in CARD_MODES:
            names = ("by_throughput", "by_rmf", "me_pct", "crt_pct", "sum_pct")
            contents += [one[f"{kind}_{name}"] for name in names]
            styles += [WHOLE, WHOLE, TENTHS, TENTHS, TENTHS]
        cells = sheet.cells(contents, [GENERAL, *({**RIGHT, **style} for style in styles[1:])])
        if kind in CARD_MODES:
            uncapped = cells[-1]
            capped = f.if_(uncapped.equals(NONE), NONE, f.min_(uncapped, 100))
            sheet.put(uncapped.row, len(cells), capped, {**RIGHT, **TENTHS})
        if kind == "accelerator":
            named |= dict(zip(("me_pct", "crt_pct", "sum_pct"), cells[-3:], strict=True))
    remark = (
        "The number judged is the one among the inputs, or else what is required, with no spare."
    )
    if modes_used(one.machine):
        remark += (
            " A card's share busy is of its measured throughput. The RMF figures estimate UTIL% "
            "for each card, ME for public-key and CRT for private-key work; RMF's timers "
            "overlap, so they read higher."
        )
    sheet.text(remark)
    sheet.row += 1
    why = f.joined("At 100%, whatever the target: ", one["bottleneck"], " run out first.")
    if "rerouted" in one.figures:
        offline = f.if_(one["rerouted"], " That is with the accelerators offline.", "")
        why = f.joined(why, offline)
    loads = [load for _, load, _ in one.machine.loads]
    unit = loads[0].workload.unit if len(loads) == 1 else "unit"
    label = f"Most {unit}s a second" + ", in this mix" * (len(loads) > 1)
    named["max_rate"] = sheet.line(label, one["max_rate"], WHOLE, why)
    growth = "The same limit, as a multiple of all the rates among the inputs."
    named["headroom"] = sheet.line("Times these rates", one["headroom"], DECIMAL, growth)
    return named
