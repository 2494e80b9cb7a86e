"""The reasons that a plan gives for its order, its options and its failures, in words."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from zcap._catalog.machines import ENGINES
from zcap._errors import either
from zcap._inputs.site import Cpc
from zcap._operations import CARD_MODES
from zcap._results.records import CardPlans
from zcap._sizing.evaluate import evaluate
from zcap._sizing.hardware import Hardware
from zcap._sizing.options import Option
from zcap._sizing.order import Order, surviving_cards
from zcap._sizing.scenarios import NO_FAILURE
from zcap._sizing.schedule import Cause, final_causes
from zcap._words import NOUNS, all_counted, counted

_IN_CASE = {
    "adapter": "If an adapter fails",
    "feature": "If a feature fails",
    "storm": "In a reconnect storm",
    "machine": "If {} is lost",
    "machine-and-storm": "If {} is lost and its clients all reconnect",
}
_BY_RULE = {
    "goal": "The latency goal needs {}.",
    "rmf": "To keep RMF under 100%, the load needs {}.",
}


def of_causes(order: Order, hardware: Hardware, causes: Iterable[Cause]) -> str:
    """Say what decided some counts of the hardware."""
    usual, other = dict[str, list[str]](), dict[str, list[str]]()
    spares, extras = dict[str, int](), []
    for cause in causes:
        name, scenario, rule = cause.resource, cause.scenario, cause.rule
        advised = rule == "rmf" and order.cpc.options.card_rule != "rmf"
        what = counted(cause.needed - cause.spare - advised, name)
        if name in ENGINES and hardware.count(name) > hardware.most(name):
            what = f"more {NOUNS[name]}s than any model has"
        elif name == "cp" and hardware.level != order.installed.level:
            what = f"model {hardware.model}"
        if scenario is None:
            other.setdefault("This case names {}.", []).append(what)
        elif scenario.case != NO_FAILURE:
            lost = scenario.where.name.replace("{", "{{").replace("}", "}}")
            start = _IN_CASE[scenario.case].format(lost)
            other.setdefault(f"{start}, the load needs {{}}.", []).append(what)
        else:
            within = f"The load needs {{}} to stay within {np.max(scenario.limits[name]):.0%} busy."
            usual.setdefault(within if advised else _BY_RULE.get(rule, within), []).append(what)
        extras += ["one accelerator, as IBM advises where RMF would show 100%,"] * advised
        spares |= {name: cause.spare} if cause.spare else {}
    if spares:
        count, name = max(spares.values()), next(iter(spares))
        each = counted(count, f"spare {NOUNS[name]}")
        extras.append(each if len(spares) == 1 else f"{counted(count, 'spare')} for each card mode")
    first, last = (
        [text.format(either(parts, "and")) for text, parts in some.items()]
        for some in (usual, other)
    )
    added = [f"The order adds {' and '.join(extras).removesuffix(',')}."] * bool(extras)
    return " ".join([*first, *added, *last])


def _of_order(order: Order) -> str:
    """Say what decided the order, and how busy today's model would be without it."""
    usual, installed, final = order.choice.usual, order.installed, order.hardware
    limit = float(usual.limits[order.cpc.main_engine])
    said = of_causes(order, final, final_causes(order))
    if installed.model and installed.model != final.model:
        kept = evaluate(usual.load, replace(installed, modes=final.modes))
        if (busy := np.max(kept.utilization("cp"))) > limit:
            said = f"The {installed.model} would be {busy:,.0%} busy. {said}"
    said = " ".join(filter(None, [said, _of_backup(order)]))
    return said or f"What is installed carries the load within {limit:.0%} busy."


def _of_backup(order: Order) -> str | None:
    """Say what Capacity Backup is for, and how much of it is needed from the start."""
    if not (order.takeovers and _other_processors(order.largest, order.hardware)):
        return None
    lost = either(dict.fromkeys(scenario.where.name for scenario in order.takeovers.needs))
    less = _other_processors(order.backup_at_first, order.largest)
    today = f"; until the load grows, {either(less, 'and')} would do" if less else ""
    return f"Capacity Backup is for the loss of {lost}{today}."


