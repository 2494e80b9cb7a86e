"""The log formats of the first releases, which stay readable. Every line here is made up."""

import gzip
from datetime import timedelta

import pytest
from made_up_logs import totals
from made_up_usage import TEN, codes, found, log_line

import zcap

SERVERS = ["nginx", "apache", "haproxy", "numbered", "httpslog"]


def traffic(server, connections=120, start=TEN, first=0):
    """Two connections a second, each with three requests. One in four is resumed."""
    return [
        log_line(server, start + timedelta(seconds=n // 2), first + n, request, resumed=n % 4 == 0)
        for n in range(connections)
        for request in (1, 2, 3)
    ]


@pytest.mark.parametrize("server", SERVERS)
def test_connections_are_counted_and_not_requests(tmp_path, server):
    (workload,) = found(tmp_path, traffic(server)).workloads
    assert (workload["rate"], workload["resumption"]) == (2, 0.25)
    assert workload["bytes_per_sec"] == 6 * (2000 if server == "httpslog" else 2100)
    assert (workload["cipher"], workload["platform"]) == ("1302", "linux")
    assert workload["key_bits"] is None
    assert workload["curve"] == ("x25519" if server == "nginx" else None)
    assert workload["peak_start"] == "2025-03-04T10:00:00" + "+00:00" * (server != "httpslog")


SAVED = {
    "syslog": lambda text: "".join(f"Mar  4 10:00:00 h web[7]: {x}" for x in text.splitlines(True)),
    "tag": lambda text: "".join(f"2025-03-04T10:00:00Z h web: {x}" for x in text.splitlines(True)),
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "tabs": lambda text: text.replace(" ", "\t"),
    "padded": lambda text: text.replace("\n", "  \n\n  "),
    "unfinished": str.rstrip,
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("server", SERVERS)
@pytest.mark.parametrize("way", SAVED)
def test_a_log_as_people_save_it(tmp_path, server, way):
    text = "".join(traffic(server, 8))
    clean, saved = (found(tmp_path, content) for content in (text, SAVED[way](text)))
    assert (saved.workloads, saved.warnings) == (clean.workloads, clean.warnings)


@pytest.mark.parametrize("server", SERVERS)
def test_damaged_lines_are_reported_by_number_and_not_quoted(tmp_path, server):
    lines = traffic(server, 4)
    lines[1], lines[2] = "10.1.2.3 went away\n", "\n"
    lines[7] = lines[7].replace("TLSv1.3", "TLSv9").replace("/Mar/", "/Mrz/")
    result = found(tmp_path, lines)
    damage = [warning.message for warning in result.warnings if warning.code == "damaged"]
    assert [message.split(", ")[1].split(":")[0] for message in damage] == ["line 2", "line 8"]
    assert "10.1.2.3" not in str(result.to_dict())
    assert [(w["total_connections"], w["total_messages"]) for w in result.workloads] == [(4, 9)]


def test_the_window_slides_to_the_peak(tmp_path):
    quiet = [log_line("nginx", TEN + timedelta(seconds=10 * n), n, 1) for n in range(30)]
    burst = traffic("nginx", 20, TEN + timedelta(seconds=55), first=100)
    (workload,) = found(tmp_path, quiet + burst, window="10s").workloads
    assert (workload["rate"], workload["peak_start"]) == (2.1, "2025-03-04T10:00:55+00:00")


def test_a_very_long_log_is_kept_in_longer_steps_and_loses_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("zcap._discovery.records._MOST_LOG_SPANS", 50)
    lines = traffic("nginx", 600)
    result = found(tmp_path, lines[:1000], lines[500:])
    assert [(w["rate"], w["total_messages"]) for w in result.workloads] == [(2, 1800)]


def test_a_log_shorter_than_the_window_is_divided_by_its_own_length(tmp_path):
    assert found(tmp_path, traffic("nginx", 12)).workloads[0]["rate"] == 2


def test_a_port_that_comes_back_after_a_minute_is_a_new_connection(tmp_path):
    lines = [log_line("httpslog", TEN + timedelta(seconds=s), 1, 1) for s in (0, 50, 100, 170)]
    assert found(tmp_path, lines).workloads[0]["total_connections"] == 2


def from_a_proxy(server, held):
    """50 new connections a second for 3 minutes, whose 1,000 ports come round every 20 s."""
    moments = (TEN + timedelta(seconds=n // 50) for n in range(9000))
    return [log_line(server, moment, n % 1000, 1, held=held) for n, moment in enumerate(moments)]


def test_ports_that_are_soon_reused_are_told_by_how_few_connections_are_open(tmp_path):
    kept = [  # beside them, 30 connections send a request every 2 s
        log_line("httpslog", TEN + timedelta(seconds=second), 2000 + n, 1, held=32)
        for second in range(0, 180, 2)
        for n in range(30)
    ]
    lines = sorted(from_a_proxy("httpslog", held=32) + kept, key=lambda line: line.split()[1])
    result = found(tmp_path, lines)
    assert result.workloads[0]["rate"] == pytest.approx(50, rel=0.02)
    assert result.workloads[0]["total_connections"] == pytest.approx(9030, rel=0.02)
    assert "log_format" in codes(result)


def test_a_few_reused_ports_are_told_too(tmp_path):
    """One connection is open at a time, and every tenth has the port of one 9 s before."""
    ports = [n - 451 if n % 10 == 0 and n > 451 else n for n in range(3000)]
    moments = (TEN + timedelta(seconds=n // 50) for n in range(3000))
    lines = [log_line("httpslog", at, port, 1) for at, port in zip(moments, ports, strict=True)]
    assert totals(found(tmp_path, lines))[0] == pytest.approx(3000, rel=0.02)


def test_connections_from_before_the_log_are_no_peak_in_its_first_minute(tmp_path):
    new = [
        log_line("httpslog", TEN + timedelta(seconds=n), 5000 + n, 1, held=1001) for n in range(180)
    ]
    lines = sorted(from_a_proxy("httpslog", held=1001) + new, key=lambda line: line.split()[1])
    (workload,) = found(tmp_path, lines).workloads
    assert workload["total_connections"] == 180
    assert workload["rate"] == pytest.approx(1, rel=0.06)


def test_reused_ports_are_exact_with_numbered_requests_and_a_warning_with_no_count(tmp_path):
    exact, doubtful = (found(tmp_path, from_a_proxy(name, 1)) for name in ("numbered", "haproxy"))
    assert (exact.workloads[0]["rate"], "log_format" in codes(exact)) == (50, False)
    assert any("held 1,000 connections open" in warning.message for warning in doubtful.warnings)


def test_a_connection_is_followed_from_one_megabyte_to_the_next(tmp_path):
    lines = [log_line("haproxy", TEN, n % 10, 1) for n in range(20_000)]
    assert found(tmp_path, lines).workloads[0]["total_connections"] == 10


def test_apache_under_http_2_needs_the_client(tmp_path):
    """Apache 2.4.72 logs %k as 1 for every request of an HTTP/2 connection."""
    lines = [(log_line("apache", TEN, n, 2).rstrip(), f" ::1:{n % 4}") for n in range(12)]
    bare = [f"{line}\n" for line, _ in lines]
    with pytest.raises(zcap.InputError, match="lacks their first requests"):
        found(tmp_path, bare)
    assert totals(found(tmp_path, bare, requests_per_connection=3)) == (4, 12)
    result = found(tmp_path, [f"{line}{client}\n" for line, client in lines])
    assert result.workloads[0]["total_connections"] == 4


def test_plain_requests_failures_and_unknown_ciphers_are_listed(tmp_path):
    lines = [
        log_line("httpslog", TEN, 1, 1),
        log_line("httpslog", TEN, 2, 1, suite=("-", "-"), sent=500),
        log_line("httpslog", TEN, 3, 1, suite=("TLSv1.2", "CAMELLIA128-SHA")),
        "10.9.0.7:4000 [04/Mar/2025:10:00:00.001] www/1: SSL handshake failure\n",
    ]
    result = found(tmp_path, lines)
    assert {(e["reason"], e["connections"], e["bytes"]) for e in result.unsized} == {
        ("no encryption", 1, 500),
        ("unknown cipher CAMELLIA128-SHA", 1, 2000),
        ("failed TLS handshakes", 1, 0),
    }
    assert "damaged" not in codes(result)


def test_a_client_certificate_is_seen_even_if_it_fails(tmp_path):
    line = log_line("nginx", TEN, 1, 1).replace("NONE", "FAILED:certificate has expired")
    assert found(tmp_path, line).workloads[0]["client_auth"] is True


@pytest.mark.parametrize("server", SERVERS)
def test_overlapping_copies_count_once(tmp_path, server):
    lines = traffic(server)
    result = found(tmp_path, lines[:250], lines[100:], lines)
    assert [(w["rate"], w["total_messages"]) for w in result.workloads] == [(2, 360)]


def test_two_servers_add_up(tmp_path):
    logs = traffic("nginx"), traffic("nginx", first=5000)
    assert found(tmp_path, *logs).workloads[0]["rate"] == 4


def test_another_format_is_told_how_to_log(tmp_path):
    with pytest.raises(zcap.InputError, match="set the server's log up as") as refusal:
        found(tmp_path, "10.1.2.3|TLSv1.2 AES256-GCM-SHA384|612\n")
    assert "10.1.2.3" not in str(refusal.value)
