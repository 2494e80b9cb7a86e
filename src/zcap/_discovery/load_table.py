"""A site's series side by side, as the table that stands beside its file."""

import re
from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from zcap._discovery.history import Floats, shared_rows
from zcap._discovery.result import Setting, Site

if TYPE_CHECKING:
    import pandas as pd


def figure(value: float) -> str:
    """Write five digits or more, but never three decimals: to many, 1.500 is fifteen hundred."""
    if value >= 10_000:
        return str(round(value))
    digits = np.format_float_positional(value, 5, fractional=False, trim="-")
    return re.sub(r"^[1-9]\d{0,2}\.\d{3}$", r"\g<0>0", digits)


class LoadTable:
    """One column for each figure that changes with time. A constant one needs none."""

    def __init__(self, site: Site) -> None:
        self._titles: dict[int, str] = {}  # by the identity of a setting
        self._columns: dict[str, Floats] = {}
        self._times = []
        timed = [
            (table.name, setting, setting.series)
            for table in site.tables
            for setting in table.settings.values()
            if setting.series and not setting.switched_off
        ]
        self.month = None
        if timed:
            last_s = max(series.rows[-1] * series.step_s for _, _, series in timed)
            self.month = f"{site.zone.moment(last_s):%Y-%m}"
        timed = [entry for entry in timed if np.ptp(entry[2].values) > 1e-6 * entry[2].peak.value]
        if not timed:
            return
        step_s, rows = shared_rows([series for _, _, series in timed])
        # A row holds until the next, so a blank one ends each stretch.
        rows = np.union1d(rows, rows + 1)[: -1 if len(rows) > 1 else None]
        self._times = [site.zone.moment(row * step_s) for row in rows.tolist()]
        used: Counter[str] = Counter()
        for name, setting, series in timed:
            # Nothing in a title may start a formula, end the cell, or read as a unit.
            title = re.sub(r"^\W|[^\w .:()-]", "_", name)
            used[key := f"{title} {setting.unit}".casefold()] += 1
            title += f" ({used[key]})" * (used[key] > 1) + f" {setting.unit}"
            self._titles[id(setting)], self._columns[title] = title, series.on(step_s, rows)

    def title(self, setting: Setting) -> str | None:
        """Return the title of a setting's column, if it has one."""
        return self._titles.get(id(setting))

    def text(self) -> str:
        """Write the table as CSV, or nothing if it has no column."""
        cells = [[time.isoformat() for time in self._times], *map(self._cells, self._columns)]
        rows = [("time", *self._columns), *zip(*cells, strict=True)] if self._columns else []
        return "".join(",".join(row) + "\n" for row in rows)

    def series(self, title: str) -> "pd.Series[float]":
        """Return one column with the figures that `text` gives it."""
        import pandas as pd

        zone = self._times[-1].tzinfo  # an index has one offset, whatever the clocks did
        times = pd.DatetimeIndex([t.astimezone(zone) if zone else t for t in self._times])
        return pd.Series([float(cell or "nan") for cell in self._cells(title)], times, name=title)

    def _cells(self, title: str) -> list[str]:
        values, places = np.unique(self._columns[title], return_inverse=True)
        texts = np.array(["" if np.isnan(value) else figure(value) for value in values.tolist()])
        return list(texts[places].tolist())
