"""The exported cost of each unit of work, against the plan that its options give."""

import csv
import io
import math
import random

import pytest
from places import EXAMPLES

import zcap


def time_us(row, length, end=""):
    records = math.ceil((length + row["header_bytes"]) / 16384)
    per_byte_us = row[f"ns_per_byte{end}"] / 1000
    return row[f"cp_us{end}"] + records * row[f"record_us{end}"] + length * per_byte_us


def plan_of(row, length, **more):
    """Plan a thousand of the row's units a second."""
    flags = (flag.partition(" ") for flag in f" {row['options']}".split(" --")[1:])
    options = {name.replace("-", "_"): value or True for name, _, value in flags}
    options |= {"message_size": length} if length else {}
    amounts = {
        "send": {"bytes_per_sec": 1000 * length},
        "megabyte": {"bytes_per_sec": 1e9},
        "key reset": {"rate": 1000, "message_size": 2**20 - 476},
    }
    return zcap.plan(
        **options, **amounts.get(row["unit"], {"rate": 1000}), machine=row["machine"], **more
    )


@pytest.fixture(scope="module")
def rows():
    return zcap.export().workloads


def test_each_unit_costs_what_its_plan_does(rows):
    chance = random.Random(1)
    for name in dict.fromkeys(row["name"] for row in rows):
        row = chance.choice([row for row in rows if row["name"] == name])
        length = chance.randint(row["min_bytes"], row["max_bytes"])
        plan = plan_of(row, length)
        if row["unit"] == "key reset":
            assert time_us(row, 0) == pytest.approx(1000 * plan.cp_parts["key_resets"])
        else:
            assert time_us(row, length) == pytest.approx(1000 * plan.cp.busy, rel=0.0011), row
            ends = [time_us(row, length, end) / 1000 for end in ("_low", "_high")]
            assert ends == pytest.approx([plan.cp.low, plan.cp.high], rel=0.025), row
            assert row["basis"] == plan.basis, row
        coprocessors = row["coprocessor_us"] / 1000 + row["coprocessor_standing_load"]
        assert [row["accelerator_us"] / 1000, coprocessors] == pytest.approx(
            [plan.cards.accelerator.load, plan.cards.coprocessor.load]
        )


def test_every_length_has_one_row_and_every_row_fits(rows):
    bands = {}
    for row in rows:
        bands.setdefault((row["name"], row["machine"]), []).append(row)
    for own in bands.values():
        starts, ends = ([row[f"{end}_bytes"] for row in own] for end in ("min", "max"))
        assert starts == ends == [0] or [*starts, 100 * 2**20 + 1] == [1, *(n + 1 for n in ends)]
    assert len({machine for _, machine in bands}) == 8
    assert max(row["worst_error"] for row in rows) <= 0.001


def test_ibms_run_and_ratings_are_in_the_csv_tables(cli):
    def table(name):
        return csv.DictReader(io.StringIO(cli("export", "--table", name, "--format", "csv").out))

    name = "TLS 1.2 RSA exchange connection, RSA 2048"
    (row,) = (row for row in table("workloads") if (row["name"], row["machine"]) == (name, "z15"))
    # By hand from IBM's row: 4 CPs at 55.32% and one full card carry 13,456 a second.
    assert float(row["cp_us"]) == pytest.approx(4 * 0.5532 / 13_456 * 1e6)
    assert float(row["accelerator_us"]) == pytest.approx(1e6 / 13_456)
    assert row["basis"] == "measured"
    models = {row["model"]: (row["pci"], row["msu"]) for row in table("capacity")}
    assert (len(models), models["3906-401"]) == (1839, ("256", "32"))


def test_an_unknown_table_is_refused(cli):
    run = cli("export", "--table", "workload")
    assert (run.status, run.out) == (2, "")
    assert "workloads" in run.err


def test_a_profile_changes_the_rows_as_it_does_a_plan(monkeypatch):
    monkeypatch.setattr("zcap._results.unit_costs.rated_machines", lambda: ["z16"])
    for file, workload in (("own-tls.csv", "tls"), ("own-mq.csv", "mq-ams")):
        found = zcap.export(profile=EXAMPLES / file).workloads
        row = next(row for row in found if row["workload"] == workload and row["from_profile"])
        length = row["max_bytes"] // 2
        plan = plan_of(row, length, profile=EXAMPLES / file)
        assert time_us(row, length) == pytest.approx(1000 * plan.cp.busy, rel=0.0011)
