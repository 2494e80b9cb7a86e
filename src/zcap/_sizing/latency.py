"""How long a unit takes on some hardware, and how many must be in flight."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from zcap._inputs.site import Job
from zcap._models import queueing
from zcap._models.estimate import US_PER_S
from zcap._operations import CARD_MODES
from zcap._sizing.counting import SLACK, TINY, Array, peak, ratio, round_up, stacked
from zcap._sizing.evaluate import Usage
from zcap._sizing.flows import Flow
from zcap._workloads.demand import NOTHING, UnitCost

_NO_KIND = UnitCost("none", 0.0, NOTHING)


class Timing(NamedTuple):
    """A workload at its worst interval. Times are NaN where a queue would grow without end."""

    mean_us: Array
    p95_us: Array
    tasks_needed: Array
    within_goal: Array


def timings(usage: Usage, only_goals: bool = False) -> dict[Job, Timing]:
    """Time each workload's first demand, with all the work sharing the hardware."""
    first = [(f, r) for f, r in usage.flows if f.is_first and (not only_goals or f.demand.has_goal)]
    if not first:
        return {}
    shares = {name: usage.utilization(name) for name in usage.resources}
    waits = {name: _wait_at(name, usage, share) for name, share in shares.items()}
    found: dict[Job, Timing] = {}
    for engine in usage.routed.engines:
        # Linux's pooled work has a flow for each mode, which are kinds of one unit here.
        by_job: dict[Job, list[tuple[Flow, Array]]] = {}
        for flow, rate in first:
            if flow.demand.engine == engine:
                by_job.setdefault(flow.job, []).append((flow, rate))
        if by_job:
            together = _timing(list(by_job.values()), usage, shares, waits)
            found |= {
                job: Timing(*(each[at] for each in together)) for at, job in enumerate(by_job)
            }
    return found


def goals_met(usage: Usage) -> Array:
    """Return how many workloads meet the latency goal that they have."""
    return sum(timing.within_goal for timing in timings(usage, only_goals=True).values())


def _wait_at(name: str, usage: Usage, share: Array) -> queueing.Wait:
    # A unit's processor time is for the hardware named, and this may be faster.
    pci = None if name in CARD_MODES else usage.hardware.pci_per_processor(name)
    arrivals = [
        queueing.Flow(
            rate * (kind.share / US_PER_S),
            [(request.count, request.card_us) for request in kind.on(name)]
            if pci is None
            else [(1.0, kind.cp_us.value * flow.pci_per_cp / pci)],
        )
        for flow, rate in usage.flows
        if name in flow.per_unit
        if pci is None or flow.demand.follows or np.any(flow.demand.cp_us.value)
        for kind in flow.demand.kinds
    ]
    if not arrivals:
        return queueing.NO_WAIT
    servers = np.maximum(usage.hardware.count(name), 1)
    if name in CARD_MODES:
        # A full card has as many requests on it as it has engines for this mix.
        on_cards = sum(each.per_us * each.service_us for each in arrivals)
        servers = servers * np.maximum(ratio(on_cards, usage.cards(name).work.value, 1), 1)
    return queueing.wait_per_visit(servers, share, arrivals)


def _timing(
    jobs: Sequence[Sequence[tuple[Flow, Array]]],
    usage: Usage,
    shares: Mapping[str, Array],
    waits: Mapping[str, queueing.Wait],
) -> Timing:
    """Time workloads of one engine all at once, each on a leading axis."""
    engine, axes = jobs[0][0][0].demand.engine, max(2, *map(np.ndim, shares.values()))

    def by_job(values: Sequence[Array]) -> Array:
        array = stacked(values).astype(float)
        return array.reshape(len(values), *(1,) * (axes + 1 - array.ndim), *array.shape[1:])

    rates = [sum(rate for _, rate in job) for job in jobs]
    kinds = [
        [
            (flow, kind, ratio(rate, total, 0.5) if len(job) > 1 else 1.0)
            for flow, rate in job
            for kind in flow.demand.kinds
        ]
        for job, total in zip(jobs, rates, strict=True)
    ]
    units, busiest, pci = [], shares[engine], usage.hardware.pci_per_processor(engine)
    for index in range(max(map(len, kinds))):
        own = [each[index] if index < len(each) else (each[0][0], _NO_KIND, 0.0) for each in kinds]

        def of_kind(figure: Callable[..., Array], own: Sequence[Array] = own) -> Array:
            return by_job([figure(*each) for each in own])

        share, wait = of_kind(lambda _, kind, part: kind.share * part), waits[engine]
        for mode in (mode for mode in CARD_MODES if waits[mode] is not queueing.NO_WAIT):
            visits = of_kind(lambda _, kind, __, mode=mode: sum(r.count for r in kind.on(mode)))
            wait = wait + waits[mode].repeated(visits)
            busiest = np.maximum(busiest, np.where(share * visits > 0, shares[mode], 0))
        own_us = of_kind(lambda _, kind, __: kind.unloaded_us - kind.cp_us.value)
        own_us = own_us + of_kind(lambda flow, kind, _: kind.cp_us.value * flow.pci_per_cp) / pci
        units.append((share, own_us, wait))

    rate, tasks = by_job(rates), by_job([job[0][0].demand.concurrency for job in jobs])
    runs, rate = rate > 0, np.maximum(rate, TINY)
    unloaded_us = sum(share * own_us for share, own_us, _ in units)
    wait_us = np.where(busiest < 1, sum(share * wait.mean_us for share, _, wait in units), 0)
    needed = round_up(rate * (unloaded_us + wait_us) / US_PER_S)
    # N tasks cannot queue behind more than N - 1, nor take longer than N / rate (Little's law).
    allowed_us = np.maximum(tasks * US_PER_S / rate - unloaded_us, 0)
    kept = np.minimum(1 - 1 / tasks, ratio(np.minimum(allowed_us, wait_us), wait_us, 0))
    reached = np.minimum(tasks * US_PER_S / unloaded_us / rate, 1)
    mean_us = (unloaded_us + wait_us * kept) * np.where(busiest * reached < 1, 1, np.nan)
    tails_us = queueing.percentile_us([(s, us, wait.times(kept)) for s, us, wait in units], 0.95)
    # When under 5% of units are slow, the true percentile is below the mean, and would mislead.
    p95_us = np.maximum(tails_us, mean_us)
    needed = np.where(reached < 1, needed, np.minimum(needed, tasks))
    mean_us, p95_us = (peak(np.where(runs, each, unloaded_us)) for each in (mean_us, p95_us))
    goal_us = by_job([job[0][0].demand.goal_us for job in jobs])
    within = (p95_us <= goal_us * SLACK) | (peak(runs) == 0) | np.isinf(goal_us)
    return Timing(mean_us, p95_us, peak(needed * runs), within)
