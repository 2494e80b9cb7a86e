"""From a line's named fields, whatever its format, to the figures of its request."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np

from zcap._discovery import records as r
from zcap._readers.usage.web_logs.layouts import PART_OF_A_LINE, Fields, Layout
from zcap._readers.usage.web_logs.wrappers import Column, Lines

Requests = dict[str, Column]  # `RequestReader.read` names the columns

UNKNOWN = -1
FIRST_OR_SECOND = -2  # Apache counts earlier requests, but under HTTP/2 it always counts 1
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_COMMON_TIME = re.compile(rf"(\d\d)/({'|'.join(_MONTHS)})/(\d{{4}}):([\d:]{{8}}) ?(.*)")
_YEAR_2000_S, _YEAR_2200_S, _YEAR_S, _MOST = 946_684_800, 7_258_118_400, 366 * 86_400, 1e15
_ZONE_STEP_S = 900
_LONG_LINE = 900  # HAProxy's limit of 1,024 bytes includes syslog's prefix
_UNITS_S = {"request_time": 1, "duration_ms": 1e-3, "duration_us": 1e-6, "duration_ns": 1e-9}
_FLOW_FIELDS = (
    *("ssl_protocol", "named_protocol", "ssl_cipher", "ssl_curve", "ssl_session_reused"),
    *("ssl_client_verify", "client_subject", "scheme", "frontend", "failure"),
)
# All the clients of a Unix socket have one name, such as unix:1.
_WITH_PORTS = re.compile(r"(?:(?:[0-9.]++|(?!unix:).*):[1-9][0-9]*+\n)*+")
_REPLIES_ONLY = "The log does not show the bytes of requests, so only replies are counted."
_NOTHING = (None, "None", "", "-")


def chosen(requests: Requests, rows: Column) -> Requests:
    """Return some rows, given by a mask or by their places."""
    if rows.dtype == bool and rows.all():
        return requests
    return {name: column[rows] for name, column in requests.items()}


def joined(parts: Sequence[Requests]) -> Requests:
    """Put requests together, in the order of their lines."""
    if len(parts) == 1:
        return parts[0]
    whole = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return chosen(whole, np.argsort(whole["line"], kind="stable"))


class _Memo(dict[Any, Any]):
    """Works each value out once. Looking one up costs less than calling a cached function."""

    def __init__(self, function: Callable[[Any], float]) -> None:
        super().__init__()
        self._function = function

    def __missing__(self, key: Any) -> float:
        self[key] = value = self._function(key)
        return value

    def column(self, keys: Iterable[Any]) -> Column:
        return np.fromiter(map(self.__getitem__, keys), float)


class RequestReader:
    """Reads the fields of one file."""

    def __init__(self, records: r.Records) -> None:
        self._records = records
        self._names_tls = False  # whether any line so far has named a protocol

    def read(self, layout: Layout, lines: Lines, fields: Fields) -> Requests:
        """Return the requests. One whose figures make no sense has `flow` UNKNOWN."""
        count = len(lines.texts)

        def figures(name: str, absent: float = 0) -> Column:
            return _figures(fields[name], absent) if name in fields else np.full(count, absent)

        duration_s = np.zeros(count)
        for name in fields.keys() & _UNITS_S:
            duration_s = figures(name) * _UNITS_S[name]
        start_s = _starts_s(fields, duration_s)
        size = figures("request_length") + figures(
            "bytes_sent" if "bytes_sent" in fields else "body_bytes_sent"
        )
        serial, number = figures("connection", UNKNOWN), figures("connection_requests", UNKNOWN)
        number[number == 0] = 1  # HAProxy in mode tcp, where a line is a connection
        client = _clients(fields, count)
        if "keepalives" in fields:
            number = figures("keepalives") + 1
            number[(number == 2) & (client != 0)] = FIRST_OR_SECOND
        elif "session_end" in fields or "failure" in fields:
            number[:] = 1
        zone_s = np.zeros(count)
        if "local_start" in fields and "start_s" in fields:
            zone_s = start_s - _Memo(_seconds).column(fields["local_start"])
            zone_s = np.round(np.nan_to_num(zone_s) / _ZONE_STEP_S) * _ZONE_STEP_S
        sound = (start_s >= _YEAR_2000_S) & (start_s < _YEAR_2200_S) & (duration_s < _YEAR_S)
        sound &= (duration_s >= 0) & (size >= 0) & (abs(size + serial + number) < _MOST)

        def whole(values: Column) -> Column:
            return np.where(sound, values, UNKNOWN).astype(np.int64)

        cut = np.full(count, layout is PART_OF_A_LINE)
        if layout.kind == r.HTTPSLOG:
            cut |= np.fromiter(map(len, lines.texts), int, count) > _LONG_LINE
        numbered = (
            "request_count" in fields or "utc_start" in fields
        )  # Traefik's clock has nanoseconds
        return {
            "line": lines.numbers,
            "origin": lines.origins,
            "times": lines.times,
            "digest": np.fromiter(map(hash, lines.texts), np.int64, count),
            # Whether no other request can have the same line.
            "unique": numbered | (serial >= 0) & (number > 0),
            "cut": cut,  # whether it may have lost its end
            "flow": whole(self._flows(layout, fields, count)),
            "start_s": whole(start_s),
            "zone_s": whole(zone_s),  # UTC less the time that the line also gives
            "end_s": whole(start_s + duration_s),
            "duration_s": duration_s if fields.keys() & _UNITS_S else np.full(count, np.nan),
            "bytes": size,
            "serial": whole(serial),
            "number": whole(number),  # on its connection, from 1
            "client": client,
            "open": whole(figures("open", UNKNOWN)),
        }

    def _flows(self, layout: Layout, fields: Fields, count: int) -> Column:
        blank = r.Flow(layout.kind, None, layout.server)
        if "request_length" not in fields:
            blank = replace(blank, assumed=(("bytes_per_sec", _REPLIES_ONLY),))
        runs = [run for run in fields if run.split()[0] in _FLOW_FIELDS]
        flows = _Memo(partial(self._flow, blank, runs))
        self._names_tls |= any(fields.get("named_protocol", fields.get("ssl_protocol", ())))
        if len(runs) == 1:
            return flows.column(fields[runs[0]])
        keys = zip(*(fields[run] for run in runs), strict=True)
        return flows.column(keys if runs else [()] * count)

    def _flow(self, blank: r.Flow, runs: list[str], values: Any) -> int:
        names = " ".join(runs).split()
        said: dict[str, str] = {}
        for run, value in zip(runs, [values] if len(runs) == 1 else values, strict=True):
            words = re.split("[ /]", value) if " " in run else [value]
            said |= {n: w for n, w in zip(run.split(), words, strict=True) if w not in _NOTHING}
        frontend = said.get("frontend", "")
        flow = replace(blank, name=f"{blank.name} {frontend.rstrip('~')}".strip())
        if "failure" in said:
            flow = replace(flow, security=r.FAILED)
        elif protocol := said.get("ssl_protocol") or said.get("named_protocol"):
            version, cipher = protocol.removeprefix("TLSv"), said.get("ssl_cipher")
            if not re.fullmatch(r"(1(\.[0-3])?|SSLv[23]) [\w-]*", f"{version} {cipher or ''}"):
                return UNKNOWN
            reused, verified = said.get("ssl_session_reused"), said.get("ssl_client_verify")
            client_auth = verified not in ("NONE", "0") if verified else None
            flow = replace(
                flow,
                protocol="1.0" if version == "1" else version,
                cipher=r.suite(cipher).get("code", cipher),
                curve=said.get("ssl_curve"),
                resumed=reused in ("r", "Resumed", "1") if reused else None,
                client_auth="client_subject" in said or client_auth,
            )
        elif not self._has_unnamed_tls(names, said):
            flow = replace(flow, security=r.PLAIN)
        return self._records.number(flow)

    def _has_unnamed_tls(self, names: list[str], said: dict[str, str]) -> bool:
        """Tell whether a line that names no protocol is to be sized as TLS."""
        if "ssl_protocol" in names:
            return False
        if "frontend" in said:
            return said["frontend"].endswith("~")
        return said["scheme"] == "https" if "scheme" in said else not self._names_tls


def _figures(values: Sequence[Any] | Column, absent: float) -> Column:
    """Read JSON's numbers, which may be texts. One that is there but makes no sense is NaN."""
    if isinstance(values, np.ndarray):
        return values

    def figure(value: Any) -> float:
        try:
            return absent if value in _NOTHING else float(value)
        except (ValueError, TypeError, OverflowError):
            return math.nan

    try:
        figures = np.fromiter(map(float, values), float, len(values))
    except (ValueError, TypeError, OverflowError):
        figures = np.fromiter(map(figure, values), float, len(values))
    return np.where(np.isinf(figures), np.nan, figures)


