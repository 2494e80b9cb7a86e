"""The one set of sizing formulas: today's need with no failure, as `_sizing/needs.py` finds it."""

from collections.abc import Mapping, Sequence
from functools import partial

from zcap._inputs.machine_options import CARD_COUNT_OPTIONS, LEEWAY, MOST_OF_RATING
from zcap._models.estimate import BASES, US_PER_S
from zcap._reports.workbook import formula as f
from zcap._reports.workbook.formula import SLACK, Formula
from zcap._reports.workbook.sheet import GENERAL, PERCENT, WHOLE, Table, span
from zcap._reports.workbook.sums import (
    ENDS,
    NO_MODEL,
    NONE,
    NOTHING,
    Figures,
    Machine,
    Sizes,
    Sums,
    Varying,
    peak,
    top,
    whole_of,
)
from zcap._words import NOUNS, plural
from zcap._workloads.routing import ACCELERATOR

_NEARLY_AS_SMALL = 1.1  # a model within this of the least MSU competes on the CPs that it adds
_NO_ROOM = 1e-100
_HALVINGS = 12  # enough to add 4,095 cards; no machine holds a hundred


def size(sums: Sums, machine: Machine) -> Figures:
    """Write each step, and return the results."""
    sums.write_work(machine.work)
    figures: Figures = {}
    for engine in machine.sizes:
        figures |= _processors(sums, machine, engine)
    for mode, start in CARD_COUNT_OPTIONS.items():
        loaded = mode in sums.times_us or top(machine.today.get(mode, NOTHING)).value
        if loaded or (mode in machine.given and machine.given[mode].value):
            own = _cards(sums, machine, mode)
            figures |= {n if n.endswith("_pct") else f"{start}_{n}": x for n, x in own.items()}
    sums.heading("Limits")
    reach = sums.line("Times the rates that the tasks allow", f.min_(sums.reach))
    fills = [figure for name, figure in figures.items() if name.endswith("_fill")]
    fullest = f.max_(*fills, f.if_(f.min_(sums.tasks) < 1e8, 1 / reach, 0))
    fill = sums.line("The most that the work takes of any room", fullest, PERCENT)
    rank = f.max_(f.highest(sums.ranks * (sums.rates > 0)), machine.least_rank)
    return figures | {
        "reach": reach,
        "headroom": f.if_(fill > 0, 1 / fill, NONE),
        "weakest_basis": f.first_of([(rank.equals(n), BASES[n]) for n in (0, 1)], BASES[2]),
    }


def _fill(work: Formula, used: Formula, capacity: Formula | float) -> Formula:
    """Return the share that the work takes of the room that all else leaves."""
    return work / (f.positive(capacity - used + work) + _NO_ROOM)


