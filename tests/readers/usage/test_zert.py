"""zERT's records. Every record here is made up, from the published layout."""

from datetime import timedelta

import made_up_smf
import made_up_usage as made
import pytest
from made_up_usage import TEN, detail, found, summary, workloads

import zcap


def test_a_summary_gives_the_difference_of_its_counters(tmp_path):
    record = summary(connections=108_450, volume=3_690_000_000, held=40)
    (workload,) = found(tmp_path, [record]).workloads
    expected = {
        "name": "CICSA:443",
        "workload": "tls",
        "rate": 120.5,
        "bytes_per_sec": 4.1e6,
        "connections": 40,
        "protocol": "1.2",
        "cipher": "C030",
        "key_type": "rsa",
        "key_bits": 2048,
        "resumption": None,
        "role": "server",
        "lpar": "PRD1",
        "existing": True,
        "peak_start": "2025-03-04T10:00:00",
    }
    assert {key: workload[key] for key in expected} == expected
    assert workload["assumed"] == ["resumption", "curve"]


@pytest.mark.parametrize("blocked", [False, True])
def test_spanned_and_blocked_dumps_read_alike(tmp_path, blocked):
    records = [summary(client=n) for n in range(9)]
    segments = [s for n, r in enumerate(records) for s in made_up_smf.spanned(r, 150 + n * 50)]
    data = made_up_smf.blocked(segments, 5) if blocked else b"".join(segments)
    assert found(tmp_path, data).workloads[0]["rate"] == 9


def test_workloads_are_apart_by_job_port_role_protocol_cipher_and_key(tmp_path):
    changes = [
        {},
        {"job": "CICSB"},
        {"port": 444},
        {"calls": True},
        {"cipher": "1302"},
        {"cipher": "C02F"},
        {"key": (made.RSA, 4096)},
        {"client_key": made.RSA},
    ]
    records = [summary(connections=900 * n, **more) for n, more in enumerate(changes, start=1)]
    by_rate = {w["rate"]: w for w in found(tmp_path, records).workloads}
    assert len({w["name"] for w in by_rate.values()}) == len(changes)
    assert (by_rate[4]["name"], by_rate[4]["role"]) == ("CICSA:443 client", "client")
    assert (by_rate[5]["protocol"], by_rate[7]["key_bits"]) == ("1.3", 4096)
    assert (by_rate[8]["client_auth"], by_rate[1]["client_auth"]) == (True, None)


def test_an_unseen_key_is_assumed_and_an_odd_size_is_rounded_up(tmp_path):
    records = [summary("A", key=(0, 0)), summary("B", key=(made.RSA, 2047))]
    records.append(summary("C", cipher="1302", key=(0, 0)))
    by_name = workloads(tmp_path, records)
    assert [(w["key_type"], w["key_bits"]) for _, w in sorted(by_name.items())] == [
        ("rsa", None),  # the cipher gives the type
        ("rsa", 2048),
        (None, None),
    ]


def test_single_connections_count_once_whatever_they_write(tmp_path):
    long = {"lasts_s": 120, "volume": 1_200_000}
    records = [
        detail(1, event=1, protection=0),  # a slow handshake is seen late
        detail(1, event=2),
        detail(1, event=7),
        detail(1, event=3, protection=0, **long),  # and TLS may end before the connection
        detail(2, resumed=True, key=(0, 0), volume=6000),
        detail(3, resumed=True, key=(0, 0), volume=6000),
        detail(4, volume=6000),
    ]
    result = found(tmp_path, records)
    (workload,) = result.workloads
    assert workload["rate"] == pytest.approx(4 / 60)
    assert workload["bytes_per_sec"] == pytest.approx(10_000 + 18_000 / 60)
    assert (workload["resumption"], workload["key_bits"]) == (0.5, 2048)
    assert workload["peak_start"] == "2025-03-04T10:00:00"  # the record has 15:00 UTC
    assert not result.unsized


