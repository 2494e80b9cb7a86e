"""What holds for every plan."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import rates, workloads

import zcap

pytestmark = pytest.mark.filterwarnings("error")
MODES = ("accelerator", "coprocessor", "ep11")
hardware = st.fixed_dictionaries(
    {
        "cps": st.integers(1, 30),
        "accelerators": st.integers(0, 5),
        "coprocessors": st.integers(0, 9),
    }
)


def numbers(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from numbers(item)
    elif isinstance(value, int | float):
        yield value


@settings(max_examples=40)
@given(workloads, rates, st.floats(1, 20))
def test_more_load_never_needs_less_hardware(options, rate, factor):
    less, more = (zcap.plan(**options, rate=r) for r in (rate, rate * factor))
    assert (more.cp.required or math.inf) >= (less.cp.required or math.inf)
    for mode in MODES:
        for count in ("by_throughput", "by_rmf", "required", "total"):
            before, after = (getattr(getattr(plan.cards, mode), count) for plan in (less, more))
            assert after >= before


@settings(max_examples=20)
@given(workloads, rates, hardware)
def test_more_hardware_never_lowers_max_rate(options, rate, given):
    before = zcap.plan(**options, rate=rate, **given).max_rate
    for name in given:
        after = zcap.plan(**options, rate=rate, **{**given, name: given[name] + 1}).max_rate
        assert after >= before * (1 - 1e-9), name


@settings(max_examples=25)
@given(workloads, rates, st.none() | hardware)
def test_no_figure_is_negative_or_nan(options, rate, given):
    plan = zcap.plan(**options, rate=rate, **given or {})
    assert all(0 <= number < math.inf for number in numbers(plan.to_dict()))
    assert plan.cp.low <= plan.cp.busy <= plan.cp.high
    assert max(map(len, repr(plan).splitlines())) <= 80


@settings(max_examples=40)
@given(workloads, rates)
def test_the_order_carries_the_rate_within_the_target(options, rate):
    plan = zcap.plan(**{**options, "concurrency": None, "card_rule": "auto"}, rate=rate)
    target = plan.inputs["target_utilization"] * (1 + 1e-6)
    most = plan.orders[0].with_failures  # which a storm of reconnections may decide
    fits = most.cps is not None and most.accelerators + most.coprocessors + most.ep11_cards <= 60
    assert plan.feasible == fits
    assert plan.cp.required is None or plan.cp.utilization <= target
    assert all((getattr(plan.cards, mode).utilization or 0) <= target for mode in MODES)
