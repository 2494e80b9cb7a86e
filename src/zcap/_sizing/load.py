"""One machine's load in one scenario: its workloads, on top of what it carries today.

Each interval is added up before a peak is taken. Only the intervals that are the peak of
something in some month are kept, so a year of them costs little more than one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np

from zcap._catalog.machines import ENGINES, ratings
from zcap._inputs.baseline import Figure, ModeBaseline
from zcap._inputs.site import Cpc, Job, Site
from zcap._models.estimate import BASES, US_PER_S, Estimate
from zcap._models.series import Series
from zcap._operations import CARD_MODES
from zcap._sizing.costing import Costing, costing_of, in_storm
from zcap._sizing.counting import Array, ratio, stacked
from zcap._sizing.flows import Clock, Flow, busiest, flows_of
from zcap._sizing.hardware import Hardware, given_hardware
from zcap._workloads.routing import ACCELERATOR, COPROCESSOR, Routing

CURRENT = {"cp": "current_msu", "ifl": "current_ifls"}  # the options that give today's load
_NONE = Estimate(0.0, 0.0, 0.0)


class Today(NamedTuple):
    """What one machine carries today."""

    cpc: Cpc
    growth: Array
    existing: list[Flow]  # part of it, and among the work too: only a change to them counts
    retired: list[Flow]  # part of it, and replaced


class EngineLoad(NamedTuple):
    """The load on one kind of processor, in PCI."""

    work: Estimate
    net: Estimate  # the work, less the part that today's load holds already
    retired: Array
    today: Array  # in MSU for CPs, and in busy processors for IFLs


class CardLoad(NamedTuple):
    """The load on the cards of one mode, in cards' worth of measured throughput."""

    work: Estimate
    other: Array  # today's, apart from the work
    total: Estimate
    requests: dict[str, Array]  # today's other work, as the mean number on the cards by RMF's timer


