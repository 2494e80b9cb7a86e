"""Sizing a site. Expected figures are worked by hand from the z15 paper's TLS rows.

A full handshake takes 164.4 us of CP and 1/13,456 of an accelerator; a resumed one takes 104 us.
"""

import json
import math
import subprocess
import sys

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from places import EXAMPLES

import zcap
from zcap._models.estimate import Estimate, total

PER_CARD = 13_456
TLS = {"workload": "tls"}


def toml(*workloads, machines=(), **top):
    def lines(values):
        return "".join(f"{key} = {json.dumps(value)}\n" for key, value in values.items())

    named = ({"name": f"w{number}", **own} for number, own in enumerate(workloads, 1))
    return (
        lines(top)
        + "".join(f"[[machines]]\n{lines(machine)}" for machine in machines)
        + "".join(f"[[workloads]]\n{lines(workload)}" for workload in named)
    )


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    path = tmp_path_factory.mktemp("sites") / "site.toml"

    def plan(*workloads, **top):
        path.write_text(toml(*workloads, **top), encoding="utf-8")
        return zcap.plan(path)

    return plan


def failure(plan, case, year=0, cpc=None):
    (found,) = (
        f for f in plan.failures if (f.case, f.year) == (case, year) and cpc in (None, f.cpc)
    )
    return found


def threshold(plan, resource):
    (found,) = (t for t in plan.thresholds if t.resource == resource)
    return found


def codes(plan):
    return [warning.code for warning in plan.warnings]


def test_two_halves_need_exactly_what_the_whole_does(site):
    halves = site({"rate": 7500}, {"rate": 7500}, **TLS).to_dict()
    whole = zcap.plan("tls", rate=15_000).to_dict()
    assert halves.keys() == whole.keys()
    assert halves["cp"] == pytest.approx(whole["cp"])
    assert halves["latency_ms"] == pytest.approx(whole["latency_ms"])
    assert halves["max_rate"] == pytest.approx(whole["max_rate"])
    for mode, cards in whole["cards"].items():
        assert halves["cards"][mode].pop("rmf") == pytest.approx(cards.pop("rmf"))
        assert halves["cards"][mode] == pytest.approx(cards)
    assert (halves["cp"]["required"], halves["cards"]["accelerator"]["total"]) == (4, 3)


@settings(max_examples=12)
@given(st.lists(st.integers(1, 30_000), min_size=1, max_size=4), st.integers(-30, 80))
def test_each_year_is_the_single_plan_at_the_grown_rate(site, rates, percent):
    options = {"resumption": "40%", "current_msu": 300, "client_auth": True}
    plan = site(*({"rate": r} for r in rates), growth=f"{percent}%", years=2, **TLS, **options)
    for year in plan.growth:
        single = zcap.plan("tls", rate=sum(rates) * (1 + percent / 100) ** year.year, **options)
        assert year.need.cps == single.cp.required
        assert year.need.accelerators == single.cards.accelerator.total
        assert year.need.msu_used == pytest.approx(single.cp.msu_used)
    assert plan.orders[0].horizon.cps == max(year.need.cps for year in plan.growth)


def test_me_and_crt_of_different_workloads_meet_on_one_accelerator(site):
    signed = {"workload": "mq-ams", "policy": "integrity", "rate": 3000}
    web = {**TLS, "rate": 3000}
    cards = {"accelerators": 1, "coprocessors": 1}
    me = zcap.plan(**signed, **cards).cards.accelerator.rmf
    crt = zcap.plan(**web, accelerators=1).cards.accelerator.rmf
    both = site(signed, {**web, "card_mode": "accelerator"}, **cards).cards.accelerator.rmf
    assert (me.crt_pct, crt.me_pct) == (0, 0)
    assert both.sum_pct == pytest.approx(me.me_pct + crt.crt_pct)
    assert both.summary_pct == 100