def test_the_role_of_a_single_connection(tmp_path):
    records = [detail(1, role=1, port=9443), detail(2, role=3, fips=1)]
    by_name = workloads(tmp_path, records)
    assert by_name["CICSA:9443 client"]["role"] == "client"
    assert (by_name["CICSA:443"]["client_auth"], by_name["CICSA:443"]["fips"]) == (True, True)


def test_tls_in_a_tunnel_is_sized_and_the_tunnel_listed(tmp_path):
    result = found(tmp_path, [detail(1, protection=made.TLS | made.IPSEC)])
    assert [w["total_bytes"] for w in result.workloads] == [3000]
    assert [(entry["reason"], entry["bytes"]) for entry in result.unsized] == [("IPsec", 3000)]


IMPLAUSIBLE = {
    "a counter goes down": {"connections": -1},
    "its interval is 0 or over a day": {"seconds": 0},
    "its interval is 0 or over": {"seconds": 3 * 86_400},
    "more short connections": {"patch": {164: (9999, 4)}},
    "not hexadecimal": {"cipher": "WXYZ"},
    "its TLS version is unknown": {"protocol": 0x1234},
    "contradicts": {"cipher": "C030", "protocol": 0x304},
    "its protocol is unknown": {"protection": 0xC0},
    "its event type": {"event": 9},
    "impossibly high": {"volume": 2**62},
    "counts are impossibly high": {"held": 2**32 - 1},
}


@pytest.mark.parametrize("reason", IMPLAUSIBLE)
def test_an_implausible_record_is_reported_by_offset_and_the_rest_kept(tmp_path, reason):
    records = [summary(client=1), summary(client=2, **IMPLAUSIBLE[reason]), summary(client=3)]
    result = found(tmp_path, records)
    (damage,) = (warning.message for warning in result.warnings if warning.code == "damaged")
    assert f"byte {len(records[0])}: a 119-12 record is left out" in damage
    assert reason in damage
    assert result.workloads[0]["rate"] == 2


def test_a_cipher_must_agree_with_its_codes(tmp_path):
    record = summary().replace(made.text("C030", 4), made.text("009D", 4))  # RSA, not ECDHE
    with pytest.raises(zcap.InputError, match="its cipher contradicts"):
        found(tmp_path, [record])


def test_a_file_that_fails_widely_is_refused(tmp_path):
    records = [summary(client=n, connections=-1 if n % 2 else 9) for n in range(20)]
    with pytest.raises(zcap.InputError, match=r"refused: 10 of its 20 zERT .* a counter goes down"):
        found(tmp_path, records, made.display())


def test_records_with_no_figures_are_no_damage(tmp_path):
    records = [summary(event=2, seconds=0), summary(), detail(1, event=5), summary(event=3)]
    assert "damaged" not in made.codes(found(tmp_path, records))


def test_a_dump_of_other_records_says_what_it_holds(tmp_path):
    with pytest.raises(zcap.InputError, match=r"1 of type 30\) but no 119-11, 119-12, 116-10"):
        found(tmp_path, [made_up_smf.other_record(30)])


def test_summaries_take_resumption_but_no_rate_from_single_connections(tmp_path):
    records = [summary(connections=90), summary("OTHER", connections=45)]
    records += [detail(n, TEN + timedelta(seconds=n), resumed=n < 30) for n in range(40)]
    by_name = workloads(tmp_path, records)
    assert (by_name["CICSA:443"]["rate"], by_name["CICSA:443"]["resumption"]) == (0.1, 0.75)
    assert (by_name["OTHER:443"]["rate"], by_name["OTHER:443"]["resumption"]) == (0.05, None)


def test_a_job_that_serves_and_calls_one_port_has_each_roles_resumption(tmp_path):
    records = [summary(), summary(calls=True), detail(1), detail(2, role=1, resumed=True)]
    shares = {w["role"]: w["resumption"] for w in found(tmp_path, records).workloads}
    assert shares == {"server": 0, "client": 1}


def test_within_one_host_only_the_handshake_counts(tmp_path):
    (workload,) = found(tmp_path, [detail(1, flags=0x40, volume=10**9)]).workloads
    assert (workload["total_connections"], workload["total_bytes"]) == (1, 0)