def _processors(sums: Sums, machine: Machine, engine: str) -> Figures:
    sizes, noun = machine.sizes[engine], f"{NOUNS[engine]}s"
    columns, rated = sizes.columns, "msu" in sizes.columns
    sums.heading(plural(engine))
    busy, today = sums.busy(engine), machine.today.get(engine, NOTHING)
    net, retired = (
        _net(sums, machine, engine, busy),
        machine.today.get(f"{engine}_retired", NOTHING),
    )

    def share(pci: Formula, rating: Formula, old: Formula, gone: Formula, new: Formula) -> Formula:
        each = sizes.pci_each / pci
        kept = old / rating if gone.text == "0" else f.positive(old / rating - gone * each)
        return kept + new * each

    def ratings(label: str, place: Formula) -> list[Formula]:
        row = sums.line(f"{label}: its row", place, WHOLE)
        names = {"pci": "PCI"} | ({"msu": "MSU"} if rated else {"cps": noun})
        return [
            sums.line(f"{label}: {x}", f.index(columns[n], row), WHOLE) for n, x in names.items()
        ]

    had, floor = machine.given.get(engine, f.of(0)), machine.floors.get(engine, 0)
    limit = sums.line("The most that they may be busy", _limit(machine, engine, had), PERCENT)
    shares = sizes.apply(lambda *row: peak(partial(share, *row), today, retired, net[""]))
    too_busy = shares > limit * SLACK
    fewest = f.if_(top(busy[""]) + top(today) > 0, 1 + f.sumproduct(sizes.own * too_busy), 0)
    count = sums.line(f"The fewest {noun} within that", f.max_(fewest, floor), WHOLE)
    most = sums.line(f"{noun} in the largest model", f.sumproduct(sizes.own * 1), WHOLE)
    judged = f.min_(f.if_(had > 0, had, count), most)
    judged = sums.line(f"{noun} that it has, or else needs", judged, WHOLE)
    pci, rating = ratings("That size", sizes.place(f.max_(judged, 1)))
    used = partial(share, pci, rating)

    def fill(work: Formula, *terms: Formula) -> Formula:
        return _fill(work * sizes.pci_each / pci, f.positive(used(*terms)), 1)

    own = {f"busy{end}": top(figure) for end, figure in busy.items()} | {
        "required": f.if_(count > most, NO_MODEL, count),
        "short": judged < count,
        "too_big": count > most,
        "utilization": f.max_(peak(used, today, retired, net[""]), 0),
        "fill": sums.line("Work over room", peak(fill, busy[""], today, retired, net[""]), PERCENT),
    }
    figures = {f"{engine}_{name}": figure for name, figure in own.items()}
    if rated:
        least = sums.line("Row of the smallest model", sizes.place(count), WHOLE)
        for name, column in (("model", "model"), ("msu_rated", "msu")):
            otherwise = f.if_(count > 0, NO_MODEL if name == "model" else NONE, NONE)
            figures[name] = f.if_(least > 0, f.index(columns[column], least), otherwise)
        fits = sizes.no_slower * (1 - too_busy) * (columns["cps"] >= floor)
        upgrades = f.and_(had > 0, f.sumproduct(fits) > 0)
        figures["cp_too_big"] = f.and_(count > most, f.not_(upgrades))
        stays = count <= f.if_(had > 0, had, most)
        place = f.if_(stays, sizes.place(f.max_(count, had, 1)), _best(sums, sizes, fits, had))
        place = sums.line("Row of the model to have", place, WHOLE)
        pci, rating = (f.index(columns[name], place) for name in ("pci", "msu"))
        figures["model_to_have"] = f.if_(count + had > 0, f.index(columns["model"], place), NONE)

    def in_use(*terms: Formula) -> Formula:
        return f.max_(share(pci, rating, *terms) * rating, 0)

    unit = "MSU in use" if rated else f"{noun} in use"
    totals = {
        end: sums.over_time(unit + ENDS[end], in_use, today, retired, net[end])
        for end in (ENDS if rated else [""])
    }
    sums.curves[unit] = {"With the work": totals[""], "Today": today}
    if rated:
        figures |= {f"msu_added{e}": f.rounded(top(x) - top(today), 9) for e, x in totals.items()}
        figures["msu_used"] = top(totals[""])
    return figures


def _net(
    sums: Sums, machine: Machine, engine: str, busy: Mapping[str, Varying]
) -> Mapping[str, Varying]:
    """Take off the work that today's load holds. What both err in alike cancels."""
    existing = [machine.today.get(f"{engine}_existing{end}", NOTHING) for end in ENDS]
    if not top(existing[0]).value:
        return busy
    held = sums.line("Today's load is given", (top(machine.today[engine]) > 0) * 1, WHOLE)
    changes = [
        sums.over_time(f"Less what runs today{words}", lambda a, b: a - held * b, busy[end], old)
        for (end, words), old in zip(ENDS.items(), existing, strict=True)
    ]
    low = sums.over_time("The least of those", f.min_, *changes)
    return {"": changes[0], "_low": low, "_high": sums.over_time("The most", f.max_, *changes)}


