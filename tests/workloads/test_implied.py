"""What a change brings along, for one workload."""

import pytest

import zcap
from zcap._api.context import Files
from zcap._api.planning import open_site
from zcap._catalog.figures import named_rows
from zcap._inputs.changes import changed_site
from zcap._workloads.tls_options import suite

MQ, AMS = {"workload": "mq-channel"}, {"workload": "mq-ams"}


def after(options, changes):
    site = open_site(None, {"workload": "tls", "rate": 100, **options}, Files())
    (cpc,) = changed_site(site, changes, Files())[0].cpcs
    inputs = cpc.inputs_of(cpc.jobs[0]) | cpc.inputs()
    return inputs | ({"cipher": suite(inputs["cipher"])["code"]} if "cipher" in inputs else {})


@pytest.mark.parametrize(
    ("options", "changes", "expected"),
    [
        ({"cipher": "009D"}, {"protocol": "1.3"}, {"cipher": "1302", "key_exchange": "ecdhe"}),
        ({"cipher": "C02B"}, {"protocol": "1.3"}, {"cipher": "1301", "key_type": "ecc"}),
        ({"cipher": "C02C", "key_bits": 384}, {"protocol": "1.3"}, {"key_bits": 384}),
        ({"cipher": "0039"}, {"protocol": "1.3"}, {"cipher": "1302"}),
        ({"cipher": "000A"}, {"protocol": "1.3"}, {"cipher": "1301"}),
        ({"cipher": "CCA8"}, {"protocol": "1.3"}, {"cipher": "1303"}),
        (MQ | {"protocol": "1.2", "key_reset": "1M"}, {"protocol": "1.3"}, {"key_reset": 0}),
        (MQ | {"cipher": "C030", "key_reset": "1M"}, {"cipher": "1301"}, {"key_reset": 0}),
        (MQ | {"cipher": "C030", "key_reset": "1M"}, {"key_bits": 4096}, {"key_reset": 2**20}),
        (
            {"cipher": "1301", "key_type": "ecc", "curve": "x25519mlkem768"},
            {"protocol": "1.2"},
            {"cipher": "C02B", "curve": "x25519"},
        ),
        ({"protocol": "1.3"}, {"protocol": "1.2"}, {"cipher": "C030"}),
        ({"cipher": "009C"}, {"curve": "secp256r1mlkem768"}, {"cipher": "1301"}),
        ({"cipher": "002F"}, {"key_exchange": "ecdhe"}, {"cipher": "C013"}),
        ({"cipher": "003D"}, {"key_exchange": "ecdhe"}, {"cipher": "C028"}),
        ({"protocol": "1.3"}, {"key_exchange": "dhe"}, {"cipher": "009F", "protocol": "1.2"}),
        ({"key_bits": 4096}, {"key_type": "ecc"}, {"cipher": "C02C", "key_bits": 256}),
        ({"cipher": "C02B"}, {"key_type": "rsa"}, {"cipher": "C02F", "key_bits": 2048}),
        ({"cipher": "C02C"}, {"cipher": "1302"}, {"key_type": "ecc"}),
        ({"key_bits": 4096}, {"cipher": "C02C"}, {"key_type": "ecc", "key_bits": 256}),
        ({"card_mode": "accelerator"}, {"key_mode": "secure"}, {"card_mode": "auto"}),
        ({"key_mode": "clear"}, {"card_mode": "ep11"}, {"key_mode": "secure"}),
        ({"card_mode": "ep11"}, {"card_mode": "coprocessor"}, {"key_mode": "secure"}),
        ({"engine": "ziip"}, {"platform": "linux"}, {"engine": "ifl"}),
        (
            {"platform": "linux", "engine": "ifl", "poll_thread": False},
            {"platform": "zos"},
            {"engine": "cp", "poll_thread": True},
        ),
        (
            AMS | {"policy": "confidentiality", "key_reuse": 100, "recipients": 3},
            {"policy": "privacy"},
            {"key_reuse": 0, "recipients": 3},
        ),
        (AMS | {"recipients": 3}, {"policy": "integrity"}, {"recipients": 1}),
        (
            {"workload": "operation", "operation": "aes-256-gcm", "bytes": "4K"},
            {"bytes_per_sec": "1MB/s"},
            {"rate": None, "bytes_per_sec": 1e6},
        ),
        ({"machine": "8561-612"}, {"machine": "z17"}, {"capacity": "7xx", "cps": None}),
        ({"machine": "8561-612"}, {"machine": "z15"}, {"capacity": "6xx", "cps": 12}),
        ({"machine": "8561-612"}, {"cps": 14}, {"machine": "z15", "capacity": "6xx", "cps": 14}),
        ({"machine": "8561-612"}, {"capacity": "7xx"}, {"machine": "z15", "cps": None}),
        ({"capacity": "5xx", "cps": 3}, {"machine": "3932-T04"}, {"capacity": "Txx", "cps": 4}),
        (
            {"current_msu": 500, "coprocessors": 2},
            {"machine": "z17"},
            {"current_msu": 500, "coprocessors": 2},
        ),
    ],
)
def test_a_change_brings_along_what_it_implies(options, changes, expected):
    inputs = after(options, changes)
    assert {name: inputs[name] for name in expected} == expected


def test_a_change_to_something_else_keeps_every_suite():
    codes = list(named_rows("ciphers.csv"))
    assert [after({"cipher": code}, {"fips": True})["cipher"] for code in codes] == codes


def test_under_tls_13_keeps_the_ecc_key_that_the_cipher_implied():
    (later,) = (
        each
        for each in zcap.plan("tls", rate=15_000, cipher="C02C").alternatives
        if each.name == "tls-1.3"
    )
    # ECDSA signs on CPACF, whereas an RSA key would need cards.
    assert sum(later.cards_total.values()) == 0
