"""The least hardware that carries one scenario, month by month, found through `evaluate`.

15,000 handshakes a second keep 1.11 accelerators busy. Within a target of 70% that takes 2, and
with a spare 3. Their 2.47 busy CPs are 81% of a 703 and 62% of a 704, so they take 4 CPs.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np

from zcap._operations import CARD_MODES
from zcap._sizing.counting import SLACK, Array, fewest, peak, round_up
from zcap._sizing.evaluate import evaluate
from zcap._sizing.hardware import Hardware
from zcap._sizing.latency import goals_met
from zcap._sizing.scenarios import NO_FAILURE, Scenario
from zcap._workloads.routing import ACCELERATOR, COPROCESSOR

_MOST_ENGINES = 20  # no card works on more requests at once


@dataclass(frozen=True)
class Need:
    """Counts by resource. One processor past the largest model means that none is big enough."""

    required: Mapping[str, Array]
    spare: Mapping[str, Array] = field(default_factory=dict)
    for_load: Mapping[str, Array] = field(default_factory=dict)  # by utilization alone
    without_goals: Mapping[str, Array] = field(default_factory=dict)

    def total(self, resource: str) -> Array:
        return self.required.get(resource, 0) + self.spare.get(resource, 0)


def need_of(
    scenario: Scenario, hardware: Hardware, end: str = "value", by_load_alone: bool = False
) -> Need:
    """Count each resource, at the capacity level and among the card modes of `hardware`."""
    load, options = scenario.load, scenario.load.cpc.options
    counts = {engine: _least_processors(scenario, hardware, engine, end) for engine in load.engines}
    is_usual, routed = scenario.case == NO_FAILURE, load.on(hardware.modes)
    spare = {
        mode: is_usual * options.spares * _has_load(scenario, hardware, mode) for mode in CARD_MODES
    }
    counts |= {mode: _least_cards(scenario, hardware, mode, end) for mode in CARD_MODES}
    if routed.overflowing:
        counts |= _least_of_pool(scenario, hardware.having(counts), spare[COPROCESSOR], end)
    if by_load_alone or not is_usual:
        return Need(counts)
    by_rule = counts | {
        mode: _by_card_rule(scenario, hardware.having(counts), mode) for mode in CARD_MODES
    }
    return Need(by_rule | _for_goals(scenario, hardware.having(by_rule)), spare, counts, by_rule)


def _has_load(scenario: Scenario, hardware: Hardware, mode: str) -> Array:
    return peak(scenario.load.on(hardware.modes).cards[mode].total.value) > 0


def _least_processors(
    scenario: Scenario, hardware: Hardware, engine: str, end: str = "value"
) -> Array:
    def enough(count: Array) -> Array:
        usage = evaluate(scenario.load, hardware.having({engine: count}), end)
        return peak(usage.utilization(engine)) <= scenario.limits[engine] * SLACK

    routed = scenario.load.on(hardware.modes)
    some = peak(routed.engines[engine].work.value + routed.engines[engine].today) > 0
    # Even a standby that is idle needs a processor to start on.
    some |= not scenario.load.work and engine == scenario.load.cpc.main_engine
    return fewest(enough, some * 1.0, hardware.most(engine) + 1.0, routed.cells)


def _least_cards(scenario: Scenario, hardware: Hardware, mode: str, end: str) -> Array:
    """Cards of one mode share their load evenly, so one card's utilization gives the count."""
    load = peak(getattr(scenario.load.on(hardware.modes).cards[mode].total, end))
    return round_up(load / scenario.limits[mode]) + scenario.lost.get(mode, 0) * (load > 0)


