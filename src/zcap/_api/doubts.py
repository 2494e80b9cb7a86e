"""Reasons to distrust a user's rates. `fit` prints them, and so does whatever uses those rows.

They are worked out afresh whenever rows are loaded, so an old profile gets them too, and a
profile that is fitted again with the missing context loses them.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from zcap._catalog.measurement import SET_ASIDE, Measurement, group_series, trusted
from zcap._errors import InputError, Remark, either
from zcap._models.comparison import Comparison, compare
from zcap._models.cost import Model, fit_series, worst_error
from zcap._operations import card_mode
from zcap._readers.context import CPU_TIMED, extra_number, may_be_cpu_timed
from zcap._readers.names import WORKLOAD_OPERATIONS
from zcap._readers.repeats import REPEATS_DIFFER, with_doubt
from zcap._units import format_bytes

_POOR_FIT = 0.10
_FAR_ABOVE = 2.5  # times the published rate, which is more than two generations have gained
_TWO_CARDS = 1.5  # times one card's published rate
_PAST_BELIEF = 5  # even for cards that were counted
_CONFIRMED = "confirmed"  # a user's flag
_NAMED = 3
_KEPT = "Plans keep IBM's figure until"
_COUNT_CARDS = (
    f"{_KEPT} you say how many cards shared the work, in a cards column or with zcap fit --cards."
)
_COUNT_JOBS = (
    f"{_KEPT} you say how many jobs shared the work, in a jobs column or by keeping the openssl "
    "command line in the file."
)
_CONFIRM = f"{_KEPT} you correct its unit or its jobs, or give the row the flag {_CONFIRMED}."
_CHECK = "Plans use it, since the row counts its cards; check that count."

Fitted = tuple[Model, Comparison | None]


@dataclass(frozen=True)
class Doubt:
    remark: Remark
    rows: Sequence[Measurement]
    sets_aside: bool = False  # plans keep IBM's figure until it is settled


def some(names: Iterable[str]) -> str:
    """List the first few names, and count the rest."""
    listed = list(dict.fromkeys(names))
    if len(listed) > _NAMED + 1:
        listed = [*listed[:_NAMED], f"{len(listed) - _NAMED} more"]
    return either(listed, "and") if listed else ""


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
            message = (
                f"{source} was not measured on IBM Z (see its compiler or CPUINFO line), so plans "
                "will not use it; run openssl speed on the system that you are sizing."
            )
            yield Doubt(Remark("not_ibm_z", message), foreign)
        flagged = [row for row in own if CPU_TIMED in row.flags]
        unsure = [row for row in own if CPU_TIMED not in row.flags and may_be_cpu_timed(row)]
        yield from (_not_elapsed(group) for group in (flagged, unsure) if group)


def _not_elapsed(rows: Sequence[Measurement]) -> Doubt:
    row = min(rows, key=lambda row: extra_number(row, "cpu_share") or 1)
    sure = row.extra.get("timing") == "cpu"
    start = f"{row.source} {'was run without' if sure else 'shows no sign of'} -elapsed"
    if CPU_TIMED in row.flags:
        effect = (
            "CPU time leaves out the work of a card or the kernel, so rates divided by it are far "
            "too high, and plans will not use them"
        )
    else:
        names = some(row.operation for row in rows)
        effect = f"if a card or the kernel did the work of {names}, those rates are too high"
    if share := extra_number(row, "cpu_share"):
        rate = row.ops_per_sec
        effect += (
            f" ({row.operation} shows {rate:,.0f} a second, but did about {rate * share:,.0f})"
        )
    fix = "Run openssl speed -elapsed ... > FILE 2>&1."
    return Doubt(Remark("not_elapsed", f"{start}: {effect}. {fix}"), rows)


def doubts_of_fits(fits: Sequence[Fitted]) -> Iterator[Doubt]:
    """Doubt series that disagree with themselves, or are far above the published ones."""
    poor: list[Model] = []
    high: dict[str, dict[str, Sequence[Measurement]]] = {}
    for model, comparison in fits:
        if pair := _clashing_repeats(model):
            yield Doubt(_clash(*pair), model.rows)
        elif worst_error(model) > _POOR_FIT:
            poor.append(model)
        first = model.rows[0]
        if not comparison and card_mode(first.device) and not first.cards and (first.jobs or 1) > 1:
            message = (
                f"The rate of {first.operation} is taken as one card's; if more cards shared the "
                "work, add a cards column, or give zcap fit --cards."
            )
            yield Doubt(Remark("no_cards", message), model.rows)
        if comparison and trusted(model.rows):
            row = max(model.rows, key=comparison.excess)
            times = comparison.excess(row)
            if advice := _what_settles(row, times):
                at = f" at {format_bytes(row.bytes)} bytes" if row.bytes else ""
                named = high.setdefault(advice, {})
                name = f"{row.operation}{at} ({times:.1f} times)"
                named[name] = (*named.get(name, ()), *model.rows)
    for advice, named in high.items():
        message = f"The rate of {some(named)} is far above the published one. {advice}"
        rows = [row for series in named.values() for row in series]
        yield Doubt(Remark("above_published", message), rows, advice != _CHECK)
    if names := some(f"{model.operation} by {worst_error(model):.0%}" for model in poor):
        fix = "check those rows, or measure again on a quiet system"
        remark = Remark("poor_fit", f"The fit misses a point of {names}; {fix}.")
        yield Doubt(remark, [row for model in poor for row in model.rows])


def _what_settles(row: Measurement, times: float) -> str | None:
    """Say what to do about a rate that is `times` the published one, if anything."""
    if _CONFIRMED in row.flags:
        return None
    shared_cards = card_mode(row.device) and row.jobs != 1
    if shared_cards and not row.cards and times > _TWO_CARDS:
        return _COUNT_CARDS
    if times <= _FAR_ABOVE:
        return None
    if shared_cards and times <= _PAST_BELIEF:
        return _CHECK
    # `openssl speed` is read as one job unless its output shows more.
    unseen = row.interface == "openssl" and "command" not in row.extra
    return _COUNT_JOBS if not row.jobs or (unseen and row.jobs == 1) else _CONFIRM


def _clashing_repeats(model: Model) -> tuple[Measurement, Measurement] | None:
    repeats: dict[int | None, list[Measurement]] = {}
    for row in sorted(model.rows, key=lambda row: row.ops_per_sec):
        repeats.setdefault(row.bytes, []).append(row)
    for rows in repeats.values():
        if rows[-1].ops_per_sec > REPEATS_DIFFER * rows[0].ops_per_sec:
            return rows[0], rows[-1]
    return None


def _clash(slow: Measurement, fast: Measurement) -> Remark:
    keys = dict.fromkeys([*slow.extra, *fast.extra])
    columns = some(key for key in keys if slow.extra.get(key) != fast.extra.get(key))
    places = " and ".join(
        f"{round(row.ops_per_sec, 2):,.12g} a second ({row.source}, {row.section})"
        for row in (slow, fast)
    )
    return Remark(
        "repeats_differ",
        f"{slow.operation} gives {places}, which were averaged as repeats"
        f"{f' though they differ in {columns}' if columns else ''}; if they are different "
        "tests, tell them apart by device, machine, jobs or system.",
    )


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
        message = (
            f"The rate of {some(row.operation for row in rows)} is not the card's capacity: "
            f"{why}. {_KEPT} you measure again without the timer."
        )
        yield Doubt(Remark("poll_timer", message), rows, sets_aside=True)
