"""The one judge: how busy some hardware is under a load.

15,000 handshakes a second, each 74 us of one accelerator's second, are a load of 1.11. On 2
accelerators that is 56%. Every figure is an array of intervals by months.
"""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from zcap._models import rmf
from zcap._models.estimate import US_PER_S, Estimate
from zcap._operations import CARD_MODES
from zcap._sizing.counting import TINY, Array, ratio
from zcap._sizing.flows import Flow
from zcap._sizing.hardware import Hardware
from zcap._sizing.load import CardLoad, Load, Routed
from zcap._workloads.routing import ACCELERATOR, COPROCESSOR


def evaluate(load: Load, hardware: Hardware, end: str = "value") -> "Usage":
    """Judge hardware. `end` is "low" or "high" for the ends of the load's range."""
    return Usage(load.on(hardware.modes), hardware, end)


@dataclass(frozen=True, eq=False)
class Usage:
    routed: Routed
    hardware: Hardware
    end: str = "value"

    @property
    def resources(self) -> list[str]:
        return [*self.routed.engines, *CARD_MODES]

    def utilization(self, resource: str) -> Array:
        """Return the share of its processors, or of its cards' throughput, that is in use."""
        if resource in CARD_MODES:
            load = getattr(self.cards(resource).total, self.end)
            return load / np.maximum(self.hardware.count(resource), TINY)
        # Processors do not add up, so each n-way is judged by its own ratings.
        load, pci = self.routed.engines[resource], self.hardware.pci(resource)
        kept = np.maximum(self.share_today(resource) - load.retired / pci, 0)
        return np.maximum(kept + getattr(load.net, self.end) / pci, 0)

    def share_today(self, engine: str) -> Array:
        """Return the share that today's load takes, before any change."""
        today = self.routed.engines[engine].today
        if not np.any(today):
            return 0.0
        hardware = self.hardware
        return today / (
            hardware.msu if engine == "cp" else np.maximum(hardware.count(engine), TINY)
        )

    def work_share(self, resource: str) -> Array:
        """Return the share that the workloads take."""
        if resource in CARD_MODES:
            return self.cards(resource).work.value / np.maximum(self.hardware.count(resource), TINY)
        return self.routed.engines[resource].work.value / self.hardware.pci(resource)

    @property
    def msu(self) -> Array:
        """The MSU in use, as this model rates them; NaN if it has no such rating."""
        return self.utilization("cp") * self.hardware.msu if "cp" in self.routed.engines else np.nan

    def headroom(self, resource: str) -> Array:
        """Return how many times the workloads' rates would fill a resource."""
        work = self.work_share(resource)
        free = np.maximum(1 - (self.utilization(resource) - work), 0)
        return ratio(free * (self.hardware.count(resource) > 0), work, np.inf)

    @property
    def headroom_of_tasks(self) -> Array:
        """How many times the rates the workloads' concurrency allows, whatever the hardware."""
        ratios = (ratio(f.demand.rate_of_tasks, r, np.inf) for f, r in self.flows if f.is_limited)
        return reduce(np.minimum, ratios, np.inf)

    @cached_property
    def _overflow(self) -> Array:
        """The part of Linux's pooled work on coprocessors that leaves all cards equally busy."""
        first, second = self.routed, self.routed.overflowing
        assert second is not None
        (accelerators, on_first, off_first), (coprocessors, on_second, onto_second) = (
            (
                self.hardware.count(mode),
                first.cards[mode].total.value,
                second.cards[mode].total.value - first.cards[mode].total.value,
            )
            for mode in (ACCELERATOR, COPROCESSOR)
        )
        uneven = on_first * coprocessors - on_second * accelerators
        return np.clip(
            ratio(uneven, onto_second * accelerators - off_first * coprocessors, 0), 0, 1
        )

    def cards(self, mode: str) -> CardLoad:
        first, other = self.routed.cards[mode], self.routed.overflowing
        if other is None:
            return first
        second, part = other.cards[mode], self._overflow

        def between(one: Estimate, two: Estimate) -> Estimate:
            mixed: Estimate = one * (1 - part) + two * part
            return Estimate(mixed.value, mixed.low, mixed.high, np.maximum(one.rank, two.rank))

        return first._replace(
            work=between(first.work, second.work), total=between(first.total, second.total)
        )

    @cached_property
    def flows(self) -> list[tuple[Flow, Array]]:
        """Each demand with its rate. Linux's pooled work is there twice, once for each mode."""
        first, second = self.routed, self.routed.overflowing
        if second is None:
            return list(zip(first.flows, first.rates, strict=True))
        return [
            (flow, rate * part)
            for routed, part in ((first, 1 - self._overflow), (second, self._overflow))
            for flow, rate in zip(routed.flows, routed.rates, strict=True)
        ]

    def timers(self, mode: str) -> tuple[dict[str, Array], dict[str, Array]]:
        """Return what RMF should print for each card, by timer: UTIL%, and the work's rate."""
        count, load = self.hardware.count(mode), self.cards(mode)
        # Tasks cannot offer more than they can reach, and full cards leave some work undone.
        reached = [
            (flow, np.minimum(rate, flow.demand.rate_of_tasks))
            for flow, rate in self.flows
            if mode in flow.per_unit
        ]
        offered = load.other + sum(rate * flow.per_unit[mode].value for flow, rate in reached)
        part = np.where(count > 0, 1 / np.maximum(np.maximum(count, offered), TINY), np.nan)
        on_card = {name: requests * part for name, requests in load.requests.items()}
        per_sec: dict[str, Array] = {}
        for flow, rate in reached:
            for name, (calls, time_us) in flow.demand.timers(mode).items():
                requests = rmf.as_if_random(
                    rate * time_us / US_PER_S * part, flow.demand.concurrency
                )
                # Where only a card's total is known, that holds this work too.
                timer = "total" if "total" in load.requests else name
                on_card[timer] = on_card.get(timer, 0) + requests
                per_sec[name] = per_sec.get(name, 0) + rate * calls * part
        return {name: rmf.timer_pct(requests) for name, requests in on_card.items()}, per_sec

    def rmf_sum_pct(self, mode: str) -> Array:
        """Return the sum of a card's timers, which RMF caps at 100."""
        return sum(self.timers(mode)[0].values())
