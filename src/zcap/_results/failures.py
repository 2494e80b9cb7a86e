"""Which failures a machine survives, today and at the horizon: before its order, and with it."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from zcap._catalog.machines import ENGINES
from zcap._errors import with_keys
from zcap._inputs.site import Job
from zcap._operations import CARD_MODES
from zcap._results import reasons
from zcap._results.figures import number
from zcap._results.records import Failure, WorkloadTime
from zcap._results.sized import Sized, hardware_record
from zcap._sizing.choice import as_counts, most_of
from zcap._sizing.counting import SLACK
from zcap._sizing.evaluate import Usage
from zcap._sizing.features import after
from zcap._sizing.hardware import Hardware, given_hardware
from zcap._sizing.latency import Timing, timings
from zcap._sizing.load import Load
from zcap._sizing.needs import need_of
from zcap._sizing.order import cards_of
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
                for scenario, _ in carrier.order.cases:
                    if scenario.where is cpc and _matters(scenario, carrier, with_order):
                        then = replace(scenario, load=scenario.load.in_month(12 * year))
                        held = (
                            carrier.order.hardware_for(scenario)
                            if with_order
                            else _before_order(carrier, year)
                        )
                        yield _judged(then, held, carrier, year)
            if standby and (error := unfit(standby.usual.load, cpc)):
                why = f"Its work cannot be sized on {standby.cpc.name}: {with_keys(error)}"
                yield _lost(sized, year, standby.cpc.name, why)
            elif not standby and any(job.keys.failover for job in cpc.jobs):
                yield _stranded(sized, year)


def _matters(scenario: Scenario, sized: Sized, with_order: bool) -> bool:
    if scenario.case == NO_FAILURE:
        return with_order and bool(sized.cpc.jobs)
    return not scenario.lost or any(cards_of(sized.order.choice.needs[0].required).values())


def _before_order(sized: Sized, year: int) -> Hardware:
    """Return today what was given, else today's order; and later, what growth adds to that."""
    choice, given = sized.order.choice, given_hardware(sized.cpc)
    everyday = most_of(choice.needs[:1])
    counts = as_counts(everyday, 0)
    if sized.cpc.options.cards_given():
        counts |= given.counts
    else:
        cards = after(sized.todays_order.switches, cards_of(given.counts))
        counts |= {**given.counts, **{mode: max(counts[mode], cards[mode]) for mode in cards}}
    if year:
        counts = {
            name: max(count, int(np.max(everyday.get(name, 0)))) for name, count in counts.items()
        }
    counts |= {e: min(counts.get(e, 0), int(given.most(e))) for e in ENGINES}
    ordered = not any(given.counts.get(mode) for mode in CARD_MODES)
    twins = sized.todays_order.hardware.per_feature if ordered else given.per_feature
    return replace(given, counts=counts, per_feature=twins).routed_by_count()


def _judged(scenario: Scenario, held: Hardware, carrier: Sized, year: int) -> Failure:
    if scenario.case == "feature":
        scenario = replace(scenario, lost=held.lost_with_a_feature)
    in_use = {mode: count for mode, count in scenario.lost.items() if mode in held.modes}
    usages = replace(scenario, lost=in_use).on(held)
    shares = {
        name: share
        for name in usages[0].resources
        if (share := max(float(np.max(usage.utilization(name))) for usage in usages))
    }
    bearable = dict.fromkeys(shares, carrier.site.keys.failure_target) | {
        name: float(limit) for name, limit in scenario.limits.items() if scenario.case != NO_FAILURE
    }
    if scenario.case == NO_FAILURE:
        bearable = {
            name: max(limit, float(scenario.limits[name])) for name, limit in bearable.items()
        }
    survives = all(share <= bearable[name] * SLACK for name, share in shares.items())
    within = all(share <= carrier.usual.limits[name] * SLACK for name, share in shares.items())
    start = Hardware(held.machine, held.level, modes=carrier.order.hardware.modes)
    needs = as_counts(
        need_of(
            replace(scenario, limits={**scenario.limits, **bearable}), start, by_load_alone=True
        ).required
    )
    elsewhere = carrier.cpc.name if scenario.load.lost else None
    remedies = [] if survives else [reasons.remedy(held, needs, elsewhere)]
    if scenario.lost and all(shares.get(e, 0) <= bearable.get(e, 1) * SLACK for e in ENGINES):
        # A lost adapter leaves the processors as they were: the cards are the news.
        shares = {name: share for name, share in shares.items() if name in CARD_MODES} or shares
    if (tasks := float(np.min(usages[0].headroom_of_tasks))) * SLACK < 1:
        shares["concurrency"] = 1 / tasks
        remedies.append("Raise concurrency: there are too few tasks for the rate.")
    bottleneck = max(shares, key=shares.__getitem__, default=None)
    return Failure(
        case=scenario.case,
        cpc=scenario.where.name,
        year=year,
        carried_by=carrier.cpc.name,
        survives=not remedies,
        within_target=within and not remedies,
        bottleneck=bottleneck,
        utilization=number(shares.get(bottleneck or "", 0.0)),
        hardware=hardware_record(held),
        needs=hardware_record(start.having(needs)),
        remedy=" ".join(remedies) or None,
        times=list(_times(usages)),
    )


def _times(usages: list[Usage]) -> Iterator[WorkloadTime]:
    """Yield each workload's worst times. NaN, a queue without end, is the worst of all."""
    found, cpc = list(map(_timings, usages)), usages[0].routed.load.cpc
    for job in found[0]:
        mean_us, p95_us = (float(np.max([each[job][at] for each in found])) for at in (0, 1))
        within = all(bool(each[job].within_goal) for each in found)
        has_goal = cpc.request(job).workload.latency_goal is not None
        mean_ms, p95_ms = (None if math.isnan(us) else us / 1000 for us in (mean_us, p95_us))
        yield WorkloadTime(job.name, mean_ms, p95_ms, within if has_goal else None)


def _timings(usage: Usage) -> dict[Job, Timing]:
    """Many cases leave the same hardware under the same load."""
    hardware, known = usage.hardware, usage.routed.timed
    if (
        key := (hardware.level, *(int(hardware.count(name)) for name in usage.resources))
    ) not in known:
        known[key] = timings(usage)
    found: dict[Job, Timing] = known[key]
    return found


def _lost(sized: Sized, year: int, carrier: str | None, remedy: str) -> Failure:
    return Failure(
        "machine", sized.cpc.name, year, carrier, False, False, None, None, None, None, remedy
    )


def _stranded(sized: Sized, year: int) -> Failure:
    """Size an empty machine of the same kind for a machine that has no standby."""
    cpc, options = sized.cpc, sized.cpc.options
    given = {key: getattr(options, key) for key in ("machine", "capacity", "smt", "hypervisor")}
    empty = replace(
        cpc,
        given=given | {"machine": cpc.given.get("machine", options.machine)},
        jobs=[],
        replaced=[],
        baseline=None,
        before=None,
    )
    load = Load(sized.site, empty, np.array([12 * year]), sized.clock, lost=cpc)
    scenario = Scenario(
        "machine", load, dict.fromkeys(sized.usual.limits, sized.site.keys.failure_target)
    )
    start = replace(sized.order.choice.least, counts={})
    needs = hardware_record(start.having(counts := as_counts(need_of(scenario, start).required)))
    holds = (
        all_counted(counts)
        if None not in (needs.cps, needs.ifls, needs.ziips)
        else "faster processors"
    )
    remedy = f"It takes a second {options.machine} with {holds}, named in failover_to."
    return replace(_lost(sized, year, None, remedy), needs=needs)