@dataclass(frozen=True, eq=False)
class Load:
    site: Site
    cpc: Cpc  # that carries it
    months: Array  # from today; a sweep has a 0 for each of its rows
    clock: Clock
    lost: Cpc | None = None  # a machine whose work and load have moved here
    storm: bool = False  # of the moved work, if there is any, and else of all
    every_interval: bool = False
    undisputed: bool = False  # see Routing
    _routed: dict[frozenset[str], "Routed"] = field(default_factory=dict, init=False)
    _months: dict[int, "Load"] = field(default_factory=dict, init=False)

    @cached_property
    def given(self) -> Hardware:
        return given_hardware(self.cpc)

    @cached_property
    def work(self) -> list[tuple[Job, bool]]:
        """Each workload that runs here, and whether it is in a storm."""
        moved = self.lost.moving if self.lost else []
        own = [(job, self.storm and not self.lost) for job in self.cpc.jobs]
        return own + [(job, self.storm) for job in moved]

    @cached_property
    def engines(self) -> list[str]:
        """The kinds of processor that it needs, the main one first."""
        used = {self.cpc.main_engine, *(self.cpc.engine_of(job) for job, _ in self.work)}
        for cpc in filter(None, (self.cpc, self.lost)):
            used |= {e for e, name in CURRENT.items() if np.any(getattr(cpc.options, name))}
        return sorted(used, key=ENGINES.index)

    def costings(self, routing: Routing) -> Iterator[Costing]:
        for job, storm in self.work:
            request = self.cpc.request(job)
            yield costing_of((storm and in_storm(request, job.keys.storm_rate)) or request, routing)

    def moves(self, routing: Routing, other: Routing) -> bool:
        """Tell whether any work goes to other card modes under another routing."""
        pairs = zip(self.costings(routing), self.costings(other), strict=True)
        return any(one.modes != two.modes for one, two in pairs)

    def offloads(self, routing: Routing, other: Routing) -> bool:
        """Tell whether a routing leaves no work in software that cards take under another."""
        pairs = zip(self.costings(routing), self.costings(other), strict=True)
        return all(one.card_calls >= two.card_calls for one, two in pairs)

    def on(self, modes: frozenset[str]) -> "Routed":
        """Route the work among the card modes that some hardware has."""
        if modes not in self._routed:
            self._routed[modes] = Routed(self, self.routing(modes))
        return self._routed[modes]

    @cached_property
    def throughout(self) -> "Load":
        """One month's load in every interval, for what is decided away from the peaks."""
        kept = self.every_interval or self.clock.timeline is None or len(self.months) > 1
        return self if kept else replace(self, every_interval=True)

    def in_month(self, month: int) -> "Load":
        if len(self.months) > 1 and month not in self._months:
            self._months[month] = replace(self, months=np.array([month]))
        return self._months.get(month, self)

    def routing(self, modes: frozenset[str]) -> Routing:
        return replace(Routing.among(modes), undisputed=self.undisputed)

    def growth_of(self, job: Job) -> Array:
        # For one month that is a plain number, on which sums are far quicker.
        months = self.months.squeeze()[()] - self.site.first_month(job)
        return (1 + self.cpc.yearly_growth(job)) ** (months / 12) * (months >= 0)

    def over_months(self, values: Array) -> Array:
        """Return the most that any month has. The rows of a sweep stay apart."""
        return (
            np.max(values, axis=-1, keepdims=True)
            if self.months[-1] and np.ndim(values)
            else values
        )

    @cached_property
    def today(self) -> list[Today]:
        return [self._today_of(cpc) for cpc in (self.cpc, self.lost) if cpc]

    def _today_of(self, cpc: Cpc) -> Today:
        options, cards = cpc.options, (cpc.before or cpc).cards
        growth = (1 + options.current_growth) ** (self.months / 12)
        modes = (
            cpc.baseline.modes if cpc.baseline else [m for m in cards or () if cards and cards[m]]
        )
        routing = Routing() if cards is None else Routing.among(modes)

        def flows(job: Job, factor: Array) -> Iterator[Flow]:
            return flows_of(job, cpc.request(job), routing, self.clock, factor)

        # A workload's own growth takes the place of the machine's, and does not add to it.
        existing = [
            flow
            for job in cpc.jobs
            if job.keys.existing
            for flow in flows(job.today or job, growth)
        ]
        return Today(cpc, growth, existing, [f for old in cpc.replaced for f in flows(old, growth)])

    def flows(self, routing: Routing) -> list[Flow]:
        """Return the work. A replaced workload is part of it until its replacement starts."""
        running = [(job, storm, self.growth_of(job)) for job, storm in self.work]
        for today in self.today:
            for old in today.cpc.replaced:
                new = [job for job in self.site.jobs if old.name in job.keys.replaces]
                if until := max(map(self.site.first_month, new), default=0):
                    running.append((old, False, today.growth * (self.months < until)))
        cpc = self.cpc
        return [
            flow
            for job, storm, growth in running
            for flow in flows_of(job, cpc.request(job), routing, self.clock, growth, storm)
        ]