def _limit(machine: Machine, engine: str, had: Formula) -> Formula:
    """A machine that already runs past the target may stay as busy as it is."""
    sizes, own = machine.sizes[engine], machine.options["cp_target"]
    limit = target = machine.options["target_utilization"]
    if "msu" in sizes.columns:
        share = machine.share_before
        if share is None:
            rating = f.index(sizes.columns["msu"], sizes.place(had))
            share = f.if_(had > 0, top(machine.today[engine]) / rating, 0)
        on_purpose = f.and_(share > target * SLACK, share <= MOST_OF_RATING)
        limit = f.if_(on_purpose, f.min_(share + LEEWAY, 1), target)
    return f.if_(f.is_number(own), own, limit)


def _best(sums: Sums, sizes: Sizes, fits: Formula, had: Formula) -> Formula:
    """Among the models near the least MSU, find the one that adds the fewest CPs."""
    cps, pci, msu = (sizes.columns[name] for name in ("cps", "pci", "msu"))
    count = sums.line("Models no slower that are big enough", f.sumproduct(fits), WHOLE)
    largest = sums.line("PCI of the largest", f.highest(sizes.no_slower * pci), WHOLE)
    fits = fits + count.equals(0) * sizes.no_slower * pci.equals(largest)
    least = sums.line("The least MSU among them", f.rounded(1 / f.highest(fits / msu), 0), WHOLE)
    near = fits * (msu <= _NEARLY_AS_SMALL * least)
    score = near * (1e12 - f.positive(cps - had) * 1e9 - msu * 1e3 - cps)
    return f.place_of(score.equals(sums.line("The best score", f.highest(score), GENERAL)), cps)


def _cards(sums: Sums, machine: Machine, mode: str) -> Figures:
    options, other = machine.options, machine.today.get(mode, NOTHING)
    sums.heading(plural(mode))
    work = sums.added_up(f"{plural(mode)} that the work keeps busy", sums.times_us.get(mode))
    loads = sums.over_time(f"{plural(mode)} busy", lambda a, b: f.max_(a + b, 0), work, other)
    sums.curves.setdefault("Cards busy", {})[plural(mode)] = loads
    load, rule = top(loads), options["card_rule"]
    by_load = f.whole(load / options["target_utilization"])
    by_load = sums.line("By throughput", by_load, WHOLE)
    by_rmf, timers, more = f.whole(load), None, f.of(0)
    if mode == ACCELERATOR:
        timers = _Timers(sums, machine, other)
        by_rmf = timers.fewest(by_rmf)
        more = f.and_(machine.has_rmf, by_rmf > by_load) * 1
    by_rmf = sums.line("By RMF: its timers add up to under 100%", by_rmf, WHOLE)
    named = [(rule.equals("throughput"), by_load), (rule.equals("rmf"), by_rmf)]
    chosen = f.first_of(named, by_load + more)
    required = sums.line("By the card rule", f.max_(chosen, machine.floors.get(mode, 0)), WHOLE)
    total = sums.line("With spares", required + (load > 0) * options["spares"], WHOLE)
    judged = sums.line("Cards that it has, or else needs", machine.given.get(mode, required), WHOLE)
    fill = peak(lambda own, used: _fill(own, used, judged), work, loads)
    figures = {"load": load, "required": required, "total": total}
    for end in ("_low", "_high"):
        ends = sums.added_up(f"The work{ENDS[end]}", sums.times_us.get(mode + end))
        figures[f"work{end}"] = top(ends)
    if timers:
        pcts = timers.pcts(sums.line("Cards that share the requests", timers.cards(judged)))
        for name, start in (("me_pct", "me"), ("crt_pct", "crt"), ("sum_pct", "")):
            pct = f.plus(x for timer, x in pcts.items() if timer.startswith(start))
            figures[name] = f.if_(load * judged > 0, pct, NONE)
    return figures | {
        "work": top(work),
        "short": judged < (total if mode in machine.given else required),
        "utilization": f.if_(judged > 0, load / judged, NONE),
        "fill": sums.line("Work over room", fill, PERCENT),
    }


