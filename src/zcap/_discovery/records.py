"""What the readers found of a site's traffic and machines, before any of it is added up."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from zcap._discovery.clocks import EPOCH as EPOCH
from zcap._discovery.clocks import Clocks
from zcap._errors import Remark
from zcap._files import data_rows

ZERT_SUMMARY, ZERT_DETAIL, MQ_CHANNELS = "SMF 119-12", "SMF 119-11", "SMF 116-10"
CPU_RECORD, CPU_REPORT, CPU_DISPLAY = "SMF 70-1", "RMF CPU Activity", "console display"
PARTITIONS = "RMF Partition Data"
INVENTORY, LSZCRYPT, SYSINFO, LSCPU = "collect inventory", "lszcrypt", "/proc/sysinfo", "lscpu"
FROM_LINUX = (INVENTORY, LSZCRYPT, SYSINFO, LSCPU)
NGINX, APACHE, HAPROXY, HTTPSLOG = "nginx log", "Apache log", "HAProxy log", "HAProxy httpslog"
TRAEFIK, COMBINED = "Traefik log", "combined log"
LOGS = (NGINX, APACHE, HAPROXY, HTTPSLOG, TRAEFIK, COMBINED)
BY_SECOND = (ZERT_DETAIL, *LOGS)  # the others have intervals of their own
# The others give local time.
IN_UTC = (ZERT_DETAIL, MQ_CHANNELS, NGINX, APACHE, HAPROXY, TRAEFIK, COMBINED)

TLS, FAILED, SSH, IPSEC, PLAIN = "TLS", "failed TLS handshakes", "SSH", "IPsec", "no encryption"
SERVER, CLIENT = "server", "client"
_STEPS_S = (1, 5, 15, 60, 300, 900)  # each divides the next
_MOST_LOG_SPANS = 800_000

# What one flow did in one span of time. Rows with the same `identity` tell of the same thing.
SPAN = np.dtype(
    [
        ("flow", "i4"),
        ("file", "i4"),
        ("start_s", "f8"),
        ("length_s", "f4"),
        ("connections", "f4"),  # that were opened in the span
        ("held", "f4"),  # that were open at its end
        ("messages", "f4"),  # MQ's messages, or a web server's requests
        ("group", "u4"),  # a client's session; once those are added up, their interval
        ("bytes", "f8"),
        ("identity", "u8"),
    ]
)
Spans = NDArray[Any]


@dataclass(frozen=True)
class Flow:
    """Connections that are alike in all that a record says of them. None is what it leaves out."""

    source: str
    system: str | None
    name: str  # a job, a channel or a web server
    security: str = TLS
    ports: tuple[int, int] | None = None  # the server's first and last
    role: str = SERVER
    protocol: str | None = None  # 1.0 to 1.3, SSLv2 or SSLv3
    cipher: str | None = None  # IANA's code where the suite is known, or else as it was recorded
    key_type: str | None = None
    key_bits: int | None = None
    curve: str | None = None
    resumed: bool | None = None
    client_auth: bool | None = None
    fips: bool | None = None
    initiator: str | None = None  # the job that runs a channel
    stack: int | None = None  # stands for the TCP/IP stack that wrote its summaries
    named_for_user: bool = False  # its job's name may hold a user's id
    assumed: tuple[tuple[str, str], ...] = ()  # keys of a workload, each with a sentence on why

    @property
    def recorder(self) -> tuple[str, str | None, str | int | None]:
        """What wrote its records. All flows of one recorder have the same period and intervals."""
        return self.source, self.system, self.initiator or self.stack

    def is_part_of(self, summary: "Flow") -> bool:
        """Tell whether a summary of its job has its role, and its server's port."""
        own, ports = self.ports, summary.ports
        return bool(own and ports and ports[0] <= own[0] <= ports[1] and self.role == summary.role)


