"""A site: machines, the workloads on them, and a horizon. Every plan is of one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from zcap._catalog.machines import DEFAULT_MACHINE, ENGINES
from zcap._catalog.measurement import Measurement
from zcap._findings import Finding
from zcap._inputs.baseline import Baseline
from zcap._inputs.keys import JOB_KEYS, LONGEST_PEAK_S, RATES, Mean, as_typed
from zcap._inputs.machine_options import MachineOptions
from zcap._inputs.request import Request, at_peak, build_request, platform_and_engine
from zcap._inputs.site_options import JobOptions, SiteOptions, hours_s, month_number
from zcap._models.series import DAY_S, Series, Timeline, timeline_of
from zcap._operations import CARD_MODES

UNNAMED = "main"
DEFAULT_YEARS = 3
_A_MEAN = "The rate is a mean over {:.3g} hours and not a peak, which may be three times as high."
_AVERAGED = "Today's MSU are a four-hour average, so the real peak is higher; give each interval's."


@dataclass(frozen=True, eq=False)
class Job:
    """A named workload. `given` are its parsed options, without the machine's."""

    given: Mapping[str, Any]
    today: "Job | None" = None  # as it runs today, where that differs
    idle: bool = False  # a sweep's row with a rate of 0
    at_home: Request | None = None  # for one that has failed over, as it ran before

    @cached_property
    def keys(self) -> JobOptions:
        return JobOptions.of(self.given)

    @property
    def name(self) -> str:
        return self.keys.name

    @cached_property
    def options(self) -> dict[str, Any]:
        """The options of its workload. A day's volume falls within its hours."""
        options = {name: value for name, value in self.given.items() if name not in JOB_KEYS}
        for name, rate in options.items():
            if self.keys.hours and isinstance(rate, Mean) and rate.window_s >= DAY_S:
                start, end = hours_s(self.keys.hours)
                options[name] = rate * DAY_S / ((end - start) % DAY_S or DAY_S)
        return options

    @cached_property
    def assumed(self) -> dict[str, str]:
        """Why each key whose value is a guess is one."""
        means = {}
        for name in RATES:
            rate = self.given.get(name)
            if isinstance(rate, Mean) and not self.keys.hours:
                means[name] = _A_MEAN.format(rate.window_s / 3600)
            elif isinstance(rate, Series) and rate.step_s > LONGEST_PEAK_S:
                means[name] = _A_MEAN.format(rate.step_s / 3600)
        return {**means, **(self.keys.assumed or {})}


@dataclass(frozen=True, eq=False)
class Cpc:
    """A physical machine. `given` are its parsed options."""

    name: str
    given: Mapping[str, Any]
    jobs: Sequence[Job]
    replaced: Sequence[Job] = ()
    profile: Sequence[Measurement] = ()
    baseline: Baseline | None = None
    assumed: Mapping[str, str] = field(default_factory=dict)
    stands_by_for_linux: bool = False  # and for nothing else
    before: "Cpc | None" = None  # the machine as it is, if this is after a change
    buys_changes: bool = False  # hardware that `before` lacks is a purchase

    def engine_of(self, job: Job) -> str:
        return platform_and_engine(job.given, self.given.get("machine", DEFAULT_MACHINE))[1]

    @cached_property
    def main_engine(self) -> str:
        """The kind of processor that `cps` counts."""
        engines = set(map(self.engine_of, self.jobs))
        if not engines:
            linux = self.stands_by_for_linux or self.engine_of(Job({})) == "ifl"
            engines = {"ifl" if linux else "cp"}
        if np.any(self.given.get("current_msu", 0)):
            engines.add("cp")
        if self.before and self.before.options.cps:
            engines.add(self.before.main_engine)  # those stay, wherever the workloads go
        return min(engines, key=ENGINES.index)

    @cached_property
    def options(self) -> MachineOptions:
        return MachineOptions.of(at_peak(self.given)).named(self.main_engine)

    @cached_property
    def cards(self) -> dict[str, int] | None:
        """The adapters that it has, by mode, or None if nothing says."""
        found = self.baseline.modes if self.baseline else {}
        listed = {mode: len(each.cards) for mode, each in found.items()}
        known = listed | self.options.cards_given()
        return dict.fromkeys(CARD_MODES, 0) | known if known else None

    @cached_property
    def has_rmf(self) -> bool:
        """Whether it runs z/OS. Linux has no RMF."""
        platforms = {self.request(job).workload.platform for job in self.jobs}
        return "zos" in platforms or (self.main_engine == "cp" and not platforms)

    @property
    def msu_are_averaged(self) -> bool:
        return isinstance(msu := self.given.get("current_msu"), Series) and msu.four_hour_mean

    @cached_property
    def guesses(self) -> list[str]:
        """Why any of its own inputs is a guess."""
        return [*self.assumed.values(), *[_AVERAGED] * self.msu_are_averaged]

    @property
    def rests_on_guesses(self) -> bool:
        return bool(self.guesses) or any(job.assumed for job in self.jobs)

    @property
    def grows(self) -> bool:
        return bool(self.options.current_growth) or any(job.keys.growth for job in self.jobs)

    def yearly_growth(self, job: Job) -> float:
        """An existing workload with no growth of its own grows with the rest of today's load."""
        return job.keys.growth or self.options.current_growth * job.keys.existing

    @cached_property
    def moving(self) -> list[Job]:
        """The workloads that fail over, each with what it takes from this machine."""
        name = self.given.get("machine", DEFAULT_MACHINE)

        def taken(job: Job) -> dict[str, Any]:
            platform, _ = platform_and_engine(job.given, name)
            return {"platform": platform, "growth": self.yearly_growth(job)}

        moving = (job for job in self.jobs if job.keys.failover)
        return [Job({**job.given, **taken(job)}, at_home=self.request(job)) for job in moving]

    @cached_property
    def _requests(self) -> dict[Job, Request]:
        return {}

    def request(self, job: Job) -> Request:
        """Return a workload, of any machine, as it would run here."""
        if job not in self._requests:
            shared = {k: v for k, v in self.given.items() if k in _SHAPES_COSTS}
            here, home = build_request({**job.options, **shared}, self.profile), job.at_home
            self._requests[job] = home if home and home.setting == here.setting else here
        return self._requests[job]

    def inputs(self) -> dict[str, Any]:
        return _inputs(self.options.inputs(), self.given)

    def inputs_of(self, job: Job) -> dict[str, Any]:
        workload = self.request(job).workload
        settled = {"workload": workload.name, **workload.inputs(), **job.keys.inputs()}
        return _inputs(settled, job.given) | ({"assumed": job.assumed} if job.assumed else {})

    def series(self) -> Iterator[Series]:
        """Yield each series of its work and its processors. A baseline has its own."""
        jobs = (*self.jobs, *self.replaced, *(job.today for job in self.jobs if job.today))
        for given in (self.given, *(job.given for job in jobs)):
            yield from (value for value in given.values() if isinstance(value, Series))

    def hours(self) -> set[tuple[int, int]]:
        jobs = (*self.jobs, *self.replaced, *(job.today for job in self.jobs if job.today))
        return {hours_s(job.keys.hours) for job in jobs if job.keys.hours}


