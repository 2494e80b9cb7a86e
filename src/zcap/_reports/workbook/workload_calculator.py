"""The part of the exported calculator that sizes workloads. It finds every row by its key."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from zcap._catalog.figures import assumed_range
from zcap._catalog.machines import DEFAULT_MACHINE, PLATFORMS, measured_cps
from zcap._inputs.machine_options import MachineOptions
from zcap._models.estimate import BASES
from zcap._reports.workbook import formula as f
from zcap._reports.workbook.entries import (
    AMOUNT,
    Entry,
    Field,
    Rule,
    advice_on,
    between,
    entry,
    entry_row,
    listed_in,
    one_of,
    option_field,
    write_remark,
)
from zcap._reports.workbook.formula import Formula
from zcap._reports.workbook.results import DETAILS, NEED, Sized, write_rows, write_verdicts
from zcap._reports.workbook.sheet import DECIMAL, GENERAL, PERCENT, RIGHT, WHOLE, Sheet, Table
from zcap._reports.workbook.sizing import size, verdict
from zcap._reports.workbook.sums import ENDS, NONE, Machine, Sizes, Sums, Work
from zcap._results.unit_costs import MODES, TIMERS
from zcap._results.usual_units import BESIDE_ACCELERATORS, LINUX
from zcap._words import plural
from zcap._workloads.mq_figures import RECORD_BYTES
from zcap._workloads.options import LARGEST

Columns = Mapping[str, Formula]
_LINES = 8
_FIRST_SHOWN = [
    {"unit": "TLS 1.3 connection, RSA 2048", "unit_rate": 2000},
    {"unit": "TLS send, AES-256-GCM, TLS 1.3", "unit_rate": 25_000, "unit_bytes": 4096},
]
_TITLES = {
    "unit": "Unit of work",
    "unit_rate": "Units a second",
    "unit_mb_per_sec": "Or MB a second",
    "unit_bytes": "Bytes in a send or message",
    "unit_resumption": "Share that resumes",
}
_OPTIONS = ("current_msu", "current_ifls", "target_utilization", "cp_target", "spares", "card_rule")


def write_workload_calculator(
    sheet: Sheet, sums: Sums, units: Columns, models: Columns, names: Formula
) -> None:
    sheet.heading("Workloads: pick a machine, and a line for each kind of work on it")
    entries = _machine_entries(sheet, models)
    options = {name: made.cell for name, made in entries.items()}
    sheet.row += 1
    sheet.titles([*_TITLES.values(), "Microseconds each", "Basis"])
    rules = {
        "unit": listed_in(names, "a unit from the list"),
        "unit_rate": between(0, LARGEST, "the units a second", AMOUNT, or_else=[""]),
        "unit_mb_per_sec": between(0, LARGEST, "a plain number of MB", AMOUNT, or_else=[""]),
        "unit_bytes": between(1, LARGEST, "a plain number of bytes", WHOLE, or_else=[""]),
        "unit_resumption": between(0, 0.9999, "a share below 100%", PERCENT, or_else=[""]),
    }
    lines = []
    for number, shown in enumerate([*_FIRST_SHOWN, *[{}] * (_LINES - len(_FIRST_SHOWN))], start=1):
        lines.append(
            entry_row(sheet, list(rules), {n: (shown.get(n), x) for n, x in rules.items()})
        )
        for name, made in lines[-1].items():
            sheet.book.name(f"in_{name}_{number}", made.cell)
    sheet.text("A connection includes its first 2 KB. Give further traffic as a line of sends.")

    machine, had, sizes = _machine(sums, options, models)
    work, on_zos, standing, valid = _work(sheet, sums, lines, options, machine, units, sizes)
    today = {"cp": [options["current_msu"]], "ifl": [options["current_ifls"]]}
    sized = Machine(work, options, sizes, {"cp": had}, today | {"coprocessor": [standing]}, on_zos)
    figures = size(sums, sized)
    figures["status"] = verdict(figures, on_zos)
    valid = f.if_error(f.and_(valid, *(made.valid for made in entries.values())), False)
    results = [Sized("", figures, sums.line("All entries are valid", valid, GENERAL))]
    sheet.heading("What it needs, with no growth and no failure")
    write_rows(sheet, {n: x for n, x in NEED.items() if not n.endswith("_add")}, results, False)
    write_verdicts(sheet, results, False)
    sheet.heading("How it would run")
    write_rows(sheet, DETAILS, results, False)


def _machine_entries(sheet: Sheet, models: Columns) -> dict[str, Entry]:
    def rows_of(cell: Formula) -> Formula:
        return models["machine"].equals(cell) + models["model"].equals(cell)

    known = Rule(
        "z16 or the like, or a model such as 3931-712",
        lambda x: f.sumproduct(rows_of(x)) > 0,
        GENERAL,
        list(dict.fromkeys(models["machine"].value)),
        takes_more=True,
    )
    remark = "Pick it from the list, or type the model that it has, such as 3931-712."
    made = {"machine": entry(sheet, Field("Machine or model", DEFAULT_MACHINE, known, remark))}
    here = rows_of(made["machine"].cell)
    level = Rule(
        "a speed of this machine, such as 6xx, or nothing",
        lambda x: f.or_(x.equals(""), f.sumproduct(here * models["capacity"].equals(x)) > 0),
        GENERAL,
    )
    remark = "Empty: the model's, or full speed. Or 4xx to 7xx; on a small machine, Axx to Zxx."
    made["capacity"] = entry(sheet, Field("CP speed", None, level, remark))
    remark = "Linux runs on IFLs, which use no MSU. A unit named Linux always does."
    made["platform"] = entry(sheet, Field("Platform", PLATFORMS[0], one_of(PLATFORMS), remark))
    defaults = MachineOptions.of({})
    made |= {name: entry(sheet, option_field(name, getattr(defaults, name))) for name in _OPTIONS}
    for name, one in made.items():
        sheet.book.name(f"in_{name}", one.cell)
    return made


def _machine(
    sums: Sums, options: Columns, models: Columns
) -> tuple[Formula, Formula, dict[str, Sizes]]:
    """Return the machine's name, the CPs that it has, and the sizes of its CPs and its IFLs."""
    sums.heading("The machine")
    cps, speeds, pci = models["cps"], models["capacity"], models["pci"]
    row = f.place_of(models["model"].equals(options["machine"]), cps)
    row = sums.line("Row of the model that is named", row, WHOLE)

    def of_model(label: str, column: str, otherwise: Any) -> Formula:
        return sums.line(label, f.if_(row > 0, f.index(models[column], row), otherwise), GENERAL)

    machine = of_model("Machine", "machine", options["machine"])
    here = models["machine"].equals(machine)
    most = sums.line("PCI of its largest model", f.highest(here * pci), WHOLE)
    full = sums.line(
        "Full speed", f.index(speeds, f.place_of(here * pci.equals(most), cps)), GENERAL
    )
    named = f.if_(options["capacity"].equals(""), full, options["capacity"])
    sizes = {}
    for engine, speed in (("cp", of_model("CP speed", "capacity", named)), ("ifl", full)):
        own = here * speeds.equals(speed)
        each = f.sumproduct(own * cps.equals(measured_cps()) * pci) / measured_cps()
        each = sums.line(f"PCI of one of the {plural(engine)}", each)
        rating = models["msu" if engine == "cp" else "cps"]
        columns = models if engine == "cp" else {"cps": cps, "pci": pci}
        no_slower = here * (speeds >= speed)  # names sort as speeds do
        sizes[engine] = Sizes(columns, own, no_slower, each, lambda share, x=rating: share(pci, x))  # type: ignore[misc]
    return machine, of_model("CPs that it has", "cps", 0), sizes


