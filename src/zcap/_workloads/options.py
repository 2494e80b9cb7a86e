"""Options, each declared once as a model's field, for the command line, Python and files alike."""

import contextlib
import math
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from inspect import get_annotations
from typing import Any, ClassVar, Self

import numpy as np

from zcap._errors import InputError, Message, either, suggest
from zcap._units import (
    DOTTED_THOUSANDS,
    MAX_DIGITS,
    parse_bytes,
    parse_count,
    parse_data_rate,
    parse_number,
    parse_rate,
    parse_seconds,
    parse_share,
)

Parser = Callable[[Any], Any]

UNSETTLED: Any = None  # the default of an option that follows from the others
UNLIMITED = "unlimited"
LARGEST = 1e12  # far past any real input, and short of overflow in the sums


class OptionError(InputError):
    """Mistakes in options, by option. It reads as the first."""

    def __init__(self, mistakes: Sequence[tuple[str, str]]) -> None:
        super().__init__(mistakes[0][1])
        self.mistakes = tuple(mistakes)

    def __reduce__(self) -> tuple[Any, ...]:
        return OptionError, (self.mistakes,)


def refusal(option: str, template: str, *quoted: object) -> OptionError:
    return OptionError([(option, Message(template, *quoted))])


def refuse(*checks: tuple[object, str, str]) -> None:
    """Raise every check that holds. Each is a condition, the option at fault and the message."""
    if mistakes := [(option, Message(text)) for wrong, option, text in checks if wrong]:
        raise OptionError(mistakes)


@contextlib.contextmanager
def gathering(mistakes: list[tuple[str, str]]) -> Iterator[None]:
    """Add a block's mistakes to a list, so that one run can show them all."""
    try:
        yield
    except OptionError as error:
        mistakes += error.mistakes


@dataclass(frozen=True)
class Option:
    """How to read one field.

    A sweep passes an array for a `vector` option. Code may therefore branch on, or refuse, such an
    option only by whether it is at its default, 0, 1 or unlimited, which a sweep sizes apart.
    """

    parse: Parser
    help: str
    metavar: str | None  # the kind of value, such as SHARE or SIZE; None for yes or no
    vector: bool = False
    of_unit: bool = True  # it changes what one unit costs, rather than how much work there is
    is_flag: bool = True  # the command line has it too, and a plan's `inputs`
    takes_list: bool = False

    def read(self, value: Any) -> Any:
        several = isinstance(value, Collection) and not isinstance(value, str | bytes)
        if several and getattr(value, "ndim", None) != 0 and not self.takes_list:
            raise InputError(f"it takes one value, not a {type(value).__name__}; see zcap.sweep.")
        if isinstance(value, int) and abs(value) >= 10**MAX_DIGITS:
            raise InputError(f"it is past the limit of {MAX_DIGITS} digits.")
        return self.parse(value)


class Options:
    """A set of options, as `read` returns them. A field is annotated with its Option."""

    _declared: ClassVar[dict[str, Option]] = {}
    _defaults: ClassVar[dict[str, Any]] = {}

    def __init_subclass__(cls) -> None:
        fields = (each for each in get_annotations(cls).items() if hasattr(each[1], "__metadata__"))
        cls._declared = cls._declared | {name: hint.__metadata__[0] for name, hint in fields}
        cls._defaults = {name: getattr(cls, name) for name in cls._declared}

    def __init__(self, **values: Any) -> None:
        vars(self).update(self._defaults, **values)

    @classmethod
    def read(cls, name: str, value: Any) -> Any:
        try:
            return options_of(cls)[name].read(value)
        except ValueError as error:
            raise refusal(name, f"${name}: {{}}", str(error)) from None

    @classmethod
    def of(cls, parsed: Mapping[str, Any]) -> Self:
        """Take this model's own options from some that have been read, or from their arrays."""
        return cls(**{name: parsed[name] for name in options_of(cls) if name in parsed})

    def changed(self, **values: Any) -> Self:
        return type(self)(**(vars(self) | values))

    def is_default(self, name: str) -> bool:
        return bool(np.all(getattr(self, name) == self._defaults[name]))

    def inputs(self) -> dict[str, Any]:
        """Return every option in a form that JSON holds and that reads back the same."""
        flags = (name for name, option in options_of(type(self)).items() if option.is_flag)
        return {name: plain(getattr(self, name)) for name in flags}


