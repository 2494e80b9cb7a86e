"""Today's load on the hardware that was given: how much more it sustains, and what fills first."""

from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from zcap._operations import CARD_MODES
from zcap._sizing.choice import Choice
from zcap._sizing.counting import SLACK, Array, peak
from zcap._sizing.evaluate import Usage, evaluate
from zcap._sizing.hardware import Hardware, given_hardware
from zcap._sizing.load import Load
from zcap._sizing.needs import need_of
from zcap._workloads.routing import ACCELERATOR, COPROCESSOR, Routing

BOTTLENECKS = ("cp", *CARD_MODES, "concurrency")


class Judged(NamedTuple):
    usage: Usage
    headroom: Array  # how many times the workloads' rates it sustains
    bottleneck: Array  # an index into BOTTLENECKS


def as_given(choice: Choice, routed_as_ordered: bool = False) -> Hardware:
    """Return the hardware given, and where none is, what is required without spares."""
    usual, least = choice.scenarios[0], choice.least
    cpc, given = usual.load.cpc, given_hardware(usual.load.cpc)
    has_cards = bool(cpc.options.cards_given())
    start = replace(
        least, modes=given.modes if has_cards and not routed_as_ordered else least.modes
    )
    need = (
        choice.needs[0] if start.modes == least.modes else need_of(usual, replace(start, counts={}))
    )
    counts = {
        **need.required,
        **{n: c for n, c in given.counts.items() if has_cards or n not in CARD_MODES},
    }
    counts |= {e: np.minimum(counts[e], start.most(e)) for e in usual.load.engines}
    return replace(start, counts=counts)


def judged(choice: Choice) -> Judged:
    """Judge the hardware given. One accelerator must not hold back a row of coprocessors."""
    load, hardware = choice.scenarios[0].load, as_given(choice)
    best = _limit(load, hardware)
    fewer = hardware.modes - {ACCELERATOR}
    if load.cpc.options.cards_given() and COPROCESSOR in fewer and fewer != hardware.modes:
        pairs = zip(
            *(load.costings(Routing.among(m)) for m in (fewer, hardware.modes)), strict=True
        )
        # Work that falls to software would need more CPs, which is no gain from the same hardware.
        if all(mine.card_calls >= usual.card_calls for mine, usual in pairs):
            other = _limit(load, replace(hardware, modes=fewer))
            better = other.headroom > best.headroom * SLACK
            return Judged(
                best.usage,
                *(np.where(better, *pair) for pair in zip(other[1:], best[1:], strict=True)),
            )
    return best


def _limit(load: Load, hardware: Hardware) -> Judged:
    usage = evaluate(load.throughout, hardware)  # more work may fill another interval first
    processors = reduce(np.minimum, map(usage.headroom, usage.routed.engines))
    each = [processors, *map(usage.headroom, CARD_MODES), usage.headroom_of_tasks]
    least = np.broadcast_arrays(*(-peak(-np.asarray(headroom)) for headroom in each))
    return Judged(evaluate(load, hardware), np.min(least, axis=0), np.argmin(least, axis=0))
