"""A plan's workbook against zcap.plan, as written and after LibreOffice works out other inputs."""

import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from office import Values, cells, load_cells, named_cell, recalculate
from places import EXAMPLES
from plan_workbooks import assert_agrees, close, written

import zcap

TLS = {"workload": "tls", "rate": 15_000}
RMF = str(EXAMPLES / "rmf-report.txt")
# The options that a workbook is written with, and the entries that are then changed in it.
CASES = {
    "tls": (
        TLS,
        [
            {"resumption": 0.8, "spares": 2, "rate": 41_000},
            {"resumption": 1, "cp_target": 0.9, "cps": 3},
            {"target_utilization": 0.35, "app_cpu_us": 120, "current_msu": 2000},
            {"rate": 13_456, "target_utilization": 1},  # IBM's rate, which fills one card exactly
            {"rate": 2e6},
        ],
    ),
    "client-auth": (
        TLS | {"client_auth": True, "resumption": 1},
        [
            {"resumption": 0},
            {"resumption": 0.1, "card_rule": "rmf", "rate": 100_000},
            {"resumption": 0, "card_rule": "rmf", "concurrency": 9},
        ],
    ),
    "secure": (TLS | {"key_mode": "secure", "rate": 3000}, [{"resumption": 1}]),
    # It runs past the target, and then outgrows its speed.
    "slow and busy": (
        TLS
        | {
            "machine": "z16",
            "capacity": "5xx",
            "cps": 8,
            "protocol": "1.3",
            "rate": 10,
            "current_msu": 750,
        },
        [{"rate": 20}, {"rate": 9000}, {"rate": 200_000}, {"cps": 39, "rate": 35_000}, {"cps": 2}],
    ),
    "ifl": (
        TLS | {"platform": "linux", "client_auth": True, "smt": 1.3, "current_ifls": 2},
        [{"resumption": 0.05, "app_cpu_us": 30, "current_ifls": 7.5}],
    ),
    "z9": ({"workload": "tls", "machine": "z9", "rate": 3000}, [{"rate": 11_000}]),
    "mq": ({"workload": "mq-ams", "rate": 5000, "key_bits": 4096}, [{"rate": 800}]),
    "ep11": (
        {"workload": "operation", "operation": "rsa-2048-sign", "card_mode": "ep11", "rate": 5e4},
        [{"rate": 90_000}],
    ),
    "given": (
        TLS | {"accelerators": 1, "cps": 8, "rate": 5000},
        [{"rate": 20_000}, {"rate": 20_000, "accelerators": 6, "cps": None}],
    ),
    "baseline": (TLS | {"baseline": RMF, "rate": 4000}, [{"rate": 60_000, "card_rule": "rmf"}]),
    "payload": (
        TLS | {"payload": "100K", "bytes_per_sec": 2e8, "rate": 900, "concurrency": 30},
        [{"rate": 20_000, "resumption": 0.7, "bytes_per_sec": 0}],
    ),
    "traffic": (
        {"workload": "tls", "bytes_per_sec": 5e8, "engine": "ziip", "machine": "z16-a02"},
        [{"bytes_per_sec": 3e9, "app_cpu_us": 4, "concurrency": 8}],
    ),
    "channel": (
        {"workload": "mq-channel", "rate": 4000, "message_size": "64K", "connections": 5000}
        | {"protocol": "1.2", "key_reset": "128K", "machine": "3932-T04"},
        [{"rate": 2500, "current_msu": 40, "concurrency": 3}],
    ),
    "profile": (TLS | {"profile": EXAMPLES / "own-tls.csv"}, [{"resumption": 0.6}]),
}
# Rules that have no formula.
RARE = {
    "goal": TLS | {"rate": 9000, "latency_goal": 0.7},
    "pool": TLS | {"platform": "linux", "accelerators": 1, "coprocessors": 1},
    "two modes": TLS | {"key_mode": "secure", "client_auth": True, "rate": 2000},
}
WRONG = [{"rate": "15k"}, {"rate": "=1/0"}, {"target_utilization": 70}, {"card_rule": "*"}]


