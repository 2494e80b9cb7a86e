"""The error that bad input raises, warnings, and wording shared by their messages."""

import difflib
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from string import Template
from typing import Any, Self

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")


def without_controls(text: str) -> str:
    """Replace what would move a terminal's cursor, or turn its text round. Lines and tabs stay."""
    # Not with a blank, which could leave a formula at the start of a CSV cell.
    return _CONTROL.sub("?", text)


class InputError(ValueError):
    """Input that zcap cannot use. The message names the cause and what would work."""

    def __init__(self, message: str) -> None:
        super().__init__(message if isinstance(message, Message) else without_controls(message))


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def _key(option: str) -> str:
    return f"{option[3:]} = false" if option.startswith("no_") else option


class _Spelling(dict[str, str]):
    def __init__(self, spell: Callable[[str], str]) -> None:
        self.spell = spell

    def __missing__(self, option: str) -> str:
        return self.spell(option)


class Message(str):
    """A sentence that names options, as in Message("$key_bits {} has no data", text).

    It reads with flags, and `with_keys` gives it as Python and files name them. A user's own text
    goes in `quoted`, which fills the braces and is never respelt.
    """

    parts: tuple[object, ...]
    keyed: str

    def __new__(cls, template: str, *quoted: object) -> Self:
        flagged, keyed = (Template(template).substitute(_Spelling(s)) for s in (flag, _key))
        self = super().__new__(cls, without_controls(flagged.format(*quoted)))
        self.parts = (template, *quoted)
        self.keyed = without_controls(keyed.format(*map(with_keys, quoted)))
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Message, self.parts


def with_keys(said: Any) -> Any:
    """Word a message, or an error's, for Python and files."""
    if isinstance(said, InputError):
        said = said.args[0]
    return said.keyed if isinstance(said, Message) else said


@dataclass(frozen=True)
class Remark:
    """A warning or a piece of advice: a code for scripts, and a message with the remedy."""

    code: str
    message: str


def either(names: Iterable[object], word: str = "or") -> str:
    """Join names as in a sentence: "a, b or c"."""
    *first, last = [str(name) for name in names]
    return f"{', '.join(first)} {word} {last}" if first else last


def some(names: Iterable[str], most: int = 4, rest: str = "more") -> str:
    """List the different names, or if there are too many the first few and a count of the rest."""
    listed = list(dict.fromkeys(names))
    if len(listed) > most:
        listed[most - 1 :] = [f"{len(listed) - most + 1:,} {rest}"]
    return either(listed, "and")


def nearest(wrong: str, known: Iterable[str]) -> str | None:
    """Return the known name that `wrong` is probably a slip for."""
    names = {name.lower(): name for name in known}
    return next(map(names.get, difflib.get_close_matches(wrong.lower(), names, n=1)), None)


def suggest(
    wrong: str, known: Iterable[str], otherwise: str = "no known name is close to it."
) -> str:
    """Return a clause that ends an error message: the nearest known name, or the choices.

    `otherwise` is the clause for when no name is near and there are too many to list.
    """
    names = list(dict.fromkeys(known))
    meant = nearest(wrong, names)
    choices = f"use {either(names)}" if 0 < len(names) <= 8 else ""
    if meant and choices and len(names) > 1:
        return f"did you mean {meant} (the choices are {either(names, 'and')})?"
    if meant:
        return f"did you mean {meant}?"
    return f"{choices}." if choices else otherwise
