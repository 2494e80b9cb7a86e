import gzip
import re
import struct
from datetime import timedelta

import pytest
from activity_files import BLOG, CARDS, REPORT, TEN, analyzed, fixture, messages, pick, values
from made_up_rmf import heading, interval, report
from made_up_smf import blocked

FIGURES = "rate exec_ms summary_pct sum_pct me_pct crt_pct"
TOTAL_LAYOUT = fixture("total-layout.txt")
SCREENS = fixture("screens.txt")
CPU_REPORT = """\
                                                 C P U  A C T I V I T Y
            z/OS V2R5                SYSTEM ID PRD1             DATE 03/03/2025   INTERVAL 15.00.000
                                     RPT VERSION V2R5 RMF       TIME 10.00.00   CYCLE 1.000 SECONDS
        7   1.00    2.000     3.0    4.00    5.000     6.0       7.00           8.00
"""


def test_lpar_and_cpc_columns():
    result = analyzed(REPORT)
    assert result["warnings"] == []
    assert len(result["rows"]) == 10
    row = pick(result["rows"], card=4, scope="cpc")
    assert values(row, "system cpc start type") == ("PRD1", None, "2025-03-03T10:00:00", "CEX8A")
    assert values(row, FIGURES) == (13000, 0.117, 100, 152.7, 73.8, 78.9)
    row = pick(result["rows"], card=1, scope="lpar")
    assert values(row, f"type {FIGURES}") == ("CEX7C", 300, 0.5, 15, 15, None, None)


def test_total_layout():
    result = analyzed(TOTAL_LAYOUT)
    assert result["warnings"] == []
    assert {values(row, "scope interval_s") for row in result["rows"]} == {("cpc", 899.5)}
    assert values(pick(result["rows"], card=4), FIGURES) == (7100, 0.062, 44, 44, 9, 35)
    assert pick(result["rows"], card=10)["rate"] == 12_000
    assert 0 < pick(result["rows"], card=1)["rate"] < 0.01
    slow = pick(pick(result["cards"], card=3)["functions"], function="asym-slow")
    assert values(slow, "mean_rate mean_pct") == (100, 10)


def test_icsf_sizes_skip_the_blank_columns():
    services = {
        s["service"]: values(s, "mean_rate mean_bytes") for s in analyzed(TOTAL_LAYOUT)["icsf"]
    }
    assert services["aes-decipher"] == (4, 2048)
    assert services["aes-mac-generate"] == (12, 250_000)
    assert services["rsa-sign"] == (14, None)
    assert services["fpe-encipher"] == (18, 16)


def test_blank_lpar_columns_give_no_lpar_row():
    result = analyzed(report("PRD1", TEN, CARDS, lpar_part=None))
    assert result["warnings"] == []
    assert result["rows"] == [row for row in analyzed(REPORT)["rows"] if row["scope"] == "cpc"]


def carriage_control(text):
    lines, control = [], " "
    for line in text.splitlines():
        if not line:
            control = "-"
            continue
        if "C R Y P T O" in line:
            control = "1"
        elif re.match(r"CEX| {7,8}\d |TYPE|RATE", line):
            control = "0"
        lines.append(control + line)
        control = " "
    return "\n".join(lines) + "\n"


def with_rdws(text):
    lines = [line.encode("cp037") for line in carriage_control(text).splitlines()]
    return [struct.pack(">HH", len(line) + 4, 0) + line for line in lines]


def each_line(change):
    return lambda text: "".join(map(change, text.splitlines()))


