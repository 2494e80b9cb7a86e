"""The look that all plots share. No two series differ by colour alone, so grey prints work."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.text import Annotation
from matplotlib.ticker import FuncFormatter, MaxNLocator

from zcap._reports.text import UNPRINTABLE

Look = dict[str, Any]  # keyword arguments for matplotlib

INK, GREY = "#1a1a1a", "#666666"
NAVY, ORANGE, TEAL, SKY, AMBER = "#12395f", "#d97a12", "#1b8a78", "#a9cbe8", "#f3b466"
_COLOURS = (NAVY, ORANGE, TEAL, "#8c2d5b", "#5b9bd5", "#5c4a1e", "#b39700", INK)
_DASHES = (
    "-",
    (0, (5, 2)),
    (0, (1, 1.2)),
    (0, (6, 1.5, 1, 1.5)),
    (0, (2.5, 1.5)),
    (0, (5, 1.2, 1, 1.2, 1, 1.2)),
    (0, (10, 2)),
    (0, (1, 3)),
)
_MARKERS = "os^DvPX*"
MOST_SERIES = len(_COLOURS)


def line(index: int, **changes: Any) -> Look:
    return {"color": _COLOURS[index], "linestyle": _DASHES[index], "linewidth": 1.8, **changes}


def point(index: int, **changes: Any) -> Look:
    return {"color": _COLOURS[index], "marker": _MARKERS[index], "markersize": 5.5, **changes}


def bar(fill: str, hatch: str | None = None) -> Look:
    return {"facecolor": fill, "hatch": hatch, "edgecolor": INK, "linewidth": 0.6}


def place_of(kind: str) -> int:
    """Give a kind of hardware the same look in every plot."""
    return {"cp": 0, "accelerator": 1, "coprocessor": 2, "ep11": 3, "ifl": 4, "ziip": 5}[kind]


def literal(text: str, most: int = 48) -> str:
    """Keep a user's text as text: matplotlib reads $ as maths, and hides a label after _."""
    text = UNPRINTABLE.sub(" ", text)
    if len(text) > most:  # names often differ only at the end
        text = f"{text[: most // 2]}...{text[3 - most // 2 :]}"
    return " " * text.startswith("_") + text.replace("$", r"\$")


def titled(machine: str, title: str) -> str:
    return f"{literal(machine)}: {title}" if machine else title


def _size_in(ax: Axes) -> tuple[float, float]:
    """Return about how wide and high a plot is, before its figure is laid out."""
    return ax.bbox.width / ax.figure.dpi, ax.bbox.height / ax.figure.dpi


def dress(ax: Axes, title: str, x: str, y: str) -> None:
    """Name a plot and its axes."""
    title = textwrap.fill(title, 72 if _size_in(ax)[0] > 4 else 46)
    ax.set_title(title, loc="left", fontsize=10.5, fontweight="bold", color=INK)
    ax.set_xlabel(x, fontsize=9.5)
    ax.set_ylabel(y, fontsize=9.5)
    ax.tick_params(labelsize=9, color=GREY)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis="y", color="#e8e8e8", linewidth=0.7)
    ax.set_axisbelow(True)


def legend(ax: Axes, columns: int = 1, loc: Any = "upper left") -> None:
    """Name the series, in type small enough to fit across the plot."""
    look: Look = {"loc": loc, "ncols": columns, "columnspacing": 1, "edgecolor": "none"}
    width = ax.legend(fontsize=8.5, **look).get_window_extent().width
    size = 8.5 * min(1.04 * ax.bbox.width / width, 1)
    ax.legend(fontsize=size, framealpha=0.9, **look).set_in_layout(False)


def room_for_legend(ax: Axes, highest: float, columns: int, log_from: float = 0) -> None:
    """Put the legend in a band above the data, where it hides nothing."""
    lines = [1 + label.count("\n") for label in ax.get_legend_handles_labels()[1]]
    rows = max(map(sum, np.array_split(lines, columns)))
    filled = max(0.96 - 0.19 * rows / _size_in(ax)[1], 0.4)
    if log_from:
        ax.set_yscale("log")
        ax.set_ylim(log_from, log_from * (highest / log_from) ** (1 / filled))
    else:
        ax.set_ylim(0, highest / filled)
    legend(ax, columns)


def plain_ticks(axis: Axis, whole: bool = False) -> None:
    """Write 15,000 rather than 1.5 under a small 1e4."""
    if axis.get_scale() == "linear":
        axis.set_major_locator(MaxNLocator(6, integer=whole, steps=[1, 2, 5, 10], min_n_ticks=1))
    axis.set_major_formatter(FuncFormatter(lambda value, _: _tick(value)))


def _tick(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e10 else f"{value:.4g}"


def level(ax: Axes, y: float, label: str, dashed: bool = False) -> None:
    """Draw a limit across the plot."""
    style = {"color": GREY, "linestyle": (0, (3, 3))} if dashed else {"color": INK}
    ax.axhline(y, linewidth=0.9, label=label, zorder=1.5, **style)


def tag(
    ax: Axes, text: str, x: float, y: float, dx: float = 0, dy: float = 3, **style: Any
) -> Annotation:
    """Write a figure beside its point, on white so that no line runs through it."""
    box = {"facecolor": "white", "edgecolor": "none", "pad": 0.6, "alpha": 0.85}
    style = {"ha": "center", "va": "bottom", "fontsize": 8.5, "color": INK, "bbox": box, **style}
    return ax.annotate(text, (x, y), (dx, dy), textcoords="offset points", **style)
