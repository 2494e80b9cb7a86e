"""A spreadsheet formula that carries its own result, so that a preview shows the right figure.

Only functions that Excel 2016 and LibreOffice share are here. NaN stands for an error, a range is
an array, and an empty cell is "".
"""

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

SLACK = 1 + 1e-9  # as in sizing, a load at its target but for rounding error needs no more
_COMPARE, _JOIN, _ADD, _MULTIPLY, _ATOM = range(5)


def _operator(sign: str, swapped: bool = False) -> Callable[["Formula", Any], "Formula"]:
    return lambda own, other: _binary(other, sign, own) if swapped else _binary(own, sign, other)


@dataclass(frozen=True, eq=False)
class Formula:
    text: str
    value: Any
    binding: int = _ATOM

    __array_ufunc__ = None  # makes `np.float64 * formula` call __rmul__

    def __bool__(self) -> bool:
        raise TypeError("A formula is decided in the sheet; use if_().")

    __add__, __radd__ = _operator("+"), _operator("+", True)
    __sub__, __rsub__ = _operator("-"), _operator("-", True)
    __mul__, __rmul__ = _operator("*"), _operator("*", True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", True)
    __lt__, __le__ = _operator("<"), _operator("<=")
    __gt__, __ge__ = _operator(">"), _operator(">=")
    equals = _operator("=")


def of(value: Any) -> Formula:
    """Take a constant as a formula. Text must be the project's own: a user's goes in a cell."""
    if isinstance(value, Formula):
        return value
    if isinstance(value, str):
        return Formula('"' + value.replace('"', '""') + '"', value)
    if isinstance(value, bool):
        return Formula(str(value).upper(), value)
    return Formula(f"{value:.15g}".upper(), float(value))


NOT_AVAILABLE = Formula("NA()", np.nan)


def _numeric(value: Any) -> Any:
    """Return what arithmetic makes of a value: an empty cell is 0, and other text an error."""
    if isinstance(value, str):
        return np.nan if value else 0.0
    return np.asarray(value, dtype=float)[()]


def _are_texts(*values: Any) -> bool:
    return all(isinstance(np.ravel(value)[0], str) for value in values) and any(
        map(np.ndim, values)
    )


def _equal(left: Any, right: Any) -> Any:
    if isinstance(left, str) or isinstance(right, str):
        return np.char.lower(np.asarray(left, dtype=str)) == str(right).lower()
    return left == right


_OPERATORS: dict[str, tuple[int, Callable[[Any, Any], Any]]] = {
    "+": (_ADD, np.add),
    "-": (_ADD, np.subtract),
    "*": (_MULTIPLY, np.multiply),
    "/": (_MULTIPLY, np.divide),
    "<": (_COMPARE, operator.lt),
    "<=": (_COMPARE, operator.le),
    ">": (_COMPARE, operator.gt),
    ">=": (_COMPARE, operator.ge),
    "=": (_COMPARE, _equal),
}


def _within(formula: Formula, binding: int) -> str:
    return f"({formula.text})" if formula.binding < binding else formula.text


def _binary(first: Any, sign: str, second: Any) -> Formula:
    left, right = of(first), of(second)
    if sign in "+-" and right.text == "0":
        return left
    binding, function = _OPERATORS[sign]
    values = (left.value, right.value)
    with np.errstate(all="ignore"):  # both branches of an IF are worked out here
        value = function(*(values if sign == "=" or _are_texts(*values) else map(_numeric, values)))
    return Formula(f"{_within(left, binding)}{sign}{_within(right, binding + 1)}", value, binding)


def call(name: str, function: Callable[..., Any], *arguments: Any) -> Formula:
    """Call the sheet's function `name`, which `function` does in Python."""
    formulas = [of(argument) for argument in arguments]
    with np.errstate(all="ignore"):
        value = function(*(formula.value for formula in formulas))
    return Formula(f"{name}({','.join(formula.text for formula in formulas)})", value)


def _over_numbers(name: str, function: Callable[[Any], Any]) -> Callable[..., Formula]:
    def over(*values: Any) -> Any:
        cells = (cell for value in values for cell in np.ravel(np.asarray(value, dtype=object)))
        return function([cell for cell in cells if not isinstance(cell, str)] or [0.0])

    def apply(*arguments: Any) -> Formula:
        if len(arguments) == 1 and not np.ndim(of(arguments[0]).value):
            return of(arguments[0])
        return call(name, over, *arguments)

    return apply


sum_ = _over_numbers("SUM", np.sum)
max_ = _over_numbers("MAX", np.max)
min_ = _over_numbers("MIN", np.min)
and_ = _over_numbers("AND", np.all)
or_ = _over_numbers("OR", np.any)


def plus(terms: Iterable[Any]) -> Formula:
    """Add with +, for which text is an error and not 0 as it is for SUM."""
    listed = [of(term) for term in terms]
    return reduce(operator.add, listed) if listed else of(0)


def sumproduct(*arrays: Formula) -> Formula:
    """Unlike COUNTIF and SUMIF, this passes an error on."""
    return call("SUMPRODUCT", lambda *values: np.sum(reduce(np.multiply, values)), *arrays)


def highest(array: Formula) -> Formula:
    """SUMPRODUCT makes MAX take an array, with no need for an array formula."""
    return sumproduct(max_(array))


def positive(array: Formula) -> Formula:
    """Put 0 in place of each item below it, which MAX would not do item by item."""
    return array * (array > 0)


def if_(condition: Formula, then: Any, otherwise: Any) -> Formula:
    return call("IF", lambda test, yes, no: yes if test else no, condition, then, otherwise)


def first_of(cases: Sequence[tuple[Formula, Any]], otherwise: Any) -> Formula:
    """Give the value of the first condition that holds."""
    result = of(otherwise)
    for condition, value in reversed(cases):
        result = if_(condition, value, result)
    return result


def not_(condition: Formula) -> Formula:
    return call("NOT", operator.not_, condition)


def if_error(formula: Formula, otherwise: Any) -> Formula:
    """A workbook is written with valid entries, so its own value is never the error's."""
    return call("IFERROR", lambda value, _: value, formula, otherwise)


def is_number(cell: Formula) -> Formula:
    return call("ISNUMBER", lambda value: not isinstance(value, str) and value == value, cell)


def exp(power: Formula) -> Formula:
    return call("EXP", np.exp, power)


def ln(number: Formula) -> Formula:
    return call("LN", np.log, number)


def round_down(number: Formula) -> Formula:
    return call("INT", lambda value: np.floor(_numeric(value)), number)


def round_up(number: Formula) -> Formula:
    """Round a number that is 0 or more up to a whole one."""
    return call("ROUNDUP", lambda value, _: np.ceil(value), number, 0)


def whole(number: Formula) -> Formula:
    """Round up to a count, as sizing does."""
    return round_up(number / SLACK)


def rounded(number: Formula, decimals: int) -> Formula:
    return call("ROUND", lambda value, _: np.round(value, decimals), number, decimals)


def index(cells: Formula, position: Formula) -> Formula:
    def item(values: Any, place: Any) -> Any:
        return values[int(place) - 1] if 1 <= place <= len(values) else np.nan

    return call("INDEX", item, cells, position)


def items(cells: Formula) -> list[Formula]:
    return [index(cells, of(n + 1)) for n in range(len(cells.value))]


def match(wanted: Formula, cells: Formula) -> Formula:
    return call("MATCH", lambda value, values, _: list(values).index(value) + 1, wanted, cells, 0)


def place_of(chosen: Formula, cells: Formula) -> Formula:
    """Return the place of the one row for which `chosen` is 1, or 0, wherever the rows stand."""
    rows = call("ROW", lambda values: np.arange(len(values)), cells)
    return sumproduct(chosen * (rows - call("MIN", np.min, rows) + 1))


def joined(*parts: Any) -> Formula:
    """Join text and whole numbers. TEXT() is avoided, as its codes differ between languages."""
    formulas = [of(part) for part in parts]
    values = (f.value if isinstance(f.value, str) else f"{f.value:.0f}" for f in formulas)
    return Formula("&".join(_within(f, _JOIN) for f in formulas), "".join(values), _JOIN)
