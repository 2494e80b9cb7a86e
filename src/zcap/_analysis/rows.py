"""The readers' rows, each counted once, with the sums that RMF does not print."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from zcap._analysis.arrays import Flags, Floats, Indexes, groups, row_sums, sorted_runs
from zcap._analysis.machines import Machine, find_machines, find_slots, same_rate
from zcap._analysis.share import Shares, estimate_shares
from zcap._analysis.tables import CardTable
from zcap._catalog import activity as a
from zcap._errors import InputError, Message, Remark, suggest
from zcap._messages import warning
from zcap._operations import CARD_MODES
from zcap._words import counted

_FILLED_IN = (
    "type",
    "domain",
    "rate",
    "exec_ms",
    "util_pct",
    "backlog",
    "function_rate",
    "function_pct",
)
_NIGHT_S = 5 * 3600  # clocks go back between midnight and this time
_BATCH_ROWS = 20_000  # a year of rows at once would take gigabytes
COLUMNS = (
    *("system", "cpc", "start", "card", "type", "scope", "rate", "exec_ms"),
    *("summary_pct", "sum_pct", "me_pct", "crt_pct"),
    *("share_pct", "interval_s", "machine", "mode", "domain"),
)


@dataclass(frozen=True)
class Rows:
    """One row for each interval, card and scope, in order of time."""

    table: CardTable
    names: list[str]
    machines: list[Machine]
    machine: Indexes
    slot: Indexes
    sum_pct: Floats
    me_pct: Floats
    crt_pct: Floats
    shares: Shares

    def name(self, index: int) -> str | None:
        """Return the text that an index stands for."""
        return None if index == a.NONE else self.names[index]

    def start(self, row: int) -> str | None:
        """Return a row's start in ISO 8601."""
        return a.iso_time(self.table.start_s[row], self.table.utc_offset_s[row])

    def columns(self, part: slice = slice(None)) -> dict[str, Any]:
        """Return COLUMNS as arrays, with None for unknown text and NaN for unknown figures."""
        table, machine = self.table[part], self.machine[part]

        def texts(choices: Any, chosen: Indexes) -> Any:
            return np.array([*choices, None], dtype=object)[chosen]

        offsets = np.nan_to_num(table.utc_offset_s, nan=1e9)
        _, first, moments = np.unique(table.start_s + 1j * offsets, True, True)
        starts = map(a.iso_time, table.start_s[first].tolist(), table.utc_offset_s[first].tolist())
        figures = (
            *(table.rate, table.exec_ms, np.minimum(table.util_pct, 100)),
            *(self.sum_pct[part], self.me_pct[part], self.crt_pct[part]),
            *(100 * self.shares.estimate[part], table.length_s),
        )
        values = (
            texts(self.names, table.system),
            texts([found.cpc for found in self.machines], machine),
            texts(starts, moments),
            table.card.astype(np.intp),
            texts(self.names, table.type),
            texts(a.SCOPES, table.scope),
            *(np.round(figure, 6) for figure in figures),
            texts([found.name for found in self.machines], machine),
            texts(CARD_MODES, table.mode),
            np.where(table.domain == a.NONE, np.nan, table.domain),
        )
        return dict(zip(COLUMNS, values, strict=True))

    def __len__(self) -> int:
        return len(self.table)

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        """Yield plain values in the order of COLUMNS, with None for what is unknown."""
        for at in range(0, len(self), _BATCH_ROWS):
            columns = self.columns(slice(at, at + _BATCH_ROWS))
            yield from zip(*map(_plain_values, columns, columns.values()), strict=True)

    def json_text(self) -> Iterator[str]:
        """Yield the inside of a JSON array of the rows, in pieces, with a row on each line."""
        for at in range(0, len(self), _BATCH_ROWS):
            cells = []
            for name, column in self.columns(slice(at, at + _BATCH_ROWS)).items():
                opening = ",\n    {" if name == COLUMNS[0] else ", "
                template = f'{opening}"{name}": %s{"}" if name == COLUMNS[-1] else ""}'
                # Values recur, so each is encoded once.
                if column.dtype == object:
                    texts = {value: template % json.dumps(value) for value in set(column)}
                    cells.append(np.array(list(map(texts.__getitem__, column)), dtype=object))
                else:
                    distinct, places = np.unique(column, return_inverse=True)
                    figures = ["null" if v is None else v for v in _plain_values(name, distinct)]
                    cells.append(np.array([template % v for v in figures], dtype=object)[places])
            yield "".join(np.column_stack(cells).ravel().tolist())[0 if at else 1 :]


