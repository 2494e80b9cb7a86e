"""Which requests open a connection, and so stand for a handshake."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from zcap._discovery import records as r
from zcap._errors import InputError, Message
from zcap._readers.usage.web_logs.client_ports import IDLE_S, Ports
from zcap._readers.usage.web_logs.repeats import Seen
from zcap._readers.usage.web_logs.requests import FIRST_OR_SECOND, UNKNOWN, Requests
from zcap._readers.usage.web_logs.wrappers import Column

_FEW_REQUESTS = 3  # that a connection may have made unlogged, just after a log began
_FIRST_SECONDS = 5
# Connections from before a log may make their second requests in it.
_SECONDS_PER_FIRST, _SPARE_SECONDS = 1.1, 2
_NEGLIGIBLE = 0.01  # of the connections


class _Serials:
    """Follows one nginx's connections, whose serial numbers rise until it is restarted."""

    def __init__(self) -> None:
        self._any, self._firsts = Seen(), Seen()
        self._oldest: int | None = None  # lower ones were opened before the log began

    def opens(self, serial: Column, number: Column, start_s: Column) -> Column:
        if self._oldest is None:
            early = start_s <= start_s[0] + _FIRST_SECONDS
            youngest = early & (number == min(number[early].min(), _FEW_REQUESTS))
            self._oldest = int(serial[youngest].min(initial=serial[early].max() + 1))
        # A connection's first request may be unlogged, or under HTTP/2 end after its second.
        first, opens = number == 1, np.zeros(len(serial), bool)
        ours = first | (serial >= self._oldest)
        opens[ours] = ~self._any.add(serial[ours])
        opens[first] |= self._firsts.add(serial[first])  # a number that is used again
        return opens


class Connections:
    """Counts those of one file, each line by the best that it has: serial, number or port."""

    def __init__(self, records: r.Records) -> None:
        self._records = records
        self._serials: defaultdict[int, _Serials] = defaultdict(_Serials)
        self._ports = Ports()
        # Of the requests under TLS:
        self._requests = self._opened = self._untold = self._second_requests = 0.0

    def opened_by(self, requests: Requests, under_tls: Column) -> Column:
        """Return the connections that each line stands for. A guess is marked in its flow."""
        serial, number, client = requests["serial"], requests["number"], requests["client"]
        origin, start_s, times = requests["origin"], requests["start_s"], requests["times"]
        by_serial = serial != UNKNOWN
        by_number = ~by_serial & (number > 0)
        by_port = ~by_serial & ~by_number & (client != 0)
        untold = ~(by_serial | by_number | by_port)
        opened = np.where(by_number & (number == 1), times, 0.0)
        for server in np.unique(origin[by_serial]).tolist():
            own = by_serial & (origin == server)
            opened[own] = self._serials[server].opens(serial[own], number[own], start_s[own])
        if client.any():
            known_flow = np.where(requests["cut"], UNKNOWN, requests["flow"])
            silence = self._ports.silences(client + origin, start_s, known_flow)
            opened[by_port] = silence[by_port] > IDLE_S
            if (rows := by_port & (number != FIRST_OR_SECOND)).any():
                columns = requests["flow"], start_s, silence, requests["open"], origin
                self._ports.note(*(column[rows] for column in columns))
        self._requests += times[under_tls].sum()
        self._opened += opened[under_tls].sum()
        self._untold += times[under_tls & untold].sum()
        self._second_requests += times[under_tls & by_number & (number == 2)].sum()
        per_connection = self._records.requests_per_connection
        if per_connection and self._misses_first_requests():
            untold |= under_tls
        opened[untold] = times[untold] / (per_connection or 1)
        if per_connection:
            why = (
                f"The log hides its connections, so its requests are divided by {per_connection:g}."
            )
            flows, guessed = list(self._records.flows), untold & under_tls
            for at in np.unique(requests["flow"][guessed]).tolist():
                flow = replace(flows[at], assumed=(*flows[at].assumed, ("rate", why)))
                rows = guessed & (requests["flow"] == at)
                requests["flow"][rows] = self._records.number(flow)
        return opened

    def close(self, name: str, file: int) -> Iterator[r.Spans]:
        """Yield corrections to the count, or refuse a log that hides its connections."""
        if not self._records.requests_per_connection:
            if self._untold > _NEGLIGIBLE * self._opened:
                cause = "its lines have no client's port, and no number for the connection"
                raise _cannot_tell(name, cause)
            if self._misses_first_requests():
                cause = "it lacks their first requests, as Apache's does under HTTP/2"
                raise _cannot_tell(name, cause)
        yield from self._ports.corrections(file, self._records.warnings)

    def _misses_first_requests(self) -> bool:
        too_many = self._second_requests > _SECONDS_PER_FIRST * self._opened + _SPARE_SECONDS
        return too_many or (self._requests > self._untold and not self._opened)


def _cannot_tell(name: str, cause: str) -> InputError:
    template = (
        "{} does not tell connections apart: {}. Give $requests_per_connection (1 sizes for a "
        "handshake with every request), or log as docs/records.md shows."
    )
    return InputError(Message(template, name, cause))
