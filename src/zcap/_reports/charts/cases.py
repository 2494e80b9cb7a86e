"""Plots of many plans: a sweep as lines, and a comparison as bars."""

import string
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from zcap._errors import InputError
from zcap._operations import CARD_MODES
from zcap._planning.comparison import Comparison
from zcap._planning.request import meanings, option_names
from zcap._planning.site.comparison import SiteComparison
from zcap._planning.site.host import FIELDS
from zcap._planning.site.keys import key_meanings
from zcap._reports.charts import style
from zcap._reports.document import cell_text, number
from zcap._words import plural

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = {"cp": "cp_required", **{mode: f"{mode}_total" for mode in CARD_MODES}}
CASES_ACROSS = 4
_MOST_MARKED = 40
_AXES = {
    "rate": "Peak rate (a second)",
    "bytes_per_sec": "Data rate (bytes a second)",
    "app_cpu_us": "Application CP time (\N{MICRO SIGN}s each)",
    "current_msu": "Already in use (MSU)",
    "key_bits": "Key size (bits)",
}
_UNITS = {"SHARE": "%", "SIZE": "bytes"}
_BARS = {
    "cp": style.bar(style.NAVY),
    "ifl": style.bar(style.TEAL, ".."),
    "ziip": style.bar(style.GREY, "--"),
    "accelerator": style.bar(style.AMBER, "////"),
    "coprocessor": style.bar(style.SKY),
    "ep11": style.bar("white", "xx"),
}


def _title(kind: str) -> str:
    return "Processors" if kind == "cp" else plural(kind)


def _is_share(name: str) -> bool:
    return key_meanings(name)[0].metavar == "SHARE"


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
        label = style.literal(", ".join(words), 60) + " (no plan)" * bool(np.isnan(y).all())
        place = index if others else style.place_of(kind)
        look = style.line(place) | (style.point(place) if len(x) <= _MOST_MARKED else {})
        changes = np.pad(y[1:] != y[:-1], 1, constant_values=True)
        kept = changes[1:] | changes[:-1] | (len(x) <= _MOST_MARKED)
        # Between two rows the step's place is unknown, so the higher count holds.
        where: Any = "post" if np.nan_to_num(y[-1] - y[0]) < 0 else "pre"
        scale = 100 if _is_share(along) else 1
        ax.step(scale * x[kept], y[kept], where=where, label=label, clip_on=False, **look)
        highest = max(highest, np.nan_to_num(y).max())
    unit = _UNITS.get(meanings(along)[0].metavar or "", "count")
    x_label = _AXES.get(along, f"{along.replace('_', ' ').capitalize()} ({unit})")
    subject = _title(kinds[0]) if len(kinds) == 1 else "Hardware"
    spares = ", spares included" * (list(kinds) != ["cp"])
    y_label = f"{subject if len(kinds) == 1 else 'Processors and cards'} (count)"
    style.dress(ax, f"{subject} needed{spares}", x_label, y_label)
    style.plain_ticks(ax.xaxis)
    style.plain_ticks(ax.yaxis, whole=True)
    style.room_for_legend(ax, highest, columns=2 if len(others) < 2 else 1)


def comparison(compared: Comparison, first: int, ax: Axes) -> None:
    """Draw the counts of CASES_ACROSS cases from `first`, on the scale of all the cases."""
    counts = [
        {kind: case.figures[column] for kind, column in _COLUMNS.items()} if case.plan else {}
        for case in compared.cases
    ]
    labels = _labels(compared, [bool(case.plan and case.plan.feasible) for case in compared.cases])
    _count_bars(counts, labels, first, _title, ax)
    style.dress(ax, "Hardware for each case, spares included", "", "Processors and cards (count)")


def site_hardware(compared: SiteComparison, machine: int, first: int, ax: Axes) -> None:
    """Draw what one of a site's machines needs today, or a standby in a failure."""
    found = [case.machines[machine] if case.plan else None for case in compared.cases]
    site = compared.cases[0].plan
    stands_by = site and site.orders[machine].cpc not in [each.name for each in site.machines]
    needs = [each and (each.with_failures if stands_by else each.today) for each in found]
    counts = [
        {kind: getattr(need, name) for kind, name in FIELDS.items()} if need else {}
        for need in needs
    ]
    labels = _labels(compared, [bool(each and each.feasible) for each in found])
    _count_bars(counts, labels, first, plural, ax)
    when = "for growth and failures" if stands_by else "at today's peak"
    title = f"{_machine(compared, machine)}Hardware {when}, spares included"
    style.dress(ax, title, "", "Processors and cards (count)")