def _starts_s(fields: Fields, duration_s: Column) -> Column:
    """Return when each request began. nginx gives the time at which it ended."""
    if "msec" in fields:
        return np.round(np.subtract(_figures(fields["msec"], math.nan), duration_s), 3)
    if "start_s" in fields:
        return _figures(fields["start_s"], math.nan)
    if "utc_start" in fields:
        return _Memo(_seconds).column(map(itemgetter(slice(19)), fields["utc_start"]))
    if "local_start" in fields:
        return _Memo(_seconds).column(fields["local_start"])
    if "time" in fields:
        return _Memo(_seconds).column(fields["time"]) - duration_s
    return duration_s * math.nan


def _seconds(stamp: str) -> float:
    """Read ISO 8601, seconds since 1970, or 25/Dec/2026:15:48:02 +0100 whatever the locale."""
    if common := stamp[2:3] == "/" and _COMMON_TIME.fullmatch(stamp):
        day, month, year, time, zone = common.groups()
        stamp = f"{year}-{_MONTHS.index(month) + 1:02}-{day}T{time}{zone}"
    try:
        if stamp[4:5] != "-":
            return float(stamp)
        moment = datetime.fromisoformat(stamp)
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except ValueError:
        return math.nan


def _clients(fields: Fields, count: int) -> Column:
    """Return a number for each address and port, or 0 where there is no port."""
    if "client" in fields:
        clients = fields["client"]
    elif "remote_addr" in fields and "remote_port" in fields:
        clients = list(map("{}:{}".format, fields["remote_addr"], fields["remote_port"]))
    else:
        return np.zeros(count, np.int64)
    numbers = np.fromiter(map(hash, clients), np.int64, count)
    is_apache = "keepalives" in fields  # which always has a port
    if not is_apache and not _WITH_PORTS.fullmatch("\n".join(clients) + "\n"):
        numbers *= [bool(_WITH_PORTS.fullmatch(f"{client}\n")) for client in clients]
    return numbers
