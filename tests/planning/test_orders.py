"""What made-up sites are told to buy. Expected figures are hand sums from IBM's ratings."""

import pytest
from made_up_sites import PCI_PER_HANDSHAKE, PER_ACCELERATOR, modes, site, text
from places import FIXTURES
from pytest import approx

import zcap

PINS = {"workload": "operation", "operation": "pin-translate", "rate": 1000}


def order_of(*workloads, **top):
    return zcap.plan(site(*workloads, **top)).orders[0]


def option(order, kind):
    return next(each for each in order.options if each.kind == kind)


def test_the_headline_orders_a_704_and_three_accelerators():
    (order,) = zcap.plan("tls", rate=15_000).orders
    assert (order.model, modes(order.features), order.cbu_model) == ("8561-704", ["a"] * 3, None)
    own = order.options[0]
    assert (own.msu_rated, own.msu_added) == (914, approx(15_000 * PCI_PER_HANDSHAKE * 914 / 7467))
    assert {"8561-607"} <= {each.model for each in order.options[1:]}
    (step,) = order.schedule
    assert (step.month, step.date, step.model, step.features) == (
        0,
        None,
        order.model,
        order.features,
    )


def test_one_workload_is_a_site_of_one():
    options = {"rate": 20_000, "resumption": "80%", "growth": "25%"}
    assert zcap.plan("tls", **options).orders == zcap.plan(site(options)).orders


def test_an_order_of_two_modes_handed_back_needs_nothing():
    first = order_of({"rate": 1000}, PINS, machine="z16")
    assert modes(first.features) == ["a+c", "a+c"]
    again = order_of({"rate": 1000}, PINS, machine=first.model, accelerators=2, coprocessors=2)
    assert (again.features, again.switches, again.schedule) == ([], [], [])
    assert again.layout_check.startswith("Check that no feature holds two accelerators or two")


def test_a_report_that_shows_what_zcap_predicts_buys_nothing():
    plan = zcap.plan(FIXTURES / "sites" / "rmf-as-predicted.toml")
    predicted = zcap.plan("tls", key_exchange="ecdhe", rate=5000, machine="z16")
    assert plan.orders[0].features == []
    assert plan.cards.coprocessor.load == approx(predicted.cards.coprocessor.load, rel=0.01)
    assert plan.cards.coprocessor.high == approx(2 * 0.781)  # busy time is the top of the range


def test_a_machine_that_runs_past_its_target_is_kept_for_a_little_more_work():
    order = order_of({"rate": 20}, machine="3931-712", current_msu=2360)
    assert (order.model, order.add.cps) == ("3931-712", 0)
    assert order.cp_target == approx(2360 / 2625 + 0.01)
    assert option(order, "for_target").model == "3931-717"  # 2,361 / 0.7 is 3,373 MSU
    strict = order_of({"rate": 20}, machine="3931-712", current_msu=2360, cp_target="70%")
    assert strict.model == "3931-717"


def test_a_small_machine_takes_the_next_speed_rather_than_another_cp():
    # 176 MSU within 170 / 220 and a point take 225. The U02 has 245, and the T03 320.
    order = order_of({"rate": 150}, machine="8562-T02", current_msu=170)
    assert (order.model, option(order, "same_level").model) == ("8562-U02", "8562-T03")


def test_an_upgrade_says_how_busy_todays_model_would_be():
    # 150 handshakes a second add about 6 MSU, and the T02 is rated at 220.
    order = order_of({"rate": 150}, machine="8562-T02", current_msu=170)
    assert order.options[0].reason.startswith("The 8562-T02 would be 80% busy. The load needs")


def test_a_slow_machine_that_needs_many_cps_gets_faster_ones():
    web = {"rate": 20_000, "protocol": "1.3", "growth": "10%"}
    order = order_of(web, machine="3931-508", current_msu=550)
    assert (order.model, order.add.cps) == ("3931-714", 6)
    assert option(order, "same_level").model == "3931-537"


