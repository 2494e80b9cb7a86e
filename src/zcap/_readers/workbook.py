"""The sheets of an xlsx file as grids of cells.

openpyxl's read-only mode gives neither merged cells nor a formula beside its result, and its other
mode builds every cell of every sheet. So this drives the parser that both of them use.
"""

import contextlib
import io
import re
import warnings
import zipfile
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from types import SimpleNamespace
from typing import IO, Any

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from zcap._errors import InputError
from zcap._readers.grids import MAX_CELLS, MAX_ROWS, Cell, Grid, check_limit, value_cell

MAX_UNPACKED_BYTES = 32 * 2**20  # of all the parts that are read
_LEAST_TAG_BYTES = 12  # real parts average more, and a flood of tiny tags takes far more memory
_HIDDEN_BYTES = 2**16  # enough of a hidden sheet to say what it holds
_BLANK = Cell("")


class _Archive(zipfile.ZipFile):
    """Counts each part against the limit before anything parses it."""

    unpacked = 0

    def open(self, name: Any, *_: Any, hidden: bool = False, **__: Any) -> IO[bytes]:
        with super().open(name) as part:
            data = part.read(_HIDDEN_BYTES if hidden else MAX_UNPACKED_BYTES + 1)
        self.unpacked += max(len(data), _LEAST_TAG_BYTES * data.count(b"<"))
        mebibytes = self.unpacked / 2**20
        check_limit(mebibytes, MAX_UNPACKED_BYTES // 2**20, "MiB unpacked", str(self.filename))
        return io.BytesIO(data)


class _Parser(WorkSheetParser):
    def parse_cell(self, element: Any) -> Any:
        formula = element.find(FORMULA_TAG)
        text = None if formula is None else f"={formula.text}" if formula.text else "a formula"
        return {**super().parse_cell(element), "formula": text}


def sheet_grids(data: bytes, name: str) -> list[Grid]:
    """Read every visible worksheet, and the first rows of each hidden one."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            return list(_grids(data, name))
    except InputError:
        raise
    except Exception as error:  # a damaged workbook can fail anywhere in zipfile, XML or openpyxl
        raise InputError(
            f"{name} is not an xlsx workbook, or is damaged; save it again as .xlsx or .csv."
        ) from error


def _grids(data: bytes, name: str) -> Iterator[Grid]:
    reader: Any = ExcelReader(io.BytesIO(data), keep_links=False)
    archive = reader.archive = _Archive(io.BytesIO(data))
    archive.filename = name
    reader.read_manifest()
    reader.read_workbook()
    parts = [
        (sheet.name, hidden := sheet.state != "visible", archive.open(link.target, hidden=hidden))
        for sheet, link in reader.parser.find_sheets()
        if link.Type.endswith("worksheet")
    ]
    reader.read_strings()
    book = reader.wb
    apply_stylesheet(archive, book)
    # Libraries that cannot calculate save 0 as each result, and ask for this.
    stale = b'fullCalcOnLoad="1"' in archive.read(reader.parser.workbook_part_name)

    @cache
    def is_percent(style: int) -> bool:
        cell = ReadOnlyCell(SimpleNamespace(parent=book), 1, 1, None, style_id=style)  # type: ignore[arg-type]
        return "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format or "")

    rows = cells = 0
    for title, hidden, part in parts:
        dates = book._date_formats, book._timedelta_formats
        parser = _Parser(part, reader.shared_strings, True, book.epoch, *dates)
        filled: dict[int, list[Cell]] = {}
        for number, parsed in _until_cut(parser) if hidden else parser.parse():
            row = {
                cell["column"]: _cell(cell, is_percent(cell["style_id"] or 0), stale)
                for cell in parsed
                if cell["value"] is not None or cell["formula"]
            }
            if row:
                check_limit(rows := rows + 1, MAX_ROWS, "rows", name)
                check_limit(cells := cells + max(row), MAX_CELLS, "cells", name)
                filled[number] = [row.get(column, _BLANK) for column in range(1, max(row) + 1)]
        numbers = sorted(filled)
        for area in parser.merged_cells.mergeCell if parser.merged_cells else ():
            label = filled.get(area.min_row, [])[area.min_col - 1 : area.min_col]
            if label and area.min_col == area.max_col:  # one label beside several rows
                span = bisect_left(numbers, area.min_row), bisect_right(numbers, area.max_row)
                for number in numbers[slice(*span)]:
                    lacking = max(area.min_col - len(filled[number]), 0)
                    check_limit(cells := cells + lacking + 1, MAX_CELLS, "cells", name)
                    filled[number] += [_BLANK] * lacking
                    filled[number][area.min_col - 1] = label[0]
        grid: list[tuple[int, Sequence[Cell]]] = [(number, filled[number]) for number in numbers]
        yield Grid(grid, sheet=title, hidden=hidden)


def _until_cut(parser: _Parser) -> Iterator[Any]:
    with contextlib.suppress(SyntaxError):  # what XML parsers raise at the cut
        yield from parser.parse()


def _cell(cell: dict[str, Any], in_percent: bool, stale: bool) -> Cell:
    value, kind = cell["value"], cell["data_type"]
    if cell["formula"] and ((value is None and kind != "str") or (stale and value == 0)):
        return Cell(cell["formula"], uncalculated=True)
    if in_percent and kind == "n" and value is not None:
        return Cell(f"{value * 100:.15g}%", ".", is_number=True)
    return value_cell(value)
