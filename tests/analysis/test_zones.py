"""Records from systems whose clocks differ. All are made up."""

import made_up_rmf
from activity_files import TEN, analyzed
from made_up_smf import card, cpu_record, crypto_record


def record(busy_s, domain=None, **more):
    return crypto_record([card(52, 0, 13, {16: (busy_s, 1000 * busy_s)}, domain=domain)], **more)


def test_lpars_in_different_zones_add_up_at_one_instant():
    east = record(360, 1, time="100000", zone_h=-5)
    west = record(270, 2, time="070000", zone_h=-8, system="PRD2")
    (only,) = analyzed(cpu_record("1") + cpu_record("1", "PRD2") + east + west)["cards"]
    assert (only["intervals"], only["peak_pct"]) == (1, 40 + 30)


def test_their_figures_for_the_whole_machine_show_that_it_is_one():
    east, west = record(450, zone_h=-5), record(450, time="070000", zone_h=-8, system="PRD2")
    assert [found["machine"] for found in analyzed(east, west)["cards"]] == ["PRD1+PRD2"]


def test_the_hour_that_the_clocks_repeat_is_two_hours():
    hours = record(180, time="010000", zone_h=-4) + record(540, time="010000", zone_h=-5)
    (only,) = analyzed(hours)["cards"]
    assert (only["mean_pct"], only["peak_start"]) == (40, "2025-03-03T01:00:00-05:00")


def test_a_report_takes_the_zone_of_its_systems_records_and_counts_once():
    report = made_up_rmf.report("PRD1", TEN, {(0, "CEX7C"): (500, 50.0)})
    (only,) = analyzed(record(450, zone_h=-5), report)["cards"]
    assert (only["intervals"], only["peak_pct"]) == (1, 50)
