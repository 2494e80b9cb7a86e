"""The RMF Postprocessor's Crypto Hardware Activity report.

Rows are read by their words, not their columns, because pasting shifts columns. The count of
figures in a row then has to fit the layout exactly.
"""

import contextlib
import re
from collections.abc import Callable
from datetime import datetime
from functools import lru_cache
from math import isnan, nan

from zcap._catalog import activity as a
from zcap._readers.activity.icsf import IcsfSection
from zcap._readers.activity.printed import (
    CARD_TYPE,
    HAS_FIGURE,
    Figures,
    card_number,
    moment,
)
from zcap._readers.activity.whole_cards import WholeCards

_DATE = r"([0-9]{1,2})/([0-9]{1,2})/([0-9]{4}|[0-9]{2}\b)"
_CLOCK = r"([0-9]{1,2})[.:]([0-9]{2})[.:]([0-9]{2})"
_SYSTEM = re.compile(r"SYSTEM\s+ID\s+(?!DATE\s|START\s)(\S+)")
_DAY = re.compile(rf"DATE\s+{_DATE}")
_TIME = re.compile(rf"TIME\s+{_CLOCK}")
_DURATION_START = re.compile(rf"START\s+{_DATE}-{_CLOCK}")
_LENGTH = re.compile(r"INTERVAL\s+([0-9]{1,3})[.:]([0-9]{2})[.:]([0-9]{2,3})\b")
_BANNER = re.compile(
    r"CRYPTOGRAPHIC\s+(?:(ACCELERATOR)|((?:CCA\s+)?COPROCESSOR)|(PKCS\s?#?11))|(ICSF\s+SERVICES)"
)
_ICSF = 3
_RSA = {
    (form.upper(), bits): index
    for index, name in enumerate(a.FUNCTIONS[a.ACCELERATOR])
    for form, bits in [name.split("-")]
}
_PKCS11 = {tuple(name.upper().split("-")): index for index, name in enumerate(a.FUNCTIONS[a.EP11])}
_LABELS: dict[int, list[tuple[str, ...]]] = {
    a.COPROCESSOR: [],
    a.ACCELERATOR: [("RSA", *key) for key in _RSA],
    a.EP11: list(_PKCS11),
}
_KEYS = {"1024": 0, "2048": 1, "4096": 2}
_CRT = len(_KEYS)  # how far a CRT timer is from the ME timer of its key length
_LPAR_COLUMNS = 20  # blank LPAR figures leave a gap at least this wide
_MODES = {"A": a.ACCELERATOR, "C": a.COPROCESSOR, "P": a.EP11}
_SHIFTED_CONTROL = re.compile(r"\s*[01-](?=\s|CEX)")
_CAPTION = re.compile(r"\s{3,}[A-Za-z]{2,}(?!.*[0-9]\.[0-9]).*")


@lru_cache(maxsize=64)
def _layout(titles: str) -> tuple[int, bool, bool, bool]:
    """Return the number of scopes, and whether the titles are indented, aligned and narrow."""
    # Either layout has one triple for each scope before the first function's title.
    totals = re.split("FUNCTION|KEY", titles)[0]
    scopes = min(max(totals.count("UTIL%"), totals.count("EXEC")), 2)
    narrow = scopes == 2 and titles.count("KEY-GEN RATE") < 2
    return scopes, titles.find("TYPE") > 0, "TYPE   ID" in titles, narrow


@lru_cache(maxsize=64)
def _banner(line: str) -> int | None:
    """Return the section that a line starts."""
    banner = _BANNER.search(line)
    return (banner.lastindex or 1) - 1 if banner else None


def _is_second_line(words: list[str]) -> bool:
    return ("TIME" in words or "END" in words) and "ID" not in words


