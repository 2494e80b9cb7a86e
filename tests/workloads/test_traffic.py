"""TLS traffic, apart from handshakes. Expected values are hand sums on IBM's MQ channel rows."""

import pytest
from places import FIXTURES
from pytest import approx

import zcap
from zcap._catalog.machines import ratings
from zcap._workloads.costs import Costs
from zcap._workloads.routing import Routing
from zcap._workloads.tls import Tls

# AES-GCM on z16 at one end: a 2K message is one record, and a 64K message five.
SMALL_US, LARGE_US = (150.22 - 107.81) / 4, (554.08 - 260.17) / 4
KB_US = (LARGE_US - 5 * SMALL_US) / 54
RECORD_US = SMALL_US - 2 * KB_US


def tls(**options):
    return zcap.plan("tls", **{"machine": "z16", "cipher": "1301", **options})


@pytest.mark.parametrize(("kb", "records"), [(1, 1), (16, 1), (17, 2), (64, 4)])
def test_traffic_costs_by_record_and_by_byte(kb, records):
    plan = tls(bytes_per_sec=1000 * kb * 1024, message_size=f"{kb}K")
    assert plan.cp.busy == approx(1000 * (records * RECORD_US + kb * KB_US) / 1e6)
    assert (plan.basis, plan.rate, plan.max_rate, plan.cp.us_per_unit) == ("scaled", 0, None, None)


def test_the_range_runs_from_the_cipher_through_icsf_to_a_quarter_more():
    cp = tls(bytes_per_sec=1000 * 16384, message_size="16K").cp
    assert cp.high == approx(1.25 * cp.busy)
    # ICSF's 16K lies a fifth of the way from its 4K row to its 64K row.
    assert cp.low == approx(1000 * (0.8 / 645_926 + 0.2 / 163_699), rel=0.05)


def test_with_no_message_size_one_is_stated_and_the_range_spans_1k_to_16k():
    plan = tls(bytes_per_sec="100MB/s")
    small, middle, large = (
        tls(bytes_per_sec="100MB/s", message_size=f"{n}K").cp for n in (1, 4, 16)
    )
    assert (plan.cp.low, plan.cp.busy, plan.cp.high) == approx((large.low, middle.busy, small.high))
    assert any("sent 4K bytes at a time" in sentence for sentence in plan.assumptions)


def test_a_payload_past_the_measured_2k_is_traffic_in_full_records():
    by_payload = tls(rate=100, payload=2048 + 10**6)
    by_traffic = tls(rate=100, bytes_per_sec="100MB/s", message_size="16K")
    assert by_payload.cp_parts == approx(by_traffic.cp_parts)
    assert list(by_payload.cp_parts) == ["handshakes", "traffic"]
    assert by_payload.cp.us_per_unit * 100 / 1e6 == approx(by_payload.cp.busy)
    records = 2**30 / 16384
    assert tls(rate=1, payload="1G").cp.us_per_unit == approx(
        records * (RECORD_US + 16 * KB_US), rel=0.01
    )


def test_a_storm_leaves_the_cost_of_payloads_and_traffic_as_it_was():
    usual = Tls.of({"rate": 100, "payload": 10**6, "bytes_per_sec": 5e7, "platform": "zos"})
    costs = Costs(ratings("z16"), "zos")
    usual = usual.settled(costs)

    def traffic_us(workload):
        demands = workload.demands(costs, Routing())
        return sum(d.rate * d.cp_us.value for d in demands if d.name == "traffic")

    assert traffic_us(usual.in_storm(5000)) == approx(traffic_us(usual))


def test_chacha20_runs_in_software():
    plan = tls(bytes_per_sec=2048 * 1000, message_size="2K", cipher="1303")
    assert plan.cp.busy == approx((334.53 - 107.81) / 4 / 1000)


def test_a_storm_repeats_handshakes_only():
    plan = tls(
        rate=100,
        resumption="90%",
        payload="1M",
        app_cpu_us=500,
        connections=90_000,
        reconnect_time="30s",
    )
    storm = next(case for case in plan.alternatives if case.name == "reconnect-storm")
    usual_rest = plan.cp_parts["traffic"] + 100 * 500 / 1e6
    assert storm.cp_busy == approx(tls(rate=100 + 3000).cp.busy + usual_rest)


def test_a_quiet_db2_server_needs_one_or_two_cps():
    assert zcap.plan(FIXTURES / "storm.toml").orders[0].with_failures.cps in (1, 2)


def test_a_hybrid_group_adds_an_assumed_encapsulation_and_its_bytes():
    plain, hybrid = (
        tls(rate=1, curve=curve, machine="z15") for curve in ("x25519", "x25519mlkem768")
    )
    assert hybrid.cp.us_per_unit - plain.cp.us_per_unit == approx(
        3e6 / 51310 + 2.2 * KB_US, rel=0.01
    )
    assert (plain.basis, hybrid.basis) == ("scaled", "assumed")
    assert "ML-KEM has no published cost" in " ".join(hybrid.assumptions)


def test_a_ziip_runs_at_full_speed_with_no_msu():
    plan = zcap.plan("tls", rate=15_000, engine="ziip", capacity="4xx")
    assert (plan.cp.busy, plan.cp.msu_used, plan.basis) == (
        approx(2.467, abs=1e-3),
        None,
        "assumed",
    )


@pytest.mark.parametrize(
    ("columns", "cells", "options"),
    [
        ("engine", "ziip", {"engine": "ziip"}),
        ("protocol,curve", "1.3,x25519mlkem768", {"protocol": "1.3", "curve": "x25519mlkem768"}),
    ],
)
def test_a_profiles_made_up_row_replaces_what_is_assumed(tmp_path, columns, cells, options):
    path = tmp_path / "mine.csv"
    header = f"operation,ops_per_sec,cpu_us,machine,platform,{columns}"
    path.write_text(f"{header}\ntls-connection,1000,400,z15,zos,{cells}\n", encoding="utf-8")
    plan = zcap.plan("tls", rate=1000, profile=path, **options)
    assert (plan.cp.busy, plan.cp.basis) == (approx(0.4), "measured")
    assert not [warning for warning in plan.warnings if warning.code.endswith("assumed")]


def test_a_site_has_cps_ziips_and_ifls_on_the_same_cards(tmp_path):
    site = tmp_path / "site.csv"
    rows = "tls,13456,zos,cp,300\ntls,13456,zos,ziip,\ntls,13456,linux,ifl,\n"
    site.write_text(f"workload,rate,platform,engine,current_msu\n{rows}", encoding="utf-8")
    plan = zcap.plan(site)
    order = plan.orders[0].today
    # Each keeps 2.21 busy, which is 4,131 PCI: past 70% of the 3-way's 5,718.
    assert (order.ifls, order.ziips, plan.cp.msu_before) == (4, 4, 300)
    assert plan.cards.accelerator.load == approx(3)
