"""Each card over the whole period, and the cards of each mode together."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from zcap._analysis import share
from zcap._analysis.arrays import (
    Flags,
    Floats,
    Indexes,
    groups,
    highest,
    known,
    mean,
    p95,
    peak,
    uncovered,
    weights,
)
from zcap._analysis.result import CardUse, FunctionUse, LparUse, ModeUse, ServiceUse
from zcap._analysis.rows import Rows
from zcap._analysis.tables import ServiceTable
from zcap._catalog import activity as a
from zcap._operations import CARD_MODES

FULL_PCT = 99.95  # prints as 100
IDLE_RATE, IDLE_PCT = 1, 1  # an idle card stays under both in every interval
_GONE_AFTER_S = 86_400


class Card:
    """One card's figures, one for each interval in which it is reported."""

    def __init__(self, rows: Rows, members: Indexes) -> None:
        self.rows = rows
        whole = rows.table.scope[members] == a.CPC
        self._lpar_rows = members[~whole]
        # The CPC's rows hold the LPARs' work. Only for times without them are those added up.
        self._own = members[whole | _outside(rows, members, members[whole])]
        self.scope = "cpc" if whole.any() else "lpar"
        self.slots, self._firsts = np.unique(rows.slot[self._own], return_index=True)
        self.leads = self._own[self._firsts]  # a row of each interval
        table, first = rows.table, self.leads[0]
        self.machine = int(rows.machine[first])
        self.number, self.mode = int(table.card[first]), int(table.mode[first])
        self.whole = table.scope[self.leads] == a.CPC
        self.start_s, self.length_s = table.start_s[self.leads], table.length_s[self.leads]
        self.weight = weights(self.length_s)
        if not np.isnan(self.length_s).any():
            offset_s = table.utc_offset_s[self.leads]
            zoned = not np.isnan(offset_s).any()
            self.weight = uncovered(self.start_s - (offset_s if zoned else 0), self.length_s)
        self.rate, self.pct = self.total(table.rate), self.total(rows.sum_pct)
        self.level = self.rate if np.isnan(self.pct).all() else self.pct
        self.use = self._summarise()

    def total(self, values: Floats) -> Floats:
        """Return a figure for each interval, given one for each row of the table."""
        own: Floats = values[self._own]
        return own if len(own) == len(self._firsts) else np.add.reduceat(own, self._firsts)

    def _summarise(self) -> CardUse:
        rows, shares = self.rows, self.rows.shares
        at = highest(self.level)
        load = self.total(shares.load)
        fullest = highest(load)
        method = share.UNKNOWN if fullest is None else int(shares.method[self.leads[fullest]])
        estimate, low, high = (
            None if fullest is None else known(100 * self.total(values)[fullest])
            for values in (shares.estimate, shares.low, shares.high)
        )
        timed = at is not None and self.level is self.pct
        summary = np.minimum(self.total(rows.table.util_pct), 100)
        return CardUse(
            machine=rows.machines[self.machine].name,
            card=self.number,
            type=rows.name(rows.table.type[self.leads[0]]),
            mode=mode_name(self.mode),
            scope=self.scope,
            intervals=len(self.slots),
            intervals_at_100=int((self.pct >= FULL_PCT).sum()) if timed else None,
            mean_pct=mean(self.pct, self.weight),
            p95_pct=p95(self.pct),
            peak_pct=peak(self.pct),
            peak_summary_pct=None if at is None else known(summary[at]),
            peak_start=None if at is None else rows.start(self.leads[at]),
            mean_rate=mean(self.rate, self.weight),
            p95_rate=p95(self.rate),
            peak_rate=peak(self.rate),
            share_pct=estimate,
            share_low_pct=low,
            share_high_pct=high,
            share_basis="scaled" if method == share.OLDER_CARD else share.BASES[method],
            peak_backlog=peak(self.total(rows.table.backlog)),
            idle=bool(
                self.scope == "cpc"
                and (self.rate < IDLE_RATE).all()
                and (self.pct < IDLE_PCT).all()
            ),
            functions=tuple(self._functions(at)),
            lpars=tuple(sorted(self._lpars(at), key=lambda lpar: -(lpar.part_pct or 0))),
        )

    def _functions(self, at: int | None) -> Iterator[FunctionUse]:
        for index, name in enumerate(a.FUNCTIONS.get(self.mode, ())):
            rate = self.total(self.rows.table.function_rate[:, index])
            pct = self.total(self.rows.table.function_pct[:, index])
            if not np.isnan(rate).all():
                at_peak = (None, None) if at is None else (known(rate[at]), known(pct[at]))
                yield FunctionUse(name, mean(rate, self.weight), mean(pct, self.weight), *at_peak)

    def _lpars(self, at: int | None) -> Iterator[LparUse]:
        table = self.rows.table
        system, domain = table.system[self._lpar_rows], table.domain[self._lpar_rows]
        slots = self.rows.slot[self._lpar_rows]
        places = np.minimum(np.searchsorted(self.slots, slots), len(self.slots) - 1)
        timed, length_s = self.level is self.pct, weights(self.length_s)
        own = (self.rows.sum_pct if timed else table.rate)[self._lpar_rows]
        usable = (self.slots[places] == slots) & ~np.isnan(own) & ~np.isnan(self.level[places])
        usable &= self.whole[places] | (self.scope == "lpar")
        for of_system in groups(np.flatnonzero(usable), system):
            several = len(np.unique(domain[of_system][domain[of_system] >= 0])) > 1
            for part in groups(of_system, domain) if several else [of_system]:
                weight, card = length_s[places[part]], self.level[places[part]]
                at_peak = places[part] == at
                yield LparUse(
                    system=self.rows.name(system[part[0]]),
                    domain=int(domain[part].max()) if domain[part].max() >= 0 else None,
                    part_pct=_part_pct(own[part] @ weight, card @ weight),
                    part_at_peak_pct=_part_pct(own[part][at_peak].sum(), card[at_peak].sum()),
                )


