"""What holds for the order of any site, on seeded made-up ones with growth and failures."""

import copy
import json
import random
from functools import cache

import pytest
from made_up_sites import CARDS, random_site

import zcap

pytestmark = [pytest.mark.filterwarnings("error"), pytest.mark.parametrize("seed", range(30))]


@cache
def planned(seed):
    site = random_site(random.Random(seed))
    return site, zcap.plan(site)


def adapters(hardware):
    return sum(getattr(hardware, key) for key in CARDS)


def test_an_order_handed_back_as_installed_needs_nothing(seed):
    site, plan = planned(seed)
    site = copy.deepcopy(site)
    for machine, order in zip(site["machines"], plan.orders, strict=True):
        machine.pop("features", None)
        machine |= {"machine": order.model} if order.model else {"cps": order.ordered.ifls or None}
        if order.cp_target != 0.7:  # it ran past the target, and was sized to stay that busy
            machine["cp_target"] = order.cp_target
        if order.cards_known or not order.features:
            machine |= {key: getattr(order.ordered, key) for key in CARDS}
        else:
            machine["features"] = ["+".join(feature.modes) for feature in order.features]
    for first, again in zip(plan.orders, zcap.plan(site).orders, strict=True):
        assert not first.feasible or (again.model, again.features, again.switches) == (
            first.model,
            [],
            [],
        )


def test_more_load_never_needs_fewer_processors_or_adapters(seed):
    site, plan = planned(seed)
    site = copy.deepcopy(site)
    for workload in site["workloads"]:
        workload["rate" if "rate" in workload else "bytes_per_sec"] *= 1.1 + seed / 10
    for less, more in zip(plan.orders, zcap.plan(site).orders, strict=True):
        less, more = less.with_failures, more.with_failures
        assert adapters(more) >= adapters(less)
        for key in ("cps", "ifls"):  # None is more than any model has
            assert getattr(more, key) is None or getattr(more, key) >= getattr(less, key)


def test_a_feasible_order_is_within_the_limits_survives_and_is_its_schedule(seed):
    _, plan = planned(seed)
    json.dumps(plan.to_dict(), allow_nan=False)
    if not all(order.feasible for order in plan.orders):
        assert not plan.feasible
        return
    assert all(each.limit is None or each.needed <= each.limit for each in plan.limits)
    assert all(each.survives for each in plan.with_order if each.carried_by)
    for order in plan.orders:
        scheduled = [feature.modes for step in order.schedule for feature in step.features]
        assert sorted(scheduled) == sorted(feature.modes for feature in order.features)
        assert sum(map(len, scheduled)) == adapters(order.add)
        assert not order.schedule or order.schedule[-1].hardware == order.ordered
        assert all(each.reason for each in (*order.schedule, *order.options))
