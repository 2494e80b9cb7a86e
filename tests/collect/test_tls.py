"""`collect tls` with real OpenSSL: on this machine, then on s390x with a double of the driver."""

import csv
import os
import platform
import signal
import subprocess
import sys
import time
from dataclasses import replace

import pytest
from collect.emulation import NEEDS_LIBICA4, TREES, System, write_files

from zcap.collect._cli import main
from zcap.collect._tls.cases import parse_suite
from zcap.collect._tls.openssl import OpenSsl

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="needs Linux"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]

QUICK = "tls --allow-emulated --seconds 0.01 --repeats 1"
CONNECTIONS = f"{QUICK} --operations connection"

# Making a key of 1,024 bits is quick even under qemu, but OpenSSL must be told to accept it.
CONFIGURATION = """\
config_diagnostics = 1
openssl_conf = top
[top]
ssl_conf = ssl_section
{top}
[ssl_section]
system_default = policy
[policy]
CipherString = DEFAULT@SECLEVEL={level}
{policy}
"""
IBMCA = """\
providers = provider_list
alg_section = preference
[provider_list]
default = default_section
ibmca = ibmca_section
[default_section]
activate = 1
[ibmca_section]
module = ibmca-provider.so
activate = 1
algorithms = RSA
[preference]
default_properties = ?provider=ibmca
"""


def configure(folder, top="", level=1, policy=""):
    write_files(folder, {"openssl.cnf": CONFIGURATION.format(top=top, level=level, policy=policy)})
    return {"OPENSSL_CONF": str(folder / "openssl.cnf")}


