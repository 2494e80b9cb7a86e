"""One machine's order in sentences: what to buy, by when, what it costs, and how busy it is."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from zcap._catalog.machines import ENGINES
from zcap._errors import either
from zcap._operations import CARD_MODES
from zcap._reports.document import amount, number, percent, spread
from zcap._results.plan import Plan
from zcap._results.records import FIELDS, Busy, Feature, Hardware, MachineOrder, Option, Switch
from zcap._words import NOUNS, counted

_MOST_STEPS = 4  # of a schedule, in a sentence
_SLIGHT = 0.01  # cards that save under this share of the machine are optional
_HOW_SURE = {
    "measured": "The figures were measured in a laboratory",
    "scaled": "The figures are scaled from laboratory runs",
    "assumed": "Some of the figures are assumed",
}


def how_sure(basis: str) -> str:
    return f"{_HOW_SURE[basis]}; this is not IBM's own sizing."


def count_of(hardware: Hardware, resource: str) -> int | None:
    count: int | None = getattr(hardware, FIELDS[resource])
    return count


def _without_cards(hardware: Hardware) -> Hardware:
    return replace(hardware, accelerators=0, coprocessors=0, ep11_cards=0)


def hardware_text(hardware: Hardware) -> str:
    """Write "4 CPs and 3 accelerators"."""
    counts = {name: count_of(hardware, name) for name in FIELDS}
    parts = [
        f"more {NOUNS[n]}s than it can hold" if c is None else counted(c, n)
        for n, c in counts.items()
        if c != 0
    ]
    return either(parts or ["nothing"], "and")


def features_text(features: Sequence[Feature]) -> str:
    """Write "3 one-adapter Crypto Express7S features (code 0899) as accelerators"."""
    parts = []
    for (name, code, modes), count in Counter(
        (f.name, f.code, tuple(f.modes)) for f in features
    ).items():
        size = ("one", "two")[len(modes) - 1]
        what = counted(count, f"{size}-adapter {name} feature") + f" (code {code})" * bool(code)
        if len(set(modes)) > 1:
            use = f"with {' plus '.join(map(_one, modes))}{' each' * (count > 1)}"
        else:
            use = f"as {NOUNS[modes[0]]}s" if count * len(modes) > 1 else f"as {_one(modes[0])}"
        parts.append(f"{what} {use}")
    return either(parts, "and")


def _one(mode: str) -> str:
    return f"{'a' if mode == 'coprocessor' else 'an'} {NOUNS[mode]}"


def switches_text(switches: Sequence[Switch]) -> str:
    parts = []
    for (old, new), count in Counter((each.from_mode, each.to_mode) for each in switches).items():
        cards = [each.card for each in switches if (each.from_mode, each.to_mode) == (old, new)]
        which = counted(count, old)
        if None not in cards:
            which = f"idle {NOUNS[old]}{'s' * (count > 1)} {either(cards, 'and')}"
        parts.append(f"{which} to {NOUNS[new].removesuffix(' card')} mode")
    return either(parts, "and")


def decision(plan: Plan, order: MachineOrder) -> str:
    """Say what to buy, in all."""
    has, ordered = order.installed, order.ordered
    if not order.feasible:
        return f"It would need {hardware_text(order.cbu or ordered)}."
    said, buy = [], []
    rating = f"{counted(ordered.cps or 0, 'cp')}, {number(order.options[0].msu_rated)} MSU"
    model = f"model {order.model} ({rating})"
    if order.model and has.model:
        verb = "Upgrade" if order.model > has.model else "Change"  # names sort as capacities do
        same = has.model == order.model
        said.append(f"Keep {model}." if same else f"{verb} the {has.model} to {model}.")
    elif order.model and has.cps is None:
        said.append(f"It needs {model}.")
    elif order.model:
        buy.append(model)
    for engine in ENGINES[bool(order.model) :]:
        count, add = count_of(ordered, engine) or 0, count_of(order.add, engine)
        if add:
            buy.append(counted(add, f"{'more ' * (add < count)}{NOUNS[engine]}"))
        elif add is None:
            said.append(f"It needs {counted(count, engine)} in all.")
        elif count:
            said.append(f"Keep its {counted(count, engine)}.")
    runs_today = any(each.existing for each in plan.workloads if each.cpc == order.cpc)
    if order.features and runs_today and not order.cards_known:
        cards = features_text(order.features)
        said.append(f"Its cards are not known; in all it should hold {cards}.")
    elif order.features:
        buy.append(features_text(order.features))
    if buy:
        said.append(f"Order {either(buy, 'and')}.")
    if order.switches:
        said.append(f"Switch {switches_text(order.switches)}.")
    elif not order.features:
        has_cards = any(count_of(ordered, mode) for mode in CARD_MODES)
        said.append("It has the cards that it needs." if has_cards else "It needs no card.")
    if order.cbu and order.cbu != ordered:
        backup = hardware_text(_without_cards(order.cbu))
        model = f", as model {order.cbu_model}" * bool(order.cbu_model)
        said.append(f"Capacity Backup must take it to {backup}{model}.")
    return " ".join(said)


def month_text(plan: Plan, month: int) -> str:
    """Write 2028-01, or with no start "year 2" or "month 14"."""
    return plan.date(month) or (f"month {month}" if month % 12 else f"year {month // 12}")


def steps(plan: Plan, order: MachineOrder) -> Iterator[tuple[str, str]]:
    """Yield when each purchase is due, and what it is."""
    before = order.installed
    for index, step in enumerate(order.schedule):
        now, more = step.hardware, "more " * any(each.features for each in order.schedule[:index])
        parts = [f"model {step.model}"] if step.model and step.model != before.model else []
        for engine in ENGINES[bool(step.model) :]:
            if (count := count_of(now, engine)) != count_of(before, engine):
                parts.append(counted(count, engine) if count else f"too many {NOUNS[engine]}s")
        parts += [counted(len(step.features), f"{more}feature")] * bool(step.features)
        parts += [counted(len(step.switches), "card") + " switched"] * bool(step.switches)
        when = f"by {month_text(plan, step.month)}" if step.month or step.date else "now"
        yield when, either(parts or ["more adapters"], "and")
        before = now


def timing(plan: Plan, order: MachineOrder) -> str | None:
    """Say when each part is due, unless there is only today to plan for."""
    if not (order.schedule and (plan.years or plan.start)):
        return None
    due = [f"{when}, {what}" for when, what in steps(plan, order)]
    if len(due) == 1:
        return f"All of that is needed {next(steps(plan, order))[0]}."
    if len(due) > _MOST_STEPS:
        due[_MOST_STEPS - 2 : -1] = [f"then {len(due) - _MOST_STEPS + 1} more steps"]
    return f"When: {'; '.join(due)}."


def time_text(start: str) -> str:
    return start[:16].replace("T", " ")


def msu_change(change: float, low: float | None = None, high: float | None = None) -> str:
    """Write "adds 564 MSU (range 535 to 592)", with the range in the direction of the verb."""
    if low is None or high is None or low == high:
        ends = ""
    elif low >= 0 or high <= 0:
        ends = f" (range {spread(*sorted((abs(low), abs(high))))})"
    else:
        ends = f" (anything from {amount(-low)} less to {amount(high)} more)"
    if not change:
        return f"adds no MSU{ends}"
    return f"{'adds' if change > 0 else 'saves'} {amount(abs(change))} MSU{ends}"


def cost(plan: Plan, order: MachineOrder) -> str | None:
    """Say what the work does to MSU and the bill, at today's rates."""
    cp, bill = order.processors, order.bill
    if cp is None:
        return None
    start, peak = "At today's rates the" if plan.years else "The", order.peak_start[cp.engine]
    if any(each.starts for each in plan.workloads if each.cpc == order.cpc):
        start = "Once all of it has started, and before any growth, the"
    at_peak = f" at the peak ({time_text(peak)})" if peak else ""
    if bill is None or cp.msu_added is None:
        busy = f"{amount(cp.busy)} {NOUNS[cp.engine]}s busy (range {spread(cp.low, cp.high)})"
        return f"{start} work keeps {busy}{at_peak}."
    text = f"{start} work {msu_change(cp.msu_added, cp.msu_added_low, cp.msu_added_high)}"
    if cp.msu_before:
        text += f" {'to' if cp.msu_added >= 0 else 'of'} today's {number(cp.msu_before)}"
    money, priced = bill.monthly_cost_added, ""
    if money is not None:
        priced = f"{amount(abs(money))} a month {'less' if money < 0 else 'more'} at your price"
    if bill.four_hour_start is None:
        # A load that is taken to be at its peak all day gives only a bound.
        most = f"is at most {priced}" if priced else "changes by at most that"
        bound = f"; the bill {most}" * bool(cp.msu_added)
        return f"{text}{at_peak}{bound}."
    before, after = number(bill.four_hour_msu_before), number(bill.four_hour_msu)
    moves = f"stays at {after}" if before == after else f"goes from {before} to {after}"
    text += (
        f"{at_peak}. The billed four-hour average {moves} MSU ({time_text(bill.four_hour_start)})"
    )
    if hours := bill.msu_hours_added_per_day:
        text += (
            f", and a day takes {amount(abs(hours))} MSU-hours {'more' if hours > 0 else 'less'}"
        )
    return f"{text}.{f' That is {priced}.' * bool(priced)}"


