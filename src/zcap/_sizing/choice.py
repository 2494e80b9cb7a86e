"""Which card modes and which model carry some scenarios. A sweep chooses for each row at once."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from zcap._catalog.machines import ENGINES
from zcap._operations import CARD_MODES
from zcap._sizing.counting import Array, at
from zcap._sizing.hardware import Hardware
from zcap._sizing.load import Load
from zcap._sizing.needs import Need, need_of
from zcap._sizing.scenarios import Scenario
from zcap._workloads.routing import Routing

Modes = frozenset[str]
_NEARLY_AS_SMALL = 1.1  # a model within this of the least MSU competes on the CPs that it adds


@dataclass(frozen=True, eq=False)
class Choice:
    """The least hardware for some scenarios, among one set of card modes."""

    needs: Mapping[Scenario, Need]  # at the capacity level that was named; the usual one first
    least: Hardware  # the most that any of them needs, in each month

    @property
    def usual(self) -> Scenario:
        return next(iter(self.needs))

    @property
    def load(self) -> Load:
        return self.usual.load

    @property
    def need(self) -> Need:
        return self.needs[self.usual]

    @property
    def without_failures(self) -> Hardware:
        return replace(self.least, counts=most_of([self.need]))

    def needing(self, scenario: Scenario, need: Need) -> "Choice":
        return replace(self, needs={**self.needs, scenario: need})

    def cps_at(self, level: int) -> Array:
        """Return the CPs needed in each month at some capacity level."""
        if level == self.least.level:
            return self.least.count("cp")
        there = Hardware(self.least.machine, level, modes=self.least.modes)
        return most_of(need_of(scenario, there) for scenario in self.needs).get("cp", 0)

    def most_cps_at(self, level: int) -> Array:
        return self.load.over_months(self.cps_at(level))

    @cached_property
    def hardware(self) -> Hardware:
        """What all the months need, on the model to have. A machine keeps its processors."""
        given = self.load.given
        counts = {name: self.load.over_months(count) for name, count in self.least.counts.items()}
        counts |= {
            e: np.maximum(counts.get(e, 0), given.count(e)) for e in ENGINES if e in given.counts
        }
        hardware = self.least.having(counts)
        return best_model(given, hardware, self.most_cps_at) if "cp" in counts else hardware


def most_of(needs: Iterable[Need]) -> dict[str, Array]:
    """Return the highest count of each resource in each month."""
    counts: dict[str, Array] = {}
    for need in needs:
        for name in need.required:
            counts[name] = np.maximum(counts.get(name, 0), need.total(name))
    return counts


def choice_among(scenarios: Sequence[Scenario], modes: Modes) -> Choice:
    given = scenarios[0].load.given
    start = Hardware(given.machine, given.level, modes=modes)
    needs = {scenario: need_of(scenario, start) for scenario in scenarios}
    return Choice(needs, start.having(most_of(needs.values())))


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
    installed = loads[0].given.modes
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
    return all(load.offloads(load.routing(modes), Routing()) for load in loads)


def choices(scenarios: Sequence[Scenario]) -> tuple[list[Choice], Array]:
    """Return a choice for each set of modes, and the index of the one with the fewest adapters."""
    found = [choice_among(scenarios, modes) for modes in modes_to_try([s.load for s in scenarios])]
    adapters = np.broadcast_arrays(*(np.atleast_2d(each.hardware.adapters) for each in found))
    return found, np.argmin(adapters, axis=0)


def best_choice(scenarios: Sequence[Scenario]) -> Choice:
    """Not for a sweep."""
    found, best = choices(scenarios)
    return found[at(best)]
