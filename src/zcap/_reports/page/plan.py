"""The page for whoever signs the order, for one workload or a site."""

from collections.abc import Iterator

from zcap._errors import either, flag
from zcap._planning.result import Answer, Plan, routings_of
from zcap._planning.site.result import SitePlan
from zcap._reports.charts import sets
from zcap._reports.document import Block, Bullets, Heading, amount, number, spread
from zcap._reports.failures import HEADING
from zcap._reports.options import value_text
from zcap._reports.order import feature_kinds, keeping_today, modes_text
from zcap._reports.page.blocks import Page, PageBlock, Picture, Settings, Tile, Tiles, take_section
from zcap._reports.page.failures import failure_sections
from zcap._reports.plan import explanation, plan_document, title
from zcap._reports.plan_tables import cards_shown
from zcap._reports.site import site_document, site_title
from zcap._words import NOUNS

_TERMS = (
    "Kept busy is how many processors or cards the peak keeps fully occupied. Required keeps them "
    "within the target, with any MSU already in use, and Total adds spares.",
    "A card is one adapter, set to work as an accelerator, a coprocessor or an EP11 card. Adapters "
    "are ordered as Crypto Express features, which hold one or two and fail as a whole.",
    "Measured figures rest on a measurement of the same case. Scaled ones are carried over from "
    "a nearby case, and assumed ones have no measurement. A plan is marked by its weakest figure.",
    "A CP is a general processor, an IFL a Linux one, and MSU is IBM's measure of CP capacity. "
    "RMF is the z/OS monitor; ME and CRT are its timers for the two forms of RSA work.",
)


def plan_page(plan: Plan | SitePlan, explain: bool = False) -> Page:
    """Lay out the order and what could go wrong with it first, and the evidence after."""
    _, *document = site_document(plan) if isinstance(plan, SitePlan) else plan_document(plan)
    warnings, document = take_section(document, "Warnings")
    assumed, document = take_section(document, "Assumed")
    failures, document = take_section(document, HEADING)
    advice, failures = ([], failures) if isinstance(plan, SitePlan) else failure_sections(plan)
    ends = (at for at, block in enumerate(document) if isinstance(block, Heading))
    end = next(ends, len(document))
    charts = [*sets.of_growth(plan), *sets.of_plan(plan)]
    of_site = [f"The site: {plan.file}."] if isinstance(plan, SitePlan) else []
    blocks: list[PageBlock] = [
        Heading("Recommendation" if plan.feasible else "What it would take"),
        document[0],
        *advice,
        *([] if isinstance(plan, SitePlan) else [Tiles(list(_tiles(plan)))]),
        *document[1:end],
        *warnings,
        *failures,
        *document[end:],
        Heading("Charts"),
        *map(Picture.of, charts),
        *assumed,
        *([] if isinstance(plan, SitePlan) else _settings(plan)),
        Heading("Terms"),
        Bullets(_TERMS),
        Heading("Sources"),
        Bullets([*of_site, *_sources(plan)]),
        *(_working(plan) if explain else []),
    ]
    return Page(
        site_title(plan) if isinstance(plan, SitePlan) else title(plan), blocks, not plan.feasible
    )


def _tiles(plan: Plan) -> Iterator[Tile]:
    cp = plan.cp

    def tile(count: int, kind: str, notes: list[str | None]) -> Tile:
        return Tile(
            number(count), NOUNS.get(kind, kind) + "s" * (count != 1), list(filter(None, notes))
        )

    if cp.msu_added and cp.msu_added_low is not None and cp.msu_added_high is not None:
        today = [f"To today's {number(cp.msu_before)} MSU"] * bool(cp.msu_before)
        ends = f"Range {spread(cp.msu_added_low, cp.msu_added_high)}"
        yield Tile(amount(cp.msu_added), "MSU added", [ends, *today])
    pool = routings_of(plan).chosen.sizing.cp
    if keeps := keeping_today(pool):
        notes: list[str | None] = [f"Model {keeps.model}", "No busier than today"]
        yield tile(keeps.required or 0, cp.engine, [*notes, f"{cp.given} given"])
    elif cp.required is None:
        yield Tile(
            "Too many", f"{NOUNS[cp.engine]}s", ["No model at this capacity level is big enough"]
        )
    elif cp.given and cp.given >= cp.required:
        kept = pool.ratings.models[cp.given - 1]
        yield tile(cp.given, cp.engine, [kept and f"Model {kept}", "None to add"])
    else:
        model = f"Model {cp.model}" if cp.model else f"On a {plan.inputs['machine']}"
        given = None if cp.given is None else f"{cp.given} given"
        before = f"{cp.required_before} for today's load alone" if cp.required_before else None
        target = f"Within {100 * float(pool.target):g}% busy"
        yield tile(cp.required, cp.engine, [model, target if before else None, before, given])
    for mode, cards in cards_shown(plan).items():
        notes = [
            f"{cards.required:,} required + {cards.spare} spare",
            None if cards.given is None else f"{cards.given} given",
            None if cards.add is None else f"{cards.installed} installed, {cards.add} to add",
        ]
        yield tile(cards.total, mode, notes)
    if plan.features:
        kinds = [f"{n:,} in {modes_text(each)} mode" for n, each in feature_kinds(plan.features)]
        yield tile(len(plan.features), "feature", [plan.features[0].name, *kinds])


def _settings(plan: Plan) -> list[PageBlock]:
    given = {name: value for name, value in plan.inputs.items() if value is not None}
    listed = [(flag(name), value_text(name, value)) for name, value in given.items()]
    return [Heading("Every option, defaults included"), Settings(listed)]


def _sources(plan: Answer) -> Iterator[str]:
    places: dict[str, list[str]] = {}
    for source in plan.sources:
        places.setdefault(source["citation"], []).append(source["section"])
    for citation, sections in places.items():
        named = [section for section in dict.fromkeys(sections) if section]
        for word, start in (("section", ""), ("page", "page ")):
            numbers = [section.removeprefix(start) for section in named]
            if named and all(each[0].isdigit() for each in numbers):
                numbers.sort(key=lambda each: [part.zfill(3) for part in each.split(".")])
                named = [f"{word}{'s' * (len(named) > 1)} {either(numbers, 'and')}"]
        yield f"{citation}: {'; '.join(named)}." if named else f"{citation}."


def _working(plan: Plan | SitePlan) -> Iterator[Block]:
    plans = {m.name: m.plan for m in plan.machines} if isinstance(plan, SitePlan) else {"": plan}
    for name, each in plans.items():
        _, (_, *sums) = take_section(explanation(each), "Sources")
        yield from [Heading(f"Working: {name}" if len(plans) > 1 else "Working"), *sums]
