"""What a plan assumes and warns of, in words. In a site, each names what it is about."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from zcap._catalog.machines import identify
from zcap._errors import Message, Remark, either, some, with_keys
from zcap._findings import Finding
from zcap._inputs.site import Cpc, Site
from zcap._messages import worded
from zcap._operations import CARD_MODES
from zcap._results.sized import Sized
from zcap._sizing.hardware import given_hardware
from zcap._words import NOUNS


def _about(site: Site, subjects: Sequence[str | None], text: str) -> str:
    """Start a sentence with its subjects. One workload's plan needs none, and names flags."""
    if site.path is None:
        return text
    names = list(filter(None, subjects))
    return f"{some(names, rest='others')}: {with_keys(text)}" if names else str(with_keys(text))


def _gathered(site: Site, said: Iterable[tuple[str | None, str]]) -> list[str]:
    """Say each thing once, for all that it is about."""
    subjects: dict[str, list[str | None]] = {}
    for subject, text in said:
        subjects.setdefault(text, []).append(subject)
    return [_about(site, names, text) for text, names in subjects.items()]


def _machine(sized: Sized) -> str | None:
    return sized.cpc.name if len(sized.site.cpcs) > 1 else None


def warnings(site: Site, machines: Sequence[Sized], of_file: Sequence[Finding]) -> list[Remark]:
    found = [
        (each.subject or _machine(sized), worded(each))
        for sized in machines
        for each in sized.findings
    ]
    found += [(each.subject, worded(each)) for each in of_file]
    for sized in machines:
        for job, costing in sized.today.costings.items():
            found += [(job.name, worded(each)) for each in costing.derivation.findings if each.when]
    subjects: dict[Remark, list[str | None]] = {}
    for subject, remark in found:
        subjects.setdefault(remark, []).append(subject)
    return [
        Remark(remark.code, _about(site, names, remark.message))
        for remark, names in subjects.items()
    ]


def guesses(site: Site, machines: Sequence[Sized]) -> list[str]:
    """Return why inputs are only guesses, those of the machines first."""
    said = [(_machine(sized), why) for sized in machines for why in sized.cpc.guesses]
    for sized in machines:
        modes = sized.cpc.baseline.modes if sized.cpc.baseline else {}
        if unknown := [f"{NOUNS[mode]}s" for mode, found in modes.items() if found.load is None]:
            why = (
                f"Today's load on the {either(unknown, 'and')} is unknown, so they are taken to "
                "have no room; a $baseline that holds their load would settle that."
            )
            said.append((_machine(sized), Message(why)))
    jobs = (job for sized in machines for job in sized.cpc.jobs)
    return _gathered(
        site, [*said, *((job.name, why) for job in jobs for why in job.assumed.values())]
    )


def caveats(site: Site, machines: Sequence[Sized]) -> list[str]:
    """Return the few other assumptions that could change the order."""
    said = [(_machine(sized), text) for sized in machines for text in _of_machine(sized)]
    if site.path is None:
        (cpc,) = site.cpcs
        said.insert(0, (None, cpc.request(cpc.jobs[0]).workload.caveat()))
    for job, costing in (each for sized in machines for each in sized.today.costings.items()):
        grave = (each for each in costing.derivation.assumptions if each.code != "assumed")
        for each in (each for each in grave if each.when):
            # Without the right library, Linux does not use the cards at all.
            said.insert(0 if each.code == "linux_library" else len(said), (job.name, each.text()))
    return _gathered(site, said)


