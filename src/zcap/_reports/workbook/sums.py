"""The sizing step of one machine as formulas. It repeats the sums of `_planning/sizing.py`."""

from collections.abc import Mapping, Sequence

from zcap._operations import CARD_MODES
from zcap._planning.counting import SLACK
from zcap._reports.workbook import formula as f
from zcap._reports.workbook.cards import card_sums, cards_to_add
from zcap._reports.workbook.demand import NONE, DemandCells, Figures, write_demand, write_unchanged
from zcap._reports.workbook.entries import GENERAL
from zcap._reports.workbook.formula import Formula
from zcap._reports.workbook.inputs import Machine
from zcap._reports.workbook.processors import processor_sums
from zcap._reports.workbook.sheet import DECIMAL, LEFT, WHOLE, Fixed, Sheet, span
from zcap._words import NOUNS, plural

WIDTHS = (48, *[14] * 8)
_LIMIT = ("max_rate", "bottleneck", "headroom")


def machine_sums(sheets: Sequence[Sheet], ratings: Sheet, machine: Machine) -> Figures:
    """Fill a sheet for each routing, and return the figures of the routing that is taken."""
    usual, *others = (
        _routing_sums(sheet, ratings, machine, bool(index)) for index, sheet in enumerate(sheets)
    )
    if not others:
        return usual
    (other,), sheet = others, sheets[1]
    sheet.heading("Which routing counts")
    routings = machine.routings
    if routings.other and not routings.judges_cards:
        names = [f"{mode}_total" for mode in modes_used(machine)]
        fewer = f.plus(other[name] for name in names) < f.plus(usual[name] for name in names)
        if routings.other.sizing.meets_goals < routings.usual.sizing.meets_goals:
            meets = sheet.line("This routing meets the latency goals", Fixed(0), WHOLE)
            fewer = f.and_(fewer, meets > 0)
        taken = sheet.line("This routing needs fewer cards", fewer, GENERAL)
        return {name: f.if_(taken, other[name], value) for name, value in usual.items()}
    more = other["headroom"] > usual["headroom"] * SLACK
    does_more = sheet.line("This routing sustains more", more, GENERAL)
    saturates = usual["headroom"] * SLACK < 1
    taken = sheet.line("...and the usual one saturates", f.and_(does_more, saturates), GENERAL)
    figures = {
        name: f.if_(does_more if name in _LIMIT else taken, other[name], value)
        for name, value in usual.items()
    }
    return figures | {"rerouted": does_more}


def _routing_sums(sheet: Sheet, ratings: Sheet, machine: Machine, other: bool) -> Figures:
    label = f" {machine.other_routing}" * other
    sheet.title(machine.titled(f"Sums{label}"))
    sheet.text(
        "Grey cells are fixed: the Sources sheet derives the costs among them. The rest follow the "
        "Plan sheet. Times are in microseconds (us)."
    )
    demand = write_demand(sheet, machine, other)
    unchanged = write_unchanged(sheet, machine)
    groups = {
        engine: processor_sums(sheet, ratings, demand, pool, machine.titled(f"Sizes{label}"))
        for engine, pool in machine.sizing.processors.items()
    }
    groups |= card_sums(sheet, demand, modes_used(machine))
    if baseline := machine.sizing.today.baseline:
        totals = {mode: groups[mode]["total"] for mode in CARD_MODES if mode in groups}
        for mode, more in cards_to_add(sheet, baseline, totals).items():
            groups[mode] |= more
    figures = {f"{kind}_{name}": x for kind, group in groups.items() for name, x in group.items()}
    figures |= _limits(sheet, machine, demand, groups, unchanged)
    return figures | {"valid": demand.valid, "unchanged": unchanged}


def modes_used(machine: Machine) -> list[str]:
    """Return the card modes that any entry could bring work to, or that are there anyway."""
    sizing = machine.sizing
    demands = (demand for loads in machine.opened for load in loads for demand in load.demands)
    used = {mode for demand in demands for mode in demand.share_us}
    used |= {mode for mode, count in (sizing.hardware.cards_given() or {}).items() if count}
    used |= set(sizing.today.baseline.modes if sizing.today.baseline else ())
    return [mode for mode in CARD_MODES if mode in used]


