"""Timing one operation in several processes at once.

Each repeat has three phases, which all jobs enter together by the system's clock: calls of a
function that does nothing, to learn what a call from Python costs; a warm-up; and the timed window.
"""

import os
import time
from collections.abc import Callable, Iterator
from dataclasses import astuple, dataclass, field
from itertools import cycle, islice, starmap
from typing import Any

from zcap.collect._counters import Reading, moved
from zcap.collect._load import Load, load_between, read_ticks
from zcap.collect._native import Call, Failure
from zcap.collect._processes import Children

IDLE_SHARE = 0.1  # of the timed window
WARM_UP_SHARE = 0.2

_BATCH_S = 0.001  # the clock is read about this often
_FEWEST_IDLE_CALLS = 200


@dataclass(frozen=True)
class Schedule:
    seconds: float  # timed, over all repeats
    repeats: int
    timeout_s: float  # how long a job may take to get ready, or to finish after its time is up

    @property
    def window_s(self) -> float:
        return self.seconds / self.repeats

    @property
    def total_s(self) -> float:
        return self.seconds * (1 + IDLE_SHARE + WARM_UP_SHARE)


@dataclass(frozen=True)
class Repeat:
    """One repeat, for one job or summed over all."""

    timed_ops: float  # inside the window
    ops: int  # the warm-up included
    cpu_s: float  # for `ops`
    idle_calls: int
    idle_cpu_s: float
    sleeps: int = 0  # times that a job gave up its CPU, to wait for something else


@dataclass(frozen=True)
class Timing:
    jobs: int
    window_s: float
    repeats: list[Repeat]
    card_requests: dict[int, int | None]  # how far each card's counter moved; None if unknown
    all_domains: bool  # whether those counters cover every domain
    load: Load = field(default_factory=Load)


class _Loop:
    """Calls a function in batches that are long enough to hide the cost of reading the clock."""

    def __init__(self, call: Call, function: Any, smallest_batch: int) -> None:
        self._explain = call.explain
        # Jobs start at different places in a mixed cycle, so that they do not move in step.
        arguments = islice(cycle(call.arguments), os.getpid() % len(call.arguments), None)
        self._codes: Iterator[int] = starmap(function, arguments)
        self._batch = self._smallest_batch = smallest_batch
        self._parent = os.getppid()

    def run(self, start: float, end: float) -> tuple[float, int, float]:
        """Call until `end`. Return the calls between the two times, all calls, and CPU seconds."""
        timed, calls = 0.0, 0
        cpu_before, now = time.process_time(), time.monotonic()
        while now < end or not calls:
            # The loop runs inside the interpreter's C code, and stops at the first failure.
            if code := next(filter(None, islice(self._codes, self._batch)), 0):
                raise Failure("error", self._explain(code))
            began, now = now, time.monotonic()
            # A batch that straddles an edge counts in proportion, so all jobs share one window.
            overlap = min(now, end) - max(began, start)
            if overlap > 0:
                timed += self._batch * overlap / (now - began)
            calls += self._batch
            if now - began < _BATCH_S / 2:
                self._batch *= 2
            elif now - began > _BATCH_S * 2:
                self._batch = max(self._smallest_batch, self._batch // 2)
            if os.getppid() != self._parent:
                raise Failure("error", "the collector was killed")
        return timed, calls, time.process_time() - cpu_before


def sleeps() -> int:
    """Count the times that this process gave up its CPU, to wait for something else."""
    import resource  # absent on Windows, where --help must still work

    return resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw


def _repeats(call: Call, schedule: Schedule, start: float) -> list[Repeat]:
    idle, real = _Loop(call, call.idle(), _FEWEST_IDLE_CALLS), _Loop(call, call.function, 1)
    idle.run(0, 0)  # the first calls are slower
    repeats = []
    for index in range(schedule.repeats):
        begin = start + index * schedule.total_s / schedule.repeats
        opens = begin + (IDLE_SHARE + WARM_UP_SHARE) * schedule.window_s
        _, idle_calls, idle_cpu_s = idle.run(begin, begin + IDLE_SHARE * schedule.window_s)
        slept = sleeps()
        timed_ops, ops, cpu_s = real.run(opens, opens + schedule.window_s)
        repeats.append(Repeat(timed_ops, ops, cpu_s, idle_calls, idle_cpu_s, sleeps() - slept))
    return repeats


def measure(
    prepare: Callable[[], Call],
    jobs: int,
    schedule: Schedule,
    read_counters: Callable[[], dict[int, Reading]] = dict,
) -> Timing:
    """Time the call that `prepare` makes in each job, or raise Failure."""

    def work(exchange: Callable[[Any], Any]) -> tuple[object, ...]:
        call = prepare()
        call.check()
        before = read_counters()
        repeats = _repeats(call, schedule, start=exchange("ready"))
        after = read_counters()
        call.check()
        return repeats, before, after

    with Children(work, jobs, schedule.total_s + 2 * schedule.timeout_s) as children:
        children.gather(schedule.timeout_s)
        ticks = read_ticks()
        children.tell(time.monotonic())
        results = children.gather(schedule.total_s + schedule.timeout_s)
        load = load_between(ticks, read_ticks())

    # Every job read the counters before any began, so the last to finish saw all the requests.
    counted: dict[int, list[int | None]] = {}
    for _, before, after in results:
        for card, requests in moved(before, after, schedule.total_s).items():
            counted.setdefault(card, []).append(requests)
    return Timing(
        jobs=jobs,
        window_s=schedule.window_s,
        repeats=[_total(each) for each in zip(*(result[0] for result in results), strict=True)],
        card_requests={
            card: None if None in seen else max(count or 0 for count in seen)
            for card, seen in sorted(counted.items())
        },
        all_domains=not any(reading.from_ioctl for reading in results[0][1].values()),
        load=load,
    )


def _total(by_job: tuple[Repeat, ...]) -> Repeat:
    return Repeat(*map(sum, zip(*map(astuple, by_job), strict=True)))
