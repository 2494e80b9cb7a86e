"""`zcap.fit`: models of the user's own measurements."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from zcap._api.context import python_spelling
from zcap._api.fit_warnings import fit_warnings
from zcap._api.profiles import read_file, require_rows
from zcap._catalog.measurement import HOST_KEYS, Measurement, group_series, trusted
from zcap._catalog.reading import Reading, joined
from zcap._display import Displayed
from zcap._errors import InputError, Message, Remark
from zcap._files import replacing
from zcap._models.comparison import Comparison, compare
from zcap._models.cost import Model, fit_series, with_warnings
from zcap._readers.context import parse_cards, parse_device, parse_machine, with_context
from zcap._readers.measurements import LAYOUT, read_measurements
from zcap._readers.names import WORKLOAD_OPERATIONS
from zcap._readers.table import frame_tables

if TYPE_CHECKING:
    import pandas as pd

    Data = str | os.PathLike[str] | pd.DataFrame

T = TypeVar("T")


@dataclass(frozen=True)
class FittedSeries:
    """One series: all of its rows, the model of those that can be trusted, and IBM's figures."""

    rows: tuple[Measurement, ...]
    model: Model
    comparison: Comparison | None

    @property
    def set_aside(self) -> list[Measurement]:
        used = set(map(id, self.model.rows))
        return [row for row in self.rows if id(row) not in used]

    @property
    def host(self) -> dict[str, str]:
        extra = self.rows[0].extra
        return {key: extra[key] for key in HOST_KEYS if key in extra}

    def to_dict(self) -> dict[str, Any]:
        return {
            **self.model.to_dict(),
            "host": self.host,
            "flags": sorted({flag for row in self.model.rows for flag in row.flags}),
            "set_aside": [
                {"bytes": row.bytes, "measured": row.ops_per_sec, "flags": sorted(row.flags)}
                for row in self.set_aside
            ],
            "published": self.comparison.to_dict(self.model.rows) if self.comparison else None,
        }