def test_cards_that_cannot_do_the_work_are_switched_or_joined_by_others():
    ecdhe = {"rate": 5000, "key_exchange": "ecdhe"}
    order = order_of(ecdhe, machine="z16", accelerators=2)
    assert (order.model, order.features) == ("3931-702", [])
    assert [(each.from_mode, each.to_mode) for each in order.switches] == [
        ("accelerator", "coprocessor")
    ] * 2
    assert option(order, "no_cards").hardware.cps == 194
    busy = order_of(
        ecdhe, {"rate": 1000, "card_mode": "accelerator"}, machine="z16", accelerators=2
    )
    assert (modes(busy.features), busy.switches) == (["c", "c"], [])


@pytest.mark.parametrize("machine", ["z16", "z17"])
def test_an_order_past_the_machines_adapters_cannot_be_met(cli, machine):
    # 100,000 / (2,222 x 0.883) / 0.7 is 73 accelerators, and a z16 holds 60.
    run = cli(
        "plan", "--workload", "tls", "--rate", 100_000, "--key-bits", 4096, "--machine", machine
    )
    assert run.status == 1 and run.out.startswith("CANNOT BE MET")
    assert "needs 74 adapters" in run.out and ("assumed" in run.out) == (machine == "z17")


def test_a_flag_changes_existing_work_as_compare_does():
    running = site({"rate": 10_000, "existing": True}, machine="3931-712", current_msu=1500)
    plan = zcap.plan(running, protocol="1.3")
    # ECDHE adds 26% and TLS 1.3 16% more. A 712 is 21,907 PCI or 2,625 MSU.
    added = 10_000 * PCI_PER_HANDSHAKE * (1.26 * 1.16 - 1) * 2625 / 21_907
    assert plan.cp.msu_added == approx(added, rel=0.005)
    assert plan.orders == zcap.compare(running, {"protocol": "1.3"}).cases[1].plan.orders


def test_a_flag_that_a_workload_cannot_take_is_refused():
    with pytest.raises(zcap.InputError, match="key_type cannot apply to w2"):
        zcap.plan(site({"rate": 5}, {"workload": "mq-ams", "rate": 5}), key_type="ecc")


def test_msu_are_rated_on_the_model_that_is_kept():
    plan = zcap.plan("tls", rate=10_000, machine="3931-760", current_msu=1000)
    assert plan.cp.msu_added == approx(10_000 * PCI_PER_HANDSHAKE * 9742 / 83_098)


def test_hardware_in_a_what_if_is_a_purchase():
    owned = site({"rate": 150}, machine="8562-T02", current_msu=100, accelerators=2)
    compared = zcap.compare(owned, [{"coprocessors": 2}, {"machine": "8562-U02"}])
    first, cards, model = (case.plan.orders[0] for case in compared.cases)
    assert (first.schedule, cards.add.coprocessors, cards.installed.coprocessors) == ([], 2, 0)
    assert (model.installed.model, [step.model for step in model.schedule]) == (
        "8562-T02",
        ["8562-U02"],
    )
    assert text(compared).startswith("Case A (as it is) costs least.")


def test_a_trickle_is_told_that_cards_are_optional():
    plan = zcap.plan("tls", rate=0.58)
    # In software 4 CPs did 255 handshakes a second. An 8561-701 is 2,055 PCI or 253 MSU.
    without = option(plan.orders[0], "no_cards")
    assert without.msu_added == approx(0.58 / 255 * 7467 * 253 / 2055, rel=0.001)
    assert len(plan.orders[0].features) == 2 and "cards are optional" in text(plan)
    assert "optional" not in text(zcap.plan("tls", rate=58))


def test_each_purchase_is_due_when_what_is_in_place_fails():
    order = order_of(
        {"rate": 12_000, "growth": "30%"},
        machine="8561-704",
        accelerators=3,
        start="2027-01",
        card_rule="throughput",
        years=2,
    )
    # 70% of a 704 is 17,026 a second, passed after 16.00 months; of two accelerators, 18,838.
    assert 12_000 * 1.3 ** (16 / 12) < 0.7 * 7467 / PCI_PER_HANDSHAKE < 12_000 * 1.3 ** (17 / 12)
    assert 12_000 * 1.3 ** (20 / 12) < 1.4 * PER_ACCELERATOR < 12_000 * 1.3 ** (21 / 12)
    steps = [(step.month, step.date, step.model, modes(step.features)) for step in order.schedule]
    assert steps == [(17, "2028-06", "8561-705", []), (21, "2028-10", "8561-705", ["a"])]
    assert "5 CPs" in order.schedule[0].reason and "3 accelerators" in order.schedule[1].reason


