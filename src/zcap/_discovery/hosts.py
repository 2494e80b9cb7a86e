"""Which systems and files belong to which machine."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import inf

from zcap._discovery import records as r
from zcap._discovery.cards import CardReports
from zcap._discovery.clocks import Clocks, Zone
from zcap._errors import Remark
from zcap._messages import warning

LINUX = "Linux"  # stands for the system of a file that names none


@dataclass
class Host:
    """One machine, and all that points to it."""

    clocks: Clocks
    sightings: list[r.Sighting] = field(default_factory=list)
    reports: CardReports | None = None
    systems: list[str] = field(default_factory=list)
    guessed: list[str] = field(default_factory=list)  # systems and reports that no file puts here
    name: str = ""

    def known(self, fact: str) -> list[str]:
        """Return what its sightings say of one fact, the latest first. A display is of today."""
        latest = sorted(self.sightings, key=lambda seen: -(seen.start_s or inf))
        return r.distinct(getattr(seen, fact) for seen in latest)

    @property
    def cpcs(self) -> list[str]:
        return r.distinct([*self.known("cpc"), self.reports and self.reports.cpc])

    @property
    def has_linux(self) -> bool:
        return LINUX in self.systems or any(seen.source in r.FROM_LINUX for seen in self.sightings)

    @property
    def is_linux(self) -> bool:
        """Whether no display or report of it is from z/OS."""
        reports = not self.reports or self.reports.from_linux
        return reports and all(seen.source in r.FROM_LINUX for seen in self.sightings)

    def zone(self, system: str | None = None) -> Zone:
        """Return a system's time zone. One that gives none is taken to share its neighbours'."""
        return self.clocks.zone([system, *self.systems])

    def runs(self, systems: Iterable[str | None]) -> bool:
        """Tell whether any of these is a system on it, or has the name of one of its LPARs."""
        lpars = (name for seen in self.sightings for name in seen.lpars)
        return not {*self.systems, *lpars}.isdisjoint(systems)

    def take(self, systems: Iterable[str | None]) -> None:
        self.systems = r.distinct([*self.systems, *systems])


def find_hosts(
    records: r.Records, reports: Sequence[CardReports], warnings: list[Remark]
) -> list[Host]:
    """Place every sighting, report and system. Only a serial number or a name is proof."""
    hosts: list[Host] = []
    sightings = records.sightings

    def only(candidates: Iterable[Host]) -> Host | None:
        found = list(candidates)
        return found[0] if len(found) == 1 else None

    def added(host: Host | None) -> Host:
        if host is None:
            hosts.append(host := Host(records.clocks))
        return host

    def guess(host: Host | None, label: str) -> Host | None:
        if host:
            host.guessed.append(label)
        return host

    by_serial: dict[str, Host] = {}
    for seen in sightings:
        if seen.serial:
            by_serial[seen.serial] = host = added(by_serial.get(seen.serial))
            host.sightings.append(seen)
            if seen.system not in host.systems:
                host.take([seen.system])
    replaced = _follow_moves(by_serial, sightings, warnings)
    hosts = [host for serial, host in by_serial.items() if serial not in replaced]
    reports = [report for report in reports if report.cpc not in replaced]
    unnumbered: dict[tuple[str, str | None], list[r.Sighting]] = {}
    for seen in sightings:
        if seen.model and not seen.serial:
            unnumbered.setdefault((seen.model, seen.system), []).append(seen)
    for (model, system), own in unnumbered.items():
        # lscpu gives only the type.
        alike = [h for h in hosts if any(known.startswith(model) for known in h.known("model"))]
        host = added(only(host for host in hosts if system in host.systems) or only(alike))
        host.sightings += own
        host.take([system])
    for report in reports:
        free = [host for host in hosts if not host.reports]
        named = only(h for h in free if report.cpc in (*h.cpcs, *h.known("serial")))
        found = named or only(host for host in free if host.runs(report.systems))
        found = found or only(host for host in free if host.has_linux and report.from_linux)
        if not found and len(reports) == len(hosts) == 1 and not _named_apart(hosts[0], report):
            found = guess(hosts[0], report.label)
        host = added(found)
        host.reports = report
        host.take(
            system for system in report.systems if not any(system in h.systems for h in hosts)
        )

    def place(system: str) -> Host:
        found = next((host for host in hosts if system in host.systems), None)
        found = found or only(host for host in hosts if host.runs([system]))
        if system == LINUX:
            found = found or only(host for host in hosts if host.has_linux)
        host = added(found or guess(only(hosts), system))
        host.take([system])
        return host

    for seen in sightings:
        if not (seen.model or seen.serial):
            unnamed = LINUX if seen.source in r.FROM_LINUX else "z/OS"
            place(seen.system or unnamed).sightings.append(seen)
    for system in dict.fromkeys(flow.system for flow in records.flows):
        place(system or LINUX)
    _name(hosts)
    return hosts


def _follow_moves(
    by_serial: dict[str, Host], sightings: Sequence[r.Sighting], warnings: list[Remark]
) -> set[str]:
    """Keep each system only on the machine where it ran last. Return the serials left empty."""
    dated = sorted(sightings, key=lambda seen: seen.start_s or inf)
    homes = {seen.system: seen.serial for seen in dated if seen.system and seen.serial}
    replaced = set()
    for serial, host in by_serial.items():
        moved = [system for system in host.systems if homes[system] != serial]
        host.systems = [system for system in host.systems if system not in moved]
        if moved and not host.systems:
            replaced.add(serial)
        for system in moved:
            serials = {"old": serial, "new": homes[system]}
            warnings.append(warning("machine_assumed.moved", system=system, **serials))
    return replaced


def _named_apart(host: Host, report: CardReports) -> bool:
    """Tell a report that names its machine, by a CPC name or serial number, as another."""
    return bool(report.cpc and host.known("serial" if report.by_serial else "cpc"))


def _name(hosts: Sequence[Host]) -> None:
    used: Counter[str] = Counter()
    for host in hosts:
        by_serial = host.reports and host.reports.by_serial
        lpars = (name for seen in host.sightings for name in seen.lpars)
        names = [*(host.known("cpc") if by_serial else host.cpcs), *host.systems, *lpars]
        name = [*sorted(names, key=LINUX.__eq__), *host.known("model"), "main"][0]
        spelling = "".join(filter(str.isalnum, name.casefold()))
        used[spelling] += 1
        host.name = name if used[spelling] == 1 else f"{name} ({used[spelling]})"
