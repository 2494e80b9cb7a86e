"""One machine's plan at other rates and card counts, from the same sums as the plan itself."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from zcap._inputs.site import Job
from zcap._operations import CARD_MODES
from zcap._results.figures import rmf_of
from zcap._results.plan import Plan
from zcap._results.records import Rmf
from zcap._results.sized import Sized
from zcap._sizing.choice import choices
from zcap._sizing.counting import Array
from zcap._sizing.evaluate import evaluate
from zcap._sizing.latency import timings
from zcap._sizing.load import Load
from zcap._sizing.scenarios import failures


@dataclass(frozen=True, eq=False)
class _Scaled(Load):
    """Today's load with the workloads at several multiples of their rates, in place of months."""

    factors: Array = 1.0

    def growth_of(self, job: Job) -> Array:
        return super().growth_of(job) * self.factors


class CardsAt(NamedTuple):
    """Today's peak on each card of one mode, if `cards` of them share it."""

    mode: str
    cards: int
    role: str
    rmf: Rmf
    shares: list[float]  # of a card's throughput: the figure, and the ends of its range


def sized_of(plan: Plan, cpc: str) -> Sized:
    return plan._all[cpc]


def _scaled(sized: Sized, factors: Array) -> Load:
    return _Scaled(sized.site, sized.cpc, np.zeros(len(factors), int), sized.clock, factors=factors)


def unit_of(plan: Plan, cpc: str) -> str | None:
    """Return what a machine's rate counts, if it has one workload and that has a rate."""
    sized = sized_of(plan, cpc)
    (job, costing), *others = sized.today.costings.items()
    counts_units = costing.has_units and not others and np.any(sized.today.rate)
    return sized.cpc.request(job).workload.title() if counts_units else None


def counts_at(plan: Plan, cpc: str, factors: Array) -> dict[str, Array]:
    """Return the need at multiples of today's rates, with spares and the machine's own failures.

    Processors are those of the capacity level that was named, and NaN past its largest model.
    """
    sized = sized_of(plan, cpc)
    usual = replace(sized.usual, load=_scaled(sized, factors))
    found, best = choices([usual, *(each for each in failures(usual) if not each.load.lost)])
    counts = {}
    for name in (*usual.load.engines, *CARD_MODES):
        count = np.ravel(np.choose(best, [each.least.count(name) + 0 * factors for each in found]))
        most = np.inf if name in CARD_MODES else found[0].least.most(name)
        counts[name] = np.where(count <= most, count, np.nan)
    return {name: count for name, count in counts.items() if count.any()}


def headroom_of(plan: Plan, cpc: str) -> float:
    """Return how many times today's rates the hardware of `Plan.judged_on` sustains."""
    return float(np.min(sized_of(plan, cpc).today.judged.headroom))


def times_ms_at(plan: Plan, cpc: str, factors: Array) -> dict[str, tuple[Array, Array]]:
    """Return each workload's mean and 95th percentile there, at multiples of its rate."""
    sized = sized_of(plan, cpc)
    usage = evaluate(_scaled(sized, factors), sized.today.judged.usage.hardware)
    return {
        job.name: (np.ravel(each.mean_us) / 1000, np.ravel(each.p95_us) / 1000)
        for job, each in timings(usage).items()
    }


def runs_zos(plan: Plan, cpc: str) -> bool:
    return sized_of(plan, cpc).cpc.has_rmf


def cards_at(plan: Plan, cpc: str) -> list[CardsAt]:
    """Return each count of cards that the plan weighs. Linux has no RMF, and so has none."""
    today, found = sized_of(plan, cpc).today, []
    modes = [mode for mode in CARD_MODES if getattr(today.cards, mode).load]
    for mode in modes * runs_zos(plan, cpc):
        cards = getattr(today.cards, mode)
        roles = [(cards.given, "given"), (cards.required, "required")]
        if mode == modes[0]:
            roles += [(cards.total, "with spares"), (cards.by_throughput, "by throughput")]
            roles += [(cards.by_rmf, "RMF under 100")] * (cards.by_rmf > cards.required)
        # Where two roles fall on one count, the earlier names it.
        for count, role in sorted({n: role for n, role in reversed(roles) if n}.items()):
            hardware = today.choice.hardware.having({mode: count})
            usages = [evaluate(today.load, hardware, end) for end in ("value", "low", "high")]
            shares = [float(np.max(usage.utilization(mode))) for usage in usages]
            found.append(CardsAt(mode, count, role, rmf_of(usages[0], mode), shares))
    return found
