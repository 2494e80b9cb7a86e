"""A file's table of figures by time: its header, its stamps, and its cells as pandas reads them."""

import csv
import io
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from zcap._errors import InputError
from zcap._models.series import MAX_INTERVALS, Floats
from zcap._readers.columns import snake_case
from zcap._readers.grids import MAX_COLUMNS, Grid, check_limit, text_cell
from zcap._readers.source import Source
from zcap._readers.table import TOTAL
from zcap._readers.timed import stamps
from zcap._readers.timed.figures import FIGURE, holds_figures, mark_of

MAX_SERIES_BYTES = 256 * 2**20
_HEAD_BYTES = 2**18
_HEAD_LINES = 200
_TIME_TITLE = re.compile(r"time|date|epoch|stamp|^ts$", re.IGNORECASE)
_END_TITLE = re.compile(r"(^|_|interval)(end(s|ed|ing)?|stop|until)(time|date|_|$)")
_NOT_DATA = re.compile(
    rf"{TOTAL.pattern}|average|avg|mean|max(imum)?|min(imum)?|(#|//|sep=).*|[-=:+` ]+",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class TimedTable:
    """Rows that each have a time, in the order of the file."""

    name: str  # the file, and the sheet if there are several
    titles: Mapping[int, str]  # of the columns that are not the time
    cells: pd.DataFrame  # by column; the index is each row's number in the file
    start_s: Floats
    utc_offset_s: Floats | None
    time_title: str
    delimiter: str | None = None
    sheet: str = ""

    @property
    def stamps_are_ends(self) -> bool:
        """Whether the times' title, such as "Interval end", says that each closes its interval."""
        return bool(_END_TITLE.search(snake_case(self.time_title)))

    @cached_property
    def figure_columns(self) -> set[int]:
        """The columns that hold figures, rather than names."""
        return {column for column in self.titles if holds_figures(self.cells[column])}

    def error(self, position: int | np.integer, column: int, clause: str) -> InputError:
        """Build the error for one cell."""
        title = self.titles[column] and f", column {self.titles[column]}"
        return InputError(f"{self.name}, row {self.cells.index[int(position)]}{title}: {clause}")


@dataclass(frozen=True)
class _Header:
    line: int  # counted from 0
    delimiter: str
    titles: Sequence[str]
    rows: Sequence[Sequence[str]]  # the first few that have a time
    time: int  # the column


def pandas_table(series: "pd.Series") -> TimedTable:
    """Take a Series as a table of one column. Its rows count from 0, as `iloc` does."""
    name = "a pandas Series"
    index = (
        series.index.to_timestamp() if isinstance(series.index, pd.PeriodIndex) else series.index
    )
    if not isinstance(index, pd.DatetimeIndex) or index.hasnans:
        raise InputError("A pandas Series needs a DatetimeIndex, with a time for every value.")
    check_limit(len(series), MAX_INTERVALS, "rows", name)
    start_s, clock_s = (
        times.to_numpy("datetime64[s]").astype(np.float64)
        for times in (index.tz_convert(None) if index.tz else index, index.tz_localize(None))
    )
    cells = series.reset_index(drop=True).to_frame(0)
    offset_s = clock_s - start_s if index.tz else None
    return TimedTable(name, {0: ""}, cells, start_s, offset_s, str(index.name), ",")


def read_timed_tables(source: Source) -> list[TimedTable]:
    """Read a text's table, or that of each visible sheet that has one."""
    if source.head.startswith(b"PK\x03\x04"):
        from zcap._readers.workbook import sheet_grids  # openpyxl is slow to import

        grids = sheet_grids(source.read(), source.name)
        texts = {grid.sheet or "": _as_csv(grid) for grid in grids if not grid.hidden}
    elif source.head[8:] and not source.start:
        raise InputError(f"{source.name} is not text or a workbook; save it as .csv or .xlsx.")
    else:
        texts = {"": _whole_text(source)}
    headers = {sheet: header for sheet, text in texts.items() if (header := _find_header(text))}
    if not headers:
        raise InputError(
            f"{source.name} has no table of times; it needs a row of titles, and under it rows "
            "with a date, a time and a figure, like 2026-03-02 06:00,420. In a spreadsheet, "
            "format the times as dates."
        )
    return [
        _table(texts[sheet], header, source.name, sheet if len(headers) > 1 else "")
        for sheet, header in headers.items()
    ]


def _whole_text(source: Source) -> bytes:
    whole, lines = io.BytesIO(), 0
    for text in source.texts():
        whole.write(text.replace("\0", "").encode(errors="replace"))
        check_limit(lines := lines + text.count("\n"), MAX_INTERVALS, "rows", source.name)
        check_limit(whole.tell() / 2**20, MAX_SERIES_BYTES // 2**20, "MiB", source.name)
    if source.file.damage:
        raise InputError(source.file.damage[0])
    return whole.getvalue()


def _as_csv(grid: Grid) -> bytes:
    text, last = io.StringIO(), 0
    for number, cells in grid.rows:
        text.write("\n" * (min(number, MAX_INTERVALS) - last - 1))
        csv.writer(text, lineterminator="\n").writerow(" ".join(c.text.split()) for c in cells)
        last = number
    return text.getvalue().encode(errors="replace")


def _find_header(text: bytes) -> _Header | None:
    """Find the titles over the first row that has a time and a figure."""
    lines = text[:_HEAD_BYTES].decode(errors="replace").split("\n")[:_HEAD_LINES]
    found = [header for delimiter in "\t;|," if (header := _header_with(lines, delimiter))]
    return max(found, key=lambda header: len(header.rows), default=None)


def _header_with(lines: Iterable[str], delimiter: str) -> _Header | None:
    line, titles, time, rows = 0, list[str](), 0, list[list[str]]()
    reader = csv.reader((f"{x}\n" for x in lines), delimiter=delimiter, skipinitialspace=True)
    try:
        for record in reader:
            cells = [text_cell(cell).text for cell in record]
            filled = [cell for cell in cells if cell]
            column = _time_column(cells, titles)
            if column is not None:
                others = cells[:column] + cells[column + 1 :]
                if titles and any(map(FIGURE.fullmatch, others)):
                    time = time if rows else column
                    rows.append(cells)
            elif not rows and len(cells) > 1 and not _NOT_DATA.fullmatch("".join(filled) or "-"):
                # A first row whose time is at fault must not pass for the titles.
                under_titles = len(titles) == len(cells) and all(titles[1:])
                if not (under_titles and FIGURE.fullmatch(cells[-1])):
                    line, titles = reader.line_num - 1, cells
    except csv.Error:
        pass  # pandas will say what is wrong
    return _Header(line, delimiter, titles, rows, time) if rows else None


def _time_column(cells: Sequence[str], titles: Sequence[str]) -> int | None:
    dates = [at for at, cell in enumerate(cells) if stamps.is_date(cell)]
    # A count of bytes can look like a time since 1970.
    named = [0, *(at for at, title in enumerate(titles[: len(cells)]) if _TIME_TITLE.search(title))]
    epochs = [at for at in reversed(named) if cells and stamps.is_epoch(cells[at])]
    with_clock = [at for at in dates if ":" in cells[at].removesuffix(" 00:00:00")]
    return next(iter(with_clock + epochs + dates), None)


def _table(text: bytes, header: _Header, file: str, sheet: str) -> TimedTable:
    name = f"{file}, sheet {sheet}" if sheet else file
    first, time = header.rows[0], header.time
    clocks = [at for at, cell in enumerate(first) if stamps.is_clock(cell)]
    # A duration looks like a time of day, but changes less.
    clock = max(
        clocks, key=lambda at: len({str(r[at : at + 1]) for r in header.rows}), default=None
    )
    cells = _data_rows(_read_cells(text, header, clock, name), header, name)
    try:
        # A date may stand only beside the first of its times.
        times = _texts(cells[time] if clock is None else cells[time].ffill())
        clock_s, offset_s = (
            stamps.epoch_stamps(times)
            if stamps.is_epoch(first[time])
            else stamps.written_stamps(times, None if clock is None else _texts(cells[clock]))
        )
    except stamps.CellError as error:
        raise InputError(f"{name}, row {cells.index[error.position]}: {error.clause}") from None
    titles = {
        at: " ".join(title.split())
        for at, title in enumerate(header.titles)
        if at not in (time, clock) and not any(map(stamps.is_date, first[at : at + 1]))
    }
    start_s = clock_s if offset_s is None else clock_s - offset_s
    time_title = " ".join(title for at, title in enumerate(header.titles) if at in (time, clock))
    return TimedTable(name, titles, cells, start_s, offset_s, time_title, header.delimiter, sheet)


def _texts(cells: "pd.Series") -> list[str]:
    return [text_cell(text).text for text in cells.fillna("").tolist()]


def _read_cells(text: bytes, header: _Header, clock: int | None, name: str) -> pd.DataFrame:
    width = max(len(header.titles), len(header.rows[0])) + 1  # the last shows any cell too many
    check_limit(width - 1, MAX_COLUMNS, "columns", name)
    check_limit(width * text.count(b"\n"), MAX_SERIES_BYTES // 4, "cells", name)
    # Until a mark is proved pandas gets none, and leaves 1.500 as text for the column to settle.
    figures = (cell for row in header.rows for cell in row if not stamps.is_epoch(cell))
    mark = "." if header.delimiter == "," else mark_of(figures, None) or "\x01"
    body = io.BytesIO(text)
    for _ in range(header.line + 1):
        body.readline()
    options: dict[str, Any] = {"names": range(width), "index_col": False, "decimal": mark}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # text among the numbers
            warnings.simplefilter("ignore", pd.errors.ParserWarning)
            cells: pd.DataFrame = pd.read_csv(
                body,
                sep=header.delimiter,
                dtype={at: object for at in (header.time, clock) if at is not None},
                skip_blank_lines=False,
                skipinitialspace=True,
                **options,
            )
    except pd.errors.ParserError as error:
        if wide := re.search(r"fields in line (\d+)", str(error)):
            raise _too_wide(name, header.line + 1 + int(wide[1])) from None
        at = re.search(r"starting at row (\d+)", str(error))
        row = f", row {header.line + 2 + int(at[1])}" if at else ""
        raise InputError(f"{name}{row}: a quotation mark is never closed; close it.") from None
    cells.index += header.line + 2
    return cells


def _data_rows(cells: pd.DataFrame, header: _Header, name: str) -> pd.DataFrame:
    """Drop blank rows, comments, totals, and the header where files were joined."""
    undated = ~cells[header.time].str.match(r"\d", na=False)
    dropped = []
    for number, *row in cells[undated].dropna(how="all").itertuples():
        texts = [text_cell(str(cell)).text for cell in row if cell == cell]
        is_header = texts == [title for title in header.titles if title]
        if is_header or not any(texts) or _NOT_DATA.fullmatch(next(filter(None, texts))):
            dropped.append(number)
    if undated.any():
        cells = cells.drop(index=dropped).dropna(how="all")
    titled = max(at for at, title in enumerate(header.titles) if title) + 1
    surplus = cells.iloc[:, titled:].notna().any(axis=1)
    if surplus.any():
        raise _too_wide(name, surplus.idxmax())
    return cells


def _too_wide(name: str, row: object) -> InputError:
    return InputError(
        f"{name}, row {row}: it has more cells than there are titles; give every column a title, "
        "and put quotes round a number that holds a comma."
    )
