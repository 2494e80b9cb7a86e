"""Which rows describe the same interval, and which the same machine.

A Postprocessor report names no machine, and each LPAR's repeats the figures of the whole CPC.
Systems whose CPC figures agree are therefore on one machine.
"""

from collections import deque
from dataclasses import dataclass, field

import numpy as np

from zcap._analysis.arrays import Flags, Floats, Indexes, groups, sorted_runs
from zcap._analysis.tables import CardTable
from zcap._catalog import activity as a
from zcap._errors import Remark
from zcap._messages import warning

_SAME_INTERVAL = 0.05  # of its length, in both start and length
_SAME_RATE = 0.03
_SURELY_SAME_RATE = 0.01  # twin machines under an even load can come closer than _SAME_RATE
_IDENTICAL_RATE = 0.001
_OVERFULL = 1.1  # LPARs' rates over their CPC's, past any difference in timing
_SAME_MEAN_RATE = 0.25  # for intervals that overlap but do not line up
_AGREEING_ROWS = 0.8


@dataclass
class Machine:
    """A CPC, known by its name or by the systems that report it."""

    cpc: str | None
    reporters: list[str]
    systems: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        """What results call it, and `--cpc` takes."""
        return self.cpc or "+".join(sorted(self.reporters))


def same_rate(first: Floats, second: Floats, tolerance: float = _SAME_RATE) -> Flags:
    """Tell where two rates are one figure, measured a moment apart and rounded."""
    return np.abs(first - second) <= tolerance * np.maximum(first, second) + 0.02


def find_slots(table: CardTable) -> Indexes:
    """Number the intervals in order of time. Those that nearly coincide share a number."""
    starts, lengths = table.instants_s(), np.nan_to_num(table.length_s)
    order, firsts = sorted_runs(starts, lengths)
    inverse, distinct = np.empty_like(order), order[firsts]
    inverse[order] = np.cumsum(firsts) - 1
    recent: deque[tuple[float, float, int]] = deque(maxlen=8)
    slots, count = [], 0
    starts, lengths = starts[distinct], lengths[distinct]
    slacks = _SAME_INTERVAL * np.minimum(lengths, 3600)
    if (np.diff(starts) > slacks[1:]).all():
        return inverse
    for start, length, slack in np.column_stack([starts, lengths, slacks]).tolist():
        for other_start, other_length, slot in recent:
            if start - other_start <= slack and abs(length - other_length) <= slack:
                slots.append(slot)
                break
        else:
            recent.appendleft((start, length, count))
            slots.append(count)
            count += 1
    return np.array(slots, dtype=np.intp)[inverse]


def find_machines(
    table: CardTable, slot: Indexes, activity: a.Activity, warnings: list[Remark]
) -> tuple[Indexes, list[Machine]]:
    """Return each row's machine, as an index into the list."""
    names = [*activity.names, *(file.name for file in activity.files)]
    system, file = table.system, table.file
    cpc = _known_cpcs(system, table.cpc, file, activity)
    reporter = np.where(cpc >= 0, cpc, np.where(system >= 0, system, len(activity.names) + file))
    machine = np.zeros(len(table), dtype=np.intp)
    machines: list[Machine] = []
    views: list[list[_View]] = []
    guessed: set[int] = set()
    in_smf = np.array([source.unit == "byte" for source in activity.files])[file]
    # A zcryptstats queue need not be the reporter's own, and a named CPC's LPARs are known.
    own = (table.scope == a.LPAR) & (cpc < 0) & (in_smf | (table.domain < 0))
    for rows in groups(np.arange(len(table)), (cpc < 0).astype(np.intp), reporter):
        name, named = names[reporter[rows[0]]], cpc[rows[0]] >= 0
        view = _View(table, slot, rows[table.scope[rows] == a.CPC], rows[own[rows]])
        scores = [0 if named else _likeness(view, others) for others in views]
        if max(scores, default=0) and (max(scores) > _LIKELY or scores.count(_LIKELY) == 1):
            index = scores.index(max(scores))
            machines[index].reporters.append(name)
            views[index].append(view)
            if max(scores) < _PROVEN:
                guessed.add(index)
        else:
            index = len(machines)
            machines.append(Machine(name if named else None, [name]))
            views.append([view])
        machine[rows] = index
        machines[index].systems += [names[code] for code in np.unique(system[rows]) if code >= 0]
    for index in sorted(guessed):
        warnings.append(warning("machine_assumed.same", systems=machines[index].reporters))
    unnamed = [found.name for found in machines if not found.cpc]
    if unnamed and len(machines) > 1:
        warnings.append(warning("machine_assumed.apart", systems=unnamed))
    return machine, machines


