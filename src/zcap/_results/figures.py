"""Today's figures of one machine, and those as one row of a table.

In a sweep they are arrays, in which a figure that does not apply is NaN. In a plan it is None.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, reduce
from typing import Any

import numpy as np

from zcap._catalog.machines import ratings
from zcap._findings import Finding
from zcap._inputs.site import Job
from zcap._models.estimate import ASSUMED, BASES
from zcap._operations import CARD_MODES
from zcap._results.records import CardPlan, CardPlans, CpPlan, Latency, Rmf
from zcap._sizing import checks
from zcap._sizing.choice import Choice
from zcap._sizing.costing import Costing
from zcap._sizing.counting import SLACK, Array, peak
from zcap._sizing.evaluate import Usage, evaluate
from zcap._sizing.judged import BOTTLENECKS, Judged, as_given, judged
from zcap._sizing.latency import Timing, timings
from zcap._sizing.needs import by_rmf, need_of

COUNTS = (
    "required",
    "required_high",
    "required_before",
    "by_throughput",
    "by_rmf",
    "spare",
    "total",
    "tasks_needed",
)
# These repeat an input, need a baseline, or are not one number.
_NOT_IN_A_ROW = ("engine", "given", "load_before", "installed", "add", "rmf")
_RMF_BY_FORMAT = ("me_per_sec", "me_pct", "crt_per_sec", "crt_pct")
_ON_NOTHING = 1e100  # past this, a utilization is that of a load on no hardware


def number(figure: Array) -> Any:
    """Return one figure as a float, or None if it is NaN or infinite. Several stay an array."""
    flat = np.asarray(figure, dtype=float).ravel()
    if flat.size > 1:
        return np.where(np.abs(flat) < _ON_NOTHING, flat, np.nan)
    return flat.item() + 0 if abs(flat.item()) < _ON_NOTHING else None


def whole(figure: Array) -> Any:
    value = number(figure)
    return int(value) if isinstance(value, float) else value


def _picked(values: Array) -> Any:
    flat = np.ravel(values)
    return flat if flat.size > 1 else flat.tolist()[0]


def _named(names: Sequence[object], index: Array) -> Any:
    return _picked(np.array(names, dtype=object)[np.asarray(index, dtype=int)])


def rmf_of(usage: Usage, mode: str, month: slice = slice(None)) -> Rmf:
    """Return what RMF should print, in the interval in which its timers add up to most."""
    load = usage.cards(mode).total.value
    if not np.any(load):
        return Rmf(None, None)
    pct, per_sec = usage.timers(mode)
    sum_pct = sum(pct.values(), np.where(load > 0, 0 if pct else np.nan, np.nan))
    interval = np.argmax(np.nan_to_num(sum_pct), axis=0)[None]

    def added(timers: Mapping[str, Array], start: str = "") -> Any:
        found = sum(
            (value for name, value in timers.items() if name.startswith(start)), 0 * sum_pct
        )
        return number(np.take_along_axis(found, interval, axis=0)[:, month])

    total, summary = added(pct), added({"": np.minimum(sum_pct, 100)})
    if mode != "accelerator":
        return Rmf(total, summary)
    return Rmf(
        total, summary, *(added(each, start) for each in (pct, per_sec) for start in ("me", "crt"))
    )


class Today:
    """One machine at today's rates, with no failure."""

    def __init__(self, choice: Choice) -> None:
        self.choice, self.load, self.cpc = choice, choice.load, choice.load.cpc
        self.ordered = evaluate(self.load, choice.hardware)

    @cached_property
    def costings(self) -> dict[Job, Costing]:
        return dict(
            zip(self.cpc.jobs, self.load.costings(self.ordered.routed.routing), strict=True)
        )

    @cached_property
    def judged(self) -> Judged:
        return judged(self.choice)

    @cached_property
    def timings(self) -> dict[Job, Timing]:
        return timings(self.judged.usage)

    @cached_property
    def unmet(self) -> list[Finding]:
        """Why it cannot be met, apart from the machine's limits."""
        return list(checks.unmet_today(self.choice, self.judged))

    @cached_property
    def past_limits(self) -> list[Finding]:
        return list(checks.past_limits(self.load, self.choice.hardware))

    @property
    def feasible(self) -> Any:
        failed = reduce(np.logical_or, (each.when for each in (*self.unmet, *self.past_limits)))
        return _picked(np.logical_not(failed))

    @cached_property
    def rate(self) -> Array:
        """The sum of the workloads' peak rates."""
        clock, growth_of = self.load.clock, self.load.growth_of
        return sum(
            (
                c.rate * np.max(clock.shape(job, "rate")) * growth_of(job)
                for job, c in self.costings.items()
            ),
            0.0,
        )

    @cached_property
    def basis(self) -> Any:
        return _named(
            BASES, np.maximum(self.ordered.routed.rank, ASSUMED * self.cpc.rests_on_guesses)
        )

    @cached_property
    def cp(self) -> CpPlan:
        return self.processors(self.cpc.main_engine)

    @cached_property
    def cards(self) -> CardPlans:
        return CardPlans(*map(self._cards, CARD_MODES))

    @property
    def max_rate(self) -> Any:
        return number(np.where(self.rate > 0, self.rate, np.nan) * self.judged.headroom)

    @property
    def bottleneck(self) -> Any:
        _, headroom, bottleneck = self.judged
        return _named((*BOTTLENECKS, None), np.where(np.isinf(headroom), -1, bottleneck))

    @property
    def tasks_needed(self) -> Any:
        return whole(sum((each.tasks_needed for each in self.timings.values()), 0))

    @cached_property
    def _weights(self) -> dict[Job, Array]:
        """Each workload's share of the units, if they all count the same kind."""
        workloads = [self.cpc.request(job).workload for job in self.costings]
        if len(workloads) == 1:
            return dict.fromkeys(self.costings, 1.0)
        alike = len({(each.title(), each.engine) for each in workloads}) == 1
        if not (alike and all(costing.has_units for costing in self.costings.values())):
            return {}
        total = sum(costing.rate for costing in self.costings.values())
        return {job: costing.rate / total for job, costing in self.costings.items()}

    @cached_property
    def latency_ms(self) -> Latency:
        if not self._weights:
            return Latency(None, None)
        mean_us = sum(weight * self.timings[job].mean_us for job, weight in self._weights.items())
        tails_us = np.array([self.timings[job].p95_us for job in self._weights])
        # Percentiles do not average.
        alike = tails_us.max(axis=0) <= tails_us.min(axis=0) * SLACK
        return Latency(number(mean_us / 1000), number(np.where(alike, tails_us[0], np.nan) / 1000))

    @cached_property
    def _on_given(self) -> Usage:
        return evaluate(self.load, as_given(self.choice, routed_as_ordered=True))

    @cached_property
    def _at_top(self) -> Mapping[str, Array]:
        """What is required at the top of the load's range."""
        least, need = self.choice.least, self.choice.need
        top = need_of(self.choice.usual, least, "high", by_load_alone=True).required
        more = {mode: need.without_goals[mode] - need.for_load[mode] for mode in CARD_MODES}
        return {
            name: np.maximum(top[name] + more.get(name, 0), need.required[name]) for name in top
        }

    def msu(self, end: str = "value") -> Array:
        """Return the MSU in use at the peak, on the model to have."""
        return peak(evaluate(self.load.throughout, self.choice.hardware, end).msu)

    def processors(self, engine: str) -> CpPlan:
        least, options, given = self.choice.least, self.cpc.options, self._on_given.hardware
        busy = self.load.throughout.on(self.choice.hardware.modes).engines[engine].work
        pci_per_cp, is_cp = least.pci_per_processor(engine), engine == "cp"
        msu = ratings(options.machine, options.capacity, engine).msu
        rated = 1.0 if msu is not None else np.nan
        before = options.current_msu * rated

        def if_it_fits(count: Array) -> Any:
            return whole(np.where(count <= least.most(engine), count, np.nan))

        def msu_added(end: str) -> Any:
            added = self.msu(end) - before
            return number(np.where(np.abs(added) < 1e-9, 0, added))

        required_before = 0.0
        if msu is not None and np.any(before):
            fitting = np.searchsorted(msu, before / self.choice.usual.limits["cp"] / SLACK)
            required_before = (fitting + 1.0) * (before > 0)
        weights = self._weights.items()
        return CpPlan(
            engine=engine,
            us_per_unit=number(
                sum(w * self.costings[job].us_per_unit for job, w in weights) if weights else np.nan
            ),
            busy=number(peak(busy.value) / pci_per_cp),
            low=number(peak(busy.low) / pci_per_cp),
            high=number(peak(busy.high) / pci_per_cp),
            basis=_named(BASES, busy.rank),
            required=if_it_fits(least.count(engine)),
            required_high=if_it_fits(self._at_top[engine]),
            required_before=if_it_fits(required_before),
            given=options.cps if engine == self.cpc.main_engine else None,
            utilization=number(peak(self._on_given.utilization(engine))),
            model=_picked(least.model) if is_cp else None,
            msu_before=number(before),
            msu_added=msu_added("value"),
            msu_used=number(self.msu() * rated),
            msu_rated=number(
                np.where(least.count("cp") <= least.most("cp"), np.round(least.msu), np.nan) * rated
            ),
            msu_shortfall_before=number(
                np.maximum(before - options.processor_target * given.msu, 0)
            ),
            msu_added_low=msu_added("low"),
            msu_added_high=msu_added("high"),
        )

    def _cards(self, mode: str) -> CardPlan:
        need, usage, options = self.choice.need, self._on_given, self.cpc.options
        load, count = usage.cards(mode).total, usage.hardware.count(mode)
        return CardPlan(
            load=number(peak(load.value)),
            low=number(peak(load.low)),
            high=number(peak(load.high)),
            basis=_named((*BASES, None), np.where(peak(load.value) > 0, load.rank, -1)),
            by_throughput=whole(need.for_load[mode]),
            by_rmf=whole(by_rmf(self.choice.usual, self.choice.least.having(need.required), mode)),
            required=whole(need.required[mode]),
            required_high=whole(self._at_top[mode]),
            spare=whole(need.spare[mode]),
            total=whole(need.total(mode)),
            given=(self.cpc.cards or {}).get(mode) if options.cards_given() else None,
            utilization=number(np.where(count > 0, peak(usage.utilization(mode)), np.nan)),
            rmf=rmf_of(usage, mode),
        )


def columns_of(figures: Any) -> dict[str, Any]:
    """Return the figures of a `Plan` or a `Today` flat, as the columns of a sweep."""
    row = {"feasible": figures.feasible, "basis": figures.basis, **dict(_flat("cp", figures.cp))}
    for mode in CARD_MODES:
        cards = getattr(figures.cards, mode)
        timers = (*_RMF_BY_FORMAT * (mode == "accelerator"), "sum_pct", "summary_pct")
        row |= _flat(mode, cards)
        row |= {f"{mode}_rmf_{name}": getattr(cards.rmf, name) for name in timers}
    return row | {
        "max_rate": figures.max_rate,
        "bottleneck": figures.bottleneck,
        "latency_mean_ms": figures.latency_ms.mean,
        "latency_p95_ms": figures.latency_ms.p95,
        "tasks_needed": figures.tasks_needed,
    }


def _flat(prefix: str, part: CpPlan | CardPlan) -> Iterator[tuple[str, Any]]:
    return ((f"{prefix}_{n}", v) for n, v in vars(part).items() if n not in _NOT_IN_A_ROW)
