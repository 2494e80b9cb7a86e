"""Text that names a machine: console displays, RMF's CPU reports and `zcap collect inventory`."""

import csv
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from zcap._catalog.activity import Activity, SourceFile
from zcap._discovery import records as r
from zcap._errors import InputError
from zcap._operations import CARD_MODES
from zcap._readers.activity.postprocessor import heading_of, length_of
from zcap._readers.columns import snake_case
from zcap._readers.source import Source

CAPACITY_MODEL = r"[4-7A-Z][0-9A-Z][0-9]"
_OF_INTEREST = re.compile(r"CPC\s+(?:SI|NAME|CAP)|LP +NAME|LPAR\s+BUSY|MVS\s+PARTITION|RESPONSE=")
_CPC_SI = re.compile(rf"CPC\s+SI\s*=\s*0*(\d{{4}})\.({CAPACITY_MODEL})\.\w+\.\w+\.(\w*)")
_DISPLAY_NAMES = {
    "cpc": re.compile(r"CPC\s+NAME\s*=\s*(\S+)"),
    "lpars": re.compile(r"LP\s+NAME\s*=\s*(\S+)"),
}
_RESPONSE = re.compile(r"RESPONSE=(\S+)")
_TYPE = re.compile(r"[^A-Z]*CPU\s+(\d{4})\s+CPC\s+CAPACITY\s+(\d{1,6}\b)?")
_SERIAL = re.compile(r"SEQUENCE\s+CODE\s+(\w+)")
_MODEL = re.compile(rf"[^A-Z]*MODEL\s+({CAPACITY_MODEL})\b")
_CP_ROW = re.compile(r"[^A-Z]{0,60}?([0-9A-F]{1,4})\s+CP\s(.*)")
_TOTAL = re.compile(r"[^A-Z]*TOTAL\s*(?:/\s*AVERAGE|\s[0-9])")
_PARTITION_OF_CPS = re.compile(r"\sCP\s+\S+[.:]\S+[.:]")  # its dispatch time follows the type
# A name, the status, perhaps a boost, the weight, and the MSU that are defined and that are used.
_PARTITION = re.compile(r"[01\W]*?([A-Z$#@]\S*)\s+A\s+(?:[A-Z]\s+)?\S+\s+\d+\*?\s+(\d{1,6})\s")
_BUSY = re.compile(r"\s*(\d{1,3}\.\d+)\s+(\d{1,3}\.\d+|-+)\s")


def cps_of(model: str) -> int:
    """Count a model's CPs. From 100 on, the tens are a letter: a 7A2 has 102."""
    return 10 * int(model[-2], 36) + int(model[-1])


@dataclass
class _Report:
    """One system's CPU Activity, or its Partition Data Report, in one interval."""

    sighting: r.Sighting
    machine_type: str = ""
    rating_msu: int = 0
    busy: dict[int, float] = field(default_factory=dict)  # the share of each logical CP
    partitions: dict[str, int] = field(default_factory=dict)  # the MSU of each
    line: int = 0
    complete: bool = True  # no row is missing
    totalled: bool = False  # the CPs' rows are over


