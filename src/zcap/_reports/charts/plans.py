"""Plots of a plan: hardware against rate, latency against load, and growth."""

from collections.abc import Collection
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from zcap._errors import InputError, either
from zcap._planning.site.result import SitePlan
from zcap._reports.charts import style
from zcap._reports.charts.curves import Machine, counts_at, ordered, timings_at
from zcap._reports.document import number
from zcap._words import NOUNS, counted, per_sec, plural

_SAMPLES = 1000
_PLAN_LINE: style.Look = {"color": style.GREY, "linewidth": 0.8, "zorder": 1.5}
_SOURCES = {"given": "given", "baseline": "installed", "order": "needed today"}


def titled(machine: str, title: str) -> str:
    return f"{style.literal(machine)}: {title}" if machine else title


def _rate_axis(machine: Machine) -> tuple[float, str, str]:
    """Return where the plan stands on the axis, the axis's name, and that place in words."""
    first, *others = machine.route.loads
    if others or not first.has_units:
        return 100.0, "Rate of every workload (% of today's peak)", "Today"
    unit = style.literal(first.workload.title())
    rate = machine.plan.rate
    return rate, f"Peak rate ({unit} a second)", f"This plan: {per_sec(rate)}"


def hardware_groups(machine: Machine) -> list[list[str]]:
    """Return the kinds of hardware for each plot: two, if one scale would flatten some steps."""
    counts = ordered(machine.sizing)
    engines = list(machine.sizing.processors)
    modes = [mode for mode in machine.sizing.cards if counts[mode]]
    tops = [max((counts[kind] for kind in kinds), default=0) for kinds in (engines, modes)]
    return [engines, modes] if modes and max(tops) > 5 * min(tops) else [engines + modes]


def hardware(machine: Machine, ax: Axes, kinds: Collection[str] = NOUNS) -> None:
    """Draw what to order from nothing to twice the planned rate."""
    here, x_label, here_text = _rate_axis(machine)
    factors = np.arange(1, _SAMPLES + 1) / (_SAMPLES / 2)
    counts = counts_at(machine.plan, factors)
    planned = {kind: float(count) for kind, count in ordered(machine.sizing).items()}
    # A site's order, or a machine that is there, may hold more than this load needs.
    counted_as = "needed" if here_text == "Today" or machine.plan.cp.given else "in this plan"
    highest, drawn = 1.0, set()
    for kind, values in counts.items():
        values = np.broadcast_to(values, factors.shape)
        if kind not in kinds or not np.any(values):
            continue
        known, place = np.isfinite(values), style.place_of(kind)
        label = f"{plural(kind)}: {number(planned[kind])} {counted_as}"
        if np.isnan(planned[kind]):
            label = f"{plural(kind)}: no model is big enough"
        elif not known[-1]:
            label += ",\ndrawn up to the largest model"
        look = style.line(place, linewidth=1.4 if kind == "cp" else 2.2)
        ax.step(here * factors, values, where="pre", label=label, **look)
        ax.plot(here, planned[kind], zorder=4, **style.point(place))
        highest = max(highest, values[known].max(initial=0))
        drawn.add("cards" if kind in machine.sizing.cards else "processors")
    ax.vlines(here, 0, 1.04 * highest, label=here_text, **_PLAN_LINE)
    spares = ", spares included" * any(cards.spare for cards in machine.sizing.cards.values())
    subject = " and ".join(sorted(drawn, reverse=True)).capitalize()
    title = f"{subject} needed at each rate{spares * ('cards' in drawn)}"
    style.dress(ax, titled(machine.name, title), x_label, f"{subject} (count)")
    ax.set_xlim(0, 2 * here)
    style.plain_ticks(ax.xaxis)
    style.plain_ticks(ax.yaxis, whole=True)
    style.room_for_legend(ax, 1.04 * highest, columns=2)


def has_latency(machine: Machine) -> bool:
    """Tell whether the judged hardware has room for any of the work."""
    return bool(machine.sizing.headroom > 0)


