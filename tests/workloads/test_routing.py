"""Which cards take a handshake. One card does 13,456 (accelerator) or 10,847 (coprocessor)."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import zcap
from zcap._workloads.routing import Routing, mode_under, rule_for

COUNTS = {"accelerator": "accelerators", "coprocessor": "coprocessors", "ep11": "ep11_cards"}
BOTH = Routing.among(["accelerator", "coprocessor"])


def totals(plan):
    return {mode: total for mode in COUNTS if (total := getattr(plan.cards, mode).total)}


def said(plan, code):
    return " ".join(warning.message for warning in plan.warnings if warning.code == code)


def option(plan, kind):
    (found,) = (each for each in plan.orders[0].options if each.kind == kind)
    return found


@pytest.mark.parametrize(
    ("case", "ordered", "on_both"),
    [
        (("rsa-decrypt", "zos", False, "clear"), "accelerator", "accelerator"),
        (("rsa-sign", "zos", False, "clear"), "coprocessor", "coprocessor"),
        (("rsa-pss", "zos", False, "clear"), "coprocessor", "accelerator"),
        (("rsa-sign", "zos", True, "clear"), "accelerator", "accelerator"),
        (("rsa-sign", "zos", True, "secure"), "ep11", "ep11"),
        (("rsa-pss", "linux", False, "clear"), "accelerator", "accelerator"),
        (("ecdsa-sign", "zos", False, "clear"), None, None),
    ],
)
def test_the_table(case, ordered, on_both):
    assert [mode_under(rule_for(*case), r) for r in (Routing(), BOTH)] == [ordered, on_both]


def test_tls_13_signs_on_accelerators_that_are_there_and_gives_the_other_reading():
    assert list(totals(zcap.plan("tls", protocol="1.3", rate=5000))) == ["coprocessor"]
    plan = zcap.plan("tls", protocol="1.3", rate=5000, accelerators=2)
    assert (plan.feasible, plan.cp.required) == (True, 2)
    assert plan.cards.accelerator.load == approx(5000 / 13456)
    assert "RSA-PSS" in said(plan, "disputed_routing")
    other = option(plan, "no_pss").hardware
    assert (other.cps, other.accelerators, other.coprocessors) == (2, 0, 2)


def test_accelerators_that_another_workload_orders_are_there_too(tmp_path):
    site = tmp_path / "site.csv"
    site.write_text("workload,rate,protocol\ntls,5000,1.2\ntls,5000,1.3\n", encoding="utf-8")
    assert zcap.plan(site).cards.accelerator.load == approx(10_000 / 13456)


def test_under_linux_the_capacities_of_both_modes_add():
    given = {"platform": "linux", "accelerators": 1, "coprocessors": 1, "cps": 20}
    plan = zcap.plan("tls", rate=20_000, **given)
    assert plan.feasible
    assert plan.max_rate == approx(13456 + 10847, rel=0.05)  # Linux's coprocessor row is lower
    bare = zcap.plan("operation", operation="rsa-2048-crt", rate=20_000, **given)
    assert bare.cards.accelerator.utilization == approx(bare.cards.coprocessor.utilization)


@pytest.mark.parametrize(("given", "added"), [((1, 1), 2), ((10, 1), 0), ((1, 10), 0), ((2, 2), 0)])
def test_under_linux_both_modes_are_one_pool_with_one_spare(given, added):
    # 20,000 a second keep 1.49 accelerators busy, or 2.02 coprocessors: three cards within 70%.
    cards = dict(zip(("accelerators", "coprocessors"), given, strict=True))
    plan = zcap.plan("tls", rate=20_000, platform="linux", **cards)
    assert [feature.modes for feature in plan.features] == [["accelerator"]] * added
    assert plan.switches == []
    frame = zcap.sweep("tls", rate=[100, 20_000], platform="linux", **cards)
    assert frame.accelerator_total[1] == plan.cards.accelerator.total


def test_under_linux_the_pooled_work_avoids_the_mode_that_has_other_work(tmp_path):
    secure = {"platform": "linux", "key_mode": "secure", "client_auth": True, "rate": 20_000}
    order = zcap.plan("tls", **secure)
    assert totals(order) == {"accelerator": 2, "coprocessor": 4}
    again = zcap.plan("tls", **secure, accelerators=2, coprocessors=4)
    assert (again.features, again.cards.coprocessor.load) == (
        [],
        approx(order.cards.coprocessor.load),
    )

    site = tmp_path / "site.csv"
    rows = [
        "workload,rate,platform,operation",
        "tls,20000,linux,",
        "operation,50000,,pin-translate",
    ]
    site.write_text("\n".join(rows), encoding="utf-8")
    plan = zcap.plan(site, accelerators=3, coprocessors=3)
    pins = zcap.plan("operation", operation="pin-translate", rate=50_000).cards.coprocessor
    assert plan.feasible
    assert (plan.cards.accelerator.load, plan.cards.coprocessor.load) == approx(
        (20_000 / 13456, pins.load)
    )
    assert zcap.plan(site, accelerators=3, coprocessors=pins.total).orders[0].features == []


def test_cards_of_both_modes_that_are_enough_stay_as_they_are():
    plan = zcap.plan("tls", rate=500, cps=1, accelerators=2, coprocessors=2)
    assert (plan.features, plan.switches) == ([], [])


def test_accelerators_that_would_saturate_are_joined_by_switched_coprocessors():
    plan = zcap.plan("tls", rate=14_000, protocol="1.3", accelerators=1, coprocessors=4)
    # 14,000 / 13,456 / 0.7 is 1.5 accelerators: 2 and a spare.
    assert (plan.features, [each.to_mode for each in plan.switches]) == ([], ["accelerator"] * 2)


def test_secure_keys_with_client_certificates_add_accelerators_only_where_that_saves_cards():
    options = {"key_mode": "secure", "client_auth": True}
    assert totals(zcap.plan("tls", rate=28_000, **options)) == {"accelerator": 3, "coprocessor": 5}
    assert totals(zcap.plan("tls", rate=500, **options)) == {"coprocessor": 2}
    frame = zcap.sweep("tls", rate=[500, 28_000], **options)
    assert frame.accelerator_total.tolist() == [0, 3]


def test_fips_takes_secure_keys_on_ep11_only_and_warns_under_tls_13():
    assert list(totals(zcap.plan("tls", rate=500, fips=True, key_mode="secure"))) == ["ep11"]
    wrong = zcap.plan("tls", rate=500, fips=True, key_mode="secure", coprocessors=2)
    assert not wrong.feasible and "EP11 cards only" in " ".join(wrong.assumptions)
    assert "FIPS 140-2" in " ".join(zcap.plan("tls", rate=5, fips=True, protocol="1.3").assumptions)


@pytest.mark.parametrize(("machine", "per_sec"), [("z9", 100), ("z16", 1e6 / 750)])
def test_the_poll_timer_is_the_machines(machine, per_sec):
    # On z16 a handshake takes 662 us, so it ends on the third tick of 250 us.
    options = {"platform": "linux", "poll_thread": False, "concurrency": 1}
    assert zcap.plan("tls", rate=1, machine=machine, **options).max_rate == approx(per_sec)


def test_a_clients_end_does_no_private_key_work():
    rmf = zcap.plan("tls", rate=1000, role="client", accelerators=1).cards.accelerator.rmf
    assert (rmf.me_per_sec, rmf.crt_per_sec) == (2000, 0)


ORDERS = st.one_of(
    st.fixed_dictionaries(
        {"workload": st.just("tls"), "client_auth": st.booleans(), "fips": st.booleans()},
        optional={
            "cipher": st.sampled_from(["C030", "1302"]),
            "key_mode": st.just("secure"),
            "platform": st.just("linux"),
            "key_bits": st.just(4096),
        },
    ),
    st.fixed_dictionaries(
        {
            "workload": st.just("mq-ams"),
            "policy": st.sampled_from(["privacy", "integrity", "confidentiality"]),
        },
        optional={"key_mode": st.just("secure")},
    ),
)


@settings(max_examples=15)
@given(ORDERS, st.sampled_from([20, 900, 4000, 12_000]), st.integers(0, 1))
def test_no_mix_meets_the_target_with_fewer_cards_unless_the_plan_names_it(options, rate, spares):
    options = options | {"rate": rate, "spares": spares, "card_rule": "throughput"}
    plan = zcap.plan(**options)
    named = [case.cards_total for case in plan.alternatives if case.name == "fewer-cards"]
    fewest = min(sum(cards.values()) for cards in [totals(plan), *named])
    # More of a mode never hurts, so it is enough to try the mixes with one card less.
    for first, second in itertools.combinations(COUNTS.values(), 2):
        for count in (
            {0, 1 + spares, fewest // 2, fewest - 2 - spares, fewest - 1} if fewest else ()
        ):
            if 0 <= count < fewest:
                mix = {first: count, second: fewest - 1 - count}
                judged = zcap.plan(**options, **mix, cps=plan.cp.required)
                short = any(
                    getattr(judged.cards, m).total > mix.get(n, 0) for m, n in COUNTS.items()
                )
                assert short or judged.cp.required != plan.cp.required, mix
