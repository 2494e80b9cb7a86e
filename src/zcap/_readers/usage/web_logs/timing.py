"""Where in time a log's requests count."""

from datetime import timedelta

import numpy as np

from zcap._discovery import records as r
from zcap._discovery.origins import volume
from zcap._messages import warning
from zcap._readers.usage.web_logs.requests import Requests
from zcap._readers.usage.web_logs.wrappers import Column

_HOUR_S = 3600
_NOTABLE_BYTES_PER_SEC = 1e6


class Timeline:
    """Hands one file's requests over: a handshake at its start, and bytes over its duration."""

    def __init__(self, records: r.Records, name: str) -> None:
        self._records, self._name = records, name
        self._latest_s, self._gone_back = 0, False  # by the local clock
        self._since_s, self._until_s = np.inf, -np.inf  # when lines were written
        self._held: list[r.Spans] = []  # until it is known whether the log is short
        self._bytes, self._largest = 0.0, (0.0, 0)  # bytes and line, of those with no duration

    @property
    def _length_s(self) -> float:
        return self._until_s - self._since_s + 1

    def add(self, spans: r.Spans, requests: Requests, is_local: Column, under_tls: Column) -> None:
        """Take the requests, each with a span that starts when it did."""
        if is_local.any():
            spans["start_s"][is_local] += self._summer_time_s(requests["end_s"][is_local])
        spans["length_s"] = requests["end_s"] - requests["start_s"]
        ends_s = spans["start_s"] + spans["length_s"]
        self._since_s = min(self._since_s, ends_s.min())
        self._until_s = max(self._until_s, ends_s.max())
        sizes = requests["bytes"] * under_tls
        self._bytes += sizes.sum()
        sizes *= np.isnan(requests["duration_s"])
        self._largest = max(self._largest, (sizes.max(), requests["line"][sizes.argmax()]))
        if self._length_s < self._records.window_s:
            self._held.append(spans.compress(spans["length_s"] > 0))
            spans = spans.compress(spans["length_s"] == 0)
        self._hand_over(spans)

    def close(self) -> None:
        """Hand the rest over, and name a request that makes a false peak."""
        length_s, held = self._length_s, r.joined(self._held)
        if length_s < self._records.window_s and (held["start_s"] < self._since_s - 1).any():
            # Old requests must not stretch a short log, so each line counts when it was written.
            held["start_s"] += held["length_s"]
            held["bytes"] *= (length_s / held["length_s"]).clip(max=1)
            held["length_s"] = 0
        self._hand_over(held)
        size, line = self._largest
        per_sec = size / self._records.window_s
        if size and per_sec > max(_NOTABLE_BYTES_PER_SEC, (self._bytes - size) / length_s / 4):
            figures = {"file": self._name, "line": line, "size": volume(size)}
            said = warning("log_format.duration", **figures, per_sec=volume(per_sec))
            self._records.warnings.append(said)

    def _hand_over(self, spans: r.Spans) -> None:
        step_s = max(self._records.window_s // 4, 1)
        if (long := spans["length_s"] > step_s).any():
            flowing = spans.compress(long)
            flowing["connections"] = flowing["messages"] = spans["bytes"][long] = 0
            # Those that start together and last within a fifth as long share a span.
            slot = flowing["start_s"] // step_s * 128 + np.floor(4 * np.log2(flowing["length_s"]))
            self._records.add_spans(r.added_up(flowing, slot))
        if len(spans):
            self._records.add_requests(spans)

    def _summer_time_s(self, local_s: Column) -> Column:
        """Return what keeps local times going on once the clocks have gone back."""
        before_s, self._latest_s = np.append(self._latest_s, local_s[:-1]), local_s[-1]
        back = (before_s - local_s > _HOUR_S / 6) & (before_s // _HOUR_S == local_s // _HOUR_S)
        back[back] = [_may_repeat(second) for second in local_s[back].tolist()]
        gone_back = np.logical_or.accumulate(back) | self._gone_back
        self._gone_back = gone_back[-1]
        return gone_back * _HOUR_S


def _may_repeat(local_s: int) -> bool:
    """Tell the hours that Europe, North America and Australia have twice."""
    moment = r.EPOCH + timedelta(seconds=local_s)
    in_week = (10, 25) <= (moment.month, moment.day) <= (11, 7) or (
        moment.month == 4 and moment.day <= 7
    )
    return in_week and moment.isoweekday() == 7 and 1 <= moment.hour <= 3