def test_workloads_are_ranked_by_processor_cost_not_by_rate(site):
    plan = site({"rate": 5000}, {"rate": 100, "card_mode": "none"}, {"rate": 10}, **TLS)
    assert [(w.rank, w.name) for w in plan.workloads] == [(1, "w2"), (2, "w1"), (3, "w3")]
    assert plan.workloads[0].cp_busy == pytest.approx(100 * 15_686e-6, rel=1e-3)
    assert sum(w.msu for w in plan.workloads) == pytest.approx(plan.cp.msu_used)
    assert plan.machines[0].workloads == ["w1", "w2", "w3"]


def test_machines_are_rounded_apart_and_then_totalled(site):
    plan = site({"cpc": "A", "rate": 1000}, {"cpc": "B", "rate": 1000}, **TLS)
    assert (plan.cp.required, plan.cards.accelerator.total) == (2, 4)
    assert plan.cp.busy == pytest.approx(2000 * 164.4e-6, rel=1e-3)
    assert (plan.cp.model, plan.max_rate, plan.cards.accelerator.rmf.sum_pct) == (None,) * 3


def test_cps_and_ifls_are_separate_pools_on_shared_cards(site):
    plan = site({"rate": 15_000}, {"rate": 500, "platform": "linux"}, current_msu=1, **TLS)
    assert (plan.orders[0].today.cps, plan.orders[0].today.ifls) == (4, 1)
    assert plan.cards.accelerator.load == pytest.approx(15_500 / PER_CARD, rel=1e-3)
    assert "Order 1 IFL" in " ".join(repr(plan).split())


def test_a_replaced_workload_is_not_counted_twice(site):
    plan = site({"rate": 15_000}, {"rate": 15_000, "replaces": "W1"}, current_msu=900, **TLS)
    (change,) = plan.migration
    assert plan.cp.msu_used == pytest.approx(900)
    assert (change.old, change.new, change.difference.msu_used) == (["w1"], ["w2"], 0)
    assert [workload.name for workload in plan.workloads] == ["w2"]


def test_migration_shows_before_after_and_difference(site):
    plan = site({"rate": 15_000}, {"rate": 15_000, "replaces": "w1", "key_bits": 4096}, **TLS)
    (change,) = plan.migration
    after = zcap.plan("tls", rate=15_000, key_bits=4096).cards.accelerator.total
    assert (change.before.cps, change.before.accelerators) == (4, 3)
    assert (change.after.accelerators, change.difference.accelerators) == (after, after - 3)


def test_a_replaced_workload_comes_out_of_the_card_baseline(site):
    baseline = str(EXAMPLES / "rmf-report.txt")
    peak = zcap.plan("tls", rate=1, baseline=baseline).cards.accelerator.load_before
    new = {"rate": 2000, "replaces": "w1", "key_exchange": "ecdhe"}
    plan = site({"rate": 2000}, new, baseline=baseline, **TLS)
    # The report counts bare operations, of which a card does 15,232 a second.
    assert plan.cards.accelerator.load == pytest.approx(peak - 2000 / 15_232, rel=0.02)
    assert plan.migration[0].difference.accelerator_load == pytest.approx(-2000 / PER_CARD)


def test_replacing_more_than_today_holds_is_remarked_on(site):
    plan = site({"rate": 15_000}, {"rate": 100, "replaces": "w1"}, current_msu=100, **TLS)
    assert "replaced_exceeds_today" in codes(plan)
    assert plan.cp.msu_used == pytest.approx(plan.workloads[0].msu)


def test_a_workload_can_move_to_another_machine(site):
    machines = [{"name": "OLD", "current_msu": 900}, {"name": "NEW", "machine": "z17"}]
    new = {"cpc": "NEW", "replaces": "w1"}
    plan = site({"cpc": "OLD"}, new, machines=machines, rate=15_000, machine="z15", **TLS)
    left, came = plan.migration
    assert left.difference.msu_used == pytest.approx(-563, rel=0.03)
    assert (left.difference.accelerators, came.difference.accelerators) == (-3, 3)


