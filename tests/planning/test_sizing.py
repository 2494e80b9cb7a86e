"""Sizing, given plain demands. The demands are made up, and the expected values are hand sums."""

import numpy as np
import pytest
from pytest import approx

from zcap._models.estimate import Estimate
from zcap._inputs.baseline import Baseline, ModeBaseline
from zcap._planning.hardware import MachineOptions
from zcap._planning.sizing import Sizing, Today
from zcap._workloads.demand import CardRequest, Demand, UnitCost

# The 8561-701 to 704 are rated 2,055, 3,918, 5,718 and 7,467 PCI; a busy CP is 7,467 / 4.


def demand(rate, cp_us=100.0, share_us=None, **more):
    requests = (
        [CardRequest("coprocessor", "total", 1.0, 500.0, Estimate.of(share_us))] if share_us else []
    )
    time_us = Estimate(cp_us, cp_us / 2, cp_us * 2)
    return Demand("work", "unit", rate, [UnitCost("unit", 1.0, time_us, requests)], **more)


def sized(*demands, today=None, engines=(), **hardware):
    return Sizing(demands, MachineOptions.of(hardware).named("cp"), today or Today(), engines)


def test_demands_are_added_before_they_are_rounded():
    sizing = sized(demand(7000, share_us=50.0), demand(7000, share_us=50.0))
    assert (sizing.cp.busy.value, sizing.cp.required) == (approx(1.4), 2)  # 2,613 < 0.7 x 3,918
    assert sizing.cp.required_high == 4  # 5,227 is just 0.7 x 7,467
    cards = sizing.cards["coprocessor"]
    assert (cards.load.value, cards.required, cards.total) == (approx(0.7), 1, 2)


def test_engines_are_separate_pools_on_the_same_cards():
    engines = ("ziip", "ifl", "cp")
    sizing = sized(*(demand(5000, share_us=100.0, engine=name) for name in engines), capacity="4xx")
    assert list(sizing.processors) == ["cp", "ifl", "ziip"]
    assert [pool.ratings.capacity for pool in sizing.processors.values()] == ["4xx", "7xx", "7xx"]
    assert sizing.cards["coprocessor"].load.value == approx(1.5)


def test_a_machine_with_no_demand_is_sized_for_todays_load():
    sizing = sized(engines=["cp"], current_msu=600)  # the 704 has 914 MSU, and the 703 has 701
    assert (sizing.cp.required, sizing.total_cards, bool(sizing.feasible)) == (4, 0, True)


def test_arrays_give_what_numbers_give():
    rates = np.array([10.0, 9000.0, 90_000.0])
    together = sized(demand(rates, share_us=80.0))
    for index, rate in enumerate(rates):
        alone = sized(demand(rate, share_us=80.0))
        assert together.cp.required[index] == alone.cp.required
        assert together.total_cards[index] == alone.total_cards


def test_tasks_limit_the_rate_whatever_the_hardware():
    sizing = sized(demand(5000, share_us=10.0, concurrency=2))  # 2 / 600 us is 3,333 a second
    assert (float(sizing.headroom), bool(sizing.feasible)) == (approx(2 / 3), False)


def test_existing_work_adds_only_its_change_even_where_the_baseline_shows_less():
    measured = ModeBaseline((0, 1), (), 0.1, 0.1, 0.1, "measured", None)
    today = Today(
        Baseline({"coprocessor": measured}, "made up"), existing=[demand(3000, share_us=100.0)]
    )
    same, doubled = (
        sized(demand(n, share_us=100.0), today=today, current_msu=500) for n in (3000, 6000)
    )
    assert (same.cp.msu_used, same.cards["coprocessor"].load.value) == approx((500, 0.1))
    assert same.cp.required_high == same.cp.required
    assert doubled.cards["coprocessor"].load.value == approx(0.4)
    assert doubled.cp.msu_used == approx(500 + 0.3 * 914 / 4)


@pytest.mark.filterwarnings("error")
def test_existing_work_far_past_the_baseline_leaves_its_timer_as_measured():
    measured = ModeBaseline((0,), (), 0.1, 0.1, 0.1, "measured", None, {"total": [40.0]})
    work = demand(2e7, share_us=100.0)
    today = Today(Baseline({"coprocessor": measured}, "made up"), existing=[work])
    assert sized(work, today=today).cards["coprocessor"].sum_pct == approx(40)


def test_existing_work_counts_in_full_with_no_figure_for_today():
    sizing = sized(
        demand(3000, share_us=100.0), today=Today(existing=[demand(3000, share_us=100.0)])
    )
    assert sizing.cp.utilization == approx(0.3 * 7467 / 4 / 2055)
    assert sizing.cards["coprocessor"].load.value == approx(0.3)
