"""The share of its real throughput that a card uses, which UTIL% is not.

A timer runs while any request is on the card, and a card works on several at once. So busy time
is only the most that the share can be. Where the functions are known, their rates give the share.
Elsewhere the timer is read backwards, by the same rule by which a plan predicts it.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from zcap._analysis.arrays import Flags, Floats, Indexes
from zcap._analysis.tables import CardTable
from zcap._catalog import activity as a
from zcap._catalog.catalog import published
from zcap._catalog.machines import DEFAULT_MACHINE, machine
from zcap._catalog.measurement import Measurement
from zcap._models import rmf
from zcap._models.estimate import US_PER_S
from zcap._models.scaling import card_generation
from zcap._operations import CARD_MODES, rsa
from zcap._workloads.costs import calibration_costs

# How a row's load was found, from the firmest to the weakest.
BY_FUNCTION, NEWER_CARD, OLDER_CARD, BY_BUSY_TIME, BY_RATE, UNKNOWN = range(6)
BASES = ("measured", "scaled", "assumed", "assumed", "assumed", None)
_SATURATING_JOBS = 8  # the most that IBM ran on one card
# For each mode, common operations from the shortest to the longest. A card works on more at once
# of the long ones, so a request's time says how much of the card it takes.
_USUAL_OPERATIONS = (
    ("rsa-2048-me-public", "rsa-2048-crt", "rsa-4096-crt"),
    ("pin-translate", "rsa-2048-me-public", "ecdsa-p256-sign", "rsa-2048-sign", "rsa-4096-sign"),
    ("rsa-2048-me-public", "ecdsa-p256-sign", "rsa-2048-sign", "rsa-4096-sign"),
)


@dataclass(frozen=True)
class Shares:
    """For each row, in cards' worth of throughput. NaN is unknown."""

    estimate: Floats  # only where an accelerator's functions are known
    low: Floats
    high: Floats
    load: Floats  # what to plan with
    method: Indexes


def _loaded(mode: str, bits: int, kind: str) -> Measurement:
    """Return one full card's rate on the calibration machine, against which shares are taken."""
    return published(rsa(bits, kind), machine(DEFAULT_MACHINE), mode, platform="zos")[-1][0]


@cache
def measured_accelerator() -> str:
    """Return the type of the accelerator whose rates are published."""
    return str(_loaded("accelerator", 2048, "crt").device).upper()


@cache
def _capacity(mode: int, bits: int, kind: str) -> float:
    return _loaded(CARD_MODES[mode], bits, kind).ops_per_sec


@cache
def _at_once(mode: int) -> tuple[list[float], list[float]]:
    """Return some requests' times on a card, and how many of each it works on at once."""
    costs = calibration_costs()
    usual = [costs.card_request(name, CARD_MODES[mode]) for name in _USUAL_OPERATIONS[mode]]
    times_us = [float(request.card_us) for request in usual]
    return times_us, [us / float(r.share_us.value) for us, r in zip(times_us, usual, strict=True)]


def _share_behind(mode: int, pct: Floats, rate: Floats) -> Floats:
    """Return the share of a card's throughput that makes one timer read as it does."""
    requests = np.asarray(rmf.requests_behind(pct))
    # With no rate they are taken to be the shortest, of which the card does fewest at once.
    time_us = np.divide(requests * US_PER_S, rate, out=np.zeros_like(requests), where=rate > 0)
    return np.asarray(requests / np.interp(time_us, *_at_once(mode)))


def estimate_shares(
    table: CardTable, sum_pct: Floats, by_function: Flags, kind: Indexes, names: list[str]
) -> Shares:
    """Estimate each row's share. `by_function` marks the rows whose functions are all there."""
    estimate, low, high, load = (np.full(len(table), np.nan) for _ in range(4))
    method = np.full(len(table), UNKNOWN, dtype=np.intp)
    busy, rate = np.minimum(sum_pct / 100, 1), table.rate
    timed = ~np.isnan(busy)
    low[timed], high[timed], load[timed] = busy[timed] / _SATURATING_JOBS, busy[timed], busy[timed]
    method[timed] = BY_BUSY_TIME

    for mode in range(len(CARD_MODES)):
        if (rows := timed & (table.mode == mode) & ~(by_function & (mode == a.ACCELERATOR))).any():
            load[rows] = np.clip(
                _share_behind(mode, sum_pct[rows], rate[rows]), low[rows], high[rows]
            )
        rows = ~timed & (table.mode == mode) & ~np.isnan(rate)
        load[rows] = rate[rows] / _capacity(mode, 2048, "crt")
        low[rows] = rate[rows] / _capacity(mode, 1024, "me-public")
        high[rows] = np.maximum(
            load[rows], np.minimum(rate[rows] / _capacity(mode, 4096, "crt"), 1)
        )
        low[rows] = np.minimum(low[rows], load[rows])
        method[rows] = BY_RATE

    rows = by_function & (table.mode == a.ACCELERATOR)
    estimate[rows] = 0
    for index, name in enumerate(a.FUNCTIONS[a.ACCELERATOR]):
        form, bits = name.split("-")
        capacity = _capacity(a.ACCELERATOR, int(bits), "crt" if form == "crt" else "me-public")
        estimate[rows] += np.nan_to_num(table.function_rate[rows, index]) / capacity
    age = np.array([*map(card_generation, names), 0])[kind] - card_generation(
        measured_accelerator()
    )
    low[rows] = estimate[rows]
    # Nothing says how much slower an older card is, so only its busy time limits its share.
    high[rows] = load[rows] = estimate[rows]
    if (older := rows & (age < 0)).any():
        timers = (np.nan_to_num(each[older]) for each in (table.function_pct, table.function_rate))
        high[older] = np.fmax(estimate, busy)[older]
        load[older] = np.clip(
            _share_behind(a.ACCELERATOR, *timers).sum(axis=1), low[older], high[older]
        )
    method[rows] = np.select([age < 0, age > 0], [OLDER_CARD, NEWER_CARD], BY_FUNCTION)[rows]
    return Shares(estimate, low, high, load, method)
