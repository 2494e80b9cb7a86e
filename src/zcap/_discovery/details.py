"""What single connections say and summaries do not: resumption, FIPS mode and short peaks."""

from collections.abc import Callable

import numpy as np

from zcap._discovery import records as r
from zcap._discovery.history import Peak
from zcap._discovery.loads import Loads, Members
from zcap._discovery.origins import Origins
from zcap._discovery.recordings import Events, shares
from zcap._discovery.result import Setting, Settings

_FEWEST_FOR_A_SHARE = 30  # connections at the peak, or else all of them are used


class Details:
    """Answers for the flows of one workload, from their own records or from zERT's subtype 11."""

    def __init__(self, loads: Loads, origins: Origins) -> None:
        self._loads, self._origins = loads, origins
        self._by_job: dict[tuple[str | None, str], list[int]] = {}
        for number in loads.details_of.slices:
            if (flow := loads.flows[number]).security == r.TLS:
                self._by_job.setdefault((flow.system, flow.name), []).append(number)

    def settings(self, members: Members, peak: Peak) -> Settings:
        """Return the share that is resumed at the peak, and FIPS mode if most have it."""
        spans = self._loads.details_of(self._behind(members))
        origin = ""
        if len(spans):
            origin = (
                f"{self._origins.of_files(np.unique(spans['file']).tolist())} ({r.ZERT_DETAIL})"
            )
        settings = {"resumption": self._resumption(members, peak, origin)}
        if self._share(spans, spans["connections"], lambda flow: flow.fips) > 0.5:
            settings["fips"] = Setting(True, origin)
        return settings

    def burst(self, members: Members) -> Peak | None:
        """Return the peak that the summaries' intervals smooth away."""
        if not len(spans := self._loads.details_of(self._behind(members))):
            return None
        return Events(spans, self._loads.window_s).series(spans, "connections").peak

    def _resumption(self, members: Members, peak: Peak, origin: str) -> Setting:
        loads, spans = self._loads, self._loads.spans_of(members)
        opened = spans["connections"] * shares(spans, peak.start_s, peak.length_s)
        weights = loads.by_flow(spans, opened)[members] if opened.any() else np.ones(len(members))
        resumed = np.array([self._resumed(number, peak) for number in members])
        if not weights[told := ~np.isnan(resumed)].any():
            hint = ", as zERT's subtype 11 would" * bool(loads.flows[members[0]].ports)
            why = f"No record shows resumed sessions{hint}, so every handshake counts as full."
            return Setting(0.0, assumed=why)
        rest = "connections that it does not cover count as full" * bool(weights[~told].any())
        return Setting(float(weights[told] @ resumed[told] / weights.sum()), origin, remark=rest)

    def _resumed(self, number: int, peak: Peak) -> float:
        """Return the share of one flow that is resumed, or NaN."""
        loads = self._loads
        if (resumed := loads.flows[number].resumed) is not None:
            return float(resumed)
        typed = [n for n in self._behind([number]) if loads.flows[n].resumed is not None]
        spans = loads.details_of(typed)
        opened = spans["connections"] * shares(spans, peak.start_s, peak.length_s)
        if opened.sum() < _FEWEST_FOR_A_SHARE:
            opened = spans["connections"]
        return self._share(spans, opened, lambda flow: flow.resumed)

    def _share(self, spans: r.Spans, opened: r.Spans, has: Callable[[r.Flow], object]) -> float:
        having = [n for n in np.unique(spans["flow"]).tolist() if has(self._loads.flows[n])]
        total = opened.sum(dtype=float)
        return float(opened[np.isin(spans["flow"], having)].sum() / total) if total else np.nan

    def _behind(self, members: Members) -> list[int]:
        """Find the subtype 11 flows of each summary's job and port: with its cipher, if any are."""
        flows, behind = self._loads.flows, []
        for summary in (flows[number] for number in members):
            found = self._by_job.get((summary.system, summary.name), [])
            found = [number for number in found if flows[number].is_part_of(summary)]
            behind += [n for n in found if flows[n].cipher == summary.cipher] or found
        return r.distinct(behind)