def _known_cpcs(system: Indexes, cpc: Indexes, file: Indexes, activity: a.Activity) -> Indexes:
    """Give a system's rows the CPC that other rows name for it."""
    in_smf = np.array([source.unit == "byte" for source in activity.files])[file]
    cpc = cpc.copy()
    for code, seen in activity.serials.items():
        if len(seen) == 1:
            unplaced = (system == code) & (cpc < 0)
            cpc[unplaced], in_smf[unplaced] = min(seen), True
    for rows in groups(np.flatnonzero(system >= 0), system):
        given = rows[cpc[rows] >= 0]
        serials, names = (np.unique(cpc[given[in_smf[given] == smf]]) for smf in (True, False))
        if len(serials) == len(names) == 1:
            cpc[cpc == serials[0]] = names[0]  # SMF's serial number for Monitor III's name
        if len(homes := np.unique(cpc[given])) == 1:
            cpc[rows] = homes[0]
    return cpc


class _View:
    """What one reporter says of the whole CPC, in `rows`, and of its own LPAR, in `own`."""

    def __init__(self, table: CardTable, slot: Indexes, rows: Indexes, own: Indexes) -> None:
        self.card, self.type = table.card[rows], table.type[rows]
        self.key = slot[rows] * 1000 + self.card
        self.start, self.rate = table.instants_s()[rows], table.rate[rows]
        self.end = self.start + np.nan_to_num(table.length_s[rows])
        self.types = dict(zip(self.card.tolist(), self.type.tolist(), strict=True))
        self._own_key = slot[own] * 1000 + table.card[own]
        self._own_rate = np.nan_to_num(table.rate[own])

    def own_rates(self, keys: Indexes) -> Floats:
        """Return the LPAR's own rate for each of some distinct keys, or 0 if it gives none."""
        _, wanted, given = np.intersect1d(keys, self._own_key, return_indices=True)
        rates = np.zeros(len(keys))
        rates[wanted] = self._own_rate[given]
        return rates


_DIFFERENT, _UNKNOWN, _LIKELY, _CLOSE, _PROVEN, _IDENTICAL = range(-1, 5)


def _likeness(view: _View, others: list[_View]) -> int:
    verdicts = [_compare(view, other) for other in others]
    best = max(verdicts)
    if best >= _CLOSE:
        return best if best == _IDENTICAL or not _overfull(view, others) else _UNKNOWN
    return _UNKNOWN if _DIFFERENT in verdicts else best


def _overfull(view: _View, others: list[_View]) -> bool:
    """Tell whether the LPARs together did more than one machine's cards did."""
    keys, first = np.unique(view.key, return_index=True)
    whole, own = view.rate[first], view.own_rates(keys)
    theirs = np.sum([other.own_rates(keys) for other in others], axis=0)
    shared = (own > 0) & (theirs > 0) & (whole >= 1)
    return bool((own + theirs)[shared].sum() > _OVERFULL * whole[shared].sum())


def _compare(one: _View, other: _View) -> int:
    _, mine, theirs = np.intersect1d(one.key, other.key, return_indices=True)
    clash = (one.type[mine] != other.type[theirs]) & (one.type[mine] >= 0)
    if (clash & (other.type[theirs] >= 0)).any():
        return _DIFFERENT
    busy = np.maximum(one.rate[mine], other.rate[theirs]) >= 1
    if busy.any():
        pairs = one.rate[mine][busy], other.rate[theirs][busy]
        grades = (_IDENTICAL, _IDENTICAL_RATE), (_PROVEN, _SURELY_SAME_RATE), (_CLOSE, _SAME_RATE)
        for verdict, tolerance in grades:
            if same_rate(*pairs, tolerance).mean() >= _AGREEING_ROWS:
                return verdict
        return _DIFFERENT
    if not one.types or one.types.keys() != other.types.keys():
        return _UNKNOWN
    if any(min(pair) >= 0 and pair[0] != pair[1] for pair in _type_pairs(one, other)):
        return _UNKNOWN
    since = max(one.start.min(), other.start.min(), 0)
    until = min(one.end.max(), other.end.max())
    rates = [
        view.rate[(view.start < until) & (view.end > since) & ~np.isnan(view.rate)]
        for view in (one, other)
    ]
    if since < until and all(map(len, rates)):
        first, second = (np.mean(rate, keepdims=True) for rate in rates)
        if not same_rate(first, second, _SAME_MEAN_RATE)[0]:
            return _DIFFERENT
    return _LIKELY


def _type_pairs(one: _View, other: _View) -> list[tuple[int, int]]:
    return [(kind, other.types[card]) for card, kind in one.types.items()]
