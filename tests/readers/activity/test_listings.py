"""What people copy from a Linux console or from the RMF Data Portal."""

import pytest
from activity_files import analyzed, fixture, messages, pick, values, with_files

import zcap
from zcap._api.analysis import load_baseline

DEFAULT, LSZCRYPT = fixture("zcryptstats-default.txt"), fixture("lszcrypt.txt")
ICASTATS, PORTAL = fixture("icastats.txt"), fixture("dds-portal.tsv")
ACCELERATOR = """
DEVICE        TYPE                              TIMESTAMP
--------------------------------------------------------------------
0a.0011 APQN  CEX8A (Accelerator)               03/04/25 10:00:10

        COUNTER                   OPS         RATE  UTILIZATION    AVG.DURATION
        -----------------------------------------------------------------------
        RSA 1024 ME                 0         0.00       0.00 %      0.000 usec
        RSA 2048 ME             10000      1000.00       5.00 %     50.000 usec
        RSA 1024 CRT                0         0.00       0.00 %      0.000 usec
        RSA 2048 CRT                0         0.00       0.00 %      0.000 usec
        RSA 4096 ME                 0         0.00       0.00 %      0.000 usec
        RSA 4096 CTR             1000       100.00      17.00 %      1.700 msec
        -----------------------------------------------------------------------
        Total                   11000      1100.00      22.00 %    200.000 usec
"""


def test_zcryptstats_default_layout():
    result = analyzed(DEFAULT + ACCELERATOR)
    card, queue = pick(result["rows"], card=0), pick(result["rows"], card=10)
    assert values(card, "system type scope rate sum_pct") == ("hosta", "CEX8C", "cpc", 2000, 40)
    assert values(card, "start interval_s exec_ms") == ("2025-03-04T10:00:00", 10, 0.2)
    assert values(queue, "scope domain rate me_pct crt_pct") == ("lpar", 17, 1100, 5, 17)
    assert not messages(result["warnings"], "damaged")


@pytest.mark.parametrize("lost", ["0a.0011 APQN", "DEVICE  "])
def test_counters_never_go_to_the_device_above(lost):
    kept = [line for line in ACCELERATOR.split("\n") if not line.startswith((lost, "0a"))]
    result = analyzed(DEFAULT + "\n".join(kept))
    assert [values(row, "card rate") for row in result["rows"]] == [(0, 2000)]
    assert "this device is cut off or damaged" in messages(result["warnings"])


def test_a_device_that_a_kill_cut_short_is_left_out():
    result = analyzed(DEFAULT + ACCELERATOR[: ACCELERATOR.index("RSA 4096 ME")])
    assert [row["card"] for row in result["rows"]] == [0]
    assert "this device is cut off or damaged" in messages(result["warnings"])


def test_zcryptstats_table_layout():
    result = analyzed(
        "Linux 6.8.0 (hosta) \t03/04/25\ts390x\n\n"
        "TIMESTAMP           DEVICE         OPS         RATE  UTILIZATION    AVG.DURATION\n"
        "03/04/25 10:00:10   0a            1000       100.00      17.00 %      1.700 msec\n"
        "03/04/25 10:00:20   0a            1000       100.00      1"
    )
    (row,) = result["rows"]
    assert values(row, "system card rate sum_pct exec_ms") == ("hosta", 10, 100, 17, 1.7)
    assert "line 5" in messages(result["warnings"], "damaged")


def test_lszcrypt_gives_the_cards_and_no_load(cli, tmp_path):
    result = analyzed(LSZCRYPT)
    cards = [values(card, "card type peak_pct peak_rate") for card in result["cards"]]
    assert cards == [(0, "CEX8A", None, None), (10, "CEX8C", None, None)]
    assert "only list accelerator 0, so how full it is stays unknown" in messages(result["advice"])
    assert "z/OS" not in repr(with_files(zcap.analyze, LSZCRYPT))
    assert with_files(load_baseline, LSZCRYPT).modes["coprocessor"].cards == (10,)
    (tmp_path / "cards.txt").write_text(LSZCRYPT, encoding="utf-8")
    assert cli("analyze", tmp_path / "cards.txt", "--output", tmp_path / "a.html").status == 0


