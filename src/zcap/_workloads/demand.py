"""What a workload asks of the hardware: all that sizing knows of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from zcap._models.estimate import US_PER_S, Estimate, Numbers, total
from zcap._operations import CARD_MODES

NOTHING = Estimate.of(0.0)


@dataclass(frozen=True)
class CardRequest:
    mode: str
    timer: str  # RMF's: me-2048, crt-4096 and so on for accelerators, otherwise total
    count: Numbers
    card_us: Numbers  # one request's time on the card
    share_us: Estimate  # 1 / the card's capacity; less than card_us, as engines work in parallel


@dataclass(frozen=True)
class UnitCost:
    """What one kind of unit costs, such as a resumed connection, and its share of all units."""

    name: str
    share: Numbers
    cp_us: Estimate  # on a processor of the planned machine
    requests: Sequence[CardRequest] = ()
    other_us: Numbers = 0.0  # elapsed time that is neither this CP time nor card time
    software: bool = False  # public-key work on the CP dwarfs the rest of `cp_us`
    apart_us: Estimate = NOTHING  # the part of `cp_us` that a user's own figure does not scale
    cpacf_bytes_us: Numbers = 0.0  # the part that is CPACF's time for bytes, which SMT cannot speed

    @property
    def unloaded_us(self) -> Numbers:
        """The elapsed time of a unit that waits for nothing."""
        cards_us = sum(request.count * request.card_us for request in self.requests)
        return self.cp_us.value + cards_us + self.other_us

    def on(self, mode: str) -> list[CardRequest]:
        return [request for request in self.requests if request.mode == mode]


@dataclass(frozen=True)
class Demand:
    """Units that arrive at a rate, such as a workload's handshakes, or its traffic."""

    name: str
    unit: str
    rate: Numbers  # a second
    kinds: Sequence[UnitCost]
    engine: str = "cp"
    concurrency: Numbers = math.inf
    goal_us: Numbers = math.inf  # the most that the 95th percentile of a unit's time may be
    follows: str | None = "rate"  # the option to which `rate` is proportional, if any

    @property
    def has_goal(self) -> bool:
        return bool(np.any(np.isfinite(self.goal_us)))

    @cached_property
    def cp_us(self) -> Estimate:
        """The CP time of an average unit."""
        return self._mean([(kind, kind.cp_us) for kind in self.kinds])

    @cached_property
    def share_us(self) -> dict[str, Estimate]:
        """An average unit's share of one card, for each mode that it calls."""
        shares = {}
        for mode in CARD_MODES:
            calling = [kind for kind in self.kinds if kind.on(mode)]
            if calling:
                sums = [total([_share_us(request) for request in k.on(mode)]) for k in calling]
                shares[mode] = self._mean(list(zip(calling, sums, strict=True)))
        return shares

    def _mean(self, figures: list[tuple[UnitCost, Estimate]]) -> Estimate:
        if len(self.kinds) == 1:
            return figures[0][1]
        return total([kind.share * figure for kind, figure in figures])

    @cached_property
    def unloaded_us(self) -> Numbers:
        return sum(kind.share * kind.unloaded_us for kind in self.kinds)

    @property
    def rate_of_tasks(self) -> Numbers:
        """The most that its concurrency allows, whatever the hardware."""
        return self.concurrency * US_PER_S / self.unloaded_us

    def timers(self, mode: str) -> dict[str, tuple[Numbers, Numbers]]:
        """Return, for each RMF timer, an average unit's requests and their time on the card."""
        sums: dict[str, tuple[Numbers, Numbers]] = {}
        for kind in self.kinds:
            for request in kind.on(mode):
                count, time_us = sums.get(request.timer, (0.0, 0.0))
                requests = kind.share * request.count
                sums[request.timer] = count + requests, time_us + requests * request.card_us
        return sums


def _share_us(request: CardRequest) -> Estimate:
    once = isinstance(request.count, int | float) and request.count == 1
    return request.share_us if once else request.count * request.share_us


def per_unit(demands: Sequence[Demand], times_us: Sequence[Estimate]) -> Estimate:
    """Add up one time for each demand, over all that one unit of a workload's rate brings."""
    pairs = zip(demands[1:], times_us[1:], strict=True)
    brought = [d.rate / demands[0].rate * time_us for d, time_us in pairs if d.follows == "rate"]
    return total([times_us[0], *brought])
