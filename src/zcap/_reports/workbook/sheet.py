"""Writing worksheets from top to bottom. Text never becomes a formula or markup."""

import contextlib
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from xlsxwriter.utility import xl_range_abs, xl_rowcol_to_cell

from zcap._errors import InputError
from zcap._reports.flat import new_workbook
from zcap._reports.workbook.fitting import lines_in, width_of
from zcap._reports.workbook.formula import Formula

Style = Mapping[str, Any]

GENERAL: Style = {"num_format": "General"}
WHOLE: Style = {"num_format": "#,##0"}
TENTHS: Style = {"num_format": "#,##0.0"}
DECIMAL: Style = {"num_format": "[=0]0;[<0.1]0.0000;#,##0.00"}
SIGNED: Style = {"num_format": "[<=-0.1]-#,##0.0;[<0.1]0.0##;#,##0.0"}
PERCENT: Style = {"num_format": "0.0%"}
BOLD: Style = {"bold": True}
LEFT: Style = {"align": "left"}
RIGHT: Style = {"align": "right"}
QUIET: Style = {"font_color": "#595959"}
ALARM: Style = {"font_color": "#B00020", "bold": True}
_BOXED: Style = {"border": 1, "border_color": "#BFBFBF"}
EDITABLE: Style = {**_BOXED, "bg_color": "#FFF2B3", "font_color": "#0000C0"}
FIXED: Style = {**_BOXED, "bg_color": "#E7E7E7", "italic": True}
_TITLES: Style = {**BOLD, "bottom": 1, "text_wrap": True, "valign": "bottom"}
_HEADING: Style = {**BOLD, "bg_color": "#1F3864", "font_color": "#FFFFFF"}

_LINE_POINTS = 15
_PRINTED_ROWS, _PRINTED_COLUMNS = 40, 12  # of a sheet of working or of data
_LONGEST_FORMULA = 8192
_WIDEST = 64  # past this, text wraps instead of widening its column
_TEXTS = re.compile(r'"([^"]*)"')


@dataclass(frozen=True, eq=False)
class Cell(Formula):
    """A cell that has been written. As a formula it is a reference to itself."""

    sheet: str = ""
    row: int = 0
    column: int = 0


@dataclass(frozen=True)
class Fixed:
    """A constant from zcap, which is shown in grey."""

    value: Any


def span(cells: Sequence[Cell]) -> Formula:
    """Refer to cells that stand one under the other."""
    first, last = cells[0], cells[-1]
    if first is last:
        return Formula(first.text, np.array([first.value]))
    place = xl_range_abs(first.row, first.column, last.row, last.column)
    values = [cell.value for cell in cells]
    kind = object if any(isinstance(value, str) for value in values) else float
    return Formula(f"{first.sheet}!{place}", np.array(values, dtype=kind))


class Book:
    def __init__(self, workbook: Any) -> None:
        self.workbook = workbook
        self._formats: dict[Any, Any] = {}

    def format(self, style: Style) -> Any:
        key = tuple(sorted(style.items()))
        if key not in self._formats:
            side = LEFT if "indent" in style else {}
            # A figure that outgrows its column after an edit gets smaller, and never reads ###.
            fit = {"valign": "top", "shrink": not style.get("text_wrap")}
            self._formats[key] = self.workbook.add_format({**fit, **side, **style})
        return self._formats[key]

    def name(self, name: str, target: Formula) -> None:
        """Give a cell or a range a name."""
        sheet, place = target.text.split("!")
        if isinstance(target, Cell):
            place = xl_rowcol_to_cell(target.row, target.column, True, True)
        self.workbook.define_name(name, f"={sheet}!{place}")


@contextlib.contextmanager
def new_book(path: Path) -> Iterator[Book]:
    with new_workbook(path) as workbook:
        yield Book(workbook)


