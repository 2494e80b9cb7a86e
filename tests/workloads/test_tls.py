"""TLS plans. Expected values are hand sums on the z15 paper's section 3.5.2 and the z16 ratios."""

import pytest
from pytest import approx

import zcap

FULL_US = 4 * 0.5532 / 13456 * 1e6  # 164.4
RESUMED_US = 4 * 0.9901 / 38098 * 1e6  # 104.0
SOFTWARE_US = 4 / 255 * 1e6


def tls(**options):
    return zcap.plan("tls", **{"rate": 15_000, **options})


def codes(plan):
    return [warning.code for warning in plan.warnings]


def test_headline():
    plan = tls()
    cards = plan.cards.accelerator
    assert plan.cp.busy == approx(2.47, abs=0.005)
    assert (plan.cp.required, plan.cp.model, plan.cp.msu_rated) == (4, "8561-704", 914)
    assert plan.cp.msu_used == approx(563, abs=1)
    assert plan.cp.low < plan.cp.busy < plan.cp.high
    assert cards.load == approx(1.11, abs=0.005)
    assert (cards.by_throughput, cards.by_rmf, cards.required, cards.total) == (2, 2, 2, 3)
    assert (plan.max_rate, plan.bottleneck) == (approx(4e6 / FULL_US), "cp")
    assert (plan.feasible, plan.basis, plan.warnings) == (True, "measured", [])
    assert plan.cards.coprocessor.total == 0
    assert plan.cards.coprocessor.rmf.sum_pct is None


@pytest.mark.parametrize(
    ("options", "published", "bottleneck"),
    [
        ({"resumption": "100%"}, 38098, "cp"),
        ({"card_mode": "none"}, 255, "cp"),
        ({"coprocessors": 1}, 10847, "coprocessor"),
        ({"accelerators": 1}, 13456, "accelerator"),
        ({"accelerators": 2, "client_auth": True}, 14471, "accelerator"),
        ({"machine": "z9", "accelerators": 0}, 750, "cp"),
        ({"machine": "z9", "accelerators": 1}, 3300, "accelerator"),
        ({"machine": "z9", "accelerators": 3}, 6600, "cp"),
        ({"machine": "z9", "poll_thread": False, "concurrency": 1}, 100, "concurrency"),
    ],
)
def test_published_rates_on_4_cps(options, published, bottleneck):
    plan = tls(rate=50, cps=4, **options)
    assert (plan.max_rate, plan.bottleneck) == (approx(published, rel=0.03), bottleneck)


@pytest.mark.parametrize(
    ("options", "expected_us"),
    [
        ({"key_exchange": "ecdhe"}, FULL_US * 1.26),
        ({"key_type": "ecc"}, FULL_US * 1.26),
        ({"protocol": "1.3"}, FULL_US * 1.26 * 1.16),
        ({"protocol": 1.3, "resumption": 1}, FULL_US * 1.26 * 1.16 * 0.7),
        ({"key_exchange": "dhe"}, FULL_US * 1.26 / 0.03),
        ({"resumption": "80%"}, 0.2 * FULL_US + 0.8 * RESUMED_US),
        ({"app_cpu_us": 500}, FULL_US + 500),
        ({"machine": "z16"}, FULL_US * 7467 / 8237),
        ({"capacity": "5xx"}, FULL_US * 7467 / 2858),
        (
            {"key_exchange": "ecdhe", "curve": "P-384"},
            FULL_US * 1.26 + 1e6 * (1 / 13024 + 1 / 13396 - 1 / 22122 - 1 / 23540),
        ),
        ({"key_type": "ecc", "key_bits": 521}, FULL_US * 1.26 + 1e6 * (1 / 18156 - 1 / 48660)),
    ],
)
def test_cp_time(options, expected_us):
    assert tls(**options).cp.us_per_unit == approx(expected_us, rel=1e-6)


def test_ecdhe_range_reaches_the_sum_of_the_tables():
    plan = tls(key_exchange="ecdhe")
    assert plan.cp.high >= 15_000 * (FULL_US + 1e6 / 22122 + 1e6 / 23540) / 1e6


