"""Cells that the reader types in.

A pasted value gets past a cell's validation, so results also test that each entry is `valid`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from zcap._errors import either
from zcap._inputs.keys import meaning
from zcap._reports.workbook import formula as f
from zcap._reports.workbook.formula import Formula
from zcap._reports.workbook.sheet import (
    ALARM,
    EDITABLE,
    GENERAL,
    LEFT,
    PERCENT,
    QUIET,
    RIGHT,
    WHOLE,
    Cell,
    Sheet,
    Style,
)
from zcap._workloads.options import Bounded, Choice

AMOUNT: Style = {"num_format": "[>=1000]#,##0;[=0]0;0.0####"}  # one a day is 0.00001 a second
_TARGET = "a share from 0.1% to 100%, such as 70%"
# For each option: what to give, its style, and the words that do too.
_OPTIONS: dict[str, tuple[str, Style, list[str]]] = {
    "rate": ("the units a second as a plain number", AMOUNT, []),
    "bytes_per_sec": ("a plain number of bytes", AMOUNT, []),
    "resumption": ("a share from 0% to 100%", PERCENT, []),
    "concurrency": ("a whole number of tasks, or unlimited", WHOLE, ["unlimited", ""]),
    "app_cpu_us": ("0 or more microseconds", AMOUNT, []),
    "target_utilization": (_TARGET, PERCENT, []),
    "cp_target": (f"{_TARGET}, or nothing", PERCENT, [""]),
    "spares": ("a whole number from 0 to 1,000", WHOLE, []),
    "current_msu": ("0 or more MSU", AMOUNT, []),
    "current_ifls": ("0 or more IFLs", AMOUNT, []),
}
_LABELS = {
    "target_utilization": ("Target utilization", "The most that processors and cards may be busy."),
    "cp_target": ("Target for processors only", "Empty: the target utilization."),
    "spares": ("Spare cards", "For each card mode in use."),
    "card_rule": (
        "Card rule",
        "auto is throughput, and under z/OS one more accelerator at 100% of its timers.",
    ),
    "current_msu": ("Today's peak, MSU", "What the machine already uses."),
    "current_ifls": (
        "Today's peak, busy IFLs",
        "What the machine already uses.",
    ),
}


@dataclass(frozen=True)
class Rule:
    """What an entry may hold."""

    advice: str  # completes "Give ..."
    holds: Callable[[Formula], Formula]
    style: Style
    choices: Sequence[str] | Formula | None = None
    takes_more: bool = False  # than its choices


@dataclass(frozen=True)
class Entry:
    cell: Cell
    rule: Rule

    @property
    def valid(self) -> Formula:
        return f.if_error(self.rule.holds(self.cell), False)


class Field(NamedTuple):
    label: str
    value: Any
    rule: Rule
    remark: str = ""


def between(
    least: float,
    most: float,
    advice: str,
    style: Style = GENERAL,
    whole: bool = False,
    or_else: Sequence[str] = (),
) -> Rule:
    """Make the rule for a number. `or_else` are words that do too; "" allows an empty cell."""

    def holds(cell: Formula) -> Formula:
        tests = [cell >= least, cell <= most, *[cell.equals(f.round_down(cell))] * whole]
        otherwise = f.or_(*map(cell.equals, or_else)) if or_else else False
        return f.if_(f.is_number(cell), f.and_(*tests), otherwise)

    return Rule(advice, holds, style)


def one_of(words: Sequence[str]) -> Rule:
    return Rule(either(words), lambda cell: f.or_(*map(cell.equals, words)), GENERAL, words)


def listed_in(cells: Formula, advice: str) -> Rule:
    return Rule(advice, lambda cell: f.sumproduct(cells.equals(cell) * 1) > 0, GENERAL, cells)


def option_rule(name: str) -> Rule:
    """Make an entry's rule from its option's bounds."""
    option = meaning(name, "tls")
    if isinstance(option.parse, Choice):
        return one_of(list(option.parse.names))
    assert isinstance(option.parse, Bounded)
    advice, style, words = _OPTIONS[name]
    return between(
        option.parse.least, option.parse.most, advice, style, option.metavar == "N", words
    )


def option_field(name: str, value: Any) -> Field:
    label, remark = _LABELS[name]
    return Field(label, value, option_rule(name), remark)


def entry(sheet: Sheet, field: Field) -> Entry:
    """Write a labelled entry, with a remark that gives way to advice when the entry is wrong."""
    label, value, rule, remark = field
    made = guard(sheet, sheet.line(label, value, {**rule.style, **EDITABLE}), rule)
    write_remark(sheet, made.cell.row, 2, advice_on([made]), remark or " ")
    return made


def entry_row(
    sheet: Sheet, columns: Sequence[str], fields: Mapping[str, tuple[Any, Rule]]
) -> dict[str, Entry]:
    """Write each entry in the column that has its name."""
    row, made = sheet.next_row(), {}
    for column, name in enumerate(columns):
        if name in fields:
            value, rule = fields[name]
            style = {**(RIGHT if column else LEFT), **rule.style, **EDITABLE}
            made[name] = guard(sheet, sheet.put(row, column, value, style), rule)
    return made


def advice_on(entries: Sequence[Entry]) -> list[tuple[Formula, Any]]:
    return [(f.not_(made.valid), f"WRONG: give {made.rule.advice}.") for made in entries]


def write_remark(
    sheet: Sheet, row: int, column: int, cases: Sequence[tuple[Formula, Any]], otherwise: Any
) -> Cell:
    cell = sheet.across(row, column, f.first_of(cases, otherwise), {**QUIET, "indent": 1})
    redden(sheet, cell, "WRONG")
    return cell


def guard(sheet: Sheet, cell: Cell, rule: Rule) -> Entry:
    """Make a cell refuse what breaks the rule."""
    check: dict[str, Any]
    if rule.choices is None:
        text = rule.holds(cell).text.replace(f"{sheet.name}!", "")
        check = {"validate": "custom", "value": f"={text}"}
    elif isinstance(rule.choices, Formula):
        check = {"validate": "list", "source": f"={rule.choices.text}"}
    else:
        check = {"validate": "list", "source": list(rule.choices)}
    check["show_error"] = not rule.takes_more
    check |= {"error_title": "Not accepted", "error_message": f"Give {rule.advice}."}
    sheet.worksheet.data_validation(cell.row, cell.column, cell.row, cell.column, check)
    return Entry(cell, rule)


def redden(sheet: Sheet, cell: Cell, *beginnings: str) -> None:
    """Show a cell in bold red while its text starts with one of these."""
    for text in beginnings:
        look = sheet.book.workbook.add_format(dict(ALARM))
        rule = {"type": "text", "criteria": "begins with", "value": text, "format": look}
        sheet.worksheet.conditional_format(cell.row, cell.column, cell.row, cell.column, rule)
