"""Input past a limit is refused, and input within them is read, under a cap on memory and time."""

import io
import json
import os
import subprocess
import sys
import zipfile

import openpyxl
import pytest
from places import FIXTURES

resource = pytest.importorskip("resource")

# Several times what all the cases take together.
MEMORY_BYTES, CPU_S = 2**30, 60
RUN_EACH = """
import contextlib, io, json, sys
from zcap._cli import run
results = {}
for name, command in json.loads(sys.argv[1]).items():
    with contextlib.redirect_stdout(io.StringIO()) as text, contextlib.redirect_stderr(text):
        results[name] = run([command, name]), text.getvalue()
print(json.dumps(results))
"""
SITE, TABLE = "name,workload,rate\n", "operation,bytes,ops_per_sec\n"
TOML = '[[workloads]]\nworkload = "tls"\n'
PROFILE = '{"format_version": 1, "measurements": [%s{}]}'
ROW = "<row><c><v>1</v></c></row>"


def workbook(shown="", hidden="", after=""):
    """Return a site that plans, with more XML in and after its rows, and in a hidden sheet."""
    book, plain, result = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    for row in (["name", "workload", "rate"], ["web", "tls", 15000]):
        book.active.append(row)
    book.create_sheet("Old").append([1])
    book["Old"].sheet_state = "hidden"
    book.save(plain)
    added = {"sheet1.xml": f"{shown}</sheetData>{after}", "sheet2.xml": f"{hidden}</sheetData>"}
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(result, "w", 8, compresslevel=1) as new:
        for part in old.namelist():
            end = added.get(part.rpartition("/")[2], "</sheetData>")
            new.writestr(part, old.read(part).replace(b"</sheetData>", end.encode()))
    return result.getvalue()


def numbered(line, count):
    return "".join(map(line.format, range(count)))


def shared(name):
    return lambda: (FIXTURES / "limits" / name).read_bytes()


PLANNED = "8561-704"  # the model for 15,000 TLS connections a second
FAR = "".join(f'<row r="{n}"><c r="XFD{n}"><v>1</v></c></row>' for n in range(3, 9000))
CASES = {
    "merged.xlsx": ("plan", shared("merged-column.xlsx"), 0, PLANNED),
    "hidden.xlsx": ("plan", lambda: workbook(hidden=ROW * 2_000_000), 0, PLANNED),
    "unpacks.xlsx": ("plan", lambda: workbook(after=" " * 2**26), 2, "32 MiB unpacked"),
    "tags.xlsx": ("plan", lambda: workbook(after="<a/>" * 7_000_000), 2, "32 MiB unpacked"),
    "far.xlsx": ("plan", lambda: workbook(shown=FAR), 2, "2,000,000 cells"),
    "empty-rows.csv": ("plan", lambda: SITE + "web,tls,15000\n" + ",,\n" * 100_000, 0, PLANNED),
    "rows.csv": ("fit", lambda: TABLE + "sha-256,64,5\n" * 1_000_000, 2, "100,000 rows"),
    "lines.csv": ("fit", lambda: TABLE + "\n" * 2**23, 2, "2,097,152 lines"),
    "columns.csv": ("plan", lambda: SITE + "a," * 5000, 2, "1,000 columns"),
    "line.csv": ("plan", lambda: "x" * 2**20 + "\n" + SITE, 2, "65,536 characters"),
    "digits.csv": ("fit", lambda: f"{TABLE}sha-256,64,{'1' * 30_000}!\n", 2, "400 digits"),
    "blanks.csv": ("plan", lambda: f"{SITE}web,tls,1{' ' * 30_000}!\n", 2, "400 digits"),
    "workloads.csv": ("plan", lambda: SITE + "web,tls,1\n" * 5001, 2, "5,000 workloads"),
    "series.csv": ("fit", lambda: TABLE + numbered("op{},64,5\n", 5001), 2, "5,000 series"),
    "rows.json": ("fit", lambda: PROFILE % ("{}," * 100_000), 2, "100,000 rows"),
    "listing.txt": ("analyze", lambda: "CARD.DOM TYPE" + "\n" * 2**22, 2, "2,097,152 lines"),
    "blank.txt": ("analyze", lambda: "\n" * 2**20, 2, "holds nothing"),
    "many-keys.toml": ("plan", lambda: TOML + numbered("k{}=1\n", 1001), 2, "1,000 different keys"),
    "deep.toml": ("plan", shared("deep.toml"), 2, "10 deep"),
    "bigint.toml": ("plan", shared("bigint.toml"), 2, "400 digits"),
    "hex.toml": ("plan", lambda: f"{TOML}rate = 0x{'f' * 5000}", 2, "400 digits"),
    "nested.toml": ("plan", lambda: f"{TOML}rate = {'[' * 20}{']' * 20}", 2, "10 deep"),
    "keys.toml": ("plan", lambda: f"{TOML}{'a.' * 100_000}a = 1", 2, "10 deep"),
    "large.toml": ("plan", lambda: TOML * 200_000, 2, "4 MiB"),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    for name, (_, make, *_) in CASES.items():
        content = make()
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_S, CPU_S))

    commands = json.dumps({name: case[0] for name, case in CASES.items()})
    done = subprocess.run(
        [sys.executable, "-c", RUN_EACH, commands],
        cwd=folder,
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},  # each thread reserves memory
        preexec_fn=cap,
        stdout=subprocess.PIPE,
        check=True,
    )
    return json.loads(done.stdout)


@pytest.mark.parametrize("name", CASES)
def test_within_a_limit_or_past_it(results, name):
    status, text = results[name]
    assert status == CASES[name][2], text
    assert CASES[name][3] in text