def two_machines(web=9000, resumption=0.5, tasks=40, spares=1, west_target=0.6):
    """CPs and IFLs, a replaced workload, one that starts later, and ME and CRT from several."""
    east = {"workload": "tls", "cpc": "EAST"}
    machines = [
        {"name": "EAST", "current_msu": 900, "accelerators": 2},
        {"name": "WEST", "machine": "z16", "target_utilization": west_target},
    ]
    workloads = [
        east | {"name": "web", "rate": web, "resumption": resumption, "replaces": "old"},
        east | {"name": "hub", "rate": 3000, "client_auth": True, "concurrency": tasks},
        east | {"name": "proxy", "rate": 4000, "platform": "linux", "key_bits": 4096},
        east | {"name": "api", "rate": 20_000, "protocol": "1.3", "cpc": "WEST"},
        east | {"name": "later", "rate": 500, "cpc": "WEST", "starts": "2028-01"},
        east | {"name": "old", "rate": 1000},
    ]
    site = {"spares": spares, "start": "2027-01", "machines": machines, "workloads": workloads}
    return zcap.plan(site)


def over_time(web=8000, night=5e8, msu=1200):
    """Made up: ten days, on which the web, the night's batch and today's MSU peak apart."""
    times = pd.date_range("2025-03-03", periods=240, freq="h")
    chance = np.random.default_rng(1)

    def series(peak, hour):
        values = (1.2 + np.cos((times.hour - hour) * np.pi / 12)) * chance.uniform(0.7, 1, 240)
        return pd.Series(peak * values / values.max(), times)

    workloads = [
        {"name": "web", "workload": "tls", "rate": series(web, 11)},
        {"name": "batch", "workload": "dataset", "bytes_per_sec": night, "hours": "22:00-06:00"},
    ]
    return zcap.plan(
        {"machine": "8561-712", "current_msu": series(msu, 15), "workloads": workloads}
    )


def running(**changes):
    web = TLS | {"name": "web", "rate": 4000, "resumption": 0.2, "existing": True}
    site = {"machine": "8561-712", "current_msu": 700, "baseline": RMF, "workloads": [web]}
    return zcap.plan(site, **changes)


SITES = {
    two_machines: [
        ({"rate": 50_000, "spares": 2}, {"web": 50_000, "spares": 2}),
        ({"resumption_1": 0, "concurrency_2": 3}, {"resumption": 0, "tasks": 3}),
        ({"target_utilization_2": 0.3}, {"west_target": 0.3}),
    ],
    over_time: [
        ({"rate_1": 30_000}, {"web": 30_000}),
        ({"rate_2": 40_000, "current_msu": 300}, {"night": 4e10, "msu": 300}),  # in MB
    ],
    running: [({"rate": 30_000, "resumption": 0}, {"rate": 30_000, "resumption": 0})],
}


@pytest.fixture(scope="module")
def plans():
    options = {name: each for name, (each, _) in CASES.items()} | RARE
    return {n: zcap.plan(**x) for n, x in options.items()} | {s.__name__: s() for s in SITES}


@pytest.fixture(scope="module")
def books(tmp_path_factory, plans):
    folder = tmp_path_factory.mktemp("plans")
    return {name: written(plan, folder / f"{name}.xlsx") for name, plan in plans.items()}


@pytest.fixture(scope="module")
def results(tmp_path_factory, books):
    """Have LibreOffice work out every change in one run."""
    changes = {(name, n): x for name, (_, some) in CASES.items() for n, x in enumerate(some)}
    changes |= {(s.__name__, n): x for s, some in SITES.items() for n, (x, _) in enumerate(some)}
    changes |= {(name, "same"): {} for name in ("two_machines", "over_time", "running", "pool")}
    changes |= {(name, "less"): {"rate": 100} for name in RARE}
    changes |= {("tls", "wrong", n): entries for n, entries in enumerate(WRONG)}
    changes["two_machines", "wrong"] = {"rate_4": "many"}
    edits = {
        key: (books[key[0]], {f"in_{name}": value for name, value in entries.items()})
        for key, entries in changes.items()
    }
    return recalculate(tmp_path_factory.mktemp("edited"), edits)


@pytest.mark.parametrize("name", [*CASES, *RARE])
def test_stored_results_are_the_plans(books, plans, name):
    assert_agrees(Values(books[name]), plans[name])


