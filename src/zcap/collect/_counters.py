"""The number of requests between two readings of a counter that may stick, wrap or be reset."""

from dataclasses import dataclass

_RANGE_32 = 2**32
# A fall is a wrap only if a card could have done that many requests. The rate is well above any
# that is published. Beyond the second limit, a reset would too often look like a wrap.
_HIGHEST_RATE = 1_000_000
_LONGEST_WRAP = 2**28


@dataclass(frozen=True)
class Reading:
    count: int
    backlog: int | None
    from_ioctl: bool  # a 32-bit count that covers only the default domain


def requests_between(
    before: Reading | None, after: Reading | None, elapsed_s: float
) -> tuple[int | None, str]:
    """Return the requests, or None if they cannot be known, and a note if there is more to say."""
    if before is None:
        return None, "no counter to read" if after is None else "card appeared"
    if after is None:
        return None, "card disappeared"
    if before.from_ioctl != after.from_ioctl:
        return None, "counter changed between sysfs and the ioctl"
    # Kernels with 32-bit counters print the upper half of the range as negative numbers.
    first, last = (
        count + _RANGE_32 if count < 0 else count for count in (before.count, after.count)
    )
    if after.from_ioctl and last == _RANGE_32 - 1:
        return None, "counter stuck at its limit"
    if last >= first:
        return last - first, ""
    was_stuck = before.from_ioctl and first == _RANGE_32 - 1
    wrapped = last + _RANGE_32 - first
    if first < _RANGE_32 and not was_stuck:
        if wrapped <= min(_HIGHEST_RATE * elapsed_s, _LONGEST_WRAP):
            return wrapped, "counter wrapped"
        if wrapped <= _HIGHEST_RATE * elapsed_s:
            return None, "counter wrapped or was reset"
    return None, "counter was reset"


def moved(
    before: dict[int, Reading], after: dict[int, Reading], elapsed_s: float
) -> dict[int, int | None]:
    """Return the requests that each card counted, or None where they cannot be known."""
    return {
        card: requests_between(before.get(card), after.get(card), elapsed_s)[0]
        for card in sorted({*before, *after})
    }
