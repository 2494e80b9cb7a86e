"""RMF's CPU records, SMF type 70 subtype 1: the model, and the MSU that all LPARs use."""

import re
import struct
from collections import Counter
from dataclasses import dataclass, field

from zcap._catalog.activity import SourceFile
from zcap._discovery import records as r
from zcap._readers.activity.smf import interval_of, sections
from zcap._readers.smf_records import Batch, DamageError, ebcdic
from zcap._readers.usage.machines import CAPACITY_MODEL, cps_of

_CONTROL, _PARTITIONS, _PROCESSORS, _TYPES = 1, 4, 5, 6
_DEDICATED = 0xFFFF
_DISAGREEMENT = 0.1  # between the two ways to MSU, and past the machine's capacity


@dataclass
class _Interval:
    """One system's interval. RMF splits a large machine's record into several."""

    offset: int
    length_s: float
    control: bytes = b""
    lpars: list[str] = field(default_factory=list)
    busy_us: Counter[int] = field(default_factory=Counter)  # by the number of a processor type
    types: list[tuple[str, int]] = field(default_factory=list)  # name and physical processors


class CpuReader:
    """Reads the CPU records of one file."""

    def __init__(self, file: SourceFile, number: int, records: r.Records) -> None:
        self._file, self._number, self._records = file, number, records
        self._intervals: dict[tuple[str, float, float | None], _Interval] = {}
        self._seen: set[int] = set()

    def read(self, batch: Batch) -> None:
        """Take the 70-1 records among any others."""
        for offset, record in batch.of_type(70, 1):
            self._file.found(r.CPU_RECORD)
            # The pieces of one interval add up, so a record that a dump repeats must not.
            if hash(record[4:]) not in self._seen:
                self._seen.add(hash(record[4:]))
                try:
                    self._read(offset, record)
                except DamageError as error:
                    self._file.damaged(offset, f"a 70-1 record is left out, as {error}.")

    def close(self) -> None:
        """Turn each interval into a sighting."""
        for (system, start_s, offset_s), interval in self._intervals.items():
            control = interval.control
            model = f"{control[:2].hex()}-{ebcdic(control[8:24])}"
            known = re.fullmatch(rf"\d{{4}}-{CAPACITY_MODEL}", model)
            if control and not known:
                self._file.damaged(interval.offset, "a 70-1 record's model is not one.")
            msu, whole = None, bool(interval.busy_us)
            try:
                msu = _machine_msu(interval, model if known else None) if whole else None
            except DamageError as error:
                self._file.damaged(interval.offset, f"a 70-1 record gives no MSU, as {error}.")
            sighting = r.Sighting(
                r.CPU_RECORD,
                self._number,
                model if known else None,
                serial=ebcdic(control[78:94]).lstrip("0") or None,
                system=system,
                lpars=tuple(interval.lpars),
                start_s=start_s,
                utc_offset_s=offset_s,
                length_s=interval.length_s,
                msu=msu if whole else _number(control, 36) or None,  # SMF70LAC
                whole_machine=whole,
            )
            self._records.add_sighting(sighting)

    def _read(self, offset: int, record: bytes) -> None:
        start, length_s = interval_of(record)
        control, partitions, processors, types = (
            list(sections(record, triplet))
            for triplet in (_CONTROL, _PARTITIONS, _PROCESSORS, _TYPES)
        )
        if any(len(section) < 16 for section in (*processors, *types)):
            raise DamageError("a section is too short")
        system, start_s = (
            ebcdic(record[14:18]),
            (start.replace(tzinfo=None) - r.EPOCH).total_seconds(),
        )
        offset_s = None
        if (ahead := start.utcoffset()) is not None:
            offset_s = ahead.total_seconds()
            self._records.clocks.note(system, start_s - offset_s, offset_s)
        key = system, start_s, offset_s
        interval = self._intervals.setdefault(key, _Interval(offset, length_s))
        interval.control = interval.control or b"".join(control[:1])
        interval.lpars += [ebcdic(partition[:8]) for partition in partitions]
        interval.types = interval.types or [(ebcdic(t[:16]), _number(t, 16, 2)) for t in types]
        for processor in processors:
            dispatched_us, weight, kind = struct.unpack_from(">Q2xH2xH", processor)
            # A dedicated processor is dispatched even while it waits.
            waited_us = _number(processor, 48, 8) if weight == _DEDICATED else 0
            interval.busy_us[kind] += max(dispatched_us - waited_us, 0)


def _number(section: bytes, at: int, size: int = 4) -> int:
    """Return a binary field, or 0 if the section is too short to have it."""
    return int.from_bytes(section[at : at + size]) if len(section) >= at + size else 0


def _machine_msu(interval: _Interval, model: str | None) -> float:
    pools = {name: (kind, count) for kind, (name, count) in enumerate(interval.types, start=1)}
    if "CP" not in pools:
        raise DamageError("it names no processor type CP")
    kind, cps = pools["CP"]
    cps = cps or (cps_of(model) if model else 0)
    cps_in_use = interval.busy_us[kind] / 1e6 / interval.length_s
    if cps and cps_in_use > cps * (1 + _DISAGREEMENT):
        raise DamageError("more CPs are busy than the machine has")
    rating, adjustment, scale = (_number(interval.control, at) for at in (148, 224, 228))
    by_service_units = 3600 * 16 * scale / adjustment if adjustment else 0
    by_rating = rating / cps if cps else 0
    if not (by_service_units or by_rating):
        raise DamageError("it does not rate the machine")
    if by_service_units and by_rating and abs(by_service_units / by_rating - 1) > _DISAGREEMENT:
        raise DamageError("its two ratings of the machine disagree")
    return cps_in_use * (by_service_units or by_rating)
