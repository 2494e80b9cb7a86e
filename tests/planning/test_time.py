"""Load over time and the software bill, on made-up series and hand sums."""

import numpy as np
import pandas as pd
import pytest
from made_up_sites import PCI_PER_HANDSHAKE, PER_ACCELERATOR, site, text
from places import EXAMPLES, FIXTURES
from pytest import approx

import zcap
from zcap._models.series import Timeline
from zcap._sizing.billing import billed_peak

ON_A_708 = {"machine": "8561-708"}
MSU_PER_HANDSHAKE = PCI_PER_HANDSHAKE * 1687 / 13_980


def hourly(*days, fill=0.0, zone=None):
    """Return a series from 3 March 2025, given each day's values by hour."""
    values = [float(day.get(hour, fill)) for day in days for hour in range(24)]
    return pd.Series(values, pd.date_range("2025-03-03", periods=len(values), freq="h", tz=zone))


def test_a_constant_series_gives_exactly_the_constant_plan():
    options = {"resumption": "30%", "growth": "20%", **ON_A_708}
    flat = zcap.plan("tls", rate=hourly({}, fill=9000), current_msu=hourly({}, fill=700), **options)
    constant = zcap.plan("tls", rate=9000, current_msu=700, **options)
    for key in ("cp", "cards", "orders", "growth", "failures", "max_rate", "latency_ms"):
        assert getattr(flat, key) == getattr(constant, key), key


def test_the_highest_rate_is_set_by_the_hour_that_fills_first():
    """That is neither the hour of the most work nor that of the most MSU."""
    rate, msu = hourly({0: 100, 1: 2000, 2: 2100}), hourly({0: 1650, 1: 1400, 2: 100})
    plan = zcap.plan("tls", rate=rate, current_msu=msu, accelerators=20, **ON_A_708)
    assert plan.max_rate == approx(2100 * (1687 - 1400) / (2000 * MSU_PER_HANDSHAKE), rel=1e-3)


def test_day_and_night_work_do_not_add_up():
    day, night = {"rate": 15_000, "hours": "08:00-18:00"}, {"rate": 9000, "hours": "22:00-06:00"}
    plan = zcap.plan(site(day, night))
    assert plan.cards.accelerator.load == approx(15_000 / PER_ACCELERATOR)
    assert (plan.orders[0].model, plan.orders[0].peak_start["cp"]) == ("8561-704", "08:00")
    overlap = zcap.plan(site(day, night | {"hours": "17:30-06:00"}))
    assert overlap.cards.accelerator.load == approx(24_000 / PER_ACCELERATOR)
    assert overlap.orders[0].peak_start["accelerator"] == "17:30"


def test_each_resource_is_sized_at_its_own_peak():
    web = {"rate": hourly({10: 5000}), "bytes_per_sec": hourly({2: 2e9})}
    plan = zcap.plan(site(web))
    starts = plan.orders[0].peak_start
    assert (starts["cp"], starts["accelerator"]) == ("2025-03-03T02:00:00", "2025-03-03T10:00:00")
    assert plan.cp.busy == approx(zcap.plan("tls", bytes_per_sec=2e9).cp.busy)
    assert plan.cards.accelerator.load == approx(5000 / PER_ACCELERATOR)
    assert "2025-03-03 02:00" in text(plan) and "2025-03-03 10:00" in text(plan)


def test_the_peak_moves_as_one_workload_outgrows_another():
    day = {"rate": hourly({10: 10_000})}
    night = {"rate": hourly({2: 5000}), "growth": "50%"}
    loads = [year.need.accelerator_load for year in zcap.plan(site(day, night)).growth]
    assert np.multiply(loads, PER_ACCELERATOR) == approx([10_000, 10_000, 11_250, 16_875])


def test_a_storm_strikes_at_the_worst_interval():
    # 60,000 connections come back within 60 s, on top of the busiest hour's 5,000 a second.
    web = {"rate": hourly({10: 5000}, fill=100), "connections": 60_000}
    night = {"rate": hourly({3: 5500})}
    plan = zcap.plan(site(web, night, accelerators=2, cps=30))
    storm = next(each for each in plan.failures if each.case == "storm")
    assert storm.utilization == approx((100 + 1000 + 5500) / PER_ACCELERATOR / 2)


def test_one_busy_hour_counts_a_quarter():
    plan = zcap.plan("tls", rate=hourly({10: 1000}), current_msu=500, msu_price=100, **ON_A_708)
    bill, hour = plan.orders[0].bill, 1000 * MSU_PER_HANDSHAKE
    assert (plan.cp.msu_before, plan.cp.msu_added) == (500, approx(hour))
    assert (bill.four_hour_msu_before, bill.four_hour_msu) == (500, approx(500 + hour / 4))
    assert bill.four_hour_start == "2025-03-03T10:00:00"
    assert (bill.msu_hours_added_per_day, bill.monthly_cost_added) == approx((hour, 25 * hour))


