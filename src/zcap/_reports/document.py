"""A report as a list of blocks, which each output format renders in its own way."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from typing import Any, Protocol

_TRACE = 0.001
_FIGURE = re.compile(r"[+<>-]*[\d,]*\.?\d+(%|!| MB)?")


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


class Rows(Protocol):
    """A list of rows, or something too large for one that makes them as they are read."""

    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Sequence[Any]]: ...


@dataclass(frozen=True)
class Table:
    """Cells are text, numbers or None. Numbers stay numbers in CSV and xlsx."""

    columns: Sequence[str]
    rows: Rows

    @classmethod
    def from_records(cls, records: Iterable[Mapping[str, Any]]) -> "Table":
        """Build a table with one column for each key that any record has."""
        listed = list(records)
        columns = list(dict.fromkeys(key for record in listed for key in record))
        return cls(columns, [[record.get(key) for key in columns] for record in listed])

    def without_empty_columns(self) -> "Table":
        columns = enumerate(zip(*self.rows, strict=True))
        kept = [n for n, cells in columns if any(cell not in (None, "") for cell in cells)]
        return Table([self.columns[n] for n in kept], [[row[n] for n in kept] for row in self.rows])


Block = Heading | Paragraph | Bullets | Table
Document = Sequence[Block]


def number(value: float | None, digits: int = 3) -> str:
    """Format a figure for reading: `digits` significant digits, but every whole digit."""
    if value is None or value != value:
        return "-"
    if abs(value) >= 1e15:
        return f"{value:.3g}"
    if abs(value) >= 10**digits - 0.5 or value == int(value):
        return f"{value:,.0f}"
    text = f"{value:#.{digits}g}".rstrip(".")
    return f"{Decimal(text):f}" if abs(value) >= 1e-15 else text


def amount(value: float) -> str:
    """Format a load or a cost, of which a trace is as good as none."""
    return f"under {_TRACE}" if 0 < value < _TRACE else number(value)


def percent(share: float) -> str:
    """Write a share in whole percent, of which a little is not none."""
    return "under 1%" if 0 < share <= 0.005 else f"{share:,.0%}"


def spread(low: float, high: float) -> str:
    """Write a range with no more decimals at its low end than at its top."""
    if low >= 0 and 0 < high < _TRACE:
        return amount(high)
    top = number(high)
    decimals = len(top.partition(".")[2])
    bottom = f"{low:,.{decimals}f}" if decimals and "e" not in top else number(low)
    return f"{bottom} to {top}"


def cell_text(value: Any) -> str:
    """Format one table cell for reading."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None or isinstance(value, int | float):
        return number(value)
    return str(value)


def is_numeric(table: Table, column: int) -> bool:
    """Tell whether a column holds figures, which read best aligned to the right."""
    cells = [cell_text(row[column]) for row in islice(table.rows, 200)]
    figures = [cell for cell in cells if cell not in ("", "-")]
    return bool(figures) and all(_FIGURE.fullmatch(cell) for cell in figures)
