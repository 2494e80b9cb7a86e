"""RMF's timers, stacked against 100%, beside the share of throughput that they stand for."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from zcap._reports.charts import style

_WIDTH = 0.36
_TIMERS = {
    "ME timers": style.bar(style.NAVY),
    "CRT timers": style.bar(style.SKY),
    "Total timer": style.bar("#8c8c8c"),
}
_SHARES = {
    False: ("Share of throughput", style.bar(style.AMBER, "////")),
    True: ("Share, at most", style.bar("white", "xx")),
}


@dataclass(frozen=True)
class Reading:
    """One card's timers and share, in percent. With `at_most`, the share is only a bound."""

    label: str
    sum_pct: float
    me_pct: float
    crt_pct: float
    share_pct: float
    low_pct: float
    high_pct: float
    at_most: bool = False

    @property
    def uncertain(self) -> bool:
        """Tell whether the share's range is wide enough to draw."""
        return not self.at_most and self.high_pct - self.low_pct > max(0.2 * self.share_pct, 3)


def draw(readings: Sequence[Reading], ax: Axes, title: str, x_label: str) -> None:
    x = np.arange(len(readings))
    me, crt, sums, shares = (
        np.array([getattr(reading, name) for reading in readings])
        for name in ("me_pct", "crt_pct", "sum_pct", "share_pct")
    )
    rest = np.where(sums - me - crt > 0.5, sums - me - crt, 0)  # less is a report's rounding
    bottom = np.zeros(len(readings))
    for (name, look), part in zip(_TIMERS.items(), (me, crt, rest), strict=True):
        if part.any():
            ax.bar(x - _WIDTH / 2, part, _WIDTH, bottom, label=name, **look)
        bottom = bottom + part
    for at_most, (name, look) in _SHARES.items():
        chosen = np.array([reading.at_most == at_most for reading in readings]) & (shares > 0)
        if chosen.any():
            ax.bar(x[chosen] + _WIDTH / 2, shares[chosen], _WIDTH, label=name, **look)
    ranges = [
        (at + _WIDTH / 2, r.low_pct, r.high_pct) for at, r in enumerate(readings) if r.uncertain
    ]
    if ranges:
        at, low, high = np.array(ranges).T
        spans = [0 * low, high - low]
        ax.errorbar(at, low, spans, fmt="none", ecolor=style.INK, capsize=4, label="Share's range")
    size = 8.5 if len(readings) <= 6 else 7
    highest = max(100, *sums, *shares, *(high for _, _, high in ranges))

    def figure(text: str, x: float, pct: float) -> None:
        # Above its bar, a figure just under 100 would seem to be past the line.
        inside = 100 - 0.1 * highest < pct < 100
        va = "top" if inside else "bottom"
        style.tag(ax, text, x, pct, dy=-3 if inside else 3, va=va, fontsize=size)

    for place, reading in enumerate(readings):
        figure(f"{reading.sum_pct:.1f}", place - _WIDTH / 2, reading.sum_pct)
        if reading.uncertain:
            spread = f"{reading.low_pct:,.0f}\N{EN DASH}{reading.high_pct:,.0f}"
            spread = spread.replace("\N{EN DASH}", "\N{EN DASH}\n") if len(readings) > 6 else spread
            figure(spread, place + _WIDTH / 2, reading.high_pct)
        elif 0 < reading.share_pct < 1:
            figure("<1", place + _WIDTH / 2, reading.share_pct)
        elif reading.share_pct:
            bound = "\N{LESS-THAN OR EQUAL TO}" * reading.at_most
            figure(f"{bound}{reading.share_pct:,.0f}", place + _WIDTH / 2, reading.share_pct)
    style.level(ax, 100, "RMF's summary stops at 100")
    style.dress(ax, title, x_label, "Use of each card (%)")
    ax.set_xticks(x, [reading.label for reading in readings], fontsize=size)
    margin = 0.6 + max(3 - len(readings), 0) / 2
    ax.set_xlim(-margin, len(readings) - 1 + margin)
    style.plain_ticks(ax.yaxis)
    style.room_for_legend(ax, 1.1 * highest, columns=3)