_SHAPES_COSTS = ("machine", "capacity", "hypervisor", "smt")


def _inputs(settled: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Name each series, in place of its peak."""
    named = {name: given[name] for name in settled if isinstance(given.get(name), Series)}
    return {name: as_typed(name, value) for name, value in {**settled, **named}.items()}


@dataclass(frozen=True, eq=False)
class Site:
    cpcs: Sequence[Cpc]
    keys: SiteOptions
    path: str | None = None  # None for one workload that is given by its options
    findings: Sequence[Finding] = ()  # about the file itself

    def cpc(self, name: str) -> Cpc:
        return next(cpc for cpc in self.cpcs if cpc.name == name)

    def standing_on(self, standby: Cpc) -> list[Cpc]:
        """Return the machines whose work moves to one."""
        return [cpc for cpc in self.cpcs if cpc.options.failover_to == standby.name]

    def with_cpcs(self, cpcs: Sequence[Cpc]) -> "Site":
        """Take these machines. One with no workload has IFLs if all that it stands by for has."""

        def told(cpc: Cpc) -> Cpc:
            sources = [c for c in cpcs if c is cpc or c.given.get("failover_to") == cpc.name]
            engines = {c.engine_of(job) for c in sources for job in (*c.jobs, *c.replaced)}
            return cpc if cpc.jobs else replace(cpc, stands_by_for_linux=engines == {"ifl"})

        return replace(self, cpcs=list(map(told, cpcs)))

    @cached_property
    def jobs(self) -> list[Job]:
        return [job for cpc in self.cpcs for job in cpc.jobs]

    def first_month(self, job: Job) -> int:
        """Return the month in which a workload starts; 0 is today."""
        start, starts = self.keys.start, job.keys.starts
        return max(month_number(starts) - month_number(start), 0) if starts and start else 0

    @property
    def all_started(self) -> "Site":
        return replace(self, keys=self.keys.changed(start=None))

    @cached_property
    def years(self) -> int:
        if self.keys.years is not None:
            return self.keys.years
        grows = any(cpc.grows for cpc in self.cpcs)
        last = max(map(self.first_month, self.jobs), default=0)
        return max(DEFAULT_YEARS * grows, -(-last // 12))

    @property
    def months(self) -> Any:
        return np.arange(12 * self.years + 1)

    def date(self, month: int | None) -> str | None:
        if self.keys.start is None or month is None:
            return None
        year, of_year = divmod(month_number(self.keys.start) + month, 12)
        return f"{year:04}-{of_year + 1:02}"

    @cached_property
    def timeline(self) -> Timeline | None:
        """The intervals on which all of its load is added up; None if nothing varies."""
        series = [each for cpc in self.cpcs for each in cpc.series()]
        series += [each for cpc in self.cpcs if cpc.baseline for each in cpc.baseline.series]
        return timeline_for(series, {hours for cpc in self.cpcs for hours in cpc.hours()})


def timeline_for(series: Sequence[Series], hours: set[tuple[int, int]]) -> Timeline | None:
    """Return the intervals of some series, and a whole day of them if work has daily hours."""
    if series and hours:
        first = series[0]
        a_day = first.start_s[:1] + np.array([0, max(DAY_S - first.step_s, 0)])
        offset_s = None if first.utc_offset_s is None else first.utc_offset_s[[0, 0]]
        series = [*series, replace(first, start_s=a_day, utc_offset_s=offset_s, values=a_day * 0)]
    return timeline_of(series, list(hours))