def options_of(kind: type[Options]) -> dict[str, Option]:
    return kind._declared


def plain(value: Any) -> Any:
    """Return an option's value as JSON holds it."""
    if isinstance(value, tuple):
        return list(value)
    return UNLIMITED if value == math.inf else value


@dataclass(frozen=True, eq=False)
class Choice:
    """Parses one of `names`, in any letter case and with any punctuation."""

    names: Collection[str]
    aliases: Mapping[str, str] = field(default_factory=dict)

    def __call__(self, value: Any) -> str:
        for spelling, name in (*zip(self.names, self.names, strict=True), *self.aliases.items()):
            if _squeezed(spelling) == _squeezed(value):
                return name
        raise InputError(f"{str(value)!r} is unknown; {suggest(str(value), self.names)}")


def _squeezed(value: Any) -> str:
    return re.sub(r"[\s_/.,-]", "", str(value).lower())


@dataclass(frozen=True)
class Bounded:
    """Parses a number, and checks its range."""

    parse: Parser
    least: float
    most: float
    advice: str  # completes "give ..."
    unlimited: bool = False  # that word does too

    def __call__(self, value: Any) -> Any:
        if self.unlimited and str(value).strip().lower() in (UNLIMITED, "inf"):
            return math.inf
        try:
            parsed = self.parse(value)
            if not self.least <= parsed <= self.most:
                raise InputError(f"{str(value)!r} is out of range; give {self.advice}.")
        except InputError as error:
            raise InputError(f"{str(error)[:-1]}{f', or {UNLIMITED}' * self.unlimited}.") from None
        return parsed


def count(least: int, most: int, *, unlimited: bool = False) -> Bounded:
    return Bounded(parse_count, least, most, f"a whole number from {least} to {most:,}", unlimited)


def size(least: int, most: int, advice: str) -> Bounded:
    return Bounded(parse_bytes, least, most, advice)


def duration(unit: str, least: float, most: float, advice: str) -> Bounded:
    """Make a parser that gives a time in `unit`, which is also that of a bare number."""

    def parse(value: Any) -> float:
        bare = re.fullmatch(r"[0-9.,e+ -]+", str(value))
        return (
            parse_number(value) if bare else round(parse_seconds(value) / parse_seconds(unit), 12)
        )

    return Bounded(parse, least, most, advice)


def _unambiguous(value: Any) -> Any:
    """Refuse 15.000, which nobody writes for 15."""
    text = value.strip() if isinstance(value, str) else ""
    if DOTTED_THOUSANDS.fullmatch(text) and text.endswith("00"):
        readings = either([f"{float(text):g}", text.replace(".", "")])
        raise InputError(f"{value!r} could be {readings}; write one of those.")
    return value


def _rate(value: Any, or_zero: bool = False) -> float:
    if type(value) in (int, float) and 0 < value < LARGEST:
        return float(value)  # a sweep may bring a million of these
    return parse_rate(_unambiguous(value), or_zero=or_zero)


def _data_rate(value: Any, or_zero: bool = False) -> float:
    return parse_data_rate(_unambiguous(value), or_zero=or_zero)


def _amount(value: Any) -> float:
    return parse_number(_unambiguous(value))


def file_name(value: Any) -> str:
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"{value!r} is not a file name; give a path.")
    return str(os.fspath(value))


def file_names(value: Any) -> tuple[str, ...] | None:
    several: Iterable[Any] = value if isinstance(value, list | tuple) else [value]
    return tuple(map(file_name, several)) or None


AMOUNT = Bounded(_amount, 0, LARGEST, "a number that is 0 or more")
SHARE = Bounded(parse_share, 0, 1, "a share from 0% to 100%")
TARGET = Bounded(parse_share, 0.001, 1, "a share above 0% and up to 100%, such as 70%")
RATE = Bounded(_rate, 1 / LARGEST, LARGEST, "a rate between 1e-12 and 1e12 a second")
RATE_OR_ZERO = Bounded(partial(_rate, or_zero=True), 0, LARGEST, "a rate up to 1e12 a second")
DATA_RATE = Bounded(_data_rate, 1 / LARGEST, 1000 * LARGEST, "less than 1e15 bytes a second")
DATA_RATE_OR_ZERO = Bounded(partial(_data_rate, or_zero=True), 0, DATA_RATE.most, DATA_RATE.advice)