def test_work_that_starts_later_is_bought_for_then_and_grows_from_then():
    later = {"rate": 15_000, "starts": "2027-06", "growth": "100%"}
    plan = zcap.plan(site(later, start="2027-01", years=1, cp_target="100%"))
    assert (plan.cp.busy, plan.orders[0].schedule[0].date) == (0, "2027-06")
    assert plan.growth[1].need.accelerator_load == approx(15_000 * 2 ** (7 / 12) / PER_ACCELERATOR)
    with pytest.raises(zcap.InputError, match="starts needs the site's start"):
        zcap.plan(site(later))


def test_replaced_work_runs_until_its_replacement_starts():
    new = {"rate": 1000, "replaces": "w1", "starts": "2027-06"}
    plan = zcap.plan(site({"rate": 15_000}, new, start="2027-01"))
    loads = [year.need.accelerator_load * PER_ACCELERATOR for year in plan.growth]
    assert loads == approx([15_000, 1000])


def test_capacity_backup_covers_a_takeovers_cps_but_not_its_cards():
    def standby(cbu):
        machines = [
            {"name": "A", "machine": "8561-708", "current_msu": 500, "failover_to": "B"},
            {"name": "B", "machine": "8561-602", "current_msu": 50, "cbu": cbu},
        ]
        return zcap.plan(site({"rate": 15_000, "cpc": "A"}, machines=machines))

    # 500 + 50 + 561 MSU at 100% busy fit the 705's 1,117.
    bought, covered = standby(False), standby(True)
    assert bought.orders[1].model == "8561-705"
    order = covered.orders[1]
    assert (order.model, order.cbu_model, order.add.cps) == ("8561-602", "8561-705", 0)
    assert order.add.accelerators == 2 and all(each.survives for each in covered.with_order)


def test_a_known_layout_is_paired_anew_for_nothing_or_else_added_to():
    both = ["accelerator+accelerator", "coprocessor+coprocessor"]
    plan = zcap.plan(site({"rate": 1000}, PINS, features=both))
    assert plan.orders[0].features == [] and plan.orders[0].layout_check.startswith("Swap modes")
    lost = [
        next(f for f in cases if f.case == "feature") for cases in (plan.failures, plan.with_order)
    ]
    assert [each.survives for each in lost] == [False, True]
    alone = order_of({"rate": 1000}, features=both[:1])
    assert modes(alone.features) == ["a"] and "a feature fails" in alone.options[0].reason
    with pytest.raises(zcap.InputError, match="accelerators is not the 2 that features hold"):
        zcap.plan(site({"rate": 1}, features=both, accelerators=3))


def test_nothing_is_bought_for_rmf_under_linux():
    # With client certificates, ME and CRT add up to over 100 on one accelerator.
    zos, linux = (
        zcap.plan("tls", rate=4500, client_auth=True, platform=name) for name in ("zos", "linux")
    )
    assert (zos.cards.accelerator.required, linux.cards.accelerator.required) == (2, 1)
    assert "RMF" not in repr(linux) and "RMF" not in str(linux.card_decision)


def test_todays_ifls_and_smt():
    one, two = (zcap.plan("tls", rate=10_000, platform="linux", payload=0, smt=n) for n in (1, 1.3))
    assert two.cp.busy == approx(one.cp.busy / 1.3)
    plan = zcap.plan("tls", rate=10_000, platform="linux", current_ifls=6, cps=12)
    pci = zcap.catalog(table="capacity", machine="z15").set_index("model").pci["8561-712"]
    assert plan.cp.utilization == approx(6 / 12 + 10_000 * PCI_PER_HANDSHAKE / pci)


def test_smt_leaves_cpacfs_time_for_bytes_alone():
    bulk = {"operation": "aes-256-gcm", "bytes": "1M", "rate": 1000, "platform": "linux"}
    one, two = (zcap.plan("operation", **bulk, smt=n).cp.busy for n in (1, 1.3))
    assert two == approx(one, rel=0.01)