@pytest.mark.parametrize("key", [(x, n) for x in CASES for n in range(len(CASES[x][1]))], ids=str)
def test_changed_inputs_give_what_python_gives(results, key):
    options, changes = CASES[key[0]]
    assert_agrees(results[key], zcap.plan(**options | changes[key[1]]))
    assert "inputs have changed" not in results[key]["out_status"]


@pytest.mark.parametrize(("site", "number"), [(s, n) for s in SITES for n in range(len(SITES[s]))])
def test_a_site_follows_its_inputs_machine_by_machine(results, site, number):
    values, plan = results[site.__name__, number], site(**SITES[site][number][1])
    for n, machine in enumerate(plan.machines, start=1):
        assert_agrees(values, machine.plan, f"_{n}")
        assert "inputs have changed" not in values[f"out_status_{n}"]
    assert values["out_msu_added"] == close(plan.cp.msu_added)
    assert values["out_accelerators_total"] == plan.cards.accelerator.total
    assert values["out_ifl_required"] == plan.orders[0].today.ifls


@pytest.mark.parametrize("name", ["two_machines", "over_time", "running", "pool"])
def test_every_stored_result_is_the_one_that_libreoffice_works_out(results, name):
    formulas, stale = results[name, "same"].stale()
    assert formulas > 100
    assert stale == []


@pytest.mark.parametrize("name", RARE)
def test_a_rule_with_no_formula_asks_for_a_check_once_an_input_changes(results, books, name):
    assert "inputs have changed" not in Values(books[name])["out_status"]
    assert results[name, "less"]["out_status"].startswith("CHECK: the inputs have changed")


def test_the_counts_of_a_latency_goal_stay_as_a_floor(results, plans):
    goal, plain = plans["goal"], zcap.plan(**TLS | {"rate": 9000})
    assert results["goal", "less"]["out_cp_required"] == goal.cp.required > plain.cp.required


def test_a_missed_latency_goal_cannot_be_met(tmp_path):
    values = Values(written(zcap.plan(**TLS, latency_goal=0.1), tmp_path / "plan.xlsx"))
    assert values["out_status"].startswith("CANNOT BE MET")


def test_no_sentence_outlives_the_figures_that_it_quotes(results, books):
    def texts(values):
        return " ".join(x for row in values.book["Plan"].values for x in row if isinstance(x, str))

    first, changed = Values(books["tls"]), results["tls", 2]
    assert "Order model 8561-704" in texts(first)
    assert first["out_features"].startswith("3 one-adapter Crypto Express7S features")
    assert not re.search("8561-704|one-adapter|OUT OF DATE", texts(changed))
    # 1.11 cards' load at 35% takes 4, and a spare.
    assert changed["out_features"].startswith("Adapters to add: 5.")


@pytest.mark.parametrize("number", range(len(WRONG)), ids=lambda n: str(WRONG[n]))
def test_a_wrong_entry_turns_every_result_into_an_error(results, number):
    values = results["tls", "wrong", number]
    outputs = {n: values[n] for n in values.book.defined_names if n.startswith("out_")}
    assert outputs.pop("out_status").startswith("WRONG ENTRY")
    assert {value[0] for value in outputs.values()} == {"#"}
    (name,) = WRONG[number]
    row = values.book["Plan"][named_cell(values.book, f"in_{name}").row]
    assert any(str(cell.value).startswith("WRONG: give") for cell in row)


def test_a_wrong_entry_in_a_site_spoils_its_machine_and_the_totals(results):
    values = results["two_machines", "wrong"]
    assert values["out_status_2"].startswith("WRONG ENTRY")
    assert {values[name] for name in ("out_cp_required_2", "out_cp_required")} == {"#N/A"}
    assert values["out_cp_required_1"] > 0


def test_cards_to_add_count_on_a_machine_that_has_none(books):
    values = Values(books["two_machines"])
    assert values["out_accelerators_add"] == values["out_accelerators_total"] - 2  # those of EAST


def test_a_month_of_work_that_runs_today_is_followed_in_full(tmp_path):
    times = pd.date_range("2025-03-01", periods=2880, freq="15min")
    rate, msu = (pd.Series(x, times) for x in np.random.default_rng(1).uniform(300, 900, (2, 2880)))
    web = {"name": "web", "workload": "tls", "rate": rate, "existing": True}
    book = load_cells(
        written(zcap.plan({"current_msu": msu, "workloads": [web]}), tmp_path / "p.xlsx")
    )
    assert "inputs have changed" not in named_cell(book, "out_status").value
    assert book["Day"].max_row < 400


