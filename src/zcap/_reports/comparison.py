"""A comparison as a document: which case costs least, and then each case beside the first."""

from collections.abc import Iterator
from string import ascii_uppercase
from typing import Any

from zcap._errors import either, some
from zcap._models.estimate import BASES
from zcap._operations import CARD_MODES
from zcap._reports import answer
from zcap._reports.document import Block, Bullets, Heading, Paragraph, Table, amount, number
from zcap._reports.plan import plan_document
from zcap._results.comparison import Case, Comparison
from zcap._results.records import MachineOrder
from zcap._words import counted

_MOST_NAMED = 6
_AFTER_GROWTH = "After growth is the billed MSU at the horizon; the other figures are for today."
_MEASURES = (
    "{} a month {}",
    "{} MSU {} on the bill",
    "{} MSU {} of new capacity",
    "processor",
    "adapter",
)


def comparison_document(comparison: Comparison, detailed: bool = False) -> list[Block]:
    cases = dict(zip(ascii_uppercase, comparison.cases, strict=False))
    plans = [case.plan for case in comparison.cases if case.plan]
    warnings = dict.fromkeys(
        (each.message, letter)
        for letter, case in cases.items()
        if case.plan
        for each in case.plan.warnings
    )
    shared = [
        f"Warning{'' if len(of) == len(plans) else ' for ' + either(of, 'and')}: {text}"
        for text in dict.fromkeys(text for text, _ in warnings)
        if (of := [letter for other, letter in warnings if other == text])
    ]
    basis = max((plan.basis for plan in plans), key=BASES.index)
    blocks: list[Block] = [
        Heading(verdict(comparison)),
        summary_table(comparison),
        Bullets(
            [
                *(
                    f"{letter}: {text}"
                    for letter, case in cases.items()
                    if (text := _about(case, comparison))
                ),
                *[_AFTER_GROWTH]
                * any(order.horizon_bill for plan in plans for order in plan.orders),
                *shared,
                *plans[0].guesses[:3],
            ]
        ),
        Paragraph(answer.how_sure(basis)),
    ]
    for letter, case in cases.items() if detailed else ():
        blocks += [Heading(f"Case {letter}: {label(case)}"), Bullets(list(_trail(case)))]
        blocks += plan_document(case.plan, detailed=True) if case.plan else []
    return blocks


def label(case: Case) -> str:
    changes = (
        f"{name}={_value(value)}" for name, value in case.changes.items() if value is not None
    )
    return ", ".join(changes) or "as it is"


