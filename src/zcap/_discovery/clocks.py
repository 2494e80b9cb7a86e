"""Each system's time zone, so that records from any of them line up in UTC."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta, timezone

import numpy as np
from numpy.typing import ArrayLike, NDArray

EPOCH = datetime(1970, 1, 1)
QUARTER_HOUR_S = 900  # every zone, and every change of the clocks, is a multiple of this
_FARTHEST_ZONE_S = 14 * 3600


class Zone:
    """Local time less UTC, as it changes. An unknown zone leaves every time as it is."""

    def __init__(self, offsets_s: Mapping[float, float]) -> None:
        self.known = bool(offsets_s)
        since_s, offset_s = np.array(sorted(offsets_s.items()) or [(0, 0)], float).T
        changes = np.flatnonzero(np.diff(offset_s)) + 1
        self._changes_s, self._offsets_s = since_s[changes], offset_s[np.append(0, changes)]

    def to_utc(self, local_s: ArrayLike, repeated: ArrayLike = False) -> NDArray[np.float64]:
        """Convert local times. `repeated` marks those from after the clocks went back."""
        first, second = (
            np.searchsorted(self._changes_s + offsets_s, local_s, "right")
            for offsets_s in (self._offsets_s[:-1], self._offsets_s[1:])
        )
        return np.asarray(local_s - self._offsets_s[np.where(repeated, second, first)])

    def moment(self, utc_s: float) -> datetime:
        """Return a time by the local clock, in whole seconds, with its offset if that is known."""
        offset_s = float(self._offsets_s[np.searchsorted(self._changes_s, utc_s, "right")])
        local = EPOCH + timedelta(seconds=int(utc_s + offset_s + 0.1))
        return local.replace(tzinfo=timezone(timedelta(seconds=offset_s))) if self.known else local


class Clocks:
    """Collects what the records say of their systems' zones."""

    def __init__(self) -> None:
        self._offsets_s: dict[str | None, dict[float, float]] = {}

    def note(self, system: str, utc_s: float, ahead_s: float) -> None:
        """Keep that a system's clock was about so far ahead of UTC at some time."""
        if abs(ahead_s) <= _FARTHEST_ZONE_S:
            since_s, offset_s = (
                QUARTER_HOUR_S * round(s / QUARTER_HOUR_S) for s in (utc_s, ahead_s)
            )
            self._offsets_s.setdefault(system, {})[since_s] = offset_s

    def zone(self, systems: Iterable[str | None] = ()) -> Zone:
        """Return the zone of the first of these systems that has one, or else of any."""
        known = (self._offsets_s[s] for s in (*systems, *self._offsets_s) if s in self._offsets_s)
        return Zone(next(known, {}))
