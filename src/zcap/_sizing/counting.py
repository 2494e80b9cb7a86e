"""Rounding and searching over counts.

Figures are arrays of intervals by months. In a sweep its rows take the place of the months.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

# A load that is at its target but for rounding error needs no further CP or card.
SLACK = 1 + 1e-9
# Stands for a capacity of none, on which no load is 0% and any load is far too much.
TINY = 1e-150
_CELLS_AT_ONCE = 4096  # up to here numpy takes no longer for more

Array = Any


def ratio(top: Array, bottom: Array, otherwise: float) -> Array:
    """Divide, giving `otherwise` where `bottom` is 0."""
    return np.where(bottom > 0, top / np.where(bottom > 0, bottom, 1), otherwise)


def round_up(number: Array) -> Array:
    return np.ceil(number / SLACK)


def peak(values: Array) -> Array:
    """Return the highest interval of each month."""
    several = np.ndim(values) > 1 and values.shape[-2] > 1
    return values.max(axis=-2, keepdims=True) if several else values


def stacked(figures: Sequence[Array]) -> Array:
    """Put figures of any shapes on a new leading axis."""
    alike = len({getattr(figure, "shape", ()) for figure in figures}) == 1
    return np.array(figures if alike else np.broadcast_arrays(*figures))


def fewest(enough: Callable[[Array], Array], least: Array, most: Array, cells: int) -> Array:
    """Return the first count from `least` that is enough, taking `most` to be.

    `enough` gets several counts at once on a leading axis, if the load has few `cells`.
    """
    least, most = np.atleast_2d(least, most)
    span = float(np.max(most - least))
    tries = int(max(min(span, _CELLS_AT_ONCE // cells), 1))
    places = ((np.arange(tries) + 0.5) / tries)[:, None, None]
    # A fixed number of rounds, as counts past 2^53 no longer divide exactly.
    for _ in range(math.ceil(math.log(max(span, 0) + 1, max(tries, 2))) + 1):
        if not np.any(least < most):
            break
        counts = least + np.floor((most - least) * places)
        good = enough(counts)
        most = np.where(good, counts, most).min(axis=0)
        least = np.minimum(np.where(good, least, counts + 1).max(axis=0), most)
    return most


def at(counts: Array, month: int = -1) -> int:
    """Return one month's count as a whole number. Not for a sweep."""
    return int(np.ravel(counts)[month if np.size(counts) > 1 else 0])
