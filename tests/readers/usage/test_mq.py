"""MQ's channel accounting, in made-up records."""

import made_up_usage as made
import pytest
from made_up_usage import accounting, channel, codes, found, summary, workloads


def test_a_channel_gives_its_messages_and_its_starts(tmp_path):
    instances = [channel("APP.SVRCONN", 900, 1_800_000, kind=7, stopped=n < 9) for n in range(10)]
    by_name = workloads(tmp_path, [accounting(instances)])
    keys = ("workload", "rate", "message_size", "connections", "protocol", "cipher", "key_reset")
    assert [by_name["APP.SVRCONN"][k] for k in keys] == [
        "mq-channel",
        10,
        2000,
        1,
        "1.2",
        "C030",
        None,
    ]
    assert {"key_reset", "key_bits"} <= set(by_name["APP.SVRCONN"]["assumed"])
    starts = by_name["APP.SVRCONN starts"]
    assert (starts["workload"], starts["rate"], starts["role"]) == ("tls", 0.01, "server")
    assert starts["bytes_per_sec"] == 0


def test_a_sender_is_the_client_and_tls_1_3_has_no_key_reset(tmp_path):
    by_name = workloads(tmp_path, [accounting([channel(cipher=0x1302, stopped=True)])])
    assert by_name["TO.BRANCH starts"]["role"] == "client"
    assert "key_reset" not in by_name["TO.BRANCH"]["assumed"]


def test_plain_and_unknown_ciphers_are_listed(tmp_path):
    sections = [channel("PLAIN", cipher=0), channel("ODD", cipher=0xABCD), channel()]
    result = found(tmp_path, [accounting(sections)])
    assert [w["name"] for w in result.workloads] == ["TO.BRANCH"]
    assert [(w["name"], w["existing"], w["cipher"]) for w in result.plain_channels] == [
        ("PLAIN", False, None)
    ]
    assert [(e["reason"], e["bytes"]) for e in result.unsized] == [("unknown cipher ABCD", 12e6)]


def test_a_damaged_record_is_left_out_whole(tmp_path):
    bad = accounting([channel(), channel().replace(made.text("QCST", 4), b"????")])
    result = found(tmp_path, [accounting([channel(messages=900)]), bad])
    assert result.workloads[0]["rate"] == 1
    assert "damaged" in codes(result)


@pytest.mark.parametrize(("seen_by_zert", "left"), [(12_500_000, None), (21_000_000, 10_000)])
def test_zert_keeps_only_what_the_channels_do_not_explain(tmp_path, seen_by_zert, left):
    initiator = summary("QM01CHIN", 1414, 1, seen_by_zert, key=(made.RSA, 4096))
    by_name = workloads(tmp_path, [initiator], [accounting([channel(stopped=True)])])
    assert by_name["TO.BRANCH"]["key_bits"] == 4096
    assert by_name["TO.BRANCH"]["bytes_per_sec"] == pytest.approx(12e6 / 900)
    rest = by_name.get("QM01CHIN:1414")
    assert (rest and (rest["rate"], round(rest["bytes_per_sec"]))) == (left and (0, left))


@pytest.mark.parametrize(("kind", "client_auth"), [(7, True), (3, True), (1, None)])
def test_a_peers_certificate_is_a_clients_only_on_an_inbound_channel(tmp_path, kind, client_auth):
    result = found(tmp_path, [accounting([channel(kind=kind, stopped=True, peer_serial=9)])])
    assert [workload["client_auth"] for workload in result.workloads] == [client_auth] * 2


@pytest.mark.parametrize(("kind", "expected"), [(7, (20, 400)), (3, (10, 800))])
def test_a_client_channel_counts_its_buffers(tmp_path, kind, expected):
    section = channel(messages=9000, volume=7_200_000, kind=kind, buffers=(9000, 9000))
    (workload,) = found(tmp_path, [accounting([section])]).workloads
    assert (workload["rate"], workload["message_size"]) == expected


def test_a_nights_large_messages_are_not_lost_in_the_mean_size(tmp_path):
    night = made.TEN.replace(hour=2)
    records = [accounting([channel(messages=900, volume=9 * 10**8)], night)]
    records += [
        accounting([channel(messages=900_000, volume=9 * 10**7)], night.replace(hour=h))
        for h in range(8, 18)
    ]
    (workload,) = found(tmp_path, records).workloads
    assert (workload["rate"], workload["bytes_per_sec"]) == (1000, 1e6)
    assert "message_size" in workload["assumed"]
