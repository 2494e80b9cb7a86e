"""The published results for MQ channels and encrypted data sets."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from zcap._catalog.figures import Row
from zcap._files import data_rows
from zcap._units import format_bytes
from zcap._validation.check import Check, Role, cited, cp_us, planned
from zcap._workloads.mq_ams import MESSAGES_PER_TRANSACTION
from zcap._workloads.mq_figures import channel_rows, plain_costs_us, record_line, value_us
from zcap._workloads.tls_options import suite

_FITTED_PCT, _PREDICTED_PCT = 5.0, 10.0


def _options(row: Row) -> dict[str, Any]:
    return {"machine": row["machine"], "cipher": row["cipher"], "ends": 2}


def _name(row: Row) -> str:
    cipher = suite(row["cipher"])
    bulk = cipher["operation"].replace("-poly1305", "").rpartition("-")[2]
    return f"{row['machine']} {cipher['code']} {bulk}"


def channel_checks() -> Iterator[Check]:
    """Compare whole transactions. MQ's own part is interpolated between its 2K and 64K rows."""
    plain_us = plain_costs_us()
    for row in channel_rows("cpu_per_transaction"):
        if row["cipher"] == "none":
            continue
        size, reset = int(row["message_bytes"]), int(row["sslrkeyc_bytes"])
        line = record_line(suite(row["cipher"]))
        if row["machine"] != line.machine:
            continue  # what MQ itself costs there is not published
        added_us = cp_us("mq-channel", **_options(row), message_size=size, key_reset=reset)
        own_us = float(np.interp(size, list(plain_us), list(plain_us.values())))
        role: Role = "calibration" if size in plain_us else "independent"
        yield Check(
            f"{_name(row)} {format_bytes(size)}{', resets' * bool(reset)}",
            value_us(row),
            own_us + MESSAGES_PER_TRANSACTION * added_us,
            "us",
            role,
            _FITTED_PCT if role == "calibration" else _PREDICTED_PCT,
            cited(row),
        )


def key_reset_checks() -> Iterator[Check]:
    """Compare what resets add to a 32K transaction, which needs no figure for MQ itself."""
    rows = [row for row in channel_rows("cpu_per_transaction") if row["how_read"] != "table"]
    keys = ("source", "machine", "cipher")
    without = {tuple(map(r.get, keys)): r for r in rows if r["sslrkeyc_bytes"] == "0"}
    for row in rows:
        if row["sslrkeyc_bytes"] != "0" and suite(row["cipher"])["key_exchange"] == "ecdhe":
            options = _options(row) | {"message_size": row["message_bytes"]}
            new, old = (
                cp_us("mq-channel", **options, key_reset=n) for n in (row["sslrkeyc_bytes"], 0)
            )
            published = value_us(row) - value_us(without[tuple(map(row.get, keys))])
            name = f"{_name(row)}, {row['source'].partition(' on ')[2].split()[0]} report"
            model = MESSAGES_PER_TRANSACTION * (new - old)
            yield Check(
                name, published, model, "us", "independent", _PREDICTED_PCT, cited(row), False
            )


def start_checks() -> Iterator[Check]:
    for row in channel_rows("cpu_per_channel_start"):
        if row["how_read"] == "table":
            # One channel that restarts each second keeps a CP busy for as long as a start takes.
            plan = planned(
                "mq-channel", **_options(row), rate=1e-9, connections=1, reconnect_time=1
            )
            (storm,) = (case for case in plan.alternatives if case.name == "reconnect-storm")
            model = 1e6 * (storm.cp_busy or 0)
            yield Check(
                _name(row), value_us(row), model, "us", "calibration", _FITTED_PCT, cited(row)
            )


def dataset_checks() -> Iterator[Check]:
    for row in data_rows("dataset-encryption.csv"):
        if row["machine"] == "z14":
            size = row["conditions"].partition(";")[0]
            # Each megabyte that was logged went to two archives.
            model = 2 * cp_us("dataset", rate=None, bytes_per_sec="1MB/s", machine=row["machine"])
            fitted = not size.startswith("small")
            role: Role = "calibration" if fitted else "independent"
            name, published = f"MB logged, {size}", float(row["value"])
            yield Check(name, published, model, "us", role, _FITTED_PCT, cited(row), fitted)
