"""The cost of one operation at any length: setup, a cost per byte, and at most one knee.

`Curve.time_us` has the formula. A model has `extra_ns_per_byte` or `chunk_us`, never both.
"""

import sys
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from zcap._catalog.measurement import SERIES_FIELDS, Measurement, Series, group_series
from zcap._display import Displayed
from zcap._errors import InputError, Remark
from zcap._messages import warning
from zcap._models.curve import Curve, Floats, Form, Points, fit_curve
from zcap._models.estimate import ASSUMED, BASES, MEASURED, SCALED, Estimate
from zcap._models.intervals import (
    CONFIDENCE,
    confidence_intervals,
    leave_one_out_errors,
    time_bounds_us,
)
from zcap._operations import card_mode
from zcap._units import parse_bytes, unambiguous

if TYPE_CHECKING:
    import pandas as pd

# A published row's flag: its range in data/assumptions.csv, and the best basis that it allows.
_WEAKENED_BY = {
    "derived": ("derived-row", SCALED),
    "shared-guest": ("shared-guest", SCALED),
    "other-key-size": ("other-key-size", ASSUMED),
    "other-library": ("other-library", ASSUMED),
    "other-platform": ("other-platform", ASSUMED),
}


class ExtrapolationWarning(UserWarning):
    """A model was asked about a length outside those that were measured."""


class Scaling(NamedTuple):
    """The factors that carry a measured time to another machine or operation."""

    operation: str
    machine: str
    setup: Estimate
    per_byte: Estimate

    @property
    def changes(self) -> bool:
        """Whether anything is carried. Whatever is, is no longer measured."""
        return bool(self.setup.rank or self.per_byte.rank)

    def applied(self, time_us: Estimate, setup_us: float) -> Estimate:
        if self.setup is self.per_byte:
            return time_us * self.setup
        return setup_us * self.setup + (time_us - setup_us) * self.per_byte


