"""Known traffic through real nginx and HAProxy on loopback, with the settings that we ship."""

import contextlib
import http.client
import http.server
import os
import re
import shutil
import socket
import ssl
import subprocess
import threading
import time

import pytest
from made_up_logs import totals
from places import EXAMPLES

import zcap

NGINX, HAPROXY = (
    (EXAMPLES / "discover" / name).read_text("utf-8") for name in ("nginx.conf", "haproxy.cfg")
)
HAPROXY_TCP = re.search(r"^# (log-format .*)", HAPROXY, re.MULTILINE)[1]
VARIABLES = (
    *("time_iso8601", "connection", "connection_requests", "ssl_protocol", "ssl_cipher"),
    *("ssl_session_reused", "request", "request_time", "request_length", "bytes_sent"),
)
NGINX_JSON = (
    "log_format zcap escape=json '{" + ",".join(f'"{name}":"${name}"' for name in VARIABLES) + "}';"
    "access_log /var/log/nginx/zcap.log zcap;"
)
BODY = "x" * 3000
# For each suite: its code, and how many connections are full and how many resumed.
TRAFFIC = {
    "AES256-GCM-SHA384": ("009D", 4, 0),
    "ECDHE-RSA-AES128-GCM-SHA256": ("C02F", 2, 6),
    "TLS_AES_256_GCM_SHA384": ("1302", 3, 3),
}
CONNECTIONS, REQUESTS = 18, 3  # in all, and on each connection


