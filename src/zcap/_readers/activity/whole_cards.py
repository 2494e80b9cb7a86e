"""The quick way through a Postprocessor report: cards whose rows are all as RMF printed them.

Nearly all are. One pattern checks each card, and numpy finds the figures of many at a time.
"""

import re
from collections.abc import Collection
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from zcap._catalog import activity as a
from zcap._readers.activity.printed import CARD_TYPE, Figures

# At most eight characters, so that each fits a 64-bit number. Any other goes the slow way.
_FIGURE = r" ++(?:[0-9]{1,4}+\.[0-9]{1,3}+|[0-9]{1,7}+[KMG]?+|<0\.0?1)"
_HELD_CARDS = 8000
_LEADING = (*a.Interval._fields, "place", "type")
_FIRST_BYTES = np.array([256**count - 1 for count in range(9)], np.uint64)


@lru_cache(maxsize=64)
def _mode_of(kind: str | None) -> int | None:
    return a.mode_of(kind) if kind and CARD_TYPE.fullmatch(kind) else None


class WholeCards:
    """Reads the cards of one mode, in the layout with LPAR and CPC columns."""

    def __init__(
        self, activity: a.Activity, figures: Figures, mode: int, labels: Collection[tuple[str, ...]]
    ) -> None:
        self._activity, self._figures, self._mode = activity, figures, mode
        # After the ID: the LPAR's and the CPC's totals, then each function's label and figures.
        words = [*["figure"] * 6, *["unused"] * 2 * (not labels)]
        words += [
            word for label in labels for word in (*label, *["figure", "unused", "figure"] * 2)
        ]
        rest = "".join(_FIGURE if word.islower() else f" ++{word}" for word in words)
        self._pattern = re.compile(rf" *+(?:([A-Z]\w++) ++)?+([0-9]{{1,3}}+{rest}) *+")
        self._wanted = np.array([True, *(word == "figure" for word in words)])
        self._functions = len(labels)
        self._leading: list[float] = []
        self._texts: list[str] = []

    def read(
        self,
        lines: list[str],
        at: int,
        number: int,
        interval: a.Interval,
        kind: str | None,
        controlled: bool,
    ) -> tuple[int, str | None]:
        """Read cards from lines[at] on. Return how many lines they took, and the last type."""
        first, step = at, self._functions or 1
        while at < len(lines) and "." in lines[at]:
            rows = lines[at : at + step]
            if controlled:
                rows = [row[1:] if row[:1] in "01-" else row for row in rows]
            card = self._pattern.fullmatch(" ".join(rows))
            if not card or _mode_of(named := card[1] or kind) != self._mode:
                break
            self._leading += (*interval, number + at - first, self._activity.index(named))
            self._texts.append(card[2])
            at, kind = at + step, named
        if len(self._texts) > _HELD_CARDS:
            self.keep()
        return at - first, kind

    def keep(self) -> None:
        """Add the cards that have been read to the activity."""
        if not self._texts:
            return
        leading = np.array(self._leading).reshape(-1, len(_LEADING)).T
        (numbers,), totals, functions = np.split(self._columns(), [1, 7])
        self._leading, self._texts = [], []
        for at, scope in enumerate((a.LPAR, a.CPC)):
            rows = self._activity.blank_cards(len(numbers))
            for name, column in zip(_LEADING, leading, strict=True):
                rows[name] = column
            rows["card"], rows["mode"], rows["scope"] = numbers, self._mode, scope
            rows["rate"], rows["exec_ms"], rows["util_pct"] = totals[3 * at : 3 * at + 3]
            rows["function_rate"][:, : self._functions] = functions[2 * at :: 4].T
            rows["function_pct"][:, : self._functions] = functions[2 * at + 1 :: 4].T
            self._activity.add_cards(rows)

    def _columns(self) -> NDArray[np.float64]:
        """Return the ID and each figure of the held cards. Each distinct word is read once."""
        text = " ".join(["", *self._texts, " " * 8]).encode()
        filled = np.frombuffer(text, np.uint8) != ord(" ")
        edges = np.flatnonzero(filled[1:] != filled[:-1]) + 1
        starts, ends = edges.reshape(-1, len(self._wanted), 2)[:, self._wanted].T
        eight_bytes_from = np.ndarray(len(text) - 7, "<u8", text, strides=(1,))
        words = eight_bytes_from[starts] & _FIRST_BYTES[ends - starts]
        distinct, which = np.unique(words.ravel(), return_inverse=True)
        printed = distinct.astype("<u8").view("S8").astype(str).tolist()
        return np.array([self._figures[word] for word in printed])[which].reshape(words.shape)