@pytest.mark.parametrize("listed", [1, 4])
def test_lszcrypts_cards_have_no_room_and_nothing_is_ordered_for_their_own_load(tmp_path, listed):
    card = next(line for line in LSZCRYPT.splitlines(keepends=True) if "CEX8A" in line)
    more = "".join(f"1{number}{card[2:]}" for number in range(1, listed))
    (tmp_path / "cards.txt").write_text(LSZCRYPT + more, encoding="utf-8")
    plan = zcap.plan("tls", rate=15_000, baseline=tmp_path / "cards.txt")
    assert any("taken to have no room" in guess for guess in plan.guesses)
    # The new work takes 15,000 / 13,456 / 0.7 accelerators, and shares the spare.
    assert (plan.cards.accelerator.installed, plan.cards.accelerator.add) == (listed, 2)
    assert plan.cards.coprocessor.add == 0


def test_a_card_that_is_not_online_is_left_out():
    result = analyzed(LSZCRYPT + "0b       CEX8A Accelerator deconfig          -\n")
    assert [card["card"] for card in result["cards"]] == [0, 10]
    assert "card 11 is deconfigured" in messages(result["warnings"])


def test_icastats_says_what_ran_in_software():
    result = analyzed(ICASTATS)
    assert result["files"][0]["kinds"] == ["icastats"]
    advice = messages(result["advice"], "in_software")
    assert "90% of RSA-CRT ran in software" in advice
    assert "AES" not in advice


def test_icastats_adds_up_users_but_not_repeats():
    other = ICASTATS.replace("900", "  0").replace("100", "800")
    both = analyzed(f"{LSZCRYPT}user: a\n{ICASTATS}user: b\n{other}user: b\n{other}")
    assert "50% of RSA-CRT" in messages(both["advice"])  # 900 of 1,800
    assert len(both["cards"]) == 2


@pytest.mark.parametrize(
    "text",
    [
        PORTAL,
        PORTAL.replace("\t", ",").replace("\t2000", '"2,000"'),
        PORTAL.replace("\t", ";").replace(".", ","),
        PORTAL.replace("\t2000", "\t2,000"),
        PORTAL.replace("Util %", "Util %\tRSA-Key-Gen Rate"),
    ],
    ids=["tabs", "commas", "decimal commas", "grouped", "trimmed"],
)
def test_the_data_portals_table(text):
    result = analyzed(text)
    row = pick(result["rows"], scope="cpc")
    assert values(row, "cpc card type rate sum_pct") == ("CPCA", 0, "CEX8C", 2000, 40)
    assert values(row, "start interval_s") == ("2025-03-04T10:00:00", 60)
    assert values(result["cards"][0]["lpars"][0], "system part_pct") == ("SYSA", 25)
    assert result["warnings"] == []


def test_the_portal_gives_an_accelerator_a_row_for_each_key_length():
    header = PORTAL[: PORTAL.index("CEX8C")].replace(
        "Util %",
        "Util %\tRSA Key Length\tME-Format RSA Rate\tME-Format RSA Util %"
        "\tCRT-Format RSA Rate\tCRT-Format RSA Util %",
    )
    lead = "CEX7A\t1\tCPCA\t\t\tC\tA\t3000\t0.150\t45.0\t"
    rows = ["1024\t0\t0\t0\t0", "2048\t1000\t5.0\t2000\t40.0", "4096\t0\t0\t0\t0"]
    (row,) = analyzed(header + "".join(f"{lead}{row}\n" for row in rows))["rows"]
    assert values(row, "rate sum_pct me_pct crt_pct") == (3000, 45, 5, 40)


def test_a_screen_that_ends_within_an_lpar_keeps_the_cards_sum():
    result = analyzed(fixture("cryacc-ends-mid-lpar.txt"))
    assert result["cards"][0]["peak_pct"] == 40
    assert "only SYSA's sum is unknown" in messages(result["warnings"])
    assert "its sum is unknown" not in messages(result["warnings"])
