"""The results on a workbook's first sheet: a row for each figure, a column for each machine."""

from collections.abc import Sequence
from typing import NamedTuple

from zcap._catalog.machines import ENGINES
from zcap._inputs.machine_options import CARD_COUNT_OPTIONS
from zcap._reports.workbook import formula as f
from zcap._reports.workbook.entries import redden
from zcap._reports.workbook.formula import Formula
from zcap._reports.workbook.sheet import (
    BOLD,
    DECIMAL,
    GENERAL,
    PERCENT,
    QUIET,
    RIGHT,
    SIGNED,
    TENTHS,
    WHOLE,
    Cell,
    Sheet,
    Style,
)
from zcap._reports.workbook.sums import NO_MODEL, NONE, Figures
from zcap._words import plural


class Row(NamedTuple):
    label: str
    style: Style
    adds_up: bool = False
    remark: str = ""


class Sized(NamedTuple):
    """One machine's figures, which a wrong entry turns into errors."""

    name: str
    figures: Figures
    valid: Formula
    has_cards: bool = False
    has_rmf: bool = True


def _range(name: str, style: Style) -> dict[str, Row]:
    words = {"low": "bottom", "high": "top"}
    look = {**style, **QUIET}
    return {
        f"{name}_{end}": Row(f"   at the {x} of the range", look, True) for end, x in words.items()
    }


_COUNT = {**WHOLE, **BOLD}
NEED = {
    "model": Row("Smallest model", {**GENERAL, **BOLD}, False, "Within the target, at this speed."),
    **{f"{e}_required": Row(plural(e), _COUNT, True) for e in ENGINES},
    **{
        f"{x}_total": Row(f"{plural(m)}, with spares", _COUNT, True)
        for m, x in CARD_COUNT_OPTIONS.items()
    },
    **{f"{x}_add": Row(f"{plural(m)} to add", _COUNT, True) for m, x in CARD_COUNT_OPTIONS.items()},
    "msu_added": Row("MSU added", {**SIGNED, **BOLD}, True, "Software is priced by MSU."),
    **_range("msu_added", SIGNED),
    "weakest_basis": Row("Basis", GENERAL, False, "Measured, scaled or assumed."),
}
_JUDGED = "Of those that it has, or needs with no spare."
DETAILS = {
    "msu_rated": Row("MSU rating of the smallest model", WHOLE),
    "model_to_have": Row("Model to have", GENERAL, False, "Its own, if enough. MSU are on this."),
    "msu_used": Row("MSU in use, with today's", WHOLE),
}
for _engine in ENGINES:
    DETAILS[f"{_engine}_busy"] = Row(f"{plural(_engine)} that the work fills", DECIMAL, True)
    DETAILS |= _range(f"{_engine}_busy", DECIMAL)
    DETAILS[f"{_engine}_utilization"] = Row("   share busy", PERCENT, False, _JUDGED)
for _mode, _start in CARD_COUNT_OPTIONS.items():
    DETAILS[f"{_start}_work"] = Row(f"{plural(_mode)} that the work fills", DECIMAL, True)
    DETAILS |= _range(f"{_start}_work", DECIMAL)
    DETAILS[f"{_start}_load"] = Row("   with today's load", DECIMAL, True)
    DETAILS[f"{_start}_utilization"] = Row("   share busy", PERCENT, False, _JUDGED)
DETAILS |= {
    "me_pct": Row("RMF's ME on each accelerator, %", TENTHS, False, "Public-key work."),
    "crt_pct": Row("RMF's CRT on each accelerator, %", TENTHS, False, "Private-key work."),
    "sum_pct": Row("Their sum, %", TENTHS, False, "RMF's timers overlap, so they read high."),
    "max_rate": Row("Most units a second", WHOLE, False, "Where that hardware is 100% busy."),
    "headroom": Row("That, as a multiple of the rates", DECIMAL),
}


def write_rows(sheet: Sheet, rows: dict[str, Row], sized: Sequence[Sized], numbered: bool) -> None:
    """Write and name every row, and hide those that apply to no machine."""
    several = len(sized) > 1
    if several:
        sheet.titles(["", *(one.name for one in sized), "All"])
    cells: dict[str, list[Cell]] = {}
    for name, row in rows.items():
        absent = 0 if row.adds_up and "msu" not in name else NONE
        figures = [f.if_(x.valid, x.figures.get(name, absent), f.NOT_AVAILABLE) for x in sized]
        style = {**RIGHT, **row.style}
        label = {"text_wrap": True, "bold": "bold" in style}
        start, *own = sheet.cells([row.label, *figures], [label, *[style] * len(sized)])
        if several and row.adds_up:
            missing = f.or_(*(cell.equals(NO_MODEL) for cell in own))
            total = f.if_(missing, NO_MODEL, f.sum_(*own))
            own.append(sheet.put(start.row, len(own) + 1, total, style))
        if row.remark and not several:
            sheet.across(start.row, 2, row.remark, {**QUIET, "indent": 1})
        repeats = name.endswith("_add") and not any(one.has_cards for one in sized)
        foreign = name.endswith("_pct") and not any(one.has_rmf for one in sized)
        if repeats or foreign or not any(name in one.figures for one in sized):
            sheet.worksheet.set_row(start.row, None, None, {"hidden": True})
        cells[name] = own
    for name, own in cells.items():
        for at in range(len(own)):
            # As in JSON, cp is the main kind of processor.
            meant = sized[at : at + 1] or sized
            main = next(e for e in ENGINES if any(f"{e}_busy" in x.figures for x in meant))
            cell = cells[name.replace("cp", main, 1) if name.startswith("cp_") else name][at]
            _name(sheet, name, cell, at, len(sized), numbered)


def write_verdicts(sheet: Sheet, sized: Sequence[Sized], numbered: bool) -> None:
    for at, one in enumerate(sized):
        wrong = "WRONG ENTRY: see the red remark among the inputs."
        verdict = f.if_error(f.if_(one.valid, one.figures["status"], wrong), wrong)
        (start,) = sheet.cells([one.name if len(sized) > 1 else "Verdict"], [{"text_wrap": True}])
        cell = sheet.across(start.row, 1, verdict, {})
        redden(sheet, cell, "WRONG", "CANNOT", "CHECK")
        _name(sheet, "status", cell, at, len(sized), numbered)


def _name(sheet: Sheet, name: str, cell: Cell, at: int, machines: int, numbered: bool) -> None:
    if machines in (1, at):
        sheet.book.name(f"out_{name}", cell)
    if numbered and at < machines:
        sheet.book.name(f"out_{name}_{at + 1}", cell)
