"""A report as a sheet of plain text and tables, and a comparison's workbook."""

import math
from pathlib import Path
from typing import Any

from zcap._reports.document import (
    Bullets,
    Document,
    Heading,
    Paragraph,
    Table,
    cell_text,
    is_numeric,
)
from zcap._reports.flat import add_table_sheet
from zcap._reports.workbook.sheet import (
    DECIMAL,
    FIXED,
    LEFT,
    RIGHT,
    WHOLE,
    Book,
    Sheet,
    new_book,
)

_PAGE_WIDTH, _COLUMN_WIDTHS = 120, (8, 40)


def write_comparison(summary: Document, columns: Table, path: Path) -> None:
    with new_book(path) as book:
        write_document(book, "Summary", summary)
        add_table_sheet(book.workbook, columns).print_area(0, 0, len(columns.rows), 7)


def write_document(book: Book, name: str, document: Document, banner: str = "") -> None:
    sheet = Sheet(book, name, _widths(document), wide=True)
    if banner:
        sheet.text(banner, {**FIXED, "bold": True})
        sheet.worksheet.freeze_panes(1, 0)
        sheet.worksheet.repeat_rows(0)
    for block in document:
        if isinstance(block, Heading):
            (sheet.heading if sheet.row else sheet.title)(block.text)
        elif isinstance(block, Paragraph | Bullets):
            for text in block.items if isinstance(block, Bullets) else [block.text]:
                sheet.text(text, {})
        elif isinstance(block, Table):
            _table(sheet, block)


def _widths(document: Document) -> list[float]:
    """Fit the columns to the document's tables, and add one that makes up a page's width."""
    widths: dict[int, int] = {}
    least, most = _COLUMN_WIDTHS
    for table in (block for block in document if isinstance(block, Table)):
        for row in (table.columns, *table.rows):
            for n, value in enumerate(row):
                widths[n] = min(max(widths.get(n, least), len(cell_text(value)) + 3), most)
    return [*widths.values(), max(_PAGE_WIDTH - sum(widths.values()), 1)]


def _table(sheet: Sheet, table: Table) -> None:
    sides = [
        RIGHT if is_numeric(table, n) else {**LEFT, "text_wrap": True, "indent": int(n > 0)}
        for n in range(len(table.columns))
    ]
    sheet.cells(table.columns, [{**x, "bold": True, "bottom": 1, "text_wrap": True} for x in sides])
    for row in table.rows:
        looks = (DECIMAL if isinstance(x, float) and abs(x) < 100 else WHOLE for x in row)
        styles = [{**side, **look} for side, look in zip(sides, looks, strict=True)]
        sheet.cells(list(map(_content, row)), styles)
    sheet.row += 1


def _content(value: Any) -> Any:
    is_figure = type(value) is int or (isinstance(value, float) and math.isfinite(value))
    return value if is_figure else cell_text(value)
