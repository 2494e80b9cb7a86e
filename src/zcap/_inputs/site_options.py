"""The options of a whole site, and those that place a workload in it."""

import datetime
import re
from collections.abc import Mapping
from typing import Annotated, Any

from zcap._errors import InputError
from zcap._units import parse_count, parse_flag, parse_share
from zcap._workloads.options import RATE, TARGET, Bounded, Choice, Option, Options, count

FORMAT_VERSION = 1
MOST_YEARS = 20
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_CLOCK = r"([01]?\d|2[0-4])(?:[:.h]?([0-5]\d))?"


def parse_text(value: Any) -> str:
    if isinstance(value, bool | list | dict):
        raise InputError(f"{value!r} is not text; write it between quotes.")
    return " ".join(str(value).split())


def _names(value: Any) -> tuple[str, ...]:
    return tuple(map(parse_text, value if isinstance(value, list | tuple) else [value]))


def _reasons(value: Any) -> dict[str, str]:
    if not isinstance(value, Mapping):
        raise InputError('it takes a reason for each key; write like assumed.rate = "A guess."')
    return {str(key): parse_text(reason) for key, reason in value.items()}


def _growth(value: Any) -> float:
    text = re.sub(r"\s*(/\s*|per |a )(y|yr|year)$|\s*p\.?a\.?$", "", str(value).strip(), flags=re.I)
    share = parse_share(text)
    if abs(share) >= 1 and not text.endswith("%"):
        raise InputError(f"{text!r} needs a percent sign; write {text}% if that is meant.")
    return share


def _month(value: Any) -> str:
    text = value.isoformat() if isinstance(value, datetime.date) else str(value).strip()
    year = month = 0
    if match := re.fullmatch(r"(\d{4})[-/](\d\d?)([-/]\d\d?([ T].*)?)?", text):
        year, month = int(match[1]), int(match[2])
    elif match := re.fullmatch(r"(\d\d?)[-/.](\d{4})", text):
        year, month = int(match[2]), int(match[1])
    elif (match := re.fullmatch(r"([a-z]{3})[a-z.]*[ -](\d{4})", text.lower())) and (
        match[1] in _MONTHS
    ):
        year, month = int(match[2]), _MONTHS.index(match[1]) + 1
    if not 1 <= month <= 12:
        raise InputError(f"{text!r} is not a month; write the year first, like 2027-01.")
    return f"{year:04}-{month:02}"


def month_number(month: str) -> int:
    """Count the months from the year 0 to one like 2027-01."""
    return 12 * int(month[:4]) + int(month[5:]) - 1


def _hours(value: Any) -> str:
    match = re.fullmatch(rf"{_CLOCK}\s*(?:-|\u2013|to)\s*{_CLOCK}", str(value).strip())
    if match:
        start, end = (f"{int(match[at]):02}:{match[at + 1] or '00'}" for at in (1, 3))
        if start != end and max(start, end) <= "24:00":
            return f"{start}-{end}"
    raise InputError(f"{str(value)!r} is not a span of the day; write one like 22:00-06:00.")


def hours_s(hours: str) -> tuple[int, int]:
    """Return the two ends of 22:00-06:00 in seconds after midnight."""
    start, end = (3600 * int(time[:2]) + 60 * int(time[3:]) for time in hours.split("-"))
    return start, end


def _key(parse: Any, text: str, metavar: str | None = "TEXT", **more: bool) -> Option:
    """Declare an option that only a site has."""
    return Option(parse, text, metavar, is_flag=False, **more)


YEARLY = Bounded(_growth, -0.99, 10, "a yearly change from -99% to 1000%, such as 20%")


class SiteOptions(Options):
    format_version: Annotated[int, _key(parse_count, "The file's format.", "N")] = FORMAT_VERSION
    title: Annotated[str | None, _key(parse_text, "The site's name in reports.")] = None
    years: Annotated[
        int | None,
        Option(count(0, MOST_YEARS), "How far ahead to plan (default: 3 if anything grows).", "N"),
    ] = None
    start: Annotated[
        str | None, Option(_month, "The month of today's rates, like 2027-01.", "MONTH")
    ] = None
    failure_target: Annotated[
        float,
        Option(TARGET, "The most that hardware may be busy in a failure (default: 100%).", "SHARE"),
    ] = 1.0


class JobOptions(Options):
    name: Annotated[str, _key(parse_text, "The workload's name.")] = ""
    lpar: Annotated[str | None, _key(parse_text, "The LPAR that it runs in.")] = None
    hours: Annotated[
        str | None,
        Option(_hours, "When it runs each day, like 22:00-06:00 (default: always).", "HOURS"),
    ] = None
    series_per: Annotated[
        str | None,
        Option(
            Choice(["second", "interval"]),
            "What a table's rates count, second or interval, unless its titles or cells say.",
            "UNIT",
        ),
    ] = None
    growth: Annotated[float, Option(YEARLY, "Yearly growth of its rates, like 20%.", "SHARE")] = 0.0
    starts: Annotated[str | None, _key(_month, "Its first month, like 2027-06.", "MONTH")] = None
    replaces: Annotated[
        tuple[str, ...], _key(_names, "The workloads that it takes the place of.", takes_list=True)
    ] = ()
    existing: Annotated[
        bool, _key(parse_flag, "It runs today, so today's load holds it.", None)
    ] = False
    storm_rate: Annotated[
        float | None, _key(RATE, "Its whole rate in a reconnect storm.", "RATE")
    ] = None
    failover: Annotated[
        bool, _key(parse_flag, "It moves to the standby (default: true).", None)
    ] = True
    assumed: Annotated[
        Mapping[str, str] | None,
        _key(_reasons, "For each key whose value is a guess, the reason.", takes_list=True),
    ] = None
    notes: Annotated[str | None, _key(parse_text, "Free text.")] = None
