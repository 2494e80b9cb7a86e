"""`zcap.sweep`."""

import itertools
import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from typing import Any

import numpy as np
import pandas as pd

from zcap._api.context import Files, python_spelling
from zcap._errors import InputError, with_keys
from zcap._inputs.assembly import with_series
from zcap._inputs.keys import RATES, Mean, meaning, parse_options
from zcap._results.figures import COUNTS
from zcap._results.grid import (
    MOST_POINTS,
    Axis,
    Block,
    blocks,
    check_size,
    length_of,
    read_column,
    sized,
)
from zcap._workloads.options import refusal


def sweep(
    workload: str | Iterable[str] | pd.DataFrame | None = None, **options: Any
) -> pd.DataFrame:
    """Size every combination of options: `sweep("tls", rate=range(1000, 50001, 1000))`.

    Any option of `plan` may be a list, range or array. Options that are pandas Series are paired
    row by row and keep their index, as do the columns of a DataFrame in place of `workload`.

    The table has a row for each case: the options given, today's figures, the warning codes, and
    in `refused` the reason why a case has no plan. Over 2,000,000 cases raise InputError.
    """
    cases = (
        workload.to_dict("series") if isinstance(workload, pd.DataFrame) else {"workload": workload}
    )
    if twice := cases.keys() & options.keys():
        raise InputError(f"{twice.pop()} is both a column and an option; give it once.")
    with python_spelling():
        return sweep_options({**cases, **options}, with_keys)


def sweep_options(raw: Mapping[Any, Any], spell: Callable[[str], str] = str) -> pd.DataFrame:
    """Return the table of `sweep`. `spell` rewords the reasons for refusing a case."""
    raw = {name: value for name, value in raw.items() if value is not None}
    axes, index = _axes(raw)
    typed = {name: value for name, value in raw.items() if not any(name in axis for axis in axes)}
    fixed, lengths = parse_options(typed), list(map(length_of, axes))
    check_size(lengths)
    for needed in (("workload",), RATES):
        if not set(needed) & set(raw):
            raise refusal(needed[0], f"${needed[0]} is missing; give one or more.")

    def read(workload: str | None) -> list[dict[str, Any]]:
        return [{name: read_column(name, axis[name], workload) for name in axis} for axis in axes]

    shown, columns, files = read(fixed.get("workload")), _Columns(math.prod(lengths)), Files()
    if not (raw.keys() - typed.keys()) & {"cpc", "encoding", "series_per"}:
        # A file that no row can read is bad input, and not a reason to refuse each.
        files.profile(fixed)
        files.baseline(fixed)
        with_series(fixed, files, {})
    named = next((axis["workload"].values for axis in shown if "workload" in axis), None)
    for workload in dict.fromkeys(named or [fixed["workload"]]):
        # Workloads may read one name differently.
        for block in blocks(typed, read(workload) if named else shown, workload, files):
            columns.fill(block, spell)
    inputs = {
        name: _repeated([value], np.zeros(columns.count, np.int8)) for name, value in fixed.items()
    }
    run, rows = columns.count, None
    for axis, length in zip(shown, lengths, strict=True):
        run //= length
        picks = np.arange(columns.count) // run % length
        inputs |= {name: _repeated(column.values, picks) for name, column in axis.items()}
        rows = index.take(picks) if index is not None and axis is shown[0] else rows
    return pd.DataFrame({name: inputs[name] for name in raw} | columns.finished(), rows, copy=False)


def _axes(raw: Mapping[str, Any]) -> tuple[list[Axis], "pd.Index[Any] | None"]:
    """Return the axes. pandas Series make up the first together, and give it their index."""
    several = {name: value for name, value in raw.items() if _is_axis(name, value)}
    series = {name: value for name, value in several.items() if isinstance(value, pd.Series)}
    axes: list[Axis] = [{n: _listed(n, values)} for n, values in several.items() if n not in series]
    if not series:
        return axes, None
    index = next(iter(series.values())).index
    if other := next((name for name in series if not series[name].index.equals(index)), None):
        raise refusal(
            other,
            f"${other} has another index than ${next(iter(series))}; align them to pair their "
            "rows, or give lists to cross them.",
        )
    paired = {
        n: _listed(n, each.astype(object).where(each.notna(), None)) for n, each in series.items()
    }
    return [paired, *axes], index


def _is_axis(name: str, value: Any) -> bool:
    single = isinstance(value, str | bytes | os.PathLike)
    single |= meaning(name).takes_list and not isinstance(value, pd.Series)
    return isinstance(value, Iterable) and not single and getattr(value, "ndim", 1) > 0


def _listed(name: str, values: Any) -> Sequence[Any]:
    """Return an axis as a sequence, without unrolling one that is far too long."""
    if isinstance(values, Sized):
        check_size([len(values)])
    if hasattr(values, "tolist"):
        values = np.ravel(values).tolist()
    elif not isinstance(values, Sequence):
        values = list(itertools.islice(values, MOST_POINTS + 1))
    if not values:
        raise refusal(name, f"${name} has no values; give one or more.")
    return values  # type: ignore[no-any-return]


def _repeated(values: Sequence[Any], picks: Any) -> Any:
    if (kinds := set(map(type, values))) <= {int, float, Mean} or kinds == {bool}:
        return np.array(values)[picks]
    cells = ["; ".join(v) if isinstance(v, tuple) else getattr(v, "name", v) for v in values]
    if all(value is None or isinstance(value, str) for value in cells):
        return pd.Categorical(cells).take(picks)
    return np.array(cells, dtype=object)[picks]


class _Columns:
    """The figures of a grid as they come in. Text is held as codes, to spare memory."""

    def __init__(self, count: int) -> None:
        self.count = count
        # Any plan names the columns, so that a grid with no plan in it has them too.
        sample = sized(np.arange(1), {"workload": "tls", "rate": 1.0}, Files()).figures
        texts = [name for name in sample if name.endswith(("basis", "model", "bottleneck"))]
        self.labels: dict[str, dict[str, int]] = {n: {} for n in (*texts, "warnings", "refused")}
        self.arrays = {
            name: np.full(count, -1, np.int32) if name in self.labels else np.full(count, np.nan)
            for name in (*sample, "refused")
        }

    def fill(self, block: Block, spell: Callable[[str], str]) -> None:
        figures = {"refused": str(spell(block.refused))} if block.refused else block.figures
        for name, values in figures.items():
            if name in self.labels:
                kinds, texts = pd.factorize(np.atleast_1d(np.asarray(values, dtype=object)))
                known = self.labels[name]
                values = np.array([*(known.setdefault(t, len(known)) for t in texts), -1])[kinds]
            self.arrays[name][block.rows] = np.nan if values is None else values

    def finished(self) -> dict[str, Any]:
        columns: dict[str, Any] = {}
        for name in list(self.arrays):
            values = self.arrays.pop(name)
            if name in self.labels:
                labels = pd.Index(list(self.labels[name]), dtype=object)
                columns[name] = pd.Categorical.from_codes(values, labels)
            elif name == "feasible":
                columns[name] = values == 1
            elif name.endswith(COUNTS) and not np.any(values >= 2.0**63):
                unknown = np.isnan(values)
                counts = np.where(unknown, 0, values).astype(np.int64)
                columns[name] = pd.arrays.IntegerArray(counts, unknown)
            else:
                columns[name] = values
        return columns
