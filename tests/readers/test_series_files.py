"""Series as monitors and spreadsheets export them. The files are made up."""

import datetime
import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest
from places import FIXTURES

from zcap._errors import InputError
from zcap._models.series import timeline_of
from zcap._readers.series import SeriesFiles

EXPORTS = SeriesFiles(FIXTURES / "series")


@pytest.fixture
def read(tmp_path):
    def read(text, column="", kind="rate", per=None):
        (tmp_path / "load.csv").write_text(text, encoding="utf-8")
        return SeriesFiles(tmp_path).read(f"load.csv{column}", kind, per)

    return read


def hourly(title, *cells, delimiter=","):
    rows = [f"2026-03-02 {6 + at:02}:00{delimiter}{cell}" for at, cell in enumerate(cells)]
    return "\n".join([f"time{delimiter}{title}", *rows, ""])


BY_HOST = hourly("host,req/s", "a,1", "a,2") + hourly("host,req/s", "b,3", "b,4")


def peak_start(series):
    return timeline_of([series], []).label(np.nanargmax(series.values))


@pytest.mark.parametrize(
    ("reference", "per", "peak"),
    [
        ("grafana-formatted.csv", None, 2250),
        ("grafana-raw-excel.csv#lb1", "second", 1350),
        ("splunk-timechart.csv#count", "interval", 2250),
        ("splunk-timechart.csv", "interval", 2250),
        ("excel-german.csv", None, 2250.5),
        ("prometheus-epoch.csv", "second", 2250),
    ],
)
def test_exports(reference, per, peak):
    series = EXPORTS.read(reference, "rate", per)
    assert (series.peak, series.step_s, peak_start(series)) == (peak, 3600, "2026-03-02T09:00:00")


def test_an_instances_nan_takes_its_own_peak():
    assert EXPORTS.read("prometheus-epoch.csv", "rate", "second").values[6] == 594 + 900


def test_what_a_file_leaves_open_is_asked_for():
    with pytest.raises(InputError, match=r"several columns.*lb1.*lb2"):
        EXPORTS.read("grafana-raw-excel.csv", "rate", "second")
    with pytest.raises(InputError, match=r"column count.*--series-per"):
        EXPORTS.read("splunk-timechart.csv#count", "rate", None)


@pytest.mark.parametrize(
    ("first", "second", "offset_h"),
    [
        ("02MAR2026:18:00:00.00", "02MAR2026:19:00:00.00", None),
        ("02MAR26:18:00:00", "02MAR26:19:00:00", None),
        ("2026-03-02-18.00.00.000000", "2026-03-02-19.00.00.000000", None),
        ('"Mar 2, 2026 6:00 PM"', '"Mar 2, 2026 7:00 PM"', None),
        ("Mon 02.03.26 18:00 CET", "Mon 02.03.26 19:00 CET", None),
        ("3/2/2026 6:00:00 PM", "3/3/2026 6:00:00 PM", None),
        ("02/03/2026 18:00", "03/03/2026 18:00", None),
        ("02/03/2026 18:00", "13/03/2026 18:00", None),
        ("2026-03-02T18:00:00+05:30", "2026-03-02T19:00:00+05:30", 5.5),
        ("20260302T180000Z", "20260302T190000Z", 0),
        ("02/Mar/2026:18:00:00 -0500", "02/Mar/2026:19:00:00 -0500", -5),
        ("1772474400000000000", "1772478000000000000", 0),
    ],
)
def test_times(read, first, second, offset_h):
    series = read(f"when,req/s\n{first},2\n{second},1\n")
    assert peak_start(series) == "2026-03-02T18:00:00"
    assert (None if series.utc_offset_s is None else series.utc_offset_s[0] / 3600) == offset_h


@pytest.mark.parametrize(
    ("title", "cell", "kind", "value"),
    [
        ("WEBSRV connections/s", "7", "rate", 7),
        ("LPAR B connections/s", "7", "rate", 7),
        ("Logins per hour", "7200", "rate", 2),
        ("requests_per_min", "120", "rate", 2),
        ("Requests/15min", "1800", "rate", 2),
        ("Count per interval", "7200", "rate", 2),
        ("TPS (thousands)", "1.5", "rate", 1500),
        ("Requests", "1.2K req/s", "rate", 1200),
        ("Requests", "54M/h", "rate", 15_000),
        ("req/s", '"1,234.5"', "rate", 1234.5),
        ("WEBSRV bytes/s", "1772431200", "bytes", 1_772_431_200),
        ("Sent (MB/s)", "2", "bytes", 2e6),
        ("GB written per hour", "3.6", "bytes", 1e6),
        ("Mbps", "8", "bytes", 1e6),
        ("Sent", "2 KiB/s", "bytes", 2048),
        ("PROD MSU", "1500", "level", 1500),
    ],
)
def test_units(read, title, cell, kind, value):
    assert read(hourly(title, cell, 0), kind=kind).values.tolist() == pytest.approx([value, 0])


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["950", "1.500"], [950, 1500]),
        (["1.250", "1.5"], [1.25, 1.5]),
        (["1,250", "1 234,5"], [1.25, 1234.5]),
    ],
)
def test_the_column_settles_the_decimal_mark(read, cells, values):
    assert read(hourly("req/s", *cells, delimiter=";")).values.tolist() == values