ARRIVALS = {
    "carriage control": carriage_control,
    "overprint": each_line(lambda line: f" {line}\n+{line}\n" if "CEX" in line else f" {line}\n"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "form feeds": lambda text: "\f" + text.replace("\n\n", "\n\f"),
    "no last newline": str.rstrip,
    "padded": each_line(lambda line: line.ljust(133) + "\n"),
    "shifted": each_line(lambda line: " " * (3 + len(line) % 5) + line + "\n"),
    "blanks squeezed": each_line(lambda line: " ".join(line.split()) + "\n"),
    "tabs": lambda text: text.replace(" " * 8, "\t"),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "utf-16": lambda text: text.encode("utf-16"),
    "bom": lambda text: text.encode("utf-8-sig"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "gzip members": lambda text: b"".join(
        gzip.compress(p.encode()) for p in text.partition("UTIL")
    ),
    "ebcdic nl": lambda text: text.replace("\n", "\x85").encode("cp037"),
    "ebcdic crlf": lambda text: text.replace("\n", "\r\n").encode("cp500"),
    "ebcdic fixed": lambda text: each_line(lambda line: line.ljust(133))(
        carriage_control(text)
    ).encode("cp037"),
    "ebcdic rdw": lambda text: b"".join(with_rdws(text)),
    "ebcdic bdw": lambda text: blocked(with_rdws(text), 7),
    "other reports": lambda text: CPU_REPORT + text + CPU_REPORT,
}


@pytest.mark.parametrize("arrival", ARRIVALS)
@pytest.mark.parametrize(
    "text",
    [REPORT, TOTAL_LAYOUT, report("PRD1", TEN, CARDS, lpar_part=None)],
    ids=["scopes", "total", "blank"],
)
def test_a_report_reads_the_same_however_it_arrives(text, arrival):
    clean, result = analyzed(text), analyzed(ARRIVALS[arrival](text))
    assert values(result, "warnings rows icsf") == ([], clean["rows"], clean["icsf"])


def test_a_file_of_many_pieces():
    text = "".join(report("PRD1", TEN + timedelta(minutes=15 * n), CARDS) for n in range(700))
    assert len(text) > 2 * 2**20
    for content in (text.replace("\n", "\r\n"), gzip.compress(text.encode("utf-16"), 1)):
        result = analyzed(content)
        assert (result["warnings"], len(result["rows"])) == ([], 7000)


def split_before(function, start):
    lines = interval("PRD1", TEN, {(4, "CEX8A"): BLOG, (5, "CEX8A"): BLOG})
    at = next(index for index, line in enumerate(lines) if function in line)
    return "\n".join([*lines[:at], *heading("PRD1", start), *lines[4:7], *lines[at:]])


def test_rows_continue_on_the_next_page():
    result = analyzed(split_before("RSA CRT  1024", TEN))
    assert result["warnings"] == []
    assert [values(card, "type peak_pct") for card in result["cards"]] == [("CEX8A", 152.7)] * 2


def test_rows_of_another_interval_do_not_continue_a_card():
    result = analyzed(split_before("RSA CRT  1024", TEN + timedelta(minutes=15)))
    row = pick(result["rows"], card=4, scope="cpc")
    # 13,000/s x 0.117 ms
    assert values(row, "sum_pct me_pct crt_pct") == (152.1, 73.8, None)
    damage = messages(result["warnings"], "damaged")
    assert "line 8: card 4 lacks some function rows" in damage
    assert "line 18: function rows start here with no card" in damage


def test_a_duration_report():
    text = REPORT.replace("DATE 03/03/2025", "START 03/03/2025-08.00.00")
    text = text.replace("TIME 10.00.00", "END   03/03/2025-16.00.00").replace(
        "15.00.000", "008.00.00"
    )
    assert values(analyzed(text)["rows"][0], "start interval_s") == ("2025-03-03T08:00:00", 28_800)


def test_a_damaged_row_is_reported_and_the_rest_kept():
    result = analyzed(REPORT.replace("400.0    0.500", "4#0.0    0.500"))
    assert "line 9: this row is cut off or damaged" in messages(result["warnings"])
    assert [card["card"] for card in result["cards"]] == [0, 3, 4, 5]


@pytest.mark.parametrize("ending", ["15.0   400.0", "15.0   400.0\n", "15.0   400.0    0.500    2"])
def test_a_row_cut_short_is_not_read_as_the_cpcs(ending):
    result = analyzed(REPORT[: REPORT.index("15.0   400.0")] + ending)
    assert [card["card"] for card in result["cards"]] == [0]
    assert "line 9" in messages(result["warnings"], "damaged")


def test_a_changed_digit_is_noticed():
    result = analyzed(REPORT.replace("0.500    50.0", "0.500    80.0"))
    assert "in 1 row, first for card 0" in messages(result["warnings"])


def test_asterisks_are_not_zero():
    result = analyzed(REPORT.replace(" 1000    0.500    50.0", "*****    *****    ****"))
    assert values(pick(result["rows"], card=0, scope="cpc"), "rate sum_pct") == (None, None)
    assert "line 8" in messages(result["warnings"], "damaged")


def test_an_extract_without_a_heading_is_undated():
    result = analyzed(REPORT[REPORT.index("-------- CRYPTOGRAPHIC ACC") :] * 2)
    assert values(result["cards"][0], "peak_pct peak_start intervals") == (152.7, None, 2)
    assert "heading is missing" in messages(result["warnings"])


def test_monitor_iii_screens_fill_each_other_in():
    result = analyzed(SCREENS)
    assert result["warnings"] == []
    east = pick(result["rows"], cpc="EAST", card=1, scope="cpc")
    assert values(east, f"system {FIGURES}") == (None, 6000, 0.2, 100, 120.2, 39, 81.2)
    assert pick(result["rows"], cpc="WEST", card=1)["sum_pct"] == 30
    assert values(pick(result["rows"], card=5), "rate sum_pct") == (370, 25)
    partial = pick(pick(result["cards"], card=5)["functions"], function="symm-partial")
    assert partial["mean_rate"] == 30


def test_the_sum_is_recovered_from_a_capped_total():
    overview = SCREENS[: SCREENS.index("RMF V2R5  Crypto Acc")]
    row = pick(analyzed(overview)["rows"], cpc="EAST", card=1, scope="cpc")
    assert values(row, "summary_pct sum_pct me_pct share_pct") == (100, 120, None, None)


def test_a_partly_pasted_screen_says_so():
    screen = SCREENS[SCREENS.index("RMF V2R5  Crypto Acc") : SCREENS.rindex("CEX7A")]
    result = analyzed(screen)
    assert result["rows"][0]["sum_pct"] is None
    assert "only 2 of this CRYACC report's 3 rows" in messages(result["warnings"])


def test_rows_under_a_damaged_banner_and_titles_are_reported():
    result = analyzed(REPORT.replace("CCA COPROCESSOR", "CC# COPR#CESSOR").replace("ID  ", "#", 1))
    assert "line 8: card rows with no banner" in messages(result["warnings"])
    assert [card["card"] for card in result["cards"]] == [3, 4, 5]


def test_a_report_after_a_long_run_of_blank_lines():
    assert analyzed("\n" * 2**20 + REPORT)["rows"] == analyzed(REPORT)["rows"]


def test_a_row_that_ran_into_the_titles_is_reported():
    result = analyzed(REPORT.replace("KEY-GEN RATE\n", "KEY-GEN RATE"))
    assert "line 7: a row has run into these titles" in messages(result["warnings"])


@pytest.mark.parametrize("good", ["3000", "78.9"])
@pytest.mark.parametrize("bad", ["1e3", "-1", "1_0", "nan", "9" * 30])
def test_a_word_that_only_python_takes_for_a_figure_is_damage(good, bad):
    result = analyzed(REPORT.replace(f" {good}", f" {bad}"))
    assert "this row is cut off or damaged" in messages(result["warnings"])
