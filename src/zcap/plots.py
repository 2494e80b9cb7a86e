"""Plots of zcap's results, drawn with matplotlib.

Each function takes a result and, if you like, the axes to draw on, and returns the axes:

    ax = zcap.plots.hardware(zcap.plan("tls", rate=15_000))
    ax.figure.savefig("hardware.png")

Without `ax`, pyplot makes a new figure. With `ax`, pyplot is not used. A result that has no such
plot raises InputError. `cpc` names the machine, where a site or an analysis has several.
"""

import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from zcap._analysis.cards import Card
from zcap._api.analysis import Analysis
from zcap._api.fitting import Fit
from zcap._errors import InputError, either, suggest
from zcap._models.cost import Model
from zcap._reports.charts import activity, cases, fits, outlook, plans, style
from zcap._results.comparison import Comparison
from zcap._results.plan import Plan

if TYPE_CHECKING:
    import pandas as pd

__all__ = [
    "comparison",
    "fit",
    "growth",
    "hardware",
    "latency",
    "residuals",
    "rmf",
    "timeline",
    "utilization",
]


def fit(result: Fit | Model | Iterable[Model], ax: Axes | None = None) -> Axes:
    """Plot fitted rates over the measured ones, in operations a second against bytes.

    Takes what `zcap.fit` or `zcap.model` returns, or up to eight models. A series measured at one
    length has no curve, and is left out.
    """
    return _drawn(partial(fits.fit, _curves(result, "fit")), ax)


def residuals(result: Fit | Model | Iterable[Model], ax: Axes | None = None) -> Axes:
    """Plot how far each fitted rate is above the measured one, in percent. See `fit`."""
    return _drawn(partial(fits.residuals, _curves(result, "residuals")), ax)


def hardware(
    result: "Plan | pd.DataFrame", ax: Axes | None = None, *, cpc: str | None = None
) -> Axes:
    """Plot the processors and cards needed against the rate, as steps, with spare cards included.

    A plan is drawn up to twice its rate. A table from `zcap.sweep` is drawn along its rates, or
    else its longest numeric option, with a line for each other combination.
    """
    pandas = sys.modules.get("pandas")  # a caller who holds a DataFrame has imported it
    if pandas and isinstance(result, pandas.DataFrame):
        return _drawn(partial(cases.sweep, result, cases.swept_kinds(result)), ax)
    if not isinstance(result, Plan):
        raise _wrong(result, "hardware", "plan", "sweep")
    return _drawn(partial(plans.hardware, result, _working(result, cpc)), ax)


def rmf(result: Plan | Analysis, ax: Axes | None = None, *, cpc: str | None = None) -> Axes:
    """Plot RMF's ME and CRT timers, stacked against 100%, beside the share of throughput.

    For a plan these are estimates, at each card count that it weighs. For an analysis they are
    each card's peak, for the ten busiest cards.
    """
    if isinstance(result, Plan):
        return _drawn(partial(plans.rmf, result, _working(result, cpc)), ax)
    if not isinstance(result, Analysis):
        raise _wrong(result, "rmf", "plan", "analyze")
    cards, machine = _cards(result, cpc)
    if not activity.timed(cards):
        raise InputError("The files give rates but no timers; plots.utilization shows the rates.")
    return _drawn(partial(activity.peaks, cards, machine), ax)


def latency(result: Plan, ax: Axes | None = None, *, cpc: str | None = None) -> Axes:
    """Plot the estimated milliseconds for a unit, up to the rate that fills the plan's hardware.

    That is the hardware given, or else the required hardware without spares. One workload has its
    mean and 95th percentile; several have their means.
    """
    if not isinstance(result, Plan):
        raise _wrong(result, "latency", "plan")
    return _drawn(partial(plans.latency, result, _working(result, cpc)), ax)


