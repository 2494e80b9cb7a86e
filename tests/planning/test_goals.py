"""--latency-goal. A full handshake with no queue takes 164 us of CP time and 513 us on a card."""

import pytest
from made_up_sites import site
from pytest import approx

import zcap


def tls(**options):
    return zcap.plan("tls", **{"rate": 15_000, **options})


@pytest.mark.parametrize("goal_ms", [0.68, 0.7, 0.75])
@pytest.mark.parametrize("rate", [2000, 15_000, 60_000])
def test_the_order_meets_the_goal_and_one_less_of_either_does_not(rate, goal_ms):
    plan, plain = tls(rate=rate, latency_goal=f"{goal_ms}ms"), tls(rate=rate)
    assert plan.feasible and plan.latency_ms.p95 <= goal_ms
    have = {"cps": plan.cp.required, "accelerators": plan.cards.accelerator.required}
    for name, least in (
        ("cps", plain.cp.required),
        ("accelerators", plain.cards.accelerator.required),
    ):
        if have[name] > least:
            assert tls(rate=rate, **have | {name: have[name] - 1}).latency_ms.p95 > goal_ms


def test_a_loose_goal_changes_nothing():
    loose, plain = tls(latency_goal="1s"), tls()
    assert (loose.cp, loose.cards, loose.inputs["latency_goal"]) == (plain.cp, plain.cards, 1000)


def test_a_goal_that_no_hardware_meets_is_said_and_orders_nothing_more(cli):
    plan = tls(latency_goal="500us")
    assert (plan.feasible, plan.cp.required, plan.cards.accelerator.total) == (False, 4, 3)
    assert "however much is added, p95 is 0.677 ms" in plan.warnings[0].message
    assert cli("plan", "--workload", "tls", "--rate", 15000, "--latency-goal", "0.5ms").status == 1


def test_hardware_that_misses_the_goal_is_told_what_would_meet_it():
    plan, order = tls(latency_goal=0.72, cps=4, accelerators=2), tls(latency_goal=0.72)
    assert (plan.feasible, [warning.code for warning in plan.warnings]) == (False, ["latency_goal"])
    assert (plan.cp.required, plan.cards.accelerator.required) == (order.cp.required, 3)


def test_cards_are_sized_for_the_cps_that_the_machine_has():
    assert tls(cps=12, accelerators=2).latency_ms.p95 < 0.72
    plan = tls(latency_goal=0.72, machine="8561-712")
    assert (plan.cards.accelerator.required, plan.feasible) == (2, True)
    assert tls(cps=plan.cp.required, accelerators=2).latency_ms.p95 <= 0.72
    assert tls(cps=plan.cp.required - 1, accelerators=2).latency_ms.p95 > 0.72


def test_a_case_beside_the_plan_says_that_it_misses_the_goal():
    # Under TLS 1.3 a handshake takes 240 us of CP time and 608 us on a coprocessor.
    labels = [tls(latency_goal=ms).alternatives[0].label for ms in (0.72, 5)]
    assert labels == ["Under TLS 1.3, which misses the latency goal", "Under TLS 1.3"]


@pytest.mark.parametrize(
    ("options", "cure", "how"),
    [
        ({"machine": "z16-a02", "capacity": "Cxx", "latency_goal": 2}, {"capacity": "Zxx"}, "Zxx"),
        ({"protocol": "1.3", "latency_goal": 0.8}, {"card_mode": "accelerator"}, "RSA-PSS"),
    ],
)
def test_other_hardware_that_would_meet_the_goal_is_named(options, cure, how):
    plan, cured = tls(rate=100, **options), tls(rate=100, **options | cure)
    (case,) = (case for case in plan.alternatives if case.name == "latency-goal")
    assert (plan.feasible, cured.feasible, case.cp_model) == (False, True, cured.cp.model)
    assert how in case.label


def test_a_sweep_equals_the_single_plans():
    for row in zcap.sweep("tls", rate=[3000, 30_000], latency_goal=[0.5, 0.7, 0.8]).itertuples():
        plan = tls(rate=row.rate, latency_goal=row.latency_goal)
        assert (row.feasible, row.cp_required) == (plan.feasible, plan.cp.required)
        assert row.latency_p95_ms == approx(plan.latency_ms.p95)


def test_each_workload_of_a_site_has_its_own_goal_through_the_years(tmp_path):
    path = tmp_path / "site.csv"
    path.write_text(
        "name,workload,rate,growth,latency_goal\nweb,tls,15000,20%,0.72ms\nbus,mq-ams,100,,0.1ms\n",
        encoding="utf-8",
    )
    plan = zcap.plan(path)
    web = next(workload for workload in plan.workloads if workload.name == "web")
    assert web.latency_p95_ms <= 0.72
    assert plan.warnings[0].message.startswith(
        "bus: No hardware of this kind meets the latency_goal"
    )
    assert plan.orders[0].horizon.cps >= tls(rate=15_000 * 1.2**3, latency_goal=0.72).cp.required


def test_cps_that_are_too_slow_for_the_goal_are_upgraded_to_faster_ones():
    # A handshake's 164 us take about 1.2 ms on a 4xx CP, which alone is past the goal.
    asked = {"rate": 5000, "latency_goal": "1ms"}
    plan = tls(machine="3931-410", **asked)
    (order,) = plan.orders
    assert [each.code for each in plan.warnings] == ["latency_goal"]
    assert order.model[5] > "4" and [step.model for step in order.schedule] == [order.model]
    assert f"The latency goal needs model {order.model}." in order.options[0].reason
    for option in (*order.options, *tls(machine="z16", **asked).orders[0].options):
        again = tls(machine=option.model, accelerators=option.hardware.accelerators, **asked)
        assert again.feasible and again.latency_ms.p95 <= 1 and not again.orders[0].schedule


def test_cards_are_not_optional_where_software_misses_the_goal():
    # RSA in software takes over 10 ms.
    asked = {"rate": 10, "machine": "3931-760", "current_msu": 1000}
    assert "The cards are optional" in repr(tls(**asked))
    assert [each.kind for each in tls(**asked, latency_goal="2ms").orders[0].options] == ["order"]


def test_linux_cards_that_meet_the_goal_keep_their_modes():
    linux = {"platform": "linux", "latency_goal": 2}
    signing = {"rate": 4728, "growth": 0.3, "protocol": "1.3", "client_auth": True, **linux}
    given = {"cps": 6, "accelerators": 5, "coprocessors": 1, "spares": 2}
    plan = zcap.plan(site({"rate": 2322, "hours": "22:00-06:00", **linux}, signing, **given))
    assert plan.feasible and plan.orders[0].schedule == []
