"""Plans from rows as `collect tls` writes them. The figures are made up, but for the last test."""

import sys

import pandas as pd
import pytest
from pytest import approx

import zcap
from zcap.collect._cli import main

ON_Z17 = {"machine": "z17", "platform": "linux"}


def connection(cpu_us, cipher="1302", key_bits=2048, curve="p256", resumption="0%", **columns):
    options = {"cipher": cipher, "key_bits": key_bits, "curve": curve, "resumption": resumption}
    options["key_type"] = "ecc" if key_bits < 1024 else "rsa"
    row = {"operation": "tls-connection", "ops_per_sec": 1e6 / cpu_us, "cpu_us": cpu_us}
    return row | options | ON_Z17 | {"device": "software", "tcp_us": 20} | columns


@pytest.fixture
def plan(tmp_path):
    """Plan a million connections a second, so that busy CPs are microseconds for each."""

    def make(rows, **options):
        pd.DataFrame(rows).to_csv(tmp_path / "tls.csv", index=False)
        options = {"rate": 1e6, "protocol": "1.3", **ON_Z17, **options}
        return zcap.plan("tls", profile=tmp_path / "tls.csv", **options)

    return make


def codes(result):
    return [warning.code for warning in result.warnings]


def test_any_mix_of_measured_rows_is_measured(plan):
    rows = [connection(900), connection(200, resumption="100%"), connection(150, key_bits=256)]
    result = plan(rows, card_mode="none", resumption=0.75)
    assert (result.cp.busy, result.cp.basis) == (approx(0.25 * 900 + 0.75 * 200), "measured")
    assert "profile_doubt" not in codes(result)  # though far below z/OS's RSA in software


def test_a_plan_says_when_it_offloads_what_was_measured_in_software(plan):
    rows = [connection(900), connection(150, key_bits=256)]
    result = plan(rows)
    assert (result.cp.busy, result.cp.basis) == (approx(150), "scaled")
    assert "profile_context" in codes(result)
    assert "profile_context" not in codes(plan(rows, key_type="ecc"))
    assert "profile_context" not in codes(plan([*rows, connection(160, device="cex8a")]))


@pytest.mark.parametrize(
    ("device", "basis"), [("cex8a", "measured"), ("cex8c", "scaled"), ("cex7c+cex8a", "scaled")]
)
def test_a_row_is_measured_only_for_its_own_card_mode(plan, device, basis):
    result = plan([connection(160, device=device)], card_mode="accelerator")
    assert (result.cp.busy, result.cp.basis) == (approx(160, rel=0.01), basis)


def test_a_classical_curve_is_not_scaled_from_a_hybrid_one(plan):
    classical, hybrid = (connection(150, key_bits=256, curve=c) for c in ("p256", "x25519mlkem768"))
    alone = plan([classical], key_type="ecc", curve="p384").cp
    assert plan([classical, hybrid], key_type="ecc", curve="p384").cp.busy == approx(alone.busy)
    assert alone.high > 1.15 * alone.busy  # the step from P-256 is z/OS's


def test_the_range_covers_the_spread_of_the_repeats(plan):
    result = plan([connection(100, device="cex8a", spread_pct=40, flags="floor")])
    # Light load doubles the top of the range.
    assert (result.cp.high, "floor" in codes(result)) == (approx(2 * 120), True)


def test_each_case_on_a_z14_takes_its_own_row(plan):
    rows = [connection(300, "009D", curve=None, device="cex6a"), connection(900)]
    rows = [row | {"machine": "z14"} for row in rows]
    assert plan(rows, machine="z14", protocol="1.2").cp.busy == approx(300)
    assert plan(rows, machine="z14", card_mode="none").cp.busy == approx(900)


def test_a_small_machine_is_known_by_its_type(plan):
    rows = [connection(200, device="cex8a", machine="z16", machine_type="3932")]
    here, large = (plan(rows, machine=name).cp for name in ("z16-a02", "z16"))
    assert (here.busy, here.basis, large.basis) == (approx(200), "measured", "scaled")
    assert large.busy < 190


