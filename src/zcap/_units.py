"""Numbers, sizes, rates and shares as people type them.

Each parser raises InputError with a clause such as "'abc' is not a number; write ...", and the
caller puts the option, or the file, row and column, in front of it.
"""

import codecs
import contextlib
import math
import numbers
import re
from collections.abc import Callable

from zcap._errors import InputError, Message

ENCODING_HELP = (
    "The encoding of text files, such as cp1250, unless UTF-8, UTF-16, Windows-1252 or US EBCDIC."
)
MAX_DIGITS = 400  # of a number, with any separators and blanks
DOTTED_THOUSANDS = re.compile(r"(?<![\w.,])(?<![0-9][^/])[1-9][0-9]{0,2}\.[0-9]{3}(?![0-9.,eE])")
_SPACES = re.compile("(?<=[0-9])[ _'\u2019\u00a0\u202f\u2009](?=[0-9]{3}(?![0-9]))")
_NUMBER = re.compile(r"[+-]?([0-9]+[.,]?[0-9.,]*|[.,][0-9]+)(e[+-]?[0-9]+)?", re.IGNORECASE)
_SIZE = re.compile(r"(.*?)\s*(?:([kmg])i?)?\s*(?:b|bytes?)?", re.IGNORECASE | re.DOTALL)
_RATE = re.compile(r"(.*?)\s*([kmg])?\s*(?:(?:/|per )\s*(.+))?", re.IGNORECASE | re.DOTALL)
_DATA_RATE = re.compile(r"(.*?)\s*([kmgtp]?)(i?)(?:b|bytes?)?\s*((?:/|per ).*)?", re.I | re.DOTALL)
_DURATION = re.compile(r"(.*?)\s*([a-z\u00b5\u03bc]+)", re.IGNORECASE | re.DOTALL)
_POWERS = {"": 0, "k": 1, "m": 2, "g": 3}
_SECONDS_IN = {
    **dict.fromkeys(["us", "\u00b5s", "\u03bcs"], 1e-6),
    "ms": 1e-3,
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1.0),
    **dict.fromkeys(["min", "mins", "minute", "minutes"], 60.0),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours"], 3600.0),
    **dict.fromkeys(["d", "day", "days"], 86400.0),
}
_TRUTH = {
    **dict.fromkeys(["true", "yes", "y", "on", "1", "1.0", "x"], True),
    **dict.fromkeys(["false", "no", "n", "off", "0", "0.0"], False),
}


def _typed(value: object) -> str:
    """Return a value's text, unless it is so long that the patterns would take minutes."""
    text = str(value).strip()
    if len(text) > MAX_DIGITS:
        raise InputError(f"{text[:20]!r}... is past the limit of {MAX_DIGITS} digits.")
    return text


def parse_number(value: object, decimal: str | None = ".") -> float:
    """Read a finite number, with any thousands separators.

    `decimal` is the decimal mark that settles "1,500" and "1.500"; with None they are refused.
    """
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        try:
            result = float(value)
        except OverflowError:
            result = math.inf
    else:
        text = _SPACES.sub("", _typed(value)).replace("\u2212", "-")
        if not _NUMBER.fullmatch(text):
            raise InputError(f"{str(value)!r} is not a number; write one like 1500 or 0.25.")
        mantissa, _, exponent = text.lower().partition("e")
        if exponent and re.fullmatch(r"[+-]?[0-9][.,][0-9]+", mantissa):
            decimal = "," if "," in mantissa else "."  # 1,234E+05 is never grouped
        result = float(f"{_with_point(mantissa, decimal)}e{exponent or 0}")
    if not math.isfinite(result):
        raise InputError(f"{str(value)!r} is not a finite number; write one like 1500 or 0.25.")
    return result


def readings(text: str) -> set[str]:
    """Return the decimal marks under which a number is well formed: none, ".", "," or both."""
    return {
        mark
        for mark, group in (".,", ",.")
        if re.fullmatch(
            rf"[+-]?([0-9]*|[1-9][0-9]{{0,2}}([{group}][0-9]{{3}})+"
            rf"|[1-9][0-9]?([{group}][0-9]{{2}})+[{group}][0-9]{{3}})([{mark}][0-9]*)?",
            text,
        )
    }


def _with_point(text: str, decimal: str | None) -> str:
    spelt = {
        mark: text.replace("," if mark == "." else ".", "").replace(",", ".")
        for mark in sorted(readings(text), reverse=True)
    }
    if not spelt:
        raise InputError(f"{text!r} is not a number; write one like 1500 or 0.25.")
    if decimal in spelt:
        return spelt[decimal]
    if len(set(spelt.values())) > 1:
        raise InputError(
            f"{text!r} could be {' or '.join(spelt.values())}; "
            "write it without a thousands separator, or with another number of decimals."
        )
    return next(iter(spelt.values()))


def _whole_mark(value: object, decimal: str | None) -> str | None:
    """Settle the mark of a number that must be whole: 1,024 cannot be a fraction."""
    grouped = re.fullmatch(r"[1-9][0-9]{0,2}([.,])(?!000)[0-9]{3}", str(value).strip())
    if decimal is None and grouped:
        return "." if grouped[1] == "," else ","
    return decimal


def parse_count(value: object, decimal: str | None = ".") -> int:
    """Read a whole number that is 0 or more."""
    result = parse_number(value, _whole_mark(value, decimal))
    if result < 0 or result != int(result):
        raise InputError(f"{str(value)!r} is not a count; write a whole number, 0 or more.")
    return int(result)