class Sheet:
    """A worksheet with a cursor, whose columns and rows grow to show all that is written.

    `widths` are the least of the columns that text runs across.
    """

    def __init__(
        self,
        book: Book,
        name: str,
        widths: Sequence[float],
        wide: bool = False,
        working: bool = False,
    ) -> None:
        self.book, self.name, self.widths, self.row = book, name, widths, 0
        self.worksheet = book.workbook.add_worksheet(name)
        self._heights: dict[int, float] = {}
        self._widened: dict[int, float] = {}
        self._own = re.compile(rf"\b{name}!")
        for column, width in enumerate(widths):
            self.worksheet.set_column(column, column, width)
        self.worksheet.hide_gridlines(2)
        self.worksheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        self.worksheet.fit_to_pages(1, int(working))
        self.worksheet.set_footer("&L&A&RPage &P of &N")
        if working:
            self.worksheet.print_area(0, 0, _PRINTED_ROWS, min(len(widths), _PRINTED_COLUMNS) - 1)
            self.worksheet.set_header("&COnly the start of this sheet is printed.")
        if wide or working:
            self.worksheet.set_landscape()

    def put(self, row: int, column: int, content: Any, style: Style | None = None) -> Cell:
        """Write a formula, a number, text or nothing into one cell."""
        style, value = style or {}, _value_of(content)
        width = self._widened.get(column, self.widths[min(column, len(self.widths) - 1)])
        needed = width_of(value, style)
        if isinstance(value, str) and (needed > max(width, _WIDEST) or style.get("text_wrap")):
            words = [*value.split(), ""] if style.get("text_wrap") else [value]
            style = {**style, "text_wrap": True}
            needed = min(max(width_of(word, style) for word in words), _WIDEST)
            self._grow(row, lines_in(value, style, max(width, needed)))
        if needed > width or column not in self._widened:
            self._widened[column] = max(width, math.ceil(needed))
            self.worksheet.set_column(column, column, self._widened[column])
        return self._write(row, column, content, style)

    def _write(self, row: int, column: int, content: Any, style: Style) -> Cell:
        worksheet = self.worksheet
        if isinstance(content, Fixed):
            return self._write(row, column, content.value, {**style, **FIXED})
        value = "" if content is None else content
        if isinstance(content, Formula):
            value, text = content.value, self._own.sub("", content.text)
            if len(text) > _LONGEST_FORMULA:
                raise InputError("The site is too large for a workbook; write .html or .json.")
            worksheet.write_formula(row, column, text, self.book.format(style), _cached(value))
        elif isinstance(value, str):
            self._put_text(row, column, value, style)
        else:
            worksheet.write_number(row, column, float(value), self.book.format(style))
        reference = f"{self.name}!{xl_rowcol_to_cell(row, column)}"
        return Cell(reference, value, sheet=self.name, row=row, column=column)

    def _put_text(self, row: int, column: int, text: str, style: Style) -> None:
        if text.startswith(("=", "+", "-", "@")):
            style = {**style, "quote_prefix": True}  # stays text when the cell is edited, too
        look = self.book.format(style)
        if not text:
            self.worksheet.write_blank(row, column, None, look)
        elif text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take this for its own rich-text markup.
            self.worksheet.write_rich_string(row, column, text[0], text[1], text[2:], look)
        else:
            self.worksheet.write_string(row, column, text, look)

    def across(self, row: int, column: int, content: Any, style: Style) -> Cell:
        """Write text from `column` to the last one, in a row that is tall enough for it."""
        style, last = {**style, "text_wrap": True}, len(self.widths) - 1
        if column < last:
            self.worksheet.merge_range(row, column, row, last, "", self.book.format(style))
        cell = self._write(row, column, content, style)
        # The formula may give another of its texts after an edit.
        others = _TEXTS.findall(content.text) if isinstance(content, Formula) else []
        width = sum(self.widths[column : last + 1])
        lines = max(lines_in(text, style, width) for text in (str(cell.value), *others))
        self._grow(row, lines * style.get("font_size", 11) / 11)
        return cell

    def _grow(self, row: int, lines: float) -> None:
        # Neither Excel nor a preview fits a row to merged text.
        if lines > self._heights.get(row, 1):
            self._heights[row] = lines
            self.worksheet.set_row(row, min(lines * _LINE_POINTS, 409))

    def next_row(self) -> int:
        self.row += 1
        return self.row - 1

    def title(self, text: str) -> None:
        self.across(self.next_row(), 0, text, {**BOLD, "font_size": 15})

    def heading(self, text: str) -> None:
        self.row += 1
        self.across(self.next_row(), 0, text, _HEADING)

    def text(self, content: Any, style: Style = QUIET) -> Cell:
        return self.across(self.next_row(), 0, content, style)

    def titles(self, titles: Sequence[str]) -> None:
        """Write column titles: the first stands over text, and the rest over figures."""
        self.cells(titles, [{**_TITLES, **(RIGHT if n else LEFT)} for n in range(len(titles))])

    def cells(self, contents: Sequence[Any], styles: Sequence[Style]) -> list[Cell]:
        row, pairs = self.next_row(), zip(contents, styles, strict=True)
        return [self.put(row, n, *pair) for n, pair in enumerate(pairs)]

    def line(self, label: str, content: Any, style: Style = DECIMAL) -> Cell:
        """Write a label and its figure, and return the figure."""
        _, cell = self.cells([label, content], [{"text_wrap": True}, {**RIGHT, **style}])
        return cell

    def constant(self, label: str, value: float) -> Cell:
        return self.line(label, Fixed(value))


class Table:
    """Rows whose later cells are worked out from the earlier ones, filled a column at a time."""

    def __init__(self, sheet: Sheet, title: str, names: Sequence[Any]) -> None:
        self.sheet, self.top, self.columns = sheet, sheet.row, 0
        sheet.row += len(names) + 1
        self.names = self.add(title, names, {**LEFT, "text_wrap": True})

    def add(self, title: str, contents: Sequence[Any], style: Style = DECIMAL) -> list[Cell]:
        sheet, column, style = self.sheet, self.columns, {**RIGHT, **style}
        self.columns += 1
        placing: Style = {name: style[name] for name in ("align", "indent") if name in style}
        sheet.put(self.top, column, title, {**_TITLES, **placing})
        return [sheet.put(self.top + n, column, item, style) for n, item in enumerate(contents, 1)]

    def add_fixed(self, title: str, values: Iterable[Any], style: Style = DECIMAL) -> list[Cell]:
        return self.add(title, list(map(Fixed, values)), style)


def _value_of(content: Any) -> Any:
    return _value_of(content.value) if isinstance(content, Fixed | Formula) else content


def _cached(value: Any) -> Any:
    if isinstance(value, str):
        return re.sub(r"[\x00-\x1f\ufffe\uffff]", " ", value)  # XML cannot hold these
    value = np.asarray(value).item()
    return value if math.isfinite(value) else "#N/A"
