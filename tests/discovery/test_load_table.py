"""The table of load over time, and what a plan makes of it. All records are made up."""

import csv
import shutil
import tomllib
from datetime import timedelta

import made_up_usage as made
import pytest
from made_up_usage import TEN, found, summary

import zcap

QUARTER = timedelta(minutes=15)


def saved(tmp_path, *contents, **options):
    """Return the site file's keys, and the table's columns."""
    found(tmp_path, *contents, **options).save(tmp_path / "site.toml")
    with open(tmp_path / "site-load.csv", encoding="utf-8", newline="") as file:
        columns = {title: cells for title, *cells in zip(*csv.reader(file), strict=True)}
    return tomllib.loads((tmp_path / "site.toml").read_text("utf-8")), columns


def quarters(job, rates, start=TEN, **more):
    return [
        summary(job, connections=900 * rate, start=start + n * QUARTER, **more)
        for n, rate in enumerate(rates)
        if rate
    ]


def test_no_work_is_zero_and_no_record_is_blank(tmp_path):
    records = quarters("A", [1, 0, 3]) + quarters("B", [0, 0, 5])
    records += quarters("A", [2], TEN + timedelta(days=1))
    site, columns = saved(tmp_path, records)
    assert [time[8:16] for time in columns["time"]] == [
        *("04T10:00", "04T10:15", "04T10:30", "04T10:45", "05T10:00")
    ]
    assert columns["A:443 connections/s"] == ["1", "0", "3", "", "2"]
    assert columns["B:443 bytes/s"] == ["0", "0", "10000", "", "0"]
    assert {w["rate"] for w in site["workloads"]} == {
        f"site-load.csv#{job}:443 connections/s" for job in "AB"
    }
    assert site["start"] == "2025-03"


def test_the_repeated_hour_has_both_offsets(tmp_path):
    start, records = TEN.replace(month=11, day=2, hour=1), []
    for zone_h, rate in ((-4, 100), (-5, 110)):
        records += quarters("A", [rate] * 4, start)
        for n in range(4):
            lpars = {"PRD1": [("CP", rate / 200)]}
            records.append(made.cpu(lpars, start + n * QUARTER, msu=800, zone_h=zone_h))
    _, columns = saved(tmp_path, records)
    assert columns["time"][::4] == ["2025-11-02T01:00:00-04:00", "2025-11-02T01:00:00-05:00"]
    assert columns["A:443 connections/s"] == ["100"] * 4 + ["110"] * 4
    assert columns["PRD1 MSU"] == ["100"] * 4 + ["110"] * 4


def test_a_burst_across_two_rows_keeps_its_rate(tmp_path):
    seconds = [*range(300), *[*range(90, 150)] * 9]
    log = [
        made.log_line("nginx", TEN + timedelta(seconds=second), number, 1)
        for number, second in enumerate(sorted(seconds))
    ]
    _, columns = saved(tmp_path, log)
    assert columns["time"][1] == "2025-03-04T10:01:00+00:00"
    rates = [float(cell) for cell in columns["nginx connections/s"]]
    assert (len(rates), max(rates), rates[-1]) == (5, 10, 1)


def test_a_long_log_gets_a_longer_step_and_keeps_its_peak(tmp_path):
    hours = sorted([*range(49), 20, 20])
    log = [made.log_line("nginx", TEN + timedelta(hours=h), n, 1) for n, h in enumerate(hours)]
    _, columns = saved(tmp_path, log, window="1s")
    assert len(columns["time"]) == pytest.approx(2 * 86_400 / 5, abs=2)
    assert max(map(float, columns["nginx connections/s"])) == 3


def test_a_jobs_name_stays_text_and_its_own_column(tmp_path):
    _, columns = saved(tmp_path, quarters("@A,/S", [1, 2]) + quarters("=A#/S", [3, 4]))
    assert [title for title in columns if "connections" in title] == [
        "_A__S:443 connections/s",
        "_A__S:443 (2) connections/s",
    ]
    assert zcap.plan(tmp_path / "site.toml").to_dict()["rate"] == 6


def test_a_day_and_a_night_are_not_added_up(tmp_path):
    def cps(*records):
        return zcap.plan(found(tmp_path, list(records))).to_dict()["cp"]["busy"]

    web = {"connections": 900 * 5000, "volume": 0, "cipher": "009D"}
    batch = {"job": "XFER", "connections": 0, "volume": 900 * 2 * 10**9}
    apart = cps(summary(**web), summary(**batch, start=TEN + QUARTER))
    assert apart == pytest.approx(max(cps(summary(**web)), cps(summary(**batch))))


def test_a_site_moves_with_its_table_and_plans_as_its_discovery_does(tmp_path):
    (folder := tmp_path / "here").mkdir()
    result = found(tmp_path, quarters("A", [1000, 3000, 2000]), made.display())
    result.save(folder / "my #1.toml")
    shutil.move(folder, tmp_path / "there")
    from_file, direct = zcap.plan(tmp_path / "there" / "my #1.toml"), zcap.plan(result)
    assert from_file.to_dict()["orders"] == direct.to_dict()["orders"]
    rate = result.site_keys()["workloads"][0]["rate"]
    assert (rate.idxmax(), rate.max()) == (TEN + QUARTER, 3000)


def test_what_is_assumed_reaches_the_plan(tmp_path):
    result = found(tmp_path, [summary()], made.cpu_report([50]))
    why = result.site_keys()["machines"][0]["assumed"]["current_msu"]
    assert "PRD1 only" in why
    assert why in " ".join(str(zcap.plan(result)).split())


def test_smf70lac_is_billed_as_the_average_that_it_is(tmp_path):
    averages = [100] * 20 + [500] * 4 + [100] * 20
    records = [made.cpu({}, TEN + n * QUARTER, average=msu) for n, msu in enumerate(averages)]
    discovery = found(tmp_path, records, quarters("A", [1] * 44))
    discovery.save(tmp_path / "site.toml")
    for site in (discovery, tmp_path / "site.toml"):
        assert zcap.plan(site).orders[0].bill.four_hour_msu_before == pytest.approx(500)


def test_an_lpars_own_intervals_come_before_its_average(tmp_path):
    records = [made.cpu({}, TEN + n * QUARTER, average=300) for n in range(2)]
    report = made.cpu_report([100, 100]) + made.cpu_report([100], TEN + QUARTER)
    _, columns = saved(tmp_path, records, report)
    assert columns["PRD1 MSU"] == ["457", "228.5"]  # 2 and 1 of the 4 CPs that give 914 MSU
