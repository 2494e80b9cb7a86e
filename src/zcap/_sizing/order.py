"""The one chooser: what a machine should have, and what to buy for that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from zcap._catalog.machines import ENGINES
from zcap._inputs.site import Cpc
from zcap._operations import CARD_MODES
from zcap._sizing import features
from zcap._sizing.choice import (
    Choice,
    Modes,
    as_counts,
    at,
    best_model,
    choice_among,
    choices,
    most_of,
)
from zcap._sizing.counting import Array, round_up
from zcap._sizing.features import Switch
from zcap._sizing.hardware import Hardware, given_hardware, installed_hardware
from zcap._sizing.needs import Need, need_of
from zcap._sizing.scenarios import Scenario


@dataclass(frozen=True, eq=False)
class Order:
    choice: Choice  # for what the machine carries on its own processors
    takeovers: Choice | None  # for what Capacity Backup covers, if it has that
    installed: Hardware
    hardware: Hardware  # once the order is installed
    features: list[features.Modes]  # to buy
    switches: list[Switch]

    @property
    def cpc(self) -> Cpc:
        return self.choice.scenarios[0].load.cpc

    @property
    def cases(self) -> list[tuple[Scenario, Need]]:
        both = [self.choice, *filter(None, [self.takeovers])]
        return [case for each in both for case in zip(each.scenarios, each.needs, strict=True)]

    @cached_property
    def needed(self) -> dict[str, Array]:
        """The most of each resource that any case needs, by month, without Capacity Backup's."""
        own = {engine: self.choice.least.count(engine) for engine in ENGINES}
        return most_of(need for _, need in self.cases) | own

    @cached_property
    def with_cbu(self) -> Hardware | None:
        """The hardware during a takeover, whose CPs can be neither slower nor fewer."""
        if (choice := self.takeovers) is None:
            return self.hardware if self.cpc.options.cbu else None
        own = self.hardware
        counts = {e: max(at(choice.hardware.count(e)), own.count(e)) for e in ENGINES}
        worst = choice.scenarios[0].load.over_months
        there = own.having(
            counts | {"cp": max(at(worst(choice.cps_at(own.level))), own.count("cp"))}
        )
        return _whole(best_model(own, there, lambda n: worst(choice.cps_at(n)), no_fewer=True))

    def hardware_for(self, scenario: Scenario) -> Hardware:
        return (scenario.load.lost and self.with_cbu) or self.hardware


def choose(scenarios: Sequence[Scenario], modes: Modes | None = None) -> Order:
    """Order the least that carries every scenario in every month. The first is the usual one."""
    cpc = scenarios[0].load.cpc
    if modes is None:
        found, best = choices(scenarios)
        choice = found[at(best)]
    else:
        choice = choice_among(scenarios, modes)
    takeovers = None
    if cpc.options.cbu and (moved := [each for each in scenarios if each.load.lost]):
        own = [each for each in scenarios if each not in moved]
        choice, takeovers = (choice_among(some, choice.least.modes) for some in (own, moved))
    # A feature that holds two adapters of one mode takes both with it, which may need a third.
    while (order := _with_cards(choice, takeovers)).hardware.per_feature:
        lost = order.hardware.lost_with_a_feature
        index = next((n for n, each in enumerate(choice.scenarios) if each.case == "feature"), None)
        if index is None:
            break
        scenario = replace(choice.scenarios[index], lost=lost)
        need = need_of(scenario, replace(choice.least, counts={}))
        if all(np.max(need.total(mode)) <= order.hardware.count(mode) for mode in CARD_MODES):
            break
        cases = dict(enumerate(zip(choice.scenarios, choice.needs, strict=True)))
        cases[index] = scenario, Need(most_of([need, choice.needs[index]]))
        choice = replace(
            choice, scenarios=[s for s, _ in cases.values()], needs=[n for _, n in cases.values()]
        )
    return order


def _whole(hardware: Hardware) -> Hardware:
    return replace(hardware, level=at(hardware.level), counts=as_counts(hardware.counts))


def cards_of(counts: Mapping[str, Array]) -> dict[str, int]:
    """Return the most adapters of each mode in any month."""
    return {mode: int(np.max(counts.get(mode, 0))) for mode in CARD_MODES}


def _with_cards(choice: Choice, takeovers: Choice | None) -> Order:
    """Switch the adapters that can be spared, and buy features for the rest."""
    cpc = choice.scenarios[0].load.cpc
    installed, needs = (
        installed_hardware(cpc),
        [*choice.needs, *(takeovers.needs if takeovers else ())],
    )
    owned, wanted = cards_of(installed.counts), cards_of(most_of(needs))
    if (named := cards_of(given_hardware(cpc).counts)) != owned:
        wanted = {mode: max(wanted[mode], named[mode]) for mode in CARD_MODES}
    switches = features.switches_for(cpc, owned, wanted)
    have = features.after(switches, owned)
    totals = {mode: max(wanted[mode], have[mode]) for mode in CARD_MODES}
    required, surviving = cards_of(choice.needs[0].required), surviving_cards(choice)
    # With no spare the target cannot be kept, but the work may still be carried.
    kept = {m: max(surviving[m], required[m] * (totals[m] > required[m])) for m in CARD_MODES}
    known = (cpc.before if cpc.before and cpc.buys_changes else cpc).options.features
    facts, known = installed.facts, known if installed.adapters else None
    layout = features.lay_out(facts, have, known, totals, kept, surviving)
    hardware = replace(_whole(choice.hardware).having(totals), per_feature=layout.per_feature)
    return Order(choice, takeovers, installed, hardware, layout.features, switches)


def surviving_cards(choice: Choice, month: int | None = None) -> dict[str, int]:
    """Return how many adapters must be left for the usual work to get done."""
    usual = choice.scenarios[0]
    cards = usual.load.on(choice.least.modes).cards
    months = slice(None) if month is None else slice(month + 1)
    target = usual.load.site.keys.failure_target
    return {
        m: int(round_up(np.atleast_2d(cards[m].total.value)[:, months].max() / target))
        for m in CARD_MODES
    }
