"""The page for whoever signs the order: the plan's document, opened by its figures and charts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from zcap._reports import answer, plan_details
from zcap._reports.charts import sets
from zcap._reports.charts.files import Chart
from zcap._reports.document import Bullets, Heading, Paragraph, amount, percent, spread
from zcap._reports.page.blocks import Decision, Page, PageBlock, Picture, Pictures, Tile, Tiles
from zcap._reports.plan import citations, explanation, plan_document, title
from zcap._results.curves import runs_zos
from zcap._results.plan import Plan
from zcap._results.records import Bill
from zcap._words import NOUNS, counted

_HALF_WIDTH_IN = 4.7, 3.0
_WITHOUT_DETAILS = (
    plan_details.schedule,
    plan_details.options,
    plan_details.failures,
    plan_details.workloads,
    plan_details.assumptions,
)
_TERMS = (
    "A card is one adapter, set to work as an accelerator, a coprocessor or an EP11 card. Adapters "
    "are ordered as Crypto Express features, which hold one or two and fail as a whole.",
    "Measured figures rest on a measurement of the same case. Scaled ones are carried over from "
    "a nearby case, and assumed ones have no measurement. A plan is marked by its weakest figure.",
)
_ZOS_TERMS = (
    "A CP is a general processor. MSU is IBM's measure of CP capacity, which the software bill "
    "follows. RMF is the z/OS monitor; ME and CRT are its timers for the two forms of RSA work."
)
_LINUX_TERMS = "An IFL is a processor for Linux."


def plan_page(plan: Plan, details: bool = False, explain: bool = False) -> Page:
    """Lay out the decision, its key figures and two charts, and then the rest of the answer."""
    _, *document = plan_document(plan, details)
    several = len(plan.orders) > 1
    decisions = [Decision(o.cpc * several, answer.decision(plan, o)) for o in plan.orders]
    unmet = [Paragraph(each.message) for each in plan.warnings if each.code in plan.unmet_codes]
    # One machine has no heading, and its points must not read as more of the guesses above them.
    if not several and plan.guesses:
        document[document.index(Paragraph(decisions[0].text))] = Heading("The order in detail")
    said = [*unmet, *map(Paragraph, [answer.how_sure(plan.basis), *(d.text for d in decisions)])]
    outlook, today = sets.of_outlook(plan), sets.of_today(plan)
    charts = [*outlook, *today]
    later = charts[2:] if details else outlook[2:]
    terms = [_ZOS_TERMS] * any(runs_zos(plan, order.cpc) for order in plan.orders)
    terms += [_LINUX_TERMS] * any(order.ordered.ifls for order in plan.orders)
    blocks: list[PageBlock] = [
        *unmet,
        *decisions,
        Tiles(list(_key_figures(plan))),
        _abreast(charts[:2]),
        *(block for block in document if block not in said),
        *(block for section in _WITHOUT_DETAILS if not details for block in section(plan)),
    ]
    blocks += [Heading("More charts"), _abreast(later)] if later else []
    blocks += [Heading("Terms"), Bullets([*terms, *_TERMS])]
    blocks += explanation(plan) if explain else [Heading("Sources"), Bullets(citations(plan))]
    return Page(title(plan), blocks, not plan.feasible)


def _abreast(charts: Sequence[Chart]) -> Pictures:
    return Pictures([Picture.of(replace(chart, size_in=_HALF_WIDTH_IN)) for chart in charts])


def _key_figures(plan: Plan) -> Iterator[Tile]:
    """Yield by when, at what cost, what that does to the bill or the hardware, and how sure."""
    if all(order.feasible for order in plan.orders):
        yield _first_purchase(plan)
    engine, rated = plan.cp.engine, plan.cp.msu_added is not None
    alike = [o.processors for o in plan.orders if o.processors and o.processors.engine == engine]
    names = ("msu_added", "msu_added_low", "msu_added_high") if rated else ("busy", "low", "high")
    value, low, high = (sum(getattr(cp, name) or 0 for cp in alike) for name in names)
    name = "Added at today's peak" if rated else "Busy at today's peak"
    figure = f"{amount(value)} {'MSU' if rated else f'{NOUNS[engine]}s'}"
    yield Tile(name, figure, f"The range is {spread(low, high)}." * (low < high))
    bills = [order.bill for order in plan.orders if order.bill]
    busiest = [(each, order) for order in plan.orders if order.feasible for each in order.busy]
    later = [order.horizon_bill or order.bill for order in plan.orders if order.bill]
    if later != bills:
        when = answer.month_text(plan, 12 * plan.years)
        today = f"At today's rates it is {amount(_billed_msu(bills))} MSU."
        yield _bill_tile(f"Added to the bill by {when}", later, today)
    elif any(bill.four_hour_start for bill in bills):
        yield _bill_tile("Added to the bill", bills, "It follows the highest four-hour average.")
    elif busiest:
        most, order = max(busiest, key=lambda each: each[0].utilization)
        where = f" of {order.cpc}" * (len(plan.orders) > 1)
        when = f", by {answer.month_text(plan, most.month)}" * bool(most.month)
        which = f"The {counted(most.count, most.resource)}{where}{when}."
        yield Tile("Busiest, with no failure", percent(most.utilization), which)
    yield Tile("How sure", plan.basis.capitalize(), answer.how_sure(plan.basis))


def _billed_msu(bills: Sequence[Bill]) -> float:
    return round(sum(bill.four_hour_msu_added for bill in bills), 6) + 0


def _bill_tile(name: str, bills: Sequence[Bill], note: str) -> Tile:
    prices = [bill.monthly_cost_added for bill in bills if bill.monthly_cost_added is not None]
    notes = [f"That is {amount(sum(prices))} a month at your price."] * (len(prices) == len(bills))
    notes += ["It is less if the peak is short."] * (not any(b.four_hour_start for b in bills))
    return Tile(name, f"{amount(_billed_msu(bills))} MSU", " ".join([*notes, note]))


def _first_purchase(plan: Plan) -> Tile:
    buying = [order for order in plan.orders if order.schedule]
    if not buying:
        return Tile("To buy", "Nothing", f"For {counted(plan.years, 'year')}." * bool(plan.years))
    first = min(buying, key=lambda order: order.schedule[0].month)
    when, what = next(answer.steps(plan, first))
    count = sum(len(order.schedule) for order in buying)
    name = "The order is due" if count == 1 else f"The first of {count} purchases"
    where = f", for {first.cpc}" * (len(plan.orders) > 1)
    return Tile(name, when.capitalize(), f"{what[0].upper()}{what[1:]}{where}.")