def _outside(rows: Rows, members: Indexes, others: Indexes) -> Flags:
    """Tell which of `members` are of a time that none of `others` covers."""
    if not len(others):
        return np.ones(len(members), dtype=bool)
    start, length = rows.table.instants_s(), rows.table.length_s
    others = others[np.argsort(start[others])]
    reach = np.maximum.accumulate(start[others] + np.nan_to_num(length[others]))
    middle = start[members] + np.nan_to_num(length[members]) / 2
    before = np.searchsorted(start[others], middle, "right") - 1
    covered = (before >= 0) & (middle <= reach[before])
    return ~(covered | np.isin(rows.slot[members], rows.slot[others], kind="table"))


def _part_pct(part: np.floating, whole: np.floating) -> float | None:
    return known(min(100 * float(part / whole), 100)) if whole > 0 else None


def mode_name(mode: int) -> str | None:
    """Name a mode."""
    return None if mode == a.NONE else CARD_MODES[mode]


@dataclass(frozen=True)
class Group:
    """The cards of one mode in one machine."""

    use: ModeUse
    cards: list[Card]  # all that were ever reported
    installed: list[Card]
    method: int  # the weakest way in which a part of the peak load was found


def find_cards(rows: Rows) -> list[Card]:
    """Return the cards in order. One whose mode or type was changed counts once for each."""
    keys = rows.table.card, rows.table.type, rows.table.mode
    return [Card(rows, part) for part in groups(np.arange(len(rows.table)), rows.machine, *keys)]


def find_groups(cards: list[Card]) -> list[Group]:
    """Group the cards by machine and mode."""
    machines: dict[int, list[Card]] = {}
    for card in cards:
        machines.setdefault(card.machine, []).append(card)
    found = []
    for members in machines.values():
        present = _installed(members)
        for mode in sorted({card.mode for card in members}):
            of_mode = [card for card in members if card.mode == mode]
            found.append(_group(of_mode, [card for card in present if card.mode == mode]))
    return found