def heading_of(text: str) -> tuple[str | None, datetime | None]:
    """Return the system and the start in the heading of any report's page."""
    system, start = _SYSTEM.search(text), None
    if duration := _DURATION_START.search(text):
        month, day, year, *clock = duration.groups()
        start = moment(int(year), int(month), int(day), clock)
    elif (date := _DAY.search(text)) and (time := _TIME.search(text)):
        start = moment(int(date[3]), int(date[1]), int(date[2]), list(time.groups()))
    return system[1] if system else None, start


def length_of(text: str) -> float:
    """Return the seconds of the interval in the heading of any report's page, or NaN."""
    if not (length := _LENGTH.search(text)):
        return nan
    large, middle, small = map(int, length.groups())
    if len(length[3]) == 2:  # hhh.mm.ss, where other reports have mm.ss.ttt
        return 3600 * large + 60 * middle + small
    return 60 * large + middle + small / 1000


class Postprocessor:
    """Takes the lines of crypto pages, and keeps its place from one page to the next."""

    def __init__(self, activity: a.Activity, figures: Figures) -> None:
        self._activity, self._figures = activity, figures
        self._figure: Callable[[str], float] = figures.__getitem__
        self._heading: tuple[int, str] | None = None  # seen, and waiting for its second line
        self._identity: object = None
        self._interval: a.Interval | None = None
        self._seen: set[int] = set()
        self._section: int | None = None
        self._reading = False  # between a section's banner and the end of its page
        self._scopes = 0  # 1 or 2, from the column titles
        self._indented = self._aligned = self._narrow = False
        self._titles = ""  # of the columns, until a card follows them
        self._loose_titles: tuple[int, str] | None = None  # seen with no banner above them
        self._type: str | None = None
        self._rows: list[a.CardRow] = []  # of the card being read: LPAR, if given, then CPC
        self._functions = 0
        self._orphaned = False
        self._whole: dict[int | None, WholeCards] = {
            mode: WholeCards(activity, figures, mode, labels) for mode, labels in _LABELS.items()
        }
        self._icsf: IcsfSection | None = None

    @property
    def reading(self) -> bool:
        """Whether the next line may be a row."""
        return self._reading

    def new_page(self) -> None:
        """Note a report's title. The rows under it belong to the heading that follows."""
        self._reading, self._loose_titles = False, None
        self._heading = (0, "")

    def read_cards(self, lines: list[str], at: int, number: int) -> int:
        """Read any whole cards from lines[at] on, and return how many lines they took."""
        cards = self._whole.get(self._section)
        if not (self._reading and cards and self._scopes == 2 and self._interval):
            return 0
        count, kind = cards.read(lines, at, number, self._interval, self._type, self._indented)
        if count:
            self._end_card()
            self._type, self._orphaned, self._titles = kind, False, ""
        return count

    def read_row(self, line: str, words: list[str], number: int) -> bool:
        """Read a row of figures, or return False if the line is anything else."""
        if self._section == _ICSF or not self._reading or not self._scopes:
            return False
        if line[0] in "01-+" and (self._indented or line[1:4] == "CEX"):
            if line[0] == "+":
                return not HAS_FIGURE.search(line) or self._after_a_row()  # printed over a row
            words = line[1:].split()
            if not words:
                return True
        try:
            if words[0] in ("RSA", "ASYM", "SYMM") or (words[0] in _KEYS and self._scopes == 1):
                return self._function(words, number)
            return self._card(line, words, number)
        except (KeyError, IndexError):
            return False

    def read_other(self, line: str, words: list[str], number: int) -> None:
        """Read a heading, a banner, column titles or a row that `read_row` did not take."""
        if "SYSTEM" in words and "ID" in words:
            self._reading, self._heading = False, (number, line)
        elif self._heading and not self._reading and _is_second_line(words):
            self._heading = (self._heading[0] or number, f"{self._heading[1]} {line}")
        elif ("CRYPTOGRAPHIC" in line or "ICSF" in line) and (section := _banner(line)) is not None:
            if "--" in line or len(words) <= 4:
                self._check_no_row(line, number)
                self._start_section(section, number)
        elif not self._reading:
            self._read_without_banner(line, words, number)
        elif self._section == _ICSF:
            if self._icsf:
                self._icsf.read(number, line, words)
        elif "UTIL%" in words and "ID" in words:
            self._read_titles(line, number)
        elif HAS_FIGURE.search(line):
            if words[0][0] == "+" and self._after_a_row():
                return  # printed over a row
            bare = _CAPTION.sub("", line) if "RSA" not in line and "SYM" not in line else line
            if bare != line and bare.split() and self.read_row(bare, bare.split(), number):
                return
            if control := _SHIFTED_CONTROL.match(bare):
                bare = " " * control.end() + bare[control.end() :]
                if self.read_row(bare, bare.split(), number):
                    return
            self.reject(number, words)

    def reject(self, number: int, words: list[str]) -> None:
        """Report a row that cannot be read."""
        self._activity.damaged(number, "this row is cut off or damaged, and is left out.")
        if words[0] not in ("RSA", "ASYM", "SYMM", *_KEYS):
            # It may have been a card's first row, with a new type and functions to follow.
            self._end_card()
            self._orphaned = True
            if not words[0].isdigit():
                self._type = words[0] if CARD_TYPE.fullmatch(words[0]) else None

    def close(self) -> None:
        """Keep whatever is still open."""
        self._end_section()
        for cards in self._whole.values():
            cards.keep()

    def _end_section(self) -> None:
        self._end_card()
        if self._icsf:
            self._icsf.close()
        self._icsf = self._section = self._type = None

    def _after_a_row(self) -> bool:
        return bool(self._rows or self._type)

    def _read_titles(self, line: str, number: int) -> None:
        self._check_no_row(line, number)
        self._titles = line
        self._scopes, self._indented, self._aligned, self._narrow = _layout(line)

    def _read_without_banner(self, line: str, words: list[str], number: int) -> None:
        """Read an extract that starts at its column titles: a card's type gives the section."""
        kind = words[0].lstrip("0-")
        if "UTIL%" in words and "ID" in words and "EXEC" in words:
            self._loose_titles = number, line
        elif CARD_TYPE.fullmatch(kind) and HAS_FIGURE.search(line):
            if not self._loose_titles:
                self._activity.damaged(
                    number, "card rows with no banner or screen title above them are left out."
                )
                return
            first, titles = self._loose_titles
            self._start_section(_MODES[kind[-1]], first)
            self._read_titles(titles, first)
            if not self.read_row(line, words, number):
                self.read_other(line, words, number)

    def _check_no_row(self, line: str, number: int) -> None:
        if "." in line and HAS_FIGURE.search(line):
            self._activity.damaged(number, "a row has run into these titles, and is left out.")

    def _start_section(self, section: int, number: int) -> None:
        self._activity.found("RMF Postprocessor")
        if self._heading:
            self._read_heading(self._heading[0] or number, self._heading[1])
        elif self._interval is None or section in self._seen:
            self._read_heading(number, "")
        self._heading, self._loose_titles, self._reading = None, None, True
        if section == self._section:
            return
        self._end_section()
        self._seen.add(section)
        self._section, self._scopes, self._orphaned = section, 0, False
        if section == _ICSF and self._interval:
            self._icsf = IcsfSection(self._activity, self._figures, self._interval)

    def _read_heading(self, number: int, text: str) -> None:
        (system, start), length_s = heading_of(text), length_of(text)
        length = length_s >= 0
        if not (system and start and length):
            lacks = "system" if start and length else "interval" if start else "date and time"
            self._activity.damaged(
                number, f"the page's heading is missing or damaged, so its rows have no {lacks}."
            )
        identity = (system, start, length and length_s)
        if identity != self._identity or not start:
            self._end_section()
            self._identity, self._seen = identity, set()
            self._interval = self._activity.interval(system, start, length_s)

    def _card(self, line: str, words: list[str], number: int) -> bool:
        kind = self._type
        if not words[0].isdigit():
            kind, words = words[0], words[1:]
            if not CARD_TYPE.fullmatch(kind):
                return False
        card, mode = card_number(words[0]), self._section
        if card is None or mode is None or self._interval is None:
            return False
        if self._titles and kind and _MODES[kind[-1]] not in self._seen:
            # The banner of this card's section is missing, and the titles above are its own.
            titles, mode = self._titles, _MODES[kind[-1]]
            self._start_section(mode, number)
            self._read_titles(titles, number)
        if mode == a.COPROCESSOR:
            values = list(map(self._figure, words[1:]))
            if self._narrow and len(values) in (6, 7) and HAS_FIGURE.search(words[6]):
                values[6:] = nan, nan  # an 80-column screen ends within the key generation rates
            scopes, rest = len(values) // 4, []
            if len(values) % 4:
                return False
        else:
            values = self._figures.leading(words[1 : 4 if self._scopes == 1 else 7])
            scopes, rest = len(values) // 3, words[1 + len(values) :]
            # One figure too many: the row starts with carriage control, not with its ID.
            if len(values) % 3 or (rest and "." in rest[0]):
                return False
        if not 1 <= scopes <= self._scopes:
            return False
        # A row cut short has as few figures as one with blank LPAR columns, but no gap.
        lone = scopes < self._scopes and not rest and self._aligned
        if lone and " " * _LPAR_COLUMNS not in line.expandtabs().strip():
            return False
        self._end_card()
        self._type, self._orphaned, self._titles = kind, False, ""
        for index, scope in enumerate((a.LPAR, a.CPC)[-scopes:]):
            row = a.CardRow(number, card, kind, mode, scope)
            row.rate, row.exec_ms, row.util_pct = values[3 * index : 3 * index + 3]
            self._rows.append(row)
        if isnan(sum(values[3 * scopes - 3 : 3 * scopes])):
            self._activity.damaged(number, f"RMF printed no figure for a total of card {card}.")
        if rest:
            with contextlib.suppress(KeyError, IndexError):  # _end_card reports what is missing
                self._function(rest, number)
        return True

    def _function(self, words: list[str], number: int) -> bool:
        rows = self._rows
        if self._section == a.EP11:
            index, first = _PKCS11[words[0], words[1]], 2
        elif self._section != a.ACCELERATOR:
            return False
        elif words[0] == "RSA":
            index, first = _RSA[words[1], words[2]], 3
        else:
            index, first = _KEYS[words[0]], 1
        wanted = 6 if first == 1 else 3 * len(rows)
        if len(words) > first + wanted and words[first + wanted].isalpha() and rows:
            words = words[: first + wanted]  # a caption pasted beside the row
        values = list(map(self._figure, words[first:]))
        if not rows or rows[0].function_rate[index] >= 0:
            # The card's first row is on a page that is missing, or was damaged.
            self._end_card()
            if not self._orphaned:
                self._activity.damaged(
                    number, "function rows start here with no card above them, and are left out."
                )
            self._orphaned = True
            return True
        if len(values) != wanted:
            return False
        rows[0].function_rate[index], rows[0].function_pct[index] = values[0], values[2]
        if wanted == 6:
            row, index = (rows[0], index + _CRT) if first == 1 else (rows[1], index)
            row.function_rate[index], row.function_pct[index] = values[3], values[5]
        self._functions += 2 if first == 1 else 1
        return True

    def _end_card(self) -> None:
        if not (self._rows and self._interval):
            return
        last = self._rows[-1]
        # Old releases print fewer functions, and then those account for the total.
        if self._functions < len(a.FUNCTIONS.get(last.mode, ())) and not (
            sum(rate for rate in last.function_rate if rate == rate) >= 0.99 * last.rate
        ):
            self._activity.damaged(
                last.place, f"card {last.card} lacks some function rows; its totals are kept."
            )
        for row in self._rows:
            self._activity.add_card(self._interval, row)
        self._rows, self._functions = [], 0
