"""The plots that go with each result, for `--plot` and for pages."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from zcap._analysis.findings import Findings
from zcap._api.fitting import Fit
from zcap._errors import InputError
from zcap._models.prediction import Prediction
from zcap._reports.charts import activity, cases, fits, outlook, plans
from zcap._reports.charts.files import Chart
from zcap._results.comparison import Comparison
from zcap._results.curves import cards_at
from zcap._results.plan import Plan

if TYPE_CHECKING:
    import pandas as pd

_HARDWARE = "At each step to the right of the upright line, more work needs more hardware."
_PURCHASES = "Spares and failures can call for a purchase below the dashed line."
_TIMERS = (
    "RMF's timers run while any request is on a card, and overlap, so they near 100 long before "
    "the card is full. The share of throughput says how full it is."
)
_LATENCY = (
    "An estimate for random arrivals, with no network time. The time holds steady until the "
    "hardware is nearly full."
)
_OVER_TIME = "Each card's timers are added up, so a line can pass the 100 at which RMF stops."
_RATES = "The files give rates but no utilization for these cards."


def of_plan(plan: Plan) -> list[Chart]:
    return [*of_outlook(plan), *of_today(plan)]


def of_outlook(plan: Plan) -> list[Chart]:
    """Return the peak day and the months of each machine whose load changes, buyers first."""
    charts, working = [], [each.name for each in plan.machines]
    for order in sorted(plan.orders, key=lambda o: (o.cpc not in working, not o.schedule)):
        if order.cpc in working and np.ptp(plan.over_time[order.cpc].used):
            charts.append(Chart(partial(outlook.timeline, plan, order.cpc)))
        if outlook.changes(plan, order.cpc):
            caption = _PURCHASES * any(step.month for step in order.schedule)
            charts.append(Chart(partial(outlook.growth, plan, order.cpc), caption))
    return charts


def of_today(plan: Plan) -> list[Chart]:
    charts = []
    for cpc in (each.name for each in plan.machines):
        for kinds in plans.hardware_groups(plan, cpc):
            charts.append(Chart(partial(plans.hardware, plan, cpc, kinds=kinds), _HARDWARE))
        if plans.has_latency(plan, cpc):
            charts.append(Chart(partial(plans.latency, plan, cpc), _LATENCY))
        if cards_at(plan, cpc):
            caption = f"{_TIMERS} The readings are estimates."
            charts.append(Chart(partial(plans.rmf, plan, cpc), caption))
    return charts


def of_analysis(findings: Findings) -> list[Chart]:
    charts, found = [], activity.by_machine(findings)
    for machine, cards in found.items():
        name, timed = machine * (len(found) > 1), activity.timed(cards)
        if any(card.use.intervals > 1 for card in timed):
            charts.append(Chart(partial(activity.over_time, timed, name), _OVER_TIME))
        if timed:
            charts.append(Chart(partial(activity.peaks, timed, name), _TIMERS))
        if counted := [
            card for card in cards if card not in timed and card.use.peak_rate is not None
        ]:
            charts.append(Chart(partial(activity.over_time, counted, name), _RATES))
    return charts


def of_fit(fit: Fit) -> list[Chart]:
    charts = [
        Chart(partial(fits.fit, [each]), under=partial(fits.residuals, [each], under_fit=True))
        for each in fits.series_of(fit)
        if each.has_curve
    ]
    if not charts:
        raise InputError("No series has two lengths, so there is no curve to plot; drop --plot.")
    return charts


def of_prediction(prediction: Prediction) -> list[Chart]:
    series = fits.Series(prediction.choice.model)
    if not series.has_curve:
        raise InputError(
            f"{prediction.choice.operation} has one measured rate, so there is no curve to plot; "
            "drop --plot."
        )
    under = partial(fits.residuals, [series], under_fit=True)
    return [Chart(partial(fits.prediction, prediction), under=under)]


def of_sweep(frame: "pd.DataFrame") -> list[Chart]:
    return [Chart(partial(cases.sweep, frame, [kind])) for kind in cases.swept_kinds(frame)]


def of_comparison(comparison: Comparison) -> list[Chart]:
    size_in = 7.0, 1.0 + 0.55 * len(comparison.cases)
    return [Chart(partial(cases.comparison, comparison), size_in=size_in, leads=True)]
