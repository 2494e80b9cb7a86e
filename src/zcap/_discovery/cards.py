"""What the card reports add to a site: the cards, the baseline, and a check of the model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np

from zcap._analysis.cards import Group
from zcap._analysis.findings import Findings
from zcap._catalog import activity as a
from zcap._discovery import records as r
from zcap._discovery.clocks import Zone
from zcap._discovery.history import History
from zcap._discovery.origins import Origins, readable
from zcap._discovery.result import CARD_KEYS, CardCheck, Machine, Setting, Workload, given

CRT_RATES = "accelerators' CRT rates"
_FEWEST_PER_SEC = 0.01  # RMF prints nothing lower
_FROM_LINUX = ("zcryptstats", "monitor")

CardLoad = Callable[[dict[str, Any], str], float]  # of a plan's options, on one mode's cards


@dataclass(frozen=True)
class CardReports:
    """One machine, as `zcap analyze` sees it."""

    label: str
    cpc: str | None
    by_serial: bool  # whether `cpc` is a serial number
    systems: Sequence[str]
    groups: Sequence[Group]  # by mode
    listed_in: Sequence[int]  # files
    from_linux: bool
    pick: str | None  # a name for it in its own files

    @property
    def measured(self) -> list[Group]:
        return [group for group in self.groups if group.use.load is not None]

    @property
    def files(self) -> Sequence[int]:
        """The files of its baseline."""
        return self.listed_in if self.measured else ()

    @property
    def cards(self) -> dict[int, str]:
        return {n: str(group.use.mode) for group in self.groups for n in group.use.cards}


def card_reports(findings: Findings, serials: set[str]) -> list[CardReports]:
    """Sort an analysis by machine."""
    rows, found = findings.rows, []
    systems = [system for machine in rows.machines for system in machine.systems]
    for index, machine in enumerate(rows.machines):
        files = np.unique(rows.table.file[rows.machine == index]).tolist()
        kinds = [kind for file in files for kind in findings.files[file].kinds]
        # Its own files may lack the record with the serial number.
        names = [system for system in machine.systems if systems.count(system) == 1]
        names.insert(len(names) * (machine.cpc in serials), machine.cpc or "")
        reports = CardReports(
            machine.name,
            machine.cpc,
            machine.cpc in serials,
            machine.systems,
            [g for g in findings.groups if g.use.machine == machine.name and g.use.mode],
            files,
            all(any(word in kind for word in _FROM_LINUX) for kind in kinds),
            next(filter(None, names), None),
        )
        found.append(reports)
    return found


def handshakes(reports: CardReports, cpc: str, origins: Origins, zone: Zone) -> Iterator[Workload]:
    """Take each private-key operation on the accelerators as a handshake."""
    cards = [card for group in reports.measured for card in group.cards]
    if not (cards := [card for card in cards if card.mode == a.ACCELERATOR]):
        return
    rows, origin = cards[0].rows, origins.of_files(reports.files)
    table, leads = rows.table, np.concatenate([card.leads for card in cards])
    _, firsts, which = np.unique(rows.slot[leads], return_index=True, return_inverse=True)
    leads = leads[firsts]
    start_s, length_s = table.instants_s()[leads], table.length_s[leads]
    start_s = np.where(np.isnan(table.utc_offset_s[leads]), zone.to_utc(start_s), start_s)
    dated = (table.start_s[leads] >= 0).all() and not np.isnan(length_s).any()
    for index, function in enumerate(a.FUNCTIONS[a.ACCELERATOR]):
        form, bits = function.split("-")
        each = np.concatenate([card.total(table.function_rate[:, index]) for card in cards])
        rates = np.bincount(which, np.nan_to_num(each)).astype(float)
        if form != "crt" or rates[at := int(rates.argmax())] < _FEWEST_PER_SEC:
            continue
        start = rows.start(leads[at])
        unknown = (
            "Card reports do not show the protocol, so TLS 1.2 with RSA key exchange is assumed."
        )
        settings = {
            "rate": Setting(
                float(rates[at]),
                f"{origin}, highest at {readable(start)}",
                "No record gives connections, so each private-key request to an accelerator is "
                "taken as one, which misses resumed sessions, ECDSA, coprocessors and all traffic.",
                History.of(start_s, length_s, rates) if dated else None,
                "connections/s",
            ),
            "protocol": Setting("1.2", assumed=unknown),
            "key_exchange": Setting("rsa", assumed=unknown),
            "key_type": Setting("rsa", origin),
            "key_bits": Setting(int(bits), origin),
        }
        if reports.from_linux:
            settings["platform"] = Setting("linux", "the reports are from Linux")
        seconds = None if np.isnan(length_s[at]) else float(length_s[at])
        name = f"RSA {bits} handshakes"
        yield Workload(name, cpc, None, "tls", CRT_RATES, settings, start, seconds, basis="assumed")


def checks(
    reports: CardReports,
    machine: Machine,
    workloads: Sequence[Workload],
    zone: Zone,
    card_load: CardLoad,
) -> Iterator[CardCheck]:
    """Set each mode's measured peak beside the load that the workloads should have put on it."""
    hardware = {key: given(machine.settings, key) for key in ("machine", *CARD_KEYS.values())}
    for group in reports.measured:
        mode, start = str(group.use.mode), group.use.peak_start
        utc_s = _instant_s(start, zone) + np.nan_to_num(group.cards[0].length_s[-1]) / 2
        predicted, same_interval = 0.0, True
        for workload in workloads:
            options = {key: own.value for key, own in workload.settings.items() if key != "cpc"}
            for key, own in workload.settings.items():
                if own.series and start and not np.isnan(then := own.series.at(utc_s)):
                    options[key] = then
                elif key == "rate":
                    same_interval = False
            if options["rate"] or options.get("bytes_per_sec"):
                predicted += card_load({"workload": workload.kind, **options, **hardware}, mode)
        yield CardCheck(machine.name, mode, predicted, group.use.load or 0, start, same_interval)


def _instant_s(start: str | None, zone: Zone) -> float:
    moment = datetime.fromisoformat(start) if start else r.EPOCH
    if moment.tzinfo:
        return moment.timestamp()
    return float(zone.to_utc((moment - r.EPOCH).total_seconds()))
