"""`collect zcrypt` on s390x, against a double of the driver."""

import errno
import time

import pytest
from collect.emulation import write_files

QUICK = "zcrypt --allow-emulated --seconds 0.05 --repeats 1"
TWO = f"{QUICK} --operations rsa-1024-crt,rsa-1024-me-public --jobs 1"


def test_every_key_size_and_kind_gives_its_known_answer(system):
    system.add_card(0, "CEX8A")
    result = system.collect(f"{QUICK} --key-bits 1024,2048,3072,4096 --jobs 1")
    assert result.status == 0, result.err
    assert [(row["operation"], row["status"]) for row in result.rows] == [
        (f"rsa-{bits}-{kind}", "ok")
        for bits in (1024, 2048, 3072, 4096)
        for kind in ("crt", "me-public", "me-private", "mix-50")
    ]
    assert all(row["flags"] == "emulated floor" for row in result.rows)


def test_a_sweep_gives_rates_by_card_and_a_plan_takes_them_as_a_floor(system, cli):
    system.pose_as_hardware()
    system.add_card(2, "CEX8A")
    system.add_card(3, "CEX8P")
    system.add_card(4, "CEX8A", online=0)
    system.add_card(16, "CEX8A")
    result = system.collect("zcrypt --operations rsa-2048-crt --seconds 0.3 --max-jobs 8")
    assert result.status == 0, result.err
    assert "This loads cards 2, 16 (hex 02, 10) to the limit for up to 2 s" in result.err
    assert [row["jobs"] for row in result.rows] == ["1", "2", "4", "8"]
    for row in result.rows:
        assert (row["device"], row["cards"], row["card_numbers"]) == ("cex8a", "2", "2 16")
        per_card = float(row["ops_per_sec_per_card"])
        assert per_card == pytest.approx(float(row["ops_per_sec"]) / 2, rel=1e-4)
        assert float(row["raw_ops_per_sec"]) == pytest.approx(1000 * int(row["jobs"]))

    profile = system.root / "site.json"
    assert cli("fit", system.output, "--output", profile).status == 0
    options = ("--rate", 1000, "--machine", "z16", "--platform", "linux", "--profile", profile)
    workload = ("--workload", "operation", "--operation", "rsa-2048-crt")
    plan = cli("plan", *workload, *options, "--card-mode", "accelerator", "--format", "json").json
    # The rate was still rising with the jobs, so it is only a floor, and IBM's 15,232 is higher.
    assert [warning["code"] for warning in plan["warnings"]] == ["floor"]
    assert plan["cards"]["accelerator"]["load"] == pytest.approx(1000 / 15_232, rel=0.01)


def test_by_the_real_clock_a_card_is_never_rated_above_its_capacity(system):
    system.use_clock(None)
    system.add_card(0, "CEX8A")
    line = "zcrypt --allow-emulated --operations rsa-1024-crt --jobs 4 --seconds 3 --repeats 1"
    [row] = system.collect(line, DOUBLE_SERVICE_US=10_000).rows
    assert 0 < float(row["ops_per_sec"]) <= 100 + 2 * 4 / 3  # a request of each job at each edge


def test_plan_refuses_emulated_rows(system, cli):
    system.add_card(0, "CEX8A")
    system.collect(f"{QUICK} --operations rsa-2048-crt --jobs 1")
    profile = system.root / "site.json"
    assert cli("fit", system.output, "--output", profile).status == 0
    refusal = cli("plan", "--workload", "tls", "--rate", 1000, "--profile", profile)
    assert refusal.status == 2
    assert "emulation" in refusal.err


def test_cards_of_two_types_claim_neither(system):
    system.add_card(0, "CEX8A", sysfs=False)
    system.add_card(1, "CEX7C", sysfs=False)
    [row] = system.collect(f"{QUICK} --operations rsa-1024-crt --jobs 2").rows
    assert (row["device"], row["cards"], row["ops_per_sec_per_card"]) == ("cex7c+cex8a", "2", "")


@pytest.mark.parametrize(
    ("fault", "status", "reason"),
    [
        (errno.ENODEV, "error", "ENODEV (no online accelerator"),
        (errno.EINVAL, "error", "EINVAL (the card or the hypervisor rejected"),
        (errno.EIO, "error", "EIO (the driver gave up"),
        (errno.ENOMEM, "error", "ENOMEM (Cannot allocate memory)"),
        ("hang", "hung", "no answer within 30 s"),
        ("wrong", "wrong-answer", "known answer"),
        ("late-wrong", "wrong-answer", "known answer"),
        ("uncounted", "unverified", "the cards counted 0 of"),
    ],
)
def test_a_failing_request_costs_one_row(system, fault, status, reason):
    system.add_card(0, "CEX8A")
    result = system.collect(TWO, DOUBLE_CRT_FAULT=fault)
    failed, measured = result.rows
    assert (result.status, failed["status"], measured["status"]) == (0, status, "ok")
    assert reason in failed["reason"]
    assert failed["ops_per_sec"] == failed["device"] == ""


