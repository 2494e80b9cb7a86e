"""Plots of one machine of a plan: hardware and latency against rate, and RMF at each count."""

from collections.abc import Collection

import numpy as np
from matplotlib.axes import Axes

from zcap._errors import InputError
from zcap._operations import CARD_MODES
from zcap._reports.charts import style, timers
from zcap._reports.document import number
from zcap._results import curves
from zcap._results.plan import Plan
from zcap._words import NOUNS, all_counted, counted, per_sec, plural

_SAMPLES = 500  # up to today's rate, and as many again past it
_PLAN_LINE: style.Look = {"color": style.GREY, "linewidth": 0.8, "zorder": 1.5}


def name_of(plan: Plan, cpc: str) -> str:
    """Return a machine's name, if there is another to tell it from."""
    return cpc * (len(plan.orders) > 1)


def _own(plan: Plan, cpc: str) -> Plan:
    return next(each.plan for each in plan.machines if each.name == cpc)


def _rate_axis(plan: Plan, cpc: str) -> tuple[float, str, str]:
    """Return where the plan stands on the axis, the axis's name, and that place in words."""
    if (unit := curves.unit_of(plan, cpc)) is None:
        return 100.0, "Rate of the work (% of today's peak)", "Today's rates"
    rate = _own(plan, cpc).rate
    return rate, f"Peak rate ({style.literal(unit)} a second)", f"This plan: {per_sec(rate)}"


def hardware_groups(plan: Plan, cpc: str) -> list[list[str]]:
    """Return the kinds of hardware for each plot: two, if one scale would flatten some steps."""
    counts = curves.counts_at(plan, cpc, np.ones(1))
    groups = [[kind for kind in counts if (kind in CARD_MODES) == cards] for cards in (False, True)]
    tops = [max((np.nan_to_num(counts[kind][0]) for kind in kinds), default=0) for kinds in groups]
    return groups if all(tops) and max(tops) > 5 * min(tops) else [list(NOUNS)]


def hardware(plan: Plan, cpc: str, ax: Axes, kinds: Collection[str] = NOUNS) -> None:
    """Draw what is needed from nothing to twice the planned rate."""
    here, x_label, here_text = _rate_axis(plan, cpc)
    factors = np.arange(1, 2 * _SAMPLES + 1) / _SAMPLES
    highest, order = 1.0, next(each for each in plan.orders if each.cpc == cpc)
    for kind, counts in curves.counts_at(plan, cpc, factors).items():
        if kind not in kinds:
            continue
        now, place = counts[_SAMPLES - 1], style.place_of(kind)
        label = f"{plural(kind)}: {'too many' if np.isnan(now) else number(now)}"
        if kind == "cp" and order.model not in (order.with_failures.model, order.installed.model):
            label += " at today's speed"  # the order is for CPs of another capacity level
        look = style.line(place, linewidth=1.4 if kind == "cp" else 2.2)
        ax.step(here * factors, counts, where="pre", label=label, **look)
        ax.plot(here, now, zorder=4, **style.point(place))
        highest = max(highest, np.nan_to_num(counts).max())
    ax.vlines(here, 0, 1.04 * highest, label=here_text, **_PLAN_LINE)
    title = style.titled(name_of(plan, cpc), "Hardware needed at each rate")
    style.dress(ax, title, x_label, "Needed, with spares (count)")
    ax.set_xlim(0, 2 * here)
    style.plain_ticks(ax.xaxis)
    style.plain_ticks(ax.yaxis, whole=True)
    style.room_for_legend(ax, 1.04 * highest, columns=2)


def has_latency(plan: Plan, cpc: str) -> bool:
    """Tell whether there is work today, and the hardware has room for any of it."""
    return 0 < curves.headroom_of(plan, cpc) < np.inf


def latency(plan: Plan, cpc: str, ax: Axes) -> None:
    """Draw the time of a unit as the rate climbs to what the judged hardware sustains."""
    if not has_latency(plan, cpc):
        raise InputError("No work runs today, or the hardware given has no room for it at all.")
    (here, x_label, here_text), limit = _rate_axis(plan, cpc), curves.headroom_of(plan, cpc)
    # The queues grow in the last few percent, so the points crowd there. Today's comes last.
    factors = np.append(limit * (1 - np.geomspace(0.999, 0.001, 300)), 1)
    times = curves.times_ms_at(plan, cpc, factors)
    if len(times) == 1:
        series = list(zip(("Mean", "95th percentile"), *times.values(), strict=True))
    else:
        series = [(style.literal(name, 22), mean_ms) for name, (mean_ms, _) in times.items()]
        series.sort(key=lambda each: -each[1][0])
    shown = series[: style.MOST_SERIES]
    floors = [times_ms[0] for _, times_ms in shown]
    top = max(3 * max(floors), *(1.6 * np.nan_to_num(times_ms[-1]) for _, times_ms in shown))
    bottom = min(floors) / 2 if max(floors) > 10 * min(floors) else 0
    for place, (name, (*times_ms, own_ms)) in enumerate(shown):
        if own_ms == own_ms and limit >= 1:
            name += f": {number(own_ms)} ms"
            ax.plot(here, own_ms, zorder=4, **style.point(place))
        # The rest of each climb would run through the legend.
        kept = np.flatnonzero(np.array(times_ms) <= top)
        ax.plot(here * factors[kept], np.take(times_ms, kept), label=name, **style.line(place))
    title = f"Estimated latency on {all_counted(_own(plan, cpc).judged_on)}"
    title += ", no spare" * any(
        card.spare and card.given is None for card in vars(_own(plan, cpc).cards).values()
    )
    title += f": the {len(shown)} slowest of {len(series)}" * (len(shown) < len(series))
    y_label = f"{'Time' if len(times) == 1 else 'Mean time'} for each unit (ms)"
    style.dress(ax, style.titled(name_of(plan, cpc), title), x_label, y_label)
    full = per_sec(here * limit) if curves.unit_of(plan, cpc) else f"{number(100 * limit)}%"
    ax.vlines(here, bottom, top, label=here_text, **_PLAN_LINE)
    ax.vlines(here * limit, bottom, top, style.INK, label=f"Full at {full}", linewidth=2.6)
    ax.set_xlim(0, here * max(limit, 1) * 1.05)
    style.room_for_legend(ax, top, columns=2, log_from=bottom)
    style.plain_ticks(ax.xaxis)
    style.plain_ticks(ax.yaxis)


def rmf(plan: Plan, cpc: str, ax: Axes) -> None:
    """Draw what RMF is expected to print at each card count that the plan weighs."""
    readings = []
    for mode, cards, role, pct, (share, low, high) in curves.cards_at(plan, cpc):
        figures = pct.sum_pct or 0, pct.me_pct or 0, pct.crt_pct or 0
        label = f"{counted(cards, mode)}\n({role})"
        readings.append(timers.Reading(label, *figures, 100 * share, 100 * low, 100 * high))
    if not readings:
        raise InputError("This plan uses no card under z/OS, so RMF has nothing to show.")
    title = "RMF's expected reading, beside the share of real throughput"
    timers.draw(readings, ax, style.titled(name_of(plan, cpc), title), "Cards that share the work")
