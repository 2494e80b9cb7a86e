"""Plots of cost models: the fit over its measurements, and how far it misses each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullLocator

from zcap._api.fitting import Fit
from zcap._catalog.measurement import HOST_KEYS, Measurement
from zcap._catalog.select import context_of
from zcap._models.cost import Model, describe, measured_lengths
from zcap._models.prediction import Prediction
from zcap._reports.catalog import context_words
from zcap._reports.charts import style
from zcap._units import format_bytes

_X_LABEL = "Length (bytes; K is 1,024)"


@dataclass(frozen=True)
class Series:
    model: Model
    set_aside: Sequence[Measurement] = ()

    @property
    def has_curve(self) -> bool:
        return len(measured_lengths(self.model)) > 1


def series_of(fit: Fit) -> list[Series]:
    return [Series(each.model, each.set_aside) for each in fit._series]


def _facts(model: Model) -> dict[str, str]:
    row = model._subject
    facts = {
        "emulated": "EMULATED" * ("emulated" in row.flags),
        "operation": row.operation,
        **context_words(context_of(row)),
        "direction": "decipher" * bool(model._decipher),
        **{name: row.extra.get(name, "") for name in HOST_KEYS},
    }
    return {name: text for name, text in facts.items() if text}


def _names(series: Sequence[Series]) -> tuple[str, list[str]]:
    """Return what the series share, for a title, and what tells each from the others."""
    facts = [_facts(each.model) for each in series]
    shared = {k: v for k, v in facts[0].items() if all(f.get(k) == v for f in facts)}
    own = [", ".join(v for k, v in f.items() if k not in shared) for f in facts]
    return style.literal(", ".join(shared.values()), 130), [style.literal(text) for text in own]


def _measured_case(model: Model) -> str:
    row = model.rows[0]
    direction = " encipher" * bool(model._decipher)
    return (
        f"{row.operation}{direction} on {row.machine}{', z/OS' * ('other-platform' in row.flags)}"
    )


def _sizes(rows: Sequence[Measurement]) -> list[int]:
    return [row.bytes or 0 for row in rows]


def _between(shortest: float, longest: float) -> "np.typing.NDArray[np.float64]":
    return np.unique([shortest, *np.geomspace(max(shortest, 1), longest, 400).round()])


def _length_axis(ax: Axes, lengths: Sequence[int]) -> None:
    shortest, longest = max(min(lengths), 1), max(lengths)
    if min(lengths) == 0:
        ax.set_xscale("symlog", base=2, linthresh=1)
    else:
        ax.set_xscale("log", base=2)
    first, last = math.ceil(math.log2(shortest)), math.floor(math.log2(longest))
    step = 1 + (last - first) // 9
    ticks = [2**power for power in range(first, last + 1) if power % step == 0]
    ax.set_xticks([0] * (min(lengths) == 0) + (ticks if len(ticks) > 1 else [shortest, longest]))
    ax.xaxis.set_major_formatter(FuncFormatter(lambda length, _: format_bytes(length)))
    ax.xaxis.set_minor_locator(NullLocator())


def fit(series: Sequence[Series], ax: Axes) -> None:
    """Draw measured rates as points and the fitted ones as a line."""
    shared, names = _names(series)
    alone, lengths = len(series) == 1, []
    for place, (each, name) in enumerate(zip(series, names, strict=True)):
        model = replace(each.model, _warns=False)
        measured = measured_lengths(model)
        grid, rates = _between(measured[0], measured[-1]), [row.ops_per_sec for row in model.rows]
        points = style.point(1 if alone else place, linestyle="none", zorder=3)
        label = "Measured" if alone else "_measured"
        if model._is_carried:
            points |= {"color": style.GREY, "markerfacecolor": "none"}
            label = style.literal(f"Measured: {_measured_case(model)}")
        ax.plot(_sizes(model.rows), rates, label=label, **points)
        formula = describe(model).replace(" us", " \N{MICRO SIGN}s")
        formula = formula.replace(", and ", ",\nand ").replace(" a byte + ", " a byte\n+ ")
        label = f"{'Scaled' if model._is_carried else 'Fit'}: {formula}" if alone else name
        # The marker is there for the legend alone.
        marked = not (alone or model._is_carried)
        look = style.line(place, **style.point(place, markevery=[]) if marked else {})
        with np.errstate(divide="ignore"):
            ax.plot(grid, model.ops_per_sec(grid), label=label, **look)
        if each.set_aside:
            label = "_" * any(other.set_aside for other in series[:place]) + "Measured, not used"
            unused = [row.ops_per_sec for row in each.set_aside]
            ax.plot(_sizes(each.set_aside), unused, "x", color=style.GREY, label=label)
        lengths += [*measured, *_sizes(each.set_aside)]
    style.dress(ax, shared or "Fits over measurements", _X_LABEL, "Rate (operations a second)")
    ax.set_yscale("log")
    _rate_ticks(ax)
    _length_axis(ax, lengths)
    style.legend(ax, loc="lower left")


def _rate_ticks(ax: Axes) -> None:
    low, high = ax.get_ylim()
    if high < 3 * low:
        ax.set_yscale("linear")
    elif high < 100 * low:
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)))
        ticks = [lead * 10.0**power for power in powers for lead in (1, 2, 5)]
        ax.set_yticks([tick for tick in ticks if low <= tick <= high])
    style.plain_ticks(ax.yaxis)
    ax.yaxis.set_minor_locator(NullLocator())


def residuals(series: Sequence[Series], ax: Axes, under_fit: bool = False) -> None:
    """Draw the fitted rate over the measured one, less one: the Miss column of a fit's report."""
    # The misses are those of the rows, whatever case the model was carried to.
    shared, names = _names([Series(replace(s.model, _scaling=None, _decipher={})) for s in series])
    worst = 1.0  # a narrower axis would make rounding look like a trend
    for place, (each, name) in enumerate(zip(series, names, strict=True)):
        sizes, rates = _sizes(each.model.rows), [row.ops_per_sec for row in each.model.rows]
        miss_pct = 100 * (each.model._predicted() / np.array(rates) - 1)
        look = style.point(1 if len(series) == 1 else place)
        ax.vlines(sizes, 0, miss_pct, color=look["color"], linewidth=0.8)
        ax.plot(sizes, miss_pct, linestyle="none", label=name, **look)
        worst = max(worst, np.abs(miss_pct).max())
    style.level(ax, 0, "_exact")
    title = "" if under_fit else f"Residuals{f': {shared}' * bool(shared)}"
    style.dress(ax, title, _X_LABEL, "Fit's miss (%)")
    ax.set_ylim(-1.3 * worst, 1.3 * worst)
    if not under_fit:
        _length_axis(ax, [size for each in series for size in _sizes(each.model.rows)])
    if len(series) > 1:
        ax.set_ylim(top=(1.3 + 0.25 * -(-len(series) // 2)) * worst)  # a band for the legend
        style.legend(ax, columns=2)


def prediction(answered: Prediction, ax: Axes) -> None:
    """Draw a model with the answers that were asked of it, and their ranges."""
    model = replace(answered.choice.model, _warns=False)
    fit([Series(model)], ax)
    measured, asked = measured_lengths(model), [each.bytes or 0 for each in answered.answers]
    ends = [(min(asked), measured[0]), (measured[-1], max(asked))]
    for place, (start, end) in enumerate(pair for pair in ends if pair[0] < pair[1]):
        grid = _between(start, end)
        label = "_" * place + "Extrapolated"
        ax.plot(grid, model.ops_per_sec(grid), color=style.NAVY, linestyle=":", label=label)
    rates, low, high = (
        np.array([getattr(each, f"ops_per_sec{end}") for each in answered.answers])
        for end in ("", "_low", "_high")
    )
    subject = f"{answered.choice.operation}{' decipher' * answered.decipher}"
    ax.errorbar(
        asked,
        rates,
        np.abs([rates - low, high - rates]),
        label=f"Answer for {style.literal(subject)}, with its range",
        linestyle="none",
        marker="o",
        markersize=9,
        markerfacecolor="none",
        color=style.INK,
        capsize=3,
    )
    ax.set_yscale("log")
    _length_axis(ax, [*measured, *asked])
    ax.autoscale()
    _rate_ticks(ax)
    style.legend(ax, loc="lower left")
