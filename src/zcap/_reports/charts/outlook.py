"""Plots of one machine over time: its peak day, and its months with their purchases."""

import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from zcap._errors import InputError, either
from zcap._reports import answer
from zcap._reports.charts import style
from zcap._reports.charts.plans import name_of
from zcap._reports.document import number
from zcap._results.outlook import months_of, peak_day
from zcap._results.plan import Plan
from zcap._words import NOUNS, counted, plural

_HOUR_S = 3600
_FILLS = ((style.SKY, None), (style.AMBER, "////"), ("#8fd0c4", ".."), ("#d9a3bf", "\\\\\\\\"))
_MOST_NAMED = 4  # purchases; more are only marked


def timeline(plan: Plan, cpc: str, ax: Axes) -> None:
    """Stack the workloads through the peak day. Those that run today lie within today's load."""
    load, day = plan.over_time[cpc], peak_day(plan, cpc)
    hours, in_msu = day.edges_s / _HOUR_S, day.four_hour_msu is not None
    parts = day.existing | day.added
    largest = sorted(parts, key=lambda name: -parts[name].max())
    named = (
        largest if len(parts) <= len(_FILLS) else largest[: 2 if day.existing and day.added else 3]
    )
    layers = []
    for group, note in ((day.existing, " (existing)"), (day.added, "")):
        layers += [(style.literal(name, 20) + note, group[name]) for name in group if name in named]
        others = [values for name, values in group.items() if name not in named]
        layers += [(f"Other workloads{note}", sum(others))] * bool(others)
    top = day.other
    if top.any():
        label = "Today's other load" if day.existing else "Today's load"
        ax.stairs(top, hours, fill=True, color="#dcdcdc", label=label)
    for (label, values), (fill, hatch) in zip(layers, _FILLS, strict=False):
        look: style.Look = {**style.bar(fill, hatch), "edgecolor": style.GREY, "linewidth": 0}
        ax.stairs(top + values, hours, baseline=top, fill=True, label=label, **look)
        top = top + values
    if day.existing and day.msu_before.any() and not np.allclose(day.msu_before, top):
        look = {"color": style.INK, "linewidth": 0.7, "label": "Today's load in all"}
        ax.stairs(day.msu_before, hours, baseline=None, **look)
    if day.four_hour_msu is not None and not np.isnan(day.four_hour_msu).all():
        ax.plot(hours, day.four_hour_msu, label="Four-hour average", **style.line(0))
    whole = f"{number(load.capacity)} MSU" if in_msu else counted(load.capacity, load.engine)
    target = load.target * load.capacity
    style.level(ax, target, f"Target, {load.target:.0%} of {whole}", dashed=True)
    title = f"The peak day, {day.date}" if day.date else "Load through the day"
    y_label = "Load (MSU)" if in_msu else f"Load (busy {NOUNS[load.engine]}s)"
    style.dress(ax, style.titled(name_of(plan, cpc), title), "Time of day (local)", y_label)

    def clock(hour: float, _: object) -> str:
        at = max(int(np.searchsorted(hours[:-1], hour, side="right")) - 1, 0)
        minutes = round((day.clock_s[at] / _HOUR_S + hour - hours[at]) * 60)
        minutes -= 1440 * (minutes > 1440)
        return f"{minutes // 60:02}:{minutes % 60:02}"

    ax.set_xlim(hours[0], hours[-1])
    ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 3, 6, 10]))
    ax.xaxis.set_major_formatter(FuncFormatter(clock))
    style.plain_ticks(ax.yaxis)
    style.room_for_legend(ax, 1.03 * max(target, top.max()) or 1, columns=2)


def changes(plan: Plan, cpc: str) -> bool:
    """Tell whether a machine's months would show more than level lines."""
    shares = months_of(plan, cpc).utilization.values() if plan.years else []
    return any(np.ptp(np.nan_to_num(each)) for each in shares)


def growth(plan: Plan, cpc: str, ax: Axes) -> None:
    """Draw how busy each kind of hardware is month by month, and mark each purchase."""
    if not plan.years:
        raise InputError("This plan has no growth; give growth, or years.")
    found, last = months_of(plan, cpc), 12 * plan.years
    highest, targets = 100.0, dict[float, list[str]]()
    for name, shares in found.utilization.items():
        ax.plot(100 * shares, label=plural(name), **style.line(style.place_of(name)))
        highest = max(highest, 100 * np.nanmax(shares))
        targets.setdefault(found.targets[name], []).append(f"{NOUNS[name]}s")
    for target, kinds in targets.items():
        whose = f" for {either(kinds, 'and')}" * (len(targets) > 1 and len(kinds) == 1)
        word = "Limit" if found.takes_over else "Target"
        style.level(ax, 100 * target, f"{word}{whose}, {target:.0%}", dashed=True)
    order = next(each for each in plan.orders if each.cpc == cpc)
    steps = list(zip(order.schedule, answer.steps(plan, order), strict=True))
    for index, (step, (when, what)) in enumerate(steps, start=1):
        look = style.point(0, color=style.INK, linestyle="none", markersize=7, mew=0.4)
        if len(steps) <= _MOST_NAMED:
            look |= {
                "marker": f"${index}$",
                "label": textwrap.fill(f"{when.capitalize()}: {what}", 36),
            }
        else:
            look |= {"marker": "v", "label": "_" * (index > 1) + "A purchase is due"}
        ax.vlines(step.month, 0, highest, style.GREY, linewidth=0.8)
        ax.plot(step.month, 1.05 * highest, clip_on=False, **look)
    title = "Each month's peak" + (", with purchases" if steps else ", with nothing to buy")
    if found.takes_over:
        title = f"Taking over from {style.literal(either(found.takes_over), 24)}"
    x_label = "Date (year and month)" if plan.start else "Time from today (months)"
    style.dress(ax, style.titled(name_of(plan, cpc), title), x_label, "Busy at the peak (%)")
    ticks = range(0, last + 1, 3 if last <= 12 else 12 * -(-plan.years // 5))
    ax.set_xticks(ticks, [plan.date(month) or str(month) for month in ticks])
    ax.set_xlim(-0.02 * last, 1.02 * last)
    ax.set_yticks(np.arange(0, highest + 1, 25 * (highest // 100)))
    style.room_for_legend(ax, 1.1 * highest, columns=2)
