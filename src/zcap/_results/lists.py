"""A plan's lists of workloads, years, thresholds, migrations and limits."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from zcap._inputs.site import Job
from zcap._models.estimate import ASSUMED, BASES
from zcap._operations import CARD_MODES
from zcap._results import records
from zcap._results.figures import Today, number, whole
from zcap._results.sized import Sized, need_record, today_of
from zcap._sizing import checks
from zcap._sizing.counting import SLACK, Array, at, peak
from zcap._sizing.evaluate import evaluate
from zcap._sizing.flows import Flow


def busy_by_name(flows: Iterable[tuple[Flow, Array]], engine: str) -> dict[str, float]:
    """Return the busy processors of each part of the work that has any, such as its traffic."""
    parts: dict[str, float] = {}
    for flow, rate in flows:
        if flow.demand.engine == engine and (pci := float(rate * flow.per_unit[engine].value)):
            name = flow.demand.name.replace(" ", "_")
            parts[name] = parts.get(name, 0.0) + pci / flow.pci_per_cp
    return parts


def ranked_workloads(machines: Iterable[Sized]) -> list[records.WorkloadPlan]:
    """Return the workloads by processor capacity, then by card load. zcap has no prices."""
    rows = [row for sized in machines if sized.cpc.jobs for row in _workloads(sized.today)]
    rows.sort(
        key=lambda r: (r["pci"] or r["cp_busy"], sum(r[f"{m}_load"] for m in CARD_MODES)),
        reverse=True,
    )
    return [records.WorkloadPlan(rank=rank, **row) for rank, row in enumerate(rows, start=1)]


def _workloads(today: Today) -> Iterator[dict[str, Any]]:
    """Yield each workload at its own peak, in its first month."""
    cpc, hardware = today.cpc, today.choice.hardware
    by_job: dict[Job, list[Flow]] = {}
    for flow in today.ordered.routed.flows:
        by_job.setdefault(flow.job, []).append(flow)
    for job, costing in today.costings.items():
        flows, workload, timing = by_job[job], cpc.request(job).workload, today.timings[job]
        engine = workload.engine
        using = {name: [f for f in flows if name in f.per_unit] for name in (engine, *CARD_MODES)}
        loads = {
            name: np.ravel(sum(f.demand.rate * f.shape * f.per_unit[name].value for f in own))
            for name, own in using.items()
        }
        top, pci = int(loads[engine].argmax()), float(loads[engine].max())
        at_top = [
            (f, f.demand.rate * (f.shape[top] if np.ndim(f.shape) else f.shape)) for f in flows
        ]
        ranks = [
            each.rank
            for flow, rate in at_top
            for each in flow.per_unit.values()
            if rate * each.high
        ]
        yield {
            "name": job.name,
            "cpc": cpc.name,
            "lpar": job.keys.lpar,
            "workload": workload.name,
            "rate": number(costing.rate * np.max(today.load.clock.shape(job, "rate"))),
            "growth": cpc.yearly_growth(job),
            "starts": job.keys.starts if today.load.site.first_month(job) else None,
            "basis": BASES[int(max([*ranks, ASSUMED * bool(job.assumed)]))],
            "engine": engine,
            "cp_us_per_unit": number(costing.us_per_unit),
            "cp_busy": pci / flows[0].pci_per_cp,
            "pci": pci if hardware.facts.rated else None,
            "msu": number(pci * hardware.msu / hardware.pci("cp")) if engine == "cp" else None,
            **{f"{mode}_load": float(loads[mode].max()) for mode in CARD_MODES},
            "latency_mean_ms": number(timing.mean_us / 1000),
            "latency_p95_ms": number(timing.p95_us / 1000),
            "tasks_needed": whole(timing.tasks_needed),
            "replaces": list(job.keys.replaces),
            "notes": job.keys.notes,
            "inputs": cpc.inputs_of(job),
            "existing": job.keys.existing,
            "cp_parts": busy_by_name(at_top, engine),
        }


def years(sized: Sized) -> Iterator[records.Year]:
    load, site, least = sized.usual.load, sized.site, sized.order.choice.without_failures
    kept = {name: np.maximum(least.count(name), load.given.count(name)) for name in load.engines}
    usage = evaluate(load, least.having(kept))
    for year in range(site.years + 1):
        need = need_record(least, usage, 12 * year) if year else todays_need(sized.today)
        yield records.Year(sized.cpc.name, year, site.date(12 * year), need)


def todays_need(today: Today) -> records.Need:
    return need_record(today.choice.least, today.ordered)


def thresholds(sized: Sized) -> Iterator[records.Threshold]:
    """Judge what is installed, or else today's order, in each month up to the horizon."""
    cpc, usual, given = sized.cpc, sized.usual, sized.usual.load.given
    held = sized.today.choice.least.at_most_largest().having(given.counts)

    def by_month(name: str, without: Array = 0) -> Array:
        left = held.having({name: np.maximum(held.count(name) - without, 0)})
        return np.ravel(peak(evaluate(usual.load, left).utilization(name)))

    for name in (*usual.load.engines, *CARD_MODES):
        if not (used := by_month(name)).any():
            continue
        target, is_card = float(usual.limits[name]), name in CARD_MODES
        named = "baseline" if is_card and not cpc.options.cards_given() else "given"
        month, spares = _first(used > target * SLACK), cpc.options.spares * is_card
        yield records.Threshold(
            cpc=cpc.name,
            resource=name,
            count=at(held.count(name)),
            source=named if name in given.counts else "order",
            target=target,
            month=month,
            date=sized.site.date(month),
            spare_month=_first(by_month(name, spares) > target * SLACK) if spares else None,
            utilization=[number(share) for share in used],
        )


def _first(passed: Array) -> int | None:
    return int(np.argmax(passed)) if np.any(passed) else None


def migration(sized: Sized) -> Iterator[records.Migration]:
    """Set today's need beside that with the old workloads in place of the new."""
    cpc = sized.cpc
    new = [job for job in cpc.jobs if job.keys.replaces]
    if not (new or cpc.replaced):
        return

    def need(jobs: list[Job], replaced: list[Job]) -> records.Need:
        variant = replace(
            cpc, jobs=jobs, replaced=replaced, stands_by_for_linux=cpc.main_engine == "ifl"
        )
        return todays_need(today_of(sized.site.all_started, variant, sized.clock))

    old = [Job({**job.given, "existing": True}) for job in cpc.replaced]
    before = need([*(job for job in cpc.jobs if job not in new), *old], [])
    after = need(list(cpc.jobs), list(cpc.replaced))
    change = records.Need(**differences(after, before), model=None)
    old_names, new_names = ([job.name for job in jobs] for jobs in (old, new))
    yield records.Migration(cpc.name, old_names, new_names, before, after, change)


def differences(own: Any, first: Any) -> dict[str, Any]:
    """Return each number of a record less that of another; None if either is unknown."""
    new, old = (each if isinstance(each, dict) else vars(each) for each in (own, first))
    return {
        name: None if None in (value, old.get(name)) else round(value - old[name], 9) + 0
        for name, value in new.items()
        if not name.endswith(("basis", "model")) and not isinstance(value, bool | str)
    }


def limits(sized: Sized) -> Iterator[records.Limit]:
    for limit in checks.limits(sized.usual.load, sized.order.largest):
        within = False if limit.passed else None if limit.limit is None else True
        yield records.Limit(
            sized.cpc.name, limit.name, whole(limit.needed), limit.limit, within, limit.assumed
        )
