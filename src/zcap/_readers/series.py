"""The series that options name, as `load.csv#COLUMN` or as a pandas Series."""

import os
import re
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from zcap._models.series import REFERENCE, Series
from zcap._readers.source import open_source

if TYPE_CHECKING:
    from zcap._readers.timed.tables import TimedTable

_FOUR_HOUR_MEAN = re.compile(r"70LAC|4HRA|R4HA|(\b4|four)[ _-]?(h|hr|hour)(\b|_)", re.IGNORECASE)


class SeriesFiles:
    """Reads each file once, however many of its columns are asked for."""

    def __init__(self, folder: str | os.PathLike[str] = "", encoding: str | None = None) -> None:
        self._folder, self._encoding = folder, encoding
        self._tables: dict[str, list[TimedTable]] = {}

    def read(self, reference: Any, kind: str, series_per: str | None = None) -> Series:
        """Read a "rate", "bytes" or a "level". `series_per` is "second", "interval" or None."""
        from zcap._readers.timed import columns, tables  # pandas is slow to import

        if not isinstance(reference, str | os.PathLike):
            table = tables.pandas_table(reference)
            series = columns.read_column(table, 0, table.name, kind, series_per or "second")
            return _titled(series, str(reference.name))
        typed = str(reference).strip()
        parts = REFERENCE.fullmatch(typed)
        name, wanted = parts.groups("") if parts else (typed, "")
        # A site that was written on Windows has to work elsewhere.
        path = os.path.join(self._folder, os.path.expanduser(name.replace("\\", "/")))
        if path not in self._tables:
            with open_source(path, self._encoding) as source:
                self._tables[path] = tables.read_timed_tables(source)
        table, column = columns.choose_column(self._tables[path], name, wanted)
        series = columns.read_column(table, column, typed, kind, series_per)
        return _titled(series, table.titles[column])


def _titled(series: Series, title: str) -> Series:
    return replace(series, four_hour_mean=bool(_FOUR_HOUR_MEAN.search(title)))
