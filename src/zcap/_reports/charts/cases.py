"""Plots of many plans: a sweep as lines, and a comparison as bars."""

import string
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from zcap._errors import InputError
from zcap._inputs.keys import meaning, option_names
from zcap._operations import CARD_MODES
from zcap._reports.charts import style
from zcap._reports.comparison import label, to_buy
from zcap._reports.document import amount, cell_text, spread
from zcap._results.comparison import Comparison
from zcap._results.plan import Plan
from zcap._words import plural

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = {"cp": "cp_required", **{mode: f"{mode}_total" for mode in CARD_MODES}}
_MOST_MARKED = 40
_AXES = {
    "rate": "Peak rate (a second)",
    "bytes_per_sec": "Data rate (bytes a second)",
    "app_cpu_us": "Application CP time (\N{MICRO SIGN}s each)",
    "current_msu": "Already in use (MSU)",
    "key_bits": "Key size (bits)",
}
_UNITS = {"SHARE": "%", "SIZE": "bytes"}


def _title(kind: str) -> str:
    return "Processors" if kind == "cp" else plural(kind)


def _is_share(name: str) -> bool:
    return meaning(name).metavar == "SHARE"


def _setting(name: str, value: Any) -> str:
    text = str(value) if isinstance(value, int | np.integer) else cell_text(value)
    text = cell_text(bool(value)) if isinstance(value, bool | np.bool_) else text
    if isinstance(value, float) and _is_share(name):
        text = f"{100 * value:g}%"
    return f"{name.replace('_', ' ')} {'unlimited' if value == np.inf else text}"


def swept_kinds(frame: "pd.DataFrame") -> list[str]:
    """Return the kinds of hardware that any row of a sweep needs."""
    if not set(_COLUMNS.values()) <= set(frame.columns):
        raise InputError("This table lacks the columns of a sweep; give what zcap.sweep returns.")
    kinds = [kind for kind, column in _COLUMNS.items() if frame[column].sum()]
    if not kinds:
        raise InputError("No combination has a plan, so there is nothing to plot.")
    return kinds


def sweep(frame: "pd.DataFrame", kinds: Sequence[str], ax: Axes) -> None:
    """Draw counts against the rate, or else the longest numeric option: a line for each case."""
    varied = [n for n in frame if n in option_names() and frame[n].nunique(dropna=False) > 1]
    numeric = [n for n in varied if frame[n].dtype.kind in "if" and np.isfinite(frame[n]).all()]
    if not numeric:
        raise InputError(
            "A sweep is plotted along a number, and none varies here; give several rates, or use "
            "`zcap compare --plot`."
        )
    along = max(numeric, key=lambda name: (name == "rate", frame[name].nunique()))
    others = [name for name in varied if name != along]
    grouped = frame.groupby(others, observed=True, dropna=False, sort=False) if others else None
    lines = len(kinds) * (1 if grouped is None else grouped.ngroups)
    if lines > style.MOST_SERIES:
        raise InputError(
            f"The plot would have {lines:,} lines and {style.MOST_SERIES} can be told apart; vary "
            f"fewer options beside {along}."
        )
    cases: list[Any] = [((), frame)] if grouped is None else list(grouped)
    highest = 1.0
    for index, (kind, (values, rows)) in enumerate((k, case) for k in kinds for case in cases):
        rows = rows[[along, _COLUMNS[kind]]].sort_values(along)
        x, y = rows.to_numpy(dtype=float, na_value=np.nan).T
        words = [_title(kind)] * (len(kinds) > 1 or not others) + list(
            map(_setting, others, values)
        )
        name = style.literal(", ".join(words), 60) + " (no plan)" * bool(np.isnan(y).all())
        place = index if others else style.place_of(kind)
        look = style.line(place) | (style.point(place) if len(x) <= _MOST_MARKED else {})
        changes = np.pad(y[1:] != y[:-1], 1, constant_values=True)
        kept = changes[1:] | changes[:-1] | (len(x) <= _MOST_MARKED)
        # Between two rows the step's place is unknown, so the higher count holds.
        where: Any = "post" if np.nan_to_num(y[-1] - y[0]) < 0 else "pre"
        scale = 100 if _is_share(along) else 1
        ax.step(scale * x[kept], y[kept], where=where, label=name, clip_on=False, **look)
        highest = max(highest, np.nan_to_num(y).max())
    unit = _UNITS.get(meaning(along).metavar or "", "count")
    x_label = _AXES.get(along, f"{along.replace('_', ' ').capitalize()} ({unit})")
    subject = _title(kinds[0]) if len(kinds) == 1 else "Hardware"
    spares = ", spares included" * (list(kinds) != ["cp"])
    y_label = f"{subject if len(kinds) == 1 else 'Processors and cards'} (count)"
    style.dress(ax, f"{subject} needed{spares}", x_label, y_label)
    style.plain_ticks(ax.xaxis)
    style.plain_ticks(ax.yaxis, whole=True)
    style.room_for_legend(ax, highest, columns=2 if len(others) < 2 else 1)


