"""A user's table (CSV, TSV, text, xlsx or DataFrame), read as people really save it.

layout = Layout(known=["name", "rate"], required=["rate"], numeric=["rate"])
for table in read_tables(source, layout):
    for row in table.rows:
        rate = table.parse(row, "rate", parse_rate)  # None if the cell is empty
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

from zcap._errors import InputError, either
from zcap._readers.columns import Layout, nearest, renaming
from zcap._readers.grids import SPACES, Cell, Grid, check_cells, check_lines, text_grid, value_cell
from zcap._readers.marks import decimal_mark
from zcap._readers.source import Source

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Cell", "Layout", "Row", "UserTable"]

T = TypeVar("T")

_EMPTY = frozenset({"", "-", "--", "\u2013", "\u2014"})
NOT_GIVEN = frozenset({"n/a", "na", "null", "<na>"})
_COMMENT = re.compile(r"#(?!N/A|REF!|NAME\?|VALUE!|DIV/0!|NUM!|NULL!)|//")
TOTAL = re.compile(r"((grand |sub[- ]?)?total[es]?|sum|summe|gesamt(summe)?):?", re.IGNORECASE)
_RULE = re.compile(r"[-=:+| ]*")  # the line under a header in text and Markdown


@dataclass(frozen=True)
class Row:
    """One row: its number in the file, and its filled cells by column name."""

    number: int
    cells: Mapping[str, Cell]

    def text(self, column: str) -> str | None:
        """Return a cell's text, or None if it is empty."""
        return self.cells[column].text if column in self.cells else None


@dataclass(frozen=True)
class UserTable:
    """A header and the rows under it."""

    file: str  # as the user named it
    sheet: str | None  # only where the workbook has several
    titles: Mapping[str, str]  # each column's snake_case name -> its title as typed
    unknown: Sequence[str]  # the names that the layout does not know
    rows: Sequence[Row]
    decimal: str | None  # the mark that the table's own numbers prove
    delimiter: str | None = None

    def place(self, row: Row) -> str:
        """Say where a row is within the file."""
        return f"sheet {self.sheet}, row {row.number}" if self.sheet else f"row {row.number}"

    def error(self, row: Row, column: str, clause: str) -> InputError:
        """Build the error for one cell."""
        title = self.titles.get(column, column)
        return InputError(f"{self.file}, {self.place(row)}, column {title}: {clause}")

    def parse(self, row: Row, column: str, parser: Callable[[str, str | None], T]) -> T | None:
        """Read a cell with a parser of `_units`, or return None if it is empty."""
        cell = row.cells.get(column)
        if cell is None:
            return None
        try:
            return parser(cell.text, cell.decimal)
        except InputError as error:
            raise self.error(row, column, str(error)) from None


def read_tables(source: Source, layout: Layout) -> list[UserTable]:
    """Read each table of a file: one a worksheet, and one more for each further header."""
    return grid_tables(read_grids(source, layout), source.name, layout)


def read_grids(source: Source, layout: Layout) -> list[Grid]:
    """Split a file into cells, for a caller that reads more of it than its tables."""
    name = source.name
    if source.head.startswith(b"PK\x03\x04"):
        from zcap._readers.workbook import sheet_grids  # openpyxl is slow to import

        grids = [grid for grid in sheet_grids(source.read(), name) if grid.rows]
        if sum(not grid.hidden for grid in grids) == 1:
            grids = [grid if grid.hidden else replace(grid, sheet=None) for grid in grids]
    else:
        grids = [_text_grid(source, layout)]
    for grid in (grid for grid in grids if not grid.hidden):
        check_cells(grid, name)
    return grids


def _text_grid(source: Source, layout: Layout) -> Grid:
    name = source.name
    text = source.text().replace("\0", "")  # fixed-width exports pad with NULs
    if (source.head[8:] and not source.start) or re.search(r"[\x01-\x08]", text):
        raise InputError(f"{name} is not text or a workbook; save it as .csv or .xlsx.")
    if not text.strip():
        raise InputError(f"{name} is empty; {_needs(layout)}")
    check_lines(text, name)
    return text_grid(text, name, layout)


def frame_tables(frame: "pd.DataFrame", layout: Layout, name: str = "DataFrame") -> list[UserTable]:
    """Read a DataFrame as a file is read. Its rows count from 0, as `iloc` does."""
    levels = [level for level in frame.index.names if level and level not in frame.columns]
    frame = frame.reset_index(levels) if levels else frame
    rows: list[tuple[int, Sequence[Cell]]] = [(-1, [Cell(str(title)) for title in frame.columns])]
    values, missing = frame.to_numpy(dtype=object), frame.isna().to_numpy()
    for number, (row, gaps) in enumerate(zip(values, missing, strict=True)):
        cells = [value_cell(None if gap else value) for value, gap in zip(row, gaps, strict=True)]
        rows.append((number, cells))
    return grid_tables([Grid(rows)], name, layout)