def _installed(cards: list[Card]) -> list[Card]:
    """Keep each card in its last mode, unless the reports go on for a day without it."""
    seen = {card: card.start_s[-1] for card in cards}
    latest = {card.number: card for card in sorted(cards, key=seen.__getitem__)}
    end = max(seen.values())
    return [
        card
        for _, card in sorted(latest.items())
        if seen[card] < 0 or end - seen[card] <= _GONE_AFTER_S
    ]


def _group(cards: list[Card], installed: list[Card]) -> Group:
    rows, shares = cards[0].rows, cards[0].rows.shares
    leads = np.concatenate([card.leads for card in cards])
    slots, where = np.unique(rows.slot[leads], return_inverse=True)
    load, low, high = (
        np.concatenate([card.total(values) for card in cards])
        for values in (shares.load, shares.low, shares.high)
    )
    given = ~np.isnan(load)
    summed = np.bincount(where[given], load[given], len(slots)).astype(float)
    summed[np.bincount(where[given], minlength=len(slots)) == 0] = np.nan
    at = highest(summed)
    in_peak = given & (where == at)
    method = int(shares.method[leads[in_peak]].max()) if in_peak.any() else share.UNKNOWN
    total, lowest, most = (
        None if at is None else known(v[in_peak].sum()) for v in (load, low, high)
    )
    left = len(installed) - 1
    after_loss = None if total is None or left < 1 or cards[0].mode == a.NONE else total / left
    survives = None if after_loss is None else after_loss < 1
    if left == 0 and cards[0].mode != a.NONE and not installed[0].use.idle:
        survives = False
    use = ModeUse(
        machine=cards[0].use.machine,
        mode=cards[0].use.mode,
        cards=tuple(card.number for card in installed),
        idle=tuple(card.number for card in installed if card.use.idle),
        peak_start=None if at is None else rows.start(leads[in_peak][0]),
        load=total,
        load_low=lowest,
        load_high=most,
        basis=share.BASES[method],
        imbalance_pct=None if cards[0].mode == a.NONE else _imbalance_pct(installed),
        share_after_loss_pct=None if after_loss is None else known(100 * after_loss),
        survives_loss=survives,
    )
    return Group(use, cards, installed, method)


def mean_levels(cards: list[Card]) -> dict[Card, float]:
    """Return the mean UTIL% of the cards, or their mean rate where none has one."""
    timed = any(card.use.mean_pct is not None for card in cards)
    levels = {card: card.use.mean_pct if timed else card.use.mean_rate for card in cards}
    return {card: level for card, level in levels.items() if level is not None}


def _imbalance_pct(cards: list[Card]) -> float | None:
    levels = mean_levels(cards).values()
    return known(100 * (1 - min(levels) / max(levels))) if len(levels) > 1 and max(levels) else None


def find_services(activity: a.Activity, systems: list[str] | None) -> Iterator[ServiceUse]:
    """Sum up the ICSF services of each system, or of those in `systems`."""
    table = ServiceTable.unpacked(activity.services, a.SERVICE_COLUMNS)
    system = table.system
    for members in groups(np.arange(len(table)), system):
        name = activity.names[system[members[0]]] if system[members[0]] >= 0 else None
        if systems is not None and name not in systems:
            continue
        # Two files may report one interval.
        moments = table.start_s[members] + 1j * np.nan_to_num(table.length_s[members])
        own = table[members[np.unique(moments, return_index=True)[1]]]
        weight = weights(own.length_s)
        for index, service in enumerate(a.SERVICES):
            rate, size = own.rate[:, index], own.bytes_per_call[:, index]
            if (at := highest(rate)) is not None:
                start = a.iso_time(own.start_s[at])
                mean_bytes = mean(size, weight * np.nan_to_num(rate))
                yield ServiceUse(name, service, mean(rate, weight), peak(rate), start, mean_bytes)