def test_work_in_a_valley_adds_nothing_to_the_peak_but_costs_msu_hours():
    today = hourly(*[dict.fromkeys(range(9, 17), 900)] * 2, fill=300)
    options = {"rate": 1000, "hours": "22:00-06:00", "current_msu": today, **ON_A_708}
    plan = zcap.plan("tls", **options, msu_price=100)
    bill = plan.orders[0].bill
    assert (plan.cp.msu_added, bill.four_hour_msu, bill.monthly_cost_added) == (0, approx(900), 0)
    assert bill.msu_hours_added_per_day == approx(8 * 1000 * MSU_PER_HANDSHAKE)
    by_the_hour = zcap.plan("tls", **options, msu_hour_price=2).orders[0].bill
    assert by_the_hour.monthly_cost_added == approx(2 * bill.msu_hours_added_per_day * 365.25 / 12)


def test_hours_wrap_past_midnight_in_the_bill():
    bill = zcap.plan("tls", rate=1000, hours="22:00-02:00", **ON_A_708).orders[0].bill
    assert (bill.four_hour_msu, bill.four_hour_start) == (approx(1000 * MSU_PER_HANDSHAKE), "01:00")


def test_hours_apply_beside_a_series_shorter_than_a_day():
    morning = hourly({10: 800}, fill=500).iloc[8:12]
    plan = zcap.plan("tls", rate=1000, hours="22:00-23:00", current_msu=morning, **ON_A_708)
    # What the series does not cover takes its highest value.
    assert plan.cp.msu_used == approx(800 + 1000 * MSU_PER_HANDSHAKE)


def test_the_bill_is_the_mean_of_an_hours_averages():
    """An hour of 53, 53, 52 and 50 is billed as 52 ("How SCRT reports 4-hour rolling average")."""
    # Each quarter-hour moves the four-hour average by a sixteenth of what enters less what leaves.
    msu = np.array([*[50.0] * 20, 50 + 48, 50, 50 - 16, 50 - 32, *[0] * 8])
    times_s = 900.0 * np.arange(len(msu))
    assert billed_peak(msu, Timeline(times_s, 900.0, times_s, None, True)) == (approx(52), 20)


def test_separate_peaks_are_never_added():
    """IBM's sub-capacity pricing example: LPARs that peak at 100 and 50 apart are billed at 130."""
    hours = [range(4, 10), range(14, 20)]
    first = hourly(dict.fromkeys(hours[0], 100) | dict.fromkeys(hours[1], 60))
    second = hourly(dict.fromkeys(hours[0], 30) | dict.fromkeys(hours[1], 50)) / MSU_PER_HANDSHAKE
    bill = zcap.plan("tls", rate=second, current_msu=first, **ON_A_708).orders[0].bill
    assert (bill.four_hour_msu_before, bill.four_hour_msu) == approx((100, 130))


def test_a_constant_loads_bill_is_a_bound_and_linux_has_none():
    plan = zcap.plan("tls", rate=1000, **ON_A_708)
    assert plan.orders[0].bill.four_hour_start is None and "at most" in text(plan)
    assert set(plan.orders[0].peak_start.values()) == {None}
    assert zcap.plan("tls", rate=1000, platform="linux").orders[0].bill is None


def test_compare_shows_the_difference_in_the_bill():
    options = {"rate": hourly({10: 1000}), "current_msu": 500, "msu_price": 100, **ON_A_708}
    compared = zcap.compare("tls", {"protocol": "1.3"}, **options)
    more = 1000 * MSU_PER_HANDSHAKE * (1.26 * 1.16 - 1) / 4
    difference = compared.cases[1].machines[0].bill_difference
    assert (difference["four_hour_msu"], difference["monthly_cost_added"]) == approx(
        (more, 100 * more), rel=0.005
    )
    assert "a month more" in text(compared)


def test_the_timeline_has_each_interval_by_its_time():
    rate = hourly({10: 1000}, {11: 2000}, zone="Europe/Berlin")
    frame = zcap.plan("tls", rate=rate, current_msu=500, **ON_A_708).to_frame("timeline")
    assert list(frame.index) == list(rate.index)
    assert frame.msu_used.to_numpy() == approx(500 + rate.to_numpy() * MSU_PER_HANDSHAKE)
    assert frame.accelerator_load.to_numpy() == approx(rate.to_numpy() / PER_ACCELERATOR)
    assert frame.four_hour_msu.to_numpy() == approx(frame.msu_used.rolling(4).mean(), nan_ok=True)


