"""Waiting for parallel engines: random arrivals, fixed service times, first come first served."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from zcap._models.estimate import Numbers

_TINY = 1e-12
_HALVINGS = 16  # to within 0.03% of the mean wait


@dataclass(frozen=True)
class Flow:
    """Units that use one station."""

    per_us: Numbers  # arrivals
    steps: Sequence[tuple[Numbers, Numbers]]  # in order: how many visits, and the time of each

    @property
    def visits(self) -> Numbers:
        return sum(count for count, _ in self.steps)

    @property
    def service_us(self) -> Numbers:
        return sum(count * time_us for count, time_us in self.steps)

    @property
    def remaining_us(self) -> Numbers:
        """Return the work that a unit still has ahead, summed over its visits."""
        earlier: Numbers = 0.0
        remaining_us: Numbers = 0.0
        for count, time_us in self.steps:
            remaining_us = remaining_us + time_us * count * (earlier + (count + 1) / 2)
            earlier = earlier + count
        return remaining_us


@dataclass(frozen=True)
class Wait:
    """A delay that is zero except with probability `chance`."""

    chance: Numbers
    mean_us: Numbers
    variance_us2: Numbers

    def times(self, factor: Numbers) -> "Wait":
        return Wait(
            self.chance * (factor > 0), self.mean_us * factor, self.variance_us2 * factor**2
        )

    def repeated(self, visits: Numbers) -> "Wait":
        """Return the wait over several visits. The busier the station, the more alike they are."""
        # How many independent waits they amount to. The quarter was chosen against simulation.
        apart = 1 + np.maximum(visits - 1, 0) * (1 - self.chance) / 4
        alike = self.times(visits)
        return Wait(1 - (1 - alike.chance) ** apart, alike.mean_us, alike.variance_us2 / apart)

    def __add__(self, other: "Wait") -> "Wait":
        return Wait(
            1 - (1 - self.chance) * (1 - other.chance),
            self.mean_us + other.mean_us,
            self.variance_us2 + other.variance_us2,
        )


NO_WAIT = Wait(0.0, 0.0, 0.0)


def chance_of_waiting(servers: Numbers, load: Numbers) -> Numbers:
    """Return Erlang C for any number of servers, whole or not, each busy a share `load` < 1.

    Janssen, van Leeuwaarden and Zwart, "Refining Square-Root Safety Staffing by Expanding
    Erlang C", 2011: its closed form needs no loop over the servers.
    """
    alpha = np.minimum(np.sqrt(-2 * servers * np.minimum(1 - load + np.log(load), 0)), 30)
    mills: Numbers = _normal_cdf(alpha) * math.sqrt(2 * math.pi) * np.exp(alpha**2 / 2)
    return np.reciprocal(load + (1 - load) * (np.sqrt(servers) * mills + 2 / 3))


def wait_per_visit(servers: Numbers, load: Numbers, flows: Sequence[Flow]) -> Wait:
    """Return the wait before each visit to a station whose servers are busy a share `load`."""
    load = np.clip(load, _TINY, 1 - 1e-9)
    arrivals = sum(flow.per_us * (flow.visits > 0) for flow in flows)
    work = sum(flow.per_us * flow.service_us for flow in flows) + _TINY**3
    square = sum(flow.per_us * flow.service_us**2 for flow in flows)
    chance = chance_of_waiting(servers, load)
    mean_us = chance / (servers * (1 - load)) * square / (2 * work)
    # Cosmetatos's correction: with several servers, equal times wait more than half of M/M/c.
    evenness = np.clip(2 - square / work * arrivals / work, 0, 1)
    excess = (1 - load) * (servers - 1) * (np.sqrt(4 + 5 * servers) - 2) / (16 * load * servers)
    mean_us = mean_us * (1 + evenness * np.minimum(excess, 1))
    # The work in a queue is the same however it is split into visits, and a unit that waits
    # brings only its remaining visits.
    remaining = sum(flow.per_us * flow.remaining_us for flow in flows)
    mean_us = mean_us * work / (remaining + _TINY**3)
    # A wait that does occur is close to exponential.
    return Wait(chance, mean_us, mean_us**2 * (2 / np.maximum(chance, _TINY) - 1))


def percentile_us(kinds: Sequence[tuple[Numbers, Numbers, Wait]], share: float) -> Numbers:
    """Return the time within which `share` of all units finish.

    Each kind of unit is its share of them, its time without waiting, and its wait, which is taken
    as gamma-distributed when it is not zero.
    """
    low: Numbers = np.inf
    high: Numbers = 0.0
    shapes = []
    for weight, fixed_us, wait in kinds:
        chance = np.maximum(wait.chance, _TINY)
        mean_us = np.maximum(wait.mean_us / chance, _TINY)
        square = (wait.variance_us2 + wait.mean_us**2) / chance
        spread = np.clip(square / mean_us**2 - 1, 0.1, 4) / 9
        if np.any(weight):
            shapes.append((weight, fixed_us, wait.chance, mean_us, 1 - spread, np.sqrt(spread)))
        low = np.minimum(low, fixed_us)
        # Markov's inequality bounds the search.
        high = np.maximum(high, (weight > 0) * (fixed_us + wait.mean_us / (1 - share)))
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        late: Numbers = 0.0
        for weight, fixed_us, chance, mean_us, centre, deviation in shapes:
            # Wilson and Hilferty: the cube root of a gamma variable is nearly normal.
            score = (centre - np.cbrt((middle - fixed_us) / mean_us)) / deviation
            late = late + weight * np.where(middle < fixed_us, 1, chance * _normal_cdf(score))
        enough = late <= 1 - share
        low, high = np.where(enough, low, middle), np.where(enough, middle, high)
    return high


def _normal_cdf(score: Numbers) -> Numbers:
    # Within 0.0003 of the exact value; scipy's would cost more to import than a plan takes.
    slope: Numbers = np.tanh(math.sqrt(2 / math.pi) * score * (1 + 0.044715 * score * score))
    return (1 + slope) / 2
