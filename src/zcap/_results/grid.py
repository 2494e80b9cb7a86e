"""A grid of options, sized in as few calls as its numeric options allow."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zcap._catalog.published import measurements
from zcap._errors import InputError
from zcap._inputs.assembly import Files, site_of
from zcap._inputs.keys import (
    RATES,
    Unread,
    defaults_of,
    meaning,
    owners,
    parse_option,
    parse_options,
)
from zcap._results.figures import Today, columns_of
from zcap._sizing import checks, scenarios
from zcap._sizing.choice import choices
from zcap._sizing.flows import Clock
from zcap._workloads.options import LARGEST, OptionError

MOST_POINTS = 2_000_000
_CHUNK_POINTS = 15_000  # keeps the temporary arrays small
_ARRAY = object()  # stands for any value that can be sized together with others

Indices = NDArray[np.intp]
Axis = Mapping[str, Sequence[Any]]  # options whose values are paired row by row, as typed


@dataclass(frozen=True)
class Column:
    """One option's values. One that cannot be read keeps its text, and has an error."""

    values: list[Any]
    errors: dict[int, str]


@dataclass(frozen=True)
class Block:
    """Some rows of the grid, with their figures or the reason that they have none."""

    rows: Indices
    figures: Mapping[str, Any]
    refused: str | None = None


def check_size(lengths: Sequence[int]) -> None:
    points = math.prod(lengths)
    if points > MOST_POINTS:
        raise InputError(
            f"The grid has {points:,} points and the limit is {MOST_POINTS:,}; use fewer values, "
            "or several sweeps."
        )


def length_of(axis: Axis) -> int:
    return len(next(iter(axis.values())))


def read_column(name: str, raw: Sequence[Any], workload: str | None) -> Column:
    parse, values, errors = meaning(name, workload).parse, list[Any](), {}
    for index, value in enumerate(raw):
        try:
            if type(value) in (int, float) and 0 < value < LARGEST:
                values.append(parse(value))  # a million plain numbers take the short way
            elif value is None or (name in RATES and value in (0, "0")):
                values.append(None if value is None else 0.0)
            else:
                values.append(parse_option(name, value, workload))
        except InputError:
            try:  # by another workload's meaning, or else for the message that names the option
                values.append(parse_option(name, value, workload))
            except OptionError as error:
                values.append(str(value))
                errors[index] = error.args[0]
    return Column(values, errors)


def blocks(
    fixed: Mapping[str, Any], axes: Sequence[Mapping[str, Column]], workload: str, files: Files
) -> Iterator[Block]:
    """Size every combination of the axes that is of one workload. `fixed` options are as typed.

    Rows are numbered with the last axis changing fastest.
    """
    parsed, unread = {}, []
    try:
        parsed = parse_options({**fixed, "workload": workload})
    except OptionError as error:
        unread = [error.args[0]]
    given = {**parsed, **{name: column.values[0] for axis in axes for name, column in axis.items()}}
    # Which interval is the peak, and which row of a profile fits, can depend on any option.
    over_time = "hours" in given or any(isinstance(value, Unread) for value in given.values())
    split = [_parts(axis, workload, "profile" in given, over_time) for axis in axes]
    shape = [len(next(iter(axis.values())).values) for axis in axes]
    for parts in itertools.product(*split):
        sizes = [len(indices) for indices, _, _ in parts]
        errors = [*unread, *(error for _, _, own in parts for error in own)]
        for start in range(0, math.prod(sizes), _CHUNK_POINTS):
            flat = np.arange(start, min(start + _CHUNK_POINTS, math.prod(sizes)))
            places = np.unravel_index(flat, sizes) if axes else ()
            picked = [indices[place] for (indices, _, _), place in zip(parts, places, strict=True)]
            rows = np.asarray(np.ravel_multi_index(picked, shape)) if axes else flat
            own = {
                name: value[place] if isinstance(value, np.ndarray) else value
                for (_, values, _), place in zip(parts, places, strict=True)
                for name, value in values.items()
                if value is not None
            }
            yield Block(rows, {}, errors[0]) if errors else sized(rows, parsed | own, files)


def _parts(
    axis: Mapping[str, Column], workload: str, with_profile: bool, over_time: bool
) -> list[tuple[Indices, dict[str, Any], list[str]]]:
    """Group an axis' rows that can be sized together, with their values and their errors."""
    marks = []
    for name, column in axis.items():
        spec = meaning(name, workload)
        vector = (
            spec.vector and not over_time and not (with_profile and owners(name) and spec.of_unit)
        )
        # At these values a workload may drop a path or refuse, which an array cannot do in part.
        special = {None, *defaults_of(name), 0, 1, math.inf}
        if spec.metavar == "SIZE":
            special |= {row.bytes for row in measurements()}  # some hold for their length alone
        marks.append(
            [
                _ARRAY if vector and type(v) in (int, float) and v not in special else v
                for v in column.values
            ]
        )
    groups: dict[tuple[Any, ...], list[int]] = {}
    for index, key in enumerate(zip(*marks, strict=True)):
        groups.setdefault(key, []).append(index)
    parts = []
    for key, rows in groups.items():
        values = {
            name: np.array([column.values[row] for row in rows]) if mark is _ARRAY else mark
            for (name, column), mark in zip(axis.items(), key, strict=True)
        }
        errors = [column.errors[rows[0]] for column in axis.values() if rows[0] in column.errors]
        if values.get("workload", workload) == workload:
            parts.append((np.array(rows), values, errors))
    return parts


def sized(rows: Indices, given: Mapping[str, Any], files: Files) -> Block:
    """Size rows at today's rates, each with the card modes that suit it."""
    rates = [name for name in RATES if name in given]
    idle = bool(rates) and not any(np.any(given[name]) for name in rates)
    try:
        site = site_of({**given, **dict.fromkeys(rates[:1] * idle, 1.0)}, files, idle)
        usual = scenarios.usual(site, site.cpcs[0], Clock(site.timeline), np.zeros(len(rows), int))
        found, best = choices([usual])
        chosen = {index: _row(Today(found[index]), len(rows)) for index in np.unique(best)}
    except InputError as error:
        return Block(rows, {}, error.args[0])
    _, first = chosen.popitem()
    for index, other in chosen.items():
        first = {
            name: np.where(np.ravel(best) == index, other[name], first[name]) for name in first
        }
    return Block(rows, first)


def _row(today: Today, count: int) -> dict[str, Any]:
    """Return the figures, and each row's warning codes as one text."""
    found = [
        *today.past_limits,
        *today.unmet,
        *checks.doubtful_inputs(today.choice),
        *(each for costing in today.costings.values() for each in costing.derivation.findings),
    ]
    raised = [
        (each.code, np.broadcast_to(np.ravel(each.when), count))
        for each in found
        if np.any(each.when)
    ]
    pattern = np.zeros(count, dtype=np.int64)
    for _, mask in raised:
        pattern = 2 * pattern + mask
    _, firsts, kinds = np.unique(pattern, return_index=True, return_inverse=True)
    texts = [" ".join(dict.fromkeys(code for code, mask in raised if mask[row])) for row in firsts]
    return {**columns_of(today), "warnings": np.array(texts, dtype=object)[kinds]}
