"""What the same workload needs in a related case, at today's rates."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from zcap._catalog.machines import DEFAULT_MACHINE, ENGINES, generations
from zcap._errors import InputError
from zcap._inputs.keys import with_changes
from zcap._inputs.machine_options import CARD_COUNT_OPTIONS
from zcap._inputs.site import Job
from zcap._results.figures import Today
from zcap._results.records import AlternativePlan
from zcap._results.sized import Sized, today_of
from zcap._sizing.choice import best_choice
from zcap._sizing.costing import in_storm
from zcap._sizing.counting import at
from zcap._sizing.latency import timings
from zcap._sizing.options import other_cards
from zcap._words import NOUNS
from zcap._workloads.routing import ACCELERATOR, COPROCESSOR
from zcap._workloads.workload import Alternative

_OTHER_CARDS = {"fewer_cards": "Fewer cards", "no_cards": "Fewer cards, with RSA in software"}


def alternatives(sized: Sized) -> Iterator[AlternativePlan]:
    if sized.site.path is not None:
        yield from _with_fewer_cards(sized)
        return
    cpc, (job,), newest = sized.cpc, sized.cpc.jobs, generations()[-1]
    request, options = cpc.request(job), cpc.options
    cases = request.workload.alternatives()
    yield from (_changed(sized, case, {}) for case in cases)
    if (storm := in_storm(request, job.keys.storm_rate)) and storm is not request:
        stormy = replace(sized.usual, load=replace(sized.today.load, storm=True))
        yield _record("reconnect-storm", storm.workload.storm_label, Today(best_choice([stormy])))
    yield from _with_fewer_cards(sized)
    exists = options.cps or options.current_msu or cpc.cards is not None
    usual_machine = (DEFAULT_MACHINE, options.facts.full_speed)
    # The defaults are IBM's benchmark, and not what is bought today.
    for name, label, changes in (
        cases if (options.machine, options.capacity) == usual_machine and not exists else ()
    ):
        case = Alternative(
            f"{newest}-{name}", f"On a {newest} {label[0].lower()}{label[1:]}", changes
        )
        yield _changed(sized, case, {"machine": newest, "capacity": None})
    if not _meets_goals(sized.today):
        yield from _meeting_the_goal(sized)


def _with_fewer_cards(sized: Sized) -> Iterator[AlternativePlan]:
    own = sized.today.choice.least
    for option in other_cards(sized.todays_order):
        choice = option.order.choice
        no_more = all(at(choice.least.count(e)) <= at(own.count(e)) for e in ENGINES)
        if option.kind == "fewer_cards" or (option.kind == "no_cards" and no_more):
            yield _record("fewer-cards", _OTHER_CARDS[option.kind], Today(choice))


def _changed(sized: Sized, case: Alternative, of_machine: Mapping[str, Any]) -> AlternativePlan:
    try:
        return _record(case.name, case.label, _after(sized, case.changes, of_machine))
    except InputError as error:
        return AlternativePlan(case.name, case.label, refused=str(error))


def _after(sized: Sized, changes: Mapping[str, Any], of_machine: Mapping[str, Any]) -> Today:
    cpc = sized.cpc
    job = Job(with_changes(cpc.jobs[0].given, changes))
    cards = (
        dict.fromkeys([*CARD_COUNT_OPTIONS.values(), "features"])
        if changes.get("card_mode")
        else {}
    )
    other = replace(cpc, jobs=[job], given=with_changes(cpc.given, cards, of_machine))
    return today_of(sized.site, other, sized.clock)


def _meets_goals(today: Today) -> bool:
    """Tell whether what is required would meet the latency goals, whatever was given."""
    required = today.choice.least.having(today.choice.need.required)
    usage = replace(today.ordered, hardware=required)
    return all(each.within_goal for each in timings(usage, only_goals=True).values())


def _meeting_the_goal(sized: Sized) -> Iterator[AlternativePlan]:
    """Name the first other kind of hardware that meets a goal which the planned kind cannot."""
    options, newest = sized.cpc.options, generations()[-1]
    full_speed = options.facts.full_speed
    cases: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
        f"on full-speed CPs ({full_speed})": ({}, {"capacity": full_speed}),
        **{f"on {NOUNS[mode]}s": ({"card_mode": mode}, {}) for mode in (ACCELERATOR, COPROCESSOR)},
        f"on a {newest}": ({}, {"machine": newest}),
    }
    for how, (changes, of_machine) in cases.items():
        with contextlib.suppress(InputError):
            other = _after(sized, changes, options.implied(of_machine) | of_machine)
            if _meets_goals(other):
                raised = (each for c in other.costings.values() for each in c.derivation.findings)
                if any(each.code == "disputed_routing" and each.when for each in raised):
                    how += ", if they take RSA-PSS"
                yield _record("latency-goal", f"To meet the latency goal {how}", other)
                return


def _record(name: str, label: str, today: Today) -> AlternativePlan:
    cp = today.cp
    return AlternativePlan(
        name,
        label + ", which misses the latency goal" * (not _meets_goals(today)),
        basis=today.basis,
        cp_busy=cp.busy,
        cp_required=cp.required,
        cards_total=today.choice.least.cards,
        cp_model=cp.model,
        msu_added=cp.msu_added,
    )
