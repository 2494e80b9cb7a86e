"""`zcap export`: the flat files, and the calculator as LibreOffice works it out."""

import csv
import io
import json
import math
from dataclasses import replace

import pytest
from office import Values, cells, load_cells, named_cell, recalculate, run_basic
from places import ROOT
from plan_workbooks import assert_agrees

import zcap
from zcap._api.export import FORMULA, WORKLOAD_FORMULA
from zcap._reports.workbook.models import pasteable, write_models

CONTEXT = ["machine", "platform", "device", "interface", "key_mode", "jobs", "cards"]
# Made up: 2 us and 1 ns a byte, and a name that a spreadsheet would run.
OWN = """operation,bytes,ops_per_sec,device,jobs,flags
aes-256-gcm,2000,250000,cpacf,1,
aes-256-gcm,8000,100000,cpacf,1,
=1+1,512,1000,cpacf,1,
sha-512,512,5,cpacf,1,emulated
"""
ASKED = [
    ("aes-128-cbc", 64),
    ("aes-128-cbc", 20_000),
    ("AES-128-CBC", 4 * 2**20),
    ("sha-512", 1024),
    ("rsa-2048-crt", 16_384),
    ("rsa-2048-crt", None),
    ("sha-256", 4096),
]
WRONG = [
    {"in_operation": "aes*"},
    {"in_operation": None},
    {"in_bytes": "16K"},
    {"in_bytes": -5},
    {"in_rate": "fast"},
]
TLS, AMS = {"workload": "tls"}, {"workload": "mq-ams"}
ENDS = ("", "_low", "_high")
SEND = "TLS send, AES-256-GCM, TLS 1.3"
RSA, TLS13 = "TLS 1.2 RSA exchange connection, RSA 2048", "TLS 1.3 connection, RSA 2048"
# A machine's entries, and its lines: a unit, its entries, and the same work in a site.
SIZED = [
    (
        {"machine": "z15"},
        [
            (f"{RSA}, client certificate", {"rate": 9000}, TLS | {"client_auth": True}),
            (TLS13, {"rate": 5000, "resumption": 0.4}, TLS | {"protocol": "1.3"}),
        ],
    ),
    (
        {"machine": "3931-508", "current_msu": 600, "spares": 2},
        [
            (TLS13, {"rate": 4000, "resumption": 0.25}, TLS | {"protocol": "1.3"}),
            (SEND, {"mb_per_sec": 100, "bytes": 20_000}, TLS | {"cipher": "1302"}),
            (
                "MQ channel message, AES-256-GCM, TLS 1.3",
                {"rate": 9000, "bytes": 16_384},
                {"workload": "mq-channel"},
            ),
        ],
    ),
    (
        {"machine": "z14-zr1", "capacity": "Txx", "target_utilization": 0.5},
        [
            ("Data set MB, secure keys", {"mb_per_sec": 900}, {"workload": "dataset"}),
            (
                "MQ AMS message, Integrity, RSA 2048",
                {"rate": 70, "bytes": 3_000_000},
                AMS | {"policy": "integrity"},
            ),
        ],
    ),
    (
        {"machine": "z14-zr1"},
        [
            (
                "MQ AMS message, Privacy, RSA 4096",
                {"rate": 1e6, "bytes": 2048},
                AMS | {"key_bits": 4096},
            )
        ],
    ),
    (
        {"machine": "z16", "platform": "linux", "current_ifls": 3},
        [
            (TLS13, {"rate": 20_000, "resumption": 0.5}, TLS | {"protocol": "1.3"}),
            (f"{RSA}, Linux", {"rate": 900}, TLS),
            (SEND, {"mb_per_sec": 300, "bytes": 4096}, TLS | {"cipher": "1302"}),
        ],
    ),
    (
        {"machine": "z15"},
        [
            (TLS13, {"rate": 50}, TLS | {"protocol": "1.3"}),
            (f"{RSA}, Linux", {"rate": 9000}, TLS | {"platform": "linux"}),
        ],
    ),
]
WRONG_LINES = [
    ({}, "TLS*", {"rate": 1}, "give a unit from the list"),
    ({}, SEND, {"rate": 1, "mb_per_sec": 1, "bytes": 100}, "give the units a second, or else MB"),
    ({}, SEND, {"rate": 1}, "give the bytes"),
    ({}, SEND, {"rate": 1, "bytes": 9, "resumption": 0.5}, "only a connection resumes"),
    ({"platform": "linux"}, "Data set MB, secure keys", {"rate": 1}, "this machine has no figure"),
]