def of_option(option: Option, order: Order, msu_more: float | None) -> str:
    """Say what sets an option apart from the order."""
    if option.kind == "order":
        return _of_order(order)
    hardware, engine = option.hardware, order.cpc.main_engine
    own = all_counted({name: hardware.count(name) for name in (engine, *CARD_MODES)})
    cards, cps = all_counted(hardware.cards), counted(hardware.count("cp"), "cp")
    target = order.cpc.options.processor_target
    if option.kind == "no_cards":
        cost = f"{msu_more:,.{1 if msu_more < 10 else 0}f} MSU more" if msu_more else ""
        needs = _other_processors(hardware, order.hardware)
        if (backup := option.order.with_cbu) and order.with_cbu:
            needs += [f"{each} in a takeover" for each in _other_processors(backup, order.with_cbu)]
        price = either([*filter(None, [cost]), *needs] or [f"no more {NOUNS[engine]}s"], "and")
        return f"With no new cards, RSA runs in software and takes {price}."
    return {
        "same_level": f"This is the least at today's CP speed, with {cps}.",
        "other_level": f"This is the least at its CP speed, with {cps}.",
        "for_target": f"This brings the CPs within {target:.0%} busy, with {cps}.",
        "fewer_cards": f"Other card modes take fewer adapters: {cards} in all.",
        "no_pss": f"If accelerators do not take RSA-PSS, on which IBM's documents disagree, "
        f"the load needs {own}.",
    }[option.kind]


def _other_processors(one: Hardware, other: Hardware) -> list[str]:
    """Name the processors of `one` that differ."""
    model = [f"model {one.model}"] if one.model and one.model != other.model else []
    rest = ENGINES[bool(one.model) :]
    return model + [counted(one.count(e), e) for e in rest if one.count(e) != other.count(e)]


def of_layout(order: Order) -> str | None:
    """Say what to check, where the order counts on a mode's adapters being on separate features."""
    installed, final = order.installed, order.hardware
    surviving, known = surviving_cards(order.choice), order.cpc.options.features is not None
    tight = [
        mode
        for mode in CARD_MODES
        if 0 < surviving[mode] > final.count(mode) - 2 and mode not in final.per_feature
        if (mode in installed.per_feature if known else installed.count(mode) > 1)
    ]
    if not tight or final.facts.adapters_per_feature == 1:
        return None
    two = either([f"two {NOUNS[mode]}s" for mode in tight])
    if known:
        return f"Swap modes between adapters so that no feature holds {two}; that costs nothing."
    return (
        f"Check that no feature holds {two}; if one does, swap modes with another feature's "
        f"adapter, or add {all_counted(dict.fromkeys(tight, 1))}."
    )


def of_card_count(cards: CardPlans, cpc: Cpc) -> str | None:
    """Say which of the two strict counts decided. RMF's sum can pass 100 on accelerators only."""
    mode, own = next(((m, c) for m, c in vars(cards).items() if c.load), (None, None))
    if mode is None or own is None:
        return None
    rule = cpc.options.card_rule
    counts = f"the load needs {counted(own.by_throughput, mode)}"
    counts += f", and RMF under 100% needs {own.by_rmf}" * (cpc.has_rmf or rule == "rmf")
    if own.required == own.by_throughput and rule != "rmf":
        return f"Throughput decided: {counts}."
    if rule == "rmf" and own.required == own.by_rmf:
        return f"RMF's reading decided: {counts}."
    if rule != "rmf" and own.required == own.by_throughput + (own.by_rmf > own.by_throughput):
        return f"RMF's reading decided: {counts}, so one is added, as IBM advises."
    return f"The latency goal decided: {counts}."


def remedy(have: Hardware, needs: Hardware, elsewhere: str | None) -> str:
    """Say what to add to survive a failure."""
    for engine in ENGINES:
        if needs.count(engine) > have.most(engine):
            return f"No model at this capacity level has enough {NOUNS[engine]}s."
    more = {name: max(count - have.count(name), 0) for name, count in needs.counts.items()}
    return f"Add {all_counted(more)}{f' to {elsewhere}' if elsewhere else ''}."
