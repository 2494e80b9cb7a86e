"""Reasons to distrust a user's rates. `fit` prints them, and so does whatever uses those rows.

They are worked out afresh whenever rows are loaded, so an old profile gets them too, and a
profile that is fitted again with the missing context loses them.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from zcap._catalog.measurement import SET_ASIDE, Measurement, group_series, trusted
from zcap._errors import InputError, Remark
from zcap._messages import warning
from zcap._models.comparison import Comparison, compare
from zcap._models.cost import Model, fit_series, worst_error
from zcap._operations import card_mode
from zcap._readers.context import CPU_TIMED, may_be_cpu_timed
from zcap._readers.names import WORKLOAD_OPERATIONS
from zcap._readers.repeats import clashing_repeats, with_doubt
from zcap._units import format_bytes

_POOR_FIT = 0.10
_FAR_ABOVE = 2.5  # times the published rate, which is more than two generations have gained
_TWO_CARDS = 1.5  # times one card's published rate
_PAST_BELIEF = 5  # even for cards that were counted
_CONFIRMED = "confirmed"  # a user's flag
_COUNTED = "above_published.counted"  # the one such rate that plans use

Fitted = tuple[Model, Comparison | None]


@dataclass(frozen=True)
class Doubt:
    remark: Remark
    rows: Sequence[Measurement]
    sets_aside: bool = False  # plans keep IBM's figure until it is settled


def with_doubts(rows: Sequence[Measurement]) -> tuple[Measurement, ...]:
    """Put each doubt into `extra["doubt"]` of its rows, and flag those that plans set aside."""
    fits: list[Fitted] = []
    for series in group_series(r for r in trusted(rows) if r.operation not in WORKLOAD_OPERATIONS):
        with suppress(InputError):  # whatever uses such a series will say what is wrong with it
            fits.append((fit_series(series), compare(series)))
    doubted = {id(row): row for row in rows}
    for doubt in (*doubts_of_runs(rows), *doubts_of_fits(fits), *doubts_of_timers(fits)):
        for row in doubt.rows:
            marked = with_doubt(doubted[id(row)], doubt.remark.message)
            flags = marked.flags | {SET_ASIDE} if doubt.sets_aside else marked.flags
            doubted[id(row)] = replace(marked, flags=flags)
    return tuple(doubted[id(row)] for row in rows)


def doubts_of_runs(rows: Sequence[Measurement]) -> Iterator[Doubt]:
    """Doubt, file by file, what `openssl speed` ran on, and the clock that it divided by."""
    files: dict[str, list[Measurement]] = {}
    for row in rows:
        if row.interface == "openssl":
            files.setdefault(row.source, []).append(row)
    for source, own in files.items():
        if foreign := [row for row in own if row.machine == "other"]:
            yield Doubt(warning("not_ibm_z", source=source), foreign)
        if flagged := [row for row in own if CPU_TIMED in row.flags]:
            yield Doubt(warning("not_elapsed", source=source), flagged)
        if unsure := [row for row in own if CPU_TIMED not in row.flags and may_be_cpu_timed(row)]:
            names = [row.operation for row in unsure]
            yield Doubt(warning("not_elapsed.maybe", source=source, names=names), unsure)


def doubts_of_fits(fits: Sequence[Fitted]) -> Iterator[Doubt]:
    """Doubt series that disagree with themselves, or are far above the published ones."""
    poor: list[Model] = []
    high: dict[str, dict[str, Sequence[Measurement]]] = {}
    for model, comparison in fits:
        if pair := clashing_repeats(model.rows):
            yield Doubt(warning("repeats_differ", slow=pair[0], fast=pair[1]), model.rows)
        elif worst_error(model) > _POOR_FIT:
            poor.append(model)
        first = model.rows[0]
        if not comparison and card_mode(first.device) and not first.cards and (first.jobs or 1) > 1:
            yield Doubt(warning("no_cards", operation=first.operation), model.rows)
        if comparison and trusted(model.rows):
            row = max(model.rows, key=comparison.excess)
            times = comparison.excess(row)
            if case := _what_settles(row, times):
                at = f" at {format_bytes(row.bytes)} bytes" if row.bytes else ""
                named = high.setdefault(case, {})
                name = f"{row.operation}{at} ({times:.1f} times)"
                named[name] = (*named.get(name, ()), *model.rows)
    for case, named in high.items():
        rows = [row for series in named.values() for row in series]
        yield Doubt(warning(case, names=named), rows, case != _COUNTED)
    if names := [f"{model.operation} by {worst_error(model):.0%}" for model in poor]:
        yield Doubt(warning("poor_fit", names=names), [row for model in poor for row in model.rows])


def _what_settles(row: Measurement, times: float) -> str | None:
    """Return the warning for a rate that is `times` the published one, if any."""
    if _CONFIRMED in row.flags:
        return None
    shared_cards = card_mode(row.device) and row.jobs != 1
    if shared_cards and not row.cards and times > _TWO_CARDS:
        return "above_published.cards"
    if times <= _FAR_ABOVE:
        return None
    if shared_cards and times <= _PAST_BELIEF:
        return _COUNTED
    # `openssl speed` is read as one job unless its output shows more.
    unseen = row.interface == "openssl" and "command" not in row.extra
    uncounted = not row.jobs or (unseen and row.jobs == 1)
    return "above_published.jobs" if uncounted else "above_published.confirm"


def doubts_of_timers(fits: Sequence[Fitted]) -> Iterator[Doubt]:
    """Doubt the rates that Linux's poll timer held below what IBM's card does."""
    held: dict[str, list[Measurement]] = {}
    for model, comparison in fits:
        row = model.rows[0]
        cause = re.search(r"[^;]*poll timer[^;]*", row.extra.get("note", ""))
        most_per_sec = comparison and comparison.best_card_rate(row.bytes)
        below = not most_per_sec or row.ops_per_sec / (row.cards or 1) < most_per_sec
        if cause and below and "floor" in row.flags:
            held.setdefault(cause[0].strip(), []).extend(model.rows)
    for why, rows in held.items():
        names = [row.operation for row in rows]
        yield Doubt(warning("floor.poll_timer", names=names, why=why), rows, sets_aside=True)
