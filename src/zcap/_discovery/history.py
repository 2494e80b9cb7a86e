"""A figure over time, in rows of one length that never hide its peak."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

MOST_ROWS = 40_000  # more than a year of quarter hours
_STEPS_S = (1, 5, 10, 30, 60, 300, 600, 900, 1800, 3600)
_FILLED_IN = 0.1  # so a plan has up to ten times as many rows
_TIE = 1 - 1e-7

Floats = NDArray[np.float64]
Rows = NDArray[np.int64]  # each row's start in UTC, over the step


class Peak(NamedTuple):
    value: float
    start_s: float
    length_s: float


@dataclass(frozen=True)
class History:
    """Each row has the highest of the intervals that fall in it. A missing row is unknown."""

    step_s: int
    rows: Rows
    values: Floats
    peak: Peak
    sliding: bool = False  # it is from a window that slides, and not from recorded intervals

    @classmethod
    def of(cls, start_s: Floats, length_s: Floats, values: Floats, step_s: int = 0) -> "History":
        """Build a series from values that each held for some time, and may overlap."""
        step_s = step_s or step_for(float(np.median(length_s)), float(length_s.sum()))
        rows, which = rows_of(start_s, length_s, step_s)
        distinct, places = np.unique(rows, return_inverse=True)
        highest = np.zeros(len(distinct))
        np.maximum.at(highest, places, values[which])
        at = int(np.argmax(values >= _TIE * values.max()))
        peak = Peak(float(f"{values[at]:.12g}"), float(start_s[at]), float(length_s[at]))
        return cls(step_s, distinct, highest, peak)

    def on(self, step_s: int, rows: Rows) -> Floats:
        """Return a value for each of some rows, which are in order, with NaN where it has none."""
        own = self
        if step_s != self.step_s:
            own = History.of(*_times(self.rows, self.step_s), self.values, step_s)
        at = np.searchsorted(own.rows, rows).clip(max=len(own.rows) - 1)
        return np.where(own.rows[at] == rows, own.values[at], np.nan)

    def at(self, utc_s: float) -> float:
        """Return the value at one time, or NaN."""
        return float(self.on(self.step_s, np.array([utc_s // self.step_s], np.int64))[0])


def step_for(interval_s: float, total_s: float) -> int:
    """Return the longest round step within an interval, or a longer one if rows would be many."""
    step_s = max(step for step in _STEPS_S if step <= max(1.05 * interval_s, 1))
    while total_s / step_s > MOST_ROWS:
        step_s = next((step for step in _STEPS_S if step > step_s), 2 * step_s)
    return step_s


def rows_of(start_s: Floats, length_s: Floats, step_s: int) -> tuple[Rows, NDArray[Any]]:
    """Return the rows whose middle an interval covers, or else that hold its own middle.

    With them comes the interval that each is for.
    """
    first, end = (np.ceil(edge / step_s - 0.5) for edge in (start_s, start_s + length_s))
    first = np.where(end > first, first, (start_s + length_s / 2) // step_s).astype(np.int64)
    counts = np.where(length_s > step_s, end - first, 1).clip(1).astype(np.int64)
    which = np.repeat(np.arange(len(first)), counts)
    return (first + counts - np.cumsum(counts))[which] + np.arange(len(which)), which


def _times(rows: Rows, step_s: int) -> tuple[Floats, Floats]:
    return rows.astype(np.float64) * step_s, np.full(len(rows), float(step_s))


def shared_rows(parts: Sequence[History]) -> tuple[int, Rows]:
    """Return a step and rows for several series. Recorded intervals set the step, if any are."""
    shortest_s = min((part.sliding, part.step_s) for part in parts)[1]
    step_s = step_for(shortest_s, max(len(part.rows) * part.step_s for part in parts))
    # A plan fills in the time between them too.
    whole_s = np.ptp([row * part.step_s for part in parts for row in part.rows[[0, -1]]])
    step_s = max(step_s, step_for(step_s, _FILLED_IN * whole_s))
    own = (
        part.rows if part.step_s == step_s else rows_of(*_times(part.rows, part.step_s), step_s)[0]
        for part in parts
    )
    return step_s, np.unique(np.concatenate(list(own)))


def added(parts: Sequence[History]) -> History:
    """Add series up. Where only some are known, each of the others counts at its peak."""
    if len(parts) == 1:
        return parts[0]
    step_s, rows = shared_rows(parts)
    filled = [np.nan_to_num(part.on(step_s, rows), nan=part.peak.value) for part in parts]
    total = History.of(*_times(rows, step_s), np.sum(filled, axis=0), step_s)
    return replace(total, sliding=all(part.sliding for part in parts))