def test_the_month_in_which_installed_cards_pass_the_target(site):
    plan = site({"rate": 10_000, "growth": "50%"}, accelerators=2, start="2027-06", **TLS)
    found = threshold(plan, "accelerator")
    assert math.ceil(12 * math.log(2 * 0.7 * PER_CARD / 10_000) / math.log(1.5)) == 19
    assert (found.month, found.date, found.source, found.spare_month) == (19, "2029-01", "given", 0)
    assert [year.date for year in plan.growth] == ["2027-06", "2028-06", "2029-06", "2030-06"]


def test_todays_load_grows_only_if_told_to(site):
    # A 704 is rated 914 MSU, of which 70% is 640: 500 passes that after 2.59 years at 10%.
    options = {"cps": 4, "current_msu": 500, "years": 3, **TLS}
    assert threshold(site({"rate": 1}, **options), "cp").month is None
    found = threshold(site({"rate": 1}, current_growth="10%", **options), "cp")
    assert (found.month, found.date) == (32, None)


def test_the_baseline_grows_with_todays_load(site):
    baseline = str(EXAMPLES / "rmf-report.txt")
    plan = site({"rate": 1}, baseline=baseline, current_growth="100%", years=2, **TLS)
    loads = [year.need.coprocessor_load for year in plan.growth]
    assert loads == pytest.approx([loads[0], 2 * loads[0], 4 * loads[0]])
    assert threshold(plan, "coprocessor").source == "baseline"


def test_a_data_rate_grows_too(site):
    bulk = {"workload": "operation", "operation": "aes-256-gcm", "bytes": "64K"}
    plan = site({**bulk, "bytes_per_sec": "1GB/s", "growth": "100%"}, years=1)
    assert plan.growth[1].need.cp_busy == pytest.approx(2 * plan.cp.busy)


def test_growth_past_the_tasks_or_the_largest_model_is_remarked_on(site):
    plan = site({"rate": 1000, "concurrency": 1, "growth": "50%"}, **TLS)
    assert plan.feasible and "outgrows_concurrency" in codes(plan)
    plan = site({"rate": 100_000, "growth": "200%"}, **TLS)
    assert not plan.feasible and plan.orders[0].horizon.cps is None
    assert "machine_limit" in codes(plan) and repr(plan).startswith("CANNOT BE MET")


def test_losing_an_adapter_and_a_feature(site):
    plan = site({"rate": 15_000}, **TLS)
    one, two = failure(plan, "adapter"), failure(plan, "feature")
    assert (one.survives, one.within_target, one.remedy) == (True, True, None)
    assert one.utilization == pytest.approx(15_000 / PER_CARD / 2, rel=1e-3)
    assert (two.survives, two.utilization) == (True, one.utilization)
    assert (plan.orders[0].today.accelerators, plan.orders[0].with_failures.accelerators) == (3, 3)


def test_only_cards_that_are_known_to_share_a_feature_call_for_another(site):
    plan = site({"rate": 15_000}, features=["accelerator+accelerator", "accelerator"], **TLS)
    lost = failure(plan, "feature")
    assert (lost.survives, lost.needs.accelerators) == (False, 4)
    assert lost.remedy.startswith("Add 1 accelerator")
    assert [feature.modes for feature in plan.orders[0].features] == [["accelerator"]]
    for machine, may_share in (("z15", True), ("z14", False)):
        plan = site({"rate": 15_000}, accelerators=3, machine=machine, **TLS)
        assert (failure(plan, "feature").survives, plan.orders[0].features) == (True, [])
        assert bool(plan.orders[0].layout_check) == may_share


def test_surviving_is_not_meeting_the_target_unless_the_file_says_so(site):
    lost = failure(site({"rate": 12_000}, accelerators=2, **TLS), "adapter")
    assert (lost.survives, lost.within_target) == (True, False)
    lost = failure(site({"rate": 12_000}, accelerators=2, failure_target="80%", **TLS), "adapter")
    assert (lost.survives, lost.needs.accelerators) == (False, 3)


