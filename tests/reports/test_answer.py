"""The answer as a terminal shows it."""

import pytest
from made_up_sites import site, text
from places import EXAMPLES

import zcap
from zcap._reports.answer import msu_change

WORKLOADS = [
    {"workload": "tls", "rate": 15_000},
    {"workload": "tls", "rate": 0.58},
    {"workload": "tls", "rate": 5000, "platform": "linux", "machine": "z16", "protocol": "1.3"},
    {"workload": "tls", "rate": 2500, "machine": "3931-712", "current_msu": 2200},
    {"workload": "tls", "rate": 3000, "baseline": EXAMPLES / "rmf-report.txt"},
    {"workload": "tls", "rate": 15_000, "growth": "30%", "hours": "08:00-18:00", "msu_price": 90},
    {"workload": "mq-ams", "rate": 5000},
    {"workload": "mq-channel", "rate": 8000, "connections": 500},
    {"workload": "dataset", "bytes_per_sec": "20TB/8h"},
    {"workload": "operation", "operation": "pin-translate", "rate": 30_000},
]


@pytest.mark.parametrize("options", WORKLOADS)
def test_a_workload_takes_at_most_16_lines(options):
    lines = repr(zcap.plan(**options)).splitlines()
    assert len(lines) <= 16 and max(map(len, lines)) <= 80


def test_a_site_takes_at_most_40_lines_and_details_have_the_rest(cli):
    short, whole = (
        cli("plan", EXAMPLES / "payments.toml", *more).out for more in ([], ["--details"])
    )
    assert len(short.splitlines()) <= 40 < len(whole.splitlines())
    assert "One feature lost" in whole and "One feature lost" not in short


def test_the_ordered_cards_are_described_and_not_the_required_ones():
    # 15,000 / 13,456 / 3 is 37%. Each holds 5,000 x 513 us = 2.57 requests: 1 - exp(-2.57) is 92%.
    said = text(zcap.plan("tls", rate=15_000))
    assert "the 3 accelerators 37%" in said and "ME 0% + CRT 92%" in said


def test_me_and_crt_are_shown_past_100():
    said = text(zcap.plan("tls", rate=30_000, client_auth=True))
    total = said.partition("% = ")[2].partition("%")[0]
    assert int(total) > 100


def test_tls_13_is_named_only_where_no_protocol_was_given():
    assert "Under TLS 1.3" in text(zcap.plan("tls", rate=100))
    assert "Under TLS 1.3" not in text(zcap.plan("tls", rate=100, protocol="1.2"))


def test_existing_work_on_unknown_cards_is_not_told_to_buy_them():
    running = site({"rate": 15_000, "existing": True}, current_msu=900)
    unknown, known = (text(zcap.plan(running, accelerators=count)) for count in (None, 2))
    assert "in all it should hold 3 one-adapter" in unknown and "Order 3" not in unknown
    assert "Order 1 one-adapter" in known


@pytest.mark.parametrize(
    ("figures", "said"),
    [
        ((5, 4, 6), "adds 5 MSU (range 4 to 6)"),
        ((-5, -6, -4), "saves 5 MSU (range 4 to 6)"),
        ((-0.236, -0.236, 24), "saves 0.236 MSU (anything from 0.236 less to 24 more)"),
    ],
)
def test_a_range_reads_in_the_direction_of_its_verb(figures, said):
    assert msu_change(*figures) == said


def test_a_comparison_leads_with_the_case_that_costs_least():
    # 15,000 / (2,222 x 0.883) / 0.7 is 11 accelerators and a spare, against 3.
    said = text(zcap.compare("tls", rate=15_000, key_bits=[4096, 2048]))
    assert said.startswith(
        "Case B (key_bits=2048) costs least. The next, A, takes 9 more adapters."
    )


def test_help_groups_the_options_by_workload(cli):
    out = cli("plan", "--help").out
    assert out.index("The machine:") < out.index("--current-msu MSU")
    assert "--policy" in out.partition("For mq-ams:")[2].partition("\n\n")[0]


def test_the_example_replaces_only_a_file_that_is_as_zcap_wrote_it(cli, tmp_path):
    path = tmp_path / "site.toml"
    assert [cli("plan", "--example", "--output", path).status for _ in range(2)] == [0, 0]
    path.write_text(path.read_text("utf-8").replace("4000", "9000"), "utf-8")
    assert cli("plan", "--example", "--output", path).status == 2 and "9000" in path.read_text(
        "utf-8"
    )
    assert cli("plan", "--example", "--output", path, "--force").status == 0
