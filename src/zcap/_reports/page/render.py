"""Blocks into HTML. Every value is escaped: no template marks anything as safe."""

import base64
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from zcap import __version__
from zcap._reports.document import Document, Table, cell_text, is_numeric
from zcap._reports.page.blocks import Page
from zcap._reports.text import UNPRINTABLE


def write_page(page: Page, command: Sequence[str], path: Path) -> None:
    """Write one file that asks for no other. `command` is its words, already quoted."""
    template = _environment().get_template("page.html")
    with path.open("w", encoding="utf-8") as file:
        file.writelines(template.generate(page=page, command=command, version=__version__))


def fragment(document: Document) -> str:
    """Return a document for a notebook, whose own style sheet then sets it."""
    return _environment().get_template("fragment.html").render(blocks=document)


def _figure_columns(table: Table) -> list[bool]:
    return [is_numeric(table, column) for column in range(len(table.columns))]


def _printable(value: object) -> object:
    return UNPRINTABLE.sub(" ", value) if type(value) is str else value


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__ or "", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "base64": lambda data: base64.b64encode(data).decode("ascii"),
        "cell": cell_text,
        "figure_columns": _figure_columns,
        "kind": lambda block: type(block).__name__,
    }
    environment.tests["failed"] = lambda cell: str(cell).partition(",")[0] in ("NO", "FAIL")
    return environment
