"""Machines and their ratings. Expected values are IBM's LSPR figures."""

import pytest
from pytest import approx

import zcap
from zcap._catalog.machines import Named, identify, machine, machine_names, ratings
from zcap._files import data_rows

FULL_US = 4 * 0.5532 / 13456 * 1e6  # on a 8561-704, rated 7,467 PCI


def test_every_model_has_its_exact_rating():
    rows = data_rows("capacity.csv")
    assert len(rows) == 1839
    for row in rows:
        table, index = ratings(row["machine"], row["capacity"]), int(row["cps"]) - 1
        rated = table.models[index], table.pci[index], table.msu[index]
        assert rated == (row["model"], int(row["pci"]), int(row["msu"]))


def test_exact_ratings_decide_the_order():
    assert zcap.plan("tls", rate=1, machine="z16", current_msu=0.7 * 2620).cp.msu_rated == 2625
    assert zcap.plan("tls", rate=1, machine="z17", current_msu=1740).cp.model == "9175-710"


@pytest.mark.parametrize(
    ("options", "machine", "capacity", "cps"),
    [
        ({"machine": "3931-712"}, "z16", "7xx", 12),
        ({"machine": "IBM 3932 t04"}, "z16-a02", "Txx", 4),
        ({"machine": 8562}, "z15-t02", "Zxx", None),
        ({"machine": "z16-a02", "capacity": "T04"}, "z16-a02", "Txx", 4),
        ({"machine": "z14-zr1", "capacity": "mxx"}, "z14-zr1", "Mxx", None),
        ({"capacity": 612}, "z15", "6xx", 12),
        ({"machine": "8561-7C8"}, "z15", "7xx", 128),
        ({"machine": "3931-712", "platform": "linux"}, "z16", "7xx", None),
    ],
)
def test_a_machine_is_named_as_its_owner_knows_it(options, machine, capacity, cps):
    plan = zcap.plan("tls", rate=100, **options)
    assert [plan.inputs[name] for name in ("machine", "capacity", "cps")] == [
        machine,
        capacity,
        cps,
    ]
    assert zcap.plan(**plan.inputs) == plan


def test_a_small_machine_has_slower_cps_and_its_generations_cards():
    plan = zcap.plan("tls", rate=1000, machine="3907-Z04")  # 5,583 PCI
    assert plan.cp.us_per_unit == approx(FULL_US * 7467 / 5583)
    assert "CEX6S cards of a z14-zr1" in " ".join(plan.assumptions)
    assert zcap.plan("tls", rate=1000, machine="8562").cards.accelerator.basis == "measured"


def test_a_small_machines_ifls_run_at_full_speed_and_may_be_more_than_six():
    slow, fast = (
        zcap.plan("tls", rate=50_000, platform="linux", machine="3932", capacity=level).cp
        for level in ("Axx", "Zxx")
    )
    assert slow == fast
    assert slow.required > 6


@pytest.mark.parametrize(("rate", "family"), [(4000, "z16-a02"), (40_000, "z16")])
def test_where_six_cps_are_too_few_a_model_that_is_enough_is_named(rate, family):
    plan = zcap.plan("tls", rate=rate, machine="3932", capacity="Cxx")
    pci = rate * FULL_US / 1e6 * 7467 / 4
    rows = (row for row in data_rows("capacity.csv") if row["machine"] == family)
    enough = {row["model"]: int(row["msu"]) for row in rows if 0.7 * int(row["pci"]) >= pci}
    named = plan.orders[0].other_model
    assert not plan.feasible and named in repr(plan)
    assert enough[named] <= 1.1 * min(enough.values())


@pytest.mark.parametrize(
    ("text", "name", "linux_only"),
    [
        ("3931-LA1", "z16", True),
        ("IBM LinuxONE 4", "z16", True),
        ("LinuxONE Emperor 4 LA1", "z16", True),
        ("LinuxONE Rockhopper 4", "z16-a02", True),
        ("linuxone iii", "z15", True),
        ("LinuxONE III LT2", "z15-t02", True),
        ("Rockhopper II", "z14-zr1", True),
        ("9175 ML1", "z17", True),
        ("8561-T01", "z15", False),
        ("3906-M03", "z14", False),
        ("z16 A01", "z16", False),
        ("z16 A02", "z16-a02", False),
        ("3932-AGZ", "z16-a02", False),
    ],
)
def test_linuxone_names_and_hardware_models_give_no_capacity(text, name, linux_only):
    assert identify(text) == Named(name, linux_only=linux_only)


def test_a_hardware_model_is_a_capacity_model_only_for_cps():
    assert identify("3932-A02") == Named("z16-a02", "Axx", 2, also_hardware_model=True)
    assert identify("3932-A02", for_cps=False) == Named("z16-a02")
    assert identify("3932-A01") == identify("3932-A01", for_cps=False) == Named("z16-a02", "Axx", 1)


def test_an_unpublished_limit_on_adapters_is_the_nearest_siblings():
    rated = [facts for facts in map(machine, machine_names()) if facts.rated]
    assert {(facts.generation, facts.max_adapters) for facts in rated} == {
        ("z14", 16),
        ("z15", 60),
        ("z16", 60),
        ("z17", 60),
    }
    assert [facts.name for facts in rated if not facts.limits_assumed] == ["z16"]
    assert machine("z15").max_one_adapter_features == 16
    assert machine("z15-t02").cards == ("CEX5S", "CEX6S", "CEX7S")


def test_a_model_of_the_other_size_of_machine_names_that_machine():
    with pytest.raises(zcap.InputError, match="'T04' belongs to a z16-a02, not a z16"):
        zcap.plan("tls", rate=5, machine="z16", capacity="T04")


def test_a_machine_with_no_rows_is_not_taken_for_a_slip():
    with pytest.raises(zcap.InputError, match="machine 'z16'; use z15 or z17"):
        zcap.catalog(machine="z16")