def _least_of_pool(
    scenario: Scenario, apart: Hardware, spares: Array, end: str
) -> dict[str, Array]:
    """Linux spreads RSA over both modes. It fills the coprocessors there are, then accelerators."""
    own = apart.count(COPROCESSOR)
    there = np.maximum(own, scenario.load.given.count(COPROCESSOR) - spares)
    cells = scenario.load.on(apart.modes).cells

    def enough(accelerators: Array, coprocessors: Array) -> Array:
        left = scenario.on(
            apart.having({ACCELERATOR: accelerators, COPROCESSOR: coprocessors}), end
        )
        busiest = [peak(each.utilization(m)) for each in left for m in (ACCELERATOR, COPROCESSOR)]
        return reduce(np.maximum, busiest) <= scenario.limits[ACCELERATOR] * SLACK

    first = fewest(lambda count: enough(count, there), 0.0, apart.count(ACCELERATOR), cells)
    second = fewest(lambda count: enough(first, count), own, there, cells)
    return {ACCELERATOR: first, COPROCESSOR: second}


def by_rmf(scenario: Scenario, hardware: Hardware, mode: str) -> Array:
    """Return the fewest cards that carry the load with RMF's timers adding up to under 100."""

    def enough(count: Array) -> Array:
        return peak(evaluate(scenario.load, hardware.having({mode: count})).rmf_sum_pct(mode)) < 100

    usage = evaluate(scenario.load, hardware)
    load = usage.cards(mode)
    least = round_up(peak(load.total.value))
    # No timer reads more than its mean number of requests, which bounds the search.
    requests = _MOST_ENGINES * load.work.value + sum(np.abs(n) for n in load.requests.values())
    most = np.maximum(least, np.floor(peak(requests)) + 1) * (least > 0)
    return fewest(enough, least, most, usage.routed.cells) if mode == ACCELERATOR else least


def _by_card_rule(scenario: Scenario, hardware: Hardware, mode: str) -> Array:
    """By default add one accelerator where RMF would show 100, as IBM advises."""
    cpc, count = scenario.load.cpc, hardware.count(mode)
    rule = cpc.options.card_rule
    if rule == "rmf":
        return by_rmf(scenario, hardware, mode)
    if rule == "throughput" or mode != ACCELERATOR or not (np.any(count) and cpc.has_rmf):
        return count
    return count + (peak(evaluate(scenario.load, hardware).rmf_sum_pct(mode)) >= 100)


def ample(hardware: Hardware, resource: str) -> Array:
    """Return a count at which nothing waits: the largest model, or ten times the cards."""
    count = hardware.count(resource)
    return (10 * count + 10) * (count > 0) if resource in CARD_MODES else hardware.most(resource)


def _for_goals(scenario: Scenario, least: Hardware) -> dict[str, Array]:
    """Return the fewest processors, and then cards, that meet the latency goals.

    Cards count on all the processors that were given. A goal that no count meets raises none,
    unless faster CPs meet it: then no model at this capacity level is enough.
    """
    routed, given = scenario.load.on(least.modes), scenario.load.given
    if not (goals := sum(flow.demand.has_goal for flow in routed.flows)):
        return {}
    # Accelerators come last, as they are what is added for the work that Linux spreads.
    names = (*routed.engines, *reversed(CARD_MODES))
    counts = {name: ample(least, name) for name in names if np.any(least.count(name))}
    owned = {
        e: given.count(e) for e in routed.engines if e in counts and given.level == least.level
    }

    def met(changes: Mapping[str, Array], start: Hardware = least) -> Array:
        return goals_met(evaluate(scenario.load, start.having({**counts, **changes})))

    reachable, fastest = met({}), replace(least, level=0)
    too_slow = (
        least.level and "cp" in counts and met({"cp": fastest.most("cp")}, fastest) > reachable
    )

    def least_of(name: str) -> Array:
        most, cells = counts[name], routed.cells * goals
        fewer = np.minimum(least.count(name), most)
        return fewest(lambda count: met({name: count}) >= reachable, fewer, most, cells)

    for name in counts:
        counts[name] = np.maximum(least_of(name), owned.get(name, 0))
    for name in filter(owned.get, owned):
        counts[name] = least_of(name)
    if np.any(too_slow):
        counts["cp"] = np.where(too_slow, least.most("cp") + 1, counts["cp"])
    return {name: np.maximum(count, least.count(name)) for name, count in counts.items()}
