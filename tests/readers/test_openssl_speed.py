"""`openssl speed` output. The figures in this file are made up; the layouts are OpenSSL's."""

import os
from pathlib import Path

import pytest

import zcap
from zcap._api.profiles import load_profile
from zcap._readers.openssl import read_speed

BULK = """\
$ openssl speed -evp aes-256-gcm
Doing AES-256-GCM for 3s on 16 size blocks: 3000000 AES-256-GCM's in 3.00s
Doing AES-256-GCM for 3s on 1024 size blocks: 1500000 AES-256-GCM's in 3.00s
version: 3.0.7
The 'numbers' are in 1000s of bytes per second processed.
type             16 bytes   1024 bytes
AES-256-GCM      16000.00k   512000.00k
"""
BULK_RATES = {("aes-256-gcm", 16): 1e6, ("aes-256-gcm", 1024): 5e5}
KEYS = """\
OpenSSL 1.0.2k  26 Jan 2017
                  sign    verify    sign/s verify/s
rsa 2048 bits 0.000500s 0.000050s   2000.0  20000.0
                              sign    verify    sign/s verify/s
 256 bit ecdsa (nistp256)   0.0000s   0.0001s  40000.0  16000.0
 256 bits ecdsa (brainpoolP256r1)   0.0010s   0.0020s   1000.0    500.0
                              op      op/s
 253 bits ecdh (X25519)   0.0001s  12500.0
"""
KEY_RATES = {
    ("rsa-2048-sign", None): 2000,
    ("rsa-2048-verify", None): 20000,
    ("ecdsa-p256-sign", None): 40000,
    ("ecdsa-p256-verify", None): 16000,
    ("ecdsa-bp256-sign", None): 1000,
    ("ecdsa-bp256-verify", None): 500,
    ("x25519-derive", None): 12500,
}
KEYS_MR = """\
+F2:2:2048:2000.000000:20000.000000
+F4:3:256:40000.000000:16000.000000
+F4:16:256:1000.000000:500.000000
+F5:22:253:12500.000000:0.000080
"""
CARD = """\
Doing 2048 bits private rsa's for 10s: 19000 2048 bits private RSA's in {cpu}s
                  sign    verify    sign/s verify/s
rsa 2048 bits 0.000010s 0.000005s  {rate}
"""
CPU_TIMED = CARD.format(cpu="0.20", rate="95000.0 200000.0")
MULTI = """\
Forked child 0
Forked child 1
+DT:sha512:3:64
+DT:sha512:3:64
+R:3000:sha512:3.000000
+R:6000:sha512:3.000000
Got: +H:64 from 0
Got: +F:7:sha512:64000.00 from 0
Got: +H:64 from 1
Got: +F:7:sha512:128000.00 from 1
"""


def rates(text):
    rows = read_speed(text, "speed.txt").rows
    assert len({(row.operation, row.bytes) for row in rows}) == len(rows)
    return {(row.operation, row.bytes): row.ops_per_sec for row in rows}


@pytest.fixture
def fit_text(tmp_path):
    def fit(text, **options):
        path = tmp_path / "speed.csv"  # the content decides, not the name
        path.write_text(text, encoding="utf-8")
        return zcap.fit(path, **options)

    return fit


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (BULK, BULK_RATES),
        (BULK[BULK.index("type") :], BULK_RATES),
        ("".join(f"> {line}\n" for line in BULK.splitlines()), BULK_RATES),
        ("+H:16:1024\n+F:25:AES-256-GCM:16000000.00:512000000.00\n", BULK_RATES),
        (KEYS, KEY_RATES),
        (KEYS_MR, KEY_RATES),
        (BULK + KEYS, BULK_RATES | KEY_RATES),
        (BULK[BULK.index("version") :] + BULK[BULK.index("Doing") : BULK.index("ver")], BULK_RATES),
        (
            "type   16 bytes  64 bytes\ndes ede3   1600.00   64.00k\naes-128 cbc 1.60k 6.40k\n",
            {
                ("tdes-cbc", 16): 100,
                ("tdes-cbc", 64): 1000,
                ("aes-128-cbc", 16): 100,
                ("aes-128-cbc", 64): 100,
            },
        ),
        # Up to 1.1.0, -mr gives the seconds for one operation.
        (
            "+F2:2:2048:0.000500:0.000050\n+F5:3:256:0.000080:12500.000000\n",
            {
                ("rsa-2048-sign", None): 2000,
                ("rsa-2048-verify", None): 20000,
                ("ecdh-p256-derive", None): 12500,
            },
        ),
    ],
)
def test_rates_and_names(text, expected):
    assert rates(text) == pytest.approx(expected)


def test_output_cut_anywhere_gives_no_wrong_figure():
    for text, expected in ((BULK, BULK_RATES), (KEYS, KEY_RATES), (KEYS_MR, KEY_RATES)):
        for end in range(len(text)):
            reading = read_speed(text[:end], "speed.txt")
            for row in reading.rows if reading else ():
                assert row.ops_per_sec == pytest.approx(expected[row.operation, row.bytes])


def test_progress_lines_stand_in_for_a_missing_table():
    cut = BULK[: BULK.index("version")]
    assert rates(cut) == BULK_RATES
    assert [notice.code for notice in read_speed(cut, "s").warnings] == ["damaged"]


@pytest.mark.parametrize("ending", ["sha512   192.00k\n", "+F:7:sha512:192000.00\n", ""])
def test_multi_is_one_total_over_its_jobs(ending):
    [row] = read_speed(MULTI + ending, "s").rows
    assert (row.operation, row.bytes, row.ops_per_sec, row.jobs) == ("sha-512", 64, 3000, 2)
    assert row.extra["timing"] == "elapsed"


