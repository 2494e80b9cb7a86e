"""Which card modes and which model carry some scenarios. A sweep chooses for each row at once."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, reduce

import numpy as np

from zcap._catalog.machines import ENGINES
from zcap._operations import CARD_MODES
from zcap._sizing.counting import Array
from zcap._sizing.hardware import Hardware, given_hardware
from zcap._sizing.load import Load
from zcap._sizing.needs import Need, need_of
from zcap._sizing.scenarios import Scenario
from zcap._workloads.routing import Routing

Modes = frozenset[str]
_NEARLY_AS_SMALL = 1.1  # a model within this of the least MSU competes on the CPs that it adds


@dataclass(frozen=True, eq=False)
class Choice:
    """The least hardware for some scenarios, among one set of card modes."""

    scenarios: Sequence[Scenario]
    needs: Sequence[Need]  # for each scenario, at the capacity level that was named
    least: Hardware  # the most that any of them needs, in each month
    hardware: Hardware  # for all the months, on the model to have

    def cps_at(self, level: int) -> Array:
        return _cps_at(self.scenarios, self.least, level)


def most_of(needs: Iterable[Need]) -> dict[str, Array]:
    """Return the highest count of each resource in each month."""
    counts: dict[str, Array] = {}
    for need in needs:
        for name in need.required:
            counts[name] = np.maximum(counts.get(name, 0), need.total(name))
    return counts


def choice_among(scenarios: Sequence[Scenario], modes: Modes) -> Choice:
    load = scenarios[0].load
    given = given_hardware(load.cpc)
    start = Hardware(given.machine, given.level, modes=modes)
    needs = [need_of(scenario, start) for scenario in scenarios]
    least = start.having(most_of(needs))
    # A machine keeps the processors that it has.
    counts = {name: load.over_months(count) for name, count in least.counts.items()}
    counts |= {
        e: np.maximum(counts.get(e, 0), given.count(e)) for e in ENGINES if e in given.counts
    }
    hardware = least.having(counts)
    if "cp" in counts:
        own = cache(lambda level: load.over_months(_cps_at(scenarios, least, level)))
        hardware = best_model(given, hardware, own)
    return Choice(scenarios, needs, least, hardware)


def _cps_at(scenarios: Sequence[Scenario], least: Hardware, level: int) -> Array:
    if level == least.level:
        return least.count("cp")
    there = Hardware(least.machine, level, modes=least.modes)
    return most_of(need_of(s, there) for s in scenarios if not s.lost).get("cp", 0)


def best_model(
    given: Hardware, at_own_level: Hardware, cps_at: Callable[[int], Array], no_fewer: bool = False
) -> Hardware:
    """Keep a model that carries the load. A new machine gets the smallest at the named level.

    Otherwise look at every model whose CPs are no slower. Among those near the least MSU, take
    the one that adds the fewest CPs.
    """
    had, own = given.count("cp"), at_own_level.count("cp")
    stays = own <= (had or at_own_level.most("cp"))
    if np.all(stays) or not given.level:
        return at_own_level
    levels = np.arange(given.level + 1)[:, None, None]
    counts = np.array(np.broadcast_arrays(*(np.atleast_2d(cps_at(n)) for n in range(len(levels)))))
    tried = Hardware(given.machine, levels, {"cp": np.maximum(counts, had * no_fewer)})
    msu = np.where(tried.count("cp") <= tried.most("cp"), tried.msu, np.inf)
    near = msu <= _NEARLY_AS_SMALL * msu.min(axis=0)
    added = np.where(near, np.maximum(tried.count("cp") - had, 0), np.inf)
    level = np.where(added == added.min(axis=0), msu, np.inf).argmin(axis=0)
    count = np.take_along_axis(tried.count("cp"), level[None], axis=0)[0]
    chosen = replace(at_own_level, level=np.where(stays, given.level, level))
    return chosen.having({"cp": np.where(stays, own, count)})


def modes_to_try(loads: Sequence[Load]) -> list[Modes]:
    """Return the sets of card modes that an order may have, the preferred one first.

    Installed modes serve as long as they can do the work. Software is never the order.
    """
    loads = list(dict.fromkeys(loads))
    installed = given_hardware(loads[0].cpc).modes
    carried = {
        m for load in loads for t in load.today if t.cpc.baseline for m in t.cpc.baseline.modes
    }
    base = installed | {
        m for m in carried if any(np.any(x.on(installed).cards[m].other) for x in loads)
    }

    def used(routing: Routing) -> Modes:
        return reduce(frozenset.union, (c.modes for x in loads for c in x.costings(routing)), base)

    def settled(modes: Modes) -> Modes:
        """What one workload orders is there for the others too, and may draw their work."""
        for _ in CARD_MODES:
            modes, before = used(loads[0].routing(modes)), modes
            if modes == before:
                break
        return modes

    if base and offloads(loads, first := settled(base)):
        return [first]
    mixing = any(x.cpc.request(job).workload.may_mix_modes() for x in loads for job, _ in x.work)
    routings = [Routing(), *[Routing(mixes=True)] * (mixing and not base)]
    return list(dict.fromkeys(settled(used(routing)) for routing in routings))


def offloads(loads: Sequence[Load], modes: Modes) -> bool:
    """Tell whether some card modes leave no work in software that other cards would take."""
    return all(
        mine.card_calls >= best.card_calls
        for load in loads
        for mine, best in zip(
            load.costings(load.routing(modes)),
            load.costings(Routing()),
            strict=True,
        )
    )


def choices(scenarios: Sequence[Scenario]) -> tuple[list[Choice], Array]:
    """Return a choice for each set of modes, and the index of the one with the fewest adapters."""
    found = [choice_among(scenarios, modes) for modes in modes_to_try([s.load for s in scenarios])]
    adapters = np.broadcast_arrays(*(np.atleast_2d(each.hardware.adapters) for each in found))
    return found, np.argmin(adapters, axis=0)


def as_counts(figures: Mapping[str, Array], month: int = -1) -> dict[str, int]:
    """Return one month's counts as whole numbers. Not for a sweep."""
    return {name: at(count, month) for name, count in figures.items()}


def at(count: Array, month: int = -1) -> int:
    return int(np.ravel(count)[month if np.size(count) > 1 else 0])
