"""The formulas that count CPs or IFLs."""

from collections.abc import Sequence

from zcap._models.estimate import US_PER_S
from zcap._planning.counting import SLACK
from zcap._planning.processors import Processors
from zcap._planning.sizing import busy_cps
from zcap._reports.workbook import formula as f
from zcap._reports.workbook.demand import (
    NONE,
    DemandCells,
    Figures,
    Kind,
    change_from,
    parts_of,
    weakest,
)
from zcap._reports.workbook.entries import GENERAL
from zcap._reports.workbook.formula import Formula
from zcap._reports.workbook.sheet import PERCENT, SIGNED, WHOLE, Cell, Fixed, Sheet, Table, span
from zcap._words import NOUNS, plural

NO_MODEL = "no model"
_TITLES = {"value": "Microseconds each", "low": "Low", "high": "High", "basis": "Basis"}


def processor_sums(
    sheet: Sheet, sizes: Sheet, demand: DemandCells, pool: Processors, title: str
) -> Figures:
    """Find the smallest model that is within the target, from a table of them all on `sizes`."""
    ratings, noun = pool.ratings, NOUNS[pool.ratings.engine]
    main, target = pool is demand.machine.sizing.cp, demand.inputs["cp_target"]
    sheet.heading(plural(ratings.engine))
    figures = _busy(sheet, demand, ratings.engine)
    remark = (
        "Of the 4-way, on which IBM measured." if ratings.machine.rated else "It counts linearly."
    )
    each = sheet.line(f"Capacity of one {noun}, PCI", Fixed(ratings.pci_per_cp), note=remark)
    pci = sheet.line("Demand, PCI", figures["busy"] * each)
    gone = None
    if pool.retired_pci:
        gone = sheet.line("Demand of the replaced workloads, PCI", Fixed(pool.retired_pci))
    current = demand.inputs.get("current_msu") if main else None
    low, high, held = figures["low"], figures["high"], None
    existing = busy_cps(demand.machine.sizing.today.existing, ratings.engine)
    if current is not None and existing.value:
        counts = f.if_(current > 0, 1, 0)  # with no figure for today's load, they count in full
        old = {
            part: counts
            * sheet.line(f"Existing workloads: {label}", Fixed(parts_of(existing)[part]))
            for part, label in (("value", "busy"), ("low", "bottom"), ("high", "top"))
        }
        held = sheet.line("...which today's load holds, PCI", old["value"] * each)
        change = change_from({"value": figures["busy"], "low": low, "high": high}, old)
        low, high = (change[part] + old["value"] for part in ("low", "high"))
    pci_low = sheet.line("Demand at the bottom of the range, PCI", low * each)
    pci_high = sheet.line("Demand at the top of the range, PCI", high * each)

    sizes.heading(f"{title} ({ratings.machine.name} {ratings.capacity} {noun}s)")
    names = [model or f"{n}-way" for n, model in enumerate(ratings.models, start=1)]
    table = Table(sizes, "Model", names)
    table.add(f"{noun}s", range(1, ratings.most + 1), WHOLE)
    rated = table.add_fixed("PCI", ratings.pci, WHOLE)
    msu = [] if ratings.msu is None else table.add_fixed("MSU", ratings.msu, WHOLE)

    def today(n: int) -> Formula | int:
        if current is None:
            return 0
        share = current / msu[n]
        share = share if gone is None else f.max_(share - gone / rated[n], 0)
        return share if held is None else share - held / rated[n]

    before = table.add("Busy today", [today(n) for n in range(ratings.most)], PERCENT)

    def by_target(column: str, added: Formula) -> Formula:
        pairs = zip(before, rated, strict=True)
        shares = table.add(column, [old + added / size for old, size in pairs], PERCENT)
        return 1 + f.sumproduct((span(shares) > target * SLACK) * 1)

    def needed(label: str, count: Formula) -> Cell:
        remark = "The smallest within the target, on the Sizes sheet."
        count = f.if_(count > ratings.most, NO_MODEL, f.max_(count, *floor))
        return sheet.line(label, count, WHOLE, remark)

    fewest = by_target("Busy with this work", pci)
    floor = demand.floor(sheet, ratings.engine, fewest)
    required = figures["required"] = figures["total"] = needed(f"{noun}s required", fewest)
    at_top = by_target("...at the top", pci_high)
    figures["total_high"] = needed("...at the top of the range", at_top)
    fits = f.is_number(required)
    size = sheet.line("Required, or else the largest", f.min_(required, ratings.most), WHOLE)
    given = demand.inputs["cps"]
    judged = sheet.line(f"{noun}s judged", f.if_(given > 0, given, size) if main else size, WHOLE)
    was = sheet.line("Their share busy today", f.index(span(before), judged), PERCENT)
    new = sheet.line("Their share for this work", pci / f.index(span(rated), judged), PERCENT)
    figures |= {"judged": judged, "utilization": f.max_(was + new, 0)}
    figures["headroom"] = f.if_(new > 0, f.max_(1 - was, 0) / new, NONE)
    if current is not None:
        rating = f.index(span(msu), size)
        per_pci = sheet.line("MSU for each PCI", rating / f.index(span(rated), size))
        left = current if gone is None else f.max_(current - gone * per_pci, 0)
        left = left if held is None else left - held * per_pci
        left = sheet.line("MSU of today's other work", left)
        used = f.max_(left + pci * per_pci, 0)
        figures["msu_used"] = sheet.line("MSU in use, with today's", used)
        for end, label, work in (
            ("", "MSU added", pci),
            ("_low", "...at the bottom of the range", pci_low),
            ("_high", "...at the top", pci_high),
        ):
            # An existing workload that has not changed leaves only rounding error.
            added = f.rounded(f.max_(left + work * per_pci, 0) - current, 9)
            figures[f"msu_added{end}"] = sheet.line(label, added, SIGNED)
        figures["msu_rated"] = sheet.line("MSU rating", f.if_(fits, rating, NONE), WHOLE)
        model = f.if_(fits, f.index(span(table.names), size), NO_MODEL)
        figures["model"] = sheet.line("Model", model, GENERAL)
    return figures


