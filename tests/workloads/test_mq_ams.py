"""MQ AMS plans, against the key-size blog, IBM's MQ reports and hand sums on the z15 tables."""

import math

import pytest
from pytest import approx

import zcap

BLOG = {"machine": "z16", "concurrency": 1, "coprocessors": 2, "accelerators": 1}


def ams(**options):
    return zcap.plan("mq-ams", **{"rate": 1000, **options})


@pytest.mark.parametrize(("bits", "published"), [(1024, 1342), (4096, 122)])
def test_integrity_transactions_with_one_in_flight(bits, published):
    plan = ams(policy="integrity", key_bits=bits, **BLOG)
    assert (plan.max_rate / 2, plan.bottleneck) == (approx(published, rel=0.08), "concurrency")


@pytest.mark.parametrize(
    ("ecc", "rsa", "published_pct"),
    [(192, 1024, (-67, -57, -5)), (224, 2048, (-33, -29, -3)), (521, 4096, (22, 22, 5))],
)
def test_ecc_against_rsa(ecc, rsa, published_pct):
    for size, change_pct in zip(("2K", "64K", "4M"), published_pct, strict=True):
        shared = {"policy": "integrity", "message_size": size, **BLOG}
        ratio = (
            ams(key_type="ecc", key_bits=ecc, **shared).max_rate
            / ams(key_bits=rsa, **shared).max_rate
        )
        assert 100 * (ratio - 1) == approx(change_pct, abs=6)


def test_the_blogs_rmf_extract():
    cards = ams(rate=676, **BLOG).cards
    rmf = cards.accelerator.rmf
    assert (rmf.crt_per_sec, rmf.me_per_sec) == (approx(676), approx(4 * 676))
    assert (rmf.crt_pct, rmf.sum_pct) == (approx(34.3, abs=1), approx(46.6, abs=1))
    assert cards.coprocessor.rmf.summary_pct == approx(21, abs=1)
    assert cards.coprocessor.rmf.me_pct is None


def test_me_and_crt_pass_100_together():
    plan = ams(rate=5000, accelerators=1, coprocessors=2)
    cards = plan.cards.accelerator
    assert cards.rmf.crt_pct == approx(100 * (1 - math.exp(-5000 * (1 / 1912 - 10.19e-6))), abs=0.1)
    assert cards.rmf.me_pct == approx(100 * (1 - math.exp(-20_000 * 46e-6)), abs=0.1)
    assert (cards.rmf.sum_pct, cards.rmf.summary_pct) == (approx(152.4, abs=0.1), 100)
    assert cards.utilization == approx(5000 / 15232 + 20_000 / 132_700, abs=0.002)
    assert (cards.by_throughput, cards.by_rmf, cards.required) == (1, 3, 2)
    assert plan.card_decision.startswith("RMF's reading decided")


@pytest.mark.parametrize(("rule", "required"), [("auto", 2), ("throughput", 1), ("rmf", 3)])
def test_card_rules(rule, required):
    assert ams(rate=5000, card_rule=rule).cards.accelerator.required == required


@pytest.mark.parametrize(
    ("policy", "reuse", "size", "published_us"),
    [
        ("integrity", 0, "2K", 107),
        ("integrity", 0, "64K", 307),
        ("integrity", 0, "4M", 13180),
        ("privacy", 0, "2K", 150),
        ("confidentiality", 32, "2K", 13),
        ("confidentiality", 32, "64K", 83),
        ("confidentiality", 32, "4M", 4741),
    ],
)
def test_z14_cp_costs(policy, reuse, size, published_us):
    plan = ams(machine="z14", policy=policy, key_reuse=reuse, message_size=size)
    assert plan.cp.us_per_unit == approx(published_us, rel=0.05)


def test_later_machines_follow_the_reports_and_then_lspr():
    z16_us = 150 * (1 - 0.078) * (1 - 0.068)
    assert ams(machine="z16").cp.us_per_unit == approx(z16_us)
    assert ams(machine="z17").cp.us_per_unit == approx(z16_us * 8237 / 9116)


def test_key_size_moves_only_the_top_of_the_cp_range():
    small, large = ams(key_bits=1024).cp, ams(key_bits=4096).cp
    assert (large.busy, large.high) == (approx(small.busy), approx(small.high * 1.1 * 1.6))


def test_a_key_covers_one_more_message_than_its_reuse_count():
    each_s = 1 / 15232 + 2 / 133_757
    assert ams(policy="confidentiality", key_reuse=3).cards.accelerator.load == approx(250 * each_s)
    assert ams(policy="confidentiality", key_reuse="unlimited").cards.accelerator.total == 0


def test_the_two_sides_add_up():
    both, put, get = (ams(side=side, recipients=3) for side in ("both", "put", "get"))
    assert put.cp.busy + get.cp.busy == approx(both.cp.busy)
    assert put.cards.accelerator.load == approx(1000 * 6 / 133_757)
    assert get.cards.accelerator.load == approx(1000 * (1 / 15232 + 2 / 132_677))
    assert (get.cards.coprocessor.total, put.basis) == (0, "assumed")


def test_coprocessors_alone_take_all_the_work():
    cards = ams(card_mode="coprocessor").cards
    assert cards.coprocessor.load == approx(1000 * (1 / 12104 + 1 / 12082 + 2 / 17166 + 2 / 18113))
    assert cards.accelerator.total == 0


def test_secure_keys_decrypt_on_a_coprocessor():
    cards = ams(key_mode="secure").cards
    assert cards.coprocessor.load == approx(1000 * (1 / 12104 + 1 / 12082))
    assert cards.accelerator.rmf.crt_pct == 0


def test_signing_cannot_do_without_a_coprocessor():
    plan = ams(accelerators=4)
    assert (plan.feasible, plan.max_rate, plan.bottleneck) == (False, 0, "coprocessor")


@pytest.mark.parametrize("key", [{"key_bits": 3072}, {"key_type": "ecc", "key_bits": 224}])
def test_interpolated_keys_are_marked(key):
    assert any("is interpolated" in s for s in ams(policy="integrity", **key).assumptions)


def test_too_few_tasks_is_not_a_card_problem(cli):
    run = cli("plan", "--workload", "mq-ams", "--rate", "5000", "--concurrency", "2")
    text = " ".join(run.out.split())
    assert run.status == 1
    assert "whatever the hardware; the rate needs at least 8 concurrent tasks" in text
    assert "a request and its reply are two messages" in text


def test_further_recipients_cost_more_on_slower_cps():
    fast, slow = (ams(recipients=20, capacity=speed).cp.busy for speed in ("7xx", "4xx"))
    assert slow / fast == approx(7467 / 982)
