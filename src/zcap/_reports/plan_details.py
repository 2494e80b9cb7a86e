"""What `--details` adds to a plan's answer, section by section."""

from collections.abc import Iterator, Sequence
from typing import Any

from zcap._errors import either
from zcap._operations import CARD_MODES
from zcap._reports import answer
from zcap._reports.document import Block, Bullets, Heading, Table, amount, number, percent, spread
from zcap._results.plan import Plan
from zcap._results.records import FIELDS, AlternativePlan, Failure, Hardware
from zcap._words import NOUNS, all_counted, counted, per_sec, plural

CASES = {
    "none": "No failure",
    "adapter": "One adapter lost",
    "feature": "One feature lost",
    "storm": "Reconnect storm",
    "machine": "Machine lost",
    "machine-and-storm": "Machine lost, and a storm",
}
_SHORT = {"accelerator": "Accel.", "coprocessor": "Coproc.", "ep11": "EP11"}


def details(plan: Plan) -> list[Block]:
    sections = (
        schedule,
        options,
        failures,
        needs,
        workloads,
        todays_load,
        migration,
        limits,
        assumptions,
    )
    return [block for section in sections for block in section(plan)]


def _table(plan: Plan, rows: Sequence[dict[str, Any]]) -> Table:
    """Leave out the columns that are empty, and the machine's name if there is only one."""
    titles = [title for title in rows[0] if any(row[title] for row in rows)]
    titles = [title for title in titles if title != "Machine" or len(plan.orders) > 1]
    return Table(titles, [[row[title] for title in titles] for row in rows])


def _trimmed(value: float | None) -> float | str | None:
    """Keep a figure a number, unless it is too small to print."""
    return (
        value
        if not value or amount(value) == number(value)
        else amount(value).replace("under ", "<")
    )


def schedule(plan: Plan) -> Iterator[Block]:
    rows = [
        {"Machine": order.cpc, "When": when.capitalize(), "What": what, "Why": step.reason}
        for order in plan.orders
        for step, (when, what) in zip(order.schedule, answer.steps(plan, order), strict=True)
    ]
    if len(rows) > 1:
        yield from (Heading("Schedule"), _table(plan, rows))


def alternative_text(plan: Plan, case: AlternativePlan) -> str:
    if case.cards_total is None:
        return f"{case.label} it cannot be sized: {case.refused}"
    engine = plan.cp.engine
    processors = (
        counted(case.cp_required, engine)
        if case.cp_required is not None
        else f"faster {NOUNS[engine]}s"
    )
    cards = [counted(total, mode) for mode, total in case.cards_total.items() if total]
    adds = f"{answer.msu_change(case.msu_added)} and " if case.msu_added is not None else ""
    today = " today" * bool(plan.years)
    return f"{case.label}{today}, the work {adds}needs {either([processors, *cards], 'and')}."


def options(plan: Plan) -> Iterator[Block]:
    rows = [
        {
            "Machine": order.cpc,
            "Model": option.model,
            "MSU": option.msu_rated,
            "MSU added": _trimmed(option.msu_added),
            "Busy": option.utilization and percent(option.utilization),
            "Features": len(option.features),
            "What it is": "This is the order." if option.kind == "order" else option.reason,
        }
        for order in plan.orders
        if len(order.options) > 1
        for option in order.options
    ]
    shown = ("fewer-cards", *["tls-1.3"] * bool(plan.under_newer_protocol), "latency-goal")
    cases = [alternative_text(plan, each) for each in plan.alternatives if each.name not in shown]
    if rows or cases:
        yield Heading("What else would do, at today's rates")
        yield from [_table(plan, rows)] if rows else []
        yield from [Bullets(cases)] if cases else []


def _outcome(failure: Failure) -> str:
    if failure.bottleneck is None:
        return "yes" if failure.survives else "NO"
    kind = "tasks" if failure.bottleneck == "concurrency" else f"{NOUNS[failure.bottleneck]}s"
    how = (
        f"no {kind} left"
        if failure.utilization is None
        else f"{kind} {percent(failure.utilization)}"
    )
    return f"{'yes' if failure.survives else 'NO'}, {how}"


def failures(plan: Plan) -> Iterator[Block]:
    rows: dict[tuple[str, str], dict[str, Any]] = {}
    for each in plan.with_order:
        row = rows.setdefault(
            (each.cpc, each.case), {"Machine": each.cpc, "Failure": CASES[each.case]}
        )
        row[f"Year {each.year}" if each.year else "Today"] = _outcome(each)
        # Only a goal makes a time worth a column.
        if times := [time for time in each.times if time.within_goal is not None]:
            missed = [time.workload for time in times if not time.within_goal]
            row["Latency goal"] = (
                f"missed by {either(missed, 'and')}" if missed else row.get("Latency goal", "met")
            )
    if rows:
        blank = dict.fromkeys(title for row in rows.values() for title in row)
        yield Heading("Does the order survive each failure, and how busy is its busiest part?")
        yield _table(plan, [blank | row for row in rows.values()])
        last = (each for each in plan.with_order if each.remedy and each.year == plan.years)
        said = [
            f"{CASES[each.case]}{f' ({each.cpc})' * (len(plan.orders) > 1)}: {each.remedy}"
            for each in last
        ]
        yield Bullets(
            [f"Surviving means at most {plan.failure_target:.0%} busy at the peak.", *said]
        )


