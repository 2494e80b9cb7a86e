"""What can be wrong with a plan, as findings, and a machine's limits."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from zcap._catalog.machines import ENGINES
from zcap._catalog.measurement import SET_ASIDE
from zcap._findings import Finding
from zcap._inputs.machine_options import MOST_OF_RATING
from zcap._operations import CARD_MODES
from zcap._sizing.choice import Choice
from zcap._sizing.counting import SLACK, Array, peak
from zcap._sizing.evaluate import evaluate
from zcap._sizing.hardware import Hardware
from zcap._sizing.judged import BOTTLENECKS, Judged
from zcap._sizing.latency import timings
from zcap._sizing.load import Load
from zcap._sizing.needs import ample
from zcap._workloads.routing import Routing


class Limit(NamedTuple):
    name: str  # adapters, domains, lpars or processors
    needed: Array  # infinite if no model has enough processors
    limit: int | None
    assumed: bool = False

    @property
    def passed(self) -> Array:
        return np.isinf(self.needed) | (self.needed > (self.limit or np.inf))


def limits(load: Load, hardware: Hardware) -> list[Limit]:
    """Set some hardware, and the LPARs that a machine holds or takes over, beside its limits."""
    cpc, facts = load.cpc, hardware.facts
    lpars: dict[tuple[str, str], bool] = {}  # whether each uses a card
    for source in (cpc, *load.site.standing_on(cpc)):
        own = Load(load.site, source, load.months, load.clock)
        for job, costing in zip(source.jobs, own.costings(Routing()), strict=True):
            if source is cpc or job.keys.failover:
                # Workloads that name no LPAR share one for each platform.
                name = job.keys.lpar or f" {source.request(job).workload.platform}"
                key = source.name, name.casefold()
                lpars[key] = lpars.get(key, False) or bool(costing.modes)
    processors = np.where(hardware.fits, sum(map(hardware.count, ENGINES)), np.inf)
    return [
        Limit("adapters", hardware.adapters, facts.max_adapters, facts.limits_assumed),
        Limit(
            "domains", sum(lpars.values()) + cpc.options.other_domains, facts.domains_per_adapter
        ),
        Limit("lpars", len(lpars), facts.max_lpars),
        Limit("processors", processors, facts.max_cores),
    ]


def past_limits(load: Load, hardware: Hardware) -> Iterator[Finding]:
    """Yield what makes an order impossible."""
    for limit in limits(load, hardware):
        figures = {**limit._asdict(), "machine": hardware.machine}
        yield Finding(f"machine_limit.{limit.name}", figures, when=limit.passed)


def unmet_today(choice: Choice, judged: Judged) -> Iterator[Finding]:
    """Yield why the hardware that was given or named cannot carry today's load."""
    load, usage, least = choice.load, judged.usage, choice.least
    too_slow, orderable = ~least.fits, choice.hardware.fits
    level = {"machine": least.machine, "level": load.cpc.options.capacity}
    yield Finding("level_too_slow", level, when=too_slow & orderable & (not load.cpc.options.cps))
    full = (judged.headroom * SLACK < 1) & (judged.bottleneck != BOTTLENECKS.index("concurrency"))
    runs_today = all(job.keys.existing and not job.today for job in load.cpc.jobs)
    yield Finding(
        "saturated.existing" if runs_today and not load.cpc.before else "saturated",
        {"share": judged.headroom},
        when=full & (~too_slow | bool(load.cpc.options.cps)),
    )
    yield from too_few_tasks(load, least, first_month=0)
    if goals := timings(usage, only_goals=True):
        # A machine that has CPs is upgraded to faster ones where the goal needs that.
        most = choice.hardware if load.cpc.options.cps else least
        most = most.having({name: ample(most, name) for name in least.counts})
        best = timings(evaluate(load, most), only_goals=True)
        for job, timing in goals.items():
            goal_ms, reachable = load.cpc.request(job).workload.latency_goal, best[job].within_goal
            for code, p95_us, when in (
                ("latency_goal", timing.p95_us, reachable),
                ("latency_unreachable", best[job].p95_us, ~reachable),
            ):
                figures = {"goal_ms": goal_ms, "p95_ms": p95_us / 1000}
                yield Finding(code, figures, job.name, when & ~timing.within_goal)


def too_few_tasks(load: Load, hardware: Hardware, first_month: int) -> Iterator[Finding]:
    """Yield each workload whose rate passes what its concurrency allows, today or later on."""
    routed = load.on(hardware.modes)
    for flow, rate in zip(routed.flows, routed.rates, strict=True):
        if flow.is_limited:
            most = flow.demand.rate_of_tasks
            past = np.atleast_2d(peak(rate)) > most * SLACK
            figures = {"most": most, "tasks": np.ceil(peak(rate) / most * flow.demand.concurrency)}
            if not first_month:
                yield Finding("concurrency", figures, flow.job.name, past)
            elif past.any() and not past[0, 0]:
                month = {"most": most, "month": int(past.argmax())}
                yield Finding("outgrows_concurrency", month, flow.job.name)


def doubtful_inputs(choice: Choice) -> Iterator[Finding]:
    """Yield the inputs that have no effect, or that contradict each other."""
    load, hardware = choice.load, choice.hardware
    cpc, routed = load.cpc, load.on(hardware.modes)
    if (given := load.given).model and not cpc.before:
        past = cpc.options.current_msu > given.msu * MOST_OF_RATING
        yield Finding("msu_past_rating", {"model": given.model, "rating": given.msu}, when=past)
    if cpc.profile and cpc.jobs:
        files = {row.source for row in cpc.profile}
        doubted = any(SET_ASIDE in row.flags for row in cpc.profile)  # which has its own warning
        quoted = (
            source.key for c in load.costings(routed.routing) for source in c.derivation.sources
        )
        yield Finding("profile_unused", when=files.isdisjoint(quoted) and not doubted)
    yield from (
        Finding("baseline", {"problem": text})
        for text in (cpc.baseline.problems if cpc.baseline else ())
    )
    if cpc.replaced:
        usage, (today,) = evaluate(load, hardware), load.today
        for engine, each in routed.engines.items():
            more = (
                np.max(each.retired / hardware.pci(engine))
                > np.max(usage.share_today(engine)) * SLACK
            )
            yield Finding("replaced_exceeds_today", {"resource": engine}, when=more)
        for mode in CARD_MODES if cpc.baseline else ():
            there = routed.measured(today, mode).high
            more = np.max(routed.total(today.retired, mode).value) > np.max(there) * SLACK
            yield Finding("replaced_exceeds_today", {"resource": mode}, when=more)