def _limits(
    sheet: Sheet,
    machine: Machine,
    demand: DemandCells,
    groups: Mapping[str, Figures],
    unchanged: Formula,
) -> Figures:
    sheet.heading("Limits: how many times these rates each resource would carry")
    limits = {
        f"{NOUNS[kind]}s": sheet.line(plural(kind), group["headroom"])
        for kind, group in groups.items()
    }
    by_tasks = f.if_(f.sum_(span(demand.tasks)) > 0, f.min_(span(demand.task_headroom)), NONE)
    limits["tasks"] = sheet.line("Concurrent tasks", by_tasks)
    headroom = sheet.line("The least of these", f.min_(span(list(limits.values()))))
    first = f.first_of([(limit.equals(headroom), name) for name, limit in limits.items()], NONE)
    bottleneck = sheet.line("What runs out first", first, GENERAL)
    pairs = zip(demand.parts, demand.rates, strict=True)
    units = [rate for part, rate in pairs if part.is_first and part.demand.follows == "rate"]
    max_rate = sheet.line("Most a second", f.plus(units) * headroom if units else NONE, WHOLE)

    sizing, hardware = machine.sizing, machine.sizing.hardware
    cards = [group for kind, group in groups.items() if kind in CARD_MODES]
    pools = [groups[engine] for engine in sizing.processors]
    cases = [
        (
            f.or_(*(f.not_(f.is_number(pool["required"])) for pool in pools)),
            f"CANNOT BE MET: no {hardware.machine} {hardware.capacity} is big enough.",
        ),
        (
            f.if_(f.is_number(limits["tasks"]), limits["tasks"] * SLACK < 1, False),
            "CANNOT BE MET: too few concurrent tasks. More hardware will not help.",
        ),
        (
            headroom * SLACK < 1,
            f.joined("CANNOT BE MET on the hardware to judge: its ", bottleneck, " run out."),
        ),
    ]
    if any(each.has_goal for each in sizing.demands):
        stale = (
            "CHECK: the inputs have changed, and no formula here judges the latency goal. It may "
            "need more or less than this; run zcap plan again."
        )
        cases.append((f.not_(unchanged), stale))
        if not sizing.meets_goals:
            missed = "CANNOT BE MET: the latency goal is missed; the Report sheet says why."
            cases.append((unchanged, missed))
    short = f.or_(*(group["judged"] < group["required"] for group in groups.values()))
    text = "CHECK: the hardware to judge carries the rate, but is less than is required."
    cases.append((short, text))
    if cards:
        over = f.or_(*(group["judged"] < group["by_throughput"] for group in cards))
        cases.append((over, "CHECK: the cards carry the rate, but are busier than the target."))
    if cards and hardware.cards_given() is not None:
        bare = f.or_(*(group["judged"] < group["total"] for group in cards))
        cases.append((bare, "CHECK: the cards to judge carry the rate, but lack the spares."))
    if cards and (limit := hardware.facts.sure_adapters):
        adapters = f.plus(f.max_(group["total"], group["judged"]) for group in cards)
        text = f"CHECK: more adapters than the {limit} known to fit a {hardware.machine}."
        cases.append((adapters > limit, text))
    if "accelerator" in groups:
        reading = groups["accelerator"]["sum_pct"]
        text = "CHECK: RMF is expected to show 100 for the accelerators; see Needed by RMF below."
        cases.append((f.if_(f.is_number(reading), reading >= 100, False), text))
    (start,) = sheet.cells(["Verdict"], [DECIMAL])
    status = sheet.across(start.row, 1, f.first_of(cases, "The plan can be met."), LEFT)
    return {"headroom": headroom, "bottleneck": bottleneck, "max_rate": max_rate, "status": status}