def workload_entries(machine, lines):
    entries = {f"in_{name}": value for name, value in machine.items()}
    for n, (unit, own, *_) in enumerate([*lines, (None, {})], start=1):
        entries[f"in_unit_{n}"] = unit
        entries |= {f"in_unit_{x}_{n}": v for x, v in ({"rate": None, "bytes": None} | own).items()}
    return entries


def cut_down(export):
    """Cut the long tables down, as every edited copy is saved and loaded whole."""
    machines = {"z15", "z16", "z14-zr1"}
    names = tuple(line[0].removesuffix(", Linux") for _, lines in SIZED for line in lines)
    operations = {"aes-256-gcm", *(name.lower() for name, _ in ASKED)}
    models = [m for m in export.models if m["from_profile"] or m["operation"] in operations]
    small = replace(export, models=models)
    vars(small).update(
        workloads=[
            r
            for r in zcap.export().workloads
            if r["name"].startswith(names) and r["machine"] in machines
        ],
        capacity=[r for r in export.capacity if r["machine"] in machines and r["cps"] < 17],
    )
    return small


def documented_workload_formula():
    docs = (ROOT / "docs" / "spreadsheets.md").read_text(encoding="utf-8")
    return "".join(docs[docs.index("=C2*") + 1 :].partition("```")[0].split())


def pasted_formula():
    """Return the formula of the docs, pointed at the calculator's second line."""
    text = documented_workload_formula()
    names = ("in_unit_2", "in_machine", "in_unit_rate_2", "in_unit_bytes_2")
    for cell, name in zip(("A2", "B2", "C2", "D2"), names, strict=True):
        text = text.replace(cell, name)
    return text


def documented_time_us(model, length):
    """Work out the formula that the export carries, as a spreadsheet would."""
    names = {name: value or 0 for name, value in model.items()} | {"bytes": length}
    if not names["knee_bytes"]:
        return names["setup_us"] + length * names["ns_per_byte"] / 1000
    functions = {"IF": lambda _, a, b: a, "MAX": max, "ROUNDUP": lambda x, _: math.ceil(x)}
    return eval(FORMULA, functions, names)


@pytest.fixture(scope="module")
def models():
    return zcap.export().models


@pytest.fixture
def profile(tmp_path):
    (tmp_path / "own.csv").write_text(OWN, encoding="utf-8")
    return tmp_path / "own.csv"


def test_the_formula_gives_back_every_published_rate(models):
    by_series = {(m["operation"], *(m[name] for name in CONTEXT)): m for m in models}
    rows = zcap.catalog().astype(object).where(lambda frame: frame.notna(), None)
    used = set()
    for row in rows.to_dict("records"):
        key = (row["operation"], *(row[name] or None for name in CONTEXT))
        rate = 1e6 / documented_time_us(by_series[key], row["bytes"] or 0)
        most = 0.16 if by_series[key]["basis"] == "measured" else 0.25  # derived rates scatter
        assert abs(rate / row["ops_per_sec"] - 1) <= min(by_series[key]["worst_error"] + 1e-9, most)
        used.add(key)
    # The rest take their setup from another operation's rows.
    rest = {(m["operation"], m["basis"]) for key, m in by_series.items() if key not in used}
    assert rest == {("sha-1", "scaled"), ("sha-256", "scaled")}
    assert len(by_series) == len(models)