def _value(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return (
        f"{value:.12g}"
        if isinstance(value, float)
        else "+".join(value)
        if isinstance(value, list)
        else str(value)
    )


def verdict(comparison: Comparison) -> str:
    """Say which case costs least, and by how much."""
    ranked = [
        (costs, ascii_uppercase[index], comparison.cases[index])
        for costs, index in comparison.ranked()
    ]
    if len(ranked) < 2:
        return f"Only case {ranked[0][1]} can be met." if ranked else "No case can be met."
    (least, letter, best), (costs, other, second) = ranked[:2]
    if least == costs:
        return f"Cases {letter} and {other} cost the same{', and least' * (len(ranked) > 2)}."

    def billed(case: Case, name: str) -> float:
        return sum((each.bill_difference or {}).get(name) or 0 for each in case.machines)

    money, msu = (
        billed(second, n) - billed(best, n) for n in ("monthly_cost_added", "four_hour_msu")
    )
    amounts = (money, msu, *(more - less for more, less in zip(costs[2:], least[2:], strict=True)))
    parts = [
        _more(what, by)
        for what, by, own, others in zip(_MEASURES, amounts, least, costs, strict=True)
        if own != others
    ]
    # zcap has no prices for hardware, so it cannot weigh a lower bill against more of that.
    mixed = any(own > others for own, others in zip(least, costs, strict=True))
    how = "has the lowest z/OS bill" if mixed and least[:2] != costs[:2] else "costs least"
    return f"Case {letter} ({label(best)}) {how}. The next, {other}, takes {either(parts, 'and')}."


def _more(what: str, by: float) -> str:
    if "{}" not in what:
        return counted(abs(by), f"{'more' if by > 0 else 'fewer'} {what}")
    return what.format(amount(abs(by)), "more" if by > 0 else "less")


def to_buy(order: MachineOrder) -> str:
    parts = [order.model] if order.model and order.model != order.installed.model else []
    for engine in ("cp", "ifl", "ziip")[bool(order.model) :]:
        if answer.count_of(order.ordered, engine) is None:
            return "no machine holds it"
        if (count := answer.count_of(order.add, engine)) is None:
            parts += [f"{counted(answer.count_of(order.ordered, engine) or 0, engine)} in all"]
        parts += [counted(count, engine)] if count else []
    parts += [
        counted(count, mode) for mode in CARD_MODES if (count := answer.count_of(order.add, mode))
    ]
    parts += [f"{counted(len(order.switches), 'card')} switched"] * bool(order.switches)
    return (", ".join(parts) or "nothing") + ", past its limits" * (not order.feasible)


def summary_table(comparison: Comparison) -> Table:
    """Return a row for each case and machine."""
    rows: list[dict[str, Any]] = []
    for letter, case in zip(ascii_uppercase, comparison.cases, strict=False):
        start: dict[str, Any] = {"Case": letter, "Change": label(case)}
        if case.plan is None:
            rows.append(start | {"To buy": "not sized"})
        for order in case.plan.orders if case.plan else ():
            assert case.plan is not None
            cp, bill = order.processors, order.bill
            later = order.horizon_bill
            over_time = bill and any(
                o.bill and o.bill.four_hour_start
                for c in comparison.cases
                if c.plan
                for o in c.plan.orders
            )
            rows.append(
                start
                | {
                    "Machine": order.cpc if len(case.plan.orders) > 1 else None,
                    "To buy": to_buy(order),
                    "MSU added": cp and cp.msu_added,
                    "Billed MSU": bill.four_hour_msu if bill and over_time else None,
                    "Added a month": bill and bill.monthly_cost_added,
                    "After growth": later and later.four_hour_msu,
                    "Basis": order.basis,
                }
            )
            start = dict.fromkeys(start, "")
    order_of = (
        "Case",
        "Change",
        "Machine",
        "To buy",
        "MSU added",
        "Billed MSU",
        "Added a month",
        "After growth",
        "Basis",
    )
    titles = [title for title in order_of if any(row.get(title) is not None for row in rows)]
    return Table(titles, [[row.get(title) for title in titles] for row in rows])


def _names(names: list[str]) -> str:
    return some(names, _MOST_NAMED, "others")


def _about(case: Case, comparison: Comparison) -> str:
    """Say how a case differs from the first, and what its change did and did not reach."""
    if case.plan is None or case is comparison.cases[0]:
        return case.refused or ""
    said = []
    rated = [each.difference for each in case.machines if each.difference["msu_used"] is not None]
    ends = [sum(each[f"msu_used{end}"] for each in rated) for end in ("", "_low", "_high")]
    if any(ends):
        said.append(f"Against A, it {answer.msu_change(*ends)} at the peak.")
    bills = [each.bill_difference for each in case.machines if each.bill_difference]
    billed, hours = (sum(b[n] for b in bills) for n in ("four_hour_msu", "msu_hours_added_per_day"))
    if (billed or hours) and any(o.bill and o.bill.four_hour_start for o in case.plan.orders):
        said.append(
            f"The billed four-hour average changes by {_signed(billed)} MSU, and a day by "
            f"{_signed(hours)} MSU-hours."
        )
    if along := [f"{name}={_value(v)}" for name, v in case.implied.items() if v is not None]:
        said.append(f"It brings along {', '.join(along)}.")
    if changed := [each.workload for each in case.touched if each.workload]:
        said.append(f"It changes {_names(changed)}.")
    elif case.untouched and not case.touched:
        said.append("Nothing takes this change.")
    for reason in dict.fromkeys(each.reason for each in case.untouched if each.refused):
        names = [
            each.workload or each.cpc
            for each in case.untouched
            if each.refused and each.reason == reason
        ]
        said.append(f"NOT APPLIED to {_names(names)}: {reason}")
    return " ".join([*said, *case.assumptions])


def _signed(value: float) -> str:
    return f"{'+' * (value > 0)}{number(value)}"


def _trail(case: Case) -> Iterator[str]:
    for touched in case.touched:
        changes = (
            f"{name} from {_value(old)} to {_value(touched.after[name])}"
            for name, old in touched.before.items()
        )
        yield f"{touched.workload or touched.cpc} changes {either(changes, 'and')}."
    for each in case.untouched:
        yield f"{each.workload or each.cpc} is left alone: {each.reason}"
