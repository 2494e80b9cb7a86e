"""zERT's records: SMF type 119, subtypes 12 (summaries) and 11 (single connections).

No real record is public, so each is tested for what a wrong offset would upset. A dump may hold
millions, so they are read a batch at a time, as arrays.
"""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zcap._catalog.activity import SourceFile
from zcap._discovery import records as r
from zcap._discovery.clocks import QUARTER_HOUR_S
from zcap._errors import InputError
from zcap._readers.smf_records import Batch, ebcdic
from zcap._readers.usage import zert_flows as z
from zcap._readers.usage.smf_fields import (
    TOD_PER_S,
    Fields,
    digest,
    layout,
    seconds_since_1970,
)

_HEADER = layout(
    60,
    time=(6, ">u4"),
    date=(10, ">u4"),
    system=(14, "V4"),
    triplets=(24, ">u2"),
    places=(28, ([("at", ">u4"), ("length", ">u2"), ("count", ">u2")], 4)),
)
_IDENTIFICATION = layout(24, stack=(16, "u8"))
_COUNTERS = layout(
    32, opened=(0, ">u4"), short=(8, ">u4"), held=(12, ">u4"), got=(16, ">u8"), sent=(24, ">u8")
)
_SUMMARY = layout(
    192,
    duration=(0, ">u8"),
    event=(8, "u1"),
    flags=(9, "u1"),
    protections=(10, "u1"),
    job=(11, "V8"),
    user=(19, "V8"),
    port=(60, ">u2"),
    last_port=(62, ">u2"),
    first=(108, _COUNTERS),
    last=(156, _COUNTERS),
)
_DETAIL = layout(
    104,
    event=(0, "u1"),
    protections=(1, "u1"),
    flags=(2, "u1"),
    job=(8, "V8"),
    user=(24, "V8"),
    start_time=(32, ">u4"),
    start_date=(36, ">u4"),
    end_time=(40, ">u4"),
    end_date=(44, ">u4"),
    remote_port=(80, ">u2"),
    local_port=(82, ">u2"),
    connection=(84, ">u4"),
    got=(88, ">u8"),
    sent=(96, ">u8"),
)
_SUMMARY_TLS = layout(
    34,
    protocol=(2, ">u2"),
    cipher=(4, "V6"),
    encryption=(10, ">u2"),
    exchange=(14, ">u2"),
    key_type=(22, ">u2"),
    key_bits=(24, ">u2"),
    client_key_type=(32, ">u2"),
)
_DETAIL_TLS = layout(
    166,
    protocol=(0, ">u2"),
    handshake=(3, "u1"),
    role=(4, "u1"),
    cipher=(56, "V6"),
    encryption=(62, ">u2"),
    exchange=(66, ">u2"),
    fips=(68, "u1"),
    key_type=(116, ">u2"),
    key_bits=(118, ">u2"),
    client_key_type=(164, ">u2"),
)
_LONGEST_INTERVAL_S = 25 * 3600
_MOST_BYTES_PER_SEC, _MOST_CONNECTIONS_PER_SEC, _MOST_HELD = 1e11, 1e6, 1e7
_BYPASSED = 0x40  # in subtype 11: both ends are on one host, so AT-TLS encrypts no data
_SESSION_WORDS = slice(1, 13)  # of a summary: its job, addresses, ports and session id
_WIDELY, _FEWEST_TO_REFUSE = 0.25, 3

Flags = NDArray[np.bool_]


class _Checks:
    """Keeps the first test that each record of a batch fails."""

    def __init__(self, count: int) -> None:
        self.reasons = [""]
        self.failed = np.zeros(count, np.intp)  # an index into `reasons`
        self.wanted = np.ones(count, bool)

    def require(self, passed: Flags, reason: str) -> None:
        if (new := ~passed & self.sound).any():
            self.failed[new] = len(self.reasons)
            self.reasons.append(reason)

    def ignore(self, unwanted: Flags) -> None:
        self.wanted &= ~(unwanted & self.sound)

    @property
    def sound(self) -> Flags:
        sound: Flags = self.wanted & (self.failed == 0)
        return sound