@pytest.mark.parametrize(
    ("options", "modes"),
    [
        ({}, ["accelerator"]),
        ({"key_exchange": "ecdhe"}, ["coprocessor"]),
        ({"protocol": "1.3"}, ["coprocessor"]),
        ({"key_exchange": "ecdhe", "fips": True}, ["accelerator"]),
        ({"key_exchange": "ecdhe", "platform": "linux"}, ["accelerator"]),
        ({"key_mode": "secure"}, ["coprocessor"]),
        ({"card_mode": "ep11"}, ["ep11"]),
        ({"key_type": "ecc"}, []),
        ({"key_type": "ecc", "key_mode": "secure", "key_bits": 384}, ["coprocessor"]),
        ({"resumption": 1}, []),
        ({"coprocessors": 3}, ["coprocessor"]),
        (
            {"cipher": "C030", "client_auth": True, "accelerators": 1, "coprocessors": 4},
            ["accelerator", "coprocessor"],
        ),
    ],
)
def test_routing(options, modes):
    cards = tls(**options).to_dict()["cards"]
    assert [mode for mode in cards if cards[mode]["load"]] == modes


def test_wrong_card_mode_costs_software_rsa_and_names_the_fix():
    plan = tls(rate=100, key_exchange="ecdhe", card_mode="accelerator")
    assert plan.cp.us_per_unit == approx(SOFTWARE_US + 0.26 * FULL_US)
    assert "--card-mode coprocessor" in plan.warnings[codes(plan).index("software_rsa")].message


@pytest.mark.parametrize(
    ("options", "mode"),
    [({"accelerators": 2}, "coprocessor"), ({"fips": True, "coprocessors": 2}, "accelerator")],
)
def test_given_cards_of_the_wrong_mode_are_switched(options, mode):
    plan = tls(rate=100, key_exchange="ecdhe", **options)
    assert plan.cp.us_per_unit == approx(1.26 * FULL_US)
    assert (plan.features, [each.to_mode for each in plan.switches]) == ([], [mode] * 2)


def test_other_key_sizes_keep_the_handshakes_share_of_the_bare_rate():
    assert tls(key_bits=4096).cards.accelerator.load == approx(15_000 / (2222 * 13456 / 15232))
    middle = tls(key_bits=3072)
    bare = 15232 * (2222 / 15232) ** 0.58496  # log2(1.5)
    assert middle.cards.accelerator.load == approx(15_000 / (bare * 13456 / 15232), rel=1e-4)
    assert (middle.basis, codes(middle)) == ("scaled", [])


@pytest.mark.parametrize(
    "name",
    ["C030", "0xC0,0x30", "ecdhe-rsa-aes256-gcm-sha384", "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384"],
)
def test_a_cipher_sets_the_key_exchange(name):
    assert tls(cipher=name) == tls(key_exchange="ecdhe")


def test_alternatives_beside_the_order():
    later, storm, _ = tls(resumption="90%").alternatives
    assert (later.name, later.cards_total["accelerator"]) == ("tls-1.3", 0)
    assert later.cp_busy == approx(15_000 * FULL_US * 1.26 * 1.16 * (0.1 + 0.9 * 0.7) / 1e6)
    assert (storm.name, storm.cp_required, storm.cards_total["accelerator"]) == (
        "reconnect-storm",
        4,
        3,
    )


def test_linux_borrows_the_cp_cost_and_has_no_msu():
    plan = tls(platform="linux", capacity="4xx")
    assert (plan.cp.engine, plan.cp.required, plan.basis) == ("ifl", 4, "assumed")
    assert (plan.cp.model, plan.cp.msu_used, plan.cp.msu_rated) == (None, None, None)
    assert codes(plan) == ["linux_assumed"]
    assert "IFLs run at full speed, so --capacity has no effect." in plan.assumptions
    assert tls(platform="linux", engine="cp").cp.msu_rated == 914


def test_a_curve_means_ecdhe():
    assert tls(curve="x25519").inputs["key_exchange"] == "ecdhe"
    assert tls(curve="x25519", key_exchange="rsa").cp.busy == tls().cp.busy


def test_system_ssl_takes_no_rsa_1024_under_tls_13():
    with pytest.raises(zcap.InputError, match=r"key_bits 1024 is too short for TLS 1\.3 on z/OS"):
        tls(protocol="1.3", key_bits=1024)
    assert tls(protocol="1.3", key_bits=1024, platform="linux").inputs["key_bits"] == 1024
    assert zcap.plan("mq-channel", rate=5, key_bits=1024).inputs["protocol"] == "1.2"


def test_a_card_that_only_signs_is_spared_the_client_certificates_cost():
    shared = {"key_exchange": "ecdhe", "coprocessors": 3, "accelerators": 1}
    load = tls(client_auth=True, **shared).cards.coprocessor.load
    assert load == approx(15_000 / (12104 * 10847 / 12082))