def site_msu(compared: SiteComparison, machine: int, first: int, ax: Axes) -> None:
    """Draw each case's difference in MSU from the site as it is, with its range."""
    changes = [case.machines[machine].difference if case.plan else {} for case in compared.cases]
    figures = np.array(
        [[change.get(f"msu_used{end}") for end in ("_low", "", "_high")] for change in changes],
        dtype=float,
    )
    for at, (low, value, high) in enumerate(figures[first : first + CASES_ACROSS]):
        if not np.isnan(value):
            ax.bar(at, value, 0.5, **_BARS["coprocessor"])
            ax.errorbar(at, value, [[value - low], [high - value]], color=style.INK, capsize=4)
            low_text, text, high_text = (f"{round(end):+,}" for end in (low, value, high))
            text += f" ({low_text} to {high_text})" * (low_text != high_text)
            style.tag(ax, text.replace("+0", "0"), at, max(high, 0))
    least, most = min(np.nanmin(figures), 0), max(np.nanmax(figures), 1)
    ax.set_ylim(1.1 * least, most + 0.12 * (most - least))
    ax.axhline(0, color=style.INK, linewidth=0.9)
    feasible = [bool(case.plan and case.machines[machine].feasible) for case in compared.cases]
    _name_cases(_labels(compared, feasible), first, ax)
    title = f"{_machine(compared, machine)}MSU that each case adds, with its range"
    style.dress(ax, title, "", "Difference from A (MSU)")
    style.plain_ticks(ax.yaxis)


def _machine(compared: SiteComparison, index: int) -> str:
    machines = compared.cases[0].machines
    return f"{style.literal(machines[index].cpc)}: " * (len(machines) > 1)


def _labels(compared: Comparison | SiteComparison, feasible: Sequence[bool]) -> list[list[str]]:
    labels = []
    cases: Sequence[Any] = compared.cases
    for letter, case, met in zip(string.ascii_uppercase, cases, feasible, strict=False):
        words = [style.literal(_setting(*change), 30) for change in case.changes.items()]
        notes = ["(refused)"] if not case.plan else ["(cannot be met)"] * (not met)
        if any(each.refused for each in getattr(case, "untouched", ())):
            notes.append("(not applied to all)" if case.touched else "(not applied)")
        labels.append([letter, *(words or ["as it is"]), *notes])
    return labels


def _name_cases(labels: Sequence[Sequence[str]], first: int, ax: Axes) -> None:
    labels = labels[first : first + CASES_ACROSS]
    folded = [
        "\n".join(textwrap.fill(word, 90 // len(labels), break_long_words=False) for word in words)
        for words in labels
    ]
    ax.set_xticks(range(len(labels)), folded, fontsize=8.5)
    ax.set_xlim(-0.55, len(labels) - 0.45)


def _count_bars(
    counts: Sequence[Mapping[str, int | None]],
    labels: Sequence[Sequence[str]],
    first: int,
    title: Callable[[str], str],
    ax: Axes,
) -> None:
    """Draw a group of bars for each case. A count is None where no model is big enough."""
    kinds = [kind for kind in _BARS if any(case.get(kind, 0) != 0 for case in counts)]
    highest = max(1, *(count or 0 for case in counts for count in case.values()))
    shown, width = counts[first : first + CASES_ACROSS], 0.8 / max(len(kinds), 1)
    for place, kind in enumerate(kinds):
        x = np.arange(len(shown)) + (place + 0.5) * width - 0.4
        ax.bar(x, [case.get(kind) or 0 for case in shown], width, label=title(kind), **_BARS[kind])
        for at, case in zip(x, shown, strict=True):
            if case:
                count = case[kind]
                style.tag(ax, "too\nmany" if count is None else number(count), at, count or 0)
    _name_cases(labels, first, ax)
    style.plain_ticks(ax.yaxis, whole=True)
    style.room_for_legend(ax, 1.12 * highest, columns=4)
