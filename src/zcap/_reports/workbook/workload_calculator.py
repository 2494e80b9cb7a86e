"""The part of the exported calculator that sizes workloads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from zcap._catalog.figures import assumed_range
from zcap._catalog.machines import DEFAULT_MACHINE, measured_cps
from zcap._models.estimate import US_PER_S
from zcap._planning.counting import SLACK
from zcap._planning.hardware import CARD_COUNT_OPTIONS, MachineOptions
from zcap._reports.workbook import formula as f
from zcap._reports.workbook.entries import (
    AMOUNT,
    GENERAL,
    Entry,
    Rule,
    between,
    entry,
    guard,
    listed_in,
    one_of,
    redden,
)
from zcap._reports.workbook.formula import Formula
from zcap._reports.workbook.inputs import TARGET_ADVICE, option_rule
from zcap._reports.workbook.processors import NO_MODEL
from zcap._reports.workbook.sheet import (
    BOLD,
    DECIMAL,
    EDITABLE,
    LEFT,
    PERCENT,
    QUIET,
    RIGHT,
    TENTHS,
    WHOLE,
    Cell,
    Sheet,
    Table,
    span,
)
from zcap._results.unit_costs import ENDS, MODES
from zcap._words import plural
from zcap._workloads.mq_figures import RECORD_BYTES
from zcap._workloads.options import LARGEST

Columns = Mapping[str, Formula]
SUMS_WIDTHS = (44, *[13] * 8)
_LINES = 8
_FIRST_SHOWN = [
    ("TLS 1.3 connection, RSA 2048", 2000, None),
    ("TLS send, AES-256-GCM, TLS 1.3", 25_000, 4096),
]
_END_TITLES = dict(zip(ENDS, ("", ", low", ", high"), strict=True))
_BLANK = " "


@dataclass(frozen=True)
class _Line:
    unit: Entry
    rate: Entry
    length: Entry

    @property
    def unused(self) -> Formula:
        return f.and_(self.unit.cell.equals(""), self.rate.cell.equals(""))


def write_workload_calculator(
    sheet: Sheet, sums: Sheet, units: Columns, models: Columns, names: Formula
) -> None:
    sheet.heading("Workloads: pick a machine, and a line for each kind of work on it")
    inputs = _machine_entries(sheet, models)
    sheet.row += 1
    titles = ["Unit of work", "Units a second", "Bytes in a send or message", "Microseconds each"]
    sheet.titles([*titles, "Processors busy", *(f"{plural(mode)} busy" for mode in MODES)])
    sheet.put(sheet.row - 1, 7, "Basis", {**BOLD, "bottom": 1, "indent": 1, "valign": "bottom"})
    shown = [*_FIRST_SHOWN, *[(None, None, None)] * (_LINES - len(_FIRST_SHOWN))]
    lines = [_line(sheet, n, values, names) for n, values in enumerate(shown, start=1)]

    sums.title("Sums behind the calculator's workloads")
    levels = _Levels(sums, inputs, models)
    loads = _line_sums(sheet, sums, lines, inputs["machine"], units, levels)
    sheet.row += 1
    sheet.titles(["Result", "To order", "Busy", "Busy, low", "Busy, high"])
    sums.heading("Counts")
    counts = {
        engine: _processors(sheet, sums, engine, loads[engine], inputs, levels)
        for engine in ("cp", "ifl")
    }
    for mode in MODES:
        load = loads[mode][""]
        needed = f.whole(load / inputs["target_utilization"])
        total = needed + f.if_(load > 0, inputs["spares"], 0)
        cells = _result(sheet, f"{plural(mode)}, with spares", total, loads[mode])
        for name, cell in zip(("total", "load"), cells, strict=False):
            sheet.book.name(f"out_{CARD_COUNT_OPTIONS[mode]}_{name}", cell)
    _model(sheet, sums, counts["cp"], loads["cp"], levels)
    sheet.text(
        "Busy is how many processors or cards the work would fill, with its range. A connection "
        "includes its first 2 KB; give further traffic as sends. Cards are counted by "
        "throughput; zcap plan may add an accelerator, so that RMF shows under 100%."
    )


def _machine_entries(sheet: Sheet, models: Columns) -> dict[str, Formula]:
    defaults = MachineOptions.of({})
    machines = one_of(list(dict.fromkeys(models["machine"].value)))
    made = {"machine": entry(sheet, "Machine", DEFAULT_MACHINE, machines, "Pick it from the list.")}
    here = models["machine"].equals(made["machine"].cell)
    level = Rule(
        "a level of this machine, such as 6xx, or nothing",
        lambda cell: f.or_(
            cell.equals(""), f.sumproduct(here * models["capacity"].equals(cell)) > 0
        ),
        GENERAL,
    )
    fields: dict[str, tuple[str, Any, Rule, str]] = {
        "capacity": (
            "CP speed",
            None,
            level,
            "Empty: full speed. Or 4xx to 7xx; on a small machine, Axx to Zxx.",
        ),
        "current_msu": (
            "Today's load, MSU",
            defaults.current_msu,
            option_rule("current_msu", "0 or more MSU", AMOUNT),
            "What the machine already uses.",
        ),
        "target_utilization": (
            "Target utilization",
            defaults.target_utilization,
            option_rule("target_utilization", TARGET_ADVICE, PERCENT),
            "The most that processors and cards should be busy.",
        ),
        "spares": (
            "Spare cards",
            defaults.spares,
            option_rule("spares", "a whole number from 0 to 1,000", WHOLE),
            "For each card mode in use.",
        ),
    }
    made |= {name: entry(sheet, *field) for name, field in fields.items()}
    for name, one in made.items():
        sheet.book.name(f"in_{name}", one.cell)
    return {name: one.checked for name, one in made.items()} | {
        "capacity": made["capacity"].cell,
        "valid": f.and_(*(one.valid for one in made.values())),
    }


def _line(sheet: Sheet, number: int, values: Sequence[Any], names: Formula) -> _Line:
    rules = {
        "unit": listed_in(names, "a unit from the list"),
        "unit_rate": between(0, LARGEST, "the units a second", AMOUNT),
        "unit_bytes": between(1, LARGEST, "a plain number of bytes", WHOLE, or_else=[""]),
    }
    styles = [
        {**(RIGHT if n else LEFT), **rule.style, **EDITABLE}
        for n, rule in enumerate(rules.values())
    ]
    cells = dict(zip(rules, sheet.cells(values, styles), strict=True))
    for name, cell in cells.items():
        sheet.book.name(f"in_{name}_{number}", cell)
    return _Line(*(guard(sheet, cells[name], rule) for name, rule in rules.items()))


class _Levels:
    """The rows of the Capacity sheet for each kind of processor. IFLs run at full speed."""

    def __init__(self, sums: Sheet, inputs: Columns, models: Columns) -> None:
        self.models = models
        valid = f.if_(inputs["valid"], True, f.NOT_AVAILABLE)
        self.valid = sums.line("The machine's entries are valid", valid, GENERAL)
        machine = sums.line("Machine", inputs["machine"], GENERAL)
        first = f.call(
            "MATCH", lambda x, xs, _: list(xs).index(x) + 1, machine, models["machine"], 0
        )
        fastest = sums.line("Full speed", f.index(models["capacity"], first), GENERAL)
        level = f.if_(inputs["capacity"].equals(""), fastest, inputs["capacity"])
        speeds = {"cp": sums.line("CP speed", level, GENERAL), "ifl": fastest}
        self.slower = sums.line(
            "That is not full speed", f.not_(speeds["cp"].equals(fastest)), GENERAL
        )
        self.rows = {
            engine: models["machine"].equals(machine) * models["capacity"].equals(speed)
            for engine, speed in speeds.items()
        }
        self.pci_each = {
            engine: sums.line(
                f"Capacity of one of the {plural(engine)}, PCI",
                self.of_model("pci", measured_cps(), engine) / measured_cps(),
            )
            for engine in speeds
        }

    def of_model(self, column: str, count: Any, engine: str = "cp") -> Formula:
        chosen = self.rows[engine] * self.models["cps"].equals(count)
        return f.index(self.models[column], f.place_of(chosen, self.models["cps"]))


def _line_sums(
    sheet: Sheet,
    sums: Sheet,
    lines: Sequence[_Line],
    machine: Formula,
    units: Columns,
    levels: _Levels,
) -> dict[str, dict[str, Formula]]:
    """Fill in each line, and return the load on each kind of processor and card, by ENDS."""
    sums.heading("Lines")
    table = Table(sums, "Line", range(1, len(lines) + 1))
    rates = table.add("A second", [f.if_(x.unused, 0, x.rate.checked) for x in lines])
    lengths = table.add("Bytes", [f.if_(x.unused, 0, x.length.checked_or(0)) for x in lines], WHOLE)
    named = [units["name"].equals(x.unit.cell) * units["machine"].equals(machine) for x in lines]
    found = [
        f.place_of(rows * (units["min_bytes"] < n + 1) * (units["max_bytes"] >= n), units["name"])
        for rows, n in zip(named, lengths, strict=True)
    ]
    places = table.add("Row of Workloads", found, WHOLE)
    rows = [{name: f.index(cells, place) for name, cells in units.items()} for place in places]

    def column(title: str, figures: Sequence[Formula]) -> list[Cell]:
        """An unused line counts for nothing, and one with no row is an error."""
        cases = zip(lines, places, figures, strict=True)
        return table.add(
            title, [f.if_(x.unused, 0, f.if_(at > 0, y, f.NOT_AVAILABLE)) for x, at, y in cases]
        )

    on_ifl = column("On IFLs", [row["engine"].equals("ifl") * 1 for row in rows])
    slowed = [f.and_(levels.slower, ifl.equals(0)) for ifl in on_ifl]
    factor = levels.pci_each["ifl"] / levels.pci_each["cp"]
    # A time that is carried to another speed is less certain.
    factors = dict(
        zip(ENDS, (factor, *(factor * x for x in assumed_range("other-machine"))), strict=True)
    )
    each: dict[str, dict[str, list[Cell]]] = {"processor": {}, **{mode: {} for mode in MODES}}
    for end, title in _END_TITLES.items():
        cases = zip(rows, lengths, slowed, strict=True)
        times = [_time_us(row, n, end) * f.if_(slow, factors[end], 1) for row, n, slow in cases]
        each["processor"][end] = column(f"Microseconds each{title}", times)
        for mode in MODES:
            shares = [row[f"{mode}_us{end}"] for row in rows]
            each[mode][end] = column(f"One {mode}'s share, us{title}", shares)
    pairs = zip(rates, rows, strict=True)
    standing = column(
        "Coprocessors busy at any rate",
        [f.if_(rate > 0, row["coprocessor_standing_load"], 0) for rate, row in pairs],
    )

    for n, line in enumerate(lines):
        busy = {kind: rates[n] * ends[""][n] / US_PER_S for kind, ends in each.items()}
        busy["coprocessor"] += standing[n]
        figures = [each["processor"][""][n], *busy.values()]
        cells = [
            sheet.put(line.unit.cell.row, at, f.if_(line.unused, _BLANK, x), {**RIGHT, **DECIMAL})
            for at, x in enumerate(figures, start=3)
        ]
        own = rows[n]["basis"]
        weakest = f.if_(f.and_(slowed[n], own.equals("measured")), "scaled", own)
        verdict = _verdict(line, named[n], places[n], weakest, units)
        basis = sheet.across(cells[0].row, 7, verdict, {"indent": 1})
        redden(sheet, basis, "WRONG")
        sheet.book.name(f"out_unit_us_{n + 1}", cells[0])
        sheet.book.name(f"out_unit_basis_{n + 1}", basis)

    on_engine = {"cp": 1 - span(on_ifl), "ifl": span(on_ifl)}

    def total(kind: str, end: str) -> Formula:
        times = (
            span(each[kind][end])
            if kind in MODES
            else span(each["processor"][end]) * on_engine[kind]
        )
        busy = f.sumproduct(span(rates) * times) / US_PER_S
        busy = busy + f.sum_(span(standing)) if kind == "coprocessor" else busy
        return f.if_(levels.valid, busy, f.NOT_AVAILABLE)

    sums.row += 1
    return {
        name: {
            end: sums.line(f"{plural(name)} busy{title}", total(name, end))
            for end, title in _END_TITLES.items()
        }
        for name in (*on_engine, *MODES)
    }


def _time_us(row: Columns, length: Formula, end: str) -> Formula:
    records = f.round_up((length + row["header_bytes"]) / RECORD_BYTES)
    per_byte_us = row[f"ns_per_byte{end}"] / 1000
    return row[f"cp_us{end}"] + records * row[f"record_us{end}"] + length * per_byte_us


def _verdict(line: _Line, named: Formula, place: Cell, basis: Formula, units: Columns) -> Formula:
    """Give a line's basis, or say what is wrong with it."""
    wrong = [
        (f.not_(one.valid), f"WRONG: give {one.rule.advice}.")
        for one in (line.unit, line.rate, line.length)
    ]
    cases = [
        (line.unused, _BLANK),
        *wrong,
        (place > 0, basis),
        (f.sumproduct(named).equals(0), "WRONG: this machine has no figure."),
        (f.sumproduct(named * units["max_bytes"]).equals(0), "WRONG: leave the bytes empty."),
    ]
    return f.if_error(f.first_of(cases, "WRONG: give the bytes, up to 104857600."), _BLANK)