def test_the_chart_shows_the_day_of_the_peak(books, plans):
    book = openpyxl.load_workbook(books["over_time"], data_only=True)
    sheet, place = book["Plan"]._charts[0].series[0].val.numRef.f.split("!")
    msu, plan = plans["over_time"].to_frame("timeline")["msu_used"], plans["over_time"]
    day = msu[plan.orders[0].peak_start["cp"][:10]]
    assert [cell.value for (cell,) in book[sheet][place]] == pytest.approx(list(day))


def test_the_command_writes_the_named_cells_with_results_for_a_preview(cli, tmp_path):
    path = tmp_path / "plan.xlsx"
    assert cli("plan", "--workload", "tls", "--rate", "15k", "--output", path).status == 0
    values, book = Values(path), load_cells(path)
    assert [values["in_rate"], values["in_target_utilization"]] == [15_000, 0.7]
    # By hand from IBM's row: 4 CPs at 55.32% and one full card carry 13,456 a second.
    expected = {
        "out_cp_busy": pytest.approx(4 * 0.5532 * 15_000 / 13_456),
        "out_cp_required": 4,
        "out_accelerators_total": 3,
        "out_coprocessors_total": 0,
    }
    assert {name: values[name] for name in expected} == expected
    assert {named_cell(book, name).data_type for name in expected} == {"f"}
    assert book.sheetnames == ["Plan", "Report", "Sums", "Sizes", "Sources"]
    assert not [name for name in zipfile.ZipFile(path).namelist() if "vba" in name.lower()]


def test_formulas_keep_to_excel_2016(books):
    found = (cells(load_cells(books[name])) for name in ("over_time", "running"))
    text = " ".join(cell.value for some in found for cell in some if cell.data_type == "f")
    old = "AND EXP IF IFERROR INDEX INT ISNUMBER LN MATCH MAX MIN NA NOT OR ROUND ROUNDUP ROW SUM"
    assert set(re.findall(r"([A-Z.]+)\(", text)) == {*old.split(), "SUMPRODUCT"}


def test_resumption_is_no_entry_where_it_picks_the_costs(books, tmp_path):
    (tmp_path / "own.csv").write_text(
        "operation,ops_per_sec,cps_busy,resumption\n"
        "tls-connection,4000,0.8,0%\ntls-connection,4000,0.7,50%\n"
    )
    plan = zcap.plan(**TLS, profile=tmp_path / "own.csv", resumption=0.5)
    values = Values(written(plan, tmp_path / "plan.xlsx"))
    assert_agrees(values, plan)
    assert "in_resumption" not in values
    assert "in_resumption" not in Values(books["z9"])


def test_a_users_text_stays_text(tmp_path):
    names = ["=1+1", "<r><t>x</t></r>", '@a"b&c', "http://example.org/", "{=A1}", "Sums!A1"]
    machines = [{"name": "=2+2"}, {"name": "<b>B</b>"}]
    workloads = [TLS | {"name": x, "cpc": machines[n % 2]["name"]} for n, x in enumerate(names)]
    plan = zcap.plan({"title": "=SUM(1)", "machines": machines, "workloads": workloads})
    book = load_cells(written(plan, tmp_path / "site.xlsx"))
    assert {*names, "=2+2", "<b>B</b>"} <= {c.value for c in cells(book) if c.data_type == "s"}
    formulas = " ".join(cell.value for cell in cells(book) if cell.data_type == "f")
    assert not [text for text in ("=1+1", "=2+2", "SUM(1)", "example") if text in formulas]
    assert not [cell for cell in cells(book) if cell.hyperlink]


def test_a_comparison_opens_on_its_summary(cli, tmp_path):
    path = tmp_path / "compare.xlsx"
    cli(
        "compare", "--workload", "tls", "--rate", "15k", "--key-bits", "4096,2048", "--output", path
    )
    summary, columns = (list(sheet.values) for sheet in openpyxl.load_workbook(path))
    assert summary[0][0].startswith("Case B (key_bits=2048) costs least.")
    assert any("8561-704, 3 accelerators" in row for row in summary)
    assert [row[columns[0].index("key_bits")] for row in columns[1:]] == [4096, 2048]