def record_tables(
    records: Sequence[Mapping[str, object]], layout: Layout, name: str
) -> list[UserTable]:
    """Read records, such as the objects of a JSON array, as rows that count from 1."""
    titles = list(dict.fromkeys(key for record in records for key in record))
    rows: list[tuple[int, Sequence[Cell]]] = [(0, [Cell(title) for title in titles])]
    for number, record in enumerate(records, start=1):
        values = (record.get(title) for title in titles)
        plain = (" ".join(map(str, v)) if isinstance(v, list) else v for v in values)
        rows.append((number, [value_cell(value) for value in plain]))
    return grid_tables([Grid(rows)], name, layout)


def _needs(layout: Layout) -> str:
    titles = either(layout.required or list(layout.known)[:3], "and")
    return f"it needs a header row with titles such as {titles}, and rows under it."


def grid_tables(grids: Sequence[Grid], name: str, layout: Layout) -> list[UserTable]:
    """Find the tables in a file's grids."""
    parts = [part for grid in grids if not grid.hidden for part in _split_at_headers(grid, layout)]
    if not parts:
        raise InputError(f"{name} has no header that zcap knows; {_needs(layout)}")
    usable = [part for part in parts if not _missing(part, layout)]
    for part in parts:
        # A sheet of notes may name one column; one that names more was meant to be read.
        if _missing(part, layout) and (not usable or _score(part.rows[0][1], layout) > 1):
            raise _missing_column(part, name, layout)
    tables = [table for part in usable if (table := _table(part, name, layout)).rows]
    if not tables:
        raise InputError(f"{name} has a header but no rows; add at least one under it.")
    return tables


def _texts(cells: Sequence[Cell]) -> list[str]:
    return [cell.text for cell in cells]


def _score(cells: Sequence[Cell], layout: Layout) -> int:
    words = [cell.text for cell in cells if not cell.text[:1].isdigit()]
    score = layout.score(words)
    if score > 1 and len(words) < len(cells) and set(layout.required) - set(layout.names(words)):
        return 1  # a row of figures whose words happen to be column names
    return score


def _split_at_headers(grid: Grid, layout: Layout) -> Iterator[Grid]:
    """Yield grids that each start with a header: files get joined, and tables get stacked."""
    scores = [_score(cells, layout) for _, cells in grid.rows]
    if not any(scores):
        return
    enough = min(max(scores), max(2, len(layout.required)))
    starts = [index for index, score in enumerate(scores) if score >= enough]
    starts = starts if enough > 1 else starts[:1]
    for start, end in zip(starts, [*starts[1:], len(scores)], strict=True):
        yield replace(grid, rows=grid.rows[start:end])


def _missing(grid: Grid, layout: Layout) -> list[str]:
    names = layout.names(_texts(grid.rows[0][1]))
    return [name for name in layout.required if name not in names]


def _header_place(grid: Grid, name: str) -> str:
    number = grid.rows[0][0]
    sheet = f", sheet {grid.sheet}" if grid.sheet else ""
    return f"{name}{sheet}, row {number}" if number > 0 else name


def _missing_column(grid: Grid, name: str, layout: Layout) -> InputError:
    missing = _missing(grid, layout)[0]
    titles = _texts(grid.rows[0][1])
    others = [t for t, n in zip(titles, layout.names(titles), strict=True) if n not in layout.known]
    close = nearest(missing, others)
    fix = "add one, or rename the one meant"
    fix = f"if {close!r} is that column, {renaming(close)}" if close else fix
    return InputError(f"{_header_place(grid, name)}: there is no column {missing}; {fix}.")


def _column_titles(grid: Grid, name: str, layout: Layout) -> dict[str, str]:
    header = _texts(grid.rows[0][1])
    header += [""] * (max(len(cells) for _, cells in grid.rows) - len(header))
    titles: dict[str, str] = {}
    for position, (column, title) in enumerate(zip(layout.names(header), header, strict=True), 1):
        if column in titles and column in layout.known:
            raise InputError(
                f"{_header_place(grid, name)}: columns {titles[column]!r} and {title!r} "
                f"both give {column}; remove or rename one."
            )
        unique = column or f"column_{position}"
        while unique in titles:
            unique = f"{unique}_{position}"
        titles[unique] = " ".join(title.split()) or str(position)
    return titles


