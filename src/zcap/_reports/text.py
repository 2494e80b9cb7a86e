"""Documents as plain terminal text and as Markdown."""

import re
import textwrap

from zcap._errors import without_controls
from zcap._reports.document import (
    Bullets,
    Document,
    Heading,
    Paragraph,
    Table,
    cell_text,
    is_numeric,
)

# An underscore inside a word is not emphasis, so option names are left readable.
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<!\w)_|_(?!\w)|^[#+=-](?=[\s#=-])")
_NARROWEST_COLUMN = 12
# Controls, what XML cannot hold, and the halves by which Python keeps a name that is not UTF-8.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]+")


def terminal_lines(document: Document, width: int = 80) -> list[str]:
    """Lay a document out in `width` columns. Only a table too wide to fold runs past them."""
    lines: list[str] = []
    after_heading = True
    for block in document:
        if isinstance(block, Heading | Table) and not after_heading:
            lines.append("")
        after_heading = isinstance(block, Heading)
        if isinstance(block, Heading | Paragraph):
            lines += _wrap(block.text, width)
        elif isinstance(block, Bullets):
            for item in block.items:
                lines += _wrap(item, width, "- ")
        else:
            lines += _table_lines(block, width)
    return lines


def _plain(text: str) -> str:
    return without_controls(re.sub(r"[\t\r\n]+", " ", text))


def _wrap(text: str, width: int, bullet: str = "") -> list[str]:
    return textwrap.wrap(
        _plain(text),
        width,
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_long_words=False,
        break_on_hyphens=False,
    ) or [""]


def _table_lines(table: Table, width: int) -> list[str]:
    rows = [[_plain(cell_text(cell)) for cell in row] for row in [table.columns, *table.rows]]
    right = [is_numeric(table, column) for column in range(len(table.columns))]
    widths = _fit_widths(rows, right, width)
    lines = []
    for row in rows:
        folded = [
            [cell] if len(cell) <= room else _wrap(cell, room)
            for cell, room in zip(row, widths, strict=True)
        ]
        for depth in range(max(map(len, folded), default=0)):
            parts = (cell[depth] if depth < len(cell) else "" for cell in folded)
            cells = (
                part.rjust(room) if flush else part.ljust(room)
                for part, room, flush in zip(parts, widths, right, strict=True)
            )
            lines.append("  ".join(cells).rstrip())
    return lines


def _fit_widths(rows: list[list[str]], right: list[bool], width: int) -> list[int]:
    """Narrow the widest columns, but never below their longest word."""
    columns = list(zip(*rows, strict=True))
    widths = [max(map(len, column)) for column in columns]
    spare = width - 2 * (len(widths) - 1)
    if sum(widths) <= spare:
        return widths
    floors = [
        max(
            1 if flush else min(room, _NARROWEST_COLUMN),
            *(len(word) for cell in set(column) for word in [*cell.split(), ""]),
        )
        for column, room, flush in zip(columns, widths, right, strict=True)
    ]
    while sum(widths) > spare:
        foldable = [index for index, room in enumerate(widths) if room > floors[index]]
        if not foldable:
            break
        widths[max(foldable, key=widths.__getitem__)] -= 1
    return widths


def markdown_lines(document: Document) -> list[str]:
    """Render a document as Markdown in which all text stays text."""
    lines: list[str] = []
    for block in document:
        if isinstance(block, Heading):
            lines.append(f"## {_escape(block.text)}")
        elif isinstance(block, Paragraph):
            lines.append(_escape(block.text))
        elif isinstance(block, Bullets):
            lines += [f"- {_escape(item)}" for item in block.items]
        else:
            rule = ["---:" if is_numeric(block, i) else "---" for i in range(len(block.columns))]
            head, *body = (
                [_escape(cell_text(cell)) for cell in row] for row in [block.columns, *block.rows]
            )
            lines += [f"| {' | '.join(row)} |" for row in [head, rule, *body]]
        lines.append("")
    return lines[:-1]


def _escape(text: str) -> str:
    entities = _plain(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _MARKUP.sub(lambda match: "\\" + match[0], entities)
