"""Each workload's peak, and that each connection counts once in it."""

from datetime import timedelta

import made_up_usage as made
import pytest
from made_up_usage import TEN, found, summary, workloads

LATER = TEN + timedelta(minutes=15)


def test_clients_are_summed_before_the_peak_is_taken(tmp_path):
    records = [summary(connections=9000, client=n, late_s=0.4 * n) for n in range(3)]
    records.append(summary(connections=18_000, start=LATER))
    (workload,) = found(tmp_path, records).workloads
    assert (workload["rate"], workload["peak_start"]) == (30, "2025-03-04T10:00:00")


def test_a_rate_is_the_workloads_own_peak(tmp_path):
    records = [summary("A", connections=90_000), summary("A", connections=45_000, start=LATER)]
    records += [
        summary("B", connections=9000, system="PRD2", late_s=1),
        summary("B", connections=18_000, system="PRD2", late_s=1, start=LATER),
    ]
    b = workloads(tmp_path, records)["B:443"]
    assert (b["rate"], b["own_peak_rate"], b["peak_start"]) == (20, 20, "2025-03-04T10:15:01")


def test_a_nights_transfer_does_not_hide_the_days_handshakes(tmp_path):
    records = [summary(connections=90_000), summary("FTPD", 990, 1, 9 * 10**11, start=LATER)]
    result = found(tmp_path, records)
    assert [w["bytes_per_sec"] for w in result.workloads] == [1e9, 10_000]
    assert result.workloads[1]["rate"] == 100


def test_the_moments_before_a_shutdown_are_no_peak(tmp_path):
    records = [summary(connections=900), summary(connections=20, start=LATER, seconds=2)]
    assert found(tmp_path, records).workloads[0]["rate"] == pytest.approx(920 / 900)


def test_an_interval_of_an_instant_counts_as_a_second(tmp_path):
    record = summary(connections=3, volume=9, patch={0: (1, 8)})
    assert found(tmp_path, [record]).workloads[0]["rate"] == 3


def test_records_of_different_days_each_keep_their_peak(tmp_path):
    records = [
        summary("A"),
        summary("B", connections=1800, system="PRD2", start=TEN.replace(day=9)),
    ]
    result = found(tmp_path, records)
    assert sorted(workload["rate"] for workload in result.workloads) == [1, 2]


def test_a_queue_managers_long_intervals_do_not_smooth_anothers_peak(tmp_path):
    records = [
        made.accounting(
            [made.channel("A", 60_000 if n == 29 else 600)], TEN + timedelta(minutes=n), 60
        )
        for n in range(30)
    ]
    records.append(made.accounting([made.channel("B", 1800)], TEN, 1800, manager="QM02"))
    found_here = found(tmp_path, records).workloads
    assert [(w["rate"], w["connections"]) for w in found_here] == [(1000, 1), (1, 1)]


def test_nor_do_those_of_another_stack(tmp_path):
    records = [summary(connections=9000), summary(connections=90_000, start=LATER)]
    records.append(summary("B", connections=1800, seconds=1800, stack="TCPIP2"))
    assert [workload["rate"] for workload in found(tmp_path, records).workloads] == [100, 1]


def test_old_sessions_do_not_make_a_later_sample_cover_the_peak(tmp_path):
    """PRD2 records only at 14:00, when sessions from 09:00 on close too."""
    noon, sample = TEN + timedelta(hours=4), {"system": "PRD2", "job": "WEB"}
    records = [summary(connections=90_000)]
    records += [made.detail(n, noon + timedelta(seconds=n), **sample) for n in range(60)]
    for minutes in range(10, 300, 10):
        start = noon - timedelta(minutes=minutes)
        records.append(made.detail(100 + minutes, start, event=3, lasts_s=60 * minutes, **sample))
    result = found(tmp_path, records)
    assert [workload["rate"] for workload in result.workloads] == [100, 1]
    assert "bytes_per_sec" in result.workloads[1]["assumed"]