def _table(grid: Grid, name: str, layout: Layout) -> UserTable:
    titles = _column_titles(grid, name, layout)
    (_, header), *body = grid.rows
    first = next(iter(titles))
    named = first in layout.known and first not in (*layout.numeric, *layout.whole)
    data = {n: cells for n, cells in body if _is_data(cells, header[0].text == "#", named)}
    for number, cells in body if layout.strict and first == "name" else ():
        if number not in data and len(cells) == len(header) and _has_figure(cells[1:]):
            raise InputError(
                f"{name}, row {number}: {cells[0].text!r} could be a name or a row that was "
                "commented out; change the name's first character, or remove the row."
            )
    body = list(data.items())
    ragged = len({len(cells) for _, cells in body}) > 1
    large = [index for index, column in enumerate(titles) if column in layout.large]
    nothing = _EMPTY if layout.strict else _EMPTY | NOT_GIVEN | {"#n/a"}
    rows = []
    for number, cells in body:
        if grid.delimiter and (fault := _shift(header, cells, grid.delimiter, ragged, large)):
            raise InputError(f"{name}, row {number}: {fault}")
        pairs = zip(titles, cells, strict=False)
        filled = {column: cell for column, cell in pairs if cell.text.lower() not in nothing}
        rows.append(Row(number, filled))
    decimal = decimal_mark((row.cells for row in rows), layout, grid.delimiter)
    rows = [_with_decimal(row, decimal) for row in rows if row.cells]
    kept = {column for row in rows for column in row.cells}
    kept.update(column for column, cell in zip(titles, header, strict=False) if cell.text)
    titles = {column: title for column, title in titles.items() if column in kept}
    unknown = [column for column in titles if column not in layout.known]
    table = UserTable(name, grid.sheet, titles, unknown, rows, decimal, grid.delimiter)
    for row in rows:
        if TOTAL.fullmatch(next(iter(row.cells.values())).text):
            continue  # its sums are never read
        for column, cell in row.cells.items():
            if cell.uncalculated and column in layout.known:
                fix = "open the workbook in a spreadsheet program, recalculate it and save it."
                raise table.error(row, column, f"{cell.text} has no saved result; {fix}")
    return table


def _with_decimal(row: Row, decimal: str | None) -> Row:
    marked = {
        column: cell if cell.decimal else Cell(cell.text, decimal, cell.uncalculated)
        for column, cell in row.cells.items()
    }
    return Row(row.number, marked)


def _has_figure(cells: Sequence[Cell]) -> bool:
    return any(cell.text[:1].isdigit() for cell in cells)


def _is_data(cells: Sequence[Cell], numbered: bool, named: bool) -> bool:
    texts = [cell.text for cell in cells if cell.text]
    if named and len(texts) > 1 and re.match("#[0-9]", cells[0].text):
        return True  # a name such as "#2 gateway", not a row that was commented out
    return not _RULE.fullmatch("".join(texts)) and (numbered or not _COMMENT.match(cells[0].text))


def _shift(
    header: Sequence[Cell],
    cells: Sequence[Cell],
    delimiter: str,
    ragged: bool,
    large: Collection[int],
) -> str:
    """Describe a row whose cells may have slid under the wrong titles, or return "".

    `large` are the positions of the columns whose numbers people group.
    """
    texts = _texts(cells)
    counts = f"it has {len(texts)} cells where the header has {len(header)}"
    if delimiter == SPACES:
        fits = len(texts) in (1, len(header))
        return "" if fits else f"{counts}; write - in each empty cell, or save the table as CSV."
    titled = max(index for index, cell in enumerate(header) if cell.text) + 1
    surplus = [text for text in texts[titled:] if text]
    if delimiter == "," and (surplus or (ragged and len(texts) > len(header))):
        for index in range(1, len(texts)):
            joined = f"{texts[index - 1]},{texts[index]}"
            grouped = re.fullmatch(r"[0-9]{1,3},[0-9]{3}(\.[0-9]+)?", joined)
            spilt = index == titled and re.fullmatch(r"[0-9.]+,[0-9.]+", joined)
            if spilt or (grouped and len(texts) > len(header)):
                return (
                    f"it has more cells than titles, and {joined} may be one number; put quotes "
                    "round a number that holds a comma, or give every column a title."
                )
    if delimiter == ",":
        for index in range(1, len(texts)):
            joined = f"{texts[index - 1]},{texts[index]}"
            if index - 1 in large and re.fullmatch(r"[1-9][0-9]{0,2},0[0-9]{2}", joined):
                return (
                    f"{joined} may be one number; put quotes round it, or write it with no comma."
                )
    beyond = [text for text in texts[len(header) :] if text]
    if beyond and not _COMMENT.match(beyond[0]) and any(re.search("[0-9]", t) for t in surplus):
        return f"{counts}; put quotes round a cell that holds {delimiter!r}, or add a title."
    return ""
