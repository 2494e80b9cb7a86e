"""Adapters over features: the fewest that survive the loss of one."""

from collections import Counter
from functools import cache
from itertools import combinations_with_replacement, product

import pytest

import zcap
from zcap._catalog.machines import machine
from zcap._operations import CARD_MODES
from zcap._sizing.features import lay_out


def modes(plan):
    return ["+".join(mode[0] for mode in feature.modes) for feature in plan.features]


@cache
def fewest_by_search(counts, spares):
    """Try every feature that could come next."""
    if not any(counts):
        return 0
    options = []
    for feature in (f for n in (1, 2) for f in combinations_with_replacement(range(3), n)):
        taken = [feature.count(mode) for mode in range(3)]
        if all(
            n <= min(count, spare) for n, count, spare in zip(taken, counts, spares, strict=True)
        ):
            left = tuple(count - n for count, n in zip(counts, taken, strict=True))
            options.append(1 + fewest_by_search(left, spares))
    return min(options)


def test_a_layout_is_the_smallest_that_a_search_finds():
    for required, spares in product(product(range(5), repeat=3), product((1, 2), repeat=3)):
        counts = tuple(n and n + spare for n, spare in zip(required, spares, strict=True))
        totals, kept = (dict(zip(CARD_MODES, each, strict=True)) for each in (counts, required))
        features = lay_out(machine("z17"), Counter(), None, totals, kept, kept).features
        assert Counter(mode for each in features for mode in each) == +Counter(totals)
        assert all(totals[m] - each.count(m) >= kept[m] for each in features for m in totals)
        assert len(features) == fewest_by_search(counts, spares)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["a", "a", "a"]),  # 2 required and 1 spare
        ({"spares": 2}, ["a+a", "a+a"]),
        ({"spares": 0}, ["a", "a"]),  # two features at least, as that costs no adapter
        ({"spares": 0, "rate": 30_000}, ["a"] * 4),  # three can carry a load of 2.23
        ({"spares": 2, "machine": "z14"}, ["a"] * 4),
        ({"spares": 2, "machine": "z14-zr1", "rate": 1000}, ["a"] * 3),
        ({"accelerators": 2}, ["a"]),
        ({"accelerators": 3}, []),
        ({"card_mode": "none"}, []),
    ],
)
def test_the_features_to_buy(options, expected):
    assert modes(zcap.plan("tls", **{"rate": 15_000, **options})) == expected


@pytest.mark.parametrize(
    ("name", "feature", "feature_codes"),
    [
        ("z15", "Crypto Express7S", ["0898", "0898", "0899"]),
        ("z16", "Crypto Express8S", [None] * 3),
        ("z17", "Crypto Express8S", ["0908", "0908", "0909"]),
        ("z17-9176", "Crypto Express8S", ["0908", "0908", "0909"]),
    ],
)
def test_modes_share_features_whose_code_is_given_only_if_confirmed(name, feature, feature_codes):
    plan = zcap.plan("mq-ams", rate=5000, machine=name)  # 3 accelerators and 2 coprocessors
    assert modes(plan) == ["a+c", "a+c", "a"]
    assert [(f["name"], f["code"]) for f in plan.to_dict()["features"]] == [
        (feature, code) for code in feature_codes
    ]


@pytest.mark.parametrize("name", ["z15", "z16"])
def test_past_16_one_adapter_features_the_adapters_pair(name):
    # 25,000 a second keep 12.7 accelerators busy: 19 and a spare, of which 18 carry the load.
    (order,) = zcap.plan("tls", rate=25_000, key_bits=4096, machine=name).orders
    assert Counter(modes(order)) == {"a": 16, "a+a": 2}


@pytest.mark.parametrize(("name", "adapters"), [("z15", 21), ("z16", 20)])
def test_only_a_published_limit_on_features_costs_an_adapter(name, adapters):
    options = {"rate": 25_000, "key_bits": 4096, "failure_target": "70%"}
    assert zcap.plan("tls", machine=name, **options).orders[0].add.accelerators == adapters


def test_an_absurd_order_is_counted_but_not_listed():
    plan = zcap.plan("tls", rate=1e9)
    assert (plan.features, plan.feasible) == ([], False)
    assert plan.orders[0].add.accelerators > 1e9 / 13_456