def test_multi_with_a_worker_missing_is_not_summed(fit_text):
    with pytest.raises(zcap.InputError, match="cut off"):
        fit_text(MULTI[: MULTI.index("+R:6000")])


def test_deciphering_is_not_pooled_with_enciphering(fit_text):
    models = fit_text(BULK + BULK.replace("-evp", "-decrypt -evp")).models
    assert [model.operation for model in models] == ["aes-256-gcm", "aes-256-gcm-decipher"]


def test_versions_are_not_pooled(fit_text):
    models = fit_text(BULK + BULK.replace("3.0.7", "3.0.16")).to_dict()["models"]
    assert [model["host"]["library"] for model in models] == ["OpenSSL 3.0.7", "OpenSSL 3.0.16"]


def test_a_rate_without_a_time_is_left_out():
    reading = read_speed(CARD.format(cpu="0.00", rate="inf 20000.0"), "s")
    assert [row.operation for row in reading.rows] == ["rsa-2048-verify"]
    assert "-elapsed" in reading.left_out[0].reason


@pytest.mark.parametrize("options", [{}, {"device": "cex7a"}])
def test_card_rates_without_elapsed_are_warned_of_and_kept_from_plans(fit_text, tmp_path, options):
    fit = fit_text(CPU_TIMED + BULK, **options)
    warning = fit.to_dict()["warnings"][0]
    assert warning["code"] == "not_elapsed"
    assert "plans will not use them" in warning["message"]
    fit.save(tmp_path / "site.json")
    assert {row.operation for row in load_profile(tmp_path / "site.json")} == {"aes-256-gcm"}


@pytest.mark.parametrize(
    ("text", "device", "warned"),
    [
        (f"$ openssl speed -elapsed -engine ibmca rsa2048\n{KEYS}", "cex7a", False),
        (f"You have chosen to measure elapsed time instead of user CPU time.\n{KEYS}", None, False),
        (f"$ openssl speed -multi 8 rsa2048\n{KEYS}", "cex7a", False),
        (f"$ openssl speed -engine ibmca rsa2048\n{KEYS}", None, True),
        (KEYS, "cex7a", True),
        (KEYS, "software", False),
        (BULK, None, False),
    ],
)
def test_when_elapsed_is_asked_for(fit_text, text, device, warned):
    warnings = fit_text(text, device=device).to_dict()["warnings"]
    assert ("not_elapsed" in [warning["code"] for warning in warnings]) == warned


def test_each_device_takes_only_what_it_can_do(fit_text):
    text = f"{BULK}$ openssl speed -multi 8\n{KEYS}"
    data = fit_text(text, device=["CEX8A", "cpacf"], machine="z16", cards=2).to_dict()
    found = {model["operation"]: (model["device"], model["cards"]) for model in data["models"]}
    assert found["rsa-2048-crt"] == found["rsa-2048-verify"] == ("cex8a", 2)
    assert found["aes-256-gcm"] == found["ecdsa-p256-sign"] == ("cpacf", None)
    assert found["ecdsa-bp256-sign"] == (None, None)
    assert {model["machine"] for model in data["models"]} == {"z16"}


def test_another_architecture_is_not_taken_for_cpacf(fit_text):
    text = BULK.replace("The 'n", "CPUINFO: OPENSSL_ia32cap=0x1\nThe 'n")
    data = fit_text(text, device="cpacf").to_dict()
    assert data["models"][0]["device"] == "other"
    assert data["warnings"][0]["code"] == "not_ibm_z"


def test_a_table_is_not_taken_for_openssl_output():
    assert (
        read_speed("# from openssl speed\noperation bytes ops_per_sec\nx 16 1.25k\n", "s") is None
    )


@pytest.mark.skipif("ZCAP_SAMPLES" not in os.environ, reason="ZCAP_SAMPLES names no folder")
@pytest.mark.parametrize(
    ("name", "operation", "length", "rate"),
    [
        ("1.0.2g-z14-aes128cbc-enc", "aes-128-cbc", 16, 188805.18e3 / 16),
        ("1.0.2g-z14-aes128cbc-enc", "aes-128-cbc", 8192, 5023402.43e3 / 8192),
        ("s390x-3.0.0dev-chacha-truncated", "chacha20-poly1305", 16, 28831904 / 2.94),
        ("s390x-3.0.0dev-chacha-truncated", "chacha20-poly1305", 16384, 113176 / 2.99),
        ("3.0.20-qemu", "rsa-2048-sign", None, 131.3),
        ("3.0.20-qemu", "ed25519-verify", None, 1526.2),
        ("3.0.20-qemu-mr", "aes-256-gcm", 1024, 13384718.84 / 1024),
        ("3.0.20-qemu-mr", "ecdh-p256-derive", None, 248.051948),
        ("3.6.5-qemu", "rsa-2048-sign", None, 113.9),
        ("3.6.5-qemu", "rsa-2048-crt", None, 94.3),
        ("3.6.5-qemu-mr", "rsa-2048-me-public", None, 4839.43662),
        ("3.6.5-qemu-mr", "ecdsa-p256-sign", None, 306.756757),
    ],
)
def test_real_samples(name, operation, length, rate):
    path = Path(os.environ["ZCAP_SAMPLES"], "openssl", f"openssl-{name}.txt")
    assert rates(path.read_text(encoding="utf-8"))[operation, length] == pytest.approx(rate)
