"""What any set of a site's flows did, in all and over time."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zcap._discovery import records as r
from zcap._discovery.history import History, added
from zcap._discovery.recordings import Events, Intervals
from zcap._discovery.repeats import Traffic

TOTALS = ("connections", "messages", "bytes")
# Rough CP seconds for one of each, which only rank workloads: no plan uses them.
_WORK_S = {"connections": 160e-6, "messages": 10e-6, "bytes": 1e-9}

Members = Sequence[int]  # the numbers of some flows


def work_s(totals: Mapping[str, Any] | r.Spans) -> Any:
    """Return a rough measure of the work in some connections, messages and bytes."""
    return sum(weight * totals[name] for name, weight in _WORK_S.items())


class _ByFlow:
    """Spans in the order of their flows, so that those of a few are found at once."""

    def __init__(self, spans: r.Spans, flows: int) -> None:
        numbers = spans["flow"].astype(np.min_scalar_type(flows))  # sorts faster
        self.all = spans.take(np.argsort(numbers, kind="stable"))
        counts = np.bincount(numbers).tolist()
        ends = enumerate(zip(counts, accumulate(counts), strict=True))
        self.slices = {flow: slice(end - count, end) for flow, (count, end) in ends if count}

    def __call__(self, members: Members) -> r.Spans:
        if len(present := self.slices.keys() & members) == len(self.slices):
            return self.all
        return r.joined(self.all[self.slices[flow]] for flow in sorted(present))


class Loads:
    """Figures by flow. Of connections that summaries count too, there are only `details_of`."""

    def __init__(self, traffic: Traffic, window_s: float) -> None:
        self.flows, self.window_s = traffic.flows, window_s
        self.spans_of = _ByFlow(traffic.spans, len(self.flows))
        self.details_of = _ByFlow(traffic.details, len(self.flows))
        spans, self.present = self.spans_of.all, list(self.spans_of.slices)
        self.totals = {name: self.by_flow(spans, spans[name]) for name in TOTALS}
        details = traffic.details
        self.opened = self.totals["connections"] + self.by_flow(details, details["connections"])
        self.most_work = np.zeros(len(self.flows))  # a second, in any one span
        np.maximum.at(self.most_work, spans["flow"], work_s(spans) / spans["length_s"])
        self._recordings = {
            recorder: Events(self.spans_of(own), window_s, traffic.written_s.get(recorder))
            if self.flows[own[0]].source in r.BY_SECOND
            else Intervals(self.spans_of(own))
            for recorder, own in self._by_recorder(self.present).items()
        }

    def by_flow(self, spans: r.Spans, values: NDArray[Any]) -> NDArray[Any]:
        return np.bincount(spans["flow"], values, len(self.flows))

    def series(self, members: Members, name: str) -> History:
        """Return what some flows did together: connections, messages or bytes a second."""
        by_recorder = self._by_recorder(members).items()
        return added(
            [self._recordings[k].series(self.spans_of(own), name) for k, own in by_recorder]
        )

    def _by_recorder(self, members: Members) -> dict[Hashable, list[int]]:
        found: dict[Hashable, list[int]] = {}
        for number in members:
            found.setdefault(self.flows[number].recorder, []).append(number)
        return found
