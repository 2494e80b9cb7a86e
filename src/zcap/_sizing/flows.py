"""A workload's demands over time: its rates, times their shape in the day, times growth."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from zcap._inputs.baseline import Figure
from zcap._inputs.keys import RATES
from zcap._inputs.request import Request
from zcap._inputs.site import Job
from zcap._inputs.site_options import hours_s
from zcap._models.estimate import ASSUMED, US_PER_S, Estimate
from zcap._models.series import Series, Timeline, on_timeline, within_hours
from zcap._sizing.costing import Costing, costing_of, in_storm
from zcap._sizing.counting import Array, ratio
from zcap._workloads.demand import Demand
from zcap._workloads.routing import Routing

_PEAK_OVER_MEAN = 3.0  # how far the range of a rate that is only assumed reaches


@dataclass(frozen=True, eq=False)
class Clock:
    """Puts series and daily hours on one timeline. A figure that never varies stays a number."""

    timeline: Timeline | None
    _placed: dict[object, Array] = field(default_factory=dict)

    def values(self, figure: Figure) -> Array:
        if not isinstance(figure, Series):
            return figure
        if figure not in self._placed:
            assert self.timeline is not None
            values = on_timeline(figure, self.timeline)
            self._placed[figure] = values if np.ptp(values) else float(values[0])
        return self._placed[figure]

    def running(self, job: Job) -> Array:
        """Return 1 while a workload runs, and 0 outside its hours."""
        if job.idle or not job.keys.hours:
            return float(not job.idle)
        assert self.timeline is not None
        return within_hours(hours_s(job.keys.hours), self.timeline) * 1.0

    def shape(self, job: Job, option: str | None) -> Array:
        """Return a workload's rate or traffic as a share of its peak."""
        if (job, option) not in self._placed:
            # A workload that is given only one of the two derives the other from it.
            given = [name for name in (option or "", *RATES) if np.any(job.given.get(name, 0))]
            rate, shape = job.given[given[0]] if option and given else None, self.running(job)
            if isinstance(rate, Series):
                shape = shape * self.values(rate) / (rate.peak or 1)
            self._placed[job, option] = shape
        return self._placed[job, option]


@dataclass(frozen=True, eq=False)
class Flow:
    """One demand of one workload."""

    job: Job
    demand: Demand
    shape: Array  # a number, or one for each interval
    growth: Array  # one for each month
    pci_per_cp: float  # of the processors on which its time was worked out
    smt: float = 1.0
    is_first: bool = False  # it is what a client waits for

    @cached_property
    def per_unit(self) -> dict[str, Estimate]:
        """What one unit a second keeps busy: PCI of its engine, and cards of each mode."""
        demand = self.demand
        time_us = demand.cp_us.result()
        if self.smt != 1:
            # A core's two threads share one cipher unit.
            cipher_us = sum(kind.share * kind.cpacf_bytes_us for kind in demand.kinds)
            shared = np.minimum(ratio(cipher_us, time_us.value, 0), 1)
            time_us = (time_us * (shared + (1 - shared) / self.smt)).at_best(ASSUMED)
        top = _PEAK_OVER_MEAN if demand.follows and self.job.assumed.keys() & RATES else 1.0
        figures = {demand.engine: (time_us, self.pci_per_cp / US_PER_S)}
        figures |= {mode: (share, 1 / US_PER_S) for mode, share in demand.share_us.items()}
        return {
            name: Estimate(each.value * by, each.low * by, each.high * by * top, each.rank)
            for name, (each, by) in figures.items()
        }

    def rate_in(self, intervals: Array) -> Array:
        """Return its units a second, by interval and month."""
        shape = self.shape[intervals, None] if np.ndim(self.shape) else self.shape
        return self.demand.rate * self.growth * shape


def flows_of(
    job: Job,
    request: Request,
    routing: Routing,
    clock: Clock,
    growth: Array,
    storm: bool = False,
) -> Iterator[Flow]:
    """Yield a workload's demands, as usual or in a reconnect storm."""
    asked = (storm and in_storm(request, job.keys.storm_rate)) or request
    costing = costing_of(asked, routing)
    for index, demand in enumerate(costing.demands):
        shape = clock.shape(job, demand.follows)
        if asked is not request and index == 0 and np.ndim(shape):
            shape = _storm_shape(job, costing_of(request, routing), demand, clock)
        yield Flow(job, demand, shape, growth, request.ratings.pci_per_cp, request.smt, index == 0)


def _storm_shape(job: Job, usual: Costing, storm: Demand, clock: Clock) -> Array:
    """As many clients come back at any hour, on top of that hour's usual rate."""
    steady = 0.0 if job.keys.storm_rate else usual.rate / storm.rate
    return steady * clock.shape(job, "rate") + (1 - steady) * clock.running(job)


def busiest(terms: Iterable[tuple[Array, Array]]) -> set[int]:
    """Return each month's highest interval of a sum of terms, each a shape times a growth."""
    by_growth: dict[bytes, Array] = {}
    for shape, growth in terms:
        by_growth[growth.tobytes()] = by_growth.get(growth.tobytes(), 0) + shape
    if not by_growth:
        return set()
    months = np.unique(np.array([np.frombuffer(key) for key in by_growth]).T, axis=0)
    return set((months @ np.array(list(by_growth.values()))).argmax(axis=1).tolist())
