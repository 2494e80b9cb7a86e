"""What was discovered, with the origin of each value."""

from dataclasses import dataclass, field
from typing import Any

from zcap._discovery import records as r
from zcap._discovery.clocks import Zone
from zcap._discovery.history import History
from zcap._discovery.origins import volume
from zcap._errors import Remark

CARD_KEYS = {"accelerator": "accelerators", "coprocessor": "coprocessors", "ep11": "ep11_cards"}
_NOT_TLS = (r.FAILED, r.SSH, r.IPSEC, r.PLAIN)
_NOTABLE_SHARE = 0.01


@dataclass(frozen=True)
class Setting:
    """One key of a site file, and the comment beside it."""

    value: Any  # the peak of a series; None leaves the key out
    origin: str = ""
    assumed: str = ""  # a sentence on why it is a guess
    series: History | None = None
    unit: str = ""  # of the series
    remark: str = ""  # which follows the origin
    switched_off: str = ""  # why the file has it only as a comment


Settings = dict[str, Setting]


def given(settings: Settings, key: str) -> Any:
    """Return a key's value, or None if there is none."""
    return settings[key].value if key in settings else None


def recorded(settings: Settings, key: str) -> Any:
    """Return a key's value, or None unless a record gives it."""
    return None if key in settings and settings[key].assumed else given(settings, key)


@dataclass
class Workload:
    """One table of the site file. The totals are over the whole of the records."""

    name: str
    cpc: str
    lpar: str | None
    kind: str  # tls or mq-channel
    source: str
    settings: Settings
    peak_start: str | None = None  # of its rate
    peak_seconds: float | None = None
    totals: dict[str, int] = field(default_factory=dict)
    traffic: History | None = None  # bytes a second
    remark: str = ""
    qualifiers: tuple[str, ...] = ()  # words that may tell it from others of its name
    basis: str = "measured"
    existing: bool = True  # false for a plain channel, sized as if it had TLS

    @property
    def bytes_per_sec(self) -> float | None:
        """The peak of its traffic."""
        return self.traffic.peak.value if self.traffic else None if self.basis == "assumed" else 0

    @property
    def is_idle(self) -> bool:
        """Whether it did nothing at any time."""
        return not (self.settings["rate"].value or given(self.settings, "bytes_per_sec"))


@dataclass(frozen=True)
class Unsized:
    """Work that was recorded, and that zcap cannot size. The fields are JSON keys."""

    name: str
    cpc: str
    reason: str
    connections: int  # over the whole of the records
    bytes: int
    peak_rate: float
    peak_bytes_per_sec: float


@dataclass(frozen=True)
class CardCheck:
    """One mode's load, in cards' worth of throughput. The fields are JSON keys."""

    cpc: str
    mode: str
    predicted_load: float
    measured_load: float
    measured_start: str | None
    same_interval: bool  # or else the predicted load is that of the workloads' own peaks


@dataclass
class Machine:
    name: str
    settings: Settings  # a baseline is the paths as they were given
    model: str | None = None  # as recorded, even where zcap cannot plan it
    systems: list[str] = field(default_factory=list)
    is_linux: bool = False  # it runs nothing else


@dataclass(frozen=True)
class File:
    """One input. The fields are JSON keys."""

    name: str
    kinds: list[str]


@dataclass
class Site:
    files: list[File]
    zone: Zone  # in which its table gives times
    warnings: list[Remark]
    machines: list[Machine] = field(default_factory=list)
    workloads: list[Workload] = field(default_factory=list)
    unsized: list[Unsized] = field(default_factory=list)
    checks: list[CardCheck] = field(default_factory=list)

    @property
    def tables(self) -> list[Machine | Workload]:
        return [*self.machines, *self.workloads]

    @property
    def left_out(self) -> str:
        """Say how much of the recorded TLS is not sized, unless that is next to none."""
        sized = [workload.totals for workload in self.workloads if workload.existing]
        unsized = [entry for entry in self.unsized if entry.reason not in _NOT_TLS]
        opened, size = sum(e.connections for e in unsized), sum(e.bytes for e in unsized)
        all_opened = opened + sum(totals.get("connections", 0) for totals in sized)
        all_size = size + sum(totals.get("bytes", 0) for totals in sized)
        if opened <= _NOTABLE_SHARE * all_opened and size <= _NOTABLE_SHARE * all_size:
            return ""
        return (
            f"{opened:,} of {all_opened:,} TLS connections and {volume(size)} of {volume(all_size)}"
        )
