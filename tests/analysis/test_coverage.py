"""What the files leave out or say twice, and the advice that follows."""

import math
from datetime import timedelta

import pytest
from activity_files import BLOG, REPORT, TEN, analyzed, messages, values, with_files
from made_up_rmf import report

from zcap._api.analysis import load_baseline

QUARTER = timedelta(minutes=15)


def coprocessors(*utils, start=TEN, system="PRD1", **options):
    cards = {(number, "CEX7C"): (20 * util, util) for number, util in enumerate(utils)}
    return report(system, start, cards, **options)


def monitor(start, rate):
    return f"start,interval_s,system,card,type,rate\n{start}+01:00,60,PRD1,0,CEX7C,{rate}\n"


def test_twin_machines_whose_lpars_would_overfill_one():
    twins = coprocessors(60, lpar_part=0.9), coprocessors(60.3, system="PRD2", lpar_part=0.9)
    assert [mode["machine"] for mode in analyzed(*twins)["modes"]] == ["PRD1", "PRD2"]


def test_identical_cpc_figures_are_one_machine():
    both = coprocessors(60), coprocessors(60, system="PRD2")
    assert [mode["machine"] for mode in analyzed(*both)["modes"]] == ["PRD1+PRD2"]


def test_rates_that_are_only_close_are_one_machine_by_assumption():
    both = coprocessors(60, lpar_part=0.4), coprocessors(61.2, system="PRD2", lpar_part=0.4)
    assert "one machine, as their cards or rates are alike" in messages(analyzed(*both)["warnings"])


def test_lpar_rows_count_for_a_time_with_no_cpc_row():
    result = analyzed(coprocessors(0), monitor("2025-03-03T14:00:00", 5000))
    assert values(result["cards"][0], "intervals peak_rate idle") == (2, 5000, False)
    assert "no utilization at its peak" in messages(result["advice"])
    assert "some intervals hold only" in messages(result["warnings"], "partial_records")


def test_lpar_rows_within_a_cpc_rows_interval_do_not_count():
    result = analyzed(coprocessors(50), monitor("2025-03-03T10:05:00", 900))
    assert values(result["cards"][0], "intervals mean_rate") == (1, 1000)


def test_the_mean_counts_overlapping_time_once():
    quarters = [coprocessors(80, start=TEN + n * QUARTER) for n in range(2)]
    later = coprocessors(20, start=TEN + 2 * QUARTER, minutes=30)
    result = analyzed(coprocessors(80, minutes=30), *quarters, later)
    assert result["cards"][0]["mean_pct"] == 50


def test_a_days_mean_is_no_peak():
    day = coprocessors(30).replace("15.00.000", "024.00.00")
    assert "a mean over up to 24 hours" in " ".join(with_files(load_baseline, day).problems)
    assert analyzed(coprocessors(30, minutes=60))["warnings"] == []


def test_a_card_that_is_missing_at_the_end():
    result = analyzed(coprocessors(30, 30) + coprocessors(60, start=TEN + QUARTER))
    assert "card 1 of PRD1" in messages(result["warnings"], "partial_records")


def test_advice_quotes_the_summary_that_rmf_printed():
    text = report("PRD1", TEN, {(0, "CEX7P"): {"ASYM SLOW": (100, 60), "ASYM FAST": (100, 40)}})
    advice = messages(analyzed(text.replace("100.0", " 99.9"))["advice"])
    assert "peaked at 100.0% at 2025-03-03 10:00, where RMF shows 99.9," in advice


def test_an_idle_accelerator_comes_before_a_new_one():
    result = analyzed(report("PRD1", TEN, {(0, "CEX8A"): BLOG, (1, "CEX8A"): {}}))
    # One card carries the load, RMF's 100 calls for a second, and the spare is the third.
    assert "the machine has 2: add an accelerator" in messages(result["advice"], "add_card")
    idle = messages(result["advice"], "idle")
    assert "in the 15 minutes that the files cover" in idle
    assert "first check that every LPAR has each one online" in idle and "reuse" not in idle


@pytest.mark.parametrize(("busy", "needed"), [(1, True), (2, False)])
def test_an_idle_card_is_switched_unless_it_is_the_only_spare(busy, needed):
    cards = {(number, "CEX7C"): (600, 30) for number in range(busy)}
    text = report("PRD1", TEN, cards | {(5, "CEX7C"): (0, 0), (6, "CEX8A"): BLOG})
    assert ("would save buying" in messages(analyzed(text)["advice"], "idle")) != needed


def test_a_baseline_needs_no_caveat_for_no_load():
    assert with_files(load_baseline, coprocessors(0)).notes == ()


def test_an_idle_cards_total_is_no_timer_of_a_baseline():
    idle = "CEX8A   9   0.00    0.000     0.0    0.00    0.000     0.0\n"
    timers = with_files(load_baseline, REPORT + idle).modes["accelerator"].requests
    assert (timers["crt-2048"], "total" in timers) == (pytest.approx(-math.log(1 - 0.789)), False)


def test_a_baseline_of_one_domains_work_is_not_measured():
    queue = (
        '{"zcryptstats": {"host": {"nodename": "lnx1", "statistics": [{"timestamp": '
        '"03/03/25 10:00:10", "devices": [{"device": "00.0005", "type": "CEX7A", "counters": '
        '[{"counter": "RSA 2048 CRT", "ops": 38080, "rate": 3808, "utilization": 90}]}]}]}}}'
    )
    mode = with_files(load_baseline, queue).modes["accelerator"]
    assert (mode.load, mode.basis) == ((0.25, 0.25, 1), "assumed")  # 3,808 of 15,232