def test_in_a_storm_nothing_resumes(site):
    plan = site({"rate": 15_000, "resumption": "90%"}, accelerators=1, **TLS)
    storm = failure(plan, "storm")
    assert plan.feasible and not storm.survives
    assert storm.utilization == pytest.approx(15_000 / PER_CARD, rel=1e-3)
    plan = site({"rate": 100, "storm_rate": 30_000, "growth": "100%"}, years=1, **TLS)
    assert [failure(plan, "storm", year).needs.accelerators for year in (0, 1)] == [3, 5]


def test_a_lost_machines_work_and_msu_move_to_its_standby(site):
    def lost(**standby):
        machines = [
            {"name": "A", "current_msu": 200, "failover_to": "B"},
            {"name": "B", "current_msu": 100, **standby},
        ]
        stays = {"rate": 9000, "failover": False}
        return failure(site({"rate": 15_000}, stays, machines=machines, cpc="A", **TLS), "machine")

    enough = lost(cps=4, accelerators=2)
    assert (enough.survives, enough.carried_by, enough.bottleneck) == (True, "B", "cp")
    assert enough.utilization == pytest.approx((563 + 200 + 100) / 914, rel=2e-3)
    assert lost(cps=3, accelerators=1).remedy == "Add 1 CP and 1 accelerator to B."
    assert lost(cps=4, accelerators=0).remedy == "Add 2 accelerators to B."


@settings(max_examples=10, phases=[Phase.generate])  # shrinking a site takes minutes
@given(st.integers(100, 40_000), st.integers(0, 90), st.sampled_from(["z14", "z16"]), st.booleans())
def test_the_order_with_failures_survives_every_failure(site, rate, resumed, standby, client_auth):
    def planned(first, second):
        machines = [{"name": "A", "current_msu": 400, **first}, {"name": "B", **second}]
        web = {**TLS, "rate": rate, "resumption": f"{resumed}%", "client_auth": client_auth}
        signed = {"workload": "mq-ams", "rate": rate / 10}
        return site(
            web, signed, machines=machines, cpc="A", failover_to="B", machine="z15", growth="10%"
        )

    plan = planned({}, {"machine": standby})
    held = [
        {key: getattr(order.with_failures, key) for key in ("cps", "accelerators", "coprocessors")}
        for order in plan.orders
    ]
    again = planned(held[0], {"machine": standby, **held[1]})
    assert [case for case in again.failures if not case.survives and case.case != "feature"] == []
    # Once given, the cards' layout is unknown, so this loss is checked on the order's own.
    last = [year.need for year in plan.growth if year.cpc == "A"][-1]
    for feature in plan.orders[0].features:
        for mode in feature.modes:
            assert held[0][f"{mode}s"] - feature.modes.count(mode) >= getattr(last, f"{mode}_load")


def test_a_machine_with_no_standby_is_told_what_one_would_hold(site):
    lost = failure(site({"rate": 15_000}, **TLS), "machine")
    assert (lost.survives, lost.carried_by) == (False, None)
    assert "3 CPs and 2 accelerators" in lost.remedy


def test_a_standby_that_cannot_run_the_work_says_why(site):
    machines = [{"name": "A", "failover_to": "B"}, {"name": "B", "machine": "z9"}]
    plan = site({"rate": 10, "protocol": "1.3", "cpc": "A"}, machines=machines, **TLS)
    lost = failure(plan, "machine")
    assert not lost.survives and lost.needs is None and "no data on z9" in lost.remedy


def test_moved_work_uses_the_cards_that_the_standbys_own_order_adds(tmp_path):
    (tmp_path / "site.csv").write_text(
        "name,cpc,failover_to,accelerators,workload,rate,protocol,key_mode,growth\n"
        "web,A,B,,tls,500,1.3,,\nvault,B,,2,tls,1,,secure,30%\n"
    )
    failures = zcap.plan(tmp_path / "site.csv").failures
    today, later = (case for case in failures if (case.cpc, case.case) == ("A", "machine"))
    assert today.remedy == "Add 1 coprocessor to B."
    assert later.survives and later.hardware.coprocessors == 2