def _plain_values(name: str, column: Any) -> list[Any]:
    """Turn a column of `Rows.columns` into Python's values, with None for what is unknown."""
    if column.dtype == float:
        kept = np.nan_to_num(column).astype(int) if name == "domain" else column
        column = np.where(np.isfinite(column), kept.astype(object), np.array(None))
    return list(column.tolist())


def build_rows(activity: a.Activity, cpc: str | None, warnings: list[Remark]) -> Rows:
    """Sort out machines and repeats, and keep only the machine `cpc` if it is given."""
    table = CardTable.unpacked(activity.cards, a.CARD_COLUMNS)
    _check_figures(table, activity, warnings)
    _share_zones(table)
    slot = find_slots(table)
    machine, machines = find_machines(table, slot, activity, warnings)
    chosen = np.arange(len(table))
    if cpc is not None:
        chosen = np.flatnonzero(machine == _choose(machines, cpc))
    table, kept = _merge_repeats(table, chosen, machine, slot, activity, warnings)
    machine, slot = machine[kept], slot[kept]
    _share_types(table, machine)
    sum_pct, by_function = _add_up(table)
    me_pct, crt_pct = (
        np.where(table.mode == a.ACCELERATOR, _form_pct(pcts, by_function), np.nan)
        for pcts in np.split(table.function_pct, 2, axis=1)
    )
    shares = estimate_shares(table, sum_pct, by_function, table.type, activity.names)
    return Rows(table, activity.names, machines, machine, slot, sum_pct, me_pct, crt_pct, shares)


def _share_zones(table: CardTable) -> None:
    """Give a report's rows, which have no zone, that of the nearest row that has one.

    The same system's is taken first, so that its report and its SMF records count once.
    """
    zoned = ~np.isnan(table.utc_offset_s)
    for rows in groups(np.flatnonzero(~zoned & (table.start_s >= 0) & zoned.any()), table.system):
        own = zoned & (table.system == table.system[rows[0]])
        known = np.flatnonzero(own if own.any() else zoned)
        known = known[np.argsort(table.start_s[known], kind="stable")]
        later = np.searchsorted(table.start_s[known], table.start_s[rows]).clip(max=len(known) - 1)
        table.utc_offset_s[rows] = table.utc_offset_s[known[later]]


def _choose(machines: list[Machine], cpc: str) -> int:
    wanted = str(cpc).strip().lower()
    by_name = [index for index, found in enumerate(machines) if found.name.lower() == wanted]
    by_system = [
        index for index, found in enumerate(machines) if wanted in map(str.lower, found.systems)
    ]
    if len(by_name or by_system) != 1:
        names = [found.name for found in machines]
        advice = suggest(wanted, names) if names else "they hold no card."
        raise InputError(Message("$cpc {} does not name one machine in the files; {}", cpc, advice))
    return (by_name or by_system)[0]


def _check_figures(table: CardTable, activity: a.Activity, warnings: list[Remark]) -> None:
    """Warn of printed rows that contradict themselves, as a changed digit makes them."""
    rate, util = table.rate, np.minimum(table.util_pct, 100)
    product = np.minimum(rate * table.exec_ms / 10, 100)
    # Exec time is printed to a microsecond, and a small rate to a hundredth.
    slack = 1 + 0.03 * util + rate * 1e-4 + table.exec_ms * 1e-3
    printed = np.array([file.unit == "line" for file in activity.files])[table.file]
    timers = np.where(table.mode == a.EP11, len(a.FUNCTIONS[a.EP11]), a.MOST_FUNCTIONS)
    whole = row_sums(~np.isnan(table.function_pct)) == timers
    wrong = np.abs(product - util) > slack
    wrong |= whole & (np.abs(np.minimum(row_sums(table.function_pct), 100) - util) > 1)
    wrong |= whole & (np.abs(row_sums(table.function_rate) - rate) > 0.03 * rate + 0.1)
    if len(rows := np.flatnonzero(wrong & printed)):
        first = {"card": table.card[rows[0]], "place": _place(table, rows[0], activity)}
        warnings.append(warning("damaged.figures", rows=counted(len(rows), "row"), **first))


def _place(table: CardTable, row: int, activity: a.Activity) -> str:
    file = activity.files[table.file[row]]
    return f"{file.name}, {file.unit} {table.place[row]}"


