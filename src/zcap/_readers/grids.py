"""Delimited text as a grid of cells, before any cell has a meaning."""

import csv
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from zcap._errors import InputError
from zcap._readers.columns import Layout
from zcap._readers.source import MAX_LINE
from zcap._units import MAX_DIGITS

MAX_ROWS = 100_000  # that are not blank, in all of a file's tables
MAX_CELLS = 2_000_000
MAX_COLUMNS = 1000
MAX_CELL_CHARACTERS = 32_767  # as in a spreadsheet
_SHEET_ROWS = 2**20  # a spreadsheet may save all of its empty ones
_FILLED_LINE = re.compile(r"[^\s,;|].*")
_LONG_NUMBER = re.compile(rf"(?<![0-9.,\s])[0-9.,\s]{{{MAX_DIGITS + 1}}}")
SPACES = " "  # the delimiter of a table that is lined up with blanks
_DELIMITERS = (",", ";", "\t", "|", SPACES)
_HEADER_WITHIN_LINES = 500
_LINES_IN_A_HEADER = 20  # a title that was wrapped in its cell spans lines
_GUARD = re.compile(r"'(?= *[=+\-@\t\r\n])")  # what _reports.flat puts before formula-like text
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060]")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # East Asian keyboards


@dataclass(frozen=True, slots=True)
class Cell:
    """A cell's text, and the decimal mark to read it with (None if nothing proves one)."""

    text: str
    decimal: str | None = None
    uncalculated: bool = False  # a formula whose result was not saved; `text` is the formula
    is_number: bool = False  # it was stored as one, so nobody typed `text`


@dataclass(frozen=True)
class Grid:
    """Rows of cells, each with its number in the file."""

    rows: Sequence[tuple[int, Sequence[Cell]]]
    sheet: str | None = None
    delimiter: str | None = None
    above: Sequence[tuple[int, Sequence[Cell]]] = ()  # the lines of a text before its header
    hidden: bool = False  # a sheet, of which `rows` are only the first


def check_limit(count: float, limit: int, unit: str, name: str) -> None:
    """Refuse a table that is larger than any real one."""
    if count > limit:
        raise InputError(
            f"{name} is past the limit of {limit:,} {unit}; keep only what zcap needs."
        )


def check_lines(text: str, name: str) -> None:
    """Refuse a text with too many rows or cells, before any is split."""
    check_limit(text.count("\n"), 2 * _SHEET_ROWS, "lines", name)
    cells = 0
    for rows, line in enumerate(_FILLED_LINE.finditer(text), start=1):
        cells += max(map(line[0].count, ",;\t|")) + 1
        check_limit(rows, MAX_ROWS, "rows", name)
        check_limit(cells, MAX_CELLS, "cells", name)
        check_limit(len(line[0]), MAX_LINE, "characters in a line", name)


def check_cells(grid: Grid, name: str) -> None:
    """Refuse a row that is too wide, or a cell that would take a parser too long."""
    for number, cells in (*grid.above, *grid.rows):
        place = f"{name}, {f'sheet {grid.sheet}, ' if grid.sheet else ''}row {number}"
        texts = [cell.text for cell in cells if cell.text]
        check_limit(len(texts), MAX_COLUMNS, "columns", place)
        for text in texts:
            if len(text) > MAX_DIGITS:
                check_limit(len(text), MAX_CELL_CHARACTERS, "characters in a cell", place)
                if _LONG_NUMBER.search(text):
                    raise InputError(f"{place} has a number past the limit of {MAX_DIGITS} digits.")


