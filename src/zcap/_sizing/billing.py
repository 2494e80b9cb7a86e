"""The z/OS software bill, which follows the highest clock hour of the four-hour average."""

from typing import NamedTuple

import numpy as np

from zcap._models.series import DAY_S, Timeline
from zcap._sizing.counting import Array

_HOUR_S = 3600
_WINDOW_S = 4 * _HOUR_S
DAYS_A_MONTH = 365.25 / 12


class BilledPeak(NamedTuple):
    msu: float
    interval: int | None  # the first of its clock hour; None for a constant load


def four_hour_msu(msu: Array, timeline: Timeline, averaged: Array = None) -> Array:
    """Return the mean of the four hours up to the end of each interval.

    It is NaN until a series has run that long. A day with no date follows itself. `averaged` is
    a part of the MSU that is such a mean already.
    """
    if averaged is not None:
        rest = four_hour_msu(msu - averaged, timeline)
        return averaged + np.where(np.isnan(rest), msu - averaged, rest)
    step_s, lead = timeline.step_s, 0 if timeline.dated else len(msu)
    used = np.concatenate([[0.0], np.cumsum(np.concatenate([msu[:lead], msu]) * step_s)])
    times_s = step_s * np.arange(len(used))
    window_s = min(_WINDOW_S, times_s[-1])
    earlier = np.interp(times_s - window_s, times_s, used, left=np.nan)
    return ((used - earlier) / window_s)[1 + lead :]


def billed_peak(msu: Array, timeline: Timeline | None, averaged: Array = None) -> BilledPeak:
    """Return the highest clock hour's mean of the four-hour average."""
    if timeline is None or not np.ptp(msu):
        return BilledPeak(float(np.max(msu)), None)
    rolling = four_hour_msu(msu, timeline, averaged)
    hours = timeline.clock_s // _HOUR_S
    # An hour that repeats when clocks go back is two hours.
    begins = np.diff(hours, prepend=np.nan) != 0
    begins[1:] |= np.diff(timeline.clock_s) <= 0
    firsts, known = np.flatnonzero(begins), ~np.isnan(rolling)
    counts = np.add.reduceat(known * 1.0, firsts)
    means = np.add.reduceat(np.where(known, rolling, 0), firsts) / np.maximum(counts, 1)
    # Of hours that differ only by rounding, take the first.
    best = int(np.argmax(means >= means.max() * (1 - 1e-9)))
    return BilledPeak(float(means[best]), int(firsts[best]))


def msu_hours_per_day(msu: Array) -> float:
    return float(np.mean(msu)) * DAY_S / _HOUR_S
