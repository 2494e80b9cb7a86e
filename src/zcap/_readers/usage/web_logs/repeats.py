"""Lines that one file holds twice, as when a log is shipped again."""

from collections import deque

import numpy as np

from zcap._readers.usage.web_logs.requests import Requests, chosen, joined
from zcap._readers.usage.web_logs.wrappers import Column

_MOST_REMEMBERED = 10_000_000  # keys, of 8 bytes each
_DIGEST_BITS = 44
# The seconds through which a copy must go on. A slow request's line is out of order, and with no
# client or duration it may well be like an earlier one.
_STRETCH_S, _VAGUE_STRETCH_S = 2, 8
_MOST_UNDECIDED = 200_000  # lines


class Seen:
    """Remembers numbers. It is quick if those that come together are close together."""

    def __init__(self) -> None:
        self._runs: deque[Column] = deque()  # each is sorted
        self._ends = np.zeros((0, 2), np.int64)
        self._count = 0

    def add(self, keys: Column) -> Column:
        """Return which of the keys have been met before."""
        distinct, firsts = np.unique(keys, return_index=True)
        new = np.ones(len(distinct), bool)
        since = np.searchsorted(distinct, self._ends[:, 0])
        until = np.searchsorted(distinct, self._ends[:, 1], "right")
        for at in np.flatnonzero(until > since).tolist():
            run, sought = self._runs[at], slice(since[at], until[at])
            new[sought] &= run[np.searchsorted(run, distinct[sought])] != distinct[sought]
        if len(run := distinct[new]):
            self._runs.append(run)
            self._ends = np.vstack([self._ends, run[[0, -1]]])
            self._count += len(run)
        while self._count > _MOST_REMEMBERED:
            self._count -= len(self._runs.popleft())
            self._ends = self._ends[1:]
        met = np.ones(len(keys), bool)
        met[firsts[new]] = False
        return met


class Copies:
    """Drops the lines of one file that are copies.

    Two requests in one second may leave the same line, unless it numbers them. But each second's
    first line is new, so a stretch of seconds with no new line is a copy in any format.
    """

    def __init__(self) -> None:
        self.count = 0
        self._seen = Seen()
        self._undecided: list[Requests] = []
        self._in_a_copy = False

    def dropped_from(self, requests: Requests) -> Requests:
        """Return the requests that count. The last few may wait for the next call, or `rest`."""
        digest = (requests["digest"] + requests["origin"]) & (2**_DIGEST_BITS - 1)
        met = self._seen.add(requests["end_s"] << _DIGEST_BITS | digest)
        requests = joined([*self._undecided, requests | {"met": met}])
        met, end_s = requests["met"], requests["end_s"]
        copy = met & requests["unique"]
        waiting = np.zeros(len(met), bool)
        if met.any():
            rows = np.flatnonzero(met)
            vague = (requests["client"] == 0) & np.isnan(requests["duration_s"])
            least_s = np.where(vague[rows], _VAGUE_STRETCH_S, _STRETCH_S)
            begins = np.append(True, (np.diff(rows) > 1) | (np.diff(end_s[rows]) <= -least_s[1:]))
            firsts, stretch = np.flatnonzero(begins), np.cumsum(begins) - 1
            clock = np.maximum.accumulate(stretch << 34 | end_s[rows])
            ticks = np.add.reduceat((np.diff(clock, prepend=0) > 0) & ~begins, firsts, dtype=int)
            long = ticks >= least_s[firsts]
            long[0] |= self._in_a_copy and met[0]
            copy[rows] |= long[stretch]
            if met[-1] and not long[-1] and len(rows) - firsts[-1] < _MOST_UNDECIDED:
                waiting[rows[firsts[-1] :]] = True
        self._in_a_copy = bool(met[-1] and long[-1])
        self._undecided = [chosen(requests, waiting)] if waiting.any() else []
        return self._without(chosen(requests, ~waiting), copy[~waiting])

    def rest(self) -> list[Requests]:
        """Return the requests that still wait."""
        return [self._without(part, part["unique"]) for part in self._undecided]

    def _without(self, requests: Requests, copy: Column) -> Requests:
        self.count += int(requests["times"][copy].sum())
        return chosen(requests, ~copy)
