"""One machine's entry in `orders`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from zcap._catalog.machines import ENGINES
from zcap._models.estimate import ASSUMED, BASES
from zcap._operations import CARD_MODES
from zcap._results import reasons, records
from zcap._results.figures import number, rmf_of
from zcap._results.over_time import bill_of
from zcap._results.sized import Sized, feature_records, hardware_record
from zcap._sizing.counting import SLACK, peak
from zcap._sizing.evaluate import evaluate
from zcap._sizing.options import options
from zcap._sizing.order import choose
from zcap._sizing.scenarios import failures, usual
from zcap._sizing.schedule import schedule


def order_record(sized: Sized) -> records.MachineOrder:
    order, cpc, site = sized.order, sized.cpc, sized.site
    final, installed, everyday = order.hardware, order.installed, order.choice.without_failures
    ordered, has, with_failures = map(hardware_record, (final, installed, order.needed))
    unknown: dict[str, Any] = {
        name: None for name, n in vars(ordered).items() if n is None or name == "model"
    }
    add = replace(hardware_record(final.having(order.added)), **unknown)
    if cpc.options.current_msu and not installed.count("cp"):
        # It has CPs, but nothing says how many.
        has, add = replace(has, cps=None), replace(add, cps=None)
    if cpc.options.current_ifls and not installed.count("ifl"):
        has, add = replace(has, ifls=None), replace(add, ifls=None)
    return records.MachineOrder(
        cpc=cpc.name,
        machine=final.machine,
        failover_to=cpc.options.failover_to,
        feasible=not sized.past_limits,
        basis=_basis(sized),
        model=final.model,
        cbu_model=order.with_cbu.model if order.with_cbu else None,
        ordered=ordered,
        cbu=hardware_record(order.with_cbu) if order.with_cbu else None,
        cp_target=float(sized.usual.limits[cpc.main_engine]),
        today=hardware_record(everyday.in_month(0)),
        horizon=hardware_record(everyday),
        with_failures=with_failures,
        installed=has,
        cards_known=cpc.cards is not None,
        add=add,
        switches=order.switches,
        features=feature_records(final.machine, order.features),
        other_model=None
        if with_failures.cps is not None
        else final.model or _on_large_machine(sized),
        options=list(_options(sized)),
        schedule=[
            records.Purchase(
                each.month,
                site.date(each.month),
                each.hardware.model,
                hardware_record(each.hardware),
                feature_records(final.machine, each.features),
                each.switches,
                reasons.of_causes(order, each.hardware, each.causes),
            )
            for each in schedule(order)
        ],
        busy=list(_busy(sized)),
        processors=_processors(sized) if cpc.jobs else None,
        peak_start=_peak_starts(sized),
        bill=bill_of(sized),
        horizon_bill=bill_of(sized, 12 * site.years) if site.years and cpc.grows else None,
        layout_check=reasons.of_layout(order),
    )


def _basis(sized: Sized) -> str:
    """Return the weakest basis of its own work, and of any that it takes over."""
    order, ranks = sized.order, [BASES.index(sized.today.basis)]
    for load in (scenario.load for scenario in order.needs if scenario.load.lost):
        guessed = load.lost and load.lost.rests_on_guesses
        ranks.append(ASSUMED if guessed else int(np.max(load.on(order.hardware.modes).rank)))
    return BASES[max(ranks)]


def _processors(sized: Sized) -> records.CpPlan:
    """Count the busy processors at the speed that each has in the order, where there is one."""
    cp, started, hardware = sized.started.cp, sized.started, sized.order.hardware
    engine = cp.engine
    each = hardware.pci(engine) / max(hardware.count(engine), 1)
    by = number(started.choice.least.pci_per_processor(engine) / each) if each > 0 else None
    return replace(cp, busy=cp.busy * by, low=cp.low * by, high=cp.high * by) if by else cp


def _on_large_machine(sized: Sized) -> str | None:
    """Name the model of its generation's large machine that would do, for a small one."""
    cpc = sized.cpc
    if (large := cpc.options.facts.generation) == cpc.options.machine:
        return None
    given = {name: value for name, value in cpc.given.items() if name not in ("capacity", "cps")}
    other = replace(cpc, given=given | {"machine": large}, before=None)
    everyday = usual(sized.site, other, sized.clock, sized.site.months)
    model: str | None = choose([everyday, *failures(everyday)]).hardware.model
    return model


def _options(sized: Sized) -> Iterator[records.Option]:
    order, today = sized.order, sized.started.load

    used = []
    for option in options(order):
        hardware, backup = option.hardware, option.order.with_cbu
        load = replace(today, undisputed=True) if option.kind == "no_pss" else today
        usage = evaluate(load, hardware)
        used.append(msu := number(peak(usage.msu)))
        yield records.Option(
            option.kind,
            hardware.model,
            number(hardware.msu) if hardware.model else None,
            None if msu is None else round(msu - float(sized.cpc.options.current_msu), 9) + 0,
            number(peak(usage.utilization(sized.cpc.main_engine))),
            hardware_record(hardware),
            hardware_record(backup) if backup else None,
            feature_records(hardware.machine, option.order.features),
            reasons.of_option(option, order, msu and msu - (used[0] or 0)),
        )


def _busy(sized: Sized) -> Iterator[records.Busy]:
    order, hardware = sized.order, sized.order.hardware
    usage = evaluate(sized.usual.load, hardware)
    takeovers = [evaluate(s.load, order.hardware_for(s)) for s in order.needs if s.load.lost]
    for name in (name for name in records.FIELDS if hardware.count(name)):
        by_month = np.ravel(peak(usage.utilization(name)) if name in usage.resources else 0.0)
        moved = [
            float(np.max(each.utilization(name))) for each in takeovers if name in each.resources
        ]
        month, rmf = int(np.flatnonzero(by_month * SLACK >= by_month.max())[-1]), None
        if name in CARD_MODES and by_month.any() and sized.cpc.has_rmf:
            rmf = rmf_of(usage, name, slice(month, month + 1))
        if by_month.any() or any(moved):
            share, most = float(by_month[month]), max(moved, default=None)
            yield records.Busy(name, hardware.count(name), share, month, rmf, most)


def _peak_starts(sized: Sized) -> dict[str, str | None]:
    usage, timeline = sized.started.ordered, sized.clock.timeline
    starts: dict[str, str | None] = dict.fromkeys((*ENGINES, *CARD_MODES))
    for name in usage.routed.varying if timeline else ():
        shares = np.ravel(usage.utilization(name))
        # Of intervals that differ only by rounding, take the first.
        first = int(np.argmax(shares >= shares.max() * (1 - 1e-9)))
        starts[name] = timeline.label(usage.routed.intervals[first]) if timeline else None
    return starts