class _Timers:
    """What RMF's timers read on accelerators, in the interval that has the most requests."""

    def __init__(self, sums: Sums, machine: Machine, other: Varying) -> None:
        self.sums, zero = sums, f.of(0)
        old = {n: x for n, x in machine.today.items() if n.startswith(("me", "crt", "total"))}
        every = f.plus(sums.timers_us.values()) if sums.timers_us else None
        new = sums.added_up("The work's requests on the cards", every)
        requests = sums.over_time("All requests", lambda *x: f.plus(x), new, *old.values())
        row = f.of(1)
        if len(requests) > 1:
            row = sums.line("Interval with the most", f.match(top(requests), whole_of(requests)))

        def then(figure: Varying) -> Formula:
            return f.index(whole_of(figure), row) if len(figure) > 1 else figure[0]

        # Tasks cannot offer more than they can reach.
        pairs = zip(sums.work, f.items(sums.rates), f.items(sums.reach), strict=True)
        reached = [rate * f.min_(then(work.shape), reach) for work, rate, reach in pairs]
        self.rates = span(sums.table.add("A second, at the accelerators' peak", reached))
        offered = f.sumproduct(self.rates * sums.times_us.get(ACCELERATOR, zero)) / US_PER_S
        self.offered = sums.line("Load offered then", offered + then(other))
        self.old = {name: then(old.get(name, NOTHING)) for name in [*sums.timers_us, *old]}

    def cards(self, count: Formula) -> Formula:
        """Full cards leave some work undone."""
        return f.max_(count, self.offered, 1)

    def pcts(self, cards: Formula) -> Figures:
        """A timer is idle for exp(-a) of the time, or with N tasks for (1 - a/N)^N."""
        sums, found = self.sums, {}
        for name, old in self.old.items():
            power = 0 - old / cards
            if name in sums.timers_us:
                each = self.rates * sums.timers_us[name] / US_PER_S / cards / sums.tasks
                power += f.sumproduct(sums.tasks * f.ln(f.positive(1 - each) + _NO_ROOM))
            found[name] = 100 * f.max_(1 - f.exp(power), 0)
        return found

    def fewest(self, least: Formula) -> Formula:
        """Find the most cards that read 100, one binary digit at a time, and add one."""
        steps = [2**n for n in reversed(range(_HALVINGS))]
        table = Table(self.sums, "Try this many more", steps)
        counts: Sequence[Formula] = [least - 1]
        for row, step in enumerate(steps, start=table.top + 1):
            pct = f.plus(self.pcts(self.cards(counts[-1] + step)).values())
            counts = [self.sums.put(row, 1, counts[-1] + (pct >= 100) * step, WHOLE)]
        self.sums.put(table.top, 1, "Too few", {"bold": True, "bottom": 1, "align": "right"})
        return f.if_(least > 0, counts[-1] + 1, 0)


def verdict(figures: Figures, has_rmf: Formula, *first: tuple[Formula, str]) -> Formula:
    """Say whether all is well. The cases in `first` come before the others."""
    too_big, short = (
        f.or_(*(figure for name, figure in figures.items() if name.endswith(end)))
        for end in ("_too_big", "_short")
    )
    headroom, pct = figures["headroom"], figures.get("sum_pct", f.of(0))
    cases = [
        (too_big, "CANNOT BE MET: no model at this speed is big enough."),
        (
            figures["reach"] * SLACK < 1,
            "CANNOT BE MET: there are too few concurrent tasks. More hardware will not help.",
        ),
        (
            f.if_(f.is_number(headroom), headroom * SLACK < 1, False),
            "CANNOT BE MET on the hardware that it has. It needs what is listed here.",
        ),
        (short, "CHECK: it has less hardware than is listed here."),
        (
            f.if_(f.is_number(pct), f.and_(has_rmf, pct >= 100), False),
            "CHECK: RMF should show 100 for the accelerators, unless the spare is at work.",
        ),
    ]
    return f.first_of([*first, *cases], "The plan can be met.")
