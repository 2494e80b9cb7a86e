"""Load over time: each series as it was recorded, and the one timeline on which they are added."""

import math
import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from zcap._errors import InputError

MAX_INTERVALS = 1_000_000  # 28 years of 15-minute data
DAY_S = 86_400
REFERENCE = re.compile(r"(.+?\.(?:csv|tsv|txt|xlsx)(?:\.gz)?)\s*(?:#(.*))?", re.I | re.DOTALL)

Floats = NDArray[np.float64]
Hours = tuple[int, int]  # from and until, in seconds after midnight


@dataclass(frozen=True, eq=False)
class Series:
    """Values that each hold from their stamp until the next."""

    name: str  # the reference as typed, or "a pandas Series"
    start_s: Floats  # since 1970, ascending: instants if zoned, else the wall clock
    utc_offset_s: Floats | None  # None if the stamps have no zone
    step_s: float
    values: Floats  # per second for rates; NaN for a blank
    peak: float
    four_hour_mean: bool = False  # as SMF70LAC is, which must not be averaged again


@dataclass(frozen=True, eq=False)
class Timeline:
    """Evenly spaced intervals."""

    start_s: Floats
    step_s: float
    clock_s: Floats  # each start on the local wall clock, in seconds since 1970
    utc_offset_s: Floats | None
    dated: bool

    def label(self, index: int) -> str:
        """Name an interval by its start on the wall clock."""
        stamp = str(np.datetime64(int(self.clock_s[index]), "s"))
        return stamp if self.dated else stamp[11:16]


def is_series(value: object) -> bool:
    """Tell whether an option's value names a table of times, or is a pandas Series."""
    if isinstance(value, str | os.PathLike):
        return bool(REFERENCE.fullmatch(str(value).strip()))
    pandas = sys.modules.get("pandas")  # whoever has a Series has imported it
    return pandas is not None and isinstance(value, pandas.Series)


def usual_step_s(start_s: Floats) -> float:
    """Return the median distance between stamps, without the few seconds that recorders drift."""
    step = float(np.quantile(np.diff(start_s), 0.5, method="lower"))
    minutes = round(step / 60)
    return 60.0 * minutes if abs(step - 60 * minutes) <= min(0.02 * step, 5) else step


def held_s(start_s: Floats, step_s: float) -> Floats:
    """Return how long each value holds: until the next stamp, or one step if a gap follows."""
    apart = np.diff(start_s, append=start_s[-1] + step_s)
    gap = apart > 1.5 * step_s
    if gap.any():
        # Three like distances in a row are no gaps: the recorder's interval was changed.
        alike = np.abs(np.diff(apart)) <= 0.02 * apart[1:]
        for shift in range(3):
            gap[np.flatnonzero(alike[:-1] & alike[1:]) + shift] = False
    return np.where(gap, step_s, apart)


def timeline_of(series: Sequence[Series], hours: Sequence[Hours]) -> Timeline | None:
    """Return the span of all the series at their finest step, or one day for `hours` alone."""
    edges = [int(edge) for pair in hours for edge in pair]
    if not series:
        step: float = math.gcd(3600, *edges)
        day = np.arange(0.0, DAY_S, step)
        return Timeline(day, float(step), day, None, dated=False) if hours else None
    # Stamps in UTC say nothing of the local clock, so any other zone sets it.
    zoned = [one for one in series if one.utc_offset_s is not None]
    local = max(zoned, key=lambda one: bool(np.any(_offsets(one))), default=None)
    spans = np.array([_span(one, local) for one in series])
    first, end = spans[:, 0].min(), spans[:, 1].max()
    step = min(one.step_s for one in series)
    if hours:
        offsets = np.unique(_offsets(local) if local else [0.0])
        phases = np.round(spans[:, 0] / 300) * 300  # near enough, and spares a very fine step
        step = _step_holding([*edges, *offsets, *phases], step)
        first = round(first / step) * step
    count = max(1, math.ceil((end - first) / step - 0.5))
    if count > MAX_INTERVALS:
        names = dict.fromkeys(
            series[int(at)].name for at in (spans[:, 0].argmin(), spans[:, 1].argmax())
        )
        raise InputError(
            f"The {(end - first) / DAY_S:,.0f} days of {' and '.join(names)}, in steps of "
            f"{step:g} s, are past the limit of {MAX_INTERVALS:,} intervals; give series that "
            "cover the same, shorter time, or export them with a longer step."
        )
    start = first + step * np.arange(count, dtype=np.float64)
    if local is None:
        return Timeline(start, float(step), start, None, dated=True)
    offset = _offsets(local)[_latest(local.start_s, start)]
    return Timeline(start, float(step), start + offset, offset, dated=True)


def _offsets(series: Series) -> Floats:
    assert series.utc_offset_s is not None
    return series.utc_offset_s


def _latest(stamps: Floats, times: Floats) -> NDArray[np.intp]:
    """Return the index of the last stamp at or before each time, or else of the first."""
    return np.maximum(np.searchsorted(stamps, times, side="right") - 1, 0)


def _span(series: Series, local: Series | None) -> Floats:
    span = np.array([series.start_s[0], series.start_s[-1] + series.step_s])
    if local is None or series.utc_offset_s is not None:
        return span
    offsets = _offsets(local)
    nearly = span - offsets[_latest(local.start_s, span)]
    return np.asarray(span - offsets[_latest(local.start_s, nearly)])


def _step_holding(edges_s: Sequence[float], finest_s: float) -> float:
    """Return a step, no longer than the finest, on which every edge falls."""
    grid = math.gcd(DAY_S, *map(int, edges_s))
    if (step := math.gcd(grid, int(finest_s))) >= 60:
        return step
    return max(step for step in range(1, int(min(finest_s, 60)) + 1) if grid % step == 0)


def on_timeline(series: Series, timeline: Timeline) -> Floats:
    """Return each interval's value. One that has none takes the highest at its time of day."""
    axis = timeline.clock_s if series.utc_offset_s is None else timeline.start_s
    if np.array_equal(series.start_s, axis):
        values = series.values.copy()
    else:
        values = _sampled(series, axis, timeline.step_s)
    gaps = np.isnan(values)
    if gaps.any():
        slots = (timeline.clock_s % DAY_S // timeline.step_s).astype(np.intp)
        highest = np.full(slots.max() + 1, -1.0)
        np.maximum.at(highest, slots[~gaps], values[~gaps])
        values[gaps] = np.where(highest < 0, series.peak, highest)[slots[gaps]]
    return values


def _sampled(series: Series, axis: Floats, step_s: float) -> Floats:
    """Return the value in force at the middle of each interval, or NaN."""
    start, middle = series.start_s, axis + step_s / 2
    held = held_s(start, series.step_s)
    at = _latest(start, middle)
    values = np.where(
        (start[0] <= middle) & (middle < (start + held)[at]), series.values[at], np.nan
    )
    # A value that holds for less than a step may fall between two middles, and may be the peak.
    brief = held < step_s
    within = _latest(np.maximum.accumulate(axis), start[brief] + held[brief] / 2)
    np.fmax.at(values, within, series.values[brief])
    return values


def within_hours(hours: Hours, timeline: Timeline) -> NDArray[np.bool_]:
    """Tell which intervals lie within daily hours, which may wrap past midnight."""
    start, end = hours
    return np.asarray((timeline.clock_s - start) % DAY_S < ((end - start) % DAY_S or DAY_S))