@dataclass(frozen=True)
class Sighting:
    """What one display, report or record says of a machine."""

    source: str
    file: int
    model: str | None = None  # 8561-776
    serial: str | None = None
    cpc: str | None = None
    system: str | None = None
    lpars: tuple[str, ...] = ()
    start_s: float | None = None  # by the local clock
    utc_offset_s: float | None = None
    length_s: float | None = None
    msu: float | None = None  # in use
    whole_machine: bool = False  # whether `msu` is that of every LPAR
    cards: tuple[tuple[int, str], ...] | None = None  # number and mode
    emulated: bool = False
    cores: int = 0  # that one Linux has
    lpar_cores: int = 0
    guest: str | None = None
    hypervisor: str | None = None

    @property
    def four_hour_mean(self) -> bool:
        """Whether `msu` is SMF70LAC, which is all that a record with no partition data has."""
        return self.source == CPU_RECORD and not self.whole_machine


class Records:
    """Collects the flows and sightings of any number of files."""

    def __init__(self, window_s: float, requests_per_connection: float | None = None) -> None:
        self.window_s = window_s  # over which a log's peak is taken
        self.requests_per_connection = requests_per_connection  # where a log cannot tell
        self.flows: dict[Flow, int] = {}
        self.sightings: list[Sighting] = []
        self.clocks = Clocks()
        self.warnings: list[Remark] = []
        self.additions = 0  # rises with all that is added
        self._parts: list[Spans] = []
        self._requests: list[Spans] = []
        self._steps_s = [step for step in _STEPS_S if step == 1 or 4 * step <= window_s]

    def number(self, flow: Flow) -> int:
        """Return the number that stands for a flow in its spans."""
        return self.flows.setdefault(flow, len(self.flows))

    def add_sighting(self, sighting: Sighting) -> None:
        self.sightings.append(sighting)
        self.additions += 1

    def add_spans(self, spans: Spans) -> None:
        self._parts.append(spans)
        self.additions += len(spans)

    def add_requests(self, requests: Spans) -> None:
        """Add a log's lines up by the second, or by longer steps once there are very many."""
        self._requests.append(self._in_steps(requests))
        self.additions += len(requests)
        if len(self._steps_s) > 1 and sum(map(len, self._requests)) > _MOST_LOG_SPANS:
            del self._steps_s[0]
            self._requests = [self._in_steps(part) for part in self._requests]

    def _in_steps(self, spans: Spans) -> Spans:
        step_s = self._steps_s[0]
        spans["start_s"] = spans["start_s"].astype(np.int64) // step_s * step_s
        spans["length_s"] = step_s
        return added_up(spans, spans["start_s"])

    def take_spans(self) -> Spans:
        """Hand over every span, in the order of reading."""
        spans, self._parts, self._requests = joined([*self._parts, *self._requests]), [], []
        return spans


def new_spans(flow: ArrayLike, **columns: ArrayLike) -> Spans:
    """Build spans from the columns of SPAN. One that is left out is zero."""
    spans = np.zeros(np.shape(flow), SPAN)
    for name, values in {"flow": flow, **columns}.items():
        spans[name] = values
    return spans


def added_up(spans: Spans, slot: NDArray[Any]) -> Spans:
    """Return one span for each flow and slot, with the times of its first."""
    cells = slot.astype(np.int64) << 28 | spans["flow"]
    _, firsts, which = np.unique(cells, return_index=True, return_inverse=True)
    summed = spans.take(firsts)
    for name in ("connections", "held", "messages", "bytes"):
        summed[name] = np.bincount(which, spans[name])
    # A sum does not depend on where a run of lines ends, so two copies of a log agree on it.
    identity = np.zeros(len(summed), np.uint64)
    np.add.at(identity, which, spans["identity"].copy())
    summed["identity"] = identity
    return summed


def joined(parts: Iterable[Spans]) -> Spans:
    """Put spans together. As plain bytes they are copied whole, and not field by field."""
    plain = f"V{SPAN.itemsize}"
    return np.concatenate([np.zeros(0, plain), *(part.view(plain) for part in parts)]).view(SPAN)


@cache
def _suites() -> dict[str, dict[str, str]]:
    titles = ("code", "iana_name", "openssl_name")
    return {row[title]: row for row in data_rows("ciphers.csv") for title in titles}


def suite(name: str | None) -> dict[str, str]:
    """Return a cipher suite's row of data/ciphers.csv, which is empty for an unknown suite."""
    return _suites().get(name or "", {})


def distinct(values: Iterable[Any]) -> list[Any]:
    """Return the values that are not None, each once, in their order."""
    return [value for value in dict.fromkeys(values) if value is not None]