def test_titles_comments_totals_joined_files_and_any_order(read):
    text = (
        "Load report\nExported,2026-04-01\n\ntime,req/s,\n2026-03-02 08:00,3,\n# a remark\n\n"
        "time,req/s,\n2026-03-02 06:00,1,\n2026-03-02 07:00,-,\n2026-03-02 08:00,3,\nTotal,7,\n"
    )
    np.testing.assert_array_equal(read(text).values, [1, np.nan, 3])


def test_systems_add_though_their_stamps_differ_and_their_total_does_not(read):
    rows = [
        f"2026-03-0{day} {hour}:00:0{second},{weekday},{system},{msu}"
        for day, hour, weekday in [(2, 22, "Mon"), (2, 23, "Mon"), (3, "00", "Tue")]
        for second, system, msu in [(0, "SYSA", 100), (2, "SYSB", 20), (3, "*TOTAL*", 120)]
    ]
    series = read("\n".join(["time,day,system,MSU", *rows]), kind="level")
    assert series.values.tolist() == [120] * 3


def test_rows_of_one_time_with_equal_figures_are_not_taken_for_copies(read):
    def both(first, second):
        return "".join(hourly("code,req/s", f"{code},5", f"{code},5") for code in (first, second))

    assert read(both("2xx", "5xx")).values.tolist() == [10, 10]
    with pytest.raises(InputError, match="row 2 has the same time"):
        read(both(200, 500), "#req")


def test_a_duration_is_not_the_time_of_day(read):
    text = "Day,Length,Time,n\n2026-03-02,00:15:00,06:00,900\n2026-03-02,00:15:00,06:15,1800\n"
    assert read(text, per="interval").values.tolist() == [1, 2]


def test_a_container_that_was_replaced_is_not_counted_on(read):
    text = hourly("pod,req/s", "a,1", "a,2", "b,3", "b,4") + hourly("pod,req/s", *["c,10"] * 4)
    assert read(text).values.tolist() == [11, 12, 13, 14]


def test_the_hour_that_repeats_is_never_a_sum(read):
    rows = [("00", 1, 4), ("01", 5, 4), ("01", 3, 5), ("02", 2, 5)]
    zoned = "".join(f"2026-11-01T{hour}:00-0{zone}:00,{rate}\n" for hour, rate, zone in rows)
    unzoned = "".join(f"2026-11-01 {hour}:00,{rate}\n" for hour, rate, _ in rows)
    assert read(f"time,req/s\n{zoned}").values.tolist() == [1, 5, 3, 2]
    assert read(f"time,req/s\n{unzoned}").values.tolist() == [1, 5, 2]


@pytest.mark.parametrize("order", [1, -1])
def test_a_midnight_with_no_time_of_day(read, order):
    rows = ["2026-03-02 23:00,1", "2026-03-03,2", "2026-03-03 01:00,3"][::order]
    assert read("\n".join(["time,req/s", *rows])).values.tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("title", "hour"),
    [
        *[(title, 6) for title in ("Interval end", "EndTime", "ENDTIME", "Hour Ending (CET)")],
        *[(title, 7) for title in ("Interval start", "Backend time", "Weekend", "endpoint_time")],
    ],
)
def test_a_title_says_whether_a_time_ends_its_interval(read, title, hour):
    series = read(hourly("req/s", 1, 3, 2).replace("time", title))
    assert peak_start(series) == f"2026-03-02T0{hour}:00:00"


def test_a_count_is_over_the_time_before_its_end(read):
    rows = [("10:00", 900), ("10:15", 900), ("10:30", 900), ("10:35", 600), ("10:50", 900)]
    text = "Date,End time,n\n" + "".join(f"2026-03-02,{end},{count}\n" for end, count in rows)
    series = read(text, per="interval")
    assert (series.values.tolist(), peak_start(series)) == ([1, 1, 1, 2, 1], "2026-03-02T10:30:00")