def growth(result: Plan, ax: Axes | None = None, *, cpc: str | None = None) -> Axes:
    """Plot each month's peak in percent of the hardware then in place, and mark the purchases."""
    if not isinstance(result, Plan):
        raise _wrong(result, "growth", "plan")
    name = _chosen(cpc, [order.cpc for order in result.orders]) if cpc else _working(result, cpc)
    return _drawn(partial(outlook.growth, result, name), ax)


def timeline(result: Plan, ax: Axes | None = None, *, cpc: str | None = None) -> Axes:
    """Plot the peak day: each workload on today's load, the four-hour average and the target.

    Work that is `existing` is drawn as part of today's load.
    """
    if not isinstance(result, Plan):
        raise _wrong(result, "timeline", "plan")
    return _drawn(partial(outlook.timeline, result, _working(result, cpc)), ax)


def comparison(result: Comparison, ax: Axes | None = None) -> Axes:
    """Plot the MSU that each case adds, and name what it buys. The cheapest is dark."""
    if not isinstance(result, Comparison):
        raise _wrong(result, "comparison", "compare")
    return _drawn(partial(cases.comparison, result), ax)


def utilization(result: Analysis, ax: Axes | None = None, *, cpc: str | None = None) -> Axes:
    """Plot the uncapped UTIL% of the eight busiest cards over time.

    Where the files give no utilization, it plots requests a second.
    """
    if not isinstance(result, Analysis):
        raise _wrong(result, "utilization", "analyze")
    return _drawn(partial(activity.over_time, *_cards(result, cpc)), ax)


def _drawn(draw: Callable[[Axes], None], ax: Axes | None) -> Axes:
    if ax is not None:
        if not isinstance(ax, Axes):
            raise InputError(f"ax is a {type(ax).__name__}; give one matplotlib Axes, or none.")
        draw(ax)
        return ax
    from matplotlib import pyplot

    figure, new = pyplot.subplots(figsize=(7, 3.8), layout="constrained")
    try:
        draw(new)
    except InputError:
        pyplot.close(figure)  # or a notebook would show it, empty
        raise
    return new


def _wrong(result: object, plot: str, *makers: str) -> InputError:
    wanted = either(f"zcap.{maker}" for maker in makers)
    return InputError(
        f"plots.{plot} cannot draw a {type(result).__name__}; give what {wanted} returns."
    )


def _working(plan: Plan, cpc: str | None) -> str:
    return _chosen(cpc, [machine.name for machine in plan.machines])


def _chosen(cpc: str | None, names: Sequence[str]) -> str:
    """Return the machine that `cpc` names, in any letter case, or the only one."""
    if cpc is None and len(names) > 1:
        raise InputError(f"There are several machines; give cpc={either(map(repr, names))}.")
    for name in sorted(names, key=lambda name: name != cpc):
        if cpc is None or name.lower() == str(cpc).lower():
            return name
    raise InputError(f"cpc {cpc!r} names no machine with a load; {suggest(str(cpc), names)}")


def _curves(result: Fit | Model | Iterable[Model], plot: str) -> list[fits.Series]:
    if isinstance(result, Fit):
        series = fits.series_of(result)
    else:
        models = list(result) if np.iterable(result) else [result]
        if not all(isinstance(model, Model) for model in models):
            raise _wrong(result, plot, "fit", "model")
        series = [fits.Series(model) for model in models]
    series = [each for each in series if each.has_curve]
    if not series:
        raise InputError("No series was measured at two lengths, so there is no curve to plot.")
    if len(series) > style.MOST_SERIES:
        raise InputError(
            f"{len(series)} curves are too many to tell apart; give up to {style.MOST_SERIES} of "
            "the fit's `models`."
        )
    return series


def _cards(result: Analysis, cpc: str | None) -> tuple[list[Card], str]:
    """Return one machine's cards, and its name if there are others."""
    found = activity.by_machine(result._findings)
    if not found:
        raise InputError("The files hold no card's figures, so there is nothing to plot.")
    name = _chosen(cpc, list(found))
    return found[name], name * (len(found) > 1)
