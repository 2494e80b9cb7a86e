"""A column of dates and times as seconds since 1970.

A year has few different dates and few different times of day, so each is parsed only once.
"""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from zcap._models.series import Floats

_YEAR = r"(?:\d{4}|\d\d)"
_DATE = re.compile(
    r"(?:[a-z]{2,10}\.?,? )??"  # a weekday
    rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]{_YEAR}|20\d{{6}}(?=[T ]\d)"
    rf"|\d\d?[-/. ]*[a-z]{{3,9}}[-/., ]*{_YEAR}|[a-z]{{3,9}}\.? \d\d?,? \d{{4}})"
    r"(?:(?:T|[\s,:_-]+)(.*))?",
    re.IGNORECASE,
)
_CLOCK = re.compile(
    r"(?P<hour>[01]?\d|2[0-4])[:.]?(?P<minute>[0-5]\d)(?:[:.]?(?P<second>[0-5]\d(?:[.,]\d+)?))?"
    r"\s*(?:(?P<half>[ap])\.?m\.?)?\s*(?P<utc>Z|UTC|GMT)?"
    r"\s*(?:(?P<sign>[+-])(?P<hours>[01]?\d):?(?P<minutes>[0-5]\d)?)?"
    r"\s*(?:[a-z]{2,4}T|Uhr)?",  # a name such as CST fits several zones, so it gives none
    re.IGNORECASE,
)
_EPOCH = re.compile(r"[12]\d{9}(\d{3}){0,3}([.,]\d+)?")
_EXAMPLE = "write it like 2026-03-02 06:00"


class CellError(Exception):
    """A fault in the cell at one position of a column."""

    def __init__(self, position: int | np.integer, clause: str) -> None:
        self.position, self.clause = int(position), clause


def is_date(text: str) -> bool:
    """Tell a date, with or without a time of day."""
    return bool(_DATE.fullmatch(text))


def is_clock(text: str) -> bool:
    """Tell a time of day from a figure such as 10.15."""
    return bool(_CLOCK.fullmatch(text)) and (":" in text or text.count(".") == 2)


def is_epoch(text: str) -> bool:
    """Tell a number that could count seconds, or thousandths of them and so on, since 1970."""
    return bool(_EPOCH.fullmatch(text))


def epoch_stamps(texts: Sequence[str]) -> tuple[Floats, Floats]:
    """Return the wall clock and its offset from UTC, for times that are given as numbers."""
    for position, text in enumerate(texts):
        if not is_epoch(text):
            raise CellError(position, f"{text!r} is not a time since 1970, as the first row's is.")
    seconds = np.array([text[:10] for text in texts], dtype=np.float64)
    return seconds, np.zeros_like(seconds)


def written_stamps(
    texts: Sequence[str], clocks: Sequence[str] | None
) -> tuple[Floats, Floats | None]:
    """Return the wall clock and its offset from UTC. `clocks` serve where dates have no time."""
    found = list(map(_DATE.fullmatch, texts))
    if None in found:
        position = found.index(None)
        raise CellError(position, f"{texts[position]!r} is not a date and time; {_EXAMPLE}.")
    midnight_s = _dates_s([match[1] for match in found if match])
    clock_s, offset_s = _clocks_s([match[2] or "00:00" for match in found if match])
    if clock_s.any():
        _check_midnights(midnight_s, clock_s, np.array([not match[2] for match in found if match]))
    elif clocks is not None:
        clock_s, offset_s = _clocks_s(clocks)
    unzoned = np.isnan(offset_s)
    if unzoned.any() != unzoned.all():
        raise CellError(
            np.argmax(unzoned != unzoned[0]),
            "some times have a zone and some have none; write them all in one way.",
        )
    return midnight_s + clock_s, None if unzoned[0] else offset_s


def _check_midnights(midnight_s: Floats, clock_s: Floats, untimed: NDArray[np.bool_]) -> None:
    """Allow a date with no time only as some programs write every midnight: in its turn."""
    steps = np.sign(np.diff(midnight_s + clock_s))
    out_of_turn = np.append(False, steps > 0 if steps.sum() < 0 else steps < 0)
    wrong = untimed & (out_of_turn | (clock_s[~untimed] == 0).any())
    if wrong.any():
        clause = "it has no time of day, so it may be a total; remove it, or give its time."
        raise CellError(np.argmax(wrong), clause)


def _clocks_s(texts: Sequence[str]) -> tuple[Floats, Floats]:
    codes, different = pd.factorize(np.array(texts, dtype=object))
    parsed = np.full((len(different), 2), np.nan)
    for code, text in enumerate(different):
        if not (clock := _CLOCK.fullmatch(text)):
            raise CellError(np.argmax(codes == code), f"{text!r} is not a time of day; {_EXAMPLE}.")
        hour = int(clock["hour"])
        if clock["half"]:
            hour = hour % 12 + 12 * (clock["half"] in "pP")
        # Fractions are dropped, but a spreadsheet's 05:59:59.999 is six o'clock.
        second = int(float((clock["second"] or "0").replace(",", ".")) + 0.01)
        parsed[code, 0] = 3600 * hour + 60 * int(clock["minute"]) + second
        if clock["utc"] or clock["sign"]:
            offset = 3600 * int(clock["hours"] or 0) + 60 * int(clock["minutes"] or 0)
            parsed[code, 1] = -offset if clock["sign"] == "-" else offset
    return parsed[codes, 0], parsed[codes, 1]


def _dates_s(texts: Sequence[str]) -> Floats:
    codes, different = pd.factorize(np.array(texts, dtype=object))
    readings = [
        pd.to_datetime(different, format=form, errors="coerce").to_numpy("datetime64[D]")
        for form in _date_formats(texts[0])
    ]
    whole = [days for days in readings if not np.isnat(days).any()]
    if not whole:
        position = max(int(np.argmax(np.isnat(days)[codes])) for days in readings)
        raise CellError(position, f"{texts[position]!r} is not a date; {_EXAMPLE}.")
    best, *others = sorted(whole, key=_days_in_a_row, reverse=True)
    for other in others:
        if _days_in_a_row(other) == _days_in_a_row(best) and (other != best).any():
            code = np.argmax(other != best)
            raise CellError(
                np.argmax(codes == code),
                f"{different[code]!r} could be {best[code]} or {other[code]}; "
                "write the dates in that way, with the year first.",
            )
    return np.asarray(best.astype("datetime64[s]").astype(np.float64)[codes])


def _date_formats(first: str) -> list[str]:
    """Return each order that day, month and year could be in."""
    numeric = re.fullmatch(r"(\d+)([-/.])\d\d?\2(\d+)", first)
    if not numeric:
        return ["mixed"]  # the month has a name
    mark, year = numeric[2], "Y" if len(numeric[3]) == 4 else "y"
    orders = [f"dm{year}"] if mark == "." else [f"dm{year}", f"md{year}", "ymd"]
    orders = ["Ymd"] if len(numeric[1]) == 4 else orders
    return [mark.join(f"%{part}" for part in order) for order in orders]


def _days_in_a_row(days: np.ndarray) -> int:
    return int(np.sum(np.diff(np.unique(days)) == np.timedelta64(1, "D")))