def _work(
    sheet: Sheet,
    sums: Sums,
    lines: Sequence[Mapping[str, Entry]],
    options: Columns,
    machine: Formula,
    units: Columns,
    sizes: Mapping[str, Sizes],
) -> tuple[list[Work], Formula, Formula, Formula]:
    """Return the work, whether any is on z/OS, its load at any rate, and whether all is valid."""
    sums.heading("The row of Workloads for each line")
    table = Table(sums, "Line", range(1, len(lines) + 1))
    typed = [{name: made.cell for name, made in line.items()} for line in lines]
    here = units["machine"].equals(machine)

    def places(names: Sequence[Formula]) -> list[Formula]:
        lengths = (x["unit_bytes"] for x in typed)
        fits = ((units["min_bytes"] < n + 1) * (units["max_bytes"] >= n) for n in lengths)
        rows = (here * units["name"].equals(x) * fit for x, fit in zip(names, fits, strict=True))
        return [f.place_of(each, units["name"]) for each in rows]

    def on_platform(name: Formula) -> Formula:
        end = f.call("RIGHT", lambda text, n: text[-int(n) :], name, len(LINUX))
        moves = f.and_(options["platform"].equals("linux"), f.not_(end.equals(LINUX)))
        return f.if_(name.equals(""), NONE, f.joined(name, f.if_(moves, LINUX, "")))

    names = table.add("Unit", [on_platform(x["unit"]) for x in typed], {"shrink": True})
    alone = table.add("Row, on its own", places(names), WHOLE)
    others = places([f.joined(name, BESIDE_ACCELERATORS) for name in names])
    beside = table.add("Row, beside accelerators", others, WHOLE)

    def looked_up(place: Formula) -> Columns:
        return {name: f.if_(place > 0, f.index(cells, place), 0) for name, cells in units.items()}

    def per_sec(x: Columns, row: Columns) -> Formula:
        each_mb = f.if_(row["unit"].equals("megabyte"), 1, x["unit_bytes"] / 1e6)
        return f.if_(
            x["unit_mb_per_sec"] > 0, x["unit_mb_per_sec"] / each_mb, f.sum_(x["unit_rate"], 0)
        )

    rates = table.add("A second", list(map(per_sec, typed, map(looked_up, alone))))
    # What one line orders is there for the others too, and may draw their work.
    pairs = zip(rates, alone, strict=True)
    ordered = f.plus(rate * looked_up(place)["accelerator_us"] for rate, place in pairs) > 0
    ordered = sums.line("Some line orders accelerators", ordered, GENERAL)
    taken = [f.if_(f.and_(ordered, b > 0), b, a) for a, b in zip(alone, beside, strict=True)]
    found = table.add("Row", taken, WHOLE)
    rows = list(map(looked_up, found))
    on_ifl = table.add("On IFLs", [f.if_(x["engine"].equals("ifl"), 1, 0) for x in rows], WHOLE)
    slower = sums.line("A CP's time over an IFL's", sizes["ifl"].pci_each / sizes["cp"].pci_each)

    work, valid = [], []
    for n, (line, x, row) in enumerate(zip(lines, typed, rows, strict=True)):
        one = _line(n + 1, x, row, rates[n], on_ifl[n], slower)
        one = replace(one, rank=sums.line(f"Rank of the basis of line {n + 1}", one.rank, WHOLE))
        unused, at = f.and_(*(x[name].equals("") for name in list(x)[:3])), x["unit"].row
        named = here * units["name"].equals(names[n])
        wrong = [*advice_on(list(line.values())), *_mistakes(x, row, found[n], named, units)]
        basis = f.first_of([(one.rank.equals(rank), BASES[rank]) for rank in (0, 1)], BASES[2])
        remark = write_remark(sheet, at, len(x) + 1, [(unused, " "), *wrong], basis)
        valid.append(f.not_(f.call("LEFT", lambda text, _: text[:5], remark, 5).equals("WRONG")))
        time_us = f.if_(found[n] > 0, one.times_us["cp"][0] + one.times_us["ifl"][0], " ")
        sheet.book.name(
            f"out_unit_us_{n + 1}", sheet.put(at, len(x), time_us, {**RIGHT, **DECIMAL})
        )
        sheet.book.name(f"out_unit_basis_{n + 1}", remark)
        work.append(one)
    on_zos = f.plus(rate * (1 - ifl) for rate, ifl in zip(rates, on_ifl, strict=True)) > 0
    standing = f.plus(
        (x.per_sec > 0) * row["coprocessor_standing_load"]
        for x, row in zip(work, rows, strict=True)
    )
    return (
        work,
        sums.line("Some line runs on z/OS", on_zos, GENERAL),
        sums.line("Coprocessors busy at any rate", standing),
        f.and_(*valid),
    )


