"""Today's load on the hardware that was given: how much more it sustains, and what fills first."""

from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from zcap._operations import CARD_MODES
from zcap._sizing.choice import Choice
from zcap._sizing.counting import SLACK, Array, peak
from zcap._sizing.evaluate import Usage, evaluate
from zcap._sizing.hardware import Hardware
from zcap._sizing.load import Load
from zcap._sizing.needs import need_of
from zcap._workloads.routing import ACCELERATOR, COPROCESSOR

BOTTLENECKS = ("cp", *CARD_MODES, "concurrency")


class Judged(NamedTuple):
    usage: Usage
    headroom: Array  # how many times the workloads' rates it sustains
    bottleneck: Array  # an index into BOTTLENECKS


def as_given(choice: Choice, routed_as_ordered: bool = False) -> Hardware:
    """Return the hardware given, and where none is, what is required without spares."""
    usual, start, given = choice.usual, choice.least, choice.load.given
    has_cards, need = bool(usual.load.cpc.options.cards_given()), choice.need
    if has_cards and not routed_as_ordered and given.modes != start.modes:
        start = Hardware(start.machine, start.level, modes=given.modes)
        need = need_of(usual, start)
    named = {name: n for name, n in given.counts.items() if has_cards or name not in CARD_MODES}
    return start.having({**need.required, **named}).at_most_largest()


def judged(choice: Choice) -> Judged:
    """Judge the hardware given. One accelerator must not hold back a row of coprocessors."""
    load, hardware = choice.load, as_given(choice)
    best, fewer = _limit(load, hardware), hardware.modes - {ACCELERATOR}
    both = load.cpc.options.cards_given() and {ACCELERATOR, COPROCESSOR} <= hardware.modes
    # Work that falls to software would need more CPs, which is no gain from the same hardware.
    if not (both and load.offloads(load.routing(fewer), load.routing(hardware.modes))):
        return best
    other = _limit(load, replace(hardware, modes=fewer))
    better = other.headroom > best.headroom * SLACK
    pairs = zip(other[1:], best[1:], strict=True)
    return Judged(best.usage, *(np.where(better, *pair) for pair in pairs))


def _limit(load: Load, hardware: Hardware) -> Judged:
    usage = evaluate(load.throughout, hardware)  # more work may fill another interval first
    processors = reduce(np.minimum, map(usage.headroom, usage.routed.engines))
    each = [processors, *map(usage.headroom, CARD_MODES), usage.headroom_of_tasks]
    least = np.broadcast_arrays(*(-peak(-np.asarray(headroom)) for headroom in each))
    return Judged(evaluate(load, hardware), np.min(least, axis=0), np.argmin(least, axis=0))
