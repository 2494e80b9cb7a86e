"""A machine is only data: answers follow the rows of `data/`, and not their order."""

import csv
import random
import shutil
import sys
from dataclasses import asdict

import pytest
from places import EXAMPLES
from pytest import approx

import zcap
from zcap import _files

PLANS = [
    {"workload": "tls", "rate": 9000, "client_auth": True},
    {"workload": "tls", "rate": 9000, "protocol": "1.3", "key_bits": 3072, "payload": "64K"},
    {"workload": "tls", "rate": 90, "card_mode": "none", "key_bits": 4096},
    {"workload": "mq-ams", "rate": 900},
    {"workload": "mq-channel", "rate": 900, "cipher": "002F", "key_reset": "1M"},
    {"workload": "dataset", "bytes_per_sec": "1GB/s"},
    {"workload": "operation", "rate": 900, "operation": "aes-256-cbc", "bytes": "4K"},
    {"workload": "operation", "rate": 900, "operation": "rsa-2048-crt", "platform": "linux"},
    {"workload": "operation", "rate": 900, "operation": "hmac-sha-256", "bytes": "4K"},
]
OTHERS = ("z15", "z15-t02", "z17", "z17-9176")


@pytest.fixture
def data(tmp_path, monkeypatch):
    """Let a test change the rows of a copy of `data/`."""

    def forget():
        for name, module in list(sys.modules.items()):
            for value in list(vars(module).values()) if name.startswith("zcap") else ():
                getattr(value, "cache_clear", lambda: None)()

    def change(name, how):
        rows = how(list(_files.data_rows(name)))
        with open(folder / name, "w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        forget()

    folder = shutil.copytree(_files.data_dir(), tmp_path / "data")
    monkeypatch.setattr(_files, "data_dir", lambda: folder)
    yield change
    forget()


def plans(*machines):
    found = (zcap.plan(**plan, machine=name) for name in machines for plan in PLANS)
    return [
        {"cp": asdict(plan.cp), "cards": asdict(plan.cards), "latency_ms": plan.latency_ms}
        for plan in found
    ]


def analysis():
    return zcap.analyze(EXAMPLES / "rmf-report.txt").modes


def other_answers(cli):
    predictions = [
        cli("predict", name, "--format", "json").out for name in ("sha-256", "rsa-2048-crt")
    ]
    return [*predictions, analysis()]


def test_shuffling_the_rows_changes_no_answer(data, cli):
    before = plans("z15", "z17"), other_answers(cli)
    data("operations.csv", lambda rows: random.Random(1).sample(rows, len(rows)))
    assert (plans("z15", "z17"), other_answers(cli)) == before


@pytest.mark.parametrize("first", [False, True])
def test_made_up_z16_rows_change_z16s_plans_and_no_others(data, first):
    def with_z16(rows):
        made_up = [
            row
            | {"machine": "z16", "device": row["device"].replace("cex7", "cex8")}
            | {"ops_per_sec": 2 * float(row["ops_per_sec"]), "source": "made up"}
            for row in rows
            if row["machine"] == "z15"
        ]
        return made_up + rows if first else rows + made_up

    others, old, modes = plans(*OTHERS), plans("z16"), analysis()
    data("operations.csv", with_z16)
    assert (plans(*OTHERS), analysis()) == (others, modes)
    new = plans("z16")
    assert new[0]["cards"]["accelerator"]["load"] == approx(
        old[0]["cards"]["accelerator"]["load"] / 2
    )
    assert new[0]["cards"]["accelerator"]["basis"] == "measured"
    assert new[6]["cp"]["busy"] < 0.7 * old[6]["cp"]["busy"]


def test_a_new_generation_is_rows_of_two_files(data):
    def like_z17(rows, **changes):
        own = [row for row in rows if row["machine"] == "z17"]
        return rows + [
            row | {"machine": "z99"} | {k: f(row) for k, f in changes.items()} for row in own
        ]

    before = [plan["cp"]["busy"] for plan in plans("z17")]
    data(
        "machines.csv",
        lambda rows: like_z17(rows, value=lambda r: r["value"].replace("9175", "9999")),
    )
    data(
        "capacity.csv",
        lambda rows: like_z17(
            rows, pci=lambda r: 2 * int(r["pci"]), model=lambda r: f"9999{r['model'][4:]}"
        ),
    )
    after = plans("9999")
    assert after[0]["cp"]["busy"] == approx(before[0] / 2)
    assert after[0]["cp"]["model"].startswith("9999-7")
