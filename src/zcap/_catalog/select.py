"""The filters that users give for rows, and the order in which series are offered."""

import re
from collections.abc import Iterable, Mapping, Sequence

from zcap._catalog.catalog import PLACES, stated_place
from zcap._catalog.measurement import HOST_KEYS, SERIES_FIELDS, Measurement, Series, group_series
from zcap._errors import InputError, either, nearest, suggest
from zcap._operations import CARD_MODES, card_mode
from zcap._units import parse_count

Filters = Mapping[str, object]

# Where several series match, the earliest value in each list wins, in this order of fields.
_PREFERRED: dict[str, tuple[str, ...]] = {
    "platform": ("zos",),
    "device": PLACES,
    "interface": ("icsf", "native"),
    "key_mode": ("clear", "protected", "secure"),
}
_SPELLINGS = {"z/os": "zos"}


def clean_filters(filters: Filters) -> dict[str, str | int]:
    """Drop the filters that are None, and put the rest in the spelling of the data."""
    cleaned: dict[str, str | int] = {}
    for name, value in filters.items():
        if value is None:
            continue
        if name in ("jobs", "cards"):
            try:
                cleaned[name] = parse_count(value)
            except InputError as error:
                raise InputError(f"{name}: {error}") from None
        else:
            text = str(value).strip().lower()
            cleaned[name] = _SPELLINGS.get(text, text)
    return cleaned


def matching(rows: Iterable[Measurement], filters: Filters) -> list[Measurement]:
    """Return the rows that pass every filter, if any. A device may be named by its card mode."""
    wanted = clean_filters(filters)
    return [row for row in rows if all(_passes(row, *item) for item in wanted.items())]


def require(rows: Sequence[Measurement], filters: Filters) -> list[Measurement]:
    """Return the rows that pass every filter, or name the filter that leaves none."""
    left = list(rows)
    applied: dict[str, str | int] = {}
    for name, value in clean_filters(filters).items():
        passed = matching(left, {name: value})
        if not passed:
            raise InputError(_why_none(rows, left, applied, name, value))
        left = passed
        applied[name] = value
    return left


def preferred_first(rows: Iterable[Measurement]) -> list[Series]:
    """Return the series of some rows, the one that answers by default first.

    That is z/OS; then CPACF, accelerator, coprocessor, EP11; then ICSF, native; then clear,
    protected, secure keys; then the fewest cards and jobs; then the first in `rows`.
    """
    return sorted(group_series(rows), key=lambda series: _rank(series[0]))


def context_of(row: Measurement) -> dict[str, str | int | None]:
    """Return what tells a row's series from the others of its operation."""
    host = {name: row.extra[name] for name in HOST_KEYS if name in row.extra}
    return {**{name: getattr(row, name) for name in SERIES_FIELDS[1:]}, **host}


def _value(row: Measurement, name: str) -> str | int | None:
    value = getattr(row, name) if hasattr(row, name) else row.extra.get(name)
    return value.lower() if isinstance(value, str) else value


def _passes(row: Measurement, name: str, wanted: str | int) -> bool:
    value = _value(row, name)
    if name == "device" and wanted in CARD_MODES:
        return card_mode(row.device) == wanted
    if name == "section":
        return f"{value}.".startswith(f"{wanted}.")
    return value == wanted


def _choices(rows: Iterable[Measurement], name: str) -> list[str]:
    values = dict.fromkeys(_value(row, name) for row in rows)
    return [str(value) for value in values if value is not None]


def _why_none(
    rows: Sequence[Measurement],
    left: Sequence[Measurement],
    applied: Filters,
    name: str,
    value: str | int,
) -> str:
    choices = _choices(left, name)
    scope = either([f"{key} {item}" for key, item in applied.items()], "and") if applied else ""
    start = f"No measurement {f'with {scope} ' if scope else ''}has {name} {value!r}"
    if not choices:
        return f"{start}; they do not state it, so leave {name} out."
    if name == "operation":
        sizes = [choice for choice in choices if _sizeless(choice) == _sizeless(str(value))]
        if len(sizes) > 1:
            return f"{start}; the sizes measured are {either(sizes, 'and')}."
        return f"{start}; {suggest_operation(str(value), choices)}"
    # The name nearest to a machine's is another machine.
    exact = isinstance(value, int) or name == "machine"
    if exact or len(choices) == 1 or matching(rows, {name: value}):
        return f"{start}; use {either(choices)}."
    if name == "device":
        choices += [
            mode for mode in CARD_MODES if mode in set(map(card_mode, choices)) - {*choices}
        ]
    advice = suggest(str(value), choices, f"use {either(choices)}.")
    return f"{start}; {advice}"


def suggest_operation(wrong: str, known: Sequence[str]) -> str:
    """Return the clause that ends an error. An ending such as -verify makes no names alike."""
    longer = [name for name in known if wrong and wrong in name]
    families = {name: re.sub(r"-[a-z]+$", "", name) for name in (*known, wrong)}
    alike = [name for name in known if nearest(families[wrong], [families[name]])]
    otherwise = "`zcap catalog` lists the names."
    if 0 < len(longer) <= 8:
        return suggest(wrong, longer)
    return f"did you mean {meant}?" if (meant := nearest(wrong, alike)) else otherwise


def _sizeless(operation: str) -> str:
    return re.sub(r"[0-9]{3,}", "", operation)


def _rank(row: Measurement) -> tuple[int, ...]:
    values = {**context_of(row), "device": stated_place(row)}
    places = [
        order.index(str(values[name])) if values[name] in order else len(order)
        for name, order in _PREFERRED.items()
    ]
    return (*places, row.cards or 1, row.jobs or 1)
