"""A plan's constants, for a spreadsheet that sizes today's need again at other inputs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from zcap._catalog.machines import ENGINES
from zcap._catalog.published import citation
from zcap._inputs.machine_options import CARD_COUNT_OPTIONS
from zcap._inputs.site import Job
from zcap._models.estimate import ASSUMED, US_PER_S, Estimate
from zcap._models.series import DAY_S
from zcap._operations import CARD_MODES
from zcap._results.figures import number
from zcap._results.plan import MachinePlan, step_record
from zcap._sizing.choice import modes_to_try
from zcap._sizing.costing import costing_of
from zcap._sizing.counting import Array, at
from zcap._sizing.evaluate import evaluate
from zcap._sizing.flows import Flow, flows_of
from zcap._sizing.hardware import given_hardware
from zcap._sizing.load import CURRENT
from zcap._workloads.options import plain
from zcap._workloads.routing import ACCELERATOR, Routing

_POINTS_OF_A_DAY, _MOST_PEAKS = 96, 300


@dataclass(frozen=True)
class OpenDemand:
    """One demand of a workload, at its peak."""

    name: str
    case: str | None  # full, resumed or planned, where the share that resumes is open
    follows: str | None  # the input to which its rate is proportional
    is_first: bool
    per_sec: float
    shape: Array  # 1, or its share of the peak in each interval
    times_us: Mapping[str, Array]  # of one processor or card, with the ends of its range
    per_app_us: Mapping[str, Array]  # what one more microsecond of the application adds to those
    timers_us: Mapping[str, float]  # on an accelerator, by RMF's timer
    unloaded_us: float
    rank: int


@dataclass(frozen=True)
class OpenWorkload:
    label: str
    inputs: Mapping[str, Any]  # those that may change; none for a replaced workload
    demands: list[OpenDemand]


class OpenMachine:
    """One machine that runs workloads. A figure over time is an array, and else a number."""

    def __init__(self, machine: MachinePlan) -> None:
        self.name, self.plan = machine.name, machine.plan
        (self._sized,) = machine.plan._working
        today, self._cpc = self._sized.today, self._sized.cpc
        self._load = today.load.throughout
        self._usage = evaluate(self._load, today.choice.hardware)
        self._routed, self.options = self._usage.routed, self._cpc.options
        self.engines, self.main_engine = self._load.engines, self._cpc.main_engine
        self.has_rmf = self._cpc.has_rmf
        self.pci_each = {e: float(today.choice.least.pci_per_processor(e)) for e in self.engines}
        self.installed = self._sized.todays_order.installed.cards
        self._costings: list[Any] = []
        self.workloads = [*map(self._opened, self._cpc.jobs), *self._replaced()]

    @property
    def cards_given(self) -> dict[str, int]:
        return (self._cpc.cards or {}) if self.options.cards_given() else {}

    @property
    def switchable(self) -> dict[str, int]:
        """The installed cards that may take another mode: of a baseline's, the idle ones."""
        found = self._cpc.baseline.modes if self._cpc.baseline else {}
        busy = {mode: len(each.cards) - len(each.idle) for mode, each in found.items()}
        return {mode: max(n - busy.get(mode, 0), 0) for mode, n in self.installed.items()}

    @property
    def share_before_changes(self) -> float | None:
        """How busy its CPs were before a what-if, where that sets their limit."""
        before = self._cpc.before
        if before is None or (self.options.cps and not self._cpc.buys_changes):
            return None
        known = before.options.cps and before.options.current_msu
        return float(before.options.current_msu / given_hardware(before).msu) if known else 0.0

    @property
    def least_rank(self) -> int:
        """The basis of guessed inputs, and of today's load on the cards."""
        cpc, (today,) = self._cpc, self._load.today
        guessed = cpc.rests_on_guesses
        ranks = (int(self._routed.measured(today, mode).rank) for mode in CARD_MODES)
        return ASSUMED if guessed else max(ranks)

    @property
    def floors(self) -> dict[str, int]:
        """The counts that latency goals have raised."""
        need = self._sized.today.choice.need
        return {n: at(c) for n, c in need.required.items() if at(c) > at(need.without_goals[n])}

    @property
    def not_followed(self) -> str | None:
        """The rule of its sizing, if any, for which a spreadsheet has no formula."""
        if any(flow.demand.has_goal for flow in self._routed.flows):
            return "the latency goal"
        if self._routed.overflowing:
            return "how Linux spreads RSA over two card modes"
        if len(modes_to_try([self._load])) > 1:
            return "whether a second card mode saves cards"
        return None if self.intervals[2] else "every interval of so long a series"

    @cached_property
    def _routing(self) -> Routing:
        """That of the order. Where every session resumes, a full one must still find its card."""
        cpc = self._cpc
        if not any(job.given.get("resumption") == 1 for job in cpc.jobs):
            return self._routed.routing
        jobs = [
            Job({**job.given, "resumption": 0.0}) if "resumption" in job.given else job
            for job in cpc.jobs
        ]
        return Routing.among(modes_to_try([replace(self._load, cpc=replace(cpc, jobs=jobs))])[0])

    def _opened(self, job: Job) -> OpenWorkload:
        load, request = self._load, self._cpc.request(job)
        workload, costing = request.workload, self._sized.today.costings[job]

        def demands(case: str | None, **changes: float) -> list[OpenDemand]:
            asked, longer = (
                replace(request, workload=workload.changed(**changes, app_cpu_us=us), costings={})
                for us in (workload.app_cpu_us, workload.app_cpu_us + 1)
            )
            (first, *others), (slower, *_) = (
                flows_of(job, x, self._routing, load.clock, load.growth_of(job))
                for x in (asked, longer)
            )
            self._costings.append((job.name, costing_of(asked, self._routing)))
            return [self._demand(first, case, slower), *(self._demand(x, case) for x in others)]

        inputs: dict[str, Any] = {"rate": float(costing.rate)} if costing.has_units else {}
        if any(demand.follows == "bytes_per_sec" for demand in costing.demands):
            inputs["bytes_per_sec"] = workload.inputs()["bytes_per_sec"]
        own = [row for row in request.profile if row.operation == workload.own_row]
        # Among a profile's rows for different mixes, the mix picks the row, and so the costs.
        stated = {row.extra.get("resumption") or "0%" for row in own}
        linear = self.options.facts.rated and (len(stated) < 2 or stated <= {"0%", "100%"})
        if workload.mix and costing.has_units and linear:
            inputs["resumption"] = workload.inputs()["resumption"]
            found = [*demands("full", resumption=0.0), *demands("resumed", resumption=1.0)]
            # A user's own figure is measured, with a narrow range, only at the mix that it had.
            found += demands("planned") if own else []
        else:
            found = demands(None)
        inputs |= {"concurrency": plain(workload.concurrency), "app_cpu_us": workload.app_cpu_us}
        facts = [f"{costing.demands[0].unit}s"] * costing.has_units
        facts += [f"on {self.name}"] * (len(load.site.cpcs) > 1) + [
            "runs today"
        ] * job.keys.existing
        facts += [f"not counted: it starts {job.keys.starts}"] * bool(load.site.first_month(job))
        label = job.name + f" ({', '.join(facts)})" * bool(facts)
        return OpenWorkload(label if load.site.path else workload.title(), inputs, found)

    def _replaced(self) -> Iterator[OpenWorkload]:
        for job in self._cpc.replaced:
            flows = (flow for flow in self._routed.flows if flow.job is job)
            yield OpenWorkload(job.name, {}, [self._demand(flow, None) for flow in flows])

    def _demand(self, flow: Flow, case: str | None, slower: Flow | None = None) -> OpenDemand:
        demand, top, engine = flow.demand, float(np.max(flow.shape)), flow.demand.engine

        def times_us(flow: Flow) -> dict[str, Array]:
            return {
                name: np.ravel(_ends(each)) * US_PER_S / self.pci_each.get(name, 1)
                for name, each in flow.per_unit.items()
            }

        timers_us: dict[str, float] = {}
        for name, (_, time_us) in demand.timers(ACCELERATOR).items():
            # Where only a card's total is known, that holds this work too.
            timer = "total" if "total" in self._routed.cards[ACCELERATOR].requests else name
            timers_us[timer] = timers_us.get(timer, 0) + float(time_us)
        own = times_us(flow)
        return OpenDemand(
            demand.name,
            case,
            demand.follows,
            flow.is_first,
            float(np.max(demand.rate * flow.growth)) * top,
            _flat(flow.shape / top if top else 1.0),
            own,
            {engine: times_us(slower)[engine] - own[engine]} if slower else {},
            timers_us,
            float(demand.unloaded_us),
            max(int(np.max(each.rank)) for each in flow.per_unit.values()),
        )

    @cached_property
    def today(self) -> dict[str, Array]:
        """What it carries apart from the work: by resource, and by an accelerator's RMF timer.

        A processor's is a share of its peak. The work that it holds is in busy processors.
        """
        routed, (today,) = self._routed, self._load.today
        found: dict[str, Array] = {mode: routed.cards[mode].other for mode in CARD_MODES}
        found |= routed.cards[ACCELERATOR].requests
        for engine, pci in self.pci_each.items():
            peak = getattr(self.options, CURRENT.get(engine, ""), 0)
            found[engine] = routed.engines[engine].today / peak if peak else 1.0
            found[f"{engine}_retired"] = routed.total(today.retired, engine).value / pci
            ends = _ends(routed.total(today.existing, engine))
            for name, figure in zip(("", "_low", "_high"), ends, strict=True):
                found[f"{engine}_existing{name}"] = figure / pci
        return {name: _flat(figure) for name, figure in found.items()}

    @cached_property
    def intervals(self) -> tuple[list[int], list[int], bool]:
        """The busiest day's, others that can be a peak at some rates, and whether that is all."""
        shapes = [demand.shape for each in self.workloads for demand in each.demands]
        varying = [x for x in (*shapes, *self.today.values(), *self._rest()) if np.ndim(x)]
        if not varying or (timeline := self._load.clock.timeline) is None:
            return [], [], True
        busy, days = np.ravel(self._usage.utilization(self.main_engine)), timeline.clock_s // DAY_S
        whole_day = np.flatnonzero(days == days[busy.argmax()])
        parts = np.array_split(whole_day, min(len(whole_day), _POINTS_OF_A_DAY))
        day = [int(part[busy[part].argmax()]) for part in parts]
        cards = (each.total.value for each in self._routed.cards.values())
        peaks = [int(np.argmax(each)) for each in cards]
        figures, left = np.column_stack(varying), np.argsort(-busy, kind="stable")
        while len(left) and len(peaks) < _MOST_PEAKS:
            peaks.append(int(left[0]))
            left = left[(figures[left] > figures[left[0]]).any(axis=1)]
        return day, sorted({*peaks} - {*day}), not len(left)

    def _rest(self) -> Iterator[Array]:
        """Yield today's load on each kind of processor, less the work that it holds."""
        for engine, load in self._routed.engines.items():
            held = (load.work.value - load.net.value + load.retired) / self._usage.hardware.pci(
                engine
            )
            yield _flat(self._usage.share_today(engine) - held) if np.any(load.today) else 0.0

    def label(self, interval: int) -> str:
        timeline = self._load.clock.timeline
        assert timeline is not None
        return timeline.label(interval)[:16].replace("T", " ")

    @property
    def as_planned(self) -> dict[str, Any]:
        """What the plan itself says, by the names of a workbook's results."""
        today, plan, order = self._sized.today, self.plan, self._sized.todays_order
        rmf = plan.cards.accelerator.rmf
        found = {name: getattr(rmf, name) for name in ("me_pct", "crt_pct", "sum_pct")}
        found |= {"headroom": number(today.judged.headroom), "max_rate": plan.max_rate}
        found |= {n: getattr(plan.cp, n) for n in ("model", "msu_rated", "msu_used", "msu_added")}
        for engine in (each for each in ENGINES if each in self.engines):
            own = plan.cp if engine == self.main_engine else today.processors(engine)
            found[f"{engine}_required"] = own.required
        for mode, start in CARD_COUNT_OPTIONS.items():
            cards = getattr(plan.cards, mode)
            found |= {f"{start}_{n}": getattr(cards, n) for n in ("load", "required", "total")}
            found[f"{start}_add"] = order.added[mode]
        return found

    @property
    def derivations(self) -> dict[str, list[dict[str, Any]]]:
        """The steps that lead to each workload's constants."""
        found: dict[str, dict[str, Any]] = {}
        for name, costing in self._costings:
            steps = costing.derivation.steps.values()
            found[name] = {x.label: step_record(x) for x in steps} | found.get(name, {})
        return {name: list(steps.values()) for name, steps in found.items()}

    @property
    def citations(self) -> dict[str, str]:
        keys = [
            source.key for _, costing in self._costings for source in costing.derivation.sources
        ]
        return {key: citation(key) for key in [*keys, *(s["source"] for s in self.plan.sources)]}


def _ends(figure: Estimate) -> list[Array]:
    return [figure.value, figure.low, figure.high]


def _flat(figure: Array) -> Array:
    values = np.ravel(figure)
    return values if np.ptp(values) else float(values[0])
