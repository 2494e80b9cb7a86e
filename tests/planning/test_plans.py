"""The sizing step, the plan's JSON and its explanation."""

import json
import re

import pytest
from pytest import approx

import zcap

PCI = 15_000 * (4 * 0.5532 / 13456) * 7467 / 4  # 4,605


def tls(**options):
    return zcap.plan("tls", **{"rate": 15_000, **options})


def codes(plan):
    return [warning.code for warning in plan.warnings]


def test_cps_do_not_add_up():
    # 46,047 PCI / 0.7 lies between the 32-way's 43,591 and the 64-way's 77,839; log-log gives 52.3.
    plan = tls(rate=150_000)
    assert (plan.cp.busy, plan.cp.required, plan.cp.model) == (
        approx(24.667, abs=1e-3),
        53,
        "8561-753",
    )
    assert tls(rate=150_000 * 134_637 * 0.7 / (10 * PCI)).cp.model == "8561-7C8"


def test_no_sub_capacity_model_is_big_enough(cli):
    assert PCI / 0.7 > 6382  # the 434
    run = cli("plan", "--workload", "tls", "--rate", "15k", "--capacity", "4xx", "--format", "json")
    cp = run.json["cp"]
    assert (run.status, run.json["feasible"]) == (1, False)
    assert (cp["required"], cp["model"], cp["msu_rated"]) == (None, None, None)
    assert run.json["warnings"][0]["code"] == "level_too_slow"


def test_targets():
    assert tls(target_utilization="85%").cp.required == 3  # 4,605 / 5,711 is 81%
    plan = tls(target_utilization=0.5, cp_target="85%")
    assert (plan.cp.required, plan.cards.accelerator.required) == (3, 3)
    assert tls(rate=13456 * 0.7 * 3).cards.accelerator.required == 3


def test_current_msu_comes_before_the_new_work():
    cp = tls(current_msu=600).cp
    # (600 + 556) / 1,687 is 69% of the 708, and 77% of the 707.
    assert (cp.required_before, cp.required, cp.msu_before) == (4, 8, 600)
    assert cp.msu_added == approx(PCI * 1687 / 13980)
    assert cp.msu_used == approx(600 + cp.msu_added)


def test_a_shortfall_that_was_there_already():
    plan = tls(rate=1000, current_msu=700, cps=4)
    assert plan.cp.msu_shortfall_before == approx(700 - 0.7 * 914)
    assert plan.max_rate == approx(15_000 * (1 - 700 / 914) * 7467 / PCI)
    # Today's 77% may rise by a point, and the work's 37 MSU are four points of the 704.
    assert (plan.feasible, plan.orders[0].model) == (True, "8561-705")


def test_given_hardware_is_judged_and_required_is_still_the_need(cli):
    run = cli(
        "plan", "--workload", "tls", "--rate", "15000", "--accelerators", "1", "--format", "json"
    )
    plan = run.json
    assert (run.status, plan["feasible"], plan["bottleneck"]) == (1, False, "accelerator")
    assert (plan["max_rate"], plan["cards"]["accelerator"]["required"]) == (approx(13456), 2)
    assert plan["latency_ms"] == {"mean": None, "p95": None}


def test_one_accelerator_does_not_hold_back_many_coprocessors():
    plan = tls(rate=20_000, cps=20, accelerators=1, coprocessors=4)
    assert (plan.feasible, plan.max_rate) == (True, approx(4 * 10847))
    # 20,000 / 13,456 / 0.7 is 2.1 accelerators: 3 and a spare, from the cards that it has.
    assert (plan.features, [each.to_mode for each in plan.switches]) == ([], ["accelerator"] * 3)


def test_a_z15_is_taken_to_hold_60_adapters():
    # One card does 2,222 x 0.883 a second, so within 70% these rates take 59 and 60, and a spare.
    most, past = (tls(rate=rate, key_bits=4096) for rate in (81_000, 81_200))
    assert (most.cards.accelerator.total, most.feasible, codes(most)) == (60, True, [])
    assert (past.cards.accelerator.total, past.feasible, codes(past)) == (
        61,
        False,
        ["machine_limit"],
    )