def records(scale=1, sizes=(1024, 4096, 16384), **columns):
    """A record takes 4 us and 1 us for each K, so that one of 16K takes 20 us."""
    times_us = {size: scale * (4 + size / 1024) for size in sizes}
    row = {"operation": "tls-record", "cipher": "1302", "device": "software", "tcp_us": 5}
    return [
        row | ON_Z17 | {"bytes": size, "cpu_us": us, "ops_per_sec": 1e6 / us} | columns
        for size, us in times_us.items()
    ]


SENDS = {"rate": 0, "bytes_per_sec": 1e6 * 16384, "message_size": "16K"}


def figure(result):
    return round(result.cp.busy, 1), result.cp.basis


def test_records_are_measured_only_in_their_own_fips_mode(plan):
    usual, fips = records(fips="no"), records(2, fips="yes")
    assert figure(plan(usual + fips, **SENDS)) == (20, "measured")
    assert figure(plan(fips + usual, **SENDS, fips=True)) == (40, "measured")
    assert figure(plan(usual, **SENDS, fips=True)) == (20, "scaled")


def test_a_lone_record_of_a_later_run_does_not_hide_the_line(plan):
    rows = records(library="OpenSSL 3.0.19") + records(2, [1024], library="OpenSSL 3.5.4")
    assert figure(plan(rows, **SENDS)) == (20, "measured")


def test_the_range_of_records_covers_their_spread(plan):
    result = plan(records(spread_pct=60, flags="floor"), **SENDS)
    assert (result.cp.high, "floor" in codes(result)) == (approx(2 * 26, rel=0.01), True)


@pytest.mark.parametrize(("options", "alone_us"), [({}, 100), (SENDS, 20)])
def test_an_smt_threads_time_is_not_taken_for_a_cores(plan, options, alone_us):
    def rows(scale, **columns):
        return [connection(100 * scale, device="cex8a", **columns), *records(scale, **columns)]

    alone, both = rows(1, jobs=1, smt=2), rows(1.6, jobs=2, smt=2)
    assert figure(plan(alone + both, **options)) == (alone_us, "measured")
    result = plan(both, **options)
    assert (result.cp.low, result.cp.basis) == (approx(0.8 * alone_us, rel=0.01), "scaled")
    assert "floor" in codes(result)
    assert plan(rows(1, jobs=2, smt=1), **options).cp.basis == "measured"


def test_rows_that_disagree_for_the_same_options_are_pointed_out(plan):
    old, new, again = (connection(us, device="cex8a") for us in (300, 200, 210))
    result = plan([old, new])
    assert (result.cp.busy, "repeats_differ" in codes(result)) == (approx(200), True)
    assert "repeats_differ" not in codes(plan([new, again]))


def test_a_machine_that_the_collector_did_not_know_is_not_the_plans(plan):
    assert figure(plan([connection(160, device="cex8a", machine=None)])) == (160, "scaled")


@pytest.mark.skipif(sys.platform != "linux", reason="collects")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_the_collectors_own_file_gives_a_measured_plan(plan, tmp_path):
    line = "tls --allow-emulated --ciphers 1302 --key-bits 256 --curves p256 --sizes 4K,16K"
    assert main([*line.split(), "--seconds", "0.06", "--output", str(tmp_path / "real.csv")]) == 0
    rows = pd.read_csv(tmp_path / "real.csv").assign(machine="z17", flags=None)
    full, resumed, *_ = rows.cpu_us
    result = plan(rows, key_type="ecc", resumption=0.5).cp
    assert (result.busy, result.basis) == (approx((full + resumed) / 2), "measured")
    assert plan(rows, rate=0, bytes_per_sec="1GB/s", message_size="16K").cp.basis == "measured"