def cost_at_horizon(plan: Plan, order: MachineOrder) -> str | None:
    """Say what growth does to the bill."""
    if (bill := order.horizon_bill) is None or bill == order.bill:
        return None
    more, money = bill.four_hour_msu_added, bill.monthly_cost_added
    what = "billed average" if bill.four_hour_start else "peak"
    than = f"{amount(abs(more))} MSU {'less' if more < 0 else 'more'} than today"
    if money is not None and money * more > 0:
        than += f", or {'up to ' * (not bill.four_hour_start)}{amount(abs(money))} a month"
    return f"With growth, by {month_text(plan, 12 * plan.years)} the {what} is {than}."


def how_busy(plan: Plan, order: MachineOrder) -> str | None:
    """Say how busy the ordered hardware will be, and what RMF should print for it."""
    said = []
    if used := [each for each in order.busy if each.utilization]:
        last = max(each.month for each in used)
        shares = [(each, percent(each.utilization), _at(plan, order, each, last)) for each in used]
        said.append(f"{f'By {month_text(plan, last)},' if last else 'Then'} {_busy(shares)}.")
    if readings := [_rmf(each) for each in used if each.rmf and (each.rmf.sum_pct or 0) >= 0.5]:
        said.append(f"RMF should show {either(readings, 'and')}.")
    if moved := [each for each in order.busy if each.in_takeover]:
        hardware = order.cbu or order.ordered
        there = (replace(each, count=count_of(hardware, each.resource) or 0) for each in moved)
        said.append(
            f"In a takeover, {_busy([(e, percent(e.in_takeover or 0), '') for e in there])}."
        )
    return " ".join(said) or None


