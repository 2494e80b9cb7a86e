import json

import pytest
from activity_files import analyzed, fixture, messages, pick, values

JSON, CSV, MONITOR = map(fixture, ("zcryptstats.json", "zcryptstats.csv", "monitor.csv"))
FIRST = "2025-03-03T10:00:00"  # ten seconds before the first timestamp


def test_zcryptstats_json():
    result = analyzed(JSON)
    assert (result["warnings"], len(result["rows"])) == ([], 6)
    row = pick(result["rows"], start=FIRST, card=10, scope="cpc")
    assert values(row, "system type interval_s rate exec_ms") == ("lnx1", "CEX7A", 10, 6000, 0.2)
    assert values(row, "summary_pct sum_pct me_pct crt_pct") == (100, 120, 20, 100)
    assert pick(result["rows"], start=FIRST, card=11)["sum_pct"] == 50
    card = pick(result["cards"], card=10)
    assert values(card, "mean_pct peak_pct") == (90, 120)
    assert values(card["lpars"][0], "system domain part_pct") == ("lnx1", 17, 50)


@pytest.mark.parametrize("options", [{}, {"indent": 2}, {"sort_keys": True}], ids=str)
def test_json_that_another_tool_rewrote(options):
    result = analyzed(json.dumps(json.loads(JSON), **options))
    assert values(result, "warnings rows") == ([], analyzed(JSON)["rows"])


def test_json_without_totals():
    document = json.loads(JSON)
    for sample in document["zcryptstats"]["host"]["statistics"]:
        for device in sample["devices"]:
            device["counters"].pop()
    assert analyzed(json.dumps(document))["rows"] == analyzed(JSON)["rows"]


def test_json_of_many_pieces():
    document = json.loads(JSON)
    host = document["zcryptstats"]["host"]
    host["statistics"] = [
        host["statistics"][0] | {"timestamp": f"03/03/25 {n // 60:02}:{n % 60:02}:00"}
        for n in range(1440)
    ]
    text = json.dumps(document, indent=2)
    result = analyzed(text[:-200])
    assert len(result["rows"]) == 3 * 1440 - 1
    line = text.count("\n", 0, text.rindex('"device"'))
    assert messages(result["warnings"], "damaged").endswith(
        f"line {line}: this device is cut off or damaged, and is left out."
    )


@pytest.mark.parametrize(("cut", "rows"), [(10, 6), (100, 5)])
def test_json_cut_off_by_a_kill(cut, rows):
    result = analyzed(JSON[:-cut])
    assert len(result["rows"]) == rows
    assert "cut off" in messages(result["warnings"], "damaged")


@pytest.mark.parametrize(("good", "bad"), [('"device"', '"dev#ce"'), ("4000.00", "-4")])
def test_a_damaged_device_is_reported(good, bad):
    result = analyzed(JSON.replace(good, bad, 1))
    assert len(result["rows"]) == 5
    assert "line 1" in messages(result["warnings"], "damaged")


def test_zcryptstats_csv_has_totals_and_no_type():
    result = analyzed(CSV)
    row = pick(result["rows"], start=FIRST, card=10, scope="cpc")
    assert values(row, "system type rate exec_ms") == (None, None, 6000, 0.2)
    assert values(row, "summary_pct sum_pct me_pct") == (100, 120, None)
    assert [notice["code"] for notice in result["warnings"]] == ["partial_records"]


def test_csv_and_json_of_one_run_count_once():
    assert len(analyzed(CSV, JSON)["rows"]) == 6


def test_csv_with_semicolons_and_decimal_commas():
    saved = CSV.replace(",", ";").replace(".00;", ",00;").replace(".00 %;0.", ",00 %;0,")
    assert analyzed(saved)["rows"][0]["exec_ms"] == 0.2
    assert analyzed(saved)["cards"][0]["mean_pct"] == 90


def test_a_cut_off_csv_row_is_reported():
    result = analyzed(CSV[:-20])
    assert len(result["rows"]) == 5
    assert "line 7" in messages(result["warnings"], "damaged")


def test_monitor_gives_rates_and_no_utilization():
    result = analyzed(MONITOR)
    row = pick(result["rows"], start=f"{FIRST}+01:00", card=10)
    assert values(row, "system scope rate sum_pct share_pct") == ("lnx1", "lpar", 7616, None, None)
    card = pick(result["cards"], card=10)
    assert values(card, "mean_rate peak_backlog peak_pct") == (7616, 2.5, None)
    assert pick(result["cards"], card=11)["mean_rate"] == 201
    assert "line 4: card 10 has no rate (the counter was reset)" in messages(result["warnings"])


def test_an_offline_card_is_no_spare():
    offline = "2025-03-03T10:00:00+01:00,10.0,lnx1,12,CEX7A,0,0.0,0,offline\n"
    result = analyzed(MONITOR + offline)
    assert pick(result["modes"], mode="accelerator")["cards"] == [10]
    assert "line 6: card 12 is offline" in messages(result["warnings"])
