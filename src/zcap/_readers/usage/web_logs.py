"""The access logs of nginx, Apache and HAProxy, in the formats that docs/discover.md gives.

A line is a request. Only the first of a connection's requests stands for a handshake.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import numpy as np

from zcap._catalog.activity import Activity
from zcap._discovery import records as r
from zcap._errors import Remark
from zcap._readers.formats import HOW_TO_LOG
from zcap._readers.source import Source
from zcap._readers.usage.client_ports import IDLE_S, Column, Ports

_DAMAGED = -1
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
# What may come before a line: nothing, syslog's "haproxy[123]: ", or any other tag.
_PREFIXES = ("", r"[^]\n]{1,200}+\]: ", r"(?:.{1,200}?[]:] )??")
_FAILED = re.compile(r":\d+ \[([^]]{20})\.\d+\] ([^/ ]+)/\S+ (?:\w+ ){0,5}SSL handshake")
_WORD, _SECOND, _COUNT = "[!-~]{1,200}+", "(?P<second>[0-9]{9,10}+)", "[0-9]{1,14}+"
_PROTOCOL = r"(?P<protocol>TLSv1(?:\.[0-3])?|SSLv[23]|-)"
_CIPHER, _VERIFIED = r"(?P<cipher>[\w-]+)", "(?P<verified>[-A-Z]+)"


@dataclass(frozen=True)
class _Format:
    """`line` only cuts a line up, which is quick. `how` checks the words that recur, once."""

    kind: str
    server: str
    line: str
    how: str

    def pattern(self, prefix: str) -> re.Pattern[str]:
        return re.compile(rf"^{prefix}{self.line}\n", re.MULTILINE)


_FORMATS = (
    _Format(
        r.NGINX,
        "nginx",
        rf"{_SECOND}\.[0-9]++ (?P<serial>{_COUNT}) (?P<request>{_COUNT}) "
        rf"(?P<how>{_WORD} {_WORD} {_WORD} . [-A-Z]++)(?::.*)? (?P<bytes>{_COUNT} {_COUNT})",
        rf"{_PROTOCOL} {_CIPHER} (?P<curve>[\w-]+) (?P<resumed>[-.r]) {_VERIFIED}",
    ),
    *(
        _Format(
            r.APACHE,
            "Apache",
            rf"{_SECOND} (?P<request>{_COUNT}) (?P<how>{_WORD} {_WORD} {_WORD} [-A-Z]++)(?::.*)? "
            rf"(?P<bytes>{_COUNT} {_COUNT}){client}",
            rf"{_PROTOCOL} {_CIPHER} (?P<resumed>Initial|Resumed|-) {_VERIFIED}",
        )
        for client in ("", f" (?P<client>{_WORD})")
    ),
    *(
        _Format(
            r.HAPROXY,
            "HAProxy",
            rf"{_SECOND}\.{connection} (?P<how>{_WORD} {_WORD} .) "
            rf"(?P<bytes>{_COUNT} \+?{_COUNT})",
            rf"{_PROTOCOL} {_CIPHER} (?P<resumed>[-01])",
        )
        # With no client, only the milliseconds tell one server's lines from another's.
        for connection in (
            f"(?P<serial>{_COUNT}) (?P<request>{_COUNT})",
            f"[0-9]++ (?P<client>{_WORD})",
        )
    ),
    _Format(
        r.HTTPSLOG,
        "HAProxy",
        rf"(?P<client>{_WORD}) \[(?P<stamp>.{{20}})\.[0-9]++\] (?P<frontend>{_WORD}) {_WORD} "
        rf"{_WORD} {_WORD} \+?(?P<bytes>{_COUNT}) {_WORD} {_WORD} {_WORD} "
        rf'(?P<open>{_COUNT})/.*" '
        r"[!-~]+/(?P<resumed>.) [^/\n]*+/(?P<how>[!-~]++)",
        rf"(?P<frontend>[\w.:-]+)~? (?P<resumed>[-01]) {_PROTOCOL}/{_CIPHER}",
    ),
)


class _Memo(dict[Any, int]):
    """Works each value out once. Looking one up costs less than calling a cached function."""

    def __init__(self, function: Callable[[Any], int]) -> None:
        super().__init__()
        self._function = function

    def __missing__(self, key: Any) -> int:
        self[key] = value = self._function(key)
        return value

    def column(self, keys: Iterable[Any]) -> Column:
        return np.fromiter(map(self.__getitem__, keys), np.int64)


def is_log(source: Source) -> bool:
    """Tell whether a file is a web server's log, by its start alone."""
    with_tls = re.search(r"(TLSv1(\.[0-3])?|SSLv3)([ \t]+|/)[A-Z][\w-]{6}", source.start[: 2**20])
    request = r'\[\d\d/\w{3}/\d{4}:.{1,300}"[A-Z]{3,7} /'
    return bool(with_tls or re.search(request, source.start[: 2**16]))