def latency(machine: Machine, ax: Axes) -> None:
    """Draw the time of a unit as the rate climbs to what the judged hardware sustains."""
    if not has_latency(machine):
        raise InputError("The hardware given has no room for this work at any rate; give more.")
    route, (here, x_label, here_text) = machine.route, _rate_axis(machine)
    limit = float(route.sizing.headroom)
    # The queues grow in the last few percent, so the points crowd there.
    factors = limit * (1 - np.geomspace(0.999, 0.001, 300))
    timings, now = timings_at(route, factors), route.timings
    if len(timings) == 1:
        series = [
            ("Mean", timings[0].mean_us, now[0].mean_us),
            ("95th percentile", timings[0].p95_us, now[0].p95_us),
        ]
    else:
        names = machine.workloads or [f"Workload {n}" for n in range(1, len(timings) + 1)]
        every = zip(names, timings, now, strict=True)
        series = [(style.literal(name, 28), t.mean_us, own.mean_us) for name, t, own in every]
        series.sort(key=lambda each: -np.nanmin(each[1]))
    shown = series[: style.MOST_SERIES]
    curves, floors, top = [], [], 0.0
    for place, (name, times_us, own_us) in enumerate(shown):
        times_ms, own_ms = np.broadcast_to(times_us, factors.shape) / 1000, float(own_us) / 1000
        reached = own_ms == own_ms and limit >= 1
        label = f"{name}: {number(own_ms)} ms" if reached else name
        curves += ax.plot(here * factors, times_ms, label=label, **style.line(place))
        if reached:
            ax.plot(here, own_ms, zorder=4, **style.point(place))
        floors.append(float(np.nanmin(times_ms)))
        top = max(top, 3 * floors[-1], 1.6 * own_ms if reached else 0)
    judged = route.sizing.resources
    held = either([counted(group.judged, k) for k, group in judged.items() if group.judged], "and")
    unit = route.loads[0].first.unit
    y_label = f"Time for each {unit} (ms)" if len(timings) == 1 else "Mean time for each unit (ms)"
    slowest = f": the {len(shown)} slowest of {len(series)}" * (len(shown) < len(series))
    style.dress(ax, titled(machine.name, f"Estimated latency on {held}{slowest}"), x_label, y_label)
    bottom = min(floors) / 2 if max(floors) > 10 * min(floors) else 0
    for drawn in curves:  # the rest of each climb would run through the legend
        drawn.set_data(*_up_to(top, *drawn.get_data()))
    full = per_sec(here * limit) if len(timings) == 1 and route.rate else f"{number(100 * limit)}%"
    # With other cards given, the plan's own limit can be that of another routing.
    routed = " as routed" * (not np.isclose(machine.plan.max_rate or 0, machine.plan.rate * limit))
    ax.vlines(here, bottom, top, label=here_text, **_PLAN_LINE)
    ax.vlines(here * limit, bottom, top, style.INK, label=f"Full at {full}{routed}", linewidth=2.6)
    ax.set_xlim(0, here * max(limit, 1) * 1.05)
    style.room_for_legend(ax, top, columns=2, log_from=bottom)
    style.plain_ticks(ax.xaxis)
    style.plain_ticks(ax.yaxis)


def _up_to(top: float, x: Any, y: Any) -> tuple[Any, Any]:
    """Cut a rising curve where it reaches `top`."""
    if not np.any(y > top):
        return x, y
    end = int(np.argmax(y > top))
    return [*x[:end], np.interp(top, y[: end + 1], x[: end + 1])], [*y[:end], top]


def growth(site: SitePlan, cpc: str, ax: Axes) -> None:
    """Draw each kind of hardware's load, month by month, as a share of what is there."""
    highest, targets = 100.0, dict[float, list[str]]()
    for found in (each for each in site.thresholds if each.cpc == cpc):
        pct = 100 * np.array(found.utilization, dtype=float)
        place = style.place_of(found.resource)
        label = f"{counted(found.count, found.resource)} {_SOURCES[found.source]}"
        if found.month is not None:
            when = f"in {found.date or f'month {found.month}'}" if found.month else "already"
            label += f": past target {when}"
            ax.plot(found.month, pct[found.month], zorder=4, clip_on=False, **style.point(place))
        ax.plot(pct, label=label, **style.line(place))
        highest = max(highest, np.nan_to_num(pct).max())
        targets.setdefault(found.target, []).append(f"{NOUNS[found.resource]}s")
    months = 12 * site.years
    for target, kinds in targets.items():
        whose = f" for {either(kinds, 'and')}" * (len(targets) > 1)
        style.level(ax, 100 * target, "_target", dashed=True)
        style.tag(ax, f"Target{whose}, {100 * target:g}%", 0, 100 * target, dx=8, ha="left")
    if 1 not in targets:
        style.level(ax, 100, "_capacity")
        style.tag(ax, "Capacity", 0, 100, dx=8, ha="left")
    title = titled(cpc * (len(site.orders) > 1), "Growth against today's hardware")
    x_label = "Date (year and month)" if site.start else "Time from today (months)"
    style.dress(ax, title, x_label, "Peak load (% of capacity)")
    step = 3 if months <= 12 else 6 if months <= 36 else 12 * -(-site.years // 8)
    ticks = range(0, months + 1, step)
    ax.set_xticks(ticks, [_month(site.start, month) for month in ticks])
    ax.set_xlim(0, months)
    style.plain_ticks(ax.yaxis)
    style.room_for_legend(ax, highest * 1.12, columns=1)


def _month(start: str | None, months: int) -> str:
    return str(np.datetime64(start, "M") + np.timedelta64(months, "M")) if start else str(months)