def _busy(sheet: Sheet, demand: DemandCells, engine: str) -> Figures:
    kinds = [kind for kind in demand.kinds if kind.part.demand.engine == engine]
    table = Table(sheet, "Kind", [kind.label for kind in kinds])
    per_sec = table.add("A second", [kind.per_sec for kind in kinds])
    costs = {part: table.add(_TITLES[part], _costs(demand, kinds, part)) for part in _TITLES}
    app_us = table.add("Application, us", [demand.app_us[kind.index] for kind in kinds])
    sheet.row += 1

    def busy(label: str, part: str) -> Formula:
        each_us = span(costs[part]) + span(app_us)
        return sheet.line(label, f.sumproduct(span(per_sec), each_us) / US_PER_S)

    return {
        "busy": busy(f"Busy {NOUNS[engine]}s: rate x time", "value"),
        "low": busy("Bottom of the range", "low"),
        "high": busy("Top of the range", "high"),
        "basis": sheet.line("Basis", weakest(costs["basis"], per_sec), GENERAL),
    }


def _costs(demand: DemandCells, kinds: Sequence[Kind], part: str) -> list[Fixed]:
    def cost(kind: Kind) -> Fixed:
        usual, mix = parts_of(kind.cost.cp_us)[part], kind.part.mix
        planned = parts_of(kind.part.load.as_planned.get(kind.cost.name, kind.cost).cp_us)[part]
        if mix is None or planned == usual:
            return Fixed(usual)
        return Fixed(f.if_(demand.mixes[kind.index].equals(mix.cell.value), planned, usual))

    return [cost(kind) for kind in kinds]