class Routed:
    """A load under one routing, added up for each kind of processor and each card mode."""

    intervals: Array  # of the timeline, that the sums are for
    varying: set[str]  # the resources whose load varies, unless every interval is kept

    def __init__(self, load: Load, routing: Routing, first: "Routed | None" = None) -> None:
        self.load, self.routing, self.flows = load, routing, load.flows(routing)
        self.intervals, self.varying = (first.intervals, first.varying) if first else self._peaks()
        self.rates = [flow.rate_in(self.intervals) for flow in self.flows]
        self._zero = np.zeros((len(self.intervals), len(load.months)))
        self.cells = self._zero.size
        self.timed: dict[object, Any] = {}  # the timings worked out so far, by hardware
        self.engines = {engine: self._on_engine(engine) for engine in load.engines}

    @cached_property
    def cards(self) -> dict[str, CardLoad]:
        return {mode: self._on_cards(mode) for mode in CARD_MODES}

    @property
    def rank(self) -> Array:
        """The weakest basis of any of its sums, as an index into BASES."""
        sums = [*(e.work for e in self.engines.values()), *(c.total for c in self.cards.values())]
        return reduce(np.maximum, (each.rank for each in sums))

    @cached_property
    def overflowing(self) -> "Routed | None":
        """The same, with all that Linux's driver spreads over both modes on the coprocessors."""
        load, routing = self.load, replace(self.routing, overflow=True)
        linux = (load.cpc.request(job).workload.platform == "linux" for job, _ in load.work)
        pooled = {ACCELERATOR, COPROCESSOR} <= routing.modes and any(linux)
        return Routed(load, routing, self) if pooled and load.moves(self.routing, routing) else None

    def _peaks(self) -> tuple[Array, set[str]]:
        """Return the intervals to keep, and the resources whose load varies."""
        load = self.load
        if load.clock.timeline is None:
            return np.zeros(1, np.intp), set()
        if load.every_interval:
            return np.arange(len(load.clock.timeline.start_s)), set()
        varying, found = set[str](), {0}
        for resource, terms in self._sums_with_peaks():
            varying |= {resource} if terms else set()
            found |= busiest(terms)
        own = (
            int(flow.shape.argmax()) for flow in self.flows if flow.is_first and np.ndim(flow.shape)
        )
        return np.array(sorted({*found, *own})), varying

    def _sums_with_peaks(self) -> Iterator[tuple[str, list[tuple[Array, Array]]]]:
        """Yield each sum whose peak decides something, as shapes with their growth."""
        load = self.load

        def varying(
            figure: Figure, growth: Array, weight: float = 1.0
        ) -> list[tuple[Array, Array]]:
            values = load.clock.values(figure) if isinstance(figure, Series) else 0.0
            return [(values * weight, growth)] if np.ndim(values) else []

        def terms(resource: str, end: str) -> list[tuple[Array, Array]]:
            held = (t for t in load.today if self._holds(t, resource))
            signed = [(1, self.flows), *((-1, t.existing + t.retired) for t in held)]
            return [
                (sign * flow.demand.rate * _weight(flow, resource, end) * flow.shape, flow.growth)
                for sign, flows in signed
                for flow in flows
                if np.ndim(flow.shape) and resource in flow.per_unit
            ]

        for engine in load.engines:
            table = ratings(load.cpc.options.machine, load.cpc.options.capacity, engine)
            # What today's load is in PCI depends a little on the model.
            per_unit = table.pci / (
                np.arange(1, table.most + 1) if table.msu is None else table.msu
            )
            ends = [("value", per_unit.min()), ("value", per_unit.max())]
            for end, pci in (*ends, ("low", per_unit.mean()), ("high", per_unit.mean())):
                today = [
                    x for t in load.today for x in varying(self._current(t, engine), t.growth, pci)
                ]
                yield engine, terms(engine, end) + today
        for mode in CARD_MODES:
            found = [(each, t.growth) for t in load.today if (each := _baseline(t, mode))]
            for index, end in ((0, "value"), (2, "high")):
                today = [
                    x for each, by in found if each.load for x in varying(each.load[index], by)
                ]
                yield mode, terms(mode, end) + today
            today = [
                x for each, by in found for n in each.requests.values() for x in varying(n, by)
            ]
            yield mode, terms(mode, "requests") + today

    def _at_peaks(self, figure: Figure, growth: Array) -> Array:
        values = self.load.clock.values(figure)
        varies = values is not figure and np.ndim(values)
        return (values[self.intervals, None] if varies else values) * growth

    @staticmethod
    def _current(today: Today, engine: str) -> Figure:
        figure: Figure = today.cpc.given.get(CURRENT.get(engine, ""), 0.0)
        return figure

    def _holds(self, today: Today, resource: str) -> bool:
        """Tell whether today's load has a figure. With none, existing work counts in full."""
        if resource in CARD_MODES:
            return _baseline(today, resource) is not None
        return resource in CURRENT and bool(np.any(getattr(today.cpc.options, CURRENT[resource])))

    def total(self, flows: Sequence[Flow], resource: str) -> Estimate:
        """Add up what some flows keep busy of one resource."""
        value = low = high = 0.0
        ranks: list[Array] = [0]
        rates = self.rates if flows is self.flows else [f.rate_in(self.intervals) for f in flows]
        for flow, rate in zip(flows, rates, strict=True):
            if each := flow.per_unit.get(resource):
                value, low, high = (
                    value + rate * each.value,
                    low + rate * each.low,
                    high + rate * each.high,
                )
                # Work that is done no times cannot weaken a plan.
                ranks.append(each.rank * (flow.demand.rate * each.high != 0))
        zero = self._zero
        return Estimate(value + zero, low + zero, high + zero, stacked(ranks).max(axis=0))

    def _on_engine(self, engine: str) -> EngineLoad:
        work = self.total(self.flows, engine)
        held = [today for today in self.load.today if self._holds(today, engine)]
        if not held:
            return EngineLoad(work, work, 0.0, 0.0)
        existing = self.total([flow for today in held for flow in today.existing], engine)
        retired = self.total([flow for today in held for flow in today.retired], engine)
        current = sum(self._at_peaks(self._current(today, engine), today.growth) for today in held)
        return EngineLoad(work, work.change_from(existing), retired.value, current)

    def _on_cards(self, mode: str) -> CardLoad:
        work = self.total(self.flows, mode)
        held = [(today, found) for today in self.load.today if (found := _baseline(today, mode))]
        if not held:
            return CardLoad(work, self._zero, work, {})
        kept, existing, requests = _NONE, _NONE, dict[str, Array]()
        for today, found in held:
            own = self.total(today.existing, mode)
            retired = self.total(today.retired, mode)
            timers = {name: self._at_peaks(n, today.growth) for name, n in found.requests.items()}
            known = self._requests([*today.existing, *today.retired], mode)
            load = self.measured(today, mode)
            if timers:
                # The site says what some of that time was spent on, which the records cannot.
                busy, explained = sum(timers.values()), sum(known.values()) + self._zero
                rest = load.value * np.maximum(1 - ratio(explained, busy, 1), 0)
                value = rest + (own.value + retired.value) * np.minimum(
                    ratio(busy, explained, 0), 1
                )
                value = value if found.from_busy_time else np.maximum(value, load.value)
                load = replace(load, value=value).covering(value)
            kept, existing = kept + (load - retired.value).at_least(0), existing + own
            for name, count in known.items():
                timer = "total" if "total" in timers else name
                timers[timer] = timers.get(timer, 0.0) - count
            requests = {
                name: requests.get(name, 0) + timers.get(name, 0) for name in requests | timers
            }
        total = (work.change_from(existing) + kept).at_least(0).result()
        return CardLoad(work, kept.value - existing.value, total, requests)

    def measured(self, today: Today, mode: str) -> Estimate:
        """Return a baseline's load. Cards of unknown load are as full as their target allows."""
        if (found := _baseline(today, mode)) is None:
            return _NONE
        options, count = today.cpc.options, len(found.cards)
        full = np.maximum(count - options.spares, 0) * options.target_utilization
        figures: Sequence[Array] = found.load or (full, 0.0, float(count))
        value, low, high = (self._at_peaks(each, today.growth) + self._zero for each in figures)
        return Estimate(value, low, high, BASES.index(found.basis))

    def _requests(self, flows: Sequence[Flow], mode: str) -> dict[str, Array]:
        found: dict[str, Array] = {}
        for flow in flows:
            for name, (_, time_us) in flow.demand.timers(mode).items():
                found[name] = found.get(name, 0) + flow.rate_in(self.intervals) * time_us / US_PER_S
        return found


def _weight(flow: Flow, resource: str, end: str) -> Array:
    """Return what one unit a second adds to an end of the load's range, or to RMF's timers."""
    if end == "requests":
        return sum(time_us for _, time_us in flow.demand.timers(resource).values()) / US_PER_S
    return getattr(flow.per_unit[resource], end)


def _baseline(today: Today, mode: str) -> ModeBaseline | None:
    """Return today's load on a mode, unless it has none."""
    found = today.cpc.baseline.modes.get(mode) if today.cpc.baseline else None
    return found if found and len(found.idle) < len(found.cards) else None
