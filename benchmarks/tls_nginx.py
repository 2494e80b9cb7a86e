"""Does `zcap collect tls` predict the CPU that TLS adds to a real web server?

Each round collects on this machine, plans mixes that the collector did not measure, and runs them
against nginx on loopback, with and without TLS. The client is Python's ssl module, which shares no
code with the collector. It exits 1 if the median error is over 10%, or any is over 25%; with
--light, if the top of a plan's range is under what nginx used.
"""

import argparse
import contextlib
import os
import shutil
import socket
import ssl
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median, quantiles

import pandas as pd

import zcap
from zcap._units import format_bytes
from zcap.collect._tls.timing import take_turns_on_one_cpu

MEDIAN_TARGET, EACH_TARGET = 0.10, 0.25
COLLECT = "tls --allow-emulated --curves x25519 --seconds 0.1 --repeats 1"
MIX_SECONDS = 0.4
K = 1024
KEY_BITS = {"rsa": 2048, "ecc": 256}
SUITES = {"1.2": "ECDHE-RSA-AES256-GCM-SHA384", "1.3": "TLS_AES_256_GCM_SHA384"}

NGINX_CONF = """\
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    ssl_protocols TLSv1.2 TLSv1.3;
    ssl_ciphers ECDHE-RSA-AES256-GCM-SHA384;
    ssl_ecdh_curve X25519;
    root .;
    server {{
        listen 127.0.0.1:{plain};
        listen 127.0.0.1:{rsa} ssl;
        ssl_certificate rsa.pem; ssl_certificate_key rsa.pem;
        location /sendfile/ {{ alias ./; sendfile on; }}
    }}
    server {{
        listen 127.0.0.1:{ecc} ssl;
        ssl_certificate ecc.pem; ssl_certificate_key ecc.pem;
    }}
}}
"""


@dataclass(frozen=True)
class Mix:
    protocol: str
    key_type: str
    resumed: int  # connections in each group
    group: int
    requests: int  # on each connection
    size: int  # of each response's body
    sendfile: bool = False  # plain HTTP then copies nothing, a saving that zcap does not model

    def __str__(self) -> str:
        return (
            f"TLS {self.protocol}, {self.key_type}, {self.resumed / self.group:.0%} resumed, "
            f"{self.requests} x {format_bytes(self.size)}{', sendfile' * self.sendfile}"
        )


MIXES = [
    Mix("1.3", "rsa", 1, 2, 1, K),
    Mix("1.3", "ecc", 3, 4, 1, 32 * K),
    Mix("1.2", "rsa", 4, 5, 10, 8 * K),
    Mix("1.3", "ecc", 0, 1, 100, K),
    Mix("1.3", "rsa", 1, 4, 3, 100 * K),
    Mix("1.2", "rsa", 9, 10, 1, K * K),
    Mix("1.2", "rsa", 9, 10, 1, K * K, sendfile=True),
]


@dataclass(frozen=True)
class Nginx:
    pid: int
    ports: dict[str, int]

    def cpu_s(self) -> float:
        return time.clock_gettime(~self.pid << 3 | 2)  # what clock_getcpuclockid gives on Linux


