"""One machine through its peak day, and month by month as its purchases arrive."""

from dataclasses import dataclass, replace

import numpy as np

from zcap._catalog.machines import ENGINES
from zcap._models.series import DAY_S
from zcap._results.curves import sized_of
from zcap._results.plan import Plan
from zcap._sizing.counting import Array, peak, ratio
from zcap._sizing.evaluate import evaluate
from zcap._sizing.schedule import schedule

_MOST_INTERVALS = 288  # of a day; finer ones are shown by the busiest of each few


@dataclass(frozen=True)
class PeakDay:
    """The day of the main processors' peak: in MSU where they are rated, else in processors."""

    date: str | None
    edges_s: Array  # of its intervals, as time gone by since midnight
    clock_s: Array  # each one's start on the wall clock, which differs when clocks change
    other: Array  # today's load, less the workloads that are part of it
    existing: dict[str, Array]  # those workloads
    added: dict[str, Array]
    msu_before: Array  # 0 if it is not in MSU
    four_hour_msu: Array | None  # at each edge; None if it is not in MSU


@dataclass(frozen=True)
class Months:
    """Each month's peak, as a share of the hardware that is in place by then."""

    takes_over: list[str]  # for a standby, the machines whose loss it is shown in
    utilization: dict[str, Array]  # by resource; NaN while it has none
    targets: dict[str, float]


def peak_day(plan: Plan, cpc: str) -> PeakDay:
    load = plan.over_time[cpc]
    timeline, days = load.timeline, load.timeline.clock_s // DAY_S
    top = int(np.argmax(load.used >= load.used.max() * (1 - 1e-9)))
    within = np.flatnonzero(days == days[top])
    groups = np.array_split(within, min(len(within), _MOST_INTERVALS))
    kept = np.array([group[load.used[group].argmax()] for group in groups])
    firsts = np.array([*(group[0] for group in groups), within[-1] + 1])
    new = {each.name for each in plan.workloads if each.cpc == cpc and not each.existing}
    parts = {name: part[kept] for name, part in load.by_workload.items() if part[kept].any()}
    added = {name: parts.pop(name) for name in list(parts) if name in new}
    todays = np.maximum(load.used[kept] - sum(added.values()), 0)
    # An estimate of work that runs today can pass the load that was measured, which then holds.
    share = np.minimum(ratio(todays, sum(parts.values(), 0 * todays), 1), 1)
    existing = {name: part * share for name, part in parts.items()}
    in_msu = not np.isnan(load.columns["msu_used"]).any() and load.engine == "cp"
    average = load.columns["four_hour_msu"]
    average = np.append(np.nan if timeline.dated else average[-1], average)
    return PeakDay(
        timeline.label(top)[:10] if timeline.dated else None,
        timeline.clock_s[within[0]] % DAY_S + (firsts - within[0]) * timeline.step_s,
        timeline.clock_s[firsts[:-1]] % DAY_S,
        np.round(todays - sum(existing.values()), 9),
        existing,
        added,
        np.nan_to_num(load.columns["msu_before"][kept]) * in_msu,
        average[firsts] if in_msu else None,
    )


def months_of(plan: Plan, cpc: str) -> Months:
    """Return the usual load. A standby with no work of its own has its worst takeover instead."""
    sized = sized_of(plan, cpc)
    order = sized.order
    takeovers = [case for case in order.needs if case.load.lost and not sized.cpc.jobs]
    cases = takeovers or [sized.usual]
    held = [order.installed] * len(sized.site.months)
    for purchase in schedule(order):
        held[purchase.month :] = [purchase.hardware] * (len(held) - purchase.month)
    counts = {name: np.array([each.count(name) for each in held]) for name in order.hardware.counts}
    hardware = replace(order.hardware, level=np.array([each.level for each in held]), counts=counts)
    if takeovers and (backup := order.with_cbu):
        hardware = replace(hardware, level=backup.level)
        hardware = hardware.having({engine: backup.count(engine) for engine in ENGINES})
    shares: dict[str, Array] = {}
    for usage in (evaluate(case.load, hardware) for case in cases):
        for name in usage.resources:
            share = np.where(hardware.count(name), np.ravel(peak(usage.utilization(name))), np.nan)
            shares[name] = np.fmax(shares.get(name, np.nan), share)
    shares = {name: share for name, share in shares.items() if np.nansum(share)}
    sources = dict.fromkeys(case.where.name for case in takeovers)
    return Months(list(sources), shares, {name: float(cases[0].limits[name]) for name in shares})