def text_cell(text: str) -> Cell:
    """Make a cell of text, without the padding and guards that programs put round it."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text).translate(_FULL_WIDTH))
    text = text.strip()
    if not text.startswith(("'", "=")):
        return Cell(text)
    if _GUARD.match(text) or re.fullmatch(r"'[0-9.,]+", text):
        return Cell(text[1:].strip())
    quoted = re.fullmatch(r'="([^"]*)"', text)  # how exports stop Excel from converting a value
    return Cell(quoted[1] if quoted else text)


def value_cell(value: Any) -> Cell:
    """Make a cell of a typed value, whose decimal mark is not in doubt."""
    if value is None or isinstance(value, str):
        return text_cell(value or "")
    if isinstance(value, bool):
        return Cell(str(value).lower())
    if isinstance(value, float):
        return Cell(repr(float(value)).removesuffix(".0"), ".", is_number=True)
    return Cell(str(value), ".", is_number=True)


def text_grid(text: str, name: str, layout: Layout) -> Grid:
    """Split text from its header on, with the delimiter that shows most known columns."""
    lines = [line if _FILLED_LINE.search(line) else "" for line in text.split("\n")]
    declared = re.match(r'\s*"?sep=(.)', text, re.IGNORECASE)
    delimiters = dict.fromkeys([*(declared[1].strip('"') if declared else ""), *_DELIMITERS])
    best, start, delimiter = 0, 0, ","
    for index, line in enumerate(lines[:_HEADER_WITHIN_LINES]):
        if not line.strip():
            continue
        for candidate in delimiters:
            try:
                _, titles = next(_records(lines[index : index + _LINES_IN_A_HEADER], candidate))
            except csv.Error:
                continue
            score = 2 * layout.score(titles)
            if score and (candidate == SPACES or line.lstrip().startswith("#")):
                score -= 1  # a sentence or a comment may name the columns too
            if score > best:
                best, start, delimiter = score, index, candidate
    if not best:
        return Grid([])
    rows: list[tuple[int, Sequence[Cell]]] = []
    # A comment may hold a lone quote, which would swallow the rows after it.
    body = [
        lines[start],
        *("" if line.startswith("# ") and '"' in line else line for line in lines[start + 1 :]),
    ]
    try:
        for offset, texts in _records(body, delimiter):
            if any(texts) or offset == len(body) - 1:
                rows.append((start + offset + 1, [text_cell(text) for text in texts]))
    except csv.Error:
        raise InputError(
            f"{name}, row {rows[-1][0] + 1}: a quotation mark is never closed; remove or close it."
        ) from None
    *whole, (number, last) = rows
    widths = {len(cells) for _, cells in whole if len(cells) > 1}
    # Every other row is complete, and this one stops early with no line end after it.
    stops_early = len(whole) > 1 and len(widths) == 1 and 1 < len(last) < min(widths)
    if stops_early and last[-1].text[-1:].isdigit() and delimiter != SPACES:
        raise InputError(
            f"{name}, row {number}: the file seems cut short in this row; copy it again, "
            "or complete or delete the row."
        )
    above = [(n, _title_cells(line, delimiter)) for n, line in enumerate(lines[:start], start=1)]
    return Grid(rows, delimiter=delimiter, above=above)


def _title_cells(line: str, delimiter: str) -> list[Cell]:
    try:
        texts = [line] if delimiter == SPACES else next(_records([line], delimiter))[1]
    except csv.Error:
        texts = [line]
    return [text_cell(text) for text in texts]


def _records(lines: Sequence[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each record with the index of its first line."""
    if delimiter == SPACES:
        gap = r"\s{2,}|\t" if all(_has_wide_gaps(line) for line in lines[:2]) else r"\s+"
        yield from enumerate(re.split(gap, line.strip()) for line in lines)
        return
    ended = False

    def feed() -> Iterator[str]:
        nonlocal ended
        yield from (f"{line}\n" for line in lines)
        ended = True

    reader = csv.reader(feed(), delimiter=delimiter, skipinitialspace=True)
    first = 0
    for texts in reader:
        if ended:  # the reader ran out of lines inside a quoted cell
            raise csv.Error
        yield first, texts
        first = reader.line_num


def _has_wide_gaps(line: str) -> bool:
    return len(re.split(r"\s{2,}|\t", line.strip())) > len(line.split()) // 2
