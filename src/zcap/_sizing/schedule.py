"""When each part of an order is due: in the first month that needs more than is in place."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from zcap._catalog.machines import ENGINES
from zcap._operations import CARD_MODES
from zcap._sizing import features
from zcap._sizing.counting import Array, at
from zcap._sizing.features import Switch
from zcap._sizing.hardware import Hardware
from zcap._sizing.order import Order, surviving_cards
from zcap._sizing.scenarios import NO_FAILURE, Scenario


class Cause(NamedTuple):
    """What decided one count."""

    resource: str
    needed: int  # with spares
    scenario: Scenario | None  # None if a what-if names the hardware
    rule: str = "load"  # or rmf or goal
    spare: int = 0


class Purchase(NamedTuple):
    month: int  # by which it must be in place
    hardware: Hardware  # that the machine then has
    features: list[features.Modes]
    switches: list[Switch]
    causes: list[Cause]


def schedule(order: Order) -> Iterator[Purchase]:
    """Yield the purchases that add up to the order, each as late as it can be."""
    choice, held, named = order.choice, order.installed, order.choice.load.given
    # What a what-if names is bought at once, and nothing is given back when the load falls.
    floors = {
        name: n for name, n in named.counts.items() if name in ENGINES or n > held.count(name)
    }
    needed = {
        name: _so_far(np.maximum(counts, floors.get(name, 0)))
        for name, counts in order.needed.counts.items()
    }
    upgraded = _so_far(choice.cps_at(order.hardware.level))
    waiting, unswitched = list(order.features), list(order.switches)
    for month in choice.load.months.tolist():
        before, level = held, named.level
        wanted = {name: at(counts, month) for name, counts in needed.items()}
        if wanted["cp"] > named.count("cp") and order.hardware.level != level:
            level, wanted["cp"] = order.hardware.level, at(upgraded, month)
        held = replace(held, level=level).having({engine: wanted[engine] for engine in ENGINES})
        switches = []
        for switch in list(unswitched):
            if wanted[switch.to_mode] > held.count(switch.to_mode):
                switches.append(unswitched.pop(unswitched.index(switch)))
                held = held.having(features.after([switch], held.cards))
        bought = []
        while short := _short(order, held, wanted, month, waiting):
            modes = max(waiting, key=lambda modes: len(short & set(modes)))
            bought.append(waiting.pop(waiting.index(modes)))
            held = held.having({mode: held.count(mode) + modes.count(mode) for mode in modes})
            if len(set(modes)) < len(modes):
                held = replace(held, per_feature={**held.per_feature, modes[0]: 2})
        more = [name for name in wanted if held.count(name) > before.count(name)]
        more += ["cp"] * ("cp" not in more and held.model != before.model and bool(held.model))
        if more:
            # A feature may bring an adapter of another mode before that is needed.
            due = [name for name in more if name == "cp" or wanted[name] > before.count(name)]
            causes = [cause_of(order, name, month) for name in due or more]
            yield Purchase(month, held, bought, switches, causes)
        if not held.fits:
            return


def _so_far(counts: Array) -> Array:
    return np.maximum.accumulate(np.ravel(counts))


def _short(
    order: Order, held: Hardware, wanted: dict[str, int], month: int, waiting: list[features.Modes]
) -> set[str]:
    """Return the modes that have too few adapters, or would after the loss of a feature."""
    offered = {mode for modes in waiting for mode in modes}
    short = {mode for mode in offered if held.count(mode) < wanted[mode]}
    if twins := offered & held.per_feature.keys():
        left = surviving_cards(order.choice, month)
        short |= {mode for mode in twins if left[mode] and held.count(mode) - 2 < left[mode]}
    return short


def final_causes(order: Order) -> Iterator[Cause]:
    """Yield what decided each count that the order changes."""
    final, installed = order.hardware, order.installed
    for name in (*ENGINES, *CARD_MODES):
        other_model = name == "cp" and final.model != installed.model
        if other_model or final.count(name) > installed.count(name):
            yield cause_of(order, name, int(np.argmax(order.needed.count(name))))


def cause_of(order: Order, resource: str, month: int) -> Cause:
    """Return the first scenario that needs as much of a resource as any does in a month."""
    needs = order.needs if resource in CARD_MODES else order.choice.needs
    scenario, need = max(needs.items(), key=lambda case: at(case[1].total(resource), month))
    count, named = at(need.total(resource), month), order.choice.load.given
    other_model = resource == "cp" and named.model != order.installed.model
    if count <= named.count(resource) and (
        other_model or named.count(resource) > order.installed.count(resource)
    ):
        return Cause(resource, named.count(resource), None)
    if scenario.case != NO_FAILURE:
        return Cause(resource, count, scenario)
    for_load, by_rule, required = (
        at(counts.get(resource, 0), month)
        for counts in (need.for_load, need.without_goals, need.required)
    )
    rule = "goal" if required > by_rule else "rmf" if by_rule != for_load else "load"
    return Cause(resource, count, scenario, rule, count - required)
