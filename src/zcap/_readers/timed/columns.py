"""One column of a timed table as a series."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from zcap._errors import InputError, Message, some
from zcap._models.series import (
    DAY_S,
    Floats,
    Series,
    held_s,
    on_timeline,
    timeline_of,
    usual_step_s,
)
from zcap._readers.grids import check_limit
from zcap._readers.table import TOTAL
from zcap._readers.timed.figures import PER_INTERVAL, read_figures, title_unit
from zcap._readers.timed.stamps import CellError
from zcap._readers.timed.tables import TimedTable

MAX_LABELS = 1000
_SPAN = "_span"  # Splunk's column of each row's seconds
_VALUE = ("value", "_value")  # in Prometheus's and InfluxDB's exports, all else is a label
_MOST_LISTED = 12
_CLOCKS_GO_BACK_BY_S = 4 * 3600

Rows = NDArray[np.intp]


def choose_column(tables: Sequence[TimedTable], file: str, wanted: str) -> tuple[TimedTable, int]:
    """Find a column by its title or a unique part of it, or else the only one with figures."""
    titles = {
        (table, at): f"{table.sheet} {title}".strip()
        for table in tables
        for at, title in table.titles.items()
        if title
    }
    part = " ".join(wanted.split())
    exact = [key for key, title in titles.items() if part == title]
    whole = [key for key in titles if key[0].titles[key[1]].casefold() == part.casefold()]
    if len(exact or whole) == 1:
        return (exact or whole)[0]
    offered = [key for key in titles if key[1] in key[0].figure_columns and titles[key] != _SPAN]
    fitting = [key for key in offered if part.casefold() in titles[key].casefold()]
    fitting = [key for key in fitting if not part and titles[key].lower() in _VALUE] or fitting
    if len(fitting) == 1:
        return fitting[0]
    if not offered:
        raise InputError(f"{file} has no column of figures with a title; add one.")
    names = [titles[key] for key in fitting or offered]
    if len(set(names)) == 1 < len(names):
        raise InputError(f"{file} has several columns titled {names[0]!r}; rename or remove one.")
    listed = some(map(repr, names), _MOST_LISTED)
    problem = f"{'several columns' if fitting else 'no column'} with {part!r} in the title"
    raise InputError(
        f"{file} has {problem if part else 'several columns of figures'}; it has {listed}. "
        f"Name one by its title or a unique part of it, as in {file}#TITLE."
    )


def read_column(
    table: TimedTable, column: int, name: str, kind: str, series_per: str | None
) -> Series:
    """Read a column. Rows of one time that differ in a label are added."""
    title = table.titles[column]
    place = f"{table.name}, column {title}" if title else table.name
    try:
        unit = title_unit(title, kind)
        figures, per_s = read_figures(table.cells[column], kind, table.delimiter, unit)
    except CellError as error:
        raise table.error(error.position, column, error.clause) from None
    except InputError as error:
        raise InputError(f"{table.name}: {error}") from None
    if (wrong := (figures < 0) | np.isinf(figures)).any():
        at = np.argmax(wrong)
        raise table.error(
            at, column, f"{figures[at]:g} is not a load; write 0 or more, or nothing."
        )
    if kind == "level":
        per_s[:] = 1
    elif series_per is None and (figures[np.isnan(per_s)] > 0).any():
        raise InputError(
            Message(
                "{} does not say whether its figures are per second or count a whole interval; "
                "give $series_per as second or interval, or end its title with a unit such as /s.",
                place,
            )
        )
    per_s[np.isnan(per_s)] = PER_INTERVAL if series_per == "interval" else 1
    if len(figures) < 2 or table.start_s.min() == table.start_s.max():
        raise InputError(
            f"{place} has fewer than two times; give more, or one figure in its place."
        )
    groups = [rows for rows in _rows_by_label(table, column) if not np.isnan(figures[rows]).all()]
    if not groups:
        raise InputError(f"{place} has no figures; fill it, or name another.")
    parts = [_one_label(table, column, name, rows, figures, per_s) for rows in groups]
    return parts[0] if len(parts) == 1 else _added(parts)


def _rows_by_label(table: TimedTable, column: int) -> list[Rows]:
    """Split the rows by the columns, such as an instance, that tell those of one time apart."""
    order = np.argsort(table.start_s, kind="stable")
    apart_s = np.diff(table.start_s[order])
    together = apart_s < 60  # systems write their records a few seconds apart
    if not together.any():
        return [order]
    all_are_labels = table.titles[column].lower() in _VALUE
    labels = []
    for other in table.titles:
        if other != column and (all_are_labels or other not in table.figure_columns):
            codes, different = pd.factorize(table.cells[other])
            differs = np.diff(codes[order]) != 0
            telling = differs[apart_s == 0].any() or differs[together].mean() > 0.25
            if telling and len(different) < len(order):
                labels.append(other)
    if not labels:
        return [order]
    keys = table.cells[labels].iloc[order].fillna("").astype(str)
    groups = keys.groupby(labels if labels[1:] else labels[0]).indices
    check_limit(len(groups), MAX_LABELS, "different labels", table.name)
    kept = []
    for rows in groups.values():
        names = [label.strip("*() ").lower() for label in keys.iloc[rows[0]]]
        if set(names) <= {"", "all"} and table.cells[column].iloc[order[rows]].notna().any():
            clause = "it names no one source, so it may be a total; remove such rows, or name them."
            raise table.error(order[rows[0]], labels[0], clause)
        if not any(map(TOTAL.fullmatch, names)):
            kept.append(order[rows])
    return kept


def _one_label(
    table: TimedTable, column: int, name: str, rows: Rows, figures: Floats, per_s: Floats
) -> Series:
    values = figures[rows]
    firsts = np.flatnonzero(np.diff(table.start_s[rows], prepend=-np.inf))
    if len(firsts) < len(rows):
        _check_repeats(table, column, rows)
    start_s = table.start_s[rows[firsts]]
    step_s = usual_step_s(start_s if len(start_s) > 1 else np.unique(table.start_s))
    _check_not_a_counter(table, column, rows, values)
    places = np.searchsorted(start_s, table.start_s[rows])
    # A day that "ends" on a date is that date.
    if table.stamps_are_ends and step_s < DAY_S:
        lengths_s = held_s(-start_s[::-1], step_s)[::-1]
        start_s = start_s - lengths_s
    else:
        lengths_s = held_s(start_s, step_s)
    over_s = per_s[rows]
    if (counted := over_s == PER_INTERVAL).any():
        interval_s = lengths_s[places]
        for span in (at for at, title in table.titles.items() if title == _SPAN):
            stated = pd.to_numeric(table.cells[span], errors="coerce").to_numpy(np.float64)[rows]
            interval_s = np.where(stated > 0, stated, interval_s)
        over_s = np.where(counted, interval_s, over_s)
    values = np.fmax.reduceat(values / over_s, firsts)
    offset_s = None if table.utc_offset_s is None else table.utc_offset_s[rows[firsts]]
    return Series(name, start_s, offset_s, step_s, values, float(np.nanmax(values)))


def _check_repeats(table: TimedTable, column: int, rows: Rows) -> None:
    """Allow a row that was copied, and the hour that comes twice when clocks go back."""
    start_s = table.start_s[rows]
    repeats = np.flatnonzero(np.diff(start_s) == 0)
    titled = [at for at, title in table.titles.items() if title or at == column]
    earlier, later = (
        table.cells.iloc[rows[at]][titled].to_numpy(object, na_value="")
        for at in (repeats, repeats + 1)
    )
    clashes = repeats[(earlier != later).any(axis=1)]
    if table.utc_offset_s is None:
        days, time_s = np.divmod(start_s[clashes], DAY_S)
        once_a_year = (np.diff(np.unique(days)) > 300).all() and start_s[-1] > start_s[0]
        at_night = (time_s < _CLOCKS_GO_BACK_BY_S).all()
        if (
            once_a_year
            and at_night
            and all(np.ptp(time_s[days == day]) < 3600 for day in set(days))
        ):
            return
    if len(clashes):
        other = table.cells.index[rows[clashes[0]]]
        raise table.error(
            rows[clashes[0] + 1],
            column,
            f"row {other} has the same time and other figures; remove one, or add a column of "
            "names that tells them apart, and they will be added.",
        )


def _check_not_a_counter(table: TimedTable, column: int, rows: Rows, values: Floats) -> None:
    """Refuse a Prometheus counter, whose name ends in _total, if it was exported with no rate()."""
    title = table.titles[column]
    names = [title, *map(str, table.cells.iloc[rows[0]])] if title.lower() in _VALUE else [title]
    if any(re.fullmatch(r"\w+_total(\{.*)?", name) for name in names):
        steps = np.diff(values)
        if np.sum(steps > 0) > 20 * np.sum(steps < 0):  # it falls only at a restart
            clause = "it holds a running total; export its rate, as with rate(NAME[5m])."
            raise table.error(rows[0], column, clause)


def _added(parts: Sequence[Series]) -> Series:
    """Add each label's series, over the time from its first row to its last."""
    timeline = timeline_of(parts, ())
    assert timeline is not None
    middle_s = timeline.start_s + timeline.step_s / 2
    total, seen = np.zeros(len(middle_s)), np.zeros(len(middle_s), dtype=bool)
    for part in parts:
        # Containers come and go under new names, so one that has ended adds nothing.
        lives = (part.start_s[0] <= middle_s) & (middle_s < part.start_s[-1] + part.step_s)
        total += np.where(lives, on_timeline(part, timeline), 0)
        seen |= lives
    values, peak = np.where(seen, total, np.nan), float(total.max())
    return Series(
        parts[0].name, timeline.start_s, timeline.utc_offset_s, timeline.step_s, values, peak
    )