def test_a_baselines_cards_name_the_machine_or_refuse_it():
    baseline = FIXTURES / "sites" / "rmf-as-predicted.txt"  # CEX8C
    plan = zcap.plan("tls", rate=100, baseline=baseline)
    assert (plan.orders[0].machine, plan.basis) == ("z16", "assumed")
    with pytest.raises(zcap.InputError, match="z15 cannot hold the CEX8 cards"):
        zcap.plan("tls", rate=100, baseline=baseline, machine="z15")


def test_a_guess_in_the_site_leads_the_answer_until_it_is_settled():
    why = "No record names the model."
    guessed = site(
        {"rate": 100}, machines=[{"name": "A", "machine": "z15", "assumed": {"machine": why}}]
    )
    plan = zcap.plan(guessed)
    assert (plan.basis, plan.orders[0].basis) == ("assumed", "assumed")
    assert why in " ".join(repr(plan).splitlines()[:3])
    assert zcap.plan(guessed, machine="z15").basis == "measured"


def with_standby(standby, workload, **own):
    machines = [{"name": "A", "failover_to": "B", **own}, {"name": "B", **standby}]
    return zcap.plan(site({"cpc": "A", **workload}, machines=machines))


def test_a_standbys_cards_are_not_optional_where_the_takeover_needs_them():
    standby = {"machine": "3931-702", "current_msu": 150, "cbu": True}
    plan = with_standby(standby, {"rate": 1000}, machine="3931-708", current_msu=900)
    without = option(plan.orders[1], "no_cards")
    assert without.cbu.cps > plan.orders[1].cbu.cps
    assert f"model {without.cbu.model} in a takeover" in without.reason
    assert "optional" not in text(plan)


def test_a_takeovers_cps_are_no_part_of_a_linux_standbys_everyday_need():
    machines = [{"name": "A", "failover_to": "B"}, {"name": "B"}]
    linux = {"cpc": "B", "rate": 100, "platform": "linux"}
    plan = zcap.plan(site({"cpc": "A", "rate": 15_000}, linux, machines=machines, years=1))
    standby = plan.orders[1]
    assert (standby.today.cps, standby.horizon.cps) == (0, 0)
    assert standby.with_failures.cps == 3  # 2.47 busy CPs are 81% of a 703
    assert [each.need.cps for each in plan.growth if each.cpc == "B"] == [0, 0]


def test_work_keeps_its_platform_when_it_fails_over():
    linux = with_standby(
        {"machine": "3931-702", "current_msu": 100}, {"rate": 8000}, machine="LinuxONE 4"
    )
    assert linux.orders[1].model == "3931-702"
    assert linux.orders[1].ordered.ifls > 0
    for load in ({}, {"current_msu": 700}):
        zos = with_standby({"machine": "LinuxONE 4"}, {"rate": 8000}, machine="3931-706", **load)
        assert "standby_unfit" in [each.code for each in zos.warnings]
        assert zos.orders[1].model is None


def test_ifls_that_are_busy_today_are_not_all_ordered_anew():
    plan = zcap.plan(site({"rate": 1, "platform": "linux"}, machine="z16", current_ifls=6))
    assert (plan.orders[0].ordered.ifls, plan.orders[0].add.ifls) == (9, None)  # 6 / 0.7
    assert "It needs 9 IFLs in all." in text(plan)


def test_existing_work_grows_with_its_machine_on_the_cards_too():
    web = {"rate": PER_ACCELERATOR, "existing": True}
    order = order_of(web, machine="8561-712", current_msu=900, current_growth="100%", years=2)
    assert order.horizon.accelerators == 7  # 4 / 0.7, and a spare


def test_more_msu_than_a_model_can_deliver_do_not_lift_the_target():
    plan = zcap.plan("tls", rate=1, machine="3931-702", current_msu=1200)
    assert (plan.orders[0].cp_target, plan.orders[0].model) == (0.7, "3931-708")  # 1,866 MSU
    assert "msu_past_rating" in [each.code for each in plan.warnings]


def test_an_upgrade_past_the_target_names_the_limit_that_keeps_it():
    options = {"rate": 10_000, "current_msu": 2360, "accelerators": 3}
    plan = zcap.plan("tls", machine="3931-712", **options)
    assert "give --cp-target 91%" in text(plan)  # 2,360 of 2,630 MSU, plus a point
    assert (
        not zcap.plan("tls", machine=plan.orders[0].model, cp_target="91%", **options)
        .orders[0]
        .schedule
    )