@contextlib.contextmanager
def nginx_in(folder: Path, program: str) -> Iterator[Nginx]:
    for name, key in {"rsa": "rsa:2048", "ecc": "ec -pkeyopt ec_paramgen_curve:P-256"}.items():
        line = f"req -x509 -nodes -subj /CN=zcap -newkey {key} -keyout {name}.pem -out {name}.pem"
        subprocess.run(["openssl", *line.split()], cwd=folder, check=True, capture_output=True)
    for mix in MIXES:
        (folder / str(mix.size)).write_bytes(os.urandom(mix.size))
    with contextlib.ExitStack() as stack:
        ports = {
            name: stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
            for name in ("plain", "rsa", "ecc")
        }
    (folder / "nginx.conf").write_text(NGINX_CONF.format(**ports), encoding="utf-8")
    command = [program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    with subprocess.Popen(command, cwd=folder) as process:
        try:
            while not (folder / "nginx.pid").exists():  # written once it listens
                if process.poll() is not None:
                    sys.exit("nginx did not start.")
                time.sleep(0.05)
            yield Nginx(process.pid, ports)
        finally:
            process.terminate()


def fetch(link: socket.socket, mix: Mix) -> int:
    """Make a connection's requests, and return the bytes of both directions."""
    moved, body = 0, memoryview(bytearray(mix.size))
    with link.makefile("rb", buffering=64 * K) as reader:
        for left in reversed(range(mix.requests)):
            request = f"GET {'/sendfile' * mix.sendfile}/{mix.size} HTTP/1.1\r\nHost: zcap\r\n"
            request += "\r\n" if left else "Connection: close\r\n\r\n"
            link.sendall(request.encode())
            head = list(iter(reader.readline, b"\r\n"))
            assert b" 200 " in head[0] and reader.readinto(body) == mix.size, head
            moved += len(request) + sum(map(len, head)) + 2 + mix.size
        assert not reader.read()
    return moved


def connect_group(nginx: Nginx, mix: Mix, context: ssl.SSLContext | None) -> int:
    """Make a group of connections one after another, and return the bytes of one."""
    session = None
    for place in range(mix.group):
        port = nginx.ports[mix.key_type if context else "plain"]
        link = socket.create_connection(("127.0.0.1", port))
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if context:
            resumes = place >= mix.group - mix.resumed
            link = context.wrap_socket(link, session=session if resumes else None)
            assert (link.session_reused, link.cipher()[0]) == (resumes, SUITES[mix.protocol])
        with link:
            moved = fetch(link, mix)
            session = link.session if context else None
    return moved


def measured_us(nginx: Nginx, mix: Mix, clients: int) -> tuple[float, int]:
    """Return the CPU time that TLS adds to a connection, and the bytes that one carries."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.set_ecdh_curve("X25519")  # any other first offer would cost a second ClientHello
    version = ssl.TLSVersion[f"TLSv{mix.protocol.replace('.', '_')}"]
    context.minimum_version = context.maximum_version = version
    added_s, connections, end = 0.0, 0, time.monotonic() + MIX_SECONDS
    groups = max(clients, 8)
    with ThreadPoolExecutor(clients) as pool:
        while time.monotonic() < end:
            for sign, how in ((1, context), (-1, None)):
                before = nginx.cpu_s()
                moved, *_ = pool.map(partial(connect_group, nginx, mix), [how] * groups)
                time.sleep(0.001)  # nginx is still closing the last connection
                added_s += sign * (nginx.cpu_s() - before)
            connections += groups * mix.group
    return 1e6 * added_s / connections, moved


def collect(folder: Path, mix: Mix) -> pd.DataFrame:
    line = f"{COLLECT} --ciphers {SUITES[mix.protocol]} --key-bits {KEY_BITS[mix.key_type]}"
    command = [sys.executable, "-m", "zcap.collect", *line.split(), "--output", "tls.csv"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if result.returncode:
        sys.exit(result.stderr)
    return pd.read_csv(folder / "tls.csv", dtype=str)


def predicted_us(rows: pd.DataFrame, mix: Mix, moved: int, folder: Path) -> tuple[float, float]:
    """Return a plan's figure and the top of its range, less a connection's cost without TLS."""
    # A plan refuses rows from outside IBM Z, so this private copy poses as a z17's. Planning for
    # the same machine scales nothing.
    zcap.fit(rows.assign(machine="z17", flags=None)).save(folder / "profile.json")
    plan = zcap.plan(
        "tls",
        rate=1,
        machine="z17",
        platform="linux",
        profile=folder / "profile.json",
        card_mode="none",
        cipher=SUITES[mix.protocol],
        key_type=mix.key_type,
        curve="x25519",
        resumption=mix.resumed / mix.group,
        payload=moved,
        message_size=round(moved / (2 * mix.requests)),
    )
    tcp_us = rows[rows.operation == "tls-connection"].tcp_us.astype(float).mean()
    return 1e6 * plan.cp.busy - tcp_us, 1e6 * plan.cp.high - tcp_us


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=12, help="of about 15 s (default: 12)")
    parser.add_argument(
        "--light", action="store_true", help="one client on any CPU, not eight on nginx's"
    )
    options = parser.parse_args()
    rounds = max(options.rounds, 2)
    if not options.light:
        take_turns_on_one_cpu(0)  # as the collector does; nginx inherits it
    program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program:
        sys.exit("nginx is missing; install Debian's nginx-light.")
    pairs: dict[Mix, list[tuple[float, float, float]]] = {mix: [] for mix in MIXES}
    with tempfile.TemporaryDirectory() as name, nginx_in(Path(name), program) as nginx:
        for _ in range(rounds):
            for mix in MIXES:
                rows = collect(Path(name), mix)
                found, moved = measured_us(nginx, mix, 1 if options.light else 8)
                pairs[mix].append((*predicted_us(rows, mix, moved, Path(name)), found))

    print("The rows were collected here, and relabelled as a z17's so that a plan takes them.")
    print(f"CPU that TLS adds to a connection: medians of {rounds} rounds, {ssl.OPENSSL_VERSION}")
    print(f"\n{'':46}{'Plan us':>9}{'Up to':>7}{'nginx us':>9}{'Error':>7}  Middle half")
    errors, held = [], 0
    for mix, results in pairs.items():
        low, error, high = quantiles([plan / found - 1 for plan, _, found in results], n=4)
        plan, top, found = map(median, zip(*results, strict=True))
        figures = f"{plan:9,.0f}{top:7,.0f}{found:9,.0f}{error:+7.0%}"
        print(f"{mix!s:46}{figures}  {low:+.0%} to {high:+.0%}")
        held += found <= top
        errors += [] if mix.sendfile else [abs(error)]
    print(
        f"\nWithout sendfile, the median error is {median(errors):.0%} and the worst "
        f"{max(errors):.0%}. The range holds {held} of {len(MIXES)} mixes.\n"
        f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} CPUs."
    )
    if options.light:
        return int(held < len(MIXES))
    return int(median(errors) > MEDIAN_TARGET or max(errors) > EACH_TARGET)


if __name__ == "__main__":
    sys.exit(main())