def test_the_tables_are_frames_in_python():
    export = zcap.export()
    assert export.to_frame("capacity").set_index("model").loc["3906-401", "msu"] == 32
    assert list(export.to_frame()["operation"]) == [row["operation"] for row in export.models]
    with pytest.raises(zcap.InputError, match="workloads"):
        export.to_frame("workload")


def test_the_docs_give_the_formula_that_is_exported():
    docs = (ROOT / "docs" / "spreadsheets.md").read_text(encoding="utf-8")
    assert "".join(FORMULA.split()) in "".join(docs.split())
    assert "".join(pasteable(WORKLOAD_FORMULA).split()) == documented_workload_formula()


def test_csv_and_json_are_the_same_flat_table(cli, tmp_path):
    run = cli("export", "--output", tmp_path / "models.json", "--format", "csv")
    data = json.loads((tmp_path / "models.json").read_text(encoding="utf-8"))
    assert (run.status, data["format_version"], data["time_us_formula"]) == (0, 1, FORMULA)
    as_text = {None: "", False: "false"}
    assert list(csv.DictReader(io.StringIO(run.out))) == [
        {n: as_text[v] if v is None or v is False else str(v) for n, v in model.items()}
        for model in data["models"]
    ]


@pytest.mark.parametrize(
    ("table", "text"), [("models", "aes-256-gcm"), ("workloads", SEND), ("capacity", "3931-712")]
)
def test_the_listing_fits_80_columns(cli, table, text):
    lines = cli("export", "--table", table).out.splitlines()
    assert any(text in line for line in lines)
    assert max(map(len, lines)) <= 80


def test_a_profiles_models_come_first_and_emulated_rows_stay_out(cli, profile):
    export = zcap.export(profile=profile)
    own = [model for model in export.models if model["from_profile"]]
    assert [(m["operation"], m["preference"]) for m in own] == [("=1+1", 1), ("aes-256-gcm", 1)]
    assert [own[0]["setup_us"], own[1]["setup_us"], own[1]["ns_per_byte"]] == pytest.approx(
        [1000, 2, 1]
    )
    assert "Left out 1 of the profile's rows" in cli("export", "--profile", profile).err


def test_a_profile_with_nothing_usable_is_refused(cli, profile):
    header, *_, emulated = OWN.splitlines()
    profile.write_text(f"{header}\n{emulated}\n", encoding="utf-8")
    run = cli("export", "--profile", profile)
    assert (run.status, run.out) == (2, "")
    assert "emulated" in run.err


def test_the_profile_is_never_written_over(cli, profile):
    assert cli("export", "--profile", profile, "--output", profile).status == 2
    assert profile.read_text(encoding="utf-8") == OWN


def test_a_users_text_stays_text(cli, profile, tmp_path):
    assert "\n'=1+1," in cli("export", "--profile", profile, "--format", "csv").out
    write_models(cut_down(zcap.export(profile=profile)), tmp_path / "m.xlsx")
    book = load_cells(tmp_path / "m.xlsx")
    assert [cell.data_type for cell in cells(book) if cell.value == "=1+1"] == ["s", "s"]
    assert Values(tmp_path / "m.xlsx")["out_time_us"] == pytest.approx(2 + 16.384)


def test_the_operation_is_picked_from_a_list_of_them_all(cli, models, tmp_path):
    cli("export", "--output", tmp_path / "models.xlsx")
    book = load_cells(tmp_path / "models.xlsx", ["Calculator", "About"])
    cell = named_cell(book, "in_operation")
    (rule,) = (r for r in cell.parent.data_validations.dataValidation if cell.coordinate in r.sqref)
    sheet, place = rule.formula1.replace("$", "").split("!")
    assert [row[0].value for row in book[sheet][place]] == sorted({m["operation"] for m in models})


