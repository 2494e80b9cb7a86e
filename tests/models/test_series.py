"""Series on one timeline. Every expected value is worked by hand."""

import numpy as np
import pytest

from zcap._errors import InputError
from zcap._models.series import Series, is_series, on_timeline, timeline_of, within_hours

HOUR = 3600
MARCH_2 = 1_772_409_600  # 2026-03-02T00:00:00
NAN = float("nan")


def series(hours, values, step=1.0, offsets=None, name="load.csv"):
    offset_s = (
        None if offsets is None else HOUR * np.broadcast_to(offsets, len(hours)).astype(float)
    )
    start_s = MARCH_2 + HOUR * np.array(hours, dtype=float)
    return Series(name, start_s, offset_s, step * HOUR, np.array(values, float), np.nanmax(values))


def test_a_constant_load_has_no_timeline():
    assert timeline_of([], []) is None


def test_hours_alone_give_one_day_that_holds_their_edges():
    night = (22 * HOUR + 1800, 6 * HOUR)
    day = timeline_of([], [night])
    assert (day.step_s, len(day.start_s), day.dated, day.label(45)) == (1800, 48, False, "22:30")
    assert np.flatnonzero(within_hours(night, day)).tolist() == [*range(12), 45, 46, 47]
    assert within_hours((0, 24 * HOUR), day).all()


def test_a_coarse_series_holds_through_the_finer_steps():
    hourly, halves = series([0, 1], [10, 20]), series([0, 0.5, 1, 1.5], [1, 2, 3, 4], 0.5)
    timeline = timeline_of([hourly, halves], [])
    assert (on_timeline(hourly, timeline) + on_timeline(halves, timeline)).tolist() == [
        11,
        12,
        23,
        24,
    ]
    assert timeline.label(1) == "2026-03-02T00:30:00"


def test_hours_refine_a_coarser_series():
    load, hours = series([0, 1], [10, 20]), (2700, 4500)
    timeline = timeline_of([load], [hours])
    assert on_timeline(load, timeline)[within_hours(hours, timeline)].tolist() == [10, 20]


def test_hours_meet_a_series_that_starts_at_half_past():
    load, hours = series([0.5, 1.5], [10, 20]), (HOUR, 2 * HOUR)
    timeline = timeline_of([load], [hours])
    assert on_timeline(load, timeline)[within_hours(hours, timeline)].tolist() == [10, 20]


def test_what_is_missing_takes_the_highest_at_that_time_of_day():
    load = series([0, 1, 2, 24, 25, 26, 48, 50], [1, 5, 9, 2, 4, NAN, 3, 7])
    longer = series([71, 72], [0, 0])
    values = on_timeline(load, timeline_of([load, longer], []))
    assert values[[26, 49, 72, 3]].tolist() == [9, 5, 3, 9]  # a blank, a gap, beyond, never seen


def test_a_changed_interval_is_no_gap():
    load = series([0, 1, 2, 3, 4, 5, 7, 9, 11], [9, 1, 1, 1, 1, 2, 3, 4, 5])
    assert on_timeline(load, timeline_of([load], []))[5:].tolist() == [2, 2, 3, 3, 4, 4, 5]


def test_a_brief_peak_is_kept():
    load = series([0, 1, 1.1, 2, 3], [1, 99, 2, 3, 4])
    assert on_timeline(load, timeline_of([load], [])).tolist() == [1, 99, 3, 4]


def test_zones_are_compared_as_instants_and_no_zone_is_the_local_clock():
    utc = series([14, 15], [1, 2], offsets=0)
    new_york = series([14, 15], [10, 20], offsets=-5)
    unzoned = series([9, 10], [100, 200])
    timeline = timeline_of([utc, new_york, unzoned], [])
    assert sum(on_timeline(one, timeline) for one in (utc, new_york, unzoned)).tolist() == [
        111,
        222,
    ]
    assert timeline.label(1) == "2026-03-02T10:00:00"


def test_a_repeated_hour_is_two_hours():
    zoned = series([4, 5, 6, 7], [1, 2, 3, 4], offsets=[-4, -4, -5, -5])
    unzoned = series([0, 1, 2], [10, 20, 30])
    timeline = timeline_of([zoned, unzoned], [(HOUR, 2 * HOUR)])
    assert on_timeline(zoned, timeline).tolist() == [1, 2, 3, 4]
    assert on_timeline(unzoned, timeline).tolist() == [10, 20, 20, 30]
    assert within_hours((HOUR, 2 * HOUR), timeline).tolist() == [False, True, True, False]


def test_a_timeline_past_the_limit_is_refused():
    early, late = (
        series([0, 1 / 60], [1, 1], 1 / 60),
        series([24_000, 24_001], [1, 1], name="b.csv"),
    )
    with pytest.raises(InputError, match=r"1,000 days of load.csv and b.csv, in steps of 60 s"):
        timeline_of([early, late], [])


def test_what_names_a_series():
    assert all(map(is_series, ["a.csv", "A.XLSX#lb 1", "x/a.tsv.gz#b.csv#c"]))
    assert not any(map(is_series, ["15k", "54M/h", 5, None, "a.csvx"]))
