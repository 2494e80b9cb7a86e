"""The one document of a plan: the answer, and on request its details and its working."""

from collections.abc import Iterator

from zcap._errors import either
from zcap._models.estimate import digits
from zcap._operations import CARD_MODES
from zcap._reports import answer
from zcap._reports.document import Block, Bullets, Heading, Paragraph, number
from zcap._reports.plan_details import alternative_text, details
from zcap._reports.text import terminal_lines
from zcap._results.plan import Plan
from zcap._results.records import AlternativePlan, MachineOrder
from zcap._words import counted

_PLATFORMS = {"zos": "z/OS", "linux": "Linux"}
# The answer fits one screen: lesser remarks give way to the details.
_LINES_OF_A_WORKLOAD, _LINES_OF_A_SITE = 16, 40
_LEADING_GUESSES = 3


def plan_document(plan: Plan, detailed: bool = False, explain: bool = False) -> list[Block]:
    guesses = plan.guesses if detailed else plan.guesses[:_LEADING_GUESSES]
    lead: list[Block] = [Heading(title(plan))]
    if not plan.feasible:
        lead += [Paragraph(each.message) for each in plan.warnings if each.code in plan.unmet_codes]
    if guesses:
        lead += [Paragraph("The order rests on guesses:"), Bullets(guesses)]
    for order in plan.orders:
        lead += order_blocks(plan, order)
    if detailed:
        blocks = [*lead, *_closing(plan, remarks(plan), 0), *details(plan)]
    else:
        blocks = _within_a_screen(plan, lead, [*remarks(plan), *plan.guesses[len(guesses) :]])
    return [*blocks, *explanation(plan)] if explain else blocks


def title(plan: Plan) -> str:
    start = "Order for"
    if not plan.feasible:
        possible = all(order.feasible for order in plan.orders)
        start = f"CANNOT BE MET{' as given' * possible}:"
    if plan.file is not None:
        through = f", over {counted(plan.years, 'year')}" * bool(plan.years)
        return f"{start} {plan.subject}{through} ({plan.basis})"
    where = f"{plan.orders[0].machine} under {_PLATFORMS[plan.inputs['platform']]}"
    return f"{start} {plan.subject} on a {where} ({plan.basis})"


def order_blocks(plan: Plan, order: MachineOrder) -> list[Block]:
    reason = order.options[0].reason
    said = [
        answer.timing(plan, order) if order.feasible else None,
        " ".join(filter(None, [answer.cost(plan, order), answer.cost_at_horizon(plan, order)])),
        answer.how_busy(plan, order) if order.feasible else None,
        (order.schedule or order.cbu not in (None, order.ordered))
        and f"Why: {reason[0].lower()}{reason[1:]}",
        order.other_model
        and not order.model
        and f"A larger machine would do: the {order.other_model}.",
        answer.optional_cards(order),
        order.layout_check,
    ]
    named = [Heading(f"{order.cpc}, a {order.machine}")] * (len(plan.orders) > 1)
    return [
        *named,
        Paragraph(answer.decision(plan, order)),
        Bullets([s for s in said if isinstance(s, str) and s]),
    ]


def remarks(plan: Plan) -> list[str]:
    """Return what else could change the order, the weightiest first."""
    newer = filter(None, [plan.under_newer_protocol])
    others = (
        option for order in plan.orders for option in order.options if option.kind == "no_pss"
    )
    return [
        *(alternative_text(plan, each) for each in (*_cures(plan), *newer)),
        *plan.caveats,
        *(text for order in plan.orders for text in _at_top_of_range(plan, order)),
        *dict.fromkeys(option.reason for option in others if option.features),
    ]


def _cures(plan: Plan) -> list[AlternativePlan]:
    missed = "latency_unreachable" in plan.unmet_codes
    return [each for each in plan.alternatives if each.name == "latency-goal"] if missed else []


def _at_top_of_range(plan: Plan, order: MachineOrder) -> Iterator[str]:
    for own in (each.plan for each in plan.machines if each.name == order.cpc and order.feasible):
        cards = {mode: getattr(own.cards, mode) for mode in CARD_MODES}
        top = {mode: each.required_high + each.spare for mode, each in cards.items()}
        if own.cp.required_high and order.model in (
            None,
            order.with_failures.model,
            order.installed.model,
        ):
            top = {own.cp.engine: own.cp.required_high} | top
        if more := [
            counted(n, name)
            for name, n in top.items()
            if n > (answer.count_of(order.ordered, name) or 0)
        ]:
            whose = order.cpc if len(plan.orders) > 1 else "it"
            needs = either(more, "and") + " today" * bool(plan.years)
            yield f"At the top of the range, {whose} would need {needs}."


def _closing(plan: Plan, said: list[str], left_out: int) -> list[Block]:
    warnings = [each.message for each in plan.warnings if each.code not in plan.unmet_codes]
    apart = [Heading("What could change the order")] * bool(
        plan.file is not None and (said or warnings)
    )
    more = f" Add --details for {counted(left_out, 'more remark')}." * bool(left_out)
    return [
        *apart,
        Bullets([*(f"Warning: {text}" for text in warnings), *said]),
        Paragraph(answer.how_sure(plan.basis) + more),
    ]


def _within_a_screen(plan: Plan, lead: list[Block], said: list[str]) -> list[Block]:
    most = _LINES_OF_A_WORKLOAD if plan.file is None else _LINES_OF_A_SITE
    # The line on TLS 1.3, a goal's cure and Linux's library come first, and never give way.
    stays = plan.under_newer_protocol or any(order.ordered.ifls for order in plan.orders)
    least = int(bool(stays or (_cures(plan))))
    for count in range(min(len(said), most), least - 1, -1):
        blocks = [*lead, *_closing(plan, said[:count], len(said) - count)]
        if len(terminal_lines(blocks)) <= most:
            return blocks
    return [*lead, *_closing(plan, said[:least], 0)]


def explanation(plan: Plan) -> list[Block]:
    """Return each sum with its source row, and the sources in full."""
    blocks: list[Block] = []
    for machine in plan.machines:
        blocks.append(
            Heading(f"Working for {machine.name}" if len(plan.machines) > 1 else "Working")
        )
        for index, step in enumerate(machine.plan.steps, start=1):
            result = f"{digits(step['value'])} {step['unit']}".strip()
            ends = f", {number(step['low'])} to {number(step['high'])}" * (
                step["low"] != step["high"]
            )
            lines = [" = ".join(filter(None, [step["sum"], f"{result} ({step['basis']}{ends})"]))]
            lines += [f"from {step['source']}"] if step["source"] else []
            blocks += [Paragraph(f"{index}. {step['step']}"), Bullets(lines)]
    return [*blocks, Heading("Sources"), Bullets(citations(plan))]


def citations(plan: Plan) -> list[str]:
    cited = dict.fromkeys((source["source"], source["citation"]) for source in plan.sources)
    return [key if key == citation else f"{key}: {citation}" for key, citation in cited]