class ZertReader:
    """Reads the zERT records of one file."""

    def __init__(self, file: SourceFile, number: int, records: r.Records) -> None:
        self._file, self._number, self._records = file, number, records
        self._flows: dict[int, int | str] = {}  # by a key's digest: its flow, or what is wrong
        self._count = 0
        self._faults: Counter[str] = Counter()

    def read(self, batch: Batch) -> None:
        """Take the zERT records among any others."""
        for subtype, kind in ((12, r.ZERT_SUMMARY), (11, r.ZERT_DETAIL)):
            if len(part := batch.of_type(119, subtype)):
                self._file.found(kind)
                checks = _Checks(len(part))
                (self._summaries if subtype == 12 else self._details)(part, checks)
                self._count += int(checks.wanted.sum())
                for index in np.flatnonzero(checks.failed).tolist():
                    reason = checks.reasons[checks.failed[index]]
                    self._faults[reason] += 1
                    clause = f"a 119-{subtype} record is left out, as {reason}."
                    self._file.damaged(int(part.offsets[index]), clause)

    def close(self) -> None:
        """Refuse the file if so many records failed that the others cannot be trusted."""
        failed = self._faults.total()
        if failed > _WIDELY * self._count and failed >= min(_FEWEST_TO_REFUSE, self._count):
            raise InputError(
                f"{self._file.name} is refused: {failed:,} of its {self._count:,} zERT records "
                f"are not plausible, most often as {self._faults.most_common(1)[0][0]}. Transfer "
                "it again in binary; if that does not help, zcap's layout of these records, which "
                "has never met a real one, does not fit your z/OS."
            )

    def _summaries(self, batch: Batch, checks: _Checks) -> None:
        header, stack, common = _common_parts(batch, _SUMMARY, checks)
        checks.ignore(np.isin(common["event"], (2, 3)))  # aggregation was turned on or off
        checks.require(common["event"] == 1, "its event type is unknown")
        protections = common["protections"]
        checks.require(np.isin(protections, (0, z.TLS, z.SSH, z.IPSEC)), "its protocol is unknown")
        end_s = seconds_since_1970(header["date"], header["time"])
        checks.require(~np.isnan(end_s), "its date or time is impossible")
        length_s = common["duration"] / TOD_PER_S
        checks.require(
            (length_s > 0) & (length_s <= _LONGEST_INTERVAL_S), "its interval is 0 or over a day"
        )
        first, last = common["first"], common["last"]
        opened, short, got, sent = (
            last[name].astype(float) - first[name] for name in ("opened", "short", "got", "sent")
        )
        checks.require(np.minimum.reduce([opened, short, got, sent]) >= 0, "a counter goes down")
        checks.require(last["short"] <= last["opened"], "it has more short connections than all")
        seconds = np.maximum(length_s, 1)
        checks.require(
            (got + sent <= _MOST_BYTES_PER_SEC * seconds)
            & (opened <= _MOST_CONNECTIONS_PER_SEC * seconds)
            & (last["held"] <= _MOST_HELD),
            "its counts are impossibly high",
        )
        key = _keys(batch, header, common, 2, _SUMMARY_TLS, checks)
        key["subtype"], key["port"], key["last_port"] = 12, common["port"], common["last_port"]
        key["stack"] = stack
        key["role"] = np.where(common["flags"] & 0x60 == 0x20, z.CLIENT, z.SERVER)
        flow, alike = self._flows_of(key, checks)
        written = digest(end_s, alike)
        spans = r.new_spans(
            flow,
            file=self._number,
            start_s=end_s - length_s,
            length_s=length_s,
            connections=opened,
            held=last["held"],
            bytes=got + sent,
            group=digest(alike, *common.view("u8").reshape(len(common), -1).T[_SESSION_WORDS])
            >> 32,
            identity=digest(written, digest(common)),
        )
        self._records.add_spans(spans.compress(checks.sound))

    def _details(self, batch: Batch, checks: _Checks) -> None:
        header, stack, common = _common_parts(batch, _DETAIL, checks)
        event = common["event"]
        checks.ignore(np.isin(event, (5, 6, 7)))  # zERT on or off, and audits, which are repeats
        checks.require((event >= 1) & (event <= 4), "its event type is unknown")
        closed = event >= 3
        start_s = seconds_since_1970(common["start_date"], common["start_time"])
        end_s = seconds_since_1970(common["end_date"], common["end_time"])
        end_s = np.where(closed, end_s, start_s)
        checks.require(end_s >= start_s, "its start or end is impossible")
        volume = np.where(closed, common["got"].astype(float) + common["sent"], 0)
        seconds = np.maximum(end_s - start_s, 1)
        checks.require(volume <= _MOST_BYTES_PER_SEC * seconds, "its rates are impossibly high")
        volume[(common["flags"] & _BYPASSED > 0) & (common["protections"] & z.TLS > 0)] = 0
        key = _keys(batch, header, common, 3, _DETAIL_TLS, checks)
        # Before z/OS 3.2 only TLS says which end this is. A server's port is usually the lower.
        local, remote, flags = common["local_port"], common["remote_port"], common["flags"]
        calls = np.where(key["role"] > 0, key["role"] == z.CLIENT, local > remote)
        calls = np.where(flags & 0x18, flags & 0x18 == 0x08, calls)
        key["subtype"], key["port"] = 11, np.where(calls, remote, local)
        key["last_port"] = key["port"]
        key["role"] = np.where(key["role"] > 0, key["role"], np.where(calls, z.CLIENT, z.SERVER))
        flow, _ = self._flows_of(key, checks)
        identity = digest(header["system"].view("u4"), stack, common["connection"], start_s)

        def keep(flow: NDArray[Any], identity: NDArray[Any], kept: Flags) -> None:
            spans = r.new_spans(
                flow,
                file=self._number,
                start_s=start_s,
                length_s=end_s - start_s,
                connections=1,
                bytes=volume,
                identity=identity,
            )
            self._records.add_spans(spans.compress(kept))

        keep(flow, identity, checks.sound)
        if (in_tunnel := (key["protections"] > z.IPSEC) & (key["protections"] & z.IPSEC > 0)).any():
            key["protections"] = z.IPSEC
            keep(self._flows_of(key, checks)[0], ~identity, in_tunnel & checks.sound)
        # A connection's times are in UTC, and its record is written at once, in local time.
        ahead_s = seconds_since_1970(header["date"], header["time"]) - end_s
        dated = checks.sound & (event != 2) & ~np.isnan(ahead_s)
        quarters = end_s[dated] // QUARTER_HOUR_S
        systems, ahead_s = header["system"][dated], ahead_s[dated]
        for at in np.unique(systems.view("u4") + 1j * quarters, return_index=True)[1].tolist():
            since_s = quarters[at] * QUARTER_HOUR_S
            self._records.clocks.note(ebcdic(bytes(systems[at])), since_s, ahead_s[at])

    def _flows_of(self, key: Fields, checks: _Checks) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return each record's flow, and the digest of its key."""
        alike = digest(key)
        sound = np.flatnonzero(checks.sound)
        digests, firsts, which = np.unique(alike[sound], return_index=True, return_inverse=True)
        numbers = np.zeros(len(digests), np.int32)
        faults: dict[str, list[int]] = {}
        for index, value in enumerate(digests.tolist()):
            if value not in self._flows:
                found = z.flow_of(key[sound[firsts[index]]])
                self._flows[value] = (
                    found if isinstance(found, str) else self._records.number(found)
                )
            if isinstance(known := self._flows[value], str):
                faults.setdefault(known, []).append(index)
            else:
                numbers[index] = known
        for reason, indexes in faults.items():
            checks.require(~np.isin(alike, digests[indexes]), reason)
        flow = np.zeros(len(key), np.int32)
        flow[sound] = numbers[which]
        return flow, alike


