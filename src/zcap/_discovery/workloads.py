"""One machine's flows as the workloads of a site, with the long tail folded."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from zcap._discovery import records as r
from zcap._discovery.clocks import Zone
from zcap._discovery.details import Details
from zcap._discovery.history import History, Peak
from zcap._discovery.loads import TOTALS, Loads, Members, work_s
from zcap._discovery.options import Refusal, protocol_name, tls_settings
from zcap._discovery.origins import Origins, duration, local_time, readable, volume
from zcap._discovery.result import Machine, Setting, Settings, Unsized, Workload
from zcap._errors import some
from zcap._words import per_sec

NAMED_WORKLOADS = 20  # on one machine, before the rest are folded
_NAMED_UNSIZED = 5  # for each reason
_NOTABLE_PER_SEC = 10
_LONG_INTERVAL_S = 3600 * 1.05
_MINOR_KEYS = ("message_size", "key_reset", "curve")
_RECORD_BYTES = 16_384
_LARGEST_MESSAGE = 100 * 2**20  # MQ's limit


@dataclass
class _Row:
    """Flows that are sized alike. `flow` stands for them all."""

    flow: r.Flow
    members: list[int]
    settings: Settings
    folded: Sequence[str] = ()  # the names of the rows that it took in


def _label(flow: r.Flow) -> str:
    if not flow.ports:
        return flow.name
    ports = "-".join(map(str, dict.fromkeys(flow.ports)))
    return f"{flow.name}:{ports}{' client' * (flow.role == r.CLIENT)}"


def _joined(rows: Sequence[_Row]) -> _Row:
    first = rows[0]
    if len(rows) == 1:
        return first
    settings = dict(first.settings)
    if len({row.flow.cipher for row in rows}) > 1:
        settings["cipher"] = replace(settings["cipher"], remark="that of the largest of them")
    members = [number for row in rows for number in row.members]
    return replace(first, members=members, settings=settings, folded=[_label(x.flow) for x in rows])


def _with_origin(settings: Settings, origin: str) -> Settings:
    return {
        key: own if own.origin or own.assumed else replace(own, origin=origin)
        for key, own in settings.items()
    }


class Workloads:
    """Sorts one machine's flows into workloads, plain channels and what cannot be sized."""

    def __init__(
        self,
        machine: Machine,
        members: Members,
        loads: Loads,
        keyed: Sequence[r.Flow],
        zones: Mapping[str | None, Zone],
        origins: Origins,
        refusal: Refusal,
    ) -> None:
        self._cpc, self._loads, self._zones, self._origins = machine.name, loads, zones, origins
        alike: dict[r.Flow, list[int]] = {}
        for number in members:
            alike.setdefault(keyed[number], []).append(number)
        self._rows: list[_Row] = []
        self._unsized: dict[str, dict[str, list[int]]] = {}
        refusal = partial(refusal, machine=machine.settings["machine"].value)
        for flow, numbers in alike.items():
            if isinstance(settings := tls_settings(flow, refusal), str):
                self._unsized.setdefault(settings, {}).setdefault(_label(flow), []).extend(numbers)
            else:
                self._rows.append(_Row(flow, numbers, settings))
        self._details = Details(loads, origins)

    def sized(self) -> Iterator[Workload]:
        """Yield the workloads, the largest first, and then the plain channels."""
        for security in (r.TLS, r.PLAIN):
            for row in self._folded([row for row in self._rows if row.flow.security == security]):
                yield from self._channel(row) if row.flow.initiator else [self._tls(row)]

    def unsized(self) -> Iterator[Unsized]:
        """Yield the work that zcap cannot size, with its volume."""
        loads = self._loads
        for reason, names in self._unsized.items():
            listed = sorted(names.items(), key=lambda item: -work_s(self._totals(item[1])))
            if len(tail := listed[_NAMED_UNSIZED:]) > 1:
                others = [number for _, members in tail for number in members]
                listed[_NAMED_UNSIZED:] = [(f"{len(tail):,} others", others)]
            for name, members in listed:
                totals = self._totals(members)
                peaks = (loads.series(members, key).peak.value for key in ("connections", "bytes"))
                yield Unsized(
                    name, self._cpc, reason, totals["connections"], totals["bytes"], *peaks
                )

    def _totals(self, members: Members) -> dict[str, int]:
        return {name: round(self._loads.totals[name][members].sum()) for name in TOTALS}

    def _folded(self, rows: Sequence[_Row]) -> list[_Row]:
        """Keep the largest rows, and join the others wherever a unit of their work costs alike."""
        most, ever = self._loads.most_work, work_s(self._loads.totals)
        # A job that is large only for a short time keeps its name too.
        weights = most / (most.sum() or 1) + ever / (ever.sum() or 1)
        rows = sorted(rows, key=lambda row: -weights[row.members].sum())
        classes: dict[Hashable, list[_Row]] = {}
        for row in rows[NAMED_WORKLOADS:]:
            suite = r.suite(row.settings["cipher"].value)
            options = {k: (s.value, s.assumed) for k, s in row.settings.items() if k != "cipher"}
            bulk = suite["operation"].replace("-128", "").replace("-256", "")
            # A channel's role is no option of its own, but it decides who pays for its starts.
            key = (
                row.flow.source,
                row.flow.role,
                row.flow.assumed,
                suite["key_exchange"],
                bulk,
                *options.items(),
            )
            classes.setdefault(key, []).append(row)
        return [*rows[:NAMED_WORKLOADS], *map(_joined, classes.values())]

    def _files(self, row: _Row) -> str:
        return self._origins.of_files(np.unique(self._loads.spans_of(row.members)["file"]).tolist())

    def _start(self, row: _Row, peak: Peak) -> str:
        return local_time(peak.start_s, self._zones[row.flow.system], row.flow.source in r.IN_UTC)

    def _over_time(self, row: _Row, series: History, name: str) -> Setting:
        """Return connections, messages or bytes a second."""
        peak, why = series.peak, ""
        most = f"{volume(peak.value)}/s" if name == "bytes" else per_sec(peak.value)
        origin = f"{self._files(row)}, highest {most} at {readable(self._start(row, peak))}"
        if not series.sliding and peak.length_s > _LONG_INTERVAL_S:
            why = (
                f"The records are means over {duration(peak.length_s)}, so the peak may be higher."
            )
        return Setting(peak.value, origin, why, series, f"{name}/s")

    def _held(self, row: _Row) -> Settings:
        if row.flow.source in r.BY_SECOND:
            return {}
        held = round(self._loads.series(row.members, "held").peak.value)
        return {"connections": Setting(held, remark="the most held open")} if held else {}

    def _workload(self, row: _Row, kind: str, figures: Settings) -> Workload:
        flow, settings = row.flow, _with_origin(figures | row.settings, self._files(row))
        for key, why in flow.assumed:
            settings[key] = replace(settings.get(key, Setting(None)), assumed=why)
        # A plan leads with the first guesses, so those that matter least come last.
        settings = dict(sorted(settings.items(), key=lambda item: item[0] in _MINOR_KEYS))
        systems = r.distinct(self._loads.flows[number].system for number in row.members)
        lpar = systems[0] if len(systems) == 1 else None
        name = "other channels" if flow.initiator else f"other {flow.role}s"
        workload = Workload(
            name if row.folded else _label(flow),
            self._cpc,
            lpar,
            kind,
            flow.source,
            settings,
            totals=self._totals(row.members),
            qualifiers=(
                lpar or "",
                (flow.initiator or "").removesuffix("CHIN"),
                protocol_name(flow) if not row.folded else f"TLS {settings['protocol'].value}",
                settings["cipher"].value,
                f"{settings['key_type'].value.upper()} {settings['key_bits'].value}",
                str(settings["curve"].value) if "curve" in settings else "",
                "client auth" * bool(flow.client_auth),
                "FIPS" * bool(flow.fips),
            ),
            existing=flow.security == r.TLS,
        )
        if series := figures["rate"].series:
            workload.peak_start = self._start(row, series.peak)
            workload.peak_seconds = series.peak.length_s
        if row.folded:
            workload.remark = f"{len(row.folded):,} small ones together: {some(row.folded, 6)}."
        return workload

    def _tls(self, row: _Row) -> Workload:
        opened, sent = (self._loads.series(row.members, n) for n in ("connections", "bytes"))
        rate, traffic = (
            self._over_time(row, opened, "connections"),
            self._over_time(row, sent, "bytes"),
        )
        source, totals = row.flow.source, self._totals(row.members)
        burst = self._details.burst(row.members)
        if burst and burst.value >= max(2 * rate.value, _NOTABLE_PER_SEC):
            why = (
                f"The rate is zERT's mean over each interval, but single connections reach "
                f"{per_sec(burst.value)} for {duration(burst.length_s)}."
            )
            rate = replace(rate, assumed=why)
        if source == r.ZERT_DETAIL:
            why = "SMF 119-11 lacks the traffic of connections that stayed open, which 119-12 has."
            traffic = replace(traffic, assumed=why)
        figures = {
            "rate": rate,
            "bytes_per_sec": replace(traffic, remark="replies only" * (source == r.HTTPSLOG)),
            "payload": Setting(0, "all of the bytes are in bytes_per_sec"),
        }
        if totals["bytes"] and totals["messages"]:
            sends = totals["messages"] * (1 if source == r.HTTPSLOG else 2)
            size = min(max(round(totals["bytes"] / sends), 1), _RECORD_BYTES)
            why = "The log does not show sends, so each request and each reply is taken as one."
            figures["message_size"] = Setting(size, assumed=why)
        figures |= self._held(row) | self._details.settings(row.members, opened.peak)
        return replace(self._workload(row, "tls", figures), traffic=sent)

    def _channel(self, row: _Row) -> Iterator[Workload]:
        """Yield a channel's messages, and its starts, which are handshakes."""
        messages, traffic, opened = (
            self._loads.series(row.members, name) for name in ("messages", "bytes", "connections")
        )
        rate = self._over_time(row, messages, "messages")
        # A channel has one size for all times. This one keeps the peak of its bytes.
        size, totals = traffic.peak.value / (rate.value or 1), self._totals(row.members)
        uneven = size * totals["messages"] > 2 * totals["bytes"]
        why = (
            "Its messages vary in size, so its most bytes are taken to come with its most messages."
        )
        figures = {
            "rate": rate,
            "message_size": Setting(min(max(round(size), 1), _LARGEST_MESSAGE), "", why * uneven),
            "ends": Setting(1, "each queue manager records its own end"),
            **self._held(row),
        }
        if row.settings["protocol"].value == "1.2":
            why = "No record shows SSLRKEYC, as DISPLAY QMGR does, so no key resets are assumed."
            figures["key_reset"] = Setting(0, assumed=why)
        yield replace(self._workload(row, "mq-channel", figures), traffic=traffic)
        if totals["connections"]:
            why = "No record shows resumed sessions, so every handshake counts as full."
            figures = {
                "rate": self._over_time(row, opened, "connections"),
                "payload": Setting(0, "its bytes are with its messages"),
                "resumption": Setting(0.0, assumed=why),
            }
            if row.flow.role == r.CLIENT:
                figures["role"] = Setting(r.CLIENT, "this end starts the channel")
            starts = self._workload(row, "tls", figures)
            yield replace(starts, name=f"{starts.name} starts", totals=dict.fromkeys(TOTALS, 0))