@dataclass(frozen=True, repr=False)
class Fit(Displayed):
    """The result of `zcap.fit`."""

    _reading: Reading
    _series: tuple[FittedSeries, ...]
    _warnings: tuple[Remark, ...]
    _files: tuple[str, ...] = field(default=(), compare=False)  # that were read

    @property
    def models(self) -> tuple[Model, ...]:
        """One model for each series, of the same kind as `zcap.model` returns."""
        return tuple(with_warnings(series.model) for series in self._series)

    def to_dict(self) -> dict[str, Any]:
        """Return what `zcap fit --format json` prints."""
        names = ("operation", "ops_per_sec", "cpu_us", "machine", "platform", "source", "section")
        return {
            "format_version": 1,
            "models": [series.to_dict() for series in self._series],
            "workloads": [
                {**{name: getattr(row, name) for name in names}, "extra": dict(row.extra)}
                for row in workload_rows(self._reading.rows)
            ],
            "left_out": [asdict(row) for row in self._reading.left_out],
            "warnings": [asdict(notice) for notice in self._warnings],
        }

    def to_frame(self) -> "pd.DataFrame":
        """Return one row for each model, then one for each workload figure."""
        import pandas as pd

        return pd.DataFrame(fit_records(self))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the profile that `plan`, `predict` and `zcap.model` take."""
        from zcap._readers.profile import profile_text  # pydantic is slow to import

        with replacing(path) as scratch:
            if any(_same_file(path, file) and not _is_profile(file) for file in self._files):
                raise InputError(
                    f"{path} holds the measurements that were fitted; save the profile under "
                    "another name, such as site.json."
                )
            scratch.write_text(profile_text(self._reading), encoding="utf-8")


def fit(
    data: "Data | Iterable[Data]",
    *,
    device: str | Sequence[str] | None = None,
    machine: str | None = None,
    cards: int | None = None,
    encoding: str | None = None,
) -> Fit:
    """Fit setup and per-byte cost to your own measurements.

    `data` is a DataFrame, a path, or a list of them. A file may be a table (CSV, text or xlsx)
    with the columns operation, bytes and ops_per_sec; `openssl speed` output; or a profile.
    Rows from different devices, machines, hosts or job counts are never pooled.

    `device`, `machine` and `cards` fill in what the data leaves empty. Of several devices, each
    row takes the first that can do its operation. `encoding` names that of the text files.
    """
    with python_spelling():
        return fit_data(data, device, machine, cards, encoding)


def fit_data(data: Any, device: Any, machine: Any, cards: Any, encoding: str | None) -> Fit:
    """Do what `fit` does, with errors that name options as flags."""

    def option(name: str, parse: Callable[[object], T], value: object) -> T:
        try:
            return parse(value)
        except InputError as error:
            raise InputError(Message(f"${name}: {{}}", str(error))) from None

    listed = device if isinstance(device, list | tuple) else [] if device is None else [device]
    devices = [option("device", parse_device, name) for v in listed for name in str(v).split(",")]
    machine = None if machine is None else option("machine", parse_machine, machine)
    cards = None if cards is None else option("cards", parse_cards, cards)
    items = _listed(data)
    reading = with_context(_read(items, encoding), devices, machine, cards)
    operations = [row for row in reading.rows if row.operation not in WORKLOAD_OPERATIONS]
    series = tuple(_fitted(rows) for rows in group_series(operations))
    warnings = fit_warnings(reading.rows, [(one.model, one.comparison) for one in series])
    fresh = {notice.code for notice in warnings}  # an old profile may hold one of these too
    kept = [notice for notice in reading.warnings if notice.code not in fresh]
    said = {notice.message for notice in kept}  # a reader's warning is also its rows' doubt
    warnings = [notice for notice in warnings if notice.message not in said]
    paths = (item for item in items if isinstance(item, str | os.PathLike))
    files = (os.path.realpath(os.path.expanduser(path)) for path in paths)
    return Fit(reading, series, (*kept, *warnings), tuple(files))


def _same_file(one: str | os.PathLike[str], other: str) -> bool:
    try:
        return os.path.samefile(os.path.expanduser(one), other)
    except OSError:
        return False


def _is_profile(path: str) -> bool:
    """Tell whether a file is a profile, which loses nothing when its own fit replaces it."""
    try:
        return "measurements" in json.loads(Path(path).read_bytes())
    except (OSError, ValueError, TypeError):
        return False


def _is_frame(data: object) -> bool:
    pandas = sys.modules.get("pandas")  # a caller who holds a DataFrame has imported it
    return pandas is not None and isinstance(data, pandas.DataFrame)


def _listed(data: Any) -> list[Any]:
    single = isinstance(data, str | bytes | os.PathLike | dict) or _is_frame(data)
    items = list(data) if np.iterable(data) and not single else [data]
    if not items:
        raise InputError("There is nothing to fit; give a file of measurements or a DataFrame.")
    return items


def _read(items: list[Any], encoding: str | None) -> Reading:
    readings, names = [], []
    for position, item in enumerate(items, start=1):
        if isinstance(item, str | os.PathLike):
            names.append(os.fspath(item))
            readings.append(read_file(item, encoding))
        elif _is_frame(item):
            names.append(f"DataFrame {position}" if len(items) > 1 else "DataFrame")
            readings.append(read_measurements(frame_tables(item, LAYOUT, names[-1])))
        else:
            raise InputError(
                f"Cannot fit a {type(item).__name__}; give a path, a DataFrame or a list of them."
            )
    reading = require_rows(joined(readings), ", ".join(names))
    # A file that is named twice would otherwise narrow the confidence intervals.
    return replace(reading, rows=tuple(dict.fromkeys(reading.rows)))


def _fitted(rows: tuple[Measurement, ...]) -> FittedSeries:
    model = fit_series(trusted(rows) or rows)
    return FittedSeries(rows, model, compare(model.rows))


def workload_rows(rows: Iterable[Measurement]) -> list[Measurement]:
    """Return the user's figures for whole workloads, which are stored and not fitted."""
    return [row for row in rows if row.operation in WORKLOAD_OPERATIONS]


def fit_records(result: Fit) -> list[dict[str, Any]]:
    """Flatten a fit, for a DataFrame, a CSV file or a worksheet."""
    data = result.to_dict()
    records = []
    for model in data["models"]:
        record = {key: value for key, value in model.items() if not isinstance(value, list | dict)}
        record.pop("published", None)  # None where nothing is published
        for name in ("setup_us", "ns_per_byte"):
            record[f"{name}_low"], record[f"{name}_high"] = model["intervals"][name] or (None, None)
        constant = model["form"] == "constant"
        record["bytes"] = model["points"][0]["bytes"] if constant else None
        record["ops_per_sec"] = model["points"][0]["predicted"] if constant else None
        records.append(record | {"flags": " ".join(model["flags"])} | model["host"])
    for workload in data["workloads"]:
        extra = workload.pop("extra")
        records.append(workload | {key: extra[key] for key in extra if key not in workload})
    return records