def test_a_count_before_a_gap_is_over_one_step(read):
    text = hourly("count", 3600, 7200) + "2026-03-02 12:00,3600\n"
    assert read(text, per="interval").values.tolist() == [1, 2, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (hourly("req/s", 1, "lots"), "row 3, column req/s: 'lots' is not a number"),
        (hourly("req/s", "#REF!", 1), "row 2, column req/s: '#REF!' is not a number"),
        (hourly("req/s", 1, 2, 3).replace("2026-03-02 06:00", "x"), "row 2: 'x' is not a date"),
        (hourly("req/s", 1, 2) + "03/04/2026 07:00,3\n", "row 4: '03/04/2026' is not a date"),
        (hourly("req/s", 1, -5), "row 3, column req/s: -5 is not a load"),
        (hourly("req/s", 1, "inf"), "row 3, column req/s: inf is not a load"),
        (hourly("req/s", 1, "1,540"), "row 3: it has more cells"),
        (hourly("req/s", 1, "1,540,000"), "row 3: it has more cells"),
        (hourly("req/s", 1, '"2', 3), "row 3: a quotation mark"),
        (hourly("req/s", "1.250", "1.375", delimiter=";"), "row 2.*could be 1.250 or 1250"),
        (hourly("req/s", 1), "fewer than two times"),
        (hourly("Latency", "5 ms", "6 ms"), "row 2.*'ms' does not give a count"),
        (hourly("MB/s", 1, 2), "'MB/s' does not give a count"),
        (hourly("req/s", 1, 2) + "2026-03-02 07:00,3\n", "row 4.*row 3 has the same time"),
        (hourly("req/s", 1, 2) + "2026-02-30 07:00,3\n", "row 4: '2026-02-30' is not a date"),
        (hourly("req/s", 1, 2) + "2026-03-02 25:00,3\n", "row 4: '25:00' is not a time"),
        (hourly("req/s", 1, 2) + "2026-03-02 08:00Z,3\n", "row 4: some times have a zone"),
        (hourly("req/s", 1, 2) + ",3\n", "row 4: '' is not a date"),
        (hourly("req/s", 1, 2) + "2026-03-02,3\n", "row 4: it has no time of day.*a total"),
        (hourly("req/s", 1, 2, 3) + "2026-03-02,6\n", "row 5: it has no time of day.*a total"),
        ("t,v\n2026-03-02,3\n2026-03-02 00:00,1\n2026-03-02 01:00,2\n", "row 2: it has no time"),
        (BY_HOST + hourly("host,req/s", ",4", ",6"), "row 8, column host: .*may be a total"),
        (BY_HOST + hourly("host,req/s", "(All),4", "(All),6"), "may be a total"),
        (hourly("nginx_requests_total", 5, 9), "a running total"),
        ("t,req/s\n02/03/2026 06:00,1\n02/03/2026 07:00,1\n", "row 2.*2026-03-02 or 2026-02-03"),
        ("name,rate\nweb,5\n", "no table of times"),
        ("", "no table of times"),
        pytest.param("t,v\n" * 1_000_001, "limit of 1,000,000 rows", id="long"),
    ],
)
def test_bad_input_names_its_place_and_cause(read, text, message):
    with pytest.raises(InputError, match=rf"load\.csv.*{message}"):
        read(text, per="second")


def test_a_workbook_with_dates_and_times_apart(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this export"])
    sheet = book.create_sheet("Load")
    sheet.append(["Date", "Time", "PROD MSU", "TEST MSU"])
    sheet.append([datetime.date(2026, 3, 2), datetime.time(6), 1.725, 5])
    sheet.append([None, datetime.time(7), 1800, 6])
    book.save(tmp_path / "load.xlsx")
    series = SeriesFiles(tmp_path).read("load.xlsx#prod", "level", None)
    assert (series.values.tolist(), peak_start(series)) == ([1.725, 1800], "2026-03-02T07:00:00")


def test_a_file_is_read_once_and_may_be_gzipped(tmp_path):
    path = tmp_path / "load.csv.gz"
    path.write_bytes(gzip.compress(hourly("a/s,aa/s", "1,2", "3,4").encode()))
    files = SeriesFiles(tmp_path)
    assert files.read("load.csv.gz#a/s", "rate", None).peak == 3
    path.unlink()
    assert files.read("load.csv.gz#aa", "rate", None).peak == 4


def test_a_pandas_series():
    index = pd.date_range("2026-11-01", periods=4, freq="h", tz="America/New_York")
    series = SeriesFiles().read(pd.Series([1, None, 3, 2], index, dtype="Int64"), "rate", None)
    assert (series.utc_offset_s / 3600).tolist() == [-4, -4, -5, -5]
    assert (series.name, series.peak) == ("a pandas Series", 3)
    assert peak_start(series) == "2026-11-01T01:00:00"
    with pytest.raises(InputError, match="DatetimeIndex"):
        SeriesFiles().read(pd.Series([1, 2]), "rate", None)
