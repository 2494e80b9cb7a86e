"""The formulas that count the cards of one mode, and estimate what RMF prints for them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from zcap._inputs.baseline import Baseline
from zcap._models.estimate import BASES, US_PER_S, Estimate, Numbers, total
from zcap._planning.hardware import CARD_COUNT_OPTIONS
from zcap._planning.pooling import POOLED_MODES
from zcap._planning.sizing import todays_load
from zcap._reports.workbook import formula as f
from zcap._reports.workbook.demand import (
    NONE,
    DemandCells,
    Figures,
    Kind,
    average,
    change_from,
    parts_of,
    weakest,
)
from zcap._reports.workbook.entries import GENERAL
from zcap._reports.workbook.formula import Formula
from zcap._reports.workbook.pool import PoolSums
from zcap._reports.workbook.sheet import DECIMAL, TENTHS, WHOLE, Cell, Fixed, Sheet, Table, span
from zcap._words import plural

_HALVINGS = 30  # enough to search a billion cards
_TITLES = {"value": "One card's share, us", "low": "Low", "high": "High", "basis": "Basis"}
_ENDS = {"value": "Load", "low": "Bottom of the range", "high": "Top of the range"}


@dataclass(frozen=True)
class _Timer:
    """The requests behind one of RMF's timers, over all cards."""

    name: str
    unlimited: Cell  # today's, and those of workloads with no limit on their tasks
    tasks: Sequence[Cell]
    per_task: Sequence[Cell]
    requests: Formula

    def pct(self, cards: Formula) -> Formula:
        """Return 1 - exp(-a), or 1 - (1 - a/N)^N for N tasks, multiplied out over workloads."""
        power = 0 - self.unlimited / cards
        if self.tasks:
            power = f.sumproduct(span(self.tasks), f.ln(1 - span(self.per_task) / cards))
            power = power - self.unlimited / cards
        return 100 * f.max_(1 - f.exp(power), 0)


def card_sums(sheet: Sheet, demand: DemandCells, modes: Sequence[str]) -> dict[str, Figures]:
    pool = PoolSums.written(sheet, demand)
    # A pool's accelerators take what its coprocessors leave.
    sums = {m: _of_mode(sheet, demand, m, pool) for m in (reversed(modes) if pool else modes)}
    return {mode: sums[mode] for mode in modes}


def _of_mode(sheet: Sheet, demand: DemandCells, mode: str, pool: PoolSums | None) -> Figures:
    sizing, inputs = demand.machine.sizing, demand.inputs
    today, existing, background = todays_load(mode, sizing.today)
    kinds = [kind for kind in demand.kinds if any(op.mode == mode for op in kind.cost.requests)]
    sheet.heading(plural(mode))
    figures, shares_us = _load(sheet, mode, kinds, today, existing)
    load, before = figures["busy"], figures.pop("before")
    added = figures.pop("added")
    offered, timers = _timers(sheet, demand, mode, kinds, shares_us, before, background)

    counted, high = load, figures["high"]
    if pool and mode in POOLED_MODES:
        moved, moved_high = pool.moved(sheet, mode, load, high)
        counted, high = f.max_(load + moved, f.min_(load, inputs["target"])), high + moved_high
    fewest = f.whole(counted)  # one timer alone never reaches 100
    if len(timers) > 1:
        fewest = _search(sheet, fewest, timers, offered)
    remark = "Load / target, rounded up. The 1.000000001 forgives rounding error."
    by_throughput = sheet.line("By throughput", f.whole(counted / inputs["target"]), WHOLE, remark)
    remark = "The fewest that carry the load with RMF's timers summing to under 100."
    by_rmf = sheet.line("By RMF", fewest, WHOLE, remark)
    auto = by_throughput + (by_rmf > by_throughput) * 1 if mode == "accelerator" else by_throughput
    rule = inputs["card_rule"]
    chosen = [(rule.equals("throughput"), by_throughput), (rule.equals("rmf"), by_rmf)]
    required = by_rule = sheet.line("By the card rule", f.first_of(chosen, auto), WHOLE)
    if floor := demand.floor(sheet, mode, by_rule):
        required = sheet.line("Required", f.max_(by_rule, *floor), WHOLE)
    spare = f.if_(load > 0, inputs["spares"], 0)
    if pool and mode in POOLED_MODES:
        spare = pool.spare(mode, load, required, spare)
    spare = sheet.line("Spare", spare, WHOLE)
    in_all = sheet.line("Total", required + spare, WHOLE)
    more = f.whole(high / inputs["target"]) - by_throughput
    at_top = f.max_(by_rule + more, *floor) + spare
    given = sizing.hardware.cards_given()
    count = inputs.get(CARD_COUNT_OPTIONS[mode], Fixed(given[mode])) if given else required
    figures |= {
        "by_throughput": by_throughput,
        "by_rmf": by_rmf,
        "required": required,
        "spare": spare,
        "total": in_all,
        "total_high": sheet.line("Total at the top of the range", at_top, WHOLE),
        "judged": (judged := sheet.line("Cards judged", count, WHOLE)),
        "utilization": f.if_(judged > 0, load / judged, NONE),
        "headroom": f.if_(added > 0, f.max_(judged - before, 0) / added, NONE),
    }
    # Saturated cards leave some of the offered work undone.
    figures |= _rmf(sheet, mode, timers, f.max_(judged, offered, 1), f.and_(judged > 0, load > 0))
    return figures


