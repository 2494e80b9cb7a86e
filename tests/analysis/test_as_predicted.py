"""RMF is read by the rule by which it is predicted, so an order, once installed, stands."""

import pytest
from activity_files import TEN, with_files
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from made_up_rmf import report
from places import FIXTURES
from pytest import approx

import zcap

# Each of these sends a coprocessor one request a unit, if it uses one.
WORKLOADS = {
    "rsa": {"workload": "tls"},
    "ecdhe": {"workload": "tls", "key_exchange": "ecdhe"},
    "secure": {"workload": "tls", "key_mode": "secure"},
    "mq-ams": {"workload": "mq-ams"},
    "pin": {"workload": "operation", "operation": "pin-translate"},
}
NO_CARDS = {"workload": "operation", "operation": "sha-256", "bytes": 64, "rate": 1}
MODES = ("accelerator", "coprocessor")


def as_predicted(plan, card):
    """Return a made-up report of the ordered cards."""
    cards = {}
    for busy in (each for each in plan.orders[0].busy if each.rmf):
        rmf = busy.rmf
        if busy.resource == "accelerator":
            me, crt = (rmf.me_per_sec, rmf.me_pct), (rmf.crt_per_sec, rmf.crt_pct)
            kind, load = f"{card}A", {"RSA ME 2048": me, "RSA CRT 2048": crt}
        else:
            kind, load = f"{card}C", (plan.rate / busy.count, rmf.sum_pct)
        cards |= {(len(cards) + number, kind): load for number in range(busy.count)}
    return report("PRD1", TEN, cards)


def test_two_coprocessors_that_are_78_percent_busy_as_predicted_get_no_third():
    analysis = zcap.analyze(FIXTURES / "sites" / "rmf-as-predicted.txt")
    assert [each.code for each in analysis.advice] == ["watch", "loss_survived"]
    # A coprocessor does 10,847 handshakes a second, or 12,104 bare signatures.
    assert 5000 / 12_104 * 0.99 < analysis.modes[0].load < 5000 / 10_847


@pytest.mark.parametrize("name", WORKLOADS)
@settings(max_examples=6)
@given(st.integers(500, 60_000), st.sampled_from([("z15", "CEX7"), ("z16", "CEX8")]))
def test_a_report_that_shows_what_was_predicted_buys_nothing(name, rate, hardware):
    (machine, card), work = hardware, {"name": name, "rate": rate, **WORKLOADS[name]}
    order = zcap.plan({"machine": machine, "workloads": [work]})

    # RMF prints one decimal, which may tip a load that is right at the target of 70%.
    assume(all((getattr(order.cards, mode).utilization or 0) < 0.695 for mode in MODES))

    def read_back(paths):
        top = {"machine": machine, "baseline": [str(path) for path in paths]}
        return (
            zcap.analyze(paths),
            zcap.plan(top | {"workloads": [work | {"existing": True}]}),
            zcap.plan(top | {"workloads": [{"name": "other", **NO_CARDS}]}),
        )

    analysis, known, unknown = with_files(read_back, as_predicted(order, card))
    assert "add_card" not in [each.code for each in analysis.advice]
    for plan in (known, unknown):
        assert (plan.orders[0].features, plan.orders[0].switches) == ([], [])
    found = {mode.mode: mode.load for mode in analysis.modes}
    for mode in MODES:
        predicted = getattr(order.cards, mode).load
        assert getattr(unknown.cards, mode).load == approx(found.get(mode, 0), abs=1e-5)
        # Records do not say that an operation was part of a handshake, which takes 12% longer.
        assert 0.85 * predicted <= found.get(mode, 0) <= 1.03 * predicted
        assert 0.85 * predicted <= getattr(known.cards, mode).load <= 1.03 * predicted
