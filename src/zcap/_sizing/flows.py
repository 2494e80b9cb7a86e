"""A workload's demands over time: its rates, times their shape in the day, times growth."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from zcap._inputs.baseline import Figure
from zcap._inputs.keys import RATES
from zcap._inputs.request import Request
from zcap._inputs.site import Job
from zcap._inputs.site_options import hours_s
from zcap._models.estimate import Estimate
from zcap._models.series import Series, Timeline, on_timeline, within_hours
from zcap._sizing.costing import Costing, costing_of, in_storm
from zcap._sizing.counting import Array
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
    per_unit: Mapping[str, Estimate]  # see Costing.kept_busy
    shape: Array  # a number, or one for each interval
    growth: Array  # one for each month
    pci_per_cp: float
    is_first: bool  # it is what a client waits for

    @property
    def is_limited(self) -> bool:
        return bool(np.count_nonzero(self.demand.concurrency < np.inf))

    def rate_in(self, intervals: Array) -> Array:
        """Return its units a second, by interval and month."""
        shape = self.shape[intervals, None] if isinstance(self.shape, np.ndarray) else self.shape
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
    for index, (demand, busy) in enumerate(zip(costing.demands, costing.kept_busy, strict=True)):
        if demand.follows and job.assumed.keys() & RATES:
            busy = {name: replace(x, high=x.high * _PEAK_OVER_MEAN) for name, x in busy.items()}
        shape = clock.shape(job, demand.follows)
        if asked is not request and index == 0 and np.ndim(shape):
            shape = _storm_shape(job, costing_of(request, routing), demand, clock)
        yield Flow(job, demand, busy, shape, growth, costing.pci_per_cp, index == 0)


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