def test_a_comparison_names_models_and_sees_capacity_backup():
    cases = zcap.compare("tls", rate=5000, machine=["3931-705", "3931-708"]).cases
    assert [case.changes["machine"] for case in cases] == ["3931-705", "3931-708"]
    touched = zcap.compare(site({"rate": 5}), vs=[{"cbu": True}]).cases[1].touched
    assert [each.after for each in touched] == [{"cbu": True}]


def test_a_what_if_with_too_few_cards_says_that_it_keeps_them():
    today = site({"rate": 100, "existing": True}, current_msu=800, accelerators=2)
    assert "card_mode=none shows" in text(zcap.compare(today, vs=[{"accelerators": 0}]))


def test_busy_ifls_are_those_of_the_order():
    (order,) = zcap.plan("tls", rate=5000, machine="LinuxONE 4", fips=True).orders
    assert order.processors.busy == approx(order.ordered.ifls * order.busy[0].utilization)


def test_running_work_that_its_hardware_cannot_carry_is_a_contradiction():
    plan = zcap.plan(site({"rate": 2 * PER_ACCELERATOR, "existing": True}, accelerators=1))
    assert "This work runs today, yet by zcap's costs the hardware given carries only 50%" in text(
        plan
    )


def test_a_new_machine_does_not_cost_less_than_keeping_todays():
    for machine in ("3931-712", "z16"):
        kept = site({"rate": 10_000, "existing": True}, machine=machine, current_msu=1500)
        assert text(zcap.compare(kept, vs={"machine": "z17"})).startswith("Case A (as it is) costs")


def test_existing_handshakes_keep_their_cost_in_a_baseline_of_bare_operations():
    # IBM's run did 14,471 handshakes with client certificates on two full accelerators.
    web = {"rate": 3500, "client_auth": True, "existing": True}
    baseline = str(FIXTURES / "sites" / "rmf-client-certificates.txt")
    plan = zcap.plan(site(web, machine="z16", baseline=baseline))
    assert plan.cards.accelerator.load == approx(3500 / (14_471 / 2), rel=0.02)


def test_cards_that_fall_idle_are_dated_and_named():
    old = {"name": "old", "rate": 12_000}
    new = {"rate": 12_000, "key_exchange": "ecdhe", "replaces": "old", "starts": "2027-02"}
    top = {"machine": "3931-706", "current_msu": 800, "accelerators": 3, "start": "2027-01"}
    said = text(zcap.plan(site(old, new, **top)))
    assert "the 3 accelerators 30% at most (at first)" in said  # 12,000 / 13,456 / 3
    assert "The accelerators are idle from 2027-02" in said


def test_capacity_backup_has_a_reason_and_todays_size():
    # Today 900 + 303 MSU fit a 705's 1,232. In three years the work is 2.7 times as much.
    standby = {"machine": "3931-402", "accelerators": 4, "cbu": True}
    web = {"rate": 8000, "growth": "40%"}
    plan = with_standby(standby, web, machine="3931-708", current_msu=900)
    assert (plan.orders[1].cbu_model, plan.orders[1].schedule) == ("3931-708", [])
    assert "is for the loss of A; until the load grows, model 3931-705 would do." in text(plan)


def test_a_small_linux_standby_may_have_more_ifls_than_a_model_has_cps():
    web = {"rate": 45_000, "platform": "linux"}
    first = with_standby({"machine": "z16-a02"}, web, machine="z16-a02").orders[1]
    again = with_standby({"machine": "z16-a02", "cps": first.ordered.ifls}, web, machine="z16-a02")
    assert first.ordered.ifls > 6 and again.orders[1].add.ifls == 0


def test_a_failure_target_holds_on_a_machine_that_runs_past_its_target():
    # 2,361 MSU within 80% take 2,951: the 713 has 2,793.
    order = order_of({"rate": 20}, machine="3931-712", current_msu=2360, failure_target="80%")
    assert order.model == "3931-714"
    # At another speed too: 170 MSU within 60% take 284, and the V02 has 274.
    dataset = {"workload": "dataset", "bytes_per_sec": 1000}
    order = order_of(dataset, machine="8562-T02", current_msu=170, failure_target="60%")
    assert order.options[0].msu_rated >= 284
