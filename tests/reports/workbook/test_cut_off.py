"""No cell is cut off: LibreOffice says what each shows, and a font's own metrics how wide that is.

The font is DejaVu Sans, which LibreOffice takes where Calibri is missing. A column's width is in
digits of that font.
"""

import csv
from functools import cache

import pytest
from matplotlib import font_manager
from office import Values, convert, load_cells
from openpyxl.utils import get_column_letter
from PIL import ImageFont
from places import EXAMPLES
from plan_workbooks import assert_agrees

import zcap
from zcap._reports.workbook.models import write_models
from zcap._reports.workbook.plan import write_plan

PLANS = {
    "by-the-hour": {"workload": "tls", "rate": "100k/h"},
    "huge": {"workload": "tls", "rate": 9e11, "bytes_per_sec": 9e14, "cipher": "CCA8"},
}
SITES = ["payments.toml"]
LINE_POINTS = 13.5  # of an 11-point font


@cache
def font(bold):
    face = font_manager.FontProperties(family="DejaVu Sans", weight="bold" if bold else "normal")
    return ImageFont.truetype(
        font_manager.findfont(face), 100, layout_engine=ImageFont.Layout.BASIC
    )


@cache
def digits(text, bold):
    return font(bold).getlength(text) / font(False).getlength("0")


def lines_needed(text, bold, room):
    lines, used = 1, 0
    for word in text.split():
        if used and used + digits(word, bold) > room:
            lines, used = lines + 1, 0
        more, used = divmod(used + digits(word, bold), room)
        lines, used = lines + more, used + digits(" ", bold)
    return lines


def cut_off(sheet, shown):
    """Yield each cell that does not fit its column, or that wraps past its row's height."""
    widths = {n: d.width for d in sheet.column_dimensions.values() for n in range(d.min, d.max + 1)}
    ends = {(area.min_row, area.min_col): area.max_col for area in sheet.merged}
    for row, texts in enumerate(shown, start=1):
        for column, text in enumerate(texts, start=1):
            if not text.strip():
                continue
            cell, last = sheet.cell(row, column), ends.get((row, column), column)
            width = sum(widths.get(n, 8.43) for n in range(column, last + 1))
            size, bold = cell.font.sz / 11, cell.font.b
            room = (width - 0.5 - 1.3 * cell.alignment.indent) / size
            if cell.alignment.wrap_text and cell.data_type != "n":
                height = sheet.row_dimensions[row].height or 15
                fits = lines_needed(text, bold, room) * LINE_POINTS * size <= height
            else:
                fits = digits(text, bold) <= room
            if not fits or text.startswith("#"):
                yield f"{sheet.title}!{get_column_letter(column)}{row}: {text}"


@pytest.fixture(scope="module")
def sites():
    return {name: zcap.plan(EXAMPLES / name) for name in SITES}


@pytest.fixture(scope="module")
def written(tmp_path_factory, sites):
    folder = tmp_path_factory.mktemp("shown")
    plans = {name: zcap.plan(**options) for name, options in PLANS.items()}
    for name, plan in (plans | sites).items():
        write_plan(plan, folder / f"{name}.xlsx")
    export = zcap.export(profile=EXAMPLES / "measurements.csv")
    on_z15 = {"workloads": zcap.export().workloads, "capacity": export.capacity}
    vars(export).update({n: [r for r in x if r["machine"] == "z15"] for n, x in on_z15.items()})
    write_models(export, folder / "models.xlsx")
    return folder


@pytest.fixture(scope="module")
def folder(written):
    convert(written, written.glob("*.xlsx"))
    return written


@pytest.mark.parametrize("name", SITES)
def test_an_example_sites_workbook_holds_its_order(written, sites, name):
    values = Values(written / f"{name}.xlsx")
    for n, machine in enumerate(sites[name].machines, start=1):
        assert_agrees(values, machine.plan, f"_{n}")
    assert values["in_rate"] == values["in_rate_1"] > 0


@pytest.mark.parametrize("name", [*PLANS, *SITES, "models"])
def test_every_cell_shows_whole(folder, name):
    found = []
    for sheet in load_cells(folder / f"{name}.xlsx", data_only=True):
        with (folder / "done" / f"{name}-{sheet.title}.csv").open(encoding="utf-8") as file:
            found += cut_off(sheet, csv.reader(file))
    assert found == []


def test_a_figure_that_grows_after_an_edit_shrinks_to_fit(folder):
    sheet = load_cells(folder / "by-the-hour.xlsx", ["Plan"], data_only=True)["Plan"]
    figures = [cell for row in sheet for cell in row if isinstance(cell.value, int | float)]
    assert len(figures) > 30
    assert all(cell.alignment.shrink_to_fit for cell in figures)