def _section(
    batch: Batch, header: Fields, triplet: int, shape: np.dtype[Any]
) -> tuple[Fields, NDArray[Any]]:
    """Return one section of each record, and its length: 0 where it is absent or misplaced."""
    place = header["places"][:, triplet]
    at, length = place["at"].astype(np.intp), place["length"]
    there = (header["triplets"] > triplet) & (place["count"] > 0)
    there &= (at >= 36) & (at + length <= batch.lengths)
    return batch.fields(np.where(there, at, 0), shape), np.where(there, length, 0)


def _common_parts(
    batch: Batch, shape: np.dtype[Any], checks: _Checks
) -> tuple[Fields, NDArray[Any], Fields]:
    header = batch.fields(0, _HEADER)
    identification, length = _section(batch, header, 0, _IDENTIFICATION)
    stack = np.where(length >= _IDENTIFICATION.itemsize, identification["stack"], 0)
    common, length = _section(batch, header, 1, shape)
    checks.require(length >= shape.itemsize, "its common section is missing or cut short")
    return header, stack, common


def _keys(
    batch: Batch,
    header: Fields,
    common: Fields,
    triplet: int,
    shape: np.dtype[Any],
    checks: _Checks,
) -> Fields:
    key = np.zeros(len(batch), z.KEY)
    key["system"], key["job"] = header["system"], common["job"]
    key["protections"] = common["protections"]
    key["named_for_user"] = z.is_named_for_user(common["job"], common["user"])
    tls, length = _section(batch, header, triplet, shape)
    secured = common["protections"] & z.TLS > 0
    ends = {name: at + kind.itemsize for name, (kind, at, *_) in (shape.fields or {}).items()}
    checks.require(~secured | (length >= ends["exchange"]), "its TLS section is missing")
    for name, end in ends.items():
        np.copyto(key[name], tls[name], where=secured & (length >= end))
    return key