@pytest.fixture(scope="module")
def recalculated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    (folder / "own.csv").write_text(OWN.replace("=1+1", "own-mac"), encoding="utf-8")
    path = folder / "models.xlsx"
    write_models(cut_down(zcap.export(profile=folder / "own.csv")), path)
    edits = {key: {"in_operation": key[0], "in_bytes": key[1], "in_rate": 30_000} for key in ASKED}
    # The workloads have their own entries, so they ride along.
    for key, (machine, lines) in zip(ASKED, SIZED, strict=False):
        edits[key] |= workload_entries(machine, lines)
    edits |= {
        n: WRONG[n] | workload_entries(machine, [line])
        for n, (machine, *line) in enumerate(WRONG_LINES)
    }
    edits |= {
        "as written": {},
        "another length": {"in_operation": "own-mac"},
        "no length": {"in_bytes": None},
        "pasted": {"in_rate": f"={pasted_formula()}"},
        "pasted with no row": {"in_rate": f"={pasted_formula()}", "in_unit_bytes_2": None},
    }
    return recalculate(folder, {key: (path, entries) for key, entries in edits.items()})


def result_rows(values):
    first = named_cell(values.book, "out_time_us")
    rows = first.parent.iter_rows(first.row, first.row + 9, values_only=True)
    return [row for row in rows if row[0].strip()]


@pytest.mark.parametrize(("operation", "length"), ASKED)
def test_the_calculator_gives_what_predict_gives(cli, recalculated, models, operation, length):
    rows = result_rows(recalculated[operation, length])
    series = [model for model in models if model["operation"] == operation.lower()]
    assert len(rows) == len(series)
    for row, model in zip(rows, series, strict=True):
        flags = [f"--{name.replace('_', '-')}={model[name]}" for name in CONTEXT if model[name]]
        flags += [f"--bytes={length}"] * bool(model["min_bytes"])
        (answer,) = cli("predict", operation, *flags, "--format", "json").json["predictions"]
        figures = [answer["time_us"], answer["ops_per_sec"], answer["mb_per_sec"] or "-"]
        assert list(row[1:4]) == pytest.approx(figures)
        assert row[7].startswith(answer["basis"])


def test_busy_is_in_cards_only_where_a_card_was_filled(recalculated):
    one_job, eight_jobs, *_ = result_rows(recalculated["rsa-2048-crt", None])
    # IBM's rates on one CEX7A.
    assert list(one_job[4:6]) == pytest.approx([30_000 / 1912, "jobs"])
    assert list(eight_jobs[4:6]) == pytest.approx([30_000 / 15_232, "cards"])


@pytest.mark.parametrize(
    ("key", "why"),
    [("another length", "measured at 512 bytes only"), ("no length", "give a length")],
)
def test_a_model_with_no_answer_says_why(recalculated, key, why):
    values = recalculated[key]
    assert [values["out_time_us"], values["out_busy"].strip(), values["out_basis"]] == [
        "-",
        "",
        why,
    ]


@pytest.mark.parametrize("number", range(len(WRONG)), ids=lambda n: str(WRONG[n]))
def test_a_wrong_entry_shows_errors(recalculated, number):
    values = recalculated[number]
    assert {values[f"out_{name}"] for name in ("time_us", "ops_per_sec", "busy")} == {"#N/A"}
    (name,) = WRONG[number]
    assert named_cell(values.book, name).offset(0, 1).value.startswith("WRONG: give")


@pytest.mark.parametrize("number", range(len(SIZED)))
def test_the_calculator_sizes_workloads_as_plan_does(recalculated, number):
    (machine, lines), values = SIZED[number], recalculated[ASKED[number]]
    workloads = []
    for n, (_, own, options) in enumerate(lines):
        given = {"message_size" if name == "bytes" else name: x for name, x in own.items()}
        if "mb_per_sec" in given:
            given["bytes_per_sec"] = given.pop("mb_per_sec") * 1e6
        workloads.append({"name": f"w{n}", **options, **given})
    plan = zcap.plan({**machine, "workloads": workloads})
    linux = plan.cp.engine == "ifl"
    # A slower CP widens each line's range, and the calculator keeps CPs and IFLs apart.
    but = [
        "max_rate",
        *["cp_busy", "cp_required", "msu_used", *(f"msu_added{x}" for x in ENDS)] * linux,
    ]
    but += ["msu_added_low", "msu_added_high"] * (plan.inputs["capacity"] not in ("7xx", "Zxx"))
    assert_agrees(values, plan, rel=3e-3, but=but)
    need = plan.growth[0].need
    assert [values["out_ifl_required"], values["out_ifl_busy"]] == pytest.approx(
        [need.ifls, need.ifl_busy], rel=1e-3
    )
    if linux:
        assert [values["out_msu_added"], values["out_cp_required"]] == [0, 0]


