"""MQ's channel accounting: SMF type 116, subtype 10."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from zcap._catalog.activity import SourceFile
from zcap._discovery import records as r
from zcap._discovery.clocks import QUARTER_HOUR_S
from zcap._readers.smf_records import Batch, DamageError, ebcdic, located
from zcap._readers.usage.smf_fields import TOD_PER_S, tod_seconds

_INTERVAL = struct.Struct(">16xQ12xQQ")  # of QWHS: its end in UTC, local start, and duration
_CHANNEL = struct.Struct(">16x20sxB58xQ12xI12xII20xQQ96x8s16xI")  # of QCST
_EYECATCHER = "QCST".encode("cp037")
_CALLERS = (1, 4, 9)  # sender, requester and cluster sender, which are TLS's clients
_SERVER_CONNECTION = 7
_LONGEST_INTERVAL_S = 25 * 3600
_YEAR_2100_S = 4_102_444_800
_MOST_BYTES_PER_SEC = 1e11


class Channel(NamedTuple):
    """One instance of a channel in one interval."""

    name: bytes
    kind: int
    stopped_at: int  # 0 while it runs
    messages: int  # or MQI calls, on a server-connection channel
    buffers_sent: int
    buffers_received: int
    bytes_sent: int
    bytes_received: int
    peer_serial: bytes  # of the other end's certificate
    cipher: int

    @property
    def sends(self) -> int:
        """What TLS works on: messages, or a client's buffers, as each call has a reply."""
        buffers = self.buffers_sent + self.buffers_received
        return max(buffers * (self.kind == _SERVER_CONNECTION), self.messages)


def channels(record: bytes) -> Iterator[Channel]:
    """Yield the channel sections of one record."""
    for section in located(record, 1):
        if len(section) < _CHANNEL.size or section[4:8] != _EYECATCHER:
            raise DamageError("a channel section is not one")
        yield Channel(*_CHANNEL.unpack_from(section))


class MqReader:
    """Reads the channel accounting records of one file."""

    def __init__(self, file: SourceFile, number: int, records: r.Records) -> None:
        self._file, self._number, self._records = file, number, records

    def read(self, batch: Batch) -> None:
        """Take the 116-10 records among any others."""
        rows: list[tuple[float, ...]] = []
        identities: list[int] = []
        for offset, record in batch.of_type(116, 10):
            self._file.found(r.MQ_CHANNELS)
            try:
                found = list(self._rows(record))
            except DamageError as error:
                self._file.damaged(offset, f"a 116-10 record is left out, as {error}.")
            else:
                rows += found
                identities += [hash((record[4:], index)) for index in range(len(found))]
        if rows:
            flow, start_s, length_s, stopped, messages, volume = np.array(rows).T
            spans = r.new_spans(
                flow,
                file=self._number,
                start_s=start_s,
                length_s=length_s,
                # A start's time is too coarse to place in an interval, but each has one stop.
                connections=stopped,
                held=1 - stopped,
                messages=messages,
                bytes=volume,
                identity=np.array(identities).view("u8"),
            )
            self._records.add_spans(spans)

    def _rows(self, record: bytes) -> Iterator[tuple[float, ...]]:
        header = next(located(record, 0), b"")
        if len(header) < _INTERVAL.size:
            raise DamageError("it has no whole header")
        end, start, duration = _INTERVAL.unpack_from(header)
        length_s = duration / TOD_PER_S
        local_s = tod_seconds(start)
        # The clock in UTC may include leap seconds.
        ahead_s = QUARTER_HOUR_S * round((local_s + length_s - tod_seconds(end)) / QUARTER_HOUR_S)
        start_s = local_s - ahead_s
        if not 0 <= start_s < _YEAR_2100_S or not 0 < length_s <= _LONGEST_INTERVAL_S:
            raise DamageError("its interval is impossible")
        system, manager = ebcdic(record[14:18]), ebcdic(record[18:22])
        self._records.clocks.note(system, start_s, ahead_s)
        for channel in channels(record):
            volume = channel.bytes_sent + channel.bytes_received
            if volume > _MOST_BYTES_PER_SEC * max(length_s, 1):
                raise DamageError("its rates are impossibly high")
            calls_out = channel.kind in _CALLERS
            certified = bool(channel.peer_serial.strip(b"\0\x40"))
            flow = r.Flow(
                r.MQ_CHANNELS,
                system,
                ebcdic(channel.name),
                security=r.TLS if channel.cipher or certified else r.PLAIN,
                role=r.CLIENT if calls_out else r.SERVER,
                cipher=f"{channel.cipher:04X}" if channel.cipher else None,
                # A caller always sees the other end's certificate, and is not told of its own.
                client_auth=None if calls_out else certified,
                initiator=f"{manager}CHIN",
            )
            number = self._records.number(flow)
            yield number, start_s, length_s, channel.stopped_at > 0, channel.sends, volume
