"""Plots of what the cards were measured to do."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes

from zcap._analysis.arrays import Floats
from zcap._analysis.cards import Card
from zcap._analysis.findings import Findings
from zcap._reports.charts import style, timers

_MOST_POINTS = 1000  # of a line; more would not show, and would swell a page
_MOST_BARS = 10
_DAY_S = 86_400
_MOST_DAYS = 15  # past these, each day's rise and fall merges into a band
# Ticks for years, months, days, hours, minutes and seconds; then where a larger unit turns over.
_TICKS = ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%H:%M:%S"]
_TURNS = ["", "%Y", "%d %b", "%d %b", "%H:%M", "%H:%M:%S"]
_DATES: Any = dates  # it has no type annotations


def by_machine(findings: Findings) -> dict[str, list[Card]]:
    found: dict[str, list[Card]] = {}
    for card in findings.cards:
        found.setdefault(card.use.machine, []).append(card)
    return found


def timed(cards: Sequence[Card]) -> list[Card]:
    return [card for card in cards if card.use.peak_pct is not None]


def _busiest(cards: Sequence[Card], most: int) -> tuple[list[Card], str]:
    """Return the cards that fit a plot, in their order, and words for a title if some do not."""
    ranked = sorted(cards, key=lambda card: -np.nan_to_num(card.level).max())[:most]
    cut = f": the {most} busiest of {len(cards)} cards" * (len(cards) > most)
    return [card for card in cards if card in ranked], cut


def _name(card: Card, between: str) -> str:
    kind = style.literal(card.use.type or card.use.mode or "", 12)
    return between.join(filter(None, [f"Card {card.number}", kind]))


def peaks(cards: Sequence[Card], machine: str, ax: Axes) -> None:
    """Draw each card's timers at its peak, beside its highest share of throughput."""
    shown, cut = _busiest(timed(cards), _MOST_BARS)
    readings = []
    for card in shown:
        use, at = card.use, np.nanargmax(card.pct)
        me, crt = (np.nan_to_num(card.total(p)[at]) for p in (card.rows.me_pct, card.rows.crt_pct))
        bound = use.share_pct is None
        share = (use.share_high_pct if bound else use.share_pct) or 0
        figures = (
            use.peak_pct or 0,
            me,
            crt,
            share,
            use.share_low_pct or 0,
            use.share_high_pct or 0,
        )
        readings.append(timers.Reading(_name(card, "\n"), *figures, at_most=bound))
    title = style.titled(machine, f"Peak reading, beside the estimated share of throughput{cut}")
    timers.draw(readings, ax, title, "")


def over_time(cards: Sequence[Card], machine: str, ax: Axes) -> None:
    """Draw each card's uncapped UTIL%, or its rate where the files give no utilization."""
    in_pct = bool(timed(cards))
    shown, cut = _busiest(timed(cards) or cards, style.MOST_SERIES)
    dated = all((card.start_s >= 0).all() for card in shown)
    slots = np.unique(np.concatenate([card.slots for card in shown]))
    starts = np.concatenate([card.start_s for card in shown])
    ends = np.array([starts.min(), starts.max()] if dated else [1, len(slots)])
    stretch, thinned = 0.0, ""
    if dated and np.ptp(ends) > _MOST_DAYS * _DAY_S and len(slots) > 2 * np.ptp(ends) / _DAY_S:
        stretch, thinned = _DAY_S, ", each day's peak"
    elif len(slots) > _MOST_POINTS:
        stretch, thinned = np.ptp(ends) / _MOST_POINTS, ", peaks only"
    highest = 100.0 if in_pct else 1.0
    for place, card in enumerate(shown):
        x, interval_s = card.start_s, card.length_s
        if not dated:
            x, interval_s = 1.0 + np.searchsorted(slots, card.slots), np.ones(len(x))
        x, y = _trace(x, card.level, interval_s, stretch)
        known = np.pad(~np.isnan(y), 1)
        alone = known[1:-1] & ~known[:-2] & ~known[2:]  # a line cannot show these
        look = style.line(place, linewidth=1.8 if len(x) < 200 else 0.9)
        if alone.any():
            look |= style.point(place, markevery=alone.tolist())
        ax.plot(_as_times(x) if dated else x, y, label=_name(card, ", "), clip_on=False, **look)
        highest = max(highest, np.nan_to_num(y).max())
    if in_pct:
        style.level(ax, 100, "RMF's summary stops at 100")
    subject = "utilization" if in_pct else "requests"
    title = style.titled(machine, f"Measured {subject} over time{thinned}{cut}")
    x_label = (
        "Start of interval (local time)" if dated else "Interval (number, as no date is given)"
    )
    y_label = "UTIL%, timers added up (%)" if in_pct else "Requests (a second)"
    style.dress(ax, title, x_label, y_label)
    if dated:
        if not np.ptp(ends):
            ax.set_xlim(*_as_times(ends + np.array([-1800, 1800])))
        ax.xaxis.set_major_locator(locator := _DATES.AutoDateLocator(minticks=3, maxticks=8))
        ticks = _DATES.ConciseDateFormatter(locator, None, _TICKS, _TURNS, show_offset=False)
        ax.xaxis.set_major_formatter(ticks)
        first, last = (str(day) for day in _as_times(ends).astype("M8[D]"))
        days = first if first == last else f"{first} to {last}"
        ax.set_xlabel(ax.get_xlabel().replace("local time", f"local time, {days}"))
    else:
        style.plain_ticks(ax.xaxis, whole=True)
    style.plain_ticks(ax.yaxis)
    style.room_for_legend(ax, highest, columns=3)


def _as_times(seconds: Floats) -> "np.typing.NDArray[np.datetime64]":
    return (1000 * seconds).astype("datetime64[ms]")


def _trace(x: Floats, y: Floats, interval: Floats, width: float) -> tuple[Floats, Floats]:
    """Keep the peak of each `width`, if not 0, and break the line where data is missing."""
    order = np.argsort(x, kind="stable")
    x, y, interval = x[order], y[order], interval[order]
    usual = np.median(np.diff(x)) if len(x) > 1 else 0.0
    reach = 1.5 * np.fmax(interval, np.where(np.isnan(interval), usual, 0))
    if width:
        stretch = x // width
        order = np.lexsort((-np.nan_to_num(y, nan=-1), stretch))
        kept = order[np.unique(stretch[order], return_index=True)[1]]
        x, y, reach = x[kept], y[kept], reach[kept] + 2 * width
    gaps = np.flatnonzero(np.diff(x) > reach[:-1]) + 1
    return np.insert(x, gaps, x[gaps]), np.insert(y, gaps, np.nan)
