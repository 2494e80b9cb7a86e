"""Keys of a whole site that a table gives outside its columns, such as "Machine | z16"."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from zcap._errors import InputError, with_keys
from zcap._inputs.keys import SYNONYMS, key_names, parse_key, unknown_key
from zcap._readers.columns import Layout, nearest, snake_case
from zcap._readers.grids import Cell, Grid, text_cell

_OF_ONE_ROW = (
    "name",
    "notes",
    "rate",
    "replaces",
    "assumed",
    "hours",
    "starts",
)  # in a title these are words, not settings
# Any value suits these, so a word that merely resembles one is no sign of a setting.
_FREE_TEXT = {"title", "cpc", "lpar", "failover_to", "operation", "profile", "baseline", "encoding"}
_ROWS_SHOWN = 3
_Rows = Sequence[tuple[int, Sequence[Cell]]]


@dataclass
class Settings:
    """What stands above a header, or on a sheet that has none."""

    layout: Layout
    read: Callable[[str, str, Cell], str]  # key, its title and its cell -> text for its parser
    values: dict[str, Any] = field(default_factory=dict)
    mistakes: list[str] = field(default_factory=list)
    unread_sheets: list[str] = field(default_factory=list)  # each as "Name (why it is unread)"

    def take(self, grid: Grid) -> Grid:
        """Gather a grid's settings, and return what is left of it."""
        scores = [self.layout.score([cell.text for cell in cells]) for _, cells in grid.rows]
        header = next((index for index, score in enumerate(scores) if score > 1), None)
        if grid.hidden:
            keyed = [row for row, score in zip(grid.rows, scores, strict=True) if score]
            rows = keyed if header is None else grid.rows[header + 1 :]
            if held := [cells for _, cells in rows if _has_figure(cells)]:
                self.unread_sheets.append(f"{grid.sheet} (it is hidden, and holds {_shown(held)})")
            return grid
        if header is not None:
            self._gather(grid, [*grid.above, *grid.rows[:header]])
            return replace(grid, rows=grid.rows[header:])
        if grid.sheet is None:
            return grid  # the file's only table, whose header is at fault
        keys = self._gather(grid, grid.rows)
        figures = [(n, cells) for n, cells in grid.rows if n not in keys and _has_figure(cells)]
        if set(keys.values()) - {"title"}:
            for number, cells in figures:
                label = next(cell.text for cell in cells if cell.text)
                self.mistakes.append(f"{_place(grid, number)}: {unknown_key(snake_case(label))[0]}")
        elif figures and not any(scores):
            self.unread_sheets.append(f"{grid.sheet} (no title in it is a key)")
        return replace(grid, rows=[]) if keys else grid

    def _gather(self, grid: Grid, rows: _Rows) -> dict[int, str]:
        """Return the key of each row that is a setting."""
        found = {}
        for number, cells in rows:
            for title, cell in _pairs(cells):
                if key := self._setting(_place(grid, number), title, cell):
                    found[number] = key
        return found

    def _setting(self, place: str, title: str, cell: Cell) -> str | None:
        written = SYNONYMS.get(snake_case(title), snake_case(title))
        key = written if written in key_names() else nearest(written, set(key_names()) - _FREE_TEXT)
        if key is None or key in _OF_ONE_ROW:
            return None
        misspelt = key != written
        try:
            if cell.uncalculated:
                raise InputError(f"{cell.text} has no saved result; recalculate and save.")
            text = self.read(key, title, cell)
            parse_key(key, text)
        except InputError as error:
            if misspelt or (" " in cell.text and not cell.text[0].isdigit()):
                return None  # words of a title
            cause = str(with_keys(error)).removeprefix(f"{key}: ")
            self.mistakes.append(f"{place}: {key}: {cause}")
            return key
        if misspelt:
            self.mistakes.append(f"{place}: {written} is not a key; did you mean {key}?")
        elif self.values.setdefault(key, text) != text:
            self.mistakes.append(f"{place}: {key} is given twice; remove one.")
        return key


def _pairs(cells: Sequence[Cell]) -> Iterator[tuple[str, Cell]]:
    filled = [cell for cell in cells if cell.text]
    if not filled or filled[0].text.startswith(("#", "//")):
        return
    if len(filled) > 1:
        yield filled[0].text, filled[1]
    # Words after a colon are a title, as in "Baseline: the March peak".
    elif match := re.fullmatch(r"([^:=]+)[:=]\s*(\S+|[0-9][0-9., ]*%?)", filled[0].text):
        yield match[1], text_cell(match[2])


def _shown(rows: Sequence[Sequence[Cell]]) -> str:
    texts = [", ".join(cell.text for cell in cells if cell.text)[:60] for cells in rows]
    return "; ".join(texts[:_ROWS_SHOWN] + ["and more"] * (len(texts) > _ROWS_SHOWN))


def _has_figure(cells: Sequence[Cell]) -> bool:
    return any(cell.text[0].isdigit() for cell in [cell for cell in cells if cell.text][1:])


def _place(grid: Grid, number: int) -> str:
    return f"sheet {grid.sheet}, row {number}" if grid.sheet else f"row {number}"
