"""Plots as files. These use no pyplot, so they need no display and leave no window open."""

import contextlib
import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from zcap._errors import InputError

MOST_CHARTS = 24  # on one sheet
_UNDER_IN = 1.1
_DPI = 150
# Without a date and with fixed ids, the same result gives the same bytes.
_METADATA: dict[str, dict[str, Any]] = {
    "png": {},
    "svg": {"Date": None, "Creator": None, "Format": None, "Type": None},
    "pdf": {"CreationDate": None},
}


@dataclass(frozen=True)
class Chart:
    """One plot, not yet drawn. `under` draws a low strip that shares its x axis."""

    draw: Callable[[Axes], None]
    caption: str = ""
    under: Callable[[Axes], None] | None = None
    size_in: tuple[float, float] = (7.0, 3.5)
    leads: bool = False  # a page opens on it


def save(charts: Sequence[Chart], path: Path, kind: str) -> None:
    """Write the charts on one sheet, as png, svg or pdf."""
    if not charts:
        raise InputError("The result holds nothing to plot; drop --plot.")
    with _own_style():
        _sheet(charts).savefig(path, format=kind, dpi=_DPI, metadata=_METADATA[kind])


def as_svg(chart: Chart) -> tuple[bytes, str]:
    """Return a chart for a page, and its title. Its text stays text, for the browser to set."""
    with _own_style({"svg.fonttype": "none"}):
        figure, file = _sheet([chart]), io.BytesIO()
        figure.savefig(file, format="svg", metadata=_METADATA["svg"])
    title = figure.axes[0].get_title("left")
    return file.getvalue(), title.replace("\n", " ").replace(r"\$", "$")


@contextlib.contextmanager
def _own_style(settings: dict[str, Any] | None = None) -> Iterator[None]:
    """Set the user's matplotlibrc aside, which could ask for LaTeX or a dark background."""
    own = {"svg.hashsalt": "zcap", **(settings or {})}
    with style.context(["default", own]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # a name in another script
        yield


def _sheet(charts: Sequence[Chart]) -> Figure:
    shown = charts[:MOST_CHARTS]
    columns = 1 if len(shown) <= 3 else 2 if len(shown) <= 12 else 3
    rows = -(-len(shown) // columns)
    width_in, height_in = max(chart.size_in for chart in shown)
    height_in += _UNDER_IN * any(chart.under for chart in shown)
    figure = Figure(figsize=(width_in * columns, height_in * rows))
    figure.set_layout_engine("constrained", hspace=0.08, wspace=0.04)
    for chart, cell in zip(shown, figure.add_gridspec(rows, columns), strict=False):  # type: ignore[call-overload]
        if chart.under is None:
            chart.draw(figure.add_subplot(cell))
            continue
        parts = cell.subgridspec(2, 1, height_ratios=[3, 1], hspace=0)
        main, strip = parts.subplots(sharex=True)
        chart.draw(main)
        chart.under(strip)
        main.set_xlabel("")
    if len(shown) < len(charts):
        figure.suptitle(f"The first {len(shown)} of {len(charts)} plots", fontweight="bold")
    return figure