def _load(
    sheet: Sheet, mode: str, kinds: Sequence[Kind], today: Estimate, existing: Estimate
) -> tuple[Figures, list[Cell]]:
    """Write the load in cards' worth, and return it with each kind's share of one card."""
    costs: dict[str, list[Cell]] = {part: [] for part in _TITLES}
    if kinds:
        table = Table(sheet, "Kind", [kind.label for kind in kinds])
        per_sec = table.add("A second", [kind.per_sec for kind in kinds])
        shares = [
            parts_of(total([op.count * op.share_us for op in k.cost.requests if op.mode == mode]))
            for k in kinds
        ]
        for part, title in _TITLES.items():
            costs[part] = table.add(title, [Fixed(share[part]) for share in shares])
        sheet.row += 1

    def added(part: str) -> Formula:
        return f.sumproduct(span(per_sec), span(costs[part])) / US_PER_S if kinds else f.of(0)

    ends = {part: added(part) for part in _ENDS}
    figures = {"added": ends["value"], "before": f.of(0)}
    if today.high or existing.high:
        figures["added"] = ends["value"] = sheet.line("This work: rate x share", ends["value"])

        def fixed(title: str, figure: Estimate) -> Figures:
            labels = {part: f"{title}: {label.lower()}" for part, label in _ENDS.items()}
            return {part: sheet.line(labels[part], Fixed(parts_of(figure)[part])) for part in _ENDS}

        peak = fixed("Today's peak", today)
        figures["before"] = peak["value"]
        if existing.high:
            held = fixed("Of that, existing workloads", existing)
            ends = change_from(ends, held)
            figures["before"] = peak["value"] - held["value"]
        ends = {part: f.max_(ends[part] + peak[part], 0) for part in _ENDS}
    remark = "In cards' worth of measured throughput."
    load = figures["busy"] = sheet.line(_ENDS["value"], ends["value"], DECIMAL, remark)
    figures |= {part: sheet.line(_ENDS[part], ends[part]) for part in ("low", "high")}
    rank = max(int(figure.rank) if figure.high else 0 for figure in (today, existing))
    basis = weakest(costs["basis"], per_sec, rank) if kinds else BASES[rank]
    figures["basis"] = sheet.line("Basis", f.if_(load > 0, basis, NONE), GENERAL)
    return figures, costs["value"]


def _timers(
    sheet: Sheet,
    demand: DemandCells,
    mode: str,
    kinds: Sequence[Kind],
    shares_us: Sequence[Cell],
    before: Formula,
    background: Mapping[str, Numbers],
) -> tuple[Cell, list[_Timer]]:
    """Write the mean number of requests on the cards, for each of RMF's timers."""
    operations = [[op for op in kind.cost.requests if op.mode == mode] for kind in kinds]
    names = list(dict.fromkeys(op.timer for own in operations for op in own))
    workloads = list(dict.fromkeys(kind.index for kind in kinds))
    requests: dict[str, list[Cell]] = {}
    per_task: dict[str, list[Cell]] = {}
    offered, tasks = before, []
    sheet.row += 1

    def in_flight(cells: Sequence[Cell]) -> list[Formula]:
        return [demand.reached[n] * average(kinds, cells, n) / US_PER_S for n in workloads]

    if kinds:
        table = Table(sheet, "Time on a card, us, by RMF timer", [kind.label for kind in kinds])
        times_us = {
            name: table.add_fixed(
                name,
                [
                    sum(op.count * op.card_us for op in own if op.timer == name)
                    for own in operations
                ],
            )
            for name in names
        }
        sheet.row += 1
        labels = [demand.parts[n].label for n in workloads]
        table = Table(sheet, "Mean requests on the cards: rate reached x time", labels)
        tasks = table.add("Tasks (0: unlimited)", [demand.tasks[n] for n in workloads], WHOLE)
        offered = f.sum_(span(table.add("Load offered", in_flight(shares_us)))) + before
        for name in names:
            requests[name] = table.add(name, in_flight(times_us[name]))
            pairs = zip(requests[name], tasks, strict=True)
            per_task[name] = table.add(
                "...for each task", [f.if_(n > 0, a / n, 0) for a, n in pairs]
            )
        sheet.row += 1
    offered = sheet.line("Load offered", offered)
    timers = []
    for name in dict.fromkeys([*names, *background]):
        old, new, unlimited = [], [], []
        if name in background:
            old = [sheet.line(f"Today's requests, {name}", Fixed(background[name]))]
        if name in requests:
            new = [f.sum_(span(requests[name]))]
            unlimited = [f.sumproduct(span(tasks).equals(0) * span(requests[name]))]
        free = sheet.line(f"Requests from unlimited tasks, {name}", f.plus([*old, *unlimited]))
        busy = [f.max_(cell, 0) for cell in old]  # existing workloads may exceed them
        limits = tasks if name in requests else []
        timers.append(_Timer(name, free, limits, per_task.get(name, []), f.plus([*busy, *new])))
    return offered, timers


