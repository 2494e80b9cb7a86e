"""What else would do, beside an order: other models, and other cards or none."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from zcap._errors import InputError
from zcap._sizing.choice import offloads
from zcap._sizing.counting import at
from zcap._sizing.evaluate import evaluate
from zcap._sizing.hardware import Hardware
from zcap._sizing.latency import goals_met
from zcap._sizing.order import Order, choose
from zcap._workloads.routing import ACCELERATOR, COPROCESSOR, EP11

_OTHER_LEVELS = 3  # a small machine has 26
# The sets of card modes that can take a workload's work differently.
_MIXES = ({ACCELERATOR}, {COPROCESSOR}, {ACCELERATOR, COPROCESSOR}, {EP11}, {ACCELERATOR, EP11})


class Option(NamedTuple):
    kind: str  # order, same_level, other_level, for_target, fewer_cards, no_cards or no_pss
    order: Order  # for its cards
    hardware: Hardware


def options(order: Order) -> Iterator[Option]:
    """Yield the order, and then the others that meet as many latency goals."""
    yield Option("order", order, order.hardware)
    load = order.choice.load
    met = goals_met(evaluate(load, order.hardware))
    for option in (
        *(_other_models(order) if order.hardware.count("cp") else ()),
        *other_cards(order),
    ):
        if option.kind == "no_pss" or np.all(goals_met(evaluate(load, option.hardware)) >= met):
            yield option


def _other_models(order: Order) -> Iterator[Option]:
    choice, own, given = order.choice, order.hardware, order.choice.load.given
    usual, *failures = choice.needs

    def at_level(level: int) -> Hardware:
        return replace(own, level=level).having({"cp": at(choice.most_cps_at(level))})

    if (own.level, own.count("cp")) != (given.level, given.count("cp")):
        if own.level != given.level and (same := at_level(given.level)).model:
            yield Option("same_level", order, same)
        # An upgrade keeps the speed of today's CPs, but a new machine may have any.
        levels = range(given.level if given.count("cp") else len(own.facts.capacities))
        others = [
            each
            for n in levels
            if n not in (own.level, given.level) and (each := at_level(n)).model
        ]
        for each in sorted(others, key=lambda each: float(each.msu))[:_OTHER_LEVELS]:
            yield Option("other_level", order, each)
    if usual.limits["cp"] != (target := order.cpc.options.processor_target):
        strict = replace(usual, limits={**usual.limits, "cp": target})
        yield Option("for_target", order, choose([strict, *failures], own.modes).hardware)


def other_cards(order: Order) -> Iterator[Option]:
    """Yield the mixes of card modes that take fewer adapters, and doing without any."""
    scenarios = list(order.needs)
    loads = list(dict.fromkeys(scenario.load for scenario in scenarios))
    own, installed = order.hardware, order.installed

    def among(modes: frozenset[str]) -> Order | None:
        """Order for some modes, unless a workload calls another, or the result cannot be met."""
        with contextlib.suppress(InputError):
            if all(c.modes <= modes for load in loads for c in load.costings(load.routing(modes))):
                other = choose(scenarios, modes)
                # Cards of a mode that is left out would still draw the work.
                if other.largest.fits and other.hardware.routed_by_count().modes <= modes:
                    return other
        return None

    secure = any(
        x.cpc.request(job).workload.key_mode == "secure" for x in loads for job, _ in x.work
    )
    mixes = (frozenset(mix) for mix in _MIXES if mix != own.modes and (secure or EP11 not in mix))
    named = [own.counts]
    for modes in mixes if order.adapters_bought > 0 else ():
        other = among(modes) if offloads(loads, modes) else None
        if (
            other
            and other.adapters_bought < order.adapters_bought
            and other.hardware.counts not in named
        ):
            named.append(other.hardware.counts)
            yield Option("fewer_cards", other, other.hardware)
    new_mode = (order.features or order.switches) and own.modes != installed.modes
    if new_mode and (other := among(installed.modes)) and not other.adapters_bought:
        yield Option("no_cards", other, other.hardware)
    if _disputed(order):
        cautious = {load: replace(load, undisputed=True) for load in loads}
        other = choose([replace(each, load=cautious[each.load]) for each in scenarios])
        if (other.hardware.counts, other.hardware.level) != (own.counts, own.level):
            yield Option("no_pss", other, other.hardware)


def _disputed(order: Order) -> bool:
    """Tell whether accelerators take work that, by one of IBM's documents, they do not."""
    load = order.choice.load
    routing = load.routing(order.hardware.modes)
    return ACCELERATOR in routing.modes and load.moves(routing, replace(routing, undisputed=True))
