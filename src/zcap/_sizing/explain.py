"""Today's sums in order, from the published rows to the counts. Not for a sweep."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from zcap._catalog.machines import ENGINES
from zcap._models.derivation import Source, Step
from zcap._models.estimate import ASSUMED, US_PER_S, Estimate, total
from zcap._models.scaling import LSPR
from zcap._operations import CARD_MODES
from zcap._sizing.choice import Choice
from zcap._sizing.counting import Array, at
from zcap._sizing.evaluate import Usage, evaluate
from zcap._sizing.judged import as_given
from zcap._sizing.latency import timings
from zcap._words import NOUNS


def steps(choice: Choice) -> list[Step]:
    load = choice.load
    usage = evaluate(load, as_given(choice, routed_as_ordered=True))
    costings = load.costings(usage.routed.routing)
    found = [step for costing in costings for step in costing.derivation.steps.values()]
    for engine in load.engines:
        found += _of_processors(choice, usage, engine)
    for mode in CARD_MODES:
        if np.any(usage.cards(mode).total.value):
            found += _of_cards(choice, usage, mode)
    return [*found, *_of_time(usage)] if len(load.work) == 1 else found


def _in(figure: Array, interval: int) -> float:
    return float(np.ravel(figure)[interval if np.size(figure) > 1 else 0])


def _one(figure: Estimate, interval: int) -> Estimate:
    value, low, high = (_in(end, interval) for end in (figure.value, figure.low, figure.high))
    return Estimate(value, low, high, _in(figure.rank, 0))


def _sum_of_rates(usage: Usage, resource: str, interval: int) -> Estimate:
    """Return rate x time, summed over the demands."""
    terms = []
    for flow, rate in usage.flows:
        if resource in flow.per_unit:
            per_us = flow.pci_per_cp if resource in ENGINES else 1.0
            time_us = _one(flow.per_unit[resource] * (US_PER_S / per_us), 0)
            terms.append(_in(rate, interval) * time_us / US_PER_S)
    return total(terms)


def _of_processors(choice: Choice, usage: Usage, engine: str) -> Iterator[Step]:
    usual, hardware, noun = choice.usual, usage.hardware, NOUNS[engine]
    load, interval = usage.routed.engines[engine], int(np.argmax(usage.utilization(engine)))
    rated = (LSPR,) if hardware.facts.rated else ()
    busy = _sum_of_rates(usage, engine, interval)
    yield Step(f"Busy {noun}s (rate x time)", busy, "")
    pci = busy.result() * float(hardware.pci_per_processor(engine))
    if rated:
        yield Step(f"Demand (busy x PCI for each {noun} of the 4-way)", pci, "PCI", rated)
    needed, limit = at(choice.least.count(engine)), _in(usual.limits[engine], 0)
    required = min(needed, int(hardware.most(engine)))
    for count in sorted({required - 1, required, at(hardware.count(engine))} - {0, -1}):
        there = hardware.having({engine: count})
        rating = float(there.pci(engine))
        share = pci.result() / rating
        if today := _in(load.today, interval):
            share += Estimate.of(today) / (float(there.msu) if engine == "cp" else count)
            whole = _in(evaluate(usual.load, there).utilization(engine), interval)
            if (held := float(share.value) - whole) > 1e-12:
                share -= Estimate.of(held * rating) / rating  # existing and replaced work
        verdict = "within" if count >= needed else "past"
        label = f"Utilization of the {count}-way, {verdict} the {limit:.0%} target"
        yield Step(label, share, "", rated)
    if engine == "cp" and rated and required:
        model = choice.hardware
        msu = pci.result() * _in(model.msu, 0) / _in(model.pci("cp"), 0)
        name = np.ravel(model.model)[0] or "largest model"
        yield Step(f"MSU of this work (demand x MSU / PCI of the {name})", msu, "MSU", rated)


def _of_cards(choice: Choice, usage: Usage, mode: str) -> Iterator[Step]:
    usual, noun, load = choice.usual, NOUNS[mode], usage.cards(mode)
    interval, baseline = int(np.argmax(load.total.value)), usual.load.cpc.baseline
    figure, sources = _sum_of_rates(usage, mode, interval), tuple[Source, ...]()
    if baseline and (other := _in(load.other, interval)):
        sources = (Source(baseline.source, f"peak at {baseline.modes[mode].peak}"),)
        written = figure + other if other > 0 else figure - -other
        figure = replace(_one(load.total, interval), terms=written.terms)
    label = f"Load on {noun}s (rate x share{', plus today' * bool(sources)})"
    yield Step(label, figure, "cards", sources)
    label = f"By throughput (load / target), rounded up to {at(choice.need.for_load[mode])}"
    yield Step(label, figure.result() / usual.limits[mode], "cards")
    if at(usage.hardware.count(mode)) and choice.load.cpc.main_engine != "ifl":
        for timer, pct in usage.timers(mode)[0].items():
            label = f"RMF estimate, {timer} (1 - (1 - a/N)^N, for a = rate x card time and N tasks)"
            yield Step(label, Estimate.of(float(np.max(pct))).at_best(ASSUMED), "%")


def _of_time(usage: Usage) -> Iterator[Step]:
    (flow, rate), timing = usage.flows[0], next(iter(timings(usage).values()))
    demand, mean_us = flow.demand, _in(timing.mean_us, 0)
    cards_us = sum(
        time_us for mode in demand.share_us for _, time_us in demand.timers(mode).values()
    )
    other_us = sum(kind.share * kind.other_us for kind in demand.kinds)
    time_us = total(
        [demand.cp_us.result(), *(Estimate.of(us) for us in (cards_us, other_us) if us)]
    )
    yield Step(f"Time for each {demand.unit} with no queue (CP + cards + other)", time_us, "us")
    if demand.concurrency < np.inf:
        most = Estimate.of(demand.concurrency) / time_us.result() * US_PER_S
        yield Step("Rate that the tasks allow (tasks / time)", most, "/s")
    if not np.isnan(mean_us):
        waiting = (time_us.result() + (mean_us - demand.unloaded_us)).at_best(ASSUMED)
        yield Step("Mean time (plus the wait in queues, with random arrivals)", waiting, "us")
        in_flight = float(np.max(rate)) * waiting.result() / US_PER_S
        yield Step("In flight (rate x mean time)", in_flight, "")
