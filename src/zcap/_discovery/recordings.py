"""All that one recorder wrote: the time that it covers, and its rates over that time."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zcap._discovery import records as r
from zcap._discovery.history import Floats, History, rows_of, step_for

# A longer silence is a time that the records do not cover. Within one log it may be a quiet night.
_QUIET_S, _QUIET_IN_A_LOG_S = 3500, 86_400


def extent(spans: r.Spans) -> tuple[float, float]:
    """Return the first span's start and the last one's end."""
    return float(spans["start_s"].min()), float((spans["start_s"] + spans["length_s"]).max())


def shares(spans: r.Spans, start_s: float, length_s: float) -> Floats:
    """Return how much of each span lies within some time."""
    ends = np.minimum(spans["start_s"] + spans["length_s"], start_s + length_s)
    inside: Floats = np.maximum(ends - np.maximum(spans["start_s"], start_s), 0) / spans["length_s"]
    return inside


def amounts(spans: r.Spans, amount: NDArray[Any], since: Any, until: Any) -> Any:
    """Sum an amount between any number of pairs of times. Each span's is spread evenly over it."""
    origin = spans["start_s"].min()
    starts, lengths = spans["start_s"] - origin, spans["length_s"].astype(float)
    ends, slopes = starts + lengths, amount / lengths
    firsts, lasts = starts.astype(np.intp), ends.astype(np.intp)
    whole = (firsts == starts).all() and (lasts == ends).all()
    if whole and (count := lasts.max() + 1) < 4 * len(spans):
        # Whole seconds, close together, need no sorting.
        times = origin + np.arange(count)
        rises = np.bincount(firsts, slopes, count) - np.bincount(lasts, slopes, count)
    else:
        times = np.concatenate([starts, ends])
        order = np.argsort(times, kind="stable")
        times, rises = origin + times[order], np.concatenate([slopes, -slopes])[order]
    totals = np.append(0, np.cumsum(np.cumsum(rises)[:-1] * np.diff(times)))
    return np.interp(until, times, totals) - np.interp(since, times, totals)


def _stretches(starts: Floats, ends: Floats, quiet_s: float) -> tuple[Floats, Floats]:
    """Join times across the shorter silences between them."""
    starts, ends = np.sort(starts), np.sort(ends)
    gaps = np.flatnonzero(starts[1:] - ends[:-1] > quiet_s)
    return starts[np.append(0, gaps + 1)], ends[np.append(gaps, -1)]


def _filled_s(spans: r.Spans, since_s: float, until_s: float) -> float:
    """Return a short log's length. Its first and last seconds count as far as lines fill them."""
    seconds = np.arange(since_s, until_s)
    lines = amounts(spans, spans["messages"], seconds, seconds + 1).round()
    if not (usual := np.median(lines[1:-1])):
        return until_s - since_s
    return float(len(lines) - 2 + np.minimum(lines[[0, -1]] / usual, 1).sum())


class Intervals:
    """Records that each sum up one interval."""

    def __init__(self, spans: r.Spans) -> None:
        self._numbers, firsts = np.unique(spans["group"], return_index=True)
        self._starts, self._lengths = spans["start_s"][firsts], spans["length_s"][firsts] * 1.0
        since, until = _stretches(self._starts, self._starts + self._lengths, _QUIET_S)
        self._step_s = step_for(float(np.median(self._lengths)), float((until - since).sum()))
        self._covered = rows_of(since, until - since, self._step_s)[0]

    def series(self, spans: r.Spans, name: str) -> History:
        """Return one column of some of its spans, as a rate, or for `held` as a count."""
        places = np.searchsorted(self._numbers, spans["group"])
        sums = np.bincount(places, spans[name], len(self._numbers)).astype(np.float64)
        rates = sums if name == "held" else sums / self._lengths
        found = History.of(self._starts, self._lengths, rates, self._step_s)
        rows = np.union1d(self._covered, found.rows)
        return replace(found, rows=rows, values=np.nan_to_num(found.on(self._step_s, rows)))


class Events:
    """A log's lines, or single connections, whose rates are taken over a window that slides.

    With `written_s` it covers only those times: a connection that closed then may be hours old.
    """

    def __init__(self, spans: r.Spans, window_s: float, written_s: Floats | None = None) -> None:
        first_s, last_s = extent(spans)
        if written_s is None:
            logs = (spans.compress(spans["file"] == file) for file in np.unique(spans["file"]))
            times = [
                _stretches(log["start_s"], log["start_s"] + log["length_s"], _QUIET_IN_A_LOG_S)
                for log in logs
            ]
            starts, ends = np.concatenate(times, axis=1)
        else:
            starts, ends = np.maximum(written_s - window_s, first_s), written_s
        since, until = _stretches(starts, ends, _QUIET_S)
        self._step_s = step_for(min(window_s, last_s - first_s), float((until - since).sum()))
        self._covered = rows_of(since, until - since, self._step_s)[0]
        # A window at each row finds the bytes of a long connection, in which nothing starts.
        starts = np.concatenate([np.unique(spans["start_s"]), self._covered * float(self._step_s)])
        if written_s is not None:
            since, until = np.array([[first_s], [last_s]])
        # No window reaches past its log, so a short log is divided by its own length.
        own = np.searchsorted(until, starts, "right").clip(max=len(until) - 1)
        self._lengths = np.minimum(until - since, window_s)[own]
        self._starts = starts.clip(since[own], until[own] - self._lengths)
        self._filled_s = self._lengths.copy()
        for short in np.flatnonzero((until - since > 2) & (until - since < window_s)):
            self._filled_s[own == short] = _filled_s(spans, since[short], until[short])

    def series(self, spans: r.Spans, name: str) -> History:
        """Return one column of some of its spans, as a rate."""
        sums = amounts(spans, spans[name], self._starts, self._starts + self._lengths)
        rates = np.where(sums > 1e-9 * sums.max(), sums / self._filled_s, 0).clip(0)
        found = History.of(self._starts, self._lengths, rates, self._step_s)
        # Outside the time that it covers, only a part of the work is seen.
        kept = np.isin(found.rows, self._covered)
        kept |= found.values > found.values[kept].max(initial=-1)
        return replace(found, rows=found.rows[kept], values=found.values[kept], sliding=True)