def rows_of(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def pick(rows, *columns):
    return [tuple(row[column] for column in columns) for row in rows]


@pytest.fixture
def collect(tmp_path):
    """Run a command line in this process, and return its exit status and rows."""

    def run(line):
        status = main([*line.split(), "--output", str(tmp_path / "out.csv")])
        return status, rows_of(tmp_path / "out.csv")

    return run


@pytest.fixture
def start(tmp_path):
    """Start a new Python, which unlike this one has loaded neither OpenSSL nor its settings."""

    def run(line, **variables):
        return subprocess.Popen(
            [sys.executable, "-m", "zcap.collect", *line.split(), "--output", tmp_path / "out.csv"],
            env=os.environ | variables,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    return run


@pytest.mark.skipif(platform.machine() == "s390x", reason="would start measuring")
def test_off_ibm_z_it_runs_only_when_allowed(capsys):
    assert main(["tls"]) == 2
    assert "--allow-emulated" in capsys.readouterr().err


def test_the_client_runs_its_library_at_other_addresses_than_the_server():
    code = """if True:
        from zcap.collect._processes import in_child
        from zcap.collect._tls.timing import OpenSsl, openssl_elsewhere
        def addresses(ssl):
            return {int(ssl.ffi.cast("size_t", f)) for f in (ssl.lib.SSL_read, ssl.lib.X509_new)}
        loads = OpenSsl, OpenSsl, openssl_elsewhere
        server, twin, client = (in_child(lambda: addresses(load(None)), 60) for load in loads)
        print(len(server & twin), len(server & client))
    """
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["2", "0"]


def test_rows_state_their_options_as_a_plan_spells_them(collect, capsys):
    status, rows = collect(f"{QUICK} --ciphers 9D,C02C,1302 --curves x25519 --sizes 16K")
    assert status == 0
    options = ("protocol", "key_exchange", "key_type", "key_bits", "curve", "resumption", "payload")
    assert pick(rows[:8], *options) == [
        (*server, resumption, "2048")
        for server in [
            ("1.2", "rsa", "rsa", "2048", ""),
            ("1.2", "ecdhe", "ecc", "256", "x25519"),
            ("1.3", "ecdhe", "rsa", "2048", "x25519"),
            ("1.3", "ecdhe", "ecc", "256", "x25519"),
        ]
        for resumption in ("0%", "100%")
    ]
    assert pick(rows[8:], "operation", "bytes", "cipher", "key_bits") == [
        ("tls-record", "16384", "TLS_RSA_WITH_AES_256_GCM_SHA384", ""),
        ("tls-record", "16384", "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384", ""),
        ("tls-record", "16384", "TLS_AES_256_GCM_SHA384", ""),
    ]
    for row in rows[:8]:
        assert (row["operation"], row["status"]) == ("tls-connection", "ok")
        assert float(row["cpu_us"]) > float(row["tcp_us"]) > 0
    if platform.machine() != "s390x":
        assert all("emulated" in row["flags"] for row in rows)
    assert max(map(len, capsys.readouterr().out.splitlines())) <= 80


def test_other_suites_curves_and_jobs(collect):
    line = f"{CONNECTIONS} --ciphers C027,1303 --curves secp384r1 --key-bits 2048 --jobs 2"
    assert (
        pick(collect(line)[1], "key_exchange", "curve", "jobs", "status")
        == [("ecdhe", "p384", "2", "ok")] * 4
    )


@pytest.mark.parametrize(
    ("instead", "reason"),
    [
        ({"curve": "x25519"}, "group was x25519, not p256"),
        ({"suite": "1301"}, "cipher suite was 1301, not 1302"),
        ({"suite": "C02C"}, "protocol was TLSv1.2, not TLSv1.3"),
    ],
)
def test_a_connection_that_is_not_as_its_row_says_gives_no_figure(
    collect, monkeypatch, instead, reason
):
    changes = {key: parse_suite(name) if key == "suite" else name for key, name in instead.items()}
    real = OpenSsl.context
    monkeypatch.setattr(
        OpenSsl, "context", lambda ssl, case, *rest: real(ssl, replace(case, **changes), *rest)
    )
    status, rows = collect(f"{CONNECTIONS} --ciphers 1302 --curves p256 --key-bits 256")
    assert status == 2
    assert (
        pick(rows, "status", "reason", "cpu_us")
        == [("wrong-answer", f"a connection's {reason}", "")] * 2
    )


def test_a_server_that_does_not_resume_gives_no_resumed_figure(start, tmp_path):
    variables = configure(tmp_path, policy="NumTickets = 0")
    line = f"{CONNECTIONS} --ciphers 1302 --curves p256 --key-bits 256"
    start(line, **variables).communicate()
    assert pick(rows_of(tmp_path / "out.csv"), "status", "reason") == [
        ("ok", ""),
        ("wrong-answer", "a connection's handshake was full, not resumed"),
    ]


def test_the_systems_policy_holds(start, tmp_path):
    line = f"{CONNECTIONS} --ciphers 1302 --curves p256 --key-bits 1024,256"
    start(line, **configure(tmp_path, level=2)).communicate()
    rows = rows_of(tmp_path / "out.csv")
    assert [row["status"] for row in rows] == ["unavailable", "unavailable", "ok", "ok"]
    assert "key too small" in rows[0]["reason"]


def test_hybrid_groups_and_dhe_with_openssl_3_5(start, tmp_path):
    line = f"{CONNECTIONS} --ciphers 9F,1302 --curves x25519mlkem768,SecP256r1MLKEM768"
    if library := os.environ.get("ZCAP_LIBSSL"):
        start(f"{line} --key-bits 2048 --library {library}").communicate()
    elif trees := [
        name for name in ("libica4", "openssl35") if (TREES / name / ".complete").exists()
    ]:
        system = System(tmp_path, tree=trees[0])
        system.collect(f"{line} --key-bits 1024 --timeout 300", **configure(tmp_path))
    else:
        stop = pytest.fail if os.environ.get("ZCAP_REQUIRE_EMULATION") == "1" else pytest.skip
        stop("no OpenSSL 3.5; name one in ZCAP_LIBSSL, or run .ci/emulation")
    assert pick(rows_of(tmp_path / "out.csv"), "curve", "status") == [
        *[("", "ok")] * 2,
        *[("x25519mlkem768", "ok")] * 2,
        *[("secp256r1mlkem768", "ok")] * 2,
    ]


@pytest.mark.parametrize(
    ("library", "expected"),
    [("/nowhere/libssl.so.3", "No such file"), ("libm.so.6", "is not the libssl")],
)
def test_a_wrong_library_is_refused(capsys, library, expected):
    assert main([*QUICK.split(), "--library", library]) == 2
    assert expected in capsys.readouterr().err


def test_ctrl_c_keeps_the_repeats_so_far_and_leaves_no_process(start, tmp_path):
    process = start("tls --allow-emulated --ciphers 1302 --key-bits 256 --seconds 5 --repeats 100")
    while not (tmp_path / "out.csv").exists() and process.poll() is None:
        time.sleep(0.02)
    os.killpg(process.pid, signal.SIGINT)  # as a terminal does
    err = process.communicate()[1]
    assert process.returncode == 130
    assert "Stopped early" in err
    assert "Traceback" not in err
    first = rows_of(tmp_path / "out.csv")[0]
    assert first["status"] == "ok"
    assert float(first["timed_s"]) == pytest.approx(0.05 * int(first["repeats"]))
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)


ON_Z = "tls --seconds 0.01 --repeats 1 --timeout 300 --operations connection --key-bits 1024"


def z16_with_a_card(folder, major, driver):
    system = System(folder, major, driver)
    system.pose_as_hardware()
    system.add_card(3, "CEX8A")
    return system


def test_on_s390x_software_rsa_beside_a_card_is_called_software(driver, tmp_path):
    system = z16_with_a_card(tmp_path, 3, driver)
    line = f"{ON_Z} --ciphers 1302 --curves p256,x25519mlkem768"
    result = system.collect(line, **configure(tmp_path))
    assert pick(result.rows, "machine", "flags", "device", "card_requests", "status") == [
        *[("z16", "", "software", "0.0", "ok")] * 2,
        *[("z16", "", "", "", "unavailable")] * 2,
    ], result.err
    assert "RSA ran in software, though a card is online" in result.rows[0]["note"]
    assert "does not offer X25519MLKEM768, which came with OpenSSL 3.5" in result.rows[2]["reason"]


@pytest.mark.skipif(
    not any(TREES.glob("libica4/usr/lib/*/ossl-modules/ibmca-provider.so")),
    reason=".ci/emulation has not fetched ibmca from Debian testing",
)
def test_on_s390x_rsa_that_ibmca_offloads_names_its_card(driver, tmp_path):
    system = z16_with_a_card(tmp_path, 4, driver)
    line = f"{ON_Z} --ciphers 9D,1302 --curves x25519mlkem768"
    result = system.collect(line, **configure(tmp_path, IBMCA))
    columns = ("device", "card_numbers", "status")
    assert pick(result.rows, *columns) == [("cex8a", "3", "ok")] * 4, result.out
    # The server's private key and the client's use of the public one; nothing when resuming.
    requests = [float(row["card_requests"]) for row in result.rows]
    assert min(requests[::2]) >= 2
    assert requests[1::2] == [0, 0]


@NEEDS_LIBICA4
def test_on_s390x_the_clients_requests_do_not_pass_for_offloading(driver, tmp_path):
    """Newer OpenSSL uses cards by itself. This one refuses private keys, and takes public ones."""
    system = z16_with_a_card(tmp_path, 4, driver)
    faults = {"DOUBLE_CRT_FAULT": 22, "DOUBLE_ME_ERRNO": 22}
    full, _ = system.collect(f"{ON_Z} --ciphers 9D", **configure(tmp_path), **faults).rows
    assert float(full["card_requests"]) >= 1
    assert full["device"] == "software"
