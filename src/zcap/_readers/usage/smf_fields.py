"""The kinds of field that SMF records share, for one record or an array of them."""

from datetime import datetime, timedelta
from math import nan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zcap._discovery.records import EPOCH

TOD_PER_S = 4_096_000_000
_TOD_EPOCH_S = (EPOCH - datetime(1900, 1, 1)).total_seconds()
_MIXERS = np.random.PCG64(119).random_raw(64) | np.uint64(1)

Fields = NDArray[Any]  # an array of one `layout`


def layout(size: int, **fields: tuple[int, Any]) -> np.dtype[Any]:
    """Describe the first `size` bytes of a section, by each field's offset and type."""
    offsets, formats = zip(*fields.values(), strict=True)
    return np.dtype({"names": [*fields], "offsets": offsets, "formats": formats, "itemsize": size})


def tod_seconds(clock: int) -> float:
    """Turn a value of the TOD clock into seconds since 1970."""
    return clock / TOD_PER_S - _TOD_EPOCH_S


def seconds_since_1970(dates: NDArray[Any], hundredths: NDArray[Any]) -> NDArray[np.float64]:
    """Join packed dates (0cyydddF) and times of day. What is impossible becomes NaN."""
    days, which = np.unique(dates.astype("u4"), return_inverse=True)
    midnights = np.array([_midnight_s(f"{day:08x}") for day in days.tolist()])
    return np.where(hundredths <= 8_640_000, midnights[which] + hundredths / 100, nan)


def _midnight_s(digits: str) -> float:
    if not digits[:-1].isdigit() or digits[-1] not in "cf":
        return nan
    year, day = divmod(int(digits[:-1]), 1000)
    if not (70 <= year < 200 and 1 <= day <= 366):
        return nan
    return (datetime(1900 + year, 1, 1) + timedelta(day - 1) - EPOCH).total_seconds()


def digest(*columns: NDArray[Any]) -> NDArray[np.uint64]:
    """Hash each row of one array of fields, or of several columns of numbers, to 64 bits."""
    if columns[0].dtype.names:
        words = columns[0].view("u8").reshape(len(columns[0]), -1)
    else:
        wide = (c.view("u8") if c.dtype == float else c.astype("u8") for c in columns)
        words = np.column_stack(list(wide))
    # A product alone would lose most of a difference that lies in a word's top bits.
    return np.einsum("ij,j->i", words ^ (words >> np.uint64(32)), _MIXERS[: words.shape[1]])  # type: ignore[no-any-return]