def _result(sheet: Sheet, label: str, count: Formula, busy: Columns) -> list[Cell]:
    styles = [LEFT, {**RIGHT, **WHOLE, **BOLD}, *[{**RIGHT, **DECIMAL}] * len(busy)]
    return sheet.cells([label, count, *busy.values()], styles)[1:]


def _processors(
    sheet: Sheet, sums: Sheet, engine: str, busy: Columns, inputs: Columns, levels: _Levels
) -> Formula:
    """Write the smallest model within the target, and return its count, or else the largest's."""
    models, rows, noun = levels.models, levels.rows[engine], plural(engine)
    pci = sums.line(f"Demand on {noun}, PCI", busy[""] * levels.pci_each[engine])
    target = sums.line("Target", inputs["target_utilization"], PERCENT)
    shares = pci / models["pci"]
    if engine == "cp":
        shares = shares + sums.line("Today's load, MSU", inputs["current_msu"]) / models["msu"]
    fewest = 1 + f.sumproduct(rows * (shares > target * SLACK))
    needed = sums.line(f"{noun} within the target", fewest, WHOLE)
    most = sums.line(f"{noun} in the largest model", f.sumproduct(rows), WHOLE)
    # A small machine takes more IFLs than its table has CPs.
    count = f.if_(needed > most, NO_MODEL if engine == "cp" else "see zcap plan", needed)
    cells = _result(sheet, noun, count if engine == "cp" else f.if_(pci > 0, count, 0), busy)
    for name, cell in zip(("required", "busy"), cells, strict=False):
        sheet.book.name(f"out_{engine}_{name}", cell)
    return cells[0]


def _model(sheet: Sheet, sums: Sheet, count: Formula, busy: Columns, levels: _Levels) -> None:
    fits = f.is_number(count)
    model = f.if_(count.equals(NO_MODEL), NO_MODEL, levels.of_model("model", count))
    sheet.book.name("out_model", sheet.line("Model", model, {**GENERAL, **BOLD}))
    per_pci = levels.of_model("msu", count) / levels.of_model("pci", count)
    each = sums.line("MSU for each busy CP", f.if_(fits, per_pci * levels.pci_each["cp"], 0))
    for end, label in zip(ENDS, ("MSU added", "MSU added, low", "MSU added, high"), strict=True):
        msu = f.if_(count.equals(NO_MODEL), "-", busy[end] * each)
        cell = sheet.line(label, msu, {**TENTHS, **(QUIET if end else BOLD)})
        sheet.book.name(f"out_msu_added{end}", cell)
