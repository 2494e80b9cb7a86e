"""Each workload's time during a failure, held to single plans on the hardware that is left."""

from places import EXAMPLES
from pytest import approx

import zcap

WEB = {"workload": "tls", "rate": 20_000, "resumption": "20%"}


def site(tmp_path, top, more=""):
    path = tmp_path / "site.toml"
    keys = "".join(f'{key} = "{value}"\n' for key, value in WEB.items())
    path.write_text(f'{top}\n[[workloads]]\nname = "web"\n{keys}{more}', encoding="utf-8")
    return zcap.plan(path)


def time(plan, case):
    (found,) = next(failure for failure in plan.failures if failure.case == case).times
    return found


def test_a_failure_takes_as_long_as_a_plan_on_what_is_left(tmp_path):
    plan = site(tmp_path, "cps = 6\naccelerators = 3\nlatency_goal = '0.7ms'")
    left = zcap.plan(**WEB, cps=6, accelerators=2).latency_ms
    storm = zcap.plan(**WEB | {"resumption": 0}, cps=6, accelerators=3).latency_ms
    assert (time(plan, "adapter").mean_ms, time(plan, "adapter").p95_ms) == approx(
        (left.mean, left.p95)
    )
    assert time(plan, "storm").p95_ms == approx(storm.p95)
    assert time(plan, "adapter").within_goal is (left.p95 <= 0.7)


def test_overloaded_cards_have_no_time_until_the_order_adds_to_them(tmp_path):
    plan = site(tmp_path, "cps = 6\naccelerators = 2")  # one card does 13,456 of the 16,000
    assert (time(plan, "adapter").p95_ms, time(plan, "adapter").within_goal) == (None, None)
    # The order adds a spare.
    cases = {case.case: time.p95_ms for case in plan.with_order for time in case.times}
    for case, left in {"none": 3, "adapter": 2, "feature": 2}.items():
        assert cases[case] == approx(zcap.plan(**WEB, cps=6, accelerators=left).latency_ms.p95)
    hopeless = site(tmp_path, "app_cpu_us = 20000")  # 400 CPs' worth
    assert {time.p95_ms for case in hopeless.with_order for time in case.times} == {None}


def test_a_standby_survives_on_its_order_though_a_new_mode_draws_the_work(tmp_path):
    machines = '[[machines]]\nname = "A"\nfailover_to = "B"\n[[machines]]\nname = "B"\n'
    # A's baseline brings B an accelerator, which then takes 16,000 handshakes: 1.19 of one.
    machines = machines.replace("\n", f"\nbaseline = '{EXAMPLES / 'rmf-report.txt'}'\n", 1)
    plan = site(tmp_path, f"{machines}coprocessors = 1", 'cpc = "A"')
    assert plan.orders[1].with_failures.accelerators == 2
    assert all(case.survives for case in plan.with_order)


def test_moved_work_is_timed_on_its_standby(tmp_path):
    machines = '[[machines]]\nname = "A"\nfailover_to = "B"\n[[machines]]\nname = "B"\n'
    plan = site(tmp_path, f'{machines}machine = "z17"\ncps = 5\naccelerators = 2', 'cpc = "A"')
    there = zcap.plan(**WEB, machine="z17", cps=5, accelerators=2)
    assert time(plan, "machine").p95_ms == approx(there.latency_ms.p95)