def _search(sheet: Sheet, least: Formula, timers: Sequence[_Timer], offered: Formula) -> Formula:
    """Find the fewest cards with an RMF sum under 100, by halving."""
    sheet.row += 1
    sheet.titles(
        ["Search for the count by RMF (folded: click +)", "At least", "At most", "Try", "RMF sum"]
    )
    # No timer reads more than its mean number of requests, which bounds the search.
    requests = f.plus(timer.requests for timer in timers)
    most = f.if_(least > 0, f.max_(least, f.round_down(requests) + 1), 0)
    for step in range(1, _HALVINGS + 1):
        _, low, high = sheet.cells([f"Halving {step}", least, most], [GENERAL, WHOLE, WHOLE])
        sheet.worksheet.set_row(low.row, None, None, {"level": 1, "hidden": True})
        count = sheet.put(low.row, 3, f.round_down((low + high) / 2), WHOLE)
        pct = f.plus(timer.pct(f.max_(count, offered, 1)) for timer in timers)
        enough = sheet.put(low.row, 4, pct, TENTHS) < 100
        least, most = f.if_(enough, low, f.min_(count + 1, high)), f.if_(enough, count, high)
    sheet.worksheet.set_row(sheet.next_row(), None, None, {"collapsed": True})
    return f.if_(least >= most, most, f.NOT_AVAILABLE)


def _rmf(
    sheet: Sheet, mode: str, timers: Sequence[_Timer], cards: Formula, applies: Formula
) -> Figures:
    remark = "1 - exp(-a) for a requests on a card; from N tasks, 1 - (1 - a/N)^N."
    pct = {t.name: sheet.line(f"RMF UTIL%, {t.name}", t.pct(cards), TENTHS, remark) for t in timers}

    def of_format(start: str) -> Formula:
        found = f.plus(value for name, value in pct.items() if name.startswith(start))
        return f.if_(applies, found, NONE) if timers else f.of(NONE)

    formats = {"me_pct": "me", "crt_pct": "crt"} if mode == "accelerator" else {}
    return {name: of_format(start) for name, start in (formats | {"sum_pct": ""}).items()}


def cards_to_add(
    sheet: Sheet, baseline: Baseline, totals: Mapping[str, Formula]
) -> dict[str, Figures]:
    """Switch idle cards to the modes that are short, as `_planning/additions.py` does."""
    if not totals:
        return {}
    sheet.heading("Cards to add")
    found = [baseline.modes.get(mode) for mode in totals]
    table = Table(sheet, "Mode", [plural(mode) for mode in totals])
    needed = table.add("Needed", list(totals.values()), WHOLE)
    installed = table.add_fixed("Installed", [len(x.cards) if x else 0 for x in found], WHOLE)
    idle = table.add_fixed("Idle", [len(x.idle) if x else 0 for x in found], WHOLE)
    rows = list(zip(needed, installed, idle, strict=True))
    free = table.add("Free to switch", [f.min_(i, f.max_(h - n, 0)) for n, h, i in rows], WHOLE)
    short = table.add("Short", [f.max_(n - h, 0) for n, h, _ in rows], WHOLE)
    left = [f.max_(f.sum_(span(free)) - f.plus(short[:n]), 0) for n in range(len(short))]
    switched = table.add("Switched in", list(map(f.min_, short, left)), WHOLE)
    add = table.add("Add", [n - s for n, s in zip(short, switched, strict=True)], WHOLE)
    return {
        mode: {"installed": installed[n], "switched": switched[n], "add": add[n]}
        for n, mode in enumerate(totals)
    }
