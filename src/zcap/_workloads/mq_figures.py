"""IBM's figures for MQ channels, as what TLS adds at one end.

A transaction is a request and a reply between two queue managers, and its cost covers both.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from zcap._catalog.figures import Row
from zcap._catalog.machines import Machine, generations
from zcap._files import data_rows
from zcap._models.derivation import Source
from zcap._models.estimate import Estimate, Numbers
from zcap._workloads.tls_options import suite

RECORD_BYTES = 16384  # RFC 8446, section 5.1
HEADER_BYTES = 476  # MQ's transmission, segment and queue headers, which go before each message
ENDS_IN_A_TRANSACTION = 4  # two messages, each sent and received
_US_IN = {"us": 1, "ms": 1000}


class RecordLine(NamedTuple):
    """One end's cost with one cipher suite: records x record_us + bytes x byte_us."""

    suite: Row
    machine: str
    record_us: float
    byte_us: float
    longest_bytes: int
    source: Source


def channel_rows(metric: str) -> list[Row]:
    return [row for row in data_rows("mq-channels.csv") if row["metric"] == metric]


def value_us(row: Row) -> float:
    return float(row["value"]) * _US_IN[row["unit"]]


def mean_us(rows: Sequence[Row]) -> float:
    return math.fsum(map(value_us, rows)) / len(rows)


def cite_page(row: Row) -> Source:
    return Source(row["source"], f"page {row['page']}", f"{row['cipher']} {row['metric']}")


def records_in(sent_bytes: Numbers) -> Numbers:
    return np.ceil(sent_bytes / RECORD_BYTES)


def _encrypted(rows: Sequence[Row]) -> list[Row]:
    return [row for row in rows if row["cipher"] != "none" and "NULL" not in row["cipher"]]


def most_alike(rows: Sequence[Row], wanted: Row, *columns: str) -> list[Row]:
    """Return the rows whose cipher suite is most like one, the most important column first."""
    left = _encrypted(rows)
    for column in columns:
        left = [row for row in left if suite(row["cipher"])[column] == wanted[column]] or left
    return left


def nearest_generation(rows: Sequence[Row], machine: Machine) -> str:
    """Return the machine's own generation if any row has it, or else the nearest that one has."""
    order = generations()
    measured = sorted({row["machine"] for row in rows}, key=order.index)
    return min(measured, key=lambda name: abs(order.index(name) - order.index(machine.generation)))


def plain_costs_us() -> dict[int, float]:
    """Return the cost of a transaction with no TLS, by message size."""
    rows = [row for row in channel_rows("cpu_per_transaction") if row["cipher"] == "none"]
    return {int(row["message_bytes"]): value_us(row) for row in rows}


def _resets_us(row: Row) -> float:
    """Return the key negotiations' part of a transaction, which count both messages' bytes."""
    if not (reset_bytes := int(row["sslrkeyc_bytes"])):
        return 0
    resets = channel_rows("cpu_per_key_negotiation")
    same = [r for r in resets if (r["machine"], r["cipher"]) == (row["machine"], row["cipher"])]
    return 2 * (int(row["message_bytes"]) + HEADER_BYTES) / reset_bytes * mean_us(same)


@cache
def _lines() -> dict[str, RecordLine]:
    """Fit each suite that was measured at the sizes that have a row with no TLS."""
    plain_us, by_cipher = plain_costs_us(), dict[str, list[Row]]()
    for row in _encrypted(channel_rows("cpu_per_transaction")):
        if int(row["message_bytes"]) in plain_us:
            by_cipher.setdefault(row["cipher"], []).append(row)
    lines = {}
    for cipher, rows in by_cipher.items():
        sizes = np.array([int(row["message_bytes"]) for row in rows])
        added_us = [value_us(r) - plain_us[int(r["message_bytes"])] - _resets_us(r) for r in rows]
        counts = np.column_stack([records_in(sizes + HEADER_BYTES), sizes]) * ENDS_IN_A_TRANSACTION
        record_us, byte_us = map(float, np.linalg.lstsq(counts, np.array(added_us), rcond=None)[0])
        machine, source = rows[0]["machine"], cite_page(rows[0])
        lines[cipher] = RecordLine(suite(cipher), machine, record_us, byte_us, max(sizes), source)
    return lines


def record_line(wanted: Row) -> RecordLine:
    """Return the line of the measured suite that works most like this one."""

    def distance(line: RecordLine) -> tuple[bool, ...]:
        modes = (row["operation"].rpartition("-")[2] for row in (line.suite, wanted))
        return len(set(modes)) > 1, line.suite["mac"] != (wanted["mac"].replace("sha-1", "sha-256"))

    return min(_lines().values(), key=distance)


def generation_factor(
    line: RecordLine, protocol: str, generation: str
) -> tuple[Estimate, list[Source]]:
    """Return a line's cost on an earlier generation over that on its own, from the 32K rows.

    Each of IBM's reports ran the same channels on two generations.
    """
    order, factor, sources = generations(), Estimate.of(1.0), []
    rows = [row for row in channel_rows("cpu_per_transaction") if row["sslrkeyc_bytes"] == "0"]
    for step in range(order.index(line.machine), order.index(generation), -1):
        on = {
            name: {(row["source"], row["cipher"]): row for row in rows if row["machine"] == name}
            for name in order[step - 1 : step + 1]
        }
        older, newer = on.values()
        pairs = [row for key, row in older.items() if key in newer]

        def ratio(row: Row, newer: dict[tuple[str, str], Row] = newer) -> float:
            return value_us(row) / value_us(newer[row["source"], row["cipher"]])

        family = [row for row in pairs if record_line(suite(row["cipher"])) == line] or pairs
        alike = [row for row in family if row["tls_version"] == protocol] or family
        value = math.prod(map(ratio, alike)) ** (1 / len(alike))
        factor = factor * Estimate.of(value).covering(*map(ratio, family))
        sources.append(cite_page(alike[0]))
    return factor, sources
