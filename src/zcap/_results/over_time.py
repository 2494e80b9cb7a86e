"""One machine interval by interval: its timeline and its bill."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from zcap._catalog.machines import ENGINES
from zcap._inputs.site import timeline_for
from zcap._models.series import DAY_S, Timeline, timeline_of
from zcap._operations import CARD_MODES
from zcap._results.records import Bill
from zcap._results.sized import Sized
from zcap._sizing import billing
from zcap._sizing.counting import Array
from zcap._sizing.evaluate import Usage, evaluate
from zcap._sizing.flows import Clock
from zcap._sizing.hardware import Hardware
from zcap._sizing.load import Load


@dataclass(frozen=True)
class OverTime:
    """Each array has a value for each interval. MSU are NaN without rated CPs."""

    timeline: Timeline
    columns: dict[str, Array]  # those of `to_frame("timeline")`
    engine: str  # the main kind of processor
    capacity: float  # its MSU rating, or else its count
    target: float
    used: Array  # of `capacity`
    by_workload: dict[str, Array]  # each one's part of `used`


def _every_interval(load: Load, hardware: Hardware, clock: Clock) -> Usage:
    return evaluate(
        (load if clock is load.clock else replace(load, clock=clock)).throughout, hardware
    )


def bill_of(sized: Sized, month: int = 0) -> Bill | None:
    """Set a month's bill against today's, over the time that the machine's own series cover."""
    cpc, options, started = sized.cpc, sized.cpc.options, sized.started
    load, hardware = started.load, started.choice.hardware
    if month:
        load, hardware = sized.usual.load.in_month(month), sized.order.hardware
    alone = len(sized.site.cpcs) == 1
    clock = sized.clock if alone else Clock(timeline_for(list(cpc.series()), cpc.hours()))
    msu = np.ravel(_every_interval(load, hardware, clock).msu)
    if np.isnan(msu).any():
        return None
    today = clock.values(cpc.given.get("current_msu", 0.0)) + 0 * msu
    grown = today * (1 + options.current_growth) ** (month / 12)
    before, after = (
        billing.billed_peak(used, clock.timeline, averaged if cpc.msu_are_averaged else None)
        for used, averaged in ((today, today), (msu, grown))
    )
    msu_hours = round(billing.msu_hours_per_day(msu - today), 9) + 0
    costs = [
        price * amount
        for price, amount in (
            (options.msu_price, round(after.msu - before.msu, 9)),
            (options.msu_hour_price, msu_hours * billing.DAYS_A_MONTH),
        )
        if price is not None
    ]
    start = (
        None
        if after.interval is None or not clock.timeline
        else clock.timeline.label(after.interval)
    )
    return Bill(before.msu, after.msu, start, msu_hours, sum(costs) if costs else None)


def over_time(sized: Sized) -> OverTime:
    """Return the load on the site's timeline. A constant one is shown through one day."""
    timeline = sized.clock.timeline or timeline_of([], [(0, DAY_S)])
    assert timeline is not None
    clock = sized.clock if sized.clock.timeline else Clock(timeline)
    usage, cpc = (
        _every_interval(sized.started.load, sized.started.choice.hardware, clock),
        sized.cpc,
    )
    routed, hardware, engine = usage.routed, usage.hardware, cpc.main_engine
    nothing = np.zeros(len(timeline.start_s))
    columns: dict[str, Any] = {f"{name}_busy": nothing for name in ENGINES}
    for name, load in routed.engines.items():
        speed = sized.started.choice.least.pci_per_processor(name)
        columns[f"{name}_busy"] = np.ravel(load.work.value) / speed
    msu = np.ravel(usage.msu) + nothing
    columns["msu_before"] = clock.values(cpc.given.get("current_msu", 0.0)) + 0 * msu
    averaged = columns["msu_before"] if cpc.msu_are_averaged else None
    columns |= {"msu_used": msu, "four_hour_msu": billing.four_hour_msu(msu, timeline, averaged)}
    columns |= {f"{mode}_load": np.ravel(usage.cards(mode).total.value) for mode in CARD_MODES}
    rated = engine == "cp" and hardware.facts.rated
    capacity = float(np.max(hardware.msu if rated else hardware.count(engine)))
    by_workload: dict[str, Array] = {}
    for flow in (flow for flow in routed.flows if flow.demand.engine == engine):
        share = np.ravel(routed.total([flow], engine).value / hardware.pci(engine))
        by_workload[flow.job.name] = by_workload.get(flow.job.name, 0) + share * capacity
    used = np.ravel(usage.utilization(engine)) * capacity
    target = float(sized.usual.limits[engine])
    return OverTime(timeline, columns, engine, capacity, target, used, by_workload)