def parse_bytes(value: object, decimal: str | None = ".") -> int:
    """Read a length such as 4096, 64K or 1.5 MB. K is 1,024 and M is 1,048,576."""
    match = _SIZE.fullmatch(_typed(value))
    assert match  # every part of the pattern is optional
    if not _is_number(match[1]):
        raise InputError(f"{str(value)!r} is not a length; write bytes, like 4096, 64K or 1M.")
    decimal = decimal if match[2] else _whole_mark(match[1], decimal)
    length: float = parse_number(match[1], decimal) * 1024 ** _POWERS[(match[2] or "").lower()]
    if not 0 <= length < 2**63 or (not match[2] and length != int(length)):
        raise InputError(f"{str(value)!r} is not a length; write whole bytes, like 4096 or 64K.")
    return round(length)


def parse_seconds(value: object, decimal: str | None = ".") -> float:
    """Read a time above 0 with its unit, such as 5ms, 60s or 8h. A unit alone is one of it."""
    match = _DURATION.fullmatch(_typed(value))
    if match and match[2].lower() in _SECONDS_IN and _is_number(match[1] or "1"):
        seconds = parse_number(match[1] or 1, decimal) * _SECONDS_IN[match[2].lower()]
        if 0 < seconds < math.inf:
            return seconds
    raise InputError(f"{str(value)!r} is not a time; write one with its unit, like 5ms or 60s.")


def window_seconds(rate: object, decimal: str | None = ".") -> float:
    """Return the time over which a rate is given: 28,800 for 20TB/8h."""
    match = _RATE.fullmatch(_typed(rate))
    assert match  # every part of the pattern is optional
    return parse_seconds(match[3], decimal) if match[3] else 1.0


def parse_rate(value: object, decimal: str | None = ".", *, or_zero: bool = False) -> float:
    """Read a rate above 0, such as 15k, 54M/h or 3M/15min, as a number per second. k is 1,000."""
    match = _RATE.fullmatch(_typed(value))
    assert match  # every part of the pattern is optional
    if _is_number(match[1]):
        count = parse_number(match[1], decimal) * 1000 ** _POWERS[(match[2] or "").lower()]
        if 0 < count < math.inf or (or_zero and count == 0):
            with contextlib.suppress(InputError):
                return float(count / window_seconds(value, decimal))
    raise InputError(
        f"{str(value)!r} is not a rate above 0; write one like 15000, 15k, 54M/h or 3M/15min."
    )


def parse_data_rate(value: object, *, or_zero: bool = False) -> float:
    """Read 500MB/s or 20TB/8h as bytes a second. A megabyte is 10^6 bytes, as in IBM's tables."""
    match = _DATA_RATE.fullmatch(_typed(value))
    assert match  # every part of the pattern is optional
    if re.search(r"[kKMGTP]b\b", str(value)):
        raise InputError(f"{value!r} could be bits or bytes; give bytes, like 500MB/s.")
    try:
        per_sec = parse_rate(f"{match[1]} {match[4] or ''}", or_zero=or_zero)
    except InputError:
        raise InputError(
            f"{str(value)!r} is not a data rate; write one like 500MB/s or 20TB/8h."
        ) from None
    return float(per_sec * (1024 if match[3] else 1000) ** " kmgtp".index(match[2].lower() or " "))


def _is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(_SPACES.sub("", text)))


def parse_share(value: object, decimal: str | None = ".") -> float:
    """Read 70% or 0.7 as 0.7. A bare number above 1 is refused: 1.5 could mean 1.5% or 150%."""
    text = str(value).strip()
    if text.endswith("%"):
        return round(parse_number(text[:-1], decimal) / 100, 15)
    share = parse_number(value, decimal)
    if share > 1:
        raise InputError(f"{text!r} needs a percent sign; write {text}% or {share / 100:g}.")
    return share


def parse_flag(value: object) -> bool:
    """Read yes or no in its usual spellings."""
    truth = _TRUTH.get(str(value).strip().lower())
    if truth is None:
        raise InputError(f"{str(value)!r} is neither yes nor no; write one of those.")
    return truth


def parse_encoding(name: object) -> str:
    """Check the name of a text encoding."""
    try:
        b"\xff".decode(name, "replace")  # type: ignore[arg-type]
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f"The encoding {str(name)[:40]!r} is unknown; name one such as utf-8, cp1250, "
            "shift_jis or, for EBCDIC, cp500."
        ) from None
    return codecs.lookup(str(name)).name


def dotted_readings(typed: object, parse: Callable[[str], object]) -> tuple[str, str] | None:
    """Return the two plain spellings of a valid number such as 12.250, or else None."""
    text = typed.strip() if isinstance(typed, str) else ""
    grouped = DOTTED_THOUSANDS.sub(lambda found: found[0].replace(".", ""), text)
    with contextlib.suppress(InputError):
        if grouped != text and parse(grouped) != parse(text):
            return DOTTED_THOUSANDS.sub(_plain_decimal, text), grouped
    return None


def unambiguous(name: str, typed: object, parse: Callable[[str], object]) -> None:
    """Refuse a number that was just typed, and whose dot may group thousands."""
    if readings := dotted_readings(typed, parse):
        advice = f"${name}: {{!r}} could be {{}} or {{}}; write one of those."
        raise InputError(Message(advice, str(typed).strip(), *readings))


def _plain_decimal(found: re.Match[str]) -> str:
    """Spell 12.250 as 12.25, and 1.725 as 1.7250: neither can be read as thousands."""
    return f"{float(found[0]):g}" if found[0].endswith("0") else f"{found[0]}0"


def format_bytes(length: float) -> str:
    """Write a length the way `parse_bytes` reads it."""
    for suffix in "GMK":
        unit = 1024 ** _POWERS[suffix.lower()]
        if length >= unit and length % unit == 0:
            return f"{length // unit:.0f}{suffix}"
    return f"{length:.0f}"