@dataclass(frozen=True, repr=False)
class Model(Displayed):
    """Time and rate of one operation, fitted to `rows`.

    Lengths are bytes: a number, a size such as "64K", a list, an array or a pandas Series. The
    answer has the same shape. Leave them out for an operation that has no length.
    Rates are totals over the jobs and cards of `rows`, and a time is the inverse of that rate.
    For a machine with no rows, `rows` are another's, and the times are scaled from them.
    """

    rows: tuple[Measurement, ...]
    _fitted: Curve
    _measured: tuple[int, ...]  # the distinct lengths, shortest first
    _warns: bool = False
    _scaling: Scaling | None = None
    _decipher: Mapping[int, float] = field(default_factory=dict, hash=False)  # the rate's changes

    @property
    def operation(self) -> str:
        return self._subject.operation

    @property
    def _subject(self) -> Measurement:
        """A row that names the operation and machine for which the model answers."""
        if self._scaling is None:
            return self.rows[0]
        operation, machine, *_ = self._scaling
        return replace(self.rows[0], operation=operation, machine=machine)

    @property
    def _curve(self) -> Curve:
        factors = self._factors()
        scaled: Any = {name: getattr(self._fitted, name) * factors[name] for name in factors}
        return replace(self._fitted, **scaled)

    def _factors(self) -> dict[str, float]:
        """Return what scaling and deciphering multiply each fitted parameter by."""
        setup = per_byte = 1.0
        if self._scaling:
            setup, per_byte = float(self._scaling.setup.value), float(self._scaling.per_byte.value)
        if self._decipher:
            # The two factors with which the curve meets the times at the ends.
            ends = np.array([self._measured[0], self._measured[-1]], dtype=float)
            setups_us = np.full(2, self._fitted.setup_us)
            parts_us = np.column_stack([setups_us, self._fitted.time_us(ends) - setups_us])
            setup, per_byte = map(float, np.linalg.solve(parts_us, self._estimate_us(ends).value))
        by_length = ("ns_per_byte", "extra_ns_per_byte", "chunk_us")
        return {"setup_us": setup, **dict.fromkeys(by_length, per_byte)}

    @property
    def setup_us(self) -> float | None:
        """Fixed time for each operation. One length cannot tell it from the cost per byte."""
        return None if len(self._measured) == 1 else self._curve.setup_us

    @property
    def ns_per_byte(self) -> float | None:
        """Cost per byte at the smallest lengths, if two or more lengths were measured."""
        return self._curve.ns_per_byte if len(self._measured) > 1 else None

    def time_us(self, lengths: Any = None) -> Any:
        """Return the microseconds for one operation."""
        return _shaped(self._time_us(self._answerable(lengths)), lengths)

    def ops_per_sec(self, lengths: Any = None) -> Any:
        """Return the operations a second."""
        with np.errstate(divide="ignore"):
            return _shaped(1e6 / self._time_us(self._answerable(lengths)), lengths)

    def time_range_us(self, lengths: Any = None) -> tuple[Any, Any]:
        """Return the least and the most microseconds that the measurements allow.

        This covers the fit's worst miss and the unknown place of a knee, and widens outside the
        measured lengths. It is not a confidence interval.
        """
        time_us = self._estimate_us(self._answerable(lengths))
        return _shaped(time_us.low, lengths), _shaped(time_us.high, lengths)

    def _time_us(self, sizes: Floats) -> Any:
        if self._decipher:
            return self._estimate_us(sizes).value
        return (self._curve if self._scaling else self._fitted).time_us(sizes)

    def _estimate_us(self, sizes: Floats) -> Estimate:
        low = high = value = self._fitted.time_us(sizes)
        rank: Any = MEASURED
        if len(self._measured) > 1:
            low, high = time_bounds_us(self._fitted, np.array(self._measured, dtype=float), sizes)
            inside = np.where(np.isin(sizes, self._measured), MEASURED, SCALED)
            rank = np.where(self._outside(sizes), ASSUMED, inside)
        ratios = self._ratios()
        miss = float(np.abs(ratios - 1).max())
        least = min(1 / (1 + miss), float(ratios.min()))
        time_us = Estimate(value, low * least, high * (1 + miss), rank)
        time_us = as_flagged(time_us, self.rows[0])
        if self._scaling:
            time_us = self._scaling.applied(time_us, self._fitted.setup_us)
        if self._decipher:
            time_us = time_us * decipher_factor(replace(self, _decipher={}), sizes, self._decipher)
        return time_us

    def extrapolates(self, lengths: Any = None) -> Any:
        """Tell whether each length lies outside those that were measured."""
        if lengths is None:
            return False
        return _shaped(self._outside(_sizes(lengths)), lengths)

    def to_dict(self) -> dict[str, Any]:
        """Return the parameters, their intervals, the errors and the points, ready for JSON."""
        curve, first = self._curve, self._subject
        fitted = len(self._measured) > 1
        intervals = confidence_intervals(self._fitted, _points(self.rows)) if fitted else {}
        for name, factor in self._factors().items():
            if ends := intervals.get(name):
                intervals[name] = [end and end * factor for end in ends]
        parameters = parameters_of(self)
        return {
            **{name: getattr(first, name) for name in SERIES_FIELDS},
            "source": first.source,
            "basis": basis_of(self),
            "form": curve.form if fitted else "constant",
            **parameters,
            "confidence": CONFIDENCE,
            "intervals": {name: intervals.get(name) for name in parameters},
            "worst_error": worst_error(self),
            "leave_one_out_error": max(held_out_errors(self).values(), default=None),
            "points": self._point_records(),
        }

    def to_frame(self) -> "pd.DataFrame":
        """Return each measured rate beside the predicted one, in operations a second.

        A rate that was measured for another machine, operation or direction is `scaled_from`.
        """
        import pandas as pd

        return pd.DataFrame(self._point_records())

    def __repr__(self) -> str:
        first = self._subject
        context = ", ".join(
            f"{name}={value}"
            for name in (*SERIES_FIELDS[1:], "source")
            if (value := getattr(first, name))
        )
        basis = f", {basis_of(self)}".removesuffix(", measured")
        subject = (
            self.operation + " decipher" * bool(self._decipher) + f" ({context})" * bool(context)
        )
        return f"<Model {subject}: {describe(self)}{basis}>"

    @property
    def _is_carried(self) -> bool:
        """Whether `rows` measure another case than the one that the model answers for."""
        return bool(self._scaling or self._decipher) or "other-platform" in self.rows[0].flags

    def _point_records(self) -> list[dict[str, Any]]:
        rates = 1e6 / self._time_us(np.array([row.bytes or 0 for row in self.rows], float))
        name = "scaled_from" if self._is_carried else "measured"
        return [
            {"bytes": row.bytes, "measured": None, name: row.ops_per_sec, "predicted": float(rate)}
            for row, rate in zip(self.rows, rates, strict=True)
        ]

    def _predicted(self) -> Floats:
        return 1e6 / self._fitted.time_us(np.array([row.bytes or 0 for row in self.rows], float))

    def _ratios(self) -> Floats:
        """Return each row's measured time over its fitted time."""
        measured: Floats = np.array([row.ops_per_sec for row in self.rows])
        return self._predicted() / measured

    def _outside(self, sizes: Floats) -> Any:
        if not self._measured:
            return np.ones(sizes.shape, dtype=bool)
        return (sizes < self._measured[0]) | (sizes > self._measured[-1])

    def _answerable(self, lengths: Any) -> Floats:
        """Return the lengths as an array, refusing those about which nothing is known."""
        if lengths is None:
            if len(self._measured) > 1:
                raise InputError(f"The cost of {self.operation} depends on length; give bytes.")
            return np.zeros(())
        sizes = _sizes(lengths)
        if not self._outside(sizes).any():
            return sizes
        if not self._measured:
            raise InputError(f"{self.operation} was measured with no length; leave bytes out.")
        if len(self._measured) == 1:
            raise InputError(
                f"{self.operation} was measured at {self._measured[0]:,} bytes only, which does "
                "not give its cost at another length; use that length, or measure a second one."
            )
        if self._warns:
            warnings.warn(extrapolation(self).message, ExtrapolationWarning, stacklevel=3)
        return sizes


