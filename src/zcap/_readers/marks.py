"""Which of "." and "," is a table's decimal mark, as its own numbers show."""

import re
from collections.abc import Iterable, Mapping, Sequence

from zcap._readers.columns import Layout
from zcap._readers.grids import Cell
from zcap._units import readings

_FIGURE = re.compile(r"[+-]?([0-9.,]*[0-9])(e[+-]?[0-9]+)?\s*([a-z%/ ]*)", re.IGNORECASE)
# A spreadsheet saves with commas where its locale has a decimal point, else with semicolons.
_USUAL_MARKS = {",": (".", ","), ";": (",", ".")}  # delimiter -> decimal mark, separator


def decimal_mark(
    rows: Iterable[Mapping[str, Cell]], layout: Layout, delimiter: str | None
) -> str | None:
    """Return the mark to read 1,500 and 1.500 with, or None if they could mean either."""
    proved: set[str] = set()
    columns: dict[str, list[str]] = {}
    for row in rows:
        for column, cell in row.items():
            whole = column in layout.whole
            if cell.decimal or not (whole or column in layout.numeric):
                continue
            if figure := _FIGURE.fullmatch(re.sub(r"[\s'\u2019_](?=[0-9]{3})", "", cell.text)):
                digits, marks = figure[1], readings(figure[1])
                columns.setdefault(column, []).append(digits)
                if len(marks) == 1:
                    proved |= marks
                elif whole and digits == figure[0] and re.search("[.,](?!000)", digits):
                    proved.add("." if "," in digits else ",")
    if proved or delimiter not in _USUAL_MARKS:
        return proved.pop() if len(proved) == 1 else None
    if delimiter == "," and any("." in text for texts in columns.values() for text in texts):
        return "."  # what every program means by 123.456 between commas
    mark, separator = _USUAL_MARKS[delimiter]
    large = (columns.get(column, []) for column in (*layout.large, *layout.whole))
    return mark if any(_is_grouped(texts, separator) for texts in large) else None


def _is_grouped(texts: Sequence[str], separator: str) -> bool:
    """Tell whether a column was formatted with thousands separators, not with three decimals."""
    marked = [text for text in texts if separator in text]
    bare = [text for text in texts if text.isdigit()]
    if len(marked) + len(bare) < len(texts) or any(len(text) > 3 for text in bare):
        return False
    # Three fixed decimals would make 950 into 950.000, and free ones 1.500 into 1.5.
    if bare and any(text.endswith("0") for text in marked):
        return True
    # Scripts print three decimals after a point, whatever the delimiter, but not after a comma.
    return separator == "," and len(marked) > 1


def in_doubt(rows: Iterable[Mapping[str, Cell]], layout: Layout) -> str | None:
    """Return a typed figure such as 12.250, unless another shows that the dot is decimal."""
    columns = {*layout.numeric, *layout.whole}
    cells = [cell for row in rows for column, cell in row.items() if column in columns]
    typed = [cell.text for cell in cells if cell.decimal == "." and not cell.is_number]
    marked = [found for found in map(_FIGURE.match, typed) if found and not found[1].isdigit()]
    settled = any(found[2] or len(readings(found[1])) < 2 for found in marked)
    return None if settled else next((found[1] for found in marked if "." in found[1]), None)