def test_a_baseline_keeps_its_intervals():
    baseline = EXAMPLES / "rmf-report.txt"  # its accelerators peak at 10:00
    day, night = (
        zcap.plan("tls", rate=3000, hours=hours, baseline=baseline).cards.accelerator
        for hours in ("09:00-11:00", "03:00-04:00")
    )
    assert day.load == approx(day.load_before + 3000 / PER_ACCELERATOR)
    assert night.load <= day.load


def test_a_days_volume_is_assumed_unless_its_hours_are_given():
    plan, peak = zcap.plan("tls", rate="864M/day"), zcap.plan("tls", rate=10_000)
    assert (plan.basis, plan.cp.busy, plan.cp.high) == (
        "assumed",
        peak.cp.busy,
        approx(3 * peak.cp.high),
    )
    assert "a mean over 24 hours" in " ".join(repr(plan).splitlines()[:4])
    assert zcap.plan(**plan.inputs) == plan
    within = zcap.plan("tls", rate="864M/day", hours="08:00-20:00")
    assert (within.basis, within.rate) == ("measured", approx(20_000))


def test_a_site_names_its_series_by_a_relative_path(cli, tmp_path, monkeypatch):
    folder = tmp_path / "site"
    folder.mkdir()
    (folder / "load.csv").write_bytes((FIXTURES / "series" / "splunk-timechart.csv").read_bytes())
    toml = '[[workloads]]\nname = "web"\nworkload = "tls"\nrate = "load.csv#count"\n'
    (folder / "site.toml").write_text(toml, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    asked = cli("plan", "site/site.toml")
    assert asked.status == 2 and "series_per" in asked.err
    run = cli("plan", "site/site.toml", "--series-per", "interval", "--format", "json")
    assert run.json["rate"] == approx(2250)
    assert (
        cli(
            "plan", "site/site.toml", "--series-per", "interval", "--output", "site/load.csv"
        ).status
        == 2
    )


def test_a_site_may_be_a_dataframe_and_a_profile_a_fit():
    rows = pd.DataFrame(
        {"workload": "tls", "Rate": [5000, 10_000], "key-bits": [None, 2048]}, ["a", "b"]
    )
    plan = zcap.plan(rows)
    assert ([each.name for each in plan.workloads], plan.orders[0].model) == (
        ["b", "a"],
        "8561-704",
    )
    path = EXAMPLES / "own-tls.csv"
    own = zcap.plan("tls", rate=1000, profile=zcap.fit(path))
    assert own.cp == zcap.plan("tls", rate=1000, profile=path).cp != zcap.plan("tls", rate=1000).cp


@pytest.mark.parametrize("hours", ["22", "8:00-8:00", "25:00-01:00", "night"])
def test_hours_that_are_no_span_are_refused(hours):
    with pytest.raises(zcap.InputError, match="like 22:00-06:00"):
        zcap.plan("tls", rate=1, hours=hours)


def test_work_that_starts_later_is_on_the_bill():
    later = site({"rate": 5000, "starts": "2027-09"}, start="2027-01", msu_price=10, **ON_A_708)
    (order,) = zcap.plan(later).orders
    assert order.processors.msu_added == approx(5000 * MSU_PER_HANDSHAKE)
    assert order.bill.monthly_cost_added == approx(50_000 * MSU_PER_HANDSHAKE)
    assert "Once all of it has started" in text(zcap.plan(later))
    assert text(zcap.compare(later, vs=[{"resumption": 0.8}])).startswith("Case B")


@pytest.mark.parametrize("title", ["SMF70LAC", "MSU (4HRA)", "R4HA", "four-hour average"])
def test_a_four_hour_average_is_not_averaged_again(title, tmp_path):
    msu = hourly({2: 900}, fill=500).rename(title)
    msu.to_csv(tmp_path / "msu.csv", index_label="time")
    for given in (msu, tmp_path / "msu.csv"):
        plan = zcap.plan("tls", rate=1000, current_msu=given, **ON_A_708)
        bill = plan.orders[0].bill
        assert (bill.four_hour_msu_before, plan.basis) == (900, "assumed")
        assert bill.four_hour_msu == approx(900 + 1000 * MSU_PER_HANDSHAKE)


def test_growth_is_billed_at_the_horizon():
    grows = {"growth": "100%", "current_growth": "10%", "years": 1, "msu_price": 10}
    plan = zcap.plan("tls", rate=2000, current_msu=500, hours="10:00-11:00", **grows, **ON_A_708)
    more = 50 + 2 * 2000 * MSU_PER_HANDSHAKE / 4  # one busy hour counts a quarter
    later = plan.orders[0].horizon_bill
    assert (later.four_hour_msu_before, later.four_hour_msu) == approx((500, 500 + more))
    assert later.monthly_cost_added == approx(10 * more)
    assert f"by year 1 the billed average is {more:.1f} MSU more than today" in text(plan)
    assert zcap.plan("tls", rate=2000).orders[0].horizon_bill is None