def comparison(compared: Comparison, ax: Axes) -> None:
    """Draw what each case's work costs, under its change and what it buys."""
    plans = [case.plan for case in compared.cases if case.plan]
    bills = [order.bill for plan in plans for order in plan.orders if order.bill]
    billed = any(bill.four_hour_start for bill in bills)
    ranked = compared.ranked()
    least = [index for costs, index in ranked if costs == ranked[0][0]]
    for at, (letter, case) in enumerate(zip(string.ascii_uppercase, compared.cases, strict=False)):
        words = f"{letter}: {style.literal(label(case), 64)}"
        if case.plan:
            words += f". To buy: {style.literal(_bought(case.plan), 96 - len(words))}"
            value, low, high = _cost(case.plan, bool(bills), billed)
            ax.barh(at, value, 0.4, **style.bar(style.NAVY if at in least else style.SKY))
            if low < high:
                spans = [[max(value - low, 0)], [max(high - value, 0)]]
                ax.errorbar(value, at, xerr=spans, color=style.ORANGE, capsize=3)
            text = amount(value) + f" ({spread(low, high)})" * (low < high)
            style.tag(ax, text, max(high, 0), at, dx=5, dy=0, ha="left", va="center")
        words += "" if case.plan else ". Not sized"
        across = ax.get_yaxis_transform()
        style.tag(ax, words, 0, at - 0.22, ha="left", xycoords=across).set_in_layout(False)
    if billed:
        title, x_label = "What each case adds to the bill", "Four-hour average added (MSU)"
    else:
        title = "What each case adds at today's peak, with its range"
        x_label = "Load added (MSU)" if bills else "Load (busy processors)"
    style.dress(ax, title, x_label, "")
    ax.set_yticks([])
    ax.spines["left"].set_visible(False)
    ax.set_ylim(len(compared.cases) - 0.6, -0.8)
    ax.margins(x=0.12 if billed else 0.3)
    style.plain_ticks(ax.xaxis)


def _bought(plan: Plan) -> str:
    named = len(plan.orders) > 1
    each = ((to_buy(order), f" for {order.cpc}" * named) for order in plan.orders)
    return "; ".join(what + where for what, where in each if what != "nothing") or "nothing"


def _cost(plan: Plan, in_msu: bool, billed: bool) -> list[float]:
    """Return a case's figure over all its machines, and the ends of its range."""
    if billed:
        bills = [order.bill for order in plan.orders if order.bill]
        return [sum(bill.four_hour_msu_added for bill in bills)] * 3
    names = ("msu_added", "msu_added_low", "msu_added_high") if in_msu else ("busy", "low", "high")
    return [sum(getattr(each.processors, name, 0) or 0 for each in plan.orders) for name in names]
