"""The one chooser: what a machine should have, and what to buy for that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from zcap._catalog.machines import ENGINES
from zcap._inputs.site import Cpc
from zcap._operations import CARD_MODES
from zcap._sizing import features
from zcap._sizing.choice import Choice, Modes, best_choice, best_model, choice_among, most_of
from zcap._sizing.counting import at, round_up
from zcap._sizing.features import Switch
from zcap._sizing.hardware import Hardware, installed_hardware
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
        return self.choice.load.cpc

    @property
    def needs(self) -> Mapping[Scenario, Need]:
        return {**self.choice.needs, **(self.takeovers.needs if self.takeovers else {})}

    @cached_property
    def needed(self) -> Hardware:
        """The most that any scenario needs in each month, without Capacity Backup's processors."""
        least = self.choice.least
        return least.having(most_of(self.needs.values()) | {e: least.count(e) for e in ENGINES})

    @property
    def added(self) -> dict[str, int]:
        """What there is to buy of each resource, after the switches."""
        have = self.installed.having(features.after(self.switches, self.installed.cards))
        return {name: max(n - have.count(name), 0) for name, n in self.hardware.counts.items()}

    @property
    def adapters_bought(self) -> int:
        return int(self.hardware.adapters - self.installed.adapters)

    @cached_property
    def with_cbu(self) -> Hardware | None:
        """The hardware during a takeover, whose CPs can be neither slower nor fewer."""
        own, choice = self.hardware, self.takeovers
        if choice is None:
            return own if self.cpc.options.cbu else None
        counts = {e: choice.hardware.count(e) for e in ENGINES}
        counts["cp"] = choice.most_cps_at(own.level)
        there = own.having({e: max(at(count), own.count(e)) for e, count in counts.items()})
        return best_model(own, there, choice.most_cps_at, no_fewer=True).in_month(0)

    @property
    def largest(self) -> Hardware:
        return self.with_cbu or self.hardware

    @property
    def backup_at_first(self) -> Hardware:
        """What Capacity Backup must give in the first month, at the level of the last."""
        choice, last = self.takeovers or self.choice, self.largest
        first = choice.least.having({"cp": choice.cps_at(last.level)}).in_month(0)
        return last.having({e: max(first.count(e), self.hardware.count(e)) for e in ENGINES})

    def hardware_for(self, scenario: Scenario) -> Hardware:
        return self.largest if scenario.load.lost else self.hardware


def choose(scenarios: Sequence[Scenario], modes: Modes | None = None) -> Order:
    """Order the least that carries every scenario in every month. The first is the usual one."""
    choice = best_choice(scenarios) if modes is None else choice_among(scenarios, modes)
    takeovers = None
    if choice.load.cpc.options.cbu and (moved := [each for each in scenarios if each.load.lost]):
        own = [each for each in scenarios if each not in moved]
        choice, takeovers = (choice_among(some, choice.least.modes) for some in (own, moved))
    flows = choice.load.on(choice.least.modes).flows
    if choice.hardware.level != choice.least.level and any(f.demand.has_goal for f in flows):
        # How many cards a latency goal takes depends on the CPs' speed.
        there = replace(choice.least, level=at(choice.hardware.level))
        need, required = choice.need, need_of(choice.usual, there).required
        cards = {mode: required[mode] for mode in CARD_MODES}
        choice = choice.needing(choice.usual, replace(need, required={**need.required, **cards}))
    feature = next((each for each in scenarios if each.case == "feature"), None)
    # A feature that holds two adapters of one mode takes both with it, which may need a third.
    while (order := _with_cards(choice, takeovers)).hardware.per_feature and feature:
        need = need_of(replace(feature, lost=order.hardware.lost_with_a_feature), choice.least)
        if all(np.max(need.total(mode)) <= order.hardware.count(mode) for mode in CARD_MODES):
            break
        choice = choice.needing(feature, Need(most_of([need, choice.needs[feature]])))
    return order


def _with_cards(choice: Choice, takeovers: Choice | None) -> Order:
    """Switch the adapters that can be spared, and buy features for the rest."""
    cpc = choice.load.cpc
    installed = installed_hardware(cpc)
    needs = [*choice.needs.values(), *(takeovers.needs.values() if takeovers else ())]
    owned, wanted = installed.cards, installed.having(most_of(needs)).cards
    if (named := choice.load.given.cards) != owned:
        wanted = {mode: max(wanted[mode], named[mode]) for mode in CARD_MODES}
    switches = features.switches_for(cpc, owned, wanted)
    have = features.after(switches, owned)
    totals = {mode: max(wanted[mode], have[mode]) for mode in CARD_MODES}
    required, surviving = installed.having(choice.need.required).cards, surviving_cards(choice)
    # With no spare the target cannot be kept, but the work may still be carried.
    kept = {m: max(surviving[m], required[m] * (totals[m] > required[m])) for m in CARD_MODES}
    known = (cpc.before if cpc.before and cpc.buys_changes else cpc).options.features
    layout = features.lay_out(
        installed.facts, have, known if installed.adapters else None, totals, kept, surviving
    )
    hardware = replace(choice.hardware.in_month(0).having(totals), per_feature=layout.per_feature)
    return Order(choice, takeovers, installed, hardware, layout.features, switches)


def surviving_cards(choice: Choice, month: int | None = None) -> dict[str, int]:
    """Return how many adapters must be left for the usual work to get done."""
    cards = choice.load.on(choice.least.modes).cards
    months = slice(None) if month is None else slice(month + 1)
    target = choice.load.site.keys.failure_target
    return {
        m: int(round_up(np.atleast_2d(cards[m].total.value)[:, months].max() / target))
        for m in CARD_MODES
    }