def _merge_repeats(
    table: CardTable,
    chosen: Indexes,
    machine: Indexes,
    slot: Indexes,
    activity: a.Activity,
    warnings: list[Remark],
) -> tuple[CardTable, Indexes]:
    """Keep one row for each card, interval and scope, filled in from those that repeat it."""
    chosen = chosen[np.argsort(-table.rate[chosen], kind="stable")]  # the busiest comes first
    scope, system = table.scope, table.system.copy()
    domain = table.domain.copy()
    for rows in groups(chosen[domain[chosen] >= 0], machine, domain):
        # zcryptstats names the system in JSON, and not in CSV.
        if len(named := np.unique(system[rows][system[rows] >= 0])) == 1:
            system[rows] = named[0]
    for rows in groups(chosen[scope[chosen] == a.LPAR], system):
        # SMF gives a z/OS system's one domain, and its report does not.
        if len(np.unique(domain[rows][domain[rows] >= 0])) == 1:
            domain[rows] = -1
    keys = (slot, machine, table.card, scope, system * scope, domain)
    order, starts = sorted_runs(*(key[chosen] for key in keys))
    kept = chosen[order[starts]]
    merged = table[kept]
    repeats, targets = chosen[order[~starts]], (np.cumsum(starts) - 1)[~starts]
    rates = table.rate[repeats], merged.rate[targets]
    agree = same_rate(*rates) | np.isnan(rates[0])
    for name in _FILLED_IN:
        held, values = getattr(merged, name), getattr(table, name)[repeats]
        # No figure or index is below 0, so these tests also find NaN and NONE.
        fill = np.nonzero((agree & (~(held[targets] >= 0) & (values >= 0)).T).T)
        held[(targets[fill[0]], *fill[1:])] = values[fill]
    np.maximum.at(merged.mode, targets, table.mode[repeats])
    # Where the clocks went back, the busier of the two hours is all that a peak needs.
    clashes = repeats[~agree]
    if len(clashes) and (
        np.ptp(table.start_s[clashes]) >= 3600 or table.start_s[clashes[0]] % 86_400 >= _NIGHT_S
    ):
        place = _place(table, clashes[0], activity)
        warnings.append(warning("counted_once.rows", count=len(clashes), place=place))
    return merged, kept


def _share_types(table: CardTable, machine: Indexes) -> None:
    """Give rows with no card type the type that all other rows of their card have."""
    if (table.type == a.NONE).any():
        for rows in groups(np.arange(len(table)), machine, table.card):
            typed = rows[table.type[rows] != a.NONE]
            if len(np.unique(table.type[typed])) == 1:
                fits = rows[np.isin(table.mode[rows], [a.NONE, table.mode[typed[0]]])]
                table.type[fits], table.mode[fits] = table.type[typed[0]], table.mode[typed[0]]


def _add_up(table: CardTable) -> tuple[Floats, Flags]:
    """Return the uncapped sum and where the functions are all there, and fill in missing totals."""
    rate, exec_ms, util = table.rate, table.exec_ms, table.util_pct
    given = row_sums(~np.isnan(table.function_pct) & ~np.isnan(table.function_rate))
    timers = np.where(table.mode == a.EP11, len(a.FUNCTIONS[a.EP11]), a.MOST_FUNCTIONS)
    summed_rate, summed_pct = (row_sums(part) for part in (table.function_rate, table.function_pct))
    recovered = np.where((util == 100) | np.isnan(util), np.fmax(util, rate * exec_ms / 10), util)
    # CRYPKC has no totals, and leaves out key generation.
    untotalled = np.isnan(rate) & np.isnan(util) & (given >= timers - (timers < a.MOST_FUNCTIONS))
    whole = (given == timers) | untotalled
    sum_pct = np.where(whole, np.maximum(summed_pct, 100 * (util >= 100)), recovered)
    sum_pct = np.where(~whole & (summed_pct > recovered), summed_pct, sum_pct)
    # Functions that an old release does not print, or that were cut off, may have had no work.
    explained = (given > 0) & (summed_rate >= 0.99 * rate) & (summed_pct >= 0.99 * recovered - 0.3)
    rate[untotalled], util[untotalled] = summed_rate[untotalled], summed_pct[untotalled]
    derived = untotalled & (summed_rate > 0) & (summed_pct > 0)
    exec_ms[derived] = 10 * summed_pct[derived] / summed_rate[derived]
    return sum_pct, whole | explained


def _form_pct(pcts: Floats, by_function: Flags) -> Floats:
    summed: Floats = np.where(by_function, row_sums(pcts), sum(pcts.T))
    return summed