@pytest.mark.parametrize(("card", "status"), [("CEX8C", "unavailable"), ("CEX8A", "error")])
def test_only_a_cca_card_is_expected_to_refuse_a_long_exponent(system, card, status):
    system.add_card(0, card)
    write_files(system.root, {"proc/sys/crypto/fips_enabled": "1\n"})
    line = f"{QUICK} --operations rsa-4096-me-private"
    [row] = system.collect(line, DOUBLE_ME_ERRNO=errno.EINVAL).rows
    assert (row["status"], row["fips"]) == (status, "yes")
    assert "EINVAL" in row["reason"]
    assert ("so long an exponent" in row["reason"]) == (card == "CEX8C")


def test_other_traffic_is_noticed(system):
    system.add_card(0, "CEX8A")
    crowded, alone = system.collect(TWO, DOUBLE_CRT_FAULT="crowded").rows
    assert "other programs" in crowded["note"]
    assert "other programs" not in alone["note"]


@pytest.mark.parametrize(("sysfs", "status"), [(True, "ok"), (False, "unverified")])
def test_counters_beyond_32_bits_need_sysfs(system, sysfs, status):
    system.add_card(0, "CEX8A", sysfs=sysfs)
    result = system.collect(TWO, DOUBLE_COUNT=2**32 - 20)
    assert [row["status"] for row in result.rows] == [status, status]


def test_no_driver(system):
    result = system.collect(QUICK)
    assert (result.status, result.rows) == (2, [])
    assert "Cannot open /dev/z90crypt" in result.err
    assert "modprobe zcrypt" in result.err


def test_no_permission(system):
    system.add_card(0, "CEX8A")
    result = system.collect(QUICK, DOUBLE_OPEN_ERRNO=errno.EACCES)
    assert (result.status, result.rows) == (2, [])
    assert "No permission to open /dev/z90crypt; run as root" in result.err


def test_a_node_without_cards(system):
    write_files(system.root, {"dev/z90crypt": ""})
    result = system.collect(QUICK)
    assert result.status == 2
    assert "sees no Crypto Express card" in result.err


def test_no_card_that_does_rsa(system):
    system.add_card(0, "CEX8P")
    system.add_card(1, "CEX8A", online=0)
    result = system.collect(QUICK)
    assert result.status == 2
    assert "Linux sees 1 online CEX8P and 1 offline CEX8A" in result.err


def test_the_load_ends_when_the_collector_is_killed(system):
    system.add_card(0, "CEX8A")
    process = system.start(
        "zcrypt --allow-emulated --operations rsa-1024-crt --seconds 3000 --repeats 100"
    )
    state = system.root / "dev/z90crypt"

    def served():
        return int.from_bytes(state.read_bytes()[8:16], "big")

    while served() < 20 and process.poll() is None:
        time.sleep(0.05)
    process.kill()
    process.communicate(timeout=300)  # returns once the job, too, has closed the pipes
    assert served() >= 20


def restrict(system, mask):
    """Make /dev/zcap, as zcryptctl does. The double ignores the mask, and uses every card."""
    (system.root / "dev/zcap").hardlink_to(system.root / "dev/z90crypt")
    write_files(system.root, {"sys/class/zcrypt/zcap/apmask": f"0x{mask:0<64}\n"})


def test_traffic_on_a_card_that_the_node_shuts_out_is_not_counted(system):
    system.add_card(3, "CEX8A")
    system.add_card(4, "CEX8C")
    restrict(system, "1")
    # Each request counts twice, so card 3 alone shows as many as were sent.
    result = system.collect(
        f"{QUICK} --device /dev/zcap --operations rsa-1024-crt --jobs 1", DOUBLE_CRT_FAULT="crowded"
    )
    [row] = result.rows
    assert (row["device"], row["card_numbers"]) == ("cex8a", "3")
    assert "This loads card 3 to" in result.err


def test_a_node_that_admits_no_card(system):
    system.add_card(3, "CEX8A")
    restrict(system, "08")
    result = system.collect(f"{QUICK} --device /dev/zcap --operations rsa-1024-crt --jobs 1")
    assert (result.status, result.rows) == (2, [])
    assert "admits no online accelerator or coprocessor" in result.err


def test_an_earlier_file_gives_way_only_to_a_measurement(system):
    system.add_card(0, "CEX8A")
    system.output.write_text("earlier\n", encoding="utf-8")
    failed = system.collect(f"{QUICK} --operations rsa-1024-crt", DOUBLE_CRT_FAULT=errno.EIO)
    assert (failed.status, system.output.read_text(encoding="utf-8")) == (2, "earlier\n")
    assert "EIO" in failed.out
    assert "Wrote" not in failed.err

    result = system.collect(TWO, DOUBLE_CRT_FAULT=errno.EIO)
    assert [row["status"] for row in result.rows] == ["error", "ok"]
    assert "out.csv exists, and the first measured row will replace" in result.err