def fit_series(rows: Sequence[Measurement]) -> Model:
    """Fit one series (see `group_series`). The model extrapolates without a warning."""
    if len(group_series(rows)) != 1:
        raise ValueError("fit_series takes the rows of exactly one series")
    measured = tuple(sorted({row.bytes for row in rows if row.bytes is not None}))
    bare = next((row for row in rows if row.bytes is None), None)
    if measured and bare:
        place = ", ".join(filter(None, [bare.source, bare.section]))
        raise InputError(
            f"{f'{place}: ' if place else ''}{bare.operation} has no bytes in this row but has in "
            "others; give the length, or name it as another operation."
        )
    if len(measured) > 1:
        curve = fit_curve(_points(rows), _knee_forms(rows[0].device))
    else:
        curve = Curve("line", float(np.mean([1e6 / row.ops_per_sec for row in rows])), 0.0)
    return Model(tuple(rows), curve, measured)


@lru_cache(maxsize=512)
def fitted(series: Series) -> Model:
    """Fit a series once, however many plans use it."""
    return fit_series(series)


def scaled(model: Model, scaling: Scaling | None) -> Model:
    """Return the model of another machine or operation. Its points stay those of the rows."""
    return replace(model, _scaling=scaling)


def deciphering(model: Model, changes: Mapping[int, float]) -> Model:
    """Return the model of the other direction, given how the rate changes at some lengths."""
    return replace(model, _decipher=changes)


def decipher_factor(model: Model, length: Any, changes: Mapping[int, float]) -> Estimate:
    """Return the time to decipher over the time to encipher."""
    lengths = np.array(sorted(changes), dtype=float)
    factors = np.array([1 / (1 + changes[known]) for known in sorted(changes)])
    # Deciphering too has a setup and a cost per byte, so it is the times that are interpolated.
    times_us = model.time_us(lengths)
    estimate = np.interp(length, lengths, times_us * factors) / np.interp(length, lengths, times_us)
    before = factors[np.maximum(np.searchsorted(lengths, length, side="right") - 1, 0)]
    after = factors[np.minimum(np.searchsorted(lengths, length), len(lengths) - 1)]
    return Estimate(estimate, np.minimum(before, after), np.maximum(before, after), SCALED)


def estimate_us(model: Model, lengths: Any) -> Estimate:
    """Return the time of one operation with its range and basis."""
    return model._estimate_us(model._answerable(lengths)).result()


