"""Which of a log's lines open a connection, where only the client's address and port tell."""

from collections.abc import Iterator

import numpy as np

from zcap._discovery import records as r
from zcap._errors import Remark
from zcap._messages import warning
from zcap._readers.usage.web_logs.requests import UNKNOWN
from zcap._readers.usage.web_logs.wrappers import Column

IDLE_S = 60  # an address and port that was silent for longer is a new connection
_NEW = IDLE_S + 1  # stands for any longer silence
# A log's count of open connections overrules the ports only where it is far from what they imply.
_MARGIN, _SPARE, _FEW = 2, 10, 100
_MANY = 500  # connections that seem open, from which a log with no such count gets a warning


class Ports:
    """Follows the connections of one log."""

    def __init__(self) -> None:
        self._recent = np.zeros((3, 0), np.int64)  # each one's number, last second and flow
        self._tallies: list[Column] = []  # four rows: second, silence, flow and lines
        self._open: list[Column] = []  # two rows: second, and the most connections open in it
        self._origins: set[int] = set()

    def silences(self, connection: Column, second: Column, flow: Column) -> Column:
        """Return the seconds since each line's connection had one: over IDLE_S if it is new.

        A connection keeps its TLS, so it is also new if the port last had another known flow.
        """
        # Not the latest time, which one damaged line could put years ahead.
        held, now = self._recent.shape[1], np.median(second)
        lines = np.concatenate([self._recent, [connection, second, flow]], axis=1)
        order = np.argsort(lines[0], kind="stable")
        connection, second, flow = lines = lines.take(order, axis=1)
        same = connection[1:] == connection[:-1]
        alike = (flow[1:] == flow[:-1]) | (np.minimum(flow[1:], flow[:-1]) == UNKNOWN)
        silences = np.full(len(order), _NEW)
        silences[order[1:]] = np.where(same & alike, np.diff(second).clip(0, _NEW), _NEW)
        self._recent = lines[:, np.append(~same, True) & (second >= now - IDLE_S)]
        return silences[held:]

    def note(
        self, flow: Column, second: Column, silence: Column, now_open: Column, origin: Column
    ) -> None:
        """Keep what `corrections` needs of some lines."""
        self._origins |= {origin.min(), origin.max()}
        cells = (second << 28 | silence << 22 | flow)[silence > 0]
        cells, lines = np.unique(cells, return_counts=True)
        self._tallies.append(np.array([cells >> 28, cells >> 22 & 63, cells & 2**22 - 1, lines]))
        if now_open.max() != UNKNOWN:
            self._open.append(_most_in_each(second, now_open))

    def corrections(self, file: int, warnings: list[Remark]) -> Iterator[r.Spans]:
        """Yield the connections that the silences missed, less those that they made up."""
        if not self._tallies:
            return
        second, silence, flow, lines = np.concatenate(self._tallies, axis=1)
        kept = silence < _NEW
        since = second - silence
        if not self._open or len(self._origins) > 1:  # each server counts only its own
            seeming = _spanning(since[kept], second[kept], lines[kept], np.unique(since[kept]))
            if (most := seeming.max(initial=0)) > _MANY:
                warnings.append(warning("log_format.ports", count=most))
            return
        seconds, now_open = _most_in_each(*np.concatenate(self._open, axis=1))
        change = np.zeros(len(lines))
        change[kept] = _reused(since[kept], second[kept], lines[kept], seconds, now_open)
        said = []
        if (reused := change.sum()) >= 1:
            said.append(f"at least {reused:,.0f} more, which reused a port within {IDLE_S} s")
        # Connections from before the log all seem to open in its first minute.
        start_s, at_start = self._open[0][:, np.argmin(self._open[0][0])]
        if at_start > _FEW and seconds[-1] >= start_s + 2 * IDLE_S - 1:
            opened, minute = np.where(kept, change, lines), (second - start_s) // IDLE_S
            seeming_new = lines * (~kept & (minute == 0))
            excess = opened[minute == 0].sum() - opened[minute == 1].sum()
            if (older := min(at_start, excess, seeming_new.sum())) > _FEW:
                change -= seeming_new * older / seeming_new.sum()
                said.append(f"{older:,.0f} fewer, which were open before the log began")
        if said:
            warnings.append(warning("log_format.corrected", changes=said))
            spans = r.new_spans(flow, file=file, start_s=second, connections=change)
            yield spans.compress(change != 0)


def _most_in_each(second: Column, count: Column) -> Column:
    seconds, which = np.unique(second, return_inverse=True)
    most = np.zeros(len(seconds), np.int64)
    np.maximum.at(most, which, count)
    return np.array([seconds, most])


def _spanning(since: Column, until: Column, lines: Column, seconds: Column) -> Column:
    """Count the silences that go on at the end of each of some seconds, which are in order."""
    begun, ended = (
        np.bincount(np.searchsorted(seconds, edge), lines, len(seconds) + 1)
        for edge in (since, until)
    )
    return np.cumsum(begun - ended)[:-1]


def _reused(
    since: Column, until: Column, lines: Column, seconds: Column, now_open: Column
) -> Column:
    """Return how many of each tally's lines are new connections on an old port.

    A connection that was kept is open throughout its silence. Where too few were open for that,
    the shortest silences are taken as the kept ones.
    """
    reused = np.zeros(len(lines))
    crowded = _spanning(since, until, lines, seconds) > _MARGIN * now_open + _SPARE
    if crowded.any():
        at = np.searchsorted(seconds, since).clip(max=len(seconds) - 1)
        room, silence = now_open.astype(float), until - since
        for length_s in np.unique(silence):
            rows = np.flatnonzero(silence == length_s)
            wanted = _spanning(since[rows], until[rows], lines[rows], seconds)
            lacking = 1 - (room / np.maximum(wanted, 1)).clip(0, 1)
            reused[rows] = lines[rows] * (lacking * crowded)[at[rows]]
            room -= wanted
    return reused