def _line(
    number: int, typed: Columns, row: Columns, per_sec: Formula, on_ifl: Formula, slower: Formula
) -> Work:
    length, resumed = typed["unit_bytes"], typed["unit_resumption"]
    records = f.round_up((length + row["header_bytes"]) / RECORD_BYTES)
    slowed = f.and_(slower > 1, on_ifl.equals(0))
    times_us: dict[str, list[Formula]] = {name: [] for name in ("cp", "ifl", *MODES)}
    # A time that is carried to another speed is less certain.
    for end, wider in zip(ENDS, (1, *assumed_range("other-machine")), strict=True):
        time_us = (1 - resumed) * row[f"cp_us{end}"] + resumed * row[f"resumed_us{end}"]
        time_us += records * row[f"record_us{end}"] + length * row[f"ns_per_byte{end}"] / 1000
        times_us["cp"].append(time_us * f.if_(slowed, slower * wider, 1 - on_ifl))
        times_us["ifl"].append(time_us * on_ifl)
        for mode in MODES:
            times_us[mode].append((1 - resumed) * row[f"{mode}_us{end}"])

    def rank_of(basis: Formula) -> Formula:
        return f.first_of([(basis.equals(BASES[n]), n) for n in (1, 2)], 0)

    rank = f.max_(
        rank_of(row["basis"]), (resumed > 0) * rank_of(row["resumed_basis"]), f.if_(slowed, 1, 0)
    )
    timers_us = {timer: (1 - resumed) * row[column] for timer, column in TIMERS.items()}
    return Work(f"Line {number}", per_sec, times_us, timers_us, rank)


def _mistakes(
    typed: Columns, row: Columns, place: Formula, named: Formula, units: Columns
) -> list[tuple[Formula, str]]:
    in_mb, has_length = (
        f.is_number(typed["unit_mb_per_sec"]),
        f.sumproduct(named * units["max_bytes"]) > 0,
    )
    cases = [
        (f.is_number(typed["unit_rate"]).equals(in_mb), "give the units a second, or else MB"),
        (f.sumproduct(named).equals(0), "this machine has no figure for it on this platform"),
        (f.and_(place.equals(0), has_length), "give the bytes, up to 104857600"),
        (place.equals(0), "leave the bytes empty"),
        (
            f.and_(in_mb, f.not_(f.or_(has_length, row["unit"].equals("megabyte")))),
            "give MB on a line of sends",
        ),
        (
            f.and_(typed["unit_resumption"] > 0, row["resumed_us"].equals(0)),
            "only a connection resumes",
        ),
    ]
    return [(test, f"WRONG: {text}.") for test, text in cases]