def program(name):
    found = shutil.which(name, path=os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin"]))
    if not found and not os.environ.get("ZCAP_REQUIRE_SERVERS"):
        pytest.skip(f"{name} is not installed")
    assert found, f"{name} is not installed"
    return found


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    path = tmp_path_factory.mktemp("keys") / "server.pem"
    command = [program("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "1"]
    command += ["-subj", "/CN=localhost", "-keyout", "-"]
    path.write_bytes(subprocess.run(command, capture_output=True, check=True).stdout)
    return path


class Backend(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def handle(self):
        with contextlib.suppress(ConnectionResetError):  # which is how HAProxy closes
            super().handle()

    def do_GET(self):
        self.wfile.write(f"HTTP/1.1 200 OK\r\nContent-Length: {len(BODY)}\r\n\r\n{BODY}".encode())


@pytest.fixture(scope="module")
def backend():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Backend) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.server_port
        server.shutdown()


def nginx(folder, certificate, listener, backend, logging):
    scratch = "".join(
        f"{kind}_temp_path {folder}/{kind};\n"
        for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "server.conf").write_text(
        f"""daemon off; pid {folder}/pid; events {{}}
        http {{
            {scratch}{logging.replace("/var/log/nginx", str(folder))}
            server {{
                listen 127.0.0.1:{listener.getsockname()[1]} ssl http2;
                ssl_certificate {certificate}; ssl_certificate_key {certificate};
                ssl_client_certificate {certificate}; ssl_verify_client optional;
                ssl_protocols TLSv1.2 TLSv1.3;
                location /unlogged {{ access_log off; return 200 {BODY}; }}
                location / {{ return 200 {BODY}; }}
            }}
        }}""",
        "utf-8",
    )
    return [program("nginx"), "-e", "stderr", "-p", folder, "-c", folder / "server.conf"]


def haproxy(folder, certificate, listener, backend, logging):
    is_tcp = logging in (HAPROXY_TCP, "option tcplog")
    (folder / "server.conf").write_text(
        f"""global
            maxconn 50
            log stdout format raw local0
        listen shop
            mode {"tcp" if is_tcp else "http"}
            log global
            timeout client 10s
            timeout connect 10s
            timeout server 10s
            bind fd@{listener.fileno()} ssl crt {certificate} ca-file {certificate} \
                verify optional alpn {"" if is_tcp else "h2,"}http/1.1
            {logging}
            server app 127.0.0.1:{backend}\n""",
        "utf-8",
    )
    return [program("haproxy"), "-db", "-f", folder / "server.conf"]


@pytest.fixture
def logged(tmp_path, certificate, backend):
    """Send traffic through a server, and return its log once that has so many lines."""

    def run(server, logging, send, lines):
        log = tmp_path / "zcap.log"
        # The server inherits a socket that is already listening, so no other test can take it.
        with socket.create_server(("127.0.0.1", 0)) as listener, log.open("ab") as output:
            listener.setblocking(False)
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            process = subprocess.Popen(
                server(tmp_path, certificate, listener, backend, logging),
                stdout=output,
                pass_fds=[listener.fileno()],
                env={**os.environ, "NGINX": f"{listener.fileno()};"},
            )
            try:
                send(listener.getsockname()[1], certificate)
                deadline = time.monotonic() + 20
                while log.read_bytes().count(b"\n") < lines and time.monotonic() < deadline:
                    time.sleep(0.02)
            finally:
                process.terminate()
                process.wait()
        return log

    return run


def connect(port, context, session=None, first="/"):
    with socket.create_connection(("127.0.0.1", port), timeout=20) as plain:
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client = http.client.HTTPConnection("localhost")
        client.sock = context.wrap_socket(plain, server_hostname="localhost", session=session)
        with contextlib.closing(client):
            for path in [first] + ["/"] * (REQUESTS - 1):
                client.request("GET", path)
                assert client.getresponse().read().decode() == BODY
            assert client.sock.session_reused == bool(session)
            return client.sock.session


def over_http_1(port, certificate, first="/"):
    for name, (_, full, resumed) in TRAFFIC.items():
        context = ssl.create_default_context(cafile=certificate)
        if not name.startswith("TLS_"):
            context.maximum_version = ssl.TLSVersion.TLSv1_2
            context.set_ciphers(name)
        session = None
        for index in range(full + resumed):
            session = connect(port, context, session if index >= full else None, first)


def over_http_2(port, certificate):
    """Send each connection's requests at once, with a client certificate."""
    command = [program("curl"), "-q", "-sS", "--noproxy", "*", "--http2", "--parallel"]
    command += ["--cacert", certificate, "--cert", certificate]
    command += ["--resolve", f"localhost:{port}:127.0.0.1"]
    command += ["-w", "%{stderr}%{http_version} %{num_connects}\n"]
    command.append(f"https://localhost:{port}/?[1-{REQUESTS}]")
    for _ in range(CONNECTIONS):
        said = subprocess.run(command, capture_output=True, check=True, text=True).stderr
        assert sorted(re.findall(r"\S+ \d$", said, re.MULTILINE)) == ["2 0", "2 0", "2 1"]


def counted(log):
    found = zcap.discover(log)
    assert "damaged" not in [warning.code for warning in found.warnings]
    return list(totals(found))


@pytest.mark.parametrize(
    ("server", "logging"),
    [
        pytest.param(nginx, NGINX, id="nginx"),
        pytest.param(nginx, NGINX_JSON, id="nginx in JSON"),
        pytest.param(haproxy, HAPROXY, id="HAProxy"),
        pytest.param(haproxy, HAPROXY_TCP, id="HAProxy in mode tcp"),
        pytest.param(haproxy, "option httpslog", id="httpslog"),
    ],
)
def test_known_traffic_is_discovered_again(logged, tmp_path, server, logging):
    lines_each = 1 if logging == HAPROXY_TCP else REQUESTS
    found = zcap.discover(logged(server, logging, over_http_1, lines_each * CONNECTIONS))
    by_cipher = {workload["cipher"]: workload for workload in found.workloads}
    assert len(found.workloads) == len(TRAFFIC)
    for code, full, resumed in TRAFFIC.values():
        workload, connections = by_cipher[code], full + resumed
        assert workload["total_connections"] == connections
        assert workload["resumption"] == pytest.approx(resumed / connections)
        assert workload["total_messages"] == lines_each * connections
        assert len(BODY) < workload["total_bytes"] / (REQUESTS * connections) < len(BODY) + 300
        assert not workload["client_auth"]
    found.save(tmp_path / "site.toml")
    rate = sum(workload["rate"] for workload in found.workloads)
    assert zcap.plan(tmp_path / "site.toml").rate == pytest.approx(rate, rel=1e-2)


@pytest.mark.parametrize(
    ("server", "logging"), [(nginx, NGINX), (haproxy, HAPROXY)], ids=["nginx", "HAProxy"]
)
def test_http_2_with_client_certificates(logged, server, logging):
    log = logged(server, logging, over_http_2, REQUESTS * CONNECTIONS)
    assert counted(log) == [CONNECTIONS, REQUESTS * CONNECTIONS]
    assert [workload["client_auth"] for workload in zcap.discover(log).workloads] == [True]


@pytest.mark.parametrize(
    ("logging", "send", "lines_each"),
    [
        ("option httplog", over_http_1, REQUESTS),
        ("option httplog", over_http_2, REQUESTS),
        ("option tcplog", over_http_1, 1),
    ],
)
def test_haproxys_stock_formats(logged, logging, send, lines_each):
    log = logged(haproxy, logging, send, lines_each * CONNECTIONS)
    assert counted(log) == [CONNECTIONS, lines_each * CONNECTIONS]


def test_nginx_with_each_first_request_unlogged(logged):
    log = logged(nginx, NGINX, lambda *to: over_http_1(*to, "/unlogged"), 2 * CONNECTIONS)
    assert counted(log) == [CONNECTIONS, 2 * CONNECTIONS]


def test_haproxy_keeps_its_access_log_and_a_long_url_loses_nothing(logged):
    log = logged(haproxy, HAPROXY, lambda *to: over_http_1(*to, "/" * 1500), 3 * CONNECTIONS)
    assert log.read_text("utf-8").count(' "GET / HTTP/1.1" zcap ') == 2 * CONNECTIONS
    assert counted(log) == [CONNECTIONS, REQUESTS * CONNECTIONS]
