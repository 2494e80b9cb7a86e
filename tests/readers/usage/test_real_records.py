"""Real files, in the folder that ZCAP_SAMPLES names."""

import csv
import os
from pathlib import Path

import pytest
from pytest import approx

import zcap
from zcap._readers.smf_records import ebcdic, smf_batches
from zcap._readers.source import open_source
from zcap._readers.usage.mq import channels

SAMPLES = Path(os.environ.get("ZCAP_SAMPLES", ""))
DUMP = SAMPLES / "smf" / "smf_TESTCHL_spanned_no-type70.dat"
pytestmark = pytest.mark.skipif(
    not os.environ.get("ZCAP_SAMPLES"), reason="ZCAP_SAMPLES names no folder of real reports"
)


def test_every_channel_section_matches_mqsmfcsv():
    titles = ("Msg_All_Count", "Buffers_Sent", "Buffers_Rcvd", "Bytes_Sent", "Bytes_Received")
    with open(SAMPLES / "mq" / "TESTCHL_SMF-QCST.csv", encoding="utf-8", newline="") as file:
        expected = [
            (
                row["Chl_Name"],
                row["Type"] != "SvrConn",
                bool(row["Stop (DATE)"]),
                *(int(row[title]) for title in titles),
                row["SSL_Peer_Serial"] != '="0000000000000000"',
                int(row["SSL_CipherSuite"]),
            )
            for row in csv.DictReader(file)
        ]
    with open_source(DUMP) as source:
        records = [record for batch in smf_batches(source) for _, record in batch.of_type(116, 10)]
    assert len(expected) == 23
    assert expected == [
        (ebcdic(c.name), c.kind != 7, c.stopped_at > 0, *c[3:8], any(c.peer_serial), c.cipher)
        for record in records
        for c in channels(record)
    ]


def test_the_dump_has_one_plain_channel():
    result = zcap.discover(DUMP)
    assert (result.workloads, result.unsized) == ([], [])
    totals = [result.plain_channels[0][f"total_{n}"] for n in ("connections", "messages", "bytes")]
    assert totals == [22, 4741, 1_045_176 + 695_728]


@pytest.mark.parametrize("name", ["nginx", "apache", "haproxy-custom", "haproxy-httpslog"])
def test_each_log_has_twelve_connections_of_which_half_resume(name):
    found = zcap.discover(SAMPLES / "tls-logs" / f"{name}.log").workloads
    keys = ("cipher", "total_connections", "total_messages", "resumption")
    assert sorted(tuple(w[key] for key in keys) for w in found) == [
        (cipher, 4, 8, 0.5) for cipher in ("009D", "1302", "C02F")
    ]


MACHINES = {
    "d-m-core_8561-776": {"name": "T78", "machine": "8561-776"},
    "d-m-core_8562-Z06": {"name": "T256", "machine": "8562-Z06"},
    "d-m-cpu_8562-P05": {"name": "RP55A", "machine": "8562-P05"},
    "rmf-cpu_2827-732": {"machine": "2827-732", "current_msu": approx(3665 * 1.81 / 32, 1e-3)},
    "rmf-cpu_2964-703_manual": {"machine": "2964-703", "current_msu": approx(571 * 0.0569 / 3)},
    "rmf-cpu_smt-ziip": {"name": "CB8B", "machine": None, "current_msu": None},
    "lszcrypt-V_cex5": {"accelerators": 0, "coprocessors": 1, "ep11_cards": 0},
    "lszcrypt-V_cex8": {"accelerators": 0, "coprocessors": 1, "ep11_cards": 1},
}


@pytest.mark.parametrize("name", MACHINES)
def test_machines(name):
    (machine,) = zcap.discover(SAMPLES / "machine" / f"{name}.txt").machines
    assert {key: machine[key] for key in MACHINES[name]} == MACHINES[name]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("z13-400-kvm-on-zvm", ("2964-400", 2, "kvm")),
        ("z13-703-lpar", ("2964-703", 8, "lpar")),
    ],
)
def test_sysinfo(name, expected):
    (machine,) = zcap.discover(SAMPLES / "sysinfo" / f"sysinfo-{name}.txt").machines
    assert (machine["machine"], machine["cps"], machine["hypervisor"]) == expected


def test_every_site_from_real_files_plans(tmp_path):
    paths = [
        *SAMPLES.glob("machine/*"),
        *SAMPLES.glob("sysinfo/*"),
        *SAMPLES.glob("tls-logs/*.log"),
        DUMP,
    ]
    paths += [path for path in SAMPLES.glob("rmf/*") if "icsf" not in path.name]
    for given in [*paths, paths]:
        result = zcap.discover(given)
        result.save(tmp_path / "site.toml")
        planned = zcap.plan(tmp_path / "site.toml").to_dict()
        assert len(planned["orders"]) == len(result.machines), given