class MachineText:
    """Finds displays and CPU reports among any other lines of one file."""

    def __init__(self, file: SourceFile, number: int, records: r.Records) -> None:
        self._file, self._number, self._records = file, number, records
        self._responder: str | None = None
        self._display: int | None = None  # the sighting that the next names belong to
        self._heading = ""
        self._report: _Report | None = None

    def read(self, first: int, text: str) -> None:
        """Take a run of lines, given the number of the first."""
        reading = self._report and not self._report.totalled
        if not (reading or _OF_INTEREST.search(text)):
            if (at := text.rfind("SYSTEM ID")) >= 0:
                self._heading = text[at:][:400]
            return
        for number, line in enumerate(text.splitlines(), first):
            if "=" in line:
                self._read_display(line)
            self._read_report(number, " ".join(line.split()))

    def close(self) -> None:
        """Finish the report that is being read."""
        report, self._report = self._report, None
        if report is None:
            return
        sighting = report.sighting
        self._file.found(sighting.source)
        if sighting.whole_machine and not report.totalled:
            self._file.damaged(
                report.line, "this Partition Data Report is cut off: no MSU is taken."
            )
        elif sighting.whole_machine and report.complete:
            msu = sum(report.partitions.values())
            sighting = replace(sighting, msu=msu, lpars=tuple(report.partitions))
        elif report.complete and report.busy and report.rating_msu and sighting.model:
            cps_in_use, cps = sum(report.busy.values()), cps_of(sighting.model)
            sighting = replace(sighting, msu=report.rating_msu * cps_in_use / cps if cps else None)
        if sighting.model or sighting.serial or sighting.system or sighting.msu is not None:
            self._records.add_sighting(sighting)
        else:
            self._file.damaged(report.line, "this CPU report has no heading, and is left out.")

    def _read_display(self, line: str) -> None:
        if match := _RESPONSE.search(line):
            self._responder = match[1]
        elif match := _CPC_SI.search(line):
            self._file.found(r.CPU_DISPLAY)
            model, serial = f"{match[1]}-{match[2]}", match[3].lstrip("0") or None
            self._display = len(self._records.sightings)
            self._records.add_sighting(
                r.Sighting(r.CPU_DISPLAY, self._number, model, serial, system=self._responder)
            )
            self._responder = None
        elif self._display is not None:
            for fact, pattern in _DISPLAY_NAMES.items():
                if match := pattern.search(line):
                    name: Any = (match[1],) if fact == "lpars" else match[1]
                    shown = self._records.sightings[self._display]
                    self._records.sightings[self._display] = replace(shown, **{fact: name})

    def _read_report(self, number: int, line: str) -> None:
        report = self._report
        if "SYSTEM ID" in line:
            self._heading = line
        elif "VERSION" in line or "CONVERTED" in line:
            self._heading += f"\n{line}"
        elif "CPU" in line and (match := _TYPE.match(line)):
            code = "".join(_SERIAL.findall(line)[:1])
            seen = r.Sighting(r.CPU_REPORT, self._number, serial=code.lstrip("0") or None)
            self._start(_Report(seen, match[1], int(match[2] or 0), line=number))
        elif "LPAR BUSY" in line and "ONLINE" in line and (not report or report.totalled):
            self._start(_Report(r.Sighting(r.CPU_REPORT, self._number), line=number))
        elif "MVS PARTITION NAME" in line:
            seen = r.Sighting(r.PARTITIONS, self._number, whole_machine=True)
            self._start(_Report(seen, line=number))
        elif not report or report.totalled:
            return
        elif _TOTAL.match(line):
            report.totalled = bool(report.partitions or not report.sighting.whole_machine)
        elif line == "...":
            report.complete = False
        elif report.sighting.whole_machine:
            self._read_partition(report, number, line)
        elif report.machine_type and (match := _MODEL.match(line)):
            model = f"{report.machine_type}-{match[1]}"
            report.sighting = replace(report.sighting, model=model)
        elif row := _CP_ROW.match(line):
            if busy := _BUSY.match(row[2]):
                # LPAR BUSY is a share of the time for which the processor was online.
                share = 0 if "-" in busy[2] else float(busy[1]) * float(busy[2]) / 10_000
                report.busy[int(row[1], 16)] = share
            elif not re.match(r"\s*(OFFLINE|-+\s)", row[2]):
                report.complete = False
                self._file.damaged(number, "a CP's row is damaged, so its interval gives no MSU.")

    def _read_partition(self, report: _Report, number: int, line: str) -> None:
        if not _PARTITION_OF_CPS.search(line):
            return
        if row := _PARTITION.match(line):
            report.partitions[row[1]] = int(row[2])
        else:
            report.complete = False
            self._file.damaged(number, "a partition's row is damaged, so its report gives no MSU.")

    def _start(self, report: _Report) -> None:
        (system, start), length_s = heading_of(self._heading), length_of(self._heading)
        start_s = None if start is None else (start - r.EPOCH).total_seconds()
        seen = replace(report.sighting, system=system, start_s=start_s)
        seen = replace(seen, length_s=length_s if length_s > 0 else None)
        self._heading = ""
        if (last := self._report) and (last.sighting.system, last.sighting.start_s) == (
            system,
            start_s,
        ):
            if last.sighting.source != seen.source:  # only the CPU's page names the machine
                seen = replace(
                    seen, model=last.sighting.model, serial=seen.serial or last.sighting.serial
                )
            elif start and not last.totalled:
                return  # the same report goes on, on its next page
        self.close()
        self._report = replace(report, sighting=seen)


def read_inventory(source: Source, activity: Activity, records: r.Records) -> None:
    """Read what `zcap collect inventory` wrote: JSON, CSV or its table."""
    try:
        machine, cards = _inventory(source.text())
        words = {key: str(machine.get(key) or "").strip() for key in ("type", "model", "system")}
        model = "-".join(filter(None, [words["type"], words["model"].upper()]))
        if model and not re.fullmatch(rf"\d{{4}}(-{CAPACITY_MODEL})?", model):
            raise ValueError(model)
        listed = [
            (int(card["card"]), snake_case(str(card["mode"])), snake_case(str(card["state"])))
            for card in cards
        ]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, csv.Error):
        raise InputError(
            f"{source.name} is a damaged inventory; run `zcap collect inventory --output "
            "inventory.json` again."
        ) from None
    activity.found(r.INVENTORY)
    source.file.unit = "card"
    usable = []
    for number, mode, state in listed:
        if state == "online" and mode in CARD_MODES:
            usable.append((number, mode))
        else:
            activity.damaged(number, "it is not online in a known mode, so it is left out.")
    sighting = r.Sighting(
        r.INVENTORY,
        len(activity.files) - 1,
        model or None,
        system=words["system"] or None,
        cards=tuple(usable),
        emulated=bool(machine.get("emulator")),
    )
    records.add_sighting(sighting)


def _inventory(text: str) -> tuple[Mapping[str, Any], list[dict[str, Any]]]:
    """Return the machine's facts and the cards."""
    if '"bus"' in text:
        document, _ = json.JSONDecoder().raw_decode(text, text.index("{"))
        return document["machine"], document["cards"]
    if titles := re.search(r"(?im)^.*machine.type.*$", text):
        delimiter = csv.Sniffer().sniff(titles[0], ",;\t|").delimiter
        lines = text[titles.start() :].splitlines()
        names, *rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        table = [dict(zip(map(snake_case, names), row, strict=False)) for row in rows]
        cards = [row for row in table if row.get("state")]
        return {**cards[0], "type": cards[0]["machine_type"]}, cards
    facts = {
        "system": r"System: (\S+)",
        "type": r"Machine: .*\(type (\d+)\)",
        "model": r"Model capacity: (\w+)",
        "emulator": r"EMULATED: (.+)",
    }
    found = {name: re.search(pattern, text) for name, pattern in facts.items()}
    listed = re.findall(r"(?m)^ *(\d+) +[0-9a-f]{2} +\S+ +(\S+) +(\S+)", text.expandtabs())
    return (
        {name: match[1] for name, match in found.items() if match},
        [{"card": card, "mode": mode, "state": state} for card, mode, state in listed],
    )
