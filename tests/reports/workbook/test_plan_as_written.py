"""A plan's workbook as it is written, against zcap.plan. None of this needs LibreOffice."""

import re
import zipfile

import pytest
from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st
from office import Values, cells, load_cells, named_cell
from plan_workbooks import (
    CASES,
    GOAL_MS,
    TLS,
    assert_agrees,
    assert_order_agrees,
    made_up_site,
    site_text,
    written,
)

import zcap
from zcap._inputs.baseline import Baseline, ModeBaseline
from zcap._planning.planner import plan_request
from zcap._planning.request import build_request, parse_options
from zcap._planning.routings import Context
from zcap._reports.order import order_text


@pytest.mark.parametrize("more", [{"latency_goal": 0.1}, {"latency_goal": GOAL_MS, "cps": 3}])
def test_a_missed_latency_goal_cannot_be_met(tmp_path, more):
    plan = zcap.plan(**TLS | more)
    values = Values(written(plan, tmp_path / "plan.xlsx"))
    assert_agrees(values, plan)
    assert values["out_status"].startswith("CANNOT BE MET: the latency goal")


def test_a_site_keeps_the_counts_of_a_latency_goal(tmp_path):
    fast = TLS | {"name": "fast", "cpc": "A", "rate": 9000, "latency_goal": GOAL_MS}
    text = site_text({}, [{"name": "A"}, {"name": "B"}], [fast, TLS | {"name": "slow", "cpc": "B"}])
    (tmp_path / "site.toml").write_text(text, encoding="utf-8")
    site = zcap.plan(tmp_path / "site.toml")
    values = Values(written(site, tmp_path / "site.xlsx"))
    assert_order_agrees(values, site)
    (said,) = (row[1] for row in values.book["Plan"].values if "latency goal (" in str(row[0]))
    assert said.startswith("A: the latency goal adds 1 CP and 1 accelerator")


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
    assert book["Report"]["A1"].value.startswith("FIXED")
    assert not [name for name in zipfile.ZipFile(path).namelist() if "vba" in name.lower()]


@settings(max_examples=12, phases=[Phase.generate])
@given(
    st.sampled_from(list(CASES)),
    st.fixed_dictionaries(
        {"rate": st.floats(1, 300_000)},
        optional={
            "target_utilization": st.floats(0.05, 1),
            "spares": st.integers(0, 3),
            "card_rule": st.sampled_from(["throughput", "rmf"]),
            "concurrency": st.integers(1, 200),
            "resumption": st.floats(0, 1),
            "card_mode": st.sampled_from(["coprocessor", "none"]),
        },
    ),
)
def test_stored_results_are_the_plans(tmp_path_factory, name, changes):
    try:
        plan = zcap.plan(**CASES[name][0] | changes)
    except zcap.InputError:
        assume(False)
    assert_agrees(Values(written(plan, tmp_path_factory.mktemp("plan") / "plan.xlsx")), plan)


def test_a_machine_that_is_there_leads_with_the_reports_order(tmp_path):
    plan = zcap.plan("tls", rate=2500, machine="3931-712", current_msu=2200)
    rows = [row[:2] for row in Values(written(plan, tmp_path / "plan.xlsx")).book["Plan"].values]
    at = rows.index(("To order (fixed)", order_text(plan)))
    assert at < rows.index(("z16", "3931-717"))


def test_idle_cards_are_switched_before_any_is_added(tmp_path):
    # Made up: half a coprocessor's load, so two are needed with the spare and two are free.
    today = ModeBaseline((0, 1, 2, 3), (1, 2, 3), 0.5, 0.5, 0.5, "measured", None)
    context = Context(baseline=Baseline({"coprocessor": today}, "made-up.txt"))
    plan = plan_request(build_request(parse_options(TLS)), context)
    values = Values(written(plan, tmp_path / "plan.xlsx"))
    assert_agrees(values, plan)
    row = values.row("out_accelerators_total")
    assert [row["Total"], row["Installed"], row["Switch idle"], row["Add"]] == [3, 0, 2, 1]


def test_formulas_keep_to_excel_2016(tmp_path):
    book = load_cells(written(made_up_site(tmp_path / "s.toml"), tmp_path / "s.xlsx"))
    formulas = [re.sub(r'"[^"]*"', "", c.value) for c in cells(book) if c.data_type == "f"]
    used = {name for formula in formulas for name in re.findall(r"([\w.]+)\(", formula)}
    old = "AND EXP IF IFERROR INDEX INT ISNUMBER LN MAX MIN NA NOT OR ROUND ROUNDUP SUM SUMPRODUCT"
    assert used == set(old.split())
    assert max(map(len, formulas)) < 8192


def test_resumption_is_shown_as_fixed_where_it_cannot_follow(tmp_path):
    profile = tmp_path / "own.csv"
    profile.write_text(
        "operation,ops_per_sec,cps_busy,resumption\n"
        "tls-connection,4000,0.8,0%\ntls-connection,4000,0.7,50%\n",
        encoding="utf-8",
    )
    for options, share in [
        ({"machine": "z9"}, "0%"),
        ({"profile": profile, "resumption": 0.5}, "50%"),
    ]:
        plan = zcap.plan(**TLS | options)
        values = Values(written(plan, tmp_path / "plan.xlsx"))
        assert_agrees(values, plan)
        assert "in_resumption" not in values
        (label,) = (cell for cell in values.book["Plan"]["A"] if cell.value == "resumption")
        assert label.offset(0, 1).value == share
        assert label.offset(0, 1).coordinate in {
            str(rule.sqref) for rule in values.book["Plan"].data_validations.dataValidation
        }


def test_a_users_text_stays_text(cli, tmp_path):
    names = ["=1+1", "<r><t>x</t></r>", '@a"b&c', "http://example.org/", "{=A1}", "Sums!A1"]
    machines = [{"name": "=2+2"}, {"name": "<b>B</b>"}]
    workloads = [
        TLS | {"name": name, "cpc": machines[n % 2]["name"]} for n, name in enumerate(names)
    ]
    path = tmp_path / "site.toml"
    path.write_text(site_text({"title": "=SUM(1)"}, machines, workloads), encoding="utf-8")
    assert cli("plan", path, "--output", tmp_path / "site.xlsx").status == 0
    book = load_cells(tmp_path / "site.xlsx")
    texts = {cell.value for cell in cells(book) if cell.data_type == "s"}
    assert {*names, "=2+2", "<b>B</b>", "=SUM(1)"} <= texts
    formulas = " ".join(cell.value for cell in cells(book) if cell.data_type == "f")
    assert not [text for text in ("=1+1", "=2+2", "SUM(1)", "example") if text in formulas]
    assert not [cell for cell in cells(book) if cell.hyperlink]
