"""The user's own measurements, from any file that can hold them."""

import os
from typing import Any

from zcap._api.doubts import with_doubts
from zcap._catalog.measurement import Measurement, group_series
from zcap._catalog.reading import Reading
from zcap._errors import InputError
from zcap._readers.context import CPU_TIMED, with_context
from zcap._readers.formats import read_as
from zcap._readers.grids import check_limit
from zcap._readers.measurement_files import read_text
from zcap._readers.source import open_source

MAX_SERIES = 5000  # ten times as many as are published


def load_profile(path: Any, encoding: str | None = None) -> tuple[Measurement, ...]:
    """Read a profile, a measurement file or the result of `zcap.fit`.

    Rows come with their flags, for the caller to act on. Only rates that were wrongly divided
    by CPU time are dropped, since they are of no use to any caller.
    """
    if isinstance(path, str | os.PathLike):
        reading = require_rows(read_file(path, encoding), os.fspath(path))
    elif hasattr(path, "_reading"):
        reading = path._reading
    else:
        raise InputError(f"profile takes a file's path or a fit, not a {type(path).__name__}.")
    rows = with_context(reading).rows
    usable = tuple(row for row in rows if CPU_TIMED not in row.flags)
    if not usable:
        raise InputError(
            f"{path} holds only rates that were taken without -elapsed, and are far too "
            "high; measure again with openssl speed -elapsed."
        )
    return with_doubts(usable)


def read_file(path: str | os.PathLike[str], encoding: str | None = None) -> Reading:
    """Read a profile, `openssl speed` output or a table, told apart by their content."""
    with open_source(path, encoding) as source:
        reading: Reading = read_as("measurements", source, otherwise=read_text)
    return reading


def require_rows(reading: Reading, files: str) -> Reading:
    """Refuse a reading with no measurement in it, or with more series than can be fitted soon."""
    if reading.rows:
        check_limit(len(group_series(reading.rows)), MAX_SERIES, "series", files)
        return reading
    why = "".join(f" ({row.section}: {row.reason})" for row in reading.left_out[:1])
    raise InputError(f"No row of {files} has a rate{why}; measure again, or give another file.")