def _of_machine(sized: Sized) -> Iterator[str]:
    cpc, options = sized.cpc, sized.cpc.options
    engine, name = cpc.main_engine, cpc.given.get("machine", options.machine)
    if (limit := float(sized.usual.limits["cp"])) != options.processor_target:
        upgraded = sized.order.hardware.model != sized.order.installed.model
        advice = (
            f"to keep that limit on the new model, give $cp_target {math.ceil(100 * limit)}%"
            if upgraded
            else "give $cp_target to set another limit"
        )
        past = f"The CPs already run past {options.processor_target:.0%}"
        yield Message(f"{past}, so they may stay {limit:.0%} busy; {advice}.")
    before = None if cpc.buys_changes else cpc.before
    if before and _hardware_of(before)[-1] and _hardware_of(before) != _hardware_of(cpc):
        yield (
            "The hardware that the options name is taken to be installed already; `zcap compare` "
            "treats it as a purchase."
        )
    if identify(name).also_hardware_model:
        meant = "capacity model" if engine == "cp" else "hardware model"
        yield f"{name} names both a capacity model and a hardware model; it is read as the {meant}."
    if (
        engine == "cp"
        and options.cps
        and not options.current_msu
        and cpc.jobs
        and options.facts.rated
    ):
        yield Message("Nothing else is taken to run on the CPs; give $current_msu if it does.")
    elif engine == "ifl" and options.cps and not options.current_ifls and cpc.jobs:
        yield Message("Nothing else is taken to run on the IFLs; give $current_ifls if it does.")
    if engine != "cp" and options.capacity != options.facts.full_speed and "capacity" in cpc.given:
        yield Message(f"{NOUNS[engine]}s run at full speed, so $capacity has no effect.")
    for mode in CARD_MODES if sized.order.features else ():
        needed = np.ravel(sized.order.needed.count(mode))
        if needed.any() and not needed[-1]:
            month = int(np.flatnonzero(needed)[-1]) + 1
            yield (
                f"The {NOUNS[mode]}s are idle from {sized.site.date(month)}; if they can change "
                "mode as the work moves, buy that many fewer adapters."
            )
    if any(switch.card is None for switch in sized.order.switches):
        yield "The cards to switch are taken to have no other work; check that before you do."


def _hardware_of(cpc: Cpc) -> tuple[object, ...]:
    given = given_hardware(cpc)
    return given.machine, given.level, given.counts


def assumptions(site: Site, machines: Sequence[Sized]) -> list[str]:
    """Return all the other assumptions."""
    said: list[tuple[str | None, str]] = []
    for sized in machines:
        cpc, options = sized.cpc, sized.cpc.options
        for job, costing in sized.today.costings.items():
            others = (each for each in costing.derivation.assumptions if each.code == "assumed")
            said += [(job.name, each.text()) for each in others if each.when]
        said += [(_machine(sized), note) for note in (cpc.baseline.notes if cpc.baseline else ())]
        workloads = [cpc.request(job).workload for job in cpc.jobs]
        application = "included" if any(each.app_cpu_us for each in workloads) else "left out"
        said.append(
            (None, f"A card is one adapter, and the application's own CPU is {application}.")
        )
        if not options.facts.rated:
            said.append(
                (None, f"A {options.machine} has no ratings here, so its CPs count linearly.")
            )
        if options.smt != 1:
            smt = "SMT speeds up all but CPACF's time for bytes; nothing is published for crypto."
            said.append((None, smt))
        files = {row.source for row in cpc.profile}
        quoted = (
            [s for c in sized.today.costings.values() for s in c.derivation.sources]
            if files
            else []
        )
        for whose, mine in (("your profile", True), ("the catalog", False)):
            rows = (s.row.split(",")[0] for s in quoted if s.row and (s.key in files) == mine)
            if names := ", ".join(dict.fromkeys(rows)):
                said.append((_machine(sized), f"From {whose}: {names}."))
    return [*_gathered(site, said), *_of_site(site)]


def _of_site(site: Site) -> Iterator[str]:
    loaded = [c for c in site.cpcs if c.options.current_msu or c.options.current_ifls or c.baseline]
    if len(site.jobs) > 1:
        yield "Every LPAR of a machine shares its processors and cards."
        if any(not job.keys.hours for job in site.jobs):
            yield "A workload with no hours and no series is at its peak all day."
    if any(job.keys.existing for job in site.jobs):
        yield (
            "An existing workload adds only its change or growth to a figure for today's load. "
            "Where there is no such figure, it counts in full."
        )
    if site.years and any(not cpc.options.current_growth for cpc in loaded):
        yield "Today's load stays flat where no current_growth is given."
    if any(cpc.options.failover_to for cpc in loaded):
        yield "A lost machine's MSU and card load move with its workloads, one for one."
