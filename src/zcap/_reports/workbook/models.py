"""The workbook of `zcap export`: a calculator, its three tables, and what their columns mean."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from zcap import __version__
from zcap._api.export import FORMULA, WORKLOAD_FORMULA, Export
from zcap._catalog.published import citation
from zcap._models.estimate import US_PER_S
from zcap._operations import card_mode
from zcap._reports.catalog import context_text
from zcap._reports.workbook import formula as f
from zcap._reports.workbook.columns import CAPACITY, MODELS, TEXT, WORKLOADS, Columns
from zcap._reports.workbook.entries import AMOUNT, Field, between, entry, listed_in
from zcap._reports.workbook.formula import Formula
from zcap._reports.workbook.sheet import (
    BOLD,
    DECIMAL,
    GENERAL,
    LEFT,
    PERCENT,
    QUIET,
    WHOLE,
    Book,
    Sheet,
    Table,
    new_book,
    span,
)
from zcap._reports.workbook.sums import Sums
from zcap._reports.workbook.workload_calculator import write_workload_calculator
from zcap._results.usual_units import UNITS
from zcap._workloads.options import LARGEST

_FIRST_SHOWN = "aes-256-gcm"
_DERIVED = ": derived; see note in Models"


def write_models(export: Export, path: Path) -> None:
    records = [_worded(model) | _for_calculator(model) for model in export.models]
    with new_book(path) as book:
        calculator = Sheet(book, "Calculator", [54, 16, 13, 13, 12, 13, 13, 33, 18])
        columns = _table_sheet(book, "Models", MODELS, records)
        units = _table_sheet(book, "Workloads", WORKLOADS, list(map(_worded, export.workloads)))
        capacity = _table_sheet(book, "Capacity", CAPACITY, export.capacity)
        operations, unit_names = _about_sheet(book, export)
        calculator.title("What cryptography costs on IBM Z")
        calculator.text("Change the yellow cells. This is not IBM's own sizing.")
        sums = Sums(book)
        write_workload_calculator(calculator, sums, units, capacity, unit_names)
        _operation_calculator(calculator, sums, columns, operations, records)


def pasteable(formula: str) -> str:
    """Spell out the columns of the table of workloads, and take the inputs from A2 to D2."""
    cells = {"unit_name": "A2", "machine_name": "B2", "rate": "C2", "bytes": "D2"}
    names = cells | {name: f"zcap_workloads[{name}]" for name in WORKLOADS}
    return re.sub(r"\w+", lambda word: names.get(word[0], word[0]), formula)


def _worded(row: Mapping[str, Any]) -> dict[str, Any]:
    return {**row, "from_profile": "yes" if row["from_profile"] else "no"}


def _for_calculator(model: Mapping[str, Any]) -> dict[str, Any]:
    jobs, on_card = model["jobs"], card_mode(model["device"])
    count, unit = 1, "times that rate"
    if on_card and jobs:
        count, unit = (1, "jobs") if jobs == 1 else (model["cards"] or 1, "cards")
    elif model["device"] in ("cpacf", "software") and jobs == 1:
        unit = "CPs"
    where = context_text(model) or "not stated"
    if model["from_profile"]:
        where = f"Yours: {where}" + (f" ({model['note']})" if model["note"] else "")
    return {
        "measured_on": where,
        "busy_at_full_rate": count,
        "busy_unit": unit,
    }


def _table_sheet(
    book: Book, title: str, columns: Columns, records: list[dict[str, Any]]
) -> dict[str, Formula]:
    # A title needs room for its filter button.
    sheet = Sheet(book, title, [len(name) * 1.15 + 4 for name in columns], working=True)
    sheet.worksheet.hide_gridlines(0)
    sheet.worksheet.freeze_panes(1, 1)
    # A table is what Power Query offers to load, and it brings the filter buttons.
    titles = [{"header": name, "header_format": book.format(BOLD)} for name in columns]
    options = {"name": f"zcap_{title.lower()}", "columns": titles, "style": "Table Style Light 1"}
    sheet.worksheet.add_table(0, 0, len(records), len(columns) - 1, options)
    styles = [{**style, "shrink": False} for style, _ in columns.values()]
    sheet.row = 1
    rows = [sheet.cells([record[name] for name in columns], styles) for record in records]
    return {name: span([row[column] for row in rows]) for column, name in enumerate(columns)}


def _about_sheet(book: Book, export: Export) -> tuple[Formula, Formula]:
    """Write what the columns mean, and return the lists of operations and of units."""
    sheet = Sheet(book, "About", [58, 76])
    sheet.title("How to use the models in your own sheet")
    for text in (f"Written by zcap {__version__}. This is not IBM's own sizing.", *export.notes):
        sheet.text(text)
    sheet.heading("Processors that a workload keeps busy")
    sheet.text(f"={pasteable(WORKLOAD_FORMULA)}", {})
    sheet.text(
        "Paste it into a new sheet, with a name from the Workloads sheet in A2, a machine in B2, "
        "the units a second in C2, and the bytes in a send or message in D2. It is an error where "
        "no row fits. Times pci_per_cp, it compares with the pci of any model on the Capacity "
        "sheet. For cards, put accelerator_us or coprocessor_us in place of the three terms."
    )
    sheet.heading("Microseconds for one operation")
    sheet.text(FORMULA, {})
    sheet.text("An empty cell counts as 0. Operations a second are 1,000,000 over that time.")
    sheet.heading("Sources")
    keys = [model["source"] for model in export.models]
    keys += [key for row in export.workloads for key in row["sources"].split("; ") if key]
    for key in dict.fromkeys([*keys, "lspr"]):
        title = None if citation(key) == key else citation(key)
        sheet.cells([key, title], [{**BOLD, "text_wrap": True}, {"text_wrap": True}])
    for title, columns in {"Models": MODELS, "Workloads": WORKLOADS, "Capacity": CAPACITY}.items():
        sheet.heading(f"Columns of the {title} sheet")
        for name, (_, meaning) in columns.items():
            sheet.cells([name, meaning], [BOLD, {"text_wrap": True}])

    sheet.worksheet.print_area(0, 0, sheet.row, 1)

    def choices(title: str, names: Iterable[str]) -> Formula:
        sheet.heading(f"{title} in the calculator's list")
        return span([sheet.cells([name], [LEFT])[0] for name in dict.fromkeys(names)])

    return (
        choices("Operations", (m["operation"] for m in export.models if m["preference"] == 1)),
        choices("Units of work", (unit.name for unit in UNITS)),
    )


def _operation_calculator(
    sheet: Sheet,
    sums: Sheet,
    columns: Mapping[str, Formula],
    names: Formula,
    records: list[dict[str, Any]],
) -> None:
    sheet.heading("One operation: a row for each way in which it was measured")
    known = listed_in(names, "an operation from the list")
    lengths = between(1, LARGEST, "a whole number of bytes", WHOLE, whole=True, or_else=[""])
    rates = between(1 / LARGEST, LARGEST, "a number above 0", AMOUNT)
    entries = {
        "operation": entry(
            sheet, Field("Operation", _FIRST_SHOWN, known, "Pick it from the list.")
        ),
        "bytes": entry(
            sheet, Field("Length in bytes", 16384, lengths, "16K is 16384. RSA ignores it.")
        ),
        "rate": entry(
            sheet, Field("Operations a second", 100_000, rates, "The rate that you need.")
        ),
    }
    for name, made in entries.items():
        sheet.book.name(f"in_{name}", made.cell)
    operation, length, rate = (made.cell for made in entries.values())

    sheet.row += 1
    most = max(Counter(record["operation"].lower() for record in records).values())
    results = Table(sheet, "Measured on", [None] * most)
    for text in (
        "The first row is the one that zcap predict takes. One job on a card shows the delay of a "
        "request; a row with more jobs shows the card's capacity.",
        "Keeps busy is at 100%, with no target, no spares and no CP time for calling a card. Use "
        "zcap plan --workload operation for an order.",
        "Worst miss is the fit's at a measured length, or elsewhere that of a length left out of "
        "it. It is not a range: zcap predict gives one, which on a card can be far wider.",
    ):
        sheet.text(text)

    sums.heading("One operation")
    ok = sums.line(
        "The inputs are valid",
        f.if_(f.and_(*(made.valid for made in entries.values())), True, f.NOT_AVAILABLE),
        GENERAL,
    )
    working = Table(sums, "Series", range(1, most + 1))
    picked = columns["operation"].equals(operation)
    found = working.add(
        "Model number, or 0",
        [
            f.if_(ok, f.place_of(picked * columns["preference"].equals(n), columns["operation"]), 0)
            for n in working.names
        ],
        {**WHOLE, **QUIET},
    )

    def looked_up(name: str) -> list[Formula]:
        return [f.index(columns[name], place) for place in found]

    def shown(contents: list[Formula]) -> list[Formula]:
        return [f.if_(place > 0, item, " ") for place, item in zip(found, contents, strict=True)]

    models = [{name: f.index(cells, place) for name, cells in columns.items()} for place in found]
    for cell, content in zip(results.names, shown(looked_up("measured_on")), strict=True):
        sheet.put(cell.row, 0, content, LEFT)
    times = results.add("Microseconds each", shown([_time_us(m, length) for m in models]))

    def figures(contents: list[Formula]) -> list[Formula]:
        """Leave a row empty if it has no time, but pass an error on."""
        pairs = zip(times, contents, strict=True)
        return [f.if_(f.or_(us.equals(" "), us.equals("-")), " ", item) for us, item in pairs]

    speeds = results.add("Most a second", figures([US_PER_S / us for us in times]), WHOLE)
    sizes = [f.if_(f.is_number(m["min_bytes"]), _length(m, length), 0) for m in models]
    flows = [f.if_(size > 0, size / us, "-") for size, us in zip(sizes, times, strict=True)]
    results.add("Most MB\na second", figures(flows))
    loads = [rate / n * m["busy_at_full_rate"] for n, m in zip(speeds, models, strict=True)]
    busy = results.add("Your rate keeps busy", figures(loads), {**DECIMAL, **BOLD})
    results.add(" ", figures(looked_up("busy_unit")), {**TEXT, **BOLD})
    errors = [_error(model, length) for model in models]
    results.add("Worst miss", figures(errors), PERCENT)
    bases = results.add("Basis", shown([_basis(model, length) for model in models]), TEXT)
    sources = [f.joined(model["source"], ", ", model["section"]) for model in models]
    results.add("Source (see About)", shown(sources), LEFT)
    for name, cells in {
        "time_us": times,
        "ops_per_sec": speeds,
        "busy": busy,
        "basis": bases,
    }.items():
        sheet.book.name(f"out_{name}", cells[0])


def _length(model: Mapping[str, Formula], length: Formula) -> Formula:
    return f.if_(length.equals(""), model["min_bytes"], length)


def _unknown(model: Mapping[str, Formula], length: Formula) -> Formula:
    """Tell whether a model has no answer: it needs a length, or has only another one."""
    only = model["min_bytes"]
    other = f.and_(f.is_number(only), f.not_(_length(model, length).equals(only)))
    return f.if_(model["form"].equals("constant"), other, length.equals(""))


def _time_us(model: Mapping[str, Formula], length: Formula) -> Formula:
    knee = model["knee_bytes"]
    past = f.max_(0, length - knee)
    bend = past * model["extra_ns_per_byte"] / 1000 + f.round_up(past / knee) * model["chunk_us"]
    time_us = model["setup_us"] + length * model["ns_per_byte"] / 1000 + f.if_(knee > 0, bend, 0)
    return f.if_(_unknown(model, length), "-", time_us)


def _was_measured(model: Mapping[str, Formula], length: Formula) -> Formula:
    within = f.joined("; ", length, ";"), f.joined("; ", model["measured_bytes"], ";")
    place = f.call("FIND", lambda part, text: text.find(part) + 1 or math.nan, *within)
    return f.or_(model["form"].equals("constant"), f.is_number(place))


def _error(model: Mapping[str, Formula], length: Formula) -> Formula:
    held_out = model["leave_one_out_error"]
    elsewhere = f.if_(f.is_number(held_out), f.max_(held_out, model["worst_error"]), "unknown")
    fitted = f.if_(_was_measured(model, length), model["worst_error"], elsewhere)
    # The fit of a derived rate says nothing of how far that is from the hardware's.
    known = f.if_(model["basis"].equals("measured"), fitted, "unknown")
    return f.if_(model["form"].equals("constant"), "-", known)


def _basis(model: Mapping[str, Formula], length: Formula) -> Formula:
    only = f.joined("measured at ", model["min_bytes"], " bytes only")
    outside = f.or_(length < model["min_bytes"], length > model["max_bytes"])
    measured = _was_measured(model, length)
    cases = [
        (_unknown(model, length), f.if_(length.equals(""), "give a length", only)),
        (f.and_(f.not_(measured), outside), "assumed: extrapolated"),
        (f.not_(model["basis"].equals("measured")), f.joined(model["basis"], _DERIVED)),
        (measured, "measured"),
    ]
    return f.first_of(cases, "scaled: between measured lengths")
