"""One table as CSV or as a plain worksheet. Text never becomes a formula."""

import contextlib
import csv
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from zcap._errors import InputError
from zcap._files import printable
from zcap._reports.document import Table

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_ROWS_IN_MEMORY = 10_000
_SHEET_ROWS = 1_048_576


def write_csv(table: Table, file: TextIO) -> None:
    """Write the table as CSV, with an apostrophe before text that a spreadsheet would run."""
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(_csv_cell, table.columns))
    writer.writerows(map(_csv_cell, row) for row in table.rows)


def save_csv(table: Table, path: Path) -> None:
    """Write a CSV file that Excel reads rightly: it takes UTF-8 only after a byte order mark."""
    try:
        with path.open("w", encoding="ascii") as file:
            write_csv(table, file)
    except UnicodeEncodeError:
        with path.open("w", encoding="utf-8-sig", errors="backslashreplace") as file:
            write_csv(table, file)


def _joined(value: Any) -> Any:
    return "; ".join(map(str, value)) if isinstance(value, list) else value


def _csv_cell(value: Any) -> Any:
    if isinstance(value, list):
        value = _joined(value)
    if isinstance(value, str):
        return f"'{value}" if value.lstrip(" ").startswith(_FORMULA_STARTS) else value
    if isinstance(value, bool):
        return str(value).lower()
    return None if value != value else value


@contextlib.contextmanager
def new_workbook(path: Path, in_memory: bool = True) -> Iterator[Any]:
    """Yield a workbook to fill. A full disk raises OSError, and leaves nothing half closed."""
    import tempfile

    import xlsxwriter

    packed = io.BytesIO()
    with contextlib.nullcontext() if in_memory else tempfile.TemporaryDirectory() as folder:
        book = xlsxwriter.Workbook(packed, {"in_memory": in_memory, "tmpdir": folder})
        yield book
        texts = book.str_table  # a file's name in one of them need not be valid Unicode
        texts.string_table = {printable(text): at for text, at in texts.string_table.items()}
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
    path.write_bytes(packed.getbuffer())


def write_xlsx(table: Table, path: Path) -> None:
    """Write the table as the only sheet of a workbook."""
    if len(table.rows) >= _SHEET_ROWS:
        raise InputError(f"{len(table.rows):,} rows do not fit in a worksheet; write a .csv file.")
    with new_workbook(path, in_memory=len(table.rows) < _ROWS_IN_MEMORY) as book:
        add_table_sheet(book, table)


def add_table_sheet(book: Any, table: Table) -> Any:
    sheet = book.add_worksheet("zcap")
    bold = book.add_format({"bold": True})
    for column, title in enumerate(table.columns):
        sheet.write_string(0, column, title, bold)
    for index, row in enumerate(table.rows, start=1):
        for column, value in enumerate(map(_joined, row)):
            if isinstance(value, str):
                sheet.write_string(index, column, value)
            elif value is not None and value == value:
                sheet.write(index, column, value)
    sheet.freeze_panes(1, 0)
    sheet.autofit()
    return sheet
