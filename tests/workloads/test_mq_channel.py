"""MQ channels. Expected values are IBM's rows, in data/mq-channels.csv."""

import pytest
from pytest import approx

import zcap
from zcap._catalog.machines import ratings
from zcap._inputs.request import build_request
from zcap._workloads.costs import Costs
from zcap._workloads.routing import Routing

ECDHE = "ECDHE_RSA_AES_256_CBC_SHA384"
PLAIN_US = {"2K": 107.81, "64K": 260.17}


def channel(**options):
    return zcap.plan("mq-channel", **{"rate": 1000, "machine": "z16", **options})


@pytest.mark.parametrize(
    ("cipher", "key_reset", "transactions_us"),
    [
        (ECDHE, "1M", (162.56, 1087.03)),
        ("TLS_RSA_WITH_AES_256_CBC_SHA256", "1M", (148.24, 723.10)),
        ("TLS_AES_128_GCM_SHA256", 0, (150.22, 554.08)),
        ("TLS_CHACHA20_POLY1305_SHA256", 0, (334.53, 4909.42)),
    ],
)
def test_the_2k_and_64k_rows(cipher, key_reset, transactions_us):
    for (size, plain_us), transaction_us in zip(PLAIN_US.items(), transactions_us, strict=True):
        both, one = (
            channel(cipher=cipher, key_reset=key_reset, message_size=size, ends=n).cp
            for n in (2, 1)
        )
        assert 2 * both.us_per_unit == approx(transaction_us - plain_us)
        assert one.us_per_unit == approx(both.us_per_unit / 2)


@pytest.mark.parametrize(
    ("cipher", "transaction_us"), [("1302", 337), ("009C", 374), ("003D", 404), ("1303", 2570)]
)
def test_the_range_holds_the_32k_rows_that_were_not_fitted(cipher, transaction_us):
    plain_us = 107.81 + (260.17 - 107.81) * 30 / 62
    cp = channel(cipher=cipher, message_size="32K", ends=2, rate=2e6).cp
    assert cp.low < transaction_us - plain_us < cp.high


def test_the_header_pushes_a_16k_message_into_a_second_record():
    under, over = (channel(message_size=size).cp.us_per_unit for size in ("15K", "16K"))
    assert over - under == approx(9.8 + 0.38, abs=0.1)


def test_earlier_machines_follow_the_32k_rows():
    z14, z15, z16 = (channel(cipher="003D", machine=f"z{n}").cp.busy for n in (14, 15, 16))
    assert (z15 / z16, z14 / z15) == approx((407 / 404, 468 / 408))


def test_it_defaults_to_tls_13_and_gives_plain_demands():
    given = {"workload": "mq-channel", "rate": 64.0, "machine": "z16"}
    request = build_request(given)
    assert (request.workload.protocol, request.workload.cipher) == ("1.3", "TLS_AES_256_GCM_SHA384")
    given |= {"cipher": "TLS_RSA_WITH_AES_256_CBC_SHA256", "key_reset": 2**16}
    messages, resets = build_request(given).workload.demands(
        Costs(ratings("z16"), "zos"), Routing()
    )
    assert (messages.rate, messages.share_us) == (64, {})
    assert (resets.rate, resets.cp_us.value, list(resets.share_us)) == (
        approx(64 * (2048 + 476) / 2**16),
        approx(215),
        ["accelerator"],
    )


def test_key_resets_that_are_much_of_the_cost_are_pointed_out():
    plan = channel(cipher=ECDHE, key_reset="1M", message_size="64K")
    # Of 206.7 us, resets are 3,900 x 66,012 / 1M / 2 = 122.8.
    assert "take 59% of the CP time; raise SSLRKEYC" in plan.warnings[0].message
    assert not channel(cipher=ECDHE, key_reset="100M", message_size="64K").warnings


@pytest.mark.parametrize(
    "options",
    [
        {"workload": "mq-channel", "rate": 1000},
        {"workload": "tls", "bytes_per_sec": "100MB/s"},
        {"workload": "tls", "rate": 9000, "resumption": 1},
        {"workload": "tls", "bytes_per_sec": "100MB/s", "rate": 0, "connections": 40_000},
    ],
)
def test_a_secure_key_needs_its_card_even_with_no_handshakes(options):
    clear, secure = (zcap.plan(**options, key_mode=mode) for mode in ("clear", "secure"))
    assert (clear.cards.coprocessor.total, secure.cards.coprocessor.total) == (0, 2)
    assert secure.cp.busy == clear.cp.busy
    assert zcap.plan(**options, key_mode="secure", fips=True).cards.ep11.total == 2
    assert not zcap.plan(**options, key_mode="secure", accelerators=2).feasible
    rows = zcap.sweep(**options | {"connections": [0, 50]}, key_mode="secure")
    assert list(rows["coprocessor_total"]) == [2, 2]


def test_mq_raises_a_small_key_reset_to_32k():
    small, least = (channel(cipher=ECDHE, key_reset=size).cp.busy for size in (1000, "32K"))
    assert small == approx(least)


def test_the_restart_of_every_channel_is_the_storm(tmp_path):
    plan = channel(cipher=ECDHE, connections=6000, reconnect_time="10s", ends=2)
    storm = next(case for case in plan.alternatives if case.name == "reconnect-storm")
    assert storm.cp_busy - plan.cp_parts["messages"] == approx(600 * 3425e-6)
    site = tmp_path / "site.csv"
    site.write_text("workload,rate,connections\nmq-channel,1000,60000\n", encoding="utf-8")
    assert not next(case for case in zcap.plan(site).failures if case.case == "storm").survives


def test_a_sweep_equals_the_single_plans():
    axes = {
        "message_size": [100, 20_000, 10**6],
        "key_reset": [0, 10**4, 10**6],
        "connections": [0, 50],
    }
    for row in zcap.sweep("mq-channel", rate=1000, machine="z16", cipher=ECDHE, **axes).to_dict(
        "records"
    ):
        plan = channel(cipher=ECDHE, **{name: row[name] for name in axes})
        assert (row["cp_high"], row["basis"]) == (approx(plan.cp.high), plan.basis)
