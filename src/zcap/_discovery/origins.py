"""Where and when a value was recorded, in the words of a comment."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from zcap._discovery.clocks import Zone
from zcap._errors import some


@dataclass(frozen=True)
class Origins:
    paths: Sequence[str]  # as they were given
    names: Sequence[str]  # as messages give them

    def of_files(self, files: Iterable[int]) -> str:
        """Name files without their folders, which may be users' homes."""
        return some((PurePath(self.names[file]).name for file in dict.fromkeys(files)), 3)


def local_time(utc_s: float, zone: Zone, in_utc: bool = False) -> str:
    """Write a time in ISO 8601 by the local clock, or mark it as UTC if no zone is known."""
    return zone.moment(utc_s).replace(tzinfo=None).isoformat() + "+00:00" * (in_utc > zone.known)


def readable(iso_time: str | None) -> str:
    """Write a time for a person."""
    if iso_time is None:
        return "an undated interval"
    return iso_time.replace("T", " ").replace("+00:00", " UTC")


def duration(seconds: float) -> str:
    """Write the length of an interval."""
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.3g} h"


def volume(size: float) -> str:
    """Write bytes in decimal units."""
    for unit in ("bytes", "kB", "MB", "GB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:,.3g} TB" if size < 999.5 else f"{size:,.0f} TB"