def test_single_connections_far_above_their_summaries_are_marked(tmp_path):
    records = [summary(), *(made.detail(n) for n in range(20))]
    result = found(tmp_path, records, window="1s")
    assert "single connections reach 20/s" in " ".join(str(result).split())


def test_a_log_in_utc_lines_up_with_local_records(tmp_path):
    lines = [made.log_line("nginx", TEN + timedelta(hours=5, seconds=n), n, 1) for n in range(60)]
    result = found(tmp_path, [made.accounting([made.channel()], zone_h=-5)], lines)
    assert {workload["peak_start"] for workload in result.workloads} == {"2025-03-04T10:00:00"}


def test_a_long_interval_is_marked(tmp_path):
    assert "rate" in found(tmp_path, [summary(seconds=4 * 3600)]).workloads[0]["assumed"]
    assert "rate" not in found(tmp_path, [summary(seconds=3600)]).workloads[0]["assumed"]


def test_overlapping_dumps_count_once_and_split_ones_add_up(tmp_path):
    records = [summary(client=n) for n in range(6)]
    records += [made.detail(n, job="WEB") for n in range(6)]
    records += [made.accounting([made.channel(messages=900)] * 2)]
    result = found(tmp_path, records[:4], records[2:9], records[7:], records[-1])
    rates = {workload["name"]: workload["rate"] for workload in result.workloads}
    assert rates == pytest.approx({"CICSA:443": 6, "WEB:443": 6, "TO.BRANCH": 2})


def test_lpars_in_different_zones_peak_together(tmp_path):
    records = []
    for system, zone_h, rate in (("PRD1", -5, 5000), ("PRD2", 0, 4000)):
        start = TEN + timedelta(hours=5 + zone_h)
        records.append(made.cpu({}, start, system=system, zone_h=zone_h))
        for quarter in range(-20, 21):
            moment = start + timedelta(minutes=15 * quarter)
            opened = 900 * (100 if quarter else rate)
            records.append(summary(connections=opened, start=moment, system=system))
    said = " ".join(str(found(tmp_path, records)).split())
    assert "9,000 TLS connections a second at 2025-03-04 10:00:00" in said


@pytest.mark.parametrize("in_order_of_time", [False, True])
def test_the_hour_that_the_clocks_repeat_is_two_hours(tmp_path, in_order_of_time):
    entries = [
        (TEN.replace(month=11, day=2, hour=1, minute=minute), client, rate)
        for rate in (100, 110)
        for minute in (0, 15, 30, 45)
        for client in range(3)
    ]
    records = [
        summary(connections=300 * rate, start=start, client=client)
        for start, client, rate in (sorted(entries) if in_order_of_time else entries)
    ]
    (workload,) = found(tmp_path, records).workloads
    assert (workload["rate"], workload["total_connections"]) == (110, 3600 * 210)


def test_so_it_is_for_a_machines_msu_and_its_channels(tmp_path):
    start = TEN.replace(month=11, day=2, hour=1)
    records = []
    for zone_h, busy in ((-4, 0.5), (-5, 0.6)):
        records.append(made.cpu({"PRD1": [("CP", busy)]}, start, zone_h=zone_h))
        records.append(made.accounting([made.channel(messages=9000 * busy)], start, zone_h=zone_h))
    result = found(tmp_path, records)
    assert result.machines[0]["current_msu"] == pytest.approx(914 * 0.6 / 4, rel=1e-3)
    assert result.workloads[0]["rate"] == 6


def test_each_short_log_is_divided_by_its_own_length(tmp_path):
    def log(day, per_sec):
        start = TEN + timedelta(days=day)
        moments = [start + timedelta(seconds=n // per_sec) for n in range(5 * per_sec)]
        return [made.log_line("nginx", moment, n, 1) for n, moment in enumerate(moments)]

    (workload,) = found(tmp_path, log(0, 10), log(1, 20)).workloads
    assert (workload["rate"], workload["peak_seconds"]) == (20, 5)