def _busy(shares: Sequence[tuple[Busy, str, str]]) -> str:
    """Write "the 4 CPs will be 62% busy and the 3 accelerators 37%"."""
    parts = (
        f"the {counted(each.count, each.resource).removeprefix('1 ')} "
        + (f"{share}{when}" if index else f"will be {share} busy{when}")
        for index, (each, share, when) in enumerate(shares)
    )
    return either(parts, "and")


def _at(plan: Plan, order: MachineOrder, busy: Busy, month: int) -> str:
    """Date a peak that is over by `month`, and the cards' time of day."""
    if busy.month < month:
        when = f"in {month_text(plan, busy.month)}" if busy.month else "at first"
        return f" at most ({when})"
    start = order.peak_start[busy.resource]
    if not start or busy.resource not in CARD_MODES or busy.utilization < _SLIGHT:
        return ""
    return (
        f" (at a peak like {time_text(start)})"
        if month and "T" in start
        else f" (at {time_text(start)})"
    )


def _rmf(busy: Busy) -> str:
    rmf = busy.rmf
    assert rmf is not None
    each = f"{'each' if busy.count > 1 else 'the'} {NOUNS[busy.resource]} at"
    if not (rmf.me_pct or rmf.crt_pct):
        return f"{each} {rmf.summary_pct:.0f}%"
    total = f" = {rmf.sum_pct:.0f}%" * bool(rmf.me_pct and rmf.crt_pct)
    return f"{each} ME {rmf.me_pct:.0f}% + CRT {rmf.crt_pct:.0f}%{total}"


def _processors(option: Option) -> list[Hardware]:
    return [_without_cards(each) for each in (option.hardware, option.cbu) if each]


def optional_cards(order: MachineOrder) -> str | None:
    """Say so where doing without cards would cost next to nothing."""
    own = order.options[0]
    for option in (each for each in order.options if each.kind == "no_cards"):
        more = (option.utilization or 0) - (own.utilization or 0)
        if more < _SLIGHT and _processors(option) == _processors(own):
            return f"The cards are optional. {option.reason}"
    return None