def read_log(source: Source, activity: Activity, records: r.Records) -> None:
    """Read a log in any of the formats. A system log may start with much else."""
    marked = re.search(r"(TLSv1[.0-3]*|SSLv3)[ \t/]+[A-Z]", source.start)
    at = source.start.rfind("\n", 0, marked.start()) + 1 if marked else 0
    sample = "".join(map(_single_spaced, source.start[at : at + 2**14].split("\n")))
    for prefix in _PREFIXES:
        for shape in _FORMATS:
            if shape.pattern(prefix).search(sample):
                activity.found(shape.kind)
                reader = _LogReader(shape, prefix, activity, records)
                for first, text in source.line_batches():
                    reader.read(first, text)
                reader.close()
                return
    what = "TLS's names, but not in a log format that zcap reads"
    if not marked:
        what = "a web server's log that says nothing of TLS"
    source.file.holds = f"{what}; {HOW_TO_LOG}"


def _single_spaced(line: str) -> str:
    return " ".join(line.split()) + "\n"


class _LogReader:
    def __init__(self, shape: _Format, prefix: str, activity: Activity, records: r.Records) -> None:
        self._shape, self._records = shape, records
        self._file, self._number = activity.file, len(activity.files) - 1
        self._usual, self._any = shape.pattern(prefix), shape.pattern(_PREFIXES[-1])
        self._flows = _Memo(self._flow)
        self._ports = Ports()
        self._firsts = self._followers = 0  # Apache's first and second requests

    def read(self, first: int, text: str) -> None:
        """Take a run of lines, given the number of the first."""
        parts, step = self._usual.split(text), self._usual.groups + 1
        words = {name: parts[index::step] for name, index in self._usual.groupindex.items()}
        between, lines = parts[::step], first + np.arange(len(words["how"]))
        if any(between):
            lines = self._retry(first, between, words)
        if not len(lines):
            return

        def numbers(name: str) -> Column:
            figures = np.fromstring(" ".join(words[name]), np.int64, sep=" ")
            return figures.reshape(len(lines), -1).sum(axis=1)  # type: ignore[no-any-return]

        if self._shape.kind == r.HTTPSLOG:
            second = _Memo(_seconds).column(words["stamp"])
            told = zip(words["frontend"], words["resumed"], words["how"], strict=True)
            flow = self._flows.column(told)
        else:
            second, flow = numbers("second"), self._flows.column(words["how"])
        sound = (second != _DAMAGED) & (flow != _DAMAGED)
        silence = np.zeros(len(lines), int)
        if "client" in words:
            who = np.fromiter(map(hash, words["client"]), np.int64)
            silence = self._ports.silences(who + flow, second)
        else:
            who = numbers("serial" if "serial" in words else "request")
        opens = silence > IDLE_S
        if self._shape.kind == r.APACHE:
            # It counts earlier requests from 0, but under HTTP/2 it gives every request a 1.
            earlier = numbers("request")
            opens = (earlier == 0) | (opens & (earlier == 1))
            self._firsts += int(opens.sum())
            self._followers += int((earlier == 1).sum()) * ("client" not in words)
        elif "request" in words:
            opens = numbers("request") == 1
        elif sound.any():
            now_open = numbers("open")[sound] if "open" in words else None
            self._ports.note(flow[sound], second[sound], silence[sound], now_open)
        for line in lines[~sound].tolist():
            self._reject(line)
        self._add(*(values[sound] for values in (flow, second, opens, numbers("bytes"), who)))

    def close(self) -> None:
        """Correct, or warn of, the connections that a format hides."""
        for spans in self._ports.corrections(self._number, self._records.warnings):
            self._records.add_requests(spans)
        if self._followers > self._firsts + max(self._firsts // 100, 2):
            message = (
                f"An Apache log has {self._followers:,} second requests but {self._firsts:,} "
                "first ones, as under HTTP/2, whose connections it then misses. Add "
                "%{c}a:%{remote}p at the end of its LogFormat."
            )
            self._records.warnings.append(Remark("missed_connections", message))

    def _retry(self, first: int, between: list[str], words: dict[str, list[str]]) -> Column:
        """Try the lines that did not match again, loosely. Return the line of each row."""
        skipped = np.zeros(len(between), int)
        retried, failures, earlier = [], [], 0
        for index, text in ((index, text) for index, text in enumerate(between) if text):
            for number, line in enumerate(text.split("\n"), first + index + earlier):
                if match := self._any.match(_single_spaced(line)):
                    retried.append(number)
                    for name, column in words.items():
                        column.append(match[name])
                elif (failed := _FAILED.search(line)) and (second := _seconds(failed[1])) >= 0:
                    flow = r.Flow(self._shape.kind, None, f"HAProxy {failed[2]}", r.FAILED)
                    failures.append((self._records.number(flow), second, 1, 0, 0))
                elif line.strip():
                    self._reject(number)
            skipped[index] = text.count("\n")
            earlier += int(skipped[index])
        if failures:
            self._add(*np.array(failures).T)
        matched = first + np.arange(len(between) - 1) + np.cumsum(skipped)[:-1]
        return np.concatenate([matched, np.array(retried, int)])

    def _reject(self, line: int) -> None:
        # The line may hold a client's address, so it is not quoted.
        self._file.damaged(line, f"this is no line of the {self._shape.kind}, and is left out.")

    def _add(self, flow: Column, second: Column, opens: Column, size: Column, who: Column) -> None:
        counts = {"connections": opens, "bytes": size, "identity": who.view("u8")}
        requests = r.new_spans(flow, file=self._number, start_s=second, messages=1, **counts)
        self._records.add_requests(requests)

    def _flow(self, told: str | tuple[str, ...]) -> int:
        how = told if isinstance(told, str) else " ".join(told)
        if not (match := re.fullmatch(self._shape.how, how, re.ASCII)):
            return _DAMAGED
        facts = match.groupdict()
        name = f"{self._shape.server} {facts.get('frontend', '')}".strip()
        flow = r.Flow(self._shape.kind, None, name, r.PLAIN)
        if facts["protocol"] != "-":
            version, verified = facts["protocol"].removeprefix("TLSv"), facts.get("verified")
            flow = replace(
                flow,
                security=r.TLS,
                protocol="1.0" if version == "1" else version,
                cipher=r.suite(facts["cipher"]).get("code", facts["cipher"]),
                curve=None if facts.get("curve", "-") == "-" else facts["curve"],
                resumed=facts["resumed"] in ("r", "Resumed", "1"),
                client_auth=verified not in ("NONE", "-") if verified else None,
            )
        return self._records.number(flow)


def _seconds(stamp: str) -> int:
    """Read HAProxy's 25/Dec/2026:15:48:02, whatever the locale."""
    try:
        month = _MONTHS.index(stamp[3:6]) + 1
        moment = datetime.fromisoformat(f"{stamp[7:11]}-{month:02}-{stamp[:2]}T{stamp[12:]}")
    except ValueError:
        return _DAMAGED
    usable = 1970 <= moment.year < 2200 and not moment.tzinfo
    return int((moment - r.EPOCH).total_seconds()) if usable else _DAMAGED
