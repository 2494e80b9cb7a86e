"""Public measurements of CPACF and software under Linux, and the rates that follow from them."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache

from zcap._catalog.machines import Machine, generations
from zcap._catalog.measurement import Measurement, Series, group_series
from zcap._files import data_rows
from zcap._operations import elliptic, rsa

TABLE = "linux-on-z.csv"
_UNITS_A_SECOND = {"ms/op": 1e3, "ns/op": 1e9}
_MEASURED_BITS = 2048
# A curve with no row in software, and the one whose time it follows in CPACF's ratio.
_LIKE_CURVE = {"p521": "p384", "x448": "x25519"}


def ops_per_sec(record: Mapping[str, str], length: int | None = None) -> float:
    """Return a record's rate. `length` is for a data rate that states none."""
    value, unit = float(record["value"]), record["unit"]
    if unit == "MiB/s":
        return value * 2**20 / int(record["bytes"] or length or 0)
    return _UNITS_A_SECOND[unit] / value if unit in _UNITS_A_SECOND else value


def _fitted_rows() -> Iterator[Measurement]:
    for record in data_rows(TABLE):
        names = record["counts_as"].split() if record["use"] == "fit" else []
        for name in names:
            curve_in_software = record["device"] == "software" and not name.startswith("rsa")
            yield Measurement(
                operation=name,
                bytes=int(record["bytes"]) if record["bytes"] else None,
                ops_per_sec=ops_per_sec(record),
                machine=record["machine"],
                platform="linux",
                device=record["device"],
                interface=record["library"].split()[0].lower(),
                key_mode="clear",
                jobs=int(record["threads"]),
                flags=frozenset({"other-library" if curve_in_software else "shared-guest"}),
                source=record["source"],
                section=record["operation"],
            )


def _other_key_sizes(rows: list[Measurement]) -> Iterator[Measurement]:
    """Carry rows to the RSA key sizes and curves that nobody timed on that machine."""
    rates = {(row.machine, row.device, row.operation): row.ops_per_sec for row in rows}

    def carried(row: Measurement, name: str, times_slower: float) -> Measurement:
        flags = row.flags | {"other-key-size"}
        return replace(row, operation=name, ops_per_sec=row.ops_per_sec / times_slower, flags=flags)

    signing = {b: rates["z14", "software", rsa(b, "sign")] for b in (_MEASURED_BITS, 3072, 4096)}
    growth = {bits: signing[_MEASURED_BITS] / rate for bits, rate in signing.items()}
    growth[1024] = 1 / growth[4096]
    for row in rows:
        kind = row.operation.removeprefix(rsa(_MEASURED_BITS, ""))
        if kind in ("sign", "crt", "verify", "me-public"):
            for bits, private in growth.items():
                # A public exponent has one length, so only each multiplication grows.
                slower = private if kind in ("sign", "crt") else math.pow(bits / _MEASURED_BITS, 2)
                if (row.machine, row.device, rsa(bits, kind)) not in rates:
                    yield carried(row, rsa(bits, kind), slower)
        for curve, like in _LIKE_CURVE.items():
            if row.device == "software" and like in row.operation:
                timed, other = (
                    rates[row.machine, "cpacf", elliptic(name, "derive")] for name in (like, curve)
                )
                yield carried(row, row.operation.replace(like, curve), timed / other)


@cache
def _all_series() -> list[Series]:
    rows = list(_fitted_rows())
    return group_series([*rows, *_other_key_sizes(rows)])


@cache
def linux_series(operation: str, machine: Machine | None) -> list[Series]:
    """Return one series for each device: the machine's own, or else the newest machine's."""
    found = [series for series in _all_series() if series[0].operation == operation]
    found.sort(key=lambda series: generations().index(str(series[0].machine)))
    own = [series for series in found if machine and series[0].machine == machine.generation]
    if machine:
        # IBM's own rows say more of another machine's CPACF, byte for byte.
        found = [series for series in found if series[0].bytes is None]
        found = [s for s in found if machine.cpacf_curves or s[0].device != "cpacf"]
    return list({series[0].device: series for series in found + own}.values())