def test_a_standby_for_linux_holds_ifls(site):
    machines = [{"name": "A", "failover_to": "B"}, {"name": "B", "cps": 4, "accelerators": 2}]
    plan = site({"rate": 15_000}, machines=machines, cpc="A", platform="linux", **TLS)
    assert failure(plan, "machine").survives
    assert (plan.orders[1].with_failures.cps, plan.orders[1].with_failures.ifls) == (0, 3)


def test_domains_and_adapters_are_checked_against_the_limits(site):
    workloads = [{"lpar": "A"}, {"lpar": "a"}, {"lpar": "B"}, {"lpar": "C", "card_mode": "none"}]
    plan = site(*workloads, rate=10, other_domains=84, **TLS)
    limits = {limit.name: (limit.needed, limit.limit, limit.within) for limit in plan.limits}
    assert (limits["domains"], limits["lpars"]) == ((86, 85, False), (3, 85, True))
    assert "machine_limit" in codes(plan)
    # Today it takes 23 accelerators, and in year 3 101,250 / (2,222 x 0.883) / 0.7 and a spare.
    plan = site({"rate": 30_000, "key_bits": 4096, "growth": "50%"}, machine="z17", **TLS)
    adapters = plan.limits[0]
    assert (adapters.needed, adapters.limit, adapters.assumed) == (75, 60, True)
    assert (plan.feasible, codes(plan)) == (False, ["machine_limit"])


def test_a_site_that_cannot_be_met_exits_1_and_names_the_workload(cli, tmp_path):
    path = tmp_path / "site.toml"
    path.write_text(toml({"rate": 10}, {"rate": 9000, "concurrency": 1}, **TLS), encoding="utf-8")
    run = cli("plan", path)
    assert run.status == 1
    assert run.out.startswith("CANNOT BE MET") and "w2: concurrency allows" in run.out


@pytest.mark.parametrize("name", ["web-front-end.toml", "mq-hub.toml", "payments.toml", "site.csv"])
def test_the_examples_plan_in_every_format(cli, name):
    path = EXAMPLES / name
    assert "made-up" in path.read_text(encoding="utf-8").splitlines()[0]
    for form in ("table", "csv", "markdown", "json") if name == "site.csv" else ("table", "json"):
        run = cli("plan", path, "--format", form, "--explain")
        assert (run.status, run.err) == (0, "") and run.out.isascii()
    plan = zcap.plan(path)
    assert run.json == plan.to_dict(explain=True)
    assert run.json["steps"] and plan.years == 3
    assert list(plan.to_frame()["name"]) == [w["name"] for w in run.json["workloads"]]
    assert len(plan.to_frame("growth")) == 4 * len(plan.orders)
    assert zcap.plan(plan.file, **plan.inputs).orders == plan.orders


def test_the_payments_standby_is_outgrown_in_a_storm():
    plan = zcap.plan(EXAMPLES / "payments.toml")
    assert [machine.name for machine in plan.machines] == ["PROD"]
    assert [failure(plan, "machine-and-storm", year).survives for year in (0, 3)] == [True, False]
    assert failure(plan, "machine-and-storm", 3).remedy == "Add 1 coprocessor to STANDBY."
    assert [feature.modes for feature in plan.orders[1].features] == [["coprocessor"]]


def test_a_toml_site_loads_no_heavy_library():
    code = (
        "import sys, zcap; repr(zcap.plan(sys.argv[1]));"
        "print(*{'pandas', 'scipy', 'matplotlib', 'openpyxl'} & sys.modules.keys())"
    )
    command = [sys.executable, "-W", "error", "-c", code, str(EXAMPLES / "web-front-end.toml")]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip() == ""


def test_a_sum_over_thousands_of_workloads_can_be_explained():
    figure = total([Estimate.of(1.0)] * 3000)
    assert (figure.value, figure.written()) == (3000, " + ".join("1" * 3000))