def as_flagged(time_us: Estimate, row: Measurement) -> Estimate:
    """Widen and weaken a time for the way in which its row was come by."""
    for flag in sorted(row.flags & _WEAKENED_BY.keys()):
        time_us = time_us.uncertain(*_WEAKENED_BY[flag])
    return time_us


def basis_of(model: Model) -> str:
    """Return the basis of a model's answer at a length that its rows have."""
    return BASES[int(estimate_us(model, model.rows[0].bytes).rank)]


def parameters_of(model: Model) -> dict[str, float | None]:
    """Return the terms of the formula, with None for those that its form does not have."""
    curve = model._curve
    return {
        "setup_us": model.setup_us,
        "ns_per_byte": model.ns_per_byte,
        "knee_bytes": curve.knee_bytes,
        "extra_ns_per_byte": curve.extra_ns_per_byte if curve.form == "second-slope" else None,
        "chunk_us": curve.chunk_us if curve.form == "chunks" else None,
    }


def long_data_ns_per_byte(model: Model) -> float:
    return model._curve.ns_per_byte + model._curve.extra_ns_per_byte


def with_warnings(model: Model) -> Model:
    """Return the same model, but issuing ExtrapolationWarning."""
    return replace(model, _warns=True)


def measured_lengths(model: Model) -> tuple[int, ...]:
    """Return the distinct lengths behind a model, shortest first."""
    return model._measured


def worst_error(model: Model) -> float:
    """Return the largest relative miss of a measured rate."""
    return float(np.abs(model._ratios() - 1).max())


def held_out_errors(model: Model) -> dict[int, float]:
    """Return, by length, the relative miss of a model fitted without that length."""
    if not model._measured:
        return {}
    return leave_one_out_errors(_points(model.rows), _knee_forms(model.rows[0].device))


def describe(model: Model) -> str:
    """Write the model's formula in words."""
    curve = model._curve
    if len(model._measured) < 2:
        at = f" at {model._measured[0]:,} bytes" if model._measured else ""
        return f"{_figure(curve.setup_us)} us{at}"
    text = f"{_figure(curve.setup_us)} us + {_figure(curve.ns_per_byte)} ns a byte"
    if curve.form == "chunks":
        return f"{text} + {_figure(curve.chunk_us)} us for each further {curve.knee_bytes:,} bytes"
    if curve.form == "second-slope":
        later = _figure(curve.ns_per_byte + curve.extra_ns_per_byte)
        return f"{text}, and {later} ns a byte past {curve.knee_bytes:,} bytes"
    return text


def extrapolation(model: Model) -> Remark:
    """Say which lengths a model rests on."""
    shortest, longest = model._measured[0], model._measured[-1]
    return warning("extrapolated", operation=model.operation, shortest=shortest, longest=longest)


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"


def _points(rows: Sequence[Measurement]) -> Points:
    lengths = np.array([row.bytes for row in rows], dtype=float)
    return Points.group(lengths, 1e6 / np.array([row.ops_per_sec for row in rows], dtype=float))


def _knee_forms(device: str | None) -> tuple[Form, ...]:
    if card_mode(device):
        return ("chunks", "second-slope")
    # Only a request that leaves the CP has a reason to be split.
    return ("second-slope",) if device in ("cpacf", "software") else ("second-slope", "chunks")


def _sizes(lengths: Any) -> Floats:
    given = np.asarray(lengths)
    if given.dtype.kind in "iuf":
        sizes = given.astype(float)
        wrong = sizes[~((sizes >= 0) & (sizes < 2.0**63))]
        if wrong.size:
            raise InputError(f"bytes: {wrong[0]:g} is not a length; give one like 4096 or 64K.")
        return sizes
    for size in given.flat:
        unambiguous("bytes", size, parse_bytes)
    try:
        return np.array([parse_bytes(size) for size in given.flat], float).reshape(given.shape)
    except InputError as error:
        raise InputError(f"bytes: {error}") from None


def _shaped(values: Any, lengths: Any) -> Any:
    """Return `values` as the kind of thing that `lengths` is."""
    pandas = sys.modules.get("pandas")  # a caller who holds a Series has already imported it
    if pandas and isinstance(lengths, pandas.Series):
        return pandas.Series(values, index=lengths.index)
    return values if np.ndim(values) else np.asarray(values).item()