def test_tasks_needed_are_enough_and_half_as_many_are_not():
    needed = tls().tasks_needed
    assert needed == 11  # 15,000 x (164 + 513 us, and a little waiting) is 10.5
    assert tls(concurrency=needed).feasible
    capped = tls(concurrency=5)
    assert (capped.max_rate, capped.bottleneck) == (approx(5e6 / 677.27, rel=1e-4), "concurrency")
    assert capped.latency_ms.mean == approx(0.67727, rel=1e-4)


CASES = [
    {"workload": "tls", "rate": "54M/h"},
    {
        "workload": "tls",
        "rate": 900,
        "cipher": "1301",
        "curve": "x25519",
        "resumption": "50%",
        "payload": "40K",
    },
    {"workload": "tls", "rate": 90, "client_auth": True, "card_mode": "none", "key_bits": 3072},
    {"workload": "tls", "rate": 900, "machine": "z9", "poll_thread": False, "concurrency": 20},
    {
        "workload": "tls",
        "rate": 9000,
        "client_auth": True,
        "machine": "z17",
        "current_msu": 900,
        "cps": 9,
    },
    {"workload": "mq-ams", "rate": 900, "policy": "confidentiality", "key_reuse": "unlimited"},
    {
        "workload": "mq-ams",
        "rate": 900,
        "policy": "confidentiality",
        "key_reuse": 4,
        "recipients": 2,
    },
    {"workload": "mq-ams", "rate": 9, "message_size": "100M", "key_bits": 3072, "machine": "z17"},
    {
        "workload": "operation",
        "operation": "aes-128-cbc",
        "bytes": "20K",
        "rate": 900,
        "decipher": True,
    },
]


@pytest.mark.parametrize("options", CASES)
def test_inputs_give_the_same_plan_in_python_and_on_the_command_line(options, cli):
    plan = zcap.plan(**options)
    inputs = json.loads(json.dumps(plan.inputs))
    assert zcap.plan(**inputs).to_dict() == plan.to_dict()
    flags = []
    for name, value in inputs.items():
        if isinstance(value, bool):
            flags.append(f"--{'no-' * (not value)}{name.replace('_', '-')}")
        elif value is not None:
            flags += [f"--{name.replace('_', '-')}", value]
    assert cli("plan", *flags, "--format", "json").json == plan.to_dict()


@pytest.mark.parametrize("options", CASES)
def test_every_sum_of_the_explanation_can_be_redone_by_hand(options):
    steps = zcap.plan(**options).to_dict(explain=True)["steps"]
    sums = [step for step in steps if step["sum"]]
    assert len(sums) > 5
    for step in sums:
        assert re.fullmatch(r"[-+x/^() 0-9.,e]+", step["sum"]), step
        python = step["sum"].replace(",", "").replace("x", "*").replace("^", "**")
        assert eval(python) == approx(step["value"], rel=2e-3), step


def test_explain_names_the_source_row(cli):
    out = cli("plan", "--workload", "tls", "--rate", "15000", "--explain").out
    assert (
        "- 4 x 0.5532 / 13,456 x 1,000,000 = 164.45 us (measured)\n- from z15-crypto, 3.5.2" in out
    )
    assert 'z15-crypto: IBM, "IBM z15 Performance of Cryptographic Operations"' in out


def test_a_failed_run_leaves_the_output_file_alone(cli, tmp_path):
    path = tmp_path / "plan.json"
    assert cli("plan", "--workload", "tls", "--rate", "15k", "--output", path).status == 0
    before = path.read_bytes()
    assert json.loads(before)["cp"]["required"] == 4
    assert cli("plan", "--workload", "tls", "--rate", "-1", "--output", path).status == 2
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


def test_the_order_cures_every_overloaded_resource():
    plan = tls(cps=2, accelerators=1)
    assert (plan.feasible, codes(plan)) == (False, ["saturated"])
    assert (plan.orders[0].add.cps, plan.orders[0].add.accelerators) == (2, 2)  # to 4 and 3
