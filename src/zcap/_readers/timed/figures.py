"""A column's cells as numbers, in the unit that they or their title state."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import numpy as np
import pandas as pd

from zcap._errors import InputError
from zcap._models.series import Floats
from zcap._readers.columns import Layout
from zcap._readers.grids import Cell, text_cell
from zcap._readers.marks import decimal_mark
from zcap._readers.timed.stamps import CellError
from zcap._units import parse_number, parse_seconds

PER_INTERVAL = 0.0  # in place of the seconds that a figure counts over
_BLANKS = ("", "-", "--", ".", "\u2013", "\u2014", "nan", "na", "n/a", "#n/a", "null", "undefined")
FIGURE = re.compile(r"([-+]?[.,]?\d(?:[\d.,]|[\s'\u2019_](?=\d{3}))*(?:[eE][-+]?\d+)?)\s*(\D.*)?")
_NAME = re.compile(r":|^(\d+\.){3}\d+$|^\d+[^\W\dkKMG_]\w*$")  # such as 10.0.0.1 or 2xx
_PER = re.compile(
    r"(?:/|\bper |\bpro )\s*(?:(interval)|(\d*\s*(?:s|sec|second|m|min|minute|h|hr|hour|d|day)s?))"
    r"\b(?![/-])|\b[trqc]ps\b",
    re.IGNORECASE,
)
_DATA = re.compile(
    r"\b(?:([kmgt])(i?)|(kilo|mega|giga|tera))?(bytes?|bits?|b)\W*$|\b([kmgt])(i?)(b)\b|\b(bytes)\b",
    re.IGNORECASE,
)
_THINGS = r"(?:req(?:uest)?|conn(?:ection)?|msg|message|handshake|op|c|tx|transaction|event)s?"
_COUNT = re.compile(rf"(?-i:([kK]|Mil|M|G))?\s*(?:{_THINGS}|msus?|ifls?)?", re.IGNORECASE)
_TITLE_SCALE = re.compile(
    rf"\b(thousand|million)s?\b|[(\[]\s*(?-i:([kKM]))\s*(?:{_THINGS})?\s*[])/]"
    rf"|\b(?-i:([kKM])){_THINGS}\b",
    re.IGNORECASE,
)
_SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "mil": 1e6, "million": 1e6, "g": 1e9}
_NEEDED = {"rate": "a count", "bytes": "bytes", "level": "MSU or IFLs"}


@dataclass(frozen=True)
class Unit:
    """What a title or a cell says of its figures. NaN is for what it leaves unsaid."""

    scale: float = np.nan
    per_s: float = np.nan


def title_unit(title: str, kind: str) -> Unit:
    """Read the unit out of a title such as "Sent (MB/s)"."""
    words = re.sub(r"\{.*\}", "", title)  # Prometheus's labels
    words = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])|_", " ", words)
    what, per_s = _split_at_per(words)
    scale = _data_scale(what, kind, title) if kind == "bytes" or per_s == per_s else None
    counts_things = re.search(rf"\b{_THINGS}\s*$", what, re.IGNORECASE) and scale is None
    if "%" in words or (kind == "level" and per_s == 1) or (kind == "bytes" and counts_things):
        raise _wrong_kind(title, kind)
    if factor := _TITLE_SCALE.search(words):
        scale = (scale or 1) * _SCALES[factor[factor.lastindex or 0].lower()]
    return Unit(scale or np.nan, per_s)


@lru_cache(maxsize=256)
def _cell_unit(suffix: str, kind: str) -> Unit:
    what, per_s = _split_at_per(suffix)
    if count := _COUNT.fullmatch(what := what.strip()):
        if (kind == "bytes" and what != (count[1] or "")) or (kind == "level" and per_s == 1):
            raise _wrong_kind(suffix, kind)
        return Unit(_SCALES.get((count[1] or "").lower(), np.nan), per_s)
    if _DATA.fullmatch(what) and (scale := _data_scale(what, kind, suffix)):
        return Unit(scale, per_s)
    raise _wrong_kind(suffix, kind)


def _split_at_per(text: str) -> tuple[str, float]:
    """Return what is counted, and over how many seconds."""
    text = re.sub(r"\b([kKMGT]?)Bps\b", r"\1B/s", re.sub(r"\b([kKMGT]?)bps\b", r"\1bit/s", text))
    *_, per = None, *_PER.finditer(text)
    if per is None:
        return text, np.nan
    span = re.sub(r"(?<![a-z])m$", "min", (per[2] or "s").lower())
    return text[: per.start()], PER_INTERVAL if per[1] else parse_seconds(span)


def _data_scale(what: str, kind: str, shown: str) -> float | None:
    """Return the bytes in a unit such as MB, or None if the text names none."""
    *_, data = None, *_DATA.finditer(what)
    if data is None or (kind != "bytes" and what[data.end() :].strip()):
        return None
    if kind != "bytes":
        raise _wrong_kind(shown, kind)
    prefix, unit = data[1] or data[3] or data[5] or " ", data[4] or data[7] or data[8]
    if unit == "b":
        raise InputError(f"{shown!r} could be bits or bytes; write MB for bytes, or Mbit for bits.")
    size: float = (1024 if data[2] or data[6] else 1000) ** " kmgt".index(prefix[0].lower())
    return size / 8 if unit.lower().startswith("bit") else size


def _wrong_kind(unit: str, kind: str) -> InputError:
    return InputError(f"{unit!r} does not give {_NEEDED[kind]}; name a column that does.")


def holds_figures(cells: "pd.Series") -> bool:
    """Tell a column of figures from one of names or addresses, by most of its first cells."""
    texts = (text_cell(str(cell)).text for cell in cells.dropna())
    filled = list(islice((text for text in texts if text.lower() not in _BLANKS), 20))
    figures = [text for text in filled if FIGURE.fullmatch(text) and not _NAME.search(text)]
    return 2 * len(figures) >= len(filled) > 0


def mark_of(texts: Iterable[str], delimiter: str | None) -> str | None:
    """Return the decimal mark that some figures show, as in any other table."""
    rows = ({"figure": Cell(text)} for text in islice(texts, 2000))
    return decimal_mark(rows, Layout((), numeric=["figure"], large=["figure"]), delimiter)


def read_figures(cells: "pd.Series", kind: str, delimiter: str | None, title: Unit) -> Floats:
    """Return two rows: the figures, with NaN for a blank, and the seconds that each counts over."""
    scale = np.nan_to_num(title.scale, nan=1.0)
    if cells.dtype.kind in "iuf":
        figures = cells.to_numpy(np.float64, na_value=np.nan) * scale
        return np.stack([figures, np.full(len(cells), title.per_s)])
    codes, different = pd.factorize(cells)
    texts = [text_cell(cell).text if isinstance(cell, str) else "" for cell in different]
    found = [FIGURE.fullmatch(text) if len(text) < 100 else None for text in texts]
    mark = mark_of((figure[1] for figure in found if figure), delimiter)
    parsed = np.full((len(texts) + 1, 2), np.nan)  # the last is for code -1, an empty cell
    for code, (cell, text, figure) in enumerate(zip(different, texts, found, strict=True)):
        try:
            if figure:
                unit = _cell_unit(figure[2] or "", kind)
                number = int(figure[1]) if figure[1].isdecimal() else parse_number(figure[1], mark)
                parsed[code] = number * (unit.scale if unit.scale > 0 else scale), unit.per_s
            elif not isinstance(cell, str) or text.lower() not in _BLANKS:
                parsed[code, 0] = parse_number(cell) * scale
        except InputError as error:
            raise CellError(np.argmax(codes == code), str(error)) from None
    parsed[np.isnan(parsed[:, 1]), 1] = title.per_s
    return np.asarray(parsed[codes].T)