def _counts(hardware: Hardware) -> dict[str, Any]:
    return {_SHORT.get(name) or plural(name): answer.count_of(hardware, name) for name in FIELDS}


def needs(plan: Plan) -> Iterator[Block]:
    rows = []
    for order in plan.orders:
        years = [
            (f"Needs in year {y.year}" if y.year else "Needs today", y.need)
            for y in plan.growth
            if y.cpc == order.cpc
        ]
        listed = [
            ("Has", order.installed),
            *years,
            ("Needs with failures", order.with_failures),
            ("Will have", order.ordered),
        ]
        rows += [
            {
                "Machine": order.cpc,
                "Hardware": name,
                **_counts(each),
                "Model": each.model,
                "MSU used": _trimmed(getattr(each, "msu_used", None)),
            }
            for name, each in listed
            if name != "Has" or any(_counts(each).values())
        ]
    yield from (Heading("What it needs, spares included"), _table(plan, rows))


def workloads(plan: Plan) -> Iterator[Block]:
    if plan.file is None:
        return
    rows = [
        {
            "Workload": each.name,
            "Machine": each.cpc,
            "Rate/s": each.rate or None,
            "Growth": f"{each.growth:.0%}" if each.growth else None,
            **{
                plural(engine): _trimmed(each.cp_busy) if engine == each.engine else None
                for engine in ("cp", "ifl", "ziip")
            },
            "MSU": _trimmed(each.msu),
            **{
                _SHORT[mode]: _trimmed(getattr(each, f"{mode}_load")) or None for mode in CARD_MODES
            },
            "p95 ms": each.latency_p95_ms,
            "Basis": each.basis,
        }
        for each in plan.workloads
    ]
    yield from (
        Heading("What each workload keeps busy at its own peak, the costliest first"),
        _table(plan, rows),
    )


def todays_load(plan: Plan) -> Iterator[Block]:
    for machine in plan.machines:
        own, cp = machine.plan, machine.plan.cp
        loads = {
            cp.engine: (cp.busy, cp),
            **{m: (c.load, c) for m, c in vars(own.cards).items() if c.load},
        }
        yield Heading(
            f"Today's peak{f' on {machine.name}' * (len(plan.orders) > 1)}, with no failure"
        )
        yield Table(
            ["Hardware", "Kept busy", "Range", "Basis"],
            [
                [plural(n), _trimmed(busy), spread(e.low, e.high), e.basis]
                for n, (busy, e) in loads.items()
            ],
        )
        yield Bullets(list(_capacity(own)))


def _capacity(plan: Plan) -> Iterator[str]:
    """Say what the load is made of, what the hardware sustains, and how long a unit takes."""
    cp, latency = plan.cp, plan.latency_ms
    if len(plan.cp_parts) > 1 and cp.busy:
        parts = (
            f"{name.replace('_', ' ')} {percent(busy / cp.busy)}"
            for name, busy in plan.cp_parts.items()
        )
        yield f"By kind of work, the {NOUNS[cp.engine]} time is {either(parts, 'and')}."
    if plan.max_rate is not None and plan.bottleneck:
        most = (
            per_sec(plan.max_rate)
            if cp.us_per_unit
            else f"{number(plan.max_rate / plan.rate)} times this load"
        )
        kind = (
            "tasks"
            if plan.bottleneck == "concurrency"
            else NOUNS[cp.engine if plan.bottleneck == "cp" else plan.bottleneck] + "s"
        )
        yield f"With {all_counted(plan.judged_on)}, the {kind} run out at {most}."
    if latency.p95 is not None:
        yield (
            f"There, a unit takes {number(latency.mean)} ms on average, and 95% take at most "
            f"{number(latency.p95)} ms. That is {counted(plan.tasks_needed, 'task')} at once."
        )


def migration(plan: Plan) -> Iterator[Block]:
    for each in plan.migration:
        old, new = (either(names or ["nothing"], "and") for names in (each.old, each.new))
        yield Heading(f"Migration{f' on {each.cpc}' * (len(plan.orders) > 1)}: from {old} to {new}")
        sides = {"Before": each.before, "After": each.after, "Difference": each.difference}
        yield _table(
            plan,
            [
                {"Need": name, **_counts(need), "MSU used": need.msu_used}
                for name, need in sides.items()
            ],
        )


def limits(plan: Plan) -> Iterator[Block]:
    rows = [
        {
            "Machine": each.cpc,
            "Limit on": "LPARs" if each.name == "lpars" else each.name,
            "Needed": "too many" if each.needed is None else each.needed,
            "Most": "unknown"
            if each.limit is None
            else f"{each.limit}{', assumed' * each.assumed}",
        }
        for each in plan.limits
    ]
    yield from (Heading("The machine's limits"), _table(plan, rows))


def assumptions(plan: Plan) -> Iterator[Block]:
    said = [*plan.guesses, *plan.caveats]
    yield Heading("Also assumed")
    yield Bullets([text for text in plan.assumptions if text not in said])