def test_sorting_the_tables_or_adding_a_title_changes_nothing(recalculated):
    first = recalculated["as written"]
    folder = first.written.parent
    run_basic(
        folder,
        f"""
        Dim by(0) As New com.sun.star.table.TableSortField
        Dim how(1) As New com.sun.star.beans.PropertyValue
        Dim kind(0) As New com.sun.star.beans.PropertyValue
        by(0).Field = 4 : by(0).IsAscending = True
        how(0).Name = "SortFields" : how(0).Value = by()
        how(1).Name = "ContainsHeader" : how(1).Value = True
        kind(0).Name = "FilterName" : kind(0).Value = "Calc MS Excel 2007 XML"
        book = StarDesktop.loadComponentFromURL("{first.written.as_uri()}", "_blank", 0, Array())
        For Each edit In Array("sorted", "titled")
            For Each title In Array("Capacity", "Workloads", "Models")
                If edit = "sorted" Then
                    book.DatabaseRanges.getByName("zcap_" & LCase(title)).ReferredCells.sort(how())
                Else
                    book.Sheets.getByName(title).Rows.insertByIndex(0, 1)
                End If
            Next
            book.calculateAll()
            book.storeToURL("{folder.as_uri()}/" & edit & ".xlsx", kind())
        Next
        book.close(True)
        """,
    )
    names = [name for name in first.book.defined_names if name.startswith("out_")]
    for edit, top in (("sorted", 1), ("titled", 2)):
        values = Values(folder / f"{edit}.xlsx", ["Calculator", "Capacity"])
        pci = [cell.value for cell in values.book["Capacity"]["E"]]
        assert pci[top - 1 :] == ["pci", *sorted(pci[top:])]
        assert [values[name] for name in names] == pytest.approx([first[name] for name in names])


@pytest.mark.parametrize("number", range(len(WRONG_LINES)))
def test_a_wrong_line_says_why_and_spoils_the_results(recalculated, number):
    values = recalculated[number]
    assert values["out_unit_basis_1"].startswith(f"WRONG: {WRONG_LINES[number][3]}")
    names = ("cp_required", "model", "msu_added", "accelerators_total", "coprocessors_total")
    assert {values[f"out_{name}"][0] for name in names} == {"#"}


def test_the_documented_formula_sizes_a_workload_or_is_an_error(recalculated):
    plan = zcap.plan("tls", protocol="1.3", bytes_per_sec=25_000 * 4096, message_size="4K")
    assert recalculated["pasted"]["in_rate"] == pytest.approx(plan.cp.busy)
    assert recalculated["pasted with no row"]["in_rate"] == "#DIV/0!"


def test_a_derived_rate_is_not_shown_as_measured(recalculated):
    derived = ("unknown", "scaled: derived; see note in Models")
    rows = result_rows(recalculated["sha-512", 1024])
    assert {row[6:8] for row in rows if row[0].startswith("z17")} == {derived}
    assert {row[7] for row in rows if row[0].startswith("z15")} == {"measured"}
    assert {row[6:8] for row in result_rows(recalculated["sha-256", 4096])} == {derived}


def test_every_stored_result_is_the_one_that_libreoffice_works_out(recalculated):
    formulas, stale = recalculated["as written"].stale()
    assert formulas > 100
    assert stale == []
