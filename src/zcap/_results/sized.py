"""One machine of a site, sized: its order, and today's figures."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from zcap._catalog.machines import ENGINES, machine
from zcap._findings import Finding
from zcap._inputs.site import Cpc, Site
from zcap._operations import CARD_MODES
from zcap._results import records
from zcap._results.figures import Today, number
from zcap._sizing import checks, features, scenarios
from zcap._sizing.choice import best_choice
from zcap._sizing.counting import Array, peak
from zcap._sizing.evaluate import Usage
from zcap._sizing.flows import Clock
from zcap._sizing.hardware import Hardware
from zcap._sizing.order import Order, choose


class Sized:
    def __init__(self, site: Site, cpc: Cpc, clock: Clock) -> None:
        self.site, self.cpc, self.clock = site, cpc, clock
        self.usual = scenarios.usual(site, cpc, clock, site.months)
        self.order = choose([self.usual, *scenarios.failures(self.usual)])

    @cached_property
    def todays_order(self) -> Order:
        """What today's rates alone would need, with no failure."""
        return choose([replace(self.usual, load=self.usual.load.in_month(0))])

    @cached_property
    def today(self) -> Today:
        return Today(self.todays_order.choice)

    @cached_property
    def started(self) -> Today:
        """At today's rates, once every workload has started. The bill is for that."""
        waits = any(map(self.site.first_month, self.cpc.jobs))
        return today_of(self.site.all_started, self.cpc, self.clock) if waits else self.today

    @cached_property
    def past_limits(self) -> list[Finding]:
        return [
            each for each in checks.past_limits(self.usual.load, self.order.largest) if each.when
        ]

    @property
    def unmet_codes(self) -> set[str]:
        return {each.code for each in (*self.past_limits, *self.today.unmet) if each.when}

    @cached_property
    def findings(self) -> list[Finding]:
        """All that the user should be told of it, the gravest first."""
        load, found = self.usual.load, [*self.past_limits, *self.today.unmet]
        found += checks.too_few_tasks(load, self.order.hardware, first_month=1)
        for source in self.site.standing_on(self.cpc):
            if error := scenarios.unfit(load, source):
                found.append(Finding("standby_unfit", {"source": source.name, "cause": error}))
        found += checks.doubtful_inputs(self.today.choice)
        return [finding for finding in found if np.any(finding.when)]


def today_of(site: Site, cpc: Cpc, clock: Clock) -> Today:
    """Size a variant of a machine at today's rates alone."""
    return Today(best_choice([scenarios.usual(site, cpc, clock, np.zeros(1, int))]))


def hardware_record(hardware: Hardware) -> records.Hardware:
    """Return the most of each resource in any month."""
    own = hardware.having({name: np.max(hardware.count(name)) for name in records.FIELDS}).in_month(
        0
    )
    counts: dict[str, Any] = {
        field: None if name in ENGINES and own.count(name) > own.most(name) else own.count(name)
        for name, field in records.FIELDS.items()
    }
    return records.Hardware(**counts, model=own.model)


def need_record(least: Hardware, usage: Usage, month: int = 0) -> records.Need:
    """Return one month's need, with the load that it is for."""

    def then(figure: Array) -> Any:
        return number(np.ravel(peak(figure))[month if np.size(figure) > 1 else 0])

    engines = usage.routed.engines
    loads: dict[str, Any] = {
        f"{e}_busy": then(engines[e].work.value / least.pci_per_processor(e))
        if e in engines
        else 0.0
        for e in ENGINES
    }
    loads |= {f"{mode}_load": then(usage.cards(mode).total.value) for mode in CARD_MODES}
    return records.Need(
        **vars(hardware_record(least.in_month(month))), msu_used=then(usage.msu), **loads
    )


def feature_records(name: str, bought: list[features.Modes]) -> list[records.Feature]:
    facts = machine(name)
    return [
        records.Feature(facts.feature_name, facts.feature_codes[len(modes) - 1], list(modes))
        for modes in bought
    ]
