"""One machine of a plan, with its entries, handed to the sizing formulas."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

from zcap._catalog.machines import ratings
from zcap._inputs.machine_options import CARD_COUNT_OPTIONS
from zcap._models.estimate import US_PER_S
from zcap._reports.workbook import formula as f
from zcap._reports.workbook.entries import AMOUNT, Entry
from zcap._reports.workbook.formula import Formula
from zcap._reports.workbook.results import Sized
from zcap._reports.workbook.sheet import GENERAL, PERCENT, WHOLE, Fixed, Sheet, Table, span
from zcap._reports.workbook.sizing import size, verdict
from zcap._reports.workbook.sums import (
    NO_MODEL,
    NONE,
    STEADY,
    UNLIMITED,
    Figures,
    Machine,
    Share,
    Sizes,
    Sums,
    Varying,
    Work,
)
from zcap._results.open_plan import OpenDemand, OpenMachine, OpenWorkload
from zcap._words import plural

NAMES_OF_TODAY = {"cp": "current_msu", "ifl": "current_ifls"}


def size_machine(
    sums: Sums,
    sizes: Sheet,
    opened: OpenMachine,
    own: Mapping[str, Entry],
    rows: Sequence[Mapping[str, Entry]],
) -> Sized:
    valid, unchanged = _check_entries(sums, [own, *rows])
    kept = [at for part in opened.intervals[:2] for at in part]
    shapes: dict[bytes, Varying] = {}

    def shape_of(shape: Any) -> Varying:
        if np.ndim(shape) and (key := shape.tobytes()) not in shapes:
            shapes[key] = sums.fixed(f"Share of the peak, series {len(shapes) + 1}", shape[kept])
        return shapes[key] if np.ndim(shape) else STEADY

    sums.heading("What the machine carries today")
    today = {
        name: sums.fixed(f"Today: {name.replace('_', ' ')}", x[kept] if np.ndim(x) else x)
        for name, x in opened.today.items()
    }
    for engine in opened.engines:
        peak = own[name].cell if (name := NAMES_OF_TODAY.get(engine, "")) in own else f.of(0)
        today[engine] = sums.over_time(
            f"Today's load on {plural(engine)}", peak.__mul__, today[engine]
        )
    given = {
        mode: own[CARD_COUNT_OPTIONS[mode]].cell if count else f.of(0)
        for mode, count in opened.cards_given.items()
    }
    pairs = zip_longest(opened.workloads, rows, fillvalue=None)
    work = [x for each, entries in pairs if each for x in _work(each, entries or {}, shape_of)]
    before = opened.share_before_changes
    machine = Machine(
        work,
        {name: made.cell for name, made in own.items()},
        {engine: _sizes(sums, sizes, opened, engine) for engine in opened.engines},
        given | {opened.main_engine: f.sum_(own["cps"].cell, 0)},
        today,
        f.of(opened.has_rmf),
        {
            n: sums.constant(f"{plural(n)} for the latency goal", x)
            for n, x in opened.floors.items()
        },
        None if before is None else sums.constant("Share busy before the what-if", before),
        opened.least_rank,
    )
    figures = size(sums, machine)
    counted = [int(x.is_first and "rate" in w.inputs) for w in opened.workloads for x in w.demands]
    units = f.sumproduct(sums.rates, span(sums.table.add_fixed("Counts as units", counted, WHOLE)))
    figures["max_rate"] = f.if_(units > 0, units * figures["headroom"], NONE)
    figures |= _cards_to_add(sums, opened, figures, given)
    differing = _keep_to_the_plan(opened, figures, unchanged)

    cases = []
    if rule := opened.not_followed or (differing and "every rule that sized this machine"):
        text = f"CHECK: the inputs have changed, and no formula follows {rule}. Run zcap plan."
        cases.append((f.not_(unchanged), text))
    adapters = f.plus(figures.get(f"{start}_total", 0) for start in CARD_COUNT_OPTIONS.values())
    if limit := opened.options.facts.max_adapters:
        cases.append((adapters > limit, f"CANNOT BE MET: the machine holds only {limit} adapters."))
    if not (
        opened.plan.feasible or verdict(figures, machine.has_rmf, *cases).value.startswith("CANNOT")
    ):
        cases.append((unchanged, "CANNOT BE MET: the Report sheet says why."))
    figures |= {"status": verdict(figures, machine.has_rmf, *cases), "unchanged": unchanged}
    return Sized(opened.name, figures, valid, any(opened.installed.values()), opened.has_rmf)


def _check_entries(sums: Sums, groups: Sequence[Mapping[str, Entry]]) -> tuple[Formula, Formula]:
    """Return whether every entry is valid, and whether each is as it was written."""
    entries = [(name, made) for group in groups for name, made in group.items()]
    sums.heading("Entries")
    table = Table(sums, "Entry", [name for name, _ in entries])
    wrong = table.add("Wrong", [1 - made.valid for _, made in entries], WHOLE)
    first = table.add_fixed("As written", [made.cell.value for _, made in entries], AMOUNT)
    same = (made.cell.equals(old) for (_, made), old in zip(entries, first, strict=True))
    changed = table.add("Changed", [f.if_error(1 - each, 1) for each in same], WHOLE)
    return (
        sums.line("All are valid", f.sum_(span(wrong)).equals(0), GENERAL),
        sums.line("None has changed", f.sum_(span(changed)).equals(0), GENERAL),
    )


def _work(
    workload: OpenWorkload, entries: Mapping[str, Entry], shape_of: Callable[[Any], Varying]
) -> Iterator[Work]:
    cells, written = {name: made.cell for name, made in entries.items()}, workload.inputs
    has_planned = any(demand.case == "planned" for demand in workload.demands)

    def per_sec(demand: OpenDemand) -> Formula:
        rate = f.of(demand.per_sec)
        if demand.follows in cells:
            rate = cells[demand.follows] * (demand.per_sec / written[demand.follows])
        if demand.case is None:
            return rate
        share = cells["resumption"]
        planned = share.equals(written["resumption"])
        # What does not follow a rate is there in full, or not at all.
        resumed = share if demand.follows else share.equals(1)
        weights = {"planned": planned, "full": 1 - resumed, "resumed": resumed}
        other = 1 - planned if has_planned and demand.case != "planned" else 1
        return rate * weights[demand.case] * other

    more_us = cells["app_cpu_us"] - written["app_cpu_us"] if cells else f.of(0)
    firsts = [demand for demand in workload.demands if demand.is_first]
    busy_tasks = f.plus(per_sec(x) * (x.unloaded_us + more_us) for x in firsts) / US_PER_S
    for demand in workload.demands:
        tasks = reach = UNLIMITED
        if demand.is_first and cells:
            limited = f.is_number(count := cells["concurrency"])
            tasks = f.if_(limited, count, UNLIMITED)
            reach = f.if_(f.and_(limited, busy_tasks > 0), count / busy_tasks, UNLIMITED)
        times_us: dict[str, Sequence[Any]] = {
            n: list(map(Fixed, x)) for n, x in demand.times_us.items()
        }
        for name, ends in demand.per_app_us.items():
            pairs = zip(demand.times_us[name], ends, strict=True)
            times_us[name] = [time_us + more_us * round(each, 9) for time_us, each in pairs]
        label = ", ".join(filter(None, [f"{workload.label}: {demand.name}", demand.case]))
        timers_us = {name: Fixed(time_us) for name, time_us in demand.timers_us.items()}
        shape = shape_of(demand.shape)
        yield Work(
            label, per_sec(demand), times_us, timers_us, Fixed(demand.rank), shape, tasks, reach
        )


def _sizes(sums: Sums, sheet: Sheet, opened: OpenMachine, engine: str) -> Sizes:
    options, levels = opened.options, opened.options.facts.capacities
    faster = levels[: levels.index(options.capacity)][::-1] if engine == "cp" else ()
    tables = [ratings(options.machine, level, engine) for level in (options.capacity, *faster)]
    sheet.heading(f"{plural(engine)} of {opened.name}")
    table = Table(sheet, plural(engine), [n + 1 for each in tables for n in range(each.most)])
    own = [int(each is tables[0]) for each in tables for _ in each.pci]
    cells = {"cps": table.names, "own": table.add_fixed("At its speed", own, WHOLE)}
    cells["pci"] = table.add_fixed("PCI", np.concatenate([each.pci for each in tables]), WHOLE)
    if tables[0].msu is not None:
        cells["msu"] = table.add_fixed("MSU", np.concatenate([each.msu for each in tables]), WHOLE)
        cells["model"] = table.add_fixed("Model", [x for each in tables for x in each.models])

    def apply(share: Share) -> Formula:
        shares = map(share, cells["pci"], cells.get("msu", cells["cps"]))
        return span(table.add("Share busy", list(shares), PERCENT))

    columns = {name: span(column) for name, column in cells.items()}
    each = sums.constant(f"PCI of one of the {plural(engine)}", opened.pci_each[engine])
    return Sizes(columns, columns["own"], f.of(1), each, apply)


def _cards_to_add(sums: Sums, opened: OpenMachine, figures: Figures, given: Figures) -> Figures:
    """Switch the cards that their own mode can do without, and add the rest."""
    sums.heading("Cards to add")
    free, short = f.of(0), {}
    for mode, start in CARD_COUNT_OPTIONS.items():
        count, total = opened.installed[mode], figures.get(f"{start}_total", f.of(0))
        has = given[mode] if mode in given and given[mode].value == count else f.of(count)
        free += f.min_(f.max_(has - total, 0), has - (count - opened.switchable[mode]))
        if f"{start}_total" in figures:
            short[start] = sums.line(f"{plural(mode)} short", f.max_(total - has, 0), WHOLE)
    free, found = sums.line("Cards that can be switched", free, WHOLE), {}
    for start, lacking in short.items():
        found[f"{start}_add"], free = f.max_(lacking - free, 0), f.max_(free - lacking, 0)
    return found


def _keep_to_the_plan(opened: OpenMachine, figures: Figures, unchanged: Formula) -> bool:
    """Until an input changes, show the plan's own figure wherever a rare rule makes it differ."""
    differing = False
    for name, planned in opened.as_planned.items():
        if name not in figures:
            continue
        found = figures[name].value
        if planned is None:
            planned = found if found in (NONE, NO_MODEL) else NONE
        texts = isinstance(found, str) or isinstance(planned, str)
        if not (
            found == planned if texts else math.isclose(found, planned, rel_tol=1e-6, abs_tol=1e-5)
        ):
            figures[name], differing = f.if_(unchanged, planned, figures[name]), True
    return differing
