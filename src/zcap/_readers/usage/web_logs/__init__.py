"""Web servers' access logs, in the formats that docs/records.md gives.

Lines are unwrapped, cut into named fields and read as requests. Copies are dropped, and the
requests that open a connection are marked.
"""

import re
from collections.abc import Callable, Iterator

import numpy as np

from zcap._catalog.activity import Activity
from zcap._discovery import records as r
from zcap._messages import warning
from zcap._readers.formats import HOW_TO_LOG
from zcap._readers.source import Source
from zcap._readers.usage.web_logs.connections import Connections
from zcap._readers.usage.web_logs.layouts import LAYOUTS, PART_OF_A_LINE, Layout
from zcap._readers.usage.web_logs.repeats import Copies
from zcap._readers.usage.web_logs.requests import UNKNOWN, RequestReader, Requests, chosen, joined
from zcap._readers.usage.web_logs.timing import Timeline
from zcap._readers.usage.web_logs.wrappers import Column, Lines, tidy, unwrapped

_SIGNS = (
    r"(?:TLSv1(?:\.[0-3])?|SSLv3)[ \t/]+[A-Z][\w-]{6}",
    r"\[\d\d/\w{3}/\d{4}:\d\d:",
    r'bytes_sent\\?"',
    r'DownstreamContentSize\\?"',
)
_MOST_WRAPPERS = 4
_PATIENCE = 2  # megabytes in which no line is understood


def is_log(source: Source) -> bool:
    """Tell whether a file is a web server's log. A system log may start with much else."""
    return any(re.search(sign, source.start) for sign in _SIGNS)


def read_log(source: Source, activity: Activity, records: r.Records) -> None:
    """Read a log, whose lines may be in any of the formats."""
    log, copies = _Log(source, len(activity.files) - 1, records), Copies()
    for count, lines in enumerate(unwrapped(source)):
        if parts := list(log.requests_in(lines)):
            log.add(copies.dropped_from(joined(parts)))
        if count >= _PATIENCE and not source.file.kinds:
            break
    for requests in copies.rest():
        log.add(requests)
    if not source.file.kinds:
        source.file.damage.clear()
        source.file.unlisted_damage = 0
        source.file.holds = f"no log line with a time and bytes that zcap reads; {HOW_TO_LOG}"
    if copies.count:
        records.warnings.append(warning("counted_once.lines", file=source.name, count=copies.count))
    log.close()


class _Log:
    def __init__(self, source: Source, number: int, records: r.Records) -> None:
        self._file, self._number, self._records = source.file, number, records
        self._reader = RequestReader(records)
        self._connections = Connections(records)
        self._timeline = Timeline(records, source.name)

    def requests_in(self, lines: Lines) -> Iterator[Requests]:
        """Read each line by the layout that it fits, and report those that fit none."""
        damaged: list[int] = []
        for attempt in range(_MOST_WRAPPERS + 1):
            for layout in _likeliest_first(lines, attempt):
                fitting, fields = layout.cut(lines)
                if fitting.any():
                    requests = self._reader.read(layout, lines.where(fitting), fields)
                    damaged += requests["line"][requests["flow"] == UNKNOWN].tolist()
                    if (sound := requests["flow"] != UNKNOWN).any():
                        self._file.found(layout.kind)
                        yield chosen(requests, sound)
                    if not (lines := lines.where(~fitting)).texts:
                        break
            if lines.texts:
                tidy(lines, any_tag=attempt > 0)
                lines = lines.where(np.array(lines.texts, object) != "")
            if not lines.texts:
                break
        for line in sorted([*damaged, *lines.numbers.tolist()]):
            # The line may hold a client's address, so it is not quoted.
            self._file.damaged(line, "this is no line of an access log, and is left out.")

    def add(self, requests: Requests) -> None:
        if not len(requests["line"]):
            return

        def of_flow(fact: Callable[[r.Flow], object]) -> Column:
            facts: Column = np.array(list(map(fact, self._records.flows)))[requests["flow"]]
            return facts

        under_tls = of_flow(lambda flow: flow.security == r.TLS)
        requests["cut"] &= of_flow(lambda flow: not r.suite(flow.cipher))
        if requests["cut"].any():
            _complete_cut_lines(requests, of_flow(lambda flow: hash(flow.name)), under_tls)
        times = requests["times"] = np.where(requests["unique"], 1, requests["times"])
        opened = self._connections.opened_by(requests, under_tls)
        spans = r.new_spans(
            requests["flow"],
            file=self._number,
            start_s=requests["start_s"],
            connections=opened,
            messages=times * of_flow(lambda flow: flow.security != r.FAILED),
            bytes=times * requests["bytes"],
            identity=(times * requests["digest"]).view("u8"),
        )
        is_local = of_flow(lambda flow: flow.source not in r.IN_UTC)
        self._timeline.add(spans, requests, is_local, under_tls)

    def close(self) -> None:
        for spans in self._connections.close(self._file.name, self._number):
            self._records.add_requests(spans)
        self._timeline.close()


def _likeliest_first(lines: Lines, attempt: int) -> list[Layout]:
    ordered = sorted(
        LAYOUTS, key=lambda layout: not layout.fits(lines.texts[len(lines.texts) // 2])
    )
    # Only once blanks are evened out is a line that fits nothing else known to be cut.
    return ordered + [PART_OF_A_LINE] * (attempt > 0)


def _complete_cut_lines(requests: Requests, frontend: Column, under_tls: Column) -> None:
    """Give a line that lost its end the TLS and clock of its frontend's last whole line."""
    cut = requests["cut"] & under_tls
    for name in np.unique(frontend[cut]).tolist():
        rows = np.flatnonzero(cut & (frontend == name))
        if len(whole := np.flatnonzero(~cut & under_tls & (frontend == name))):
            before = whole[(np.searchsorted(whole, rows) - 1).clip(0)]
            requests["flow"][rows] = requests["flow"][before]
            for time in ("start_s", "end_s"):
                requests[time][rows] += requests["zone_s"][before]
