"""One measured rate with its context, and the series that such rows form."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Measurement:
    """A published or user's rate. Context that is not known is None."""

    operation: str
    bytes: int | None
    ops_per_sec: float  # the total over all `jobs` and `cards`
    machine: str | None = None  # z15
    platform: str | None = None  # zos or linux
    device: str | None = None  # cpacf, software, or a card type such as cex7a
    interface: str | None = None  # native, icsf, cca, libica, zcrypt or openssl
    key_mode: str | None = None  # clear, protected or secure
    jobs: int | None = None
    cards: int | None = None
    cpu_us: float | None = None  # host CP time for one operation
    flags: frozenset[str] = frozenset()  # emulated, floor, swamped, cpu-timed, derived, cached
    source: str = ""  # a key of data/sources.csv, or the user's file name
    section: str = ""  # the publication's section, or the file's row
    extra: Mapping[str, str] = field(default_factory=dict, hash=False)  # every other column


Series = tuple[Measurement, ...]  # rows that differ only in length

# Rows that differ in any of these are never pooled.
SERIES_FIELDS = (
    "operation",
    "machine",
    "platform",
    "device",
    "interface",
    "key_mode",
    "jobs",
    "cards",
)
# Nor are rows that differ in these keys of `extra`, which describe the measured host and
# how its TLS was set up.
HOST_KEYS = (
    "system",
    "lpar",
    "host",
    "model",
    "capacity",
    "engine",
    "hypervisor",
    "smt",
    "library",
    "completion",
    "card_numbers",
    "protocol",
    "cipher",
    "fips",
)

# The rate is not the device's. swamped: the caller's own cost hid it. cpu-timed: a card's work
# was divided by CPU time, not elapsed time.
DOUBTFUL_FLAGS = frozenset({"swamped", "cpu-timed"})
# Set as a profile is loaded: a plan keeps IBM's figure until the row's doubt is settled.
SET_ASIDE = "set-aside"


def trusted(rows: Iterable[Measurement]) -> tuple[Measurement, ...]:
    """Drop the rows that are kept for the record, but must not steer a fit or a plan."""
    return tuple(row for row in rows if not row.flags & DOUBTFUL_FLAGS)


def usable(rows: Iterable[Measurement]) -> tuple[Measurement, ...]:
    """Return the trusted rows that were measured on real hardware."""
    return tuple(row for row in trusted(rows) if "emulated" not in row.flags)


def doubts(rows: Iterable[Measurement]) -> list[str]:
    """Return what `zcap fit` doubted about a user's rows."""
    return list(dict.fromkeys(row.extra["doubt"] for row in rows if row.extra.get("doubt")))


def is_collected(row: Measurement) -> bool:
    """Tell whether `collect tls` made a row, and so checked the options that it states."""
    return "tcp_us" in row.extra


def group_series(rows: Iterable[Measurement]) -> list[Series]:
    """Split rows into series that differ only in length, in order of first appearance."""
    series: dict[tuple[object, ...], list[Measurement]] = {}
    for row in rows:
        key = (*(getattr(row, name) for name in SERIES_FIELDS), "emulated" in row.flags)
        host = tuple(row.extra.get(name, "").lower() for name in HOST_KEYS)
        series.setdefault((*key, *host), []).append(row)
    return [tuple(group) for group in series.values()]
