"""A number or array with its range and basis, which remembers the sum that gave it.

An explanation is printed from these same objects, so it cannot drift from the result.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from zcap._catalog.figures import assumed_range

# A number or truth value in one plan, and an array of them in a sweep.
Numbers: TypeAlias = float | NDArray[Any]

US_PER_S = 1e6

BASES = ("measured", "scaled", "assumed")
MEASURED, SCALED, ASSUMED = range(3)

_PRECEDENCE = {"+": 1, "-": 1, "x": 2, "/": 2, "^": 3}


@dataclass(frozen=True, eq=False)
class Estimate:
    """Arithmetic takes figures that are 0 or more; a result has its weakest operand's basis."""

    value: Numbers
    low: Numbers
    high: Numbers
    rank: Numbers = MEASURED  # index into BASES
    terms: "tuple[Estimate, str, Estimate] | None" = None

    __array_ufunc__ = None  # makes `array * figure` call __rmul__

    @classmethod
    def of(cls, value: "Estimate | Numbers") -> "Estimate":
        """Take a plain number as exact."""
        return value if isinstance(value, Estimate) else cls(value, value, value)

    def at_best(self, rank: Numbers) -> "Estimate":
        """Weaken the basis to `rank`, unless it is weaker already."""
        return Estimate(self.value, self.low, self.high, np.maximum(self.rank, rank), self.terms)

    def widened(self, low_factor: Numbers, high_factor: Numbers) -> "Estimate":
        low, high = self.low * low_factor, self.high * high_factor
        return Estimate(self.value, low, high, self.rank, self.terms)

    def uncertain(self, kind: str, rank: Numbers = MEASURED) -> "Estimate":
        """Widen by a range of data/assumptions.csv, and weaken the basis to `rank`."""
        return self.widened(*assumed_range(kind)).at_best(rank)

    def result(self) -> "Estimate":
        """Forget the sum, so that a later one quotes this as one number."""
        return Estimate(self.value, self.low, self.high, self.rank)

    def exact(self) -> "Estimate":
        """Drop the range, for a difference in which it would count twice."""
        return replace(self, low=self.value, high=self.value)

    def change_from(self, other: "Estimate") -> "Estimate":
        """Subtract a figure that errs the same way, so that what they share cancels."""
        ends = self.low - other.low, self.high - other.high
        return (self - other).exact().covering(*ends)

    def at_least(self, floor: float) -> "Estimate":
        value, low, high = (np.maximum(end, floor) for end in (self.value, self.low, self.high))
        return replace(self, value=value, low=low, high=high)

    def covering(self, *values: Numbers) -> "Estimate":
        """Stretch the range over other readings of the evidence."""
        low, high = self.low, self.high
        for value in values:
            low, high = np.minimum(low, value), np.maximum(high, value)
        return replace(self, low=low, high=high)

    def _with(
        self, sign: str, other: "Estimate", value: Numbers, low: Numbers, high: Numbers
    ) -> "Estimate":
        return Estimate(value, low, high, np.maximum(self.rank, other.rank), (self, sign, other))

    def __add__(self, operand: "Estimate | Numbers") -> "Estimate":
        other = Estimate.of(operand)
        return self._with(
            "+", other, self.value + other.value, self.low + other.low, self.high + other.high
        )

    def __sub__(self, operand: "Estimate | Numbers") -> "Estimate":
        other = Estimate.of(operand)
        return self._with(
            "-", other, self.value - other.value, self.low - other.high, self.high - other.low
        )

    def __mul__(self, operand: "Estimate | Numbers") -> "Estimate":
        other = Estimate.of(operand)
        value, low, high = self.value * other.value, self.low * other.low, self.high * other.high
        # Work that is done no times cannot weaken a plan.
        rank = np.maximum(self.rank, other.rank) * (high != 0)
        return Estimate(value, low, high, rank, (self, "x", other))

    def __truediv__(self, operand: "Estimate | Numbers") -> "Estimate":
        other = Estimate.of(operand)
        return self._with(
            "/", other, self.value / other.value, self.low / other.high, self.high / other.low
        )

    def __pow__(self, exponent: float) -> "Estimate":
        powers = (end**exponent for end in (self.value, self.low, self.high))
        return self._with("^", Estimate.of(exponent), *powers)

    def __radd__(self, operand: Numbers) -> "Estimate":
        return Estimate.of(operand) + self

    def __rsub__(self, operand: Numbers) -> "Estimate":
        return Estimate.of(operand) - self

    def __rmul__(self, operand: Numbers) -> "Estimate":
        return Estimate.of(operand) * self

    def __rtruediv__(self, operand: Numbers) -> "Estimate":
        return Estimate.of(operand) / self

    def written(self, within: int = 0) -> str:
        """Write out the sum, with brackets if it binds less tightly than `within`."""
        if self.terms is None:
            return digits(self.value)
        left, sign, right = self.terms
        binding = _PRECEDENCE[sign]
        text = f"{left.written(binding)} {sign} {right.written(binding + (sign in '-/'))}"
        return f"({text})" if binding < within else text


def total(figures: Sequence[Estimate]) -> Estimate:
    """Add figures up; none add up to 0."""
    if (half := len(figures) // 2) > 50:  # one long chain of sums is too deep to write out
        return total(figures[:half]) + total(figures[half:])
    return sum(figures[1:], figures[0]) if figures else Estimate.of(0.0)


def digits(value: Numbers) -> str:
    """Write a number with enough digits to redo a sum by hand."""
    number = float(value)
    if 1e-15 < abs(number) < 1e-4:
        return np.format_float_positional(number, 5, fractional=False)
    return f"{number:,.0f}" if 1e5 <= abs(number) < 1e15 else f"{number:,.5g}"
