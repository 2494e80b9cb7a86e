"""Linux's own costs. Expected values are hand sums on the rows of data/linux-on-z.csv."""

import re

import pytest
from pytest import approx

import zcap
from zcap._catalog.machines import ratings
from zcap._messages import worded
from zcap._workloads import WORKLOADS
from zcap._workloads.costs import Costs
from zcap._workloads.routing import Routing

SIGN_US = 1e6 / 540.5  # RSA 2048 on a z17
PCI = {"z14": 6590, "z15": 7467, "z16": 8237, "z17": 9116}  # LSPR, of each 4-way


def demands(name="tls", machine="z17", platform="linux", hypervisor="lpar", smt=1, **options):
    """Return a workload's demands, and how they were derived."""
    engine = "ifl" if platform == "linux" else "cp"
    costs = Costs(ratings(machine, None, engine), platform, hypervisor=hypervisor, smt=smt)
    workload = WORKLOADS[name].of({"rate": 1.0, "platform": platform, "engine": engine, **options})
    routing = Routing(frozenset()) if options.get("card_mode") == "none" else Routing()
    return workload.settled(costs).demands(costs, routing), costs.derivation


def unit_us(**options):
    return demands(**options)[0][0].cp_us.value


def said(derivation):
    warned = [worded(each).message for each in derivation.findings if each.when]
    return " ".join([*(each.text() for each in derivation.assumptions if each.when), *warned])


@pytest.mark.parametrize(
    ("machine", "key_bits", "sign_us"),
    [
        ("z17", 2048, SIGN_US),
        ("z16", 2048, SIGN_US * PCI["z17"] / PCI["z16"]),
        ("z17", 4096, SIGN_US * 17.2 / 3.1),
        ("z14", 2048, 3100),
        ("z14", 3072, 8300),
    ],
)
def test_rsa_in_software_is_openssls(machine, key_bits, sign_us):
    case = {"machine": machine, "key_bits": key_bits, "protocol": "1.3"}
    assert unit_us(card_mode="none", **case) - unit_us(**case) == approx(sign_us)


@pytest.mark.parametrize("platform", ["linux", "zos"])
def test_a_z14_does_ecdhe_in_software(platform):
    (handshakes,), derivation = demands(machine="z14", platform=platform, key_exchange="ecdhe")
    z15_us = 1.26 * 4 * 0.5532 / 13456 * 1e6 + 2 * 792.62
    assert handshakes.cp_us.value == approx(z15_us * PCI["z15"] / PCI["z14"])
    assert handshakes.cp_us.low > 0 and "sized in software" in said(derivation)
    assert (
        zcap.plan("tls", rate=100, machine="z14", platform=platform, cipher="1302").basis
        == "assumed"
    )


@pytest.mark.parametrize(
    "options",
    [
        {"protocol": "1.3", "curve": "x25519", "bytes_per_sec": 1e6, "resumption": 0.5},
        {"key_type": "ecc", "key_bits": 384, "client_auth": True, "curve": "p521"},
        {"key_mode": "secure", "fips": True},
        {"name": "mq-channel", "connections": 10, "curve": "p384"},
        {"name": "operation", "operation": "rsa-2048-crt"},
        {"name": "operation", "operation": "pin-translate"},
        {"name": "operation", "operation": "ecdsa-p384-sign", "card_mode": "none"},
        {"name": "operation", "operation": "sha-256", "bytes": 100},
    ],
)
@pytest.mark.parametrize("machine", ["z14", "z16"])
def test_nothing_speaks_of_icsf_or_rmf_and_cards_come_with_their_library(machine, options):
    found, derivation = demands(machine=machine, **options)
    text = " ".join([said(derivation), *derivation.steps, *map(str, derivation.sources)])
    assert not re.search("icsf|rmf", text, re.IGNORECASE)
    has_cards = any(kind.requests for demand in found for kind in demand.kinds)
    assert bool(re.search("use the cards only|uses the cards only|host library", text)) == has_cards


def test_zos_is_never_sent_to_the_linux_collectors():
    for options in ({"engine": "ziip", "bytes_per_sec": 1e6}, {"curve": "x25519mlkem768"}):
        derivation = demands(platform="zos", protocol="1.3", **options)[1]
        assert "zcap collect" not in said(derivation)


@pytest.mark.parametrize(("hypervisor", "ticks_us"), [("lpar", 750), ("kvm", 750), ("zvm", 1500)])
def test_without_polling_a_handshake_ends_on_the_hypervisors_tick(hypervisor, ticks_us):
    (handshakes,), _ = demands(poll_thread=False, hypervisor=hypervisor)
    assert handshakes.unloaded_us == approx(ticks_us)


def test_cpacfs_time_for_bytes_is_told_apart():
    # Section 3.2.1.1: the bare instruction enciphers long data with AES-256-GCM at about 12.5 GB/s.
    (_, traffic), _ = demands(machine="z15", smt=1.3, bytes_per_sec=1e6, message_size=16384)
    assert traffic.kinds[0].cpacf_bytes_us == approx(16384 / 12_500, rel=0.1)
    (_, in_software), _ = demands(cipher="1303", smt=1.3, bytes_per_sec=1e6)
    assert in_software.kinds[0].cpacf_bytes_us == 0


@pytest.mark.parametrize(
    ("question", "per_sec", "basis"),
    [
        ("rsa-2048-sign --device software --machine z17", 540.5, "scaled"),
        ("rsa-3072-crt --machine z17", 540.5 * 3.1 / 8.3, "assumed"),
        ("ecdsa-p256-verify --machine z17", 21816.1, "scaled"),
        ("aes-256-gcm --bytes 1M --machine z17", 13297.9, "scaled"),
        ("x25519-derive --machine z14", 1e9 / 296805 * PCI["z14"] / PCI["z15"], "assumed"),
        ("aes-128-cbc --bytes 64", 17_708_834, "assumed"),  # z/OS's bare instruction
    ],
)
def test_predict_answers_for_cpacf_and_software(cli, question, per_sec, basis):
    result = cli("predict", *question.split(), "--platform", "linux", "--format", "json").json
    (answer,) = result["predictions"]
    assert (answer["ops_per_sec"], answer["basis"]) == (approx(per_sec, rel=0.08), basis)
    assert result["platform"] == "linux" and result["interface"] != "icsf"


def test_a_linuxone_is_asked_about_under_linux():
    assert zcap.model("aes-256-gcm", machine="LinuxONE 4").to_dict()["platform"] == "linux"
