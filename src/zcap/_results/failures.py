"""Which failures a machine survives, today and at the horizon: before its order, and with it."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from zcap._catalog.machines import ENGINES
from zcap._errors import with_keys
from zcap._inputs.site import Cpc
from zcap._operations import CARD_MODES
from zcap._results import reasons
from zcap._results.figures import number
from zcap._results.records import Failure, WorkloadTime
from zcap._results.sized import Sized, hardware_record
from zcap._sizing.counting import SLACK, at
from zcap._sizing.evaluate import Usage
from zcap._sizing.features import after
from zcap._sizing.hardware import Hardware
from zcap._sizing.latency import timings
from zcap._sizing.load import Load
from zcap._sizing.needs import need_of
from zcap._sizing.scenarios import NO_FAILURE, Scenario, unfit
from zcap._words import all_counted


def failures_of(machines: Mapping[str, Sized], with_order: bool) -> Iterator[Failure]:
    """Yield the cases by the machine on which they happen.

    Any sum of compound growths is greatest at one end, so the years between need no check.
    """
    for sized in machines.values():
        cpc, standby = sized.cpc, machines.get(sized.cpc.options.failover_to or "")
        for year in sorted({0, sized.site.years}):
            for carrier in filter(None, (sized, standby)):
                order, before = carrier.order, None if with_order else _before_order(carrier, year)
                for case in order.needs:
                    if case.where is cpc and _matters(case, carrier, with_order):
                        yield _judged(case, before or order.hardware_for(case), carrier, year)
            if standby and (error := unfit(standby.usual.load, cpc)):
                why = f"Its work cannot be sized on {standby.cpc.name}: {with_keys(error)}"
                yield _lost(sized, year, standby.cpc.name, why)
            elif not standby and any(job.keys.failover for job in cpc.jobs):
                yield _stranded(sized, year)


def _matters(scenario: Scenario, sized: Sized, with_order: bool) -> bool:
    if scenario.case == NO_FAILURE:
        return with_order and bool(sized.cpc.jobs)
    return not scenario.lost or any(sized.order.choice.without_failures.cards.values())


def _before_order(sized: Sized, year: int) -> Hardware:
    """Return today what was given, else today's order; and later, what growth adds to that."""
    given, everyday = sized.usual.load.given, sized.order.choice.without_failures
    counts = {**everyday.in_month(0).counts, **given.counts}
    if not sized.cpc.options.cards_given():
        cards = after(sized.todays_order.switches, given.cards)
        counts |= {mode: max(at(everyday.count(mode), 0), cards[mode]) for mode in cards}
    if year:
        counts = {name: max(n, int(np.max(everyday.count(name)))) for name, n in counts.items()}
    twins = (given if given.modes else sized.todays_order.hardware).per_feature
    return replace(given, counts=counts, per_feature=twins).at_most_largest().routed_by_count()


def _judged(case: Scenario, held: Hardware, carrier: Sized, year: int) -> Failure:
    target, load = carrier.site.keys.failure_target, case.load.in_month(12 * year)
    bearable = {name: max(float(limit), target) for name, limit in case.limits.items()}
    lost = held.lost_with_a_feature if case.case == "feature" else case.lost
    scenario = Scenario(case.case, load, bearable, lost)
    usages = replace(scenario, lost={m: n for m, n in lost.items() if m in held.modes}).on(held)
    shares = {
        name: share
        for name in usages[0].resources
        if (share := max(float(np.max(usage.utilization(name))) for usage in usages))
    }
    overloaded = {name for name, share in shares.items() if share > bearable[name] * SLACK}
    within = all(share <= carrier.usual.limits[name] * SLACK for name, share in shares.items())
    start = Hardware(held.machine, held.level, modes=carrier.order.hardware.modes)
    needs = start.having(need_of(scenario, start, by_load_alone=True).required).in_month(0)
    elsewhere = carrier.cpc.name if load.lost else None
    remedies = [reasons.remedy(held, needs, elsewhere)] if overloaded else []
    if lost and overloaded.isdisjoint(ENGINES):
        # A lost adapter leaves the processors as they were: the cards are the news.
        shares = {name: share for name, share in shares.items() if name in CARD_MODES} or shares
    if (tasks := float(np.min(usages[0].headroom_of_tasks))) * SLACK < 1:
        shares["concurrency"] = 1 / tasks
        remedies.append("Raise concurrency: there are too few tasks for the rate.")
    bottleneck = max(shares, key=shares.__getitem__, default=None)
    return Failure(
        case=case.case,
        cpc=case.where.name,
        year=year,
        carried_by=carrier.cpc.name,
        survives=not remedies,
        within_target=within and not remedies,
        bottleneck=bottleneck,
        utilization=number(shares.get(bottleneck or "", 0.0)),
        hardware=hardware_record(held),
        needs=hardware_record(needs),
        remedy=" ".join(remedies) or None,
        times=list(map(_worst, *map(_times, usages))),
    )


def _worst(*times: WorkloadTime) -> WorkloadTime:
    """Return one workload's times where they are longest. None is a queue without end."""
    return max(times, key=lambda each: (each.p95_ms or math.inf, each.mean_ms or math.inf))


def _times(usage: Usage) -> list[WorkloadTime]:
    """Time the workloads only once, as many cases leave the same hardware under the same load."""
    hardware, known, cpc = usage.hardware, usage.routed.timed, usage.routed.load.cpc
    key = hardware.level, *(int(hardware.count(name)) for name in usage.resources)
    if key not in known:
        known[key] = [
            WorkloadTime(
                job.name,
                number(each.mean_us / 1000),
                number(each.p95_us / 1000),
                bool(each.within_goal) if cpc.request(job).workload.latency_goal else None,
            )
            for job, each in timings(usage).items()
        ]
    return list(known[key])


def _lost(sized: Sized, year: int, carrier: str | None, remedy: str) -> Failure:
    return Failure(
        "machine", sized.cpc.name, year, carrier, False, False, None, None, None, None, remedy
    )


def _stranded(sized: Sized, year: int) -> Failure:
    """Size an empty machine of the same kind for a machine that has no standby."""
    cpc, site = sized.cpc, sized.site
    given = {key: getattr(cpc.options, key) for key in ("capacity", "smt", "hypervisor")}
    given["machine"] = cpc.given.get("machine", cpc.options.machine)  # it may name a LinuxONE
    empty = Cpc(cpc.name, given, [], profile=cpc.profile)
    load = Load(site, empty, np.array([12 * year]), sized.clock, lost=cpc)
    limits = dict.fromkeys(sized.usual.limits, site.keys.failure_target)
    start = replace(sized.order.choice.least, counts={})
    needs = start.having(need_of(Scenario("machine", load, limits), start).required)
    holds = all_counted(needs.counts) if needs.fits else "faster processors"
    remedy = f"It takes a second {needs.machine} with {holds}, named in failover_to."
    return replace(_lost(sized, year, None, remedy), needs=hardware_record(needs))
