"""Counting once what several records, files or kinds of record tell of."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zcap._discovery import records as r
from zcap._discovery.clocks import Zone
from zcap._discovery.recordings import amounts, extent

_SHORT_S = 10  # a connection that lasts no longer is counted in the second of its start
_WRITING_SHARE, _LONGEST_WRITING_S = 0.1, 120  # how far one interval's records may be spread
_SAME_LOG = 0.9  # of the seconds that two logs share
_NIGHT_S = 5 * 3600  # clocks go back between midnight and this time
_FRAMING = 0.1  # zERT's bytes may include TLS's own, which MQ's do not
_PROTECTIONS = (r.TLS, r.FAILED, r.SSH, r.IPSEC, r.PLAIN)  # the best known first


@dataclass
class Traffic:
    """Spans in UTC, in which each connection counts once."""

    flows: Sequence[r.Flow]
    spans: r.Spans
    details: r.Spans  # of single connections that summaries count too
    written_s: dict[Hashable, NDArray[np.float64]]  # when each recorder of those wrote, in order

    def of(self, chosen: Sequence[bool]) -> r.Spans:
        """Return the spans of some flows."""
        return self.spans.compress(np.array(chosen, bool)[self.spans["flow"]])


def count_once(records: r.Records, zones: Mapping[str | None, Zone]) -> Traffic:
    """Merge repeats, and add up each flow's clients. `zones` has that of each flow's system."""
    flows, spans = list(records.flows), records.take_spans()
    recorders = {flow.recorder: None for flow in flows}
    parts = []
    written_s: dict[Hashable, NDArray[np.float64]] = {}
    for recorder in recorders:
        source, system, _ = recorder
        mine = np.array([flow.recorder == recorder for flow in flows])
        part = spans if len(recorders) == 1 else spans.compress(mine[spans["flow"]])
        if not len(part):
            continue
        if source in r.LOGS:
            part = _without_copies(part)
        elif source == r.ZERT_DETAIL:
            written_s[recorder] = np.sort(part["start_s"] + part["length_s"])
            part = _connections(_joined(part, flows))
        else:
            part = _intervals(_without_repeats(part), source not in r.IN_UTC)
        if source not in r.IN_UTC:
            part["start_s"] = zones[system].to_utc(part["start_s"], part["group"] % 2)
        parts.append(part)
    del spans
    traffic = Traffic(flows, r.joined(parts), r.joined([]), written_s)
    if any(summarised := _summarised(flows)):
        traffic.details = traffic.of(summarised)
        traffic.spans = traffic.of([not known for known in summarised])
    _leave_channels_to_mq(traffic)
    return traffic


def _without_repeats(spans: r.Spans) -> r.Spans:
    if np.diff(np.sort(spans["identity"])).all():
        return spans
    return spans.take(np.sort(np.unique(spans["identity"], return_index=True)[1]))


def _intervals(spans: r.Spans, by_local_clock: bool) -> r.Spans:
    """Add up the records of each interval, which take some moments to write.

    Each interval gets a number in `group`, which is odd for one that the clocks repeated.
    """
    ends, which = np.unique(np.round(spans["start_s"] + spans["length_s"], 2), return_inverse=True)
    longest = np.ones(len(ends), np.float32)  # no rate is taken over less than a second
    np.maximum.at(longest, which, spans["length_s"].copy())
    slots, first_ends, lengths = [], [-np.inf], [0.0]
    for end, length in zip(ends.tolist(), longest.tolist(), strict=True):
        writing_s = min(_WRITING_SHARE * max(length, lengths[-1]), _LONGEST_WRITING_S)
        if end - first_ends[-1] > writing_s:
            first_ends.append(end)
            lengths.append(length)
        lengths[-1] = max(lengths[-1], length)
        slots.append(len(lengths) - 1)
    slot = np.array(slots)[which]
    length_s, end_s = np.array(lengths)[slot], np.array(first_ends)[slot]
    number = 2 * slot
    if by_local_clock:
        night = np.flatnonzero((end_s % 86_400 < _NIGHT_S) & (spans["length_s"] > length_s / 2))
        number[night] += _after_clocks_went_back(slot[night], spans["group"][night])
    spans["start_s"], spans["length_s"], spans["group"] = end_s - length_s, length_s, number
    return r.added_up(spans, number)


def _after_clocks_went_back(slot: NDArray[np.int64], session: NDArray[Any]) -> NDArray[np.bool_]:
    """Tell records of a second interval with the same times: a session has only one in each."""
    _, firsts, which, counts = np.unique(slot << 32 | session, True, True, True)
    place = np.arange(len(slot))
    again = firsts[which] != place
    # A session that is in only one of the two goes by its place in the dump.
    turn = np.full(slot.max(initial=0) + 1, len(slot))
    np.minimum.at(turn, slot[again], place[again])
    second = np.where(counts[which] > 1, again, place > turn[slot])
    # Among very many sessions, a few share their number by chance.
    doubled: NDArray[np.bool_] = 1000 * np.bincount(slot, again) > np.bincount(slot)
    return second & doubled[slot]


def _joined(spans: r.Spans, flows: Sequence[r.Flow]) -> r.Spans:
    """Join the records of each connection: its first under TLS names it, its last has its bytes."""
    order = np.argsort(spans["identity"])
    identities = spans["identity"][order]
    repeats = identities[1:] == identities[:-1]
    shared = np.append(repeats, False) | np.append(False, repeats)  # a short connection has one
    if not shared.any():
        return spans
    order, firsts = order[shared], np.flatnonzero(np.append(True, ~repeats)[shared])
    ranks = np.array([_PROTECTIONS.index(flow.security) for flow in flows])[spans["flow"][order]]
    naming = np.minimum.reduceat(ranks * len(spans) + order, firsts) % len(spans)
    for name in ("bytes", "length_s"):
        spans[name][naming] = np.maximum.reduceat(spans[name][order], firsts)
    kept = np.ones(len(spans), bool)
    kept[order], kept[naming] = False, True
    return spans.compress(kept)


def _connections(joined: r.Spans) -> r.Spans:
    """Put single connections in whole seconds."""
    # A handshake is at the start, but bytes flow for as long as the connection lasts.
    joined["start_s"], joined["length_s"] = np.floor(joined["start_s"]), np.ceil(joined["length_s"])
    lasting = joined["length_s"] > _SHORT_S
    flowing = joined.compress(lasting)
    flowing["connections"] = 0
    joined["bytes"][lasting] = 0
    joined["length_s"] = 1
    return r.joined([joined, flowing])


def _without_copies(spans: r.Spans) -> r.Spans:
    """Where two files hold the same stretch of one log, keep the fuller for each second."""
    files = np.unique(spans["file"]).tolist()
    if len(files) == 1:
        return spans
    rows = {file: np.flatnonzero(spans["file"] == file) for file in files}
    seconds = {file: _by_second(spans[rows[file]]) for file in files}
    dropped = np.zeros(len(spans), bool)
    for one, other in combinations(files, 2):
        ours, theirs = seconds[one], seconds[other]
        since, until = max(ours[0, 0], theirs[0, 0]), min(ours[0, -1], theirs[0, -1])
        if since > until:
            continue
        shared, mine, yours = np.intersect1d(ours[0], theirs[0], True, return_indices=True)
        alike = (ours[:, mine] == theirs[:, yours]).all(axis=0).sum()
        busiest = max(((s[0] >= since) & (s[0] <= until)).sum() for s in (ours, theirs))
        # Either file may start or end within a second.
        if not alike or alike < _SAME_LOG * (busiest - 2):
            continue
        fuller = ours[1, mine] >= theirs[1, yours]
        for file, lost in ((other, shared[fuller]), (one, shared[~fuller])):
            dropped[rows[file]] |= np.isin(spans["start_s"][rows[file]], lost)
    return spans.compress(~dropped)


def _by_second(spans: r.Spans) -> NDArray[np.int64]:
    """Return four rows: the seconds, and the sums of their requests, bytes and clients."""
    seconds, which = np.unique(spans["start_s"], return_inverse=True)
    sums = np.zeros((4, len(seconds)), np.int64)
    sums[0] = seconds
    for row, name in enumerate(("messages", "bytes", "identity"), start=1):
        np.add.at(sums[row], which, spans[name].astype(np.int64))
    return sums


def _summarised(flows: Sequence[r.Flow]) -> list[bool]:
    """Tell the flows of single connections whose job, role and port have summaries too."""
    summaries: dict[tuple[str | None, str], list[r.Flow]] = {}
    for flow in flows:
        if flow.source == r.ZERT_SUMMARY:
            summaries.setdefault((flow.system, flow.name), []).append(flow)
    return [
        flow.source == r.ZERT_DETAIL
        and any(map(flow.is_part_of, summaries.get((flow.system, flow.name), ())))
        for flow in flows
    ]


def _leave_channels_to_mq(traffic: Traffic) -> None:
    """Keep of zERT's view of a channel initiator only what MQ's accounting does not explain."""
    flows = traffic.flows
    secured = (flow for flow in flows if flow.initiator and r.suite(flow.cipher))
    for system, job, cipher in r.distinct((f.system, f.initiator, f.cipher) for f in secured):
        seen = [
            (f.security, f.system, f.name, f.cipher) == (r.TLS, system, job, cipher)
            and f.source != r.MQ_CHANNELS
            for f in flows
        ]
        channels = [(f.system, f.initiator, f.cipher) == (system, job, cipher) for f in flows]
        rows = np.array(seen)[traffic.spans["flow"]]
        views = traffic.spans[rows], traffic.of(channels)
        if not all(map(len, views)):
            continue
        periods = [extent(view) for view in views]
        since, until = max(start for start, _ in periods), min(end for _, end in periods)
        if until > since:
            periods = [(since, until)] * 2
        for name in ("connections", "held", "bytes"):
            if name != "held":  # which follows the connections
                whole, known = (
                    amounts(view, view[name], start, end) / (end - start)
                    for view, (start, end) in zip(views, periods, strict=True)
                )
                left = 1 - known / whole if whole else 0
            traffic.spans[name][rows] *= left if left > _FRAMING else 0
        traffic.spans = traffic.spans[
            ~rows | (traffic.spans["connections"] > 0) | (traffic.spans["bytes"] > 0)
        ]
