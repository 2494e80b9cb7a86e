"""What RMF is expected to print for a card. An inference: docs/method.md has the evidence."""

import numpy as np

from zcap._models.estimate import Numbers

_FULLEST = 0.999  # RMF prints one decimal, and a timer at 100 says nothing more


def timer_pct(requests: Numbers) -> Numbers:
    """Return how much of the time a request of one function is on a card: 1 - exp(-a).

    `requests` is rate per card x card time: the mean number on the card, arriving at random.
    """
    return -100 * np.expm1(-np.maximum(requests, 0))


def as_if_random(requests: Numbers, tasks: Numbers) -> Numbers:
    """Return the random requests that keep a timer as busy as these do.

    They come from `tasks` tasks, each with one at most, so it is idle (1 - a/N)^N of the time.
    """
    bounded = np.isfinite(tasks)
    count = np.where(bounded, tasks, 1.0)
    with np.errstate(divide="ignore"):
        return np.where(bounded, -count * np.log1p(-np.minimum(requests / count, 1)), requests)


def requests_behind(util_pct: Numbers) -> Numbers:
    """Return the mean number of requests that makes a card's timer read as it does."""
    return -np.log1p(-np.minimum(util_pct / 100, _FULLEST))
