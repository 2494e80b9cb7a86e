"""Logs as servers write them and as sites keep them. Every line here is made up."""

import json
from datetime import datetime, timedelta

import pytest
from made_up_logs import line, totals
from made_up_usage import TEN, codes, found, log_line
from places import FIXTURES

import zcap

ADVISED = ["nginx", "haproxy", "apache"]
KINDS = [*ADVISED, "httpslog", "httplog", "nginx-json", "traefik"]


def case(name, window="10s", **options):
    return zcap.discover(FIXTURES / "logs" / f"{name}.log", window=window, **options)


def peak(result):
    return tuple(sum(w[key] for w in result.workloads) for key in ("rate", "bytes_per_sec"))


def traffic(kind, connections=40, start=TEN):
    """Two connections a second, each with three requests of 2,100 bytes."""
    return [
        line(kind, start + timedelta(seconds=n // 2), n, request, resumed=n % 4 == 0)
        for n in range(connections)
        for request in (1, 2, 3)
    ]


@pytest.mark.parametrize(
    ("name", "rate", "bytes_per_sec"),
    [
        ("apache-message-repeated", 20, 100_000),
        ("nginx-cri-prefix", 3, 12_000),
        ("traefik-json", 2, 4_000),
        ("haproxy-httplog", 2, 6_000),
    ],
)
def test_a_kept_log(name, rate, bytes_per_sec):
    result = case(name)
    assert peak(result) == (rate, bytes_per_sec)
    assert "damaged" not in codes(result)


@pytest.mark.parametrize(
    ("name", "connections"),
    [("haproxy-mode-tcp", 20), ("nginx-first-request-unlogged", 20), ("haproxy-httplog-http2", 2)],
)
def test_a_log_with_no_request_1_is_no_zero(name, connections):
    assert totals(case(name, "12s"))[0] == connections


def test_five_seconds_of_log_are_not_divided_by_sixty():
    assert peak(case("nginx-five-seconds", "60s"))[0] == 20


@pytest.mark.parametrize("took_s", [0.004, 0.2, 1.5, 2.5])
@pytest.mark.parametrize("first_s", [0, 0.5])
def test_five_seconds_of_log_that_lie_in_six_whole_ones(tmp_path, first_s, took_s):
    lines = [
        f"{1741082400 + first_s + n / 20:.3f} {n + 1} 1 TLSv1.3 TLS_AES_256_GCM_SHA384 X25519 . "
        f"NONE 100 2000 {took_s:.3f}\n"
        for n in range(100)
    ]
    assert peak(found(tmp_path, lines)) == pytest.approx((20, 20 * 2100))


def test_a_short_excerpt_of_a_log_counts_once(tmp_path):
    lines = [
        f"{1741082400 + n / 10:.3f} {n + 1} 1 TLSv1.3 TLS_AES_256_GCM_SHA384 X25519 . NONE 100 "
        "2000 0.250\n"
        for n in range(1200)
    ]
    assert found(tmp_path, lines, lines[300:600]).workloads[0]["total_connections"] == 1200


def test_what_a_log_tells_is_read_and_the_rest_is_assumed():
    assert case("nginx-cri-prefix").workloads[0]["resumption"] == pytest.approx(1 / 3)
    (traefik,) = case("traefik-json").workloads
    assert traefik["source"] == "Traefik log"
    assert (traefik["protocol"], traefik["cipher"], traefik["resumption"]) == ("1.3", "1301", None)
    httplog = case("haproxy-httplog")
    assert {"cipher", "resumption"} <= set(httplog.workloads[0]["assumed"])
    assert [(e["name"], e["connections"]) for e in httplog.unsized] == [("HAProxy plain", 10)]


def test_client_certificates_that_a_log_cannot_show_are_assumed():
    assert "client_auth" in case("haproxy-client-cert").workloads[0]["assumed"]


@pytest.mark.parametrize(
    ("name", "rates", "bytes_per_sec"),
    [
        ("haproxy-unix-socket", {"1.3": 4}, 8_000),
        ("nginx-combined-tls", {"1.3": 3, "1.2": 1}, 10_000),
    ],
)
def test_a_log_that_hides_its_connections_asks(name, rates, bytes_per_sec):
    with pytest.raises(zcap.InputError, match=r"Give .*requests.per.connection"):
        case(name)
    result = case(name, requests_per_connection=1)
    assert {w["protocol"]: w["rate"] for w in result.workloads} == rates
    assert peak(result)[1] == bytes_per_sec
    assert {"rate", "bytes_per_sec"} <= set(result.workloads[0]["assumed"])
    assert peak(case(name, requests_per_connection=8)) == (0.5, bytes_per_sec)


@pytest.mark.parametrize("kind", KINDS)
def test_a_log_that_tells_its_connections_ignores_the_option(tmp_path, kind):
    result = found(tmp_path, traffic(kind), window="10s", requests_per_connection=10)
    assert peak(result) == (2, 6 * (2000 if kind.endswith("log") else 2100))


@pytest.mark.parametrize(
    "text",
    [
        'ADDRESS - - [TIME] "GET / HTTP/1.1" 200 600 "-" "agent" TLSv1.2/AES256-GCM-SHA384 0.004',
        'ADDRESS - ann [TIME] "GET /\\" HTTP/1.1" 200 600 "-" "-" "TLSv1.2" "AES256-GCM-SHA384"',
        'ADDRESS - - [TIME] TLSv1.2/AES256-GCM-SHA384 "GET / HTTP/1.1" 200 600 "-" "agent"',
        'shop:443 ADDRESS - - [TIME] "GET / HTTP/1.1" 200 600 TLSv1.2 AES256-GCM-SHA384',
        '[TIME] ADDRESS TLSv1.2 AES256-GCM-SHA384 "GET / HTTP/1.1" 600',
        '{"time_local":"TIME","ssl_protocol":"TLSv1.2","ssl_cipher":"AES256-GCM-SHA384",'
        '"body_bytes_sent":"600","request_id":"4f2a"}',
    ],
)
def test_the_usual_ways_to_add_tls_to_a_combined_log(tmp_path, text):
    text = text.replace("ADDRESS", "192.0.2.1").replace("TIME", "04/Mar/2025:11:00:00 +0100")
    (workload,) = found(tmp_path, text, requests_per_connection=1).workloads
    assert (workload["cipher"], workload["total_bytes"]) == ("009D", 600)
    assert workload["peak_start"] == "2025-03-04T10:00:00+00:00"


def test_a_combined_log_is_all_tls_unless_some_lines_name_it(tmp_path):
    bare = '192.0.2.1 - - [04/Mar/2025:10:00:00 +0000] "GET / HTTP/1.1" 304 - "-" "agent"\n'
    (workload,) = found(tmp_path, bare * 6, requests_per_connection=2).workloads
    assert (workload["total_connections"], "cipher" in workload["assumed"]) == (3, True)
    mixed = found(tmp_path, [bare, line("combined", TEN, 1, 1)], requests_per_connection=1)
    assert (totals(mixed), mixed.unsized[0]["reason"]) == ((1, 1), "no encryption")


def test_a_client_that_names_tls_in_its_agent_does_not_make_the_log_plain(tmp_path):
    bare = '192.0.2.1 - - [04/Mar/2025:10:00:00 +0000] "GET / HTTP/1.1" 200 5 "-" "agent"\n'
    lines = [bare, bare.replace("agent", "probe TLSv1.2 AES256-GCM-SHA384")]
    (workload,) = found(tmp_path, lines, requests_per_connection=1).workloads
    assert (workload["total_connections"], workload["cipher"]) == (2, None)


def docker(text):
    return json.dumps({"log": text, "stream": "stdout"}, separators=(",", ":")) + "\n"


STAMP = "2025-03-04T10:00:00.123456789Z"
WRAPPERS = {
    "syslog": "Mar  4 10:00:00 gate1 web[7]: {}".format,
    "syslog with no host": "<134>Mar  4 10:00:00 web[7]: {}".format,
    "rsyslog": "2025-03-04T10:00:00.123456+01:00 gate1 web: {}".format,
    "RFC 5424": f"<134>1 {STAMP} gate1 web 7 - - {{}}".format,
    "any tag": "[gate1] web: {}".format,
    "CRI": f"{STAMP} stdout F {{}}".format,
    "CRI in parts": lambda text: f"{STAMP} stdout P {text[:10]}\n{STAMP} stdout F {text[10:]}",
    "kubectl": f"[pod/web-5d/nginx] {STAMP} {{}}".format,
    "Compose": "web-1  | {}".format,
    "Compose in colour": f"\x1b[36mweb-1  | \x1b[0m{STAMP} {{}}".format,
    "Docker": docker,
    "Docker in parts": lambda text: docker(text[:10]) + docker(text[10:]),
    "journald": lambda text: json.dumps({"_HOSTNAME": "gate1", "MESSAGE": text[:-1]}) + "\n",
}


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize("kind", ["nginx", "httpslog", "traefik"])
def test_a_wrapped_log_reads_as_a_bare_one(tmp_path, kind, wrapper):
    result = found(tmp_path, list(map(WRAPPERS[wrapper], traffic(kind, 4))))
    assert (totals(result), "damaged" in codes(result)) == ((4, 12), False)


def test_syslogs_older_way_to_repeat(tmp_path):
    lines = [
        f"Mar  4 10:00:00 gate1 httpd[7]: {log_line('apache', TEN, 1, 1)}",
        f"Mar  4 10:00:00 gate2 httpd[7]: {log_line('apache', TEN, 1, 3)}",
        "Mar  4 10:00:01 gate1 last message repeated 9 times\n",
    ]
    assert totals(found(tmp_path, lines)) == (10, 11)


@pytest.mark.parametrize("kind", ["nginx", "httpslog"])
def test_two_servers_in_one_file_add_up_though_their_lines_are_alike(tmp_path, kind):
    lines = [f"web-{replica}  | {text}" for text in traffic(kind) for replica in (1, 2)]
    assert totals(found(tmp_path, lines)) == (80, 240)


def test_a_format_may_change_within_a_file(tmp_path):
    lines = [log_line("nginx", TEN, n, 1) for n in range(100, 105)] + traffic("haproxy", 2)
    assert totals(found(tmp_path, [*lines, *traffic("nginx", 3)])) == (10, 20)


@pytest.mark.parametrize("kind", [*KINDS, "combined"])
def test_a_stretch_that_is_shipped_twice_counts_once(tmp_path, kind):
    lines = traffic(kind)
    result = found(tmp_path, lines[:100] + lines[20:] + lines, requests_per_connection=3)
    assert totals(result) == (40, 120)
    assert any("holds 200 lines a second time" in w.message for w in result.warnings)


@pytest.mark.parametrize("kind", ["nginx", "haproxy", "nginx-json", "traefik"])
def test_a_line_that_numbers_its_request_counts_once(tmp_path, kind):
    assert totals(found(tmp_path, [text * 2 for text in traffic(kind)])) == (40, 120)


def test_a_copy_is_followed_from_one_megabyte_to_the_next(tmp_path):
    lines = [log_line("apache", TEN + timedelta(seconds=n // 2500), n, 1) for n in range(30_000)]
    assert totals(found(tmp_path, lines + lines)) == (30_000, 30_000)


def test_slow_requests_that_are_alike_are_no_copy(tmp_path):
    moments = (TEN + timedelta(seconds=n // 50 - n % 5) for n in range(1000))
    assert totals(found(tmp_path, [log_line("apache", at, 1, 1) for at in moments])) == (1000, 1000)


def test_nginxs_connections_from_before_the_log_out_of_order_and_after_a_restart(tmp_path):
    serials_and_numbers = [
        (3, 57),
        (9, 1),
        (8, 2),
        (10, 2),
        (10, 1),
        (11, 4),
        (9, 2),
        (9, 1),
        (1, 1),
    ]
    lines = [
        line("nginx", TEN + timedelta(seconds=second), *request)
        for second, request in enumerate(serials_and_numbers)
    ]
    assert totals(found(tmp_path, lines)) == (5, 9)  # 9, 10 and 11, and then 9 and 1


@pytest.mark.parametrize("kind", ["nginx", "haproxy"])
def test_a_log_with_no_new_connection_is_no_zero(tmp_path, kind):
    with pytest.raises(zcap.InputError, match="does not tell connections apart"):
        found(tmp_path, [line(kind, TEN, n, 50) for n in range(5)])


@pytest.mark.parametrize("nuls", [70_000, 3_000_000])
@pytest.mark.parametrize("before", [0, 3])
def test_nuls_are_damage_and_the_lines_are_kept(tmp_path, before, nuls):
    lines = traffic("nginx")
    result = found(tmp_path, [*lines[:before], "\0" * nuls, *lines[before:]])
    assert totals(result) == (40, 120)
    (damage,) = (w.message for w in result.warnings if w.code == "damaged")
    assert f"line {before + 1}: here are NULs" in damage


@pytest.mark.parametrize("kind", ["httpslog", "haproxy"])
@pytest.mark.parametrize("lost", [10, 30, 500])
def test_a_cut_line_keeps_its_port_time_and_bytes(tmp_path, kind, lost):
    lines = [line(kind, TEN + timedelta(seconds=n // 5), n, 1) for n in range(50)]
    for at in range(1, 50, 2):
        local = lines[at].replace("/cart", "/" * (1029 + lost - len(lines[at])))
        lines[at] = local[:1023] + "\n"
    if kind == "haproxy":  # whose own time is local
        lines = [text.replace("2025:10:", "2025:11:") for text in lines]
    (workload,) = found(tmp_path, lines, window="10s").workloads
    assert (workload["rate"], workload["cipher"]) == (5, "1302")
    assert workload["bytes_per_sec"] == (10_000 if kind == "httpslog" else 10_250)


@pytest.mark.parametrize("kind", KINDS)
def test_a_long_request_is_spread_over_its_time(tmp_path, kind):
    download = line(kind, TEN, 99, 1, sent=36 * 10**9, took_s=3600)
    result = found(tmp_path, [*traffic(kind), download])
    assert peak(result)[1] == pytest.approx(10**7, rel=1e-3)
    assert "log_format" not in codes(result)


def test_a_request_from_long_before_does_not_stretch_a_short_log(tmp_path):
    began = TEN - timedelta(seconds=3590)
    download = line("nginx", began, 99, 1, sent=36 * 10**9 - 100, took_s=3600)
    result = found(tmp_path, [*traffic("nginx"), download])
    assert peak(result) == (41 / 20, pytest.approx(10**7 + 12_600))


def test_a_huge_request_of_unknown_length_is_named():
    result = case("nginx-hour-long-request", "60s")
    (message,) = (w.message for w in result.warnings if w.code == "log_format")
    assert "line 122: one request of 36 GB adds 600 MB/s" in message


@pytest.mark.parametrize(("day", "rate"), [(25, 0.1), (26, 0.2)])
def test_the_hour_that_repeats_on_a_sunday_does_not_count_double(tmp_path, day, rate):
    """On any other day, the same times are those of a second server."""
    moments = (datetime(2026, 10, day, 2) + timedelta(seconds=n % 360 * 10) for n in range(720))
    result = found(tmp_path, [line("httpslog", at, n, 1) for n, at in enumerate(moments)])
    assert (peak(result)[0], totals(result)[0]) == (rate, 720)


@pytest.mark.parametrize(
    "fault", [{"bytes_sent": "NaN"}, {"msec": None}, {"ssl_cipher": []}, {"request_time": -1}]
)
def test_json_that_makes_no_sense_loses_only_its_line(tmp_path, fault):
    lines = traffic("nginx-json", 2)
    lines[1], lines[4] = json.dumps(json.loads(lines[1]) | fault) + "\n", lines[4][:-9] + "\n"
    result = found(tmp_path, lines)
    assert (totals(result), codes(result).count("damaged")) == ((2, 4), 2)


def test_haproxys_show_info_is_refused_by_name(tmp_path):
    with pytest.raises(zcap.InputError, match="HAProxy's `show info`"):
        found(tmp_path, "Name: HAProxy\nUptime_sec: 3600\nCumSslConns: 1800000\n")
