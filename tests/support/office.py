"""Reading workbooks, changing their named cells, and recalculating them in LibreOffice."""

import csv
import os
import re
import shutil
import subprocess
import zipfile
from functools import cache
from unittest import mock
from xml.sax.saxutils import escape

import openpyxl
import pytest
from openpyxl.worksheet._reader import WorksheetReader

# UTF-8, as shown, and a file for each sheet.
AS_SHOWN = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,true,false,false,-1"
FRONT = ("Plan", "Calculator")
PROSE = ("Report", "Sources")  # they take no part in any sum, and are slow to lay out
EVERY_DIGIT, NUMBER = "0.00000000000000E+00", re.compile(r"-?\d\.\d{14}E[-+]\d+")


def load_cells(path, only=None, **options):
    """Load a workbook, or `only` some sheets, without the slow restyling of its merged cells."""
    bind_all = WorksheetReader.bind_all

    def bind_chosen(reader):
        if only is None or reader.ws.title in only:
            bind_all(reader)

    def list_merged(reader):
        merged = reader.parser.merged_cells
        reader.ws.merged = merged.mergeCell if merged else []

    with mock.patch.multiple(WorksheetReader, bind_merged_cells=list_merged, bind_all=bind_chosen):
        return openpyxl.load_workbook(path, **options)


def named_cell(book, name):
    ((sheet, place),) = book.defined_names[name].destinations
    return book[sheet][place.replace("$", "")]


class Values:
    """The results stored in a workbook: `values["out_cp_busy"]`."""

    def __init__(self, path, only=FRONT):
        self.book = load_cells(path, only, data_only=True)

    def __contains__(self, name):
        return name in self.book.defined_names

    def __getitem__(self, name):
        return named_cell(self.book, name).value


@cache
def as_written(path):
    return Values(path).book


class Recalculated(Values):
    """The results that LibreOffice worked out for an edited copy of a workbook."""

    def __init__(self, written, copy):
        self.written, self.copy, self.styled = written, copy, as_written(written)
        self.book = openpyxl.Workbook()
        self.book.defined_names = self.styled.defined_names
        front = self.book.create_sheet(self.styled.sheetnames[0])
        for row in self.rows(front.title):
            front.append(row)

    def rows(self, sheet):
        with open(f"{self.copy.with_suffix('')}-{sheet}.csv", encoding="utf-8", newline="") as file:
            rows = list(csv.reader(file))
        return [[float(x) if NUMBER.fullmatch(x) else x or None for x in row] for row in rows]

    def stale(self):
        """Return how many formulas there are, and those whose stored result is not this one."""
        formulas = [cell for cell in cells(load_cells(self.written)) if cell.data_type == "f"]
        stored, rows, stale = Values(self.written, None).book, cache(self.rows), []
        for cell in formulas:
            ours = stored[cell.parent.title][cell.coordinate].value
            ours = int(ours) if isinstance(ours, bool) else ours
            theirs = rows(cell.parent.title)[cell.row - 1][cell.column - 1]
            if isinstance(theirs, float):
                theirs = pytest.approx(theirs, rel=1e-6, abs=1e-5)
            if ours in (None, "#N/A") or ours != theirs:
                stale.append((cell.parent.title, cell.coordinate, cell.value, ours, theirs))
        return len(formulas), stale


def cells(book):
    return (cell for sheet in book for row in sheet.iter_rows() for cell in row)


def office(folder, *arguments):
    program = shutil.which("soffice")
    if program is None:
        reason = "LibreOffice is not installed (Debian: libreoffice-calc)"
        if os.environ.get("ZCAP_REQUIRE_OFFICE") == "1":
            pytest.fail(reason)
        pytest.skip(reason)
    settings = f"-env:UserInstallation={(folder / 'settings').as_uri()}"
    command = [program, settings, "--headless", *arguments]
    subprocess.run(command, check=True, capture_output=True, timeout=900)


def convert(folder, paths, to=AS_SHOWN):
    """Have LibreOffice save workbooks as CSV, and return where."""
    office(folder, "--convert-to", to, "--outdir", folder / "done", *paths)
    return folder / "done"


def run_basic(folder, code):
    """Run Basic in a LibreOffice that has already been started once in this folder."""
    (folder / "settings/user/basic/Standard/Module1.xba").write_text(
        '<script:module xmlns:script="http://openoffice.org/2000/script" script:name="Module1" '
        f'script:language="StarBasic">Sub Main\n{escape(code)}\nEnd Sub</script:module>'
    )
    office(folder, "macro:///Standard.Module1.Main")


@cache
def parts_to_recalculate(path):
    """Return a workbook's XML with no stored result and no prose, showing every digit."""
    with zipfile.ZipFile(path) as file:
        parts = {name: file.read(name).decode() for name in file.namelist()}
    for number, title in enumerate(as_written(path).sheetnames, start=1):
        name = f"xl/worksheets/sheet{number}.xml"
        parts[name] = re.sub(r"(?<=</f>)<v>[^<]*</v>", "", parts[name])
        assert "</f><v" not in parts[name]
        if title in PROSE:
            assert "</f>" not in parts[name]
            parts[name] = re.sub(r"(?s)<row .*</row>|<mergeCells.*</mergeCells>", "", parts[name])
    styles = re.sub(r'formatCode="[^"]*"', f'formatCode="{EVERY_DIGIT}"', parts["xl/styles.xml"])
    return parts | {"xl/styles.xml": re.sub(r'<xf numFmtId="\d+"', '<xf numFmtId="164"', styles)}


def with_entry(sheet, place, entry):
    """Return a sheet's XML with a number, a text, a formula or nothing in one cell."""
    content = ">" if entry is None else f"><v>{entry}</v>"
    if isinstance(entry, str):
        content = f' t="inlineStr"><is><t>{escape(entry)}</t></is>'
        content = f"><f>{escape(entry[1:])}</f>" if entry.startswith("=") else content
    (old,) = re.finditer(rf'(<c r="{place}" s="\d+")(/>|.*?</c>)', sheet)
    return f"{sheet[: old.start()]}{old[1]}{content}</c>{sheet[old.end() :]}"


def recalculate(folder, edits):
    """Apply `{key: (workbook, {name: entry})}` to copies, and return each copy's results by key.

    Editing the XML and reading CSV takes half the time of loading and saving workbooks.
    """
    copies, front = {}, "xl/worksheets/sheet1.xml"
    for number, (key, (path, entries)) in enumerate(edits.items()):
        parts = dict(parts_to_recalculate(path))
        for name, entry in entries.items():
            cell = named_cell(as_written(path), name)
            assert cell.parent.title in FRONT
            parts[front] = with_entry(parts[front], cell.coordinate, entry)
        copies[key] = folder / f"edited-{number}.xlsx"
        with zipfile.ZipFile(copies[key], "w") as file:
            for name, text in parts.items():
                file.writestr(name, text)
    done = convert(folder, copies.values())
    return {key: Recalculated(edits[key][0], done / copy.name) for key, copy in copies.items()}
