"""Every table of `data/` as records, for listing. Standard library only.

An empty cell means that the source does not say, or that the column does not apply. These
columns do not explain themselves:

- operations: `ops_per_sec` is the total of all jobs and cards.
- linux-on-z: `use` says whether a row is fitted or only checked, and `counts_as` names the
  operations that it stands for.
- tls-ratios: `bound` keeps the paper's "up to" or "about".
- mq-ams: `how_read` says whether a figure is from a table or a chart's label.
- capacity: `status` says whether two public copies of the ratings agree.
- machines: `status` runs from `ibm` down to `assumed` or `unconfirmed`. The facts `limits_from`
  and `rates_from` name the machine that lends unpublished limits or rates.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

from zcap._catalog.measurement import Measurement
from zcap._catalog.published import measurements
from zcap._catalog.select import Filters, clean_filters, require
from zcap._errors import InputError, either, suggest
from zcap._files import data_dir, data_rows

Record = dict[str, Any]

OPERATIONS = "operations"
_FIGURE = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")
_LABELS = ("section", "protocol", "cipher")  # these only look like numbers
_BLANK = Measurement("", None, 0.0)
_FIELDS = Measurement.__slots__


def table_names() -> list[str]:
    """Return the name of each CSV file in `data/`."""
    return sorted(path.stem for path in data_dir().glob("*.csv"))


def table_name(given: str | None) -> str:
    """Return the table that the user means; the operation rates if none was named."""
    name = OPERATIONS if given is None else str(given).strip().lower().removesuffix(".csv")
    if name not in table_names():
        advice = suggest(name, table_names(), f"use {either(table_names())}.")
        raise InputError(f"There is no table {given!r}; {advice}")
    return name


def table_records(name: str, filters: Filters) -> list[Record]:
    """Return the rows of a table that pass the filters, with numbers as numbers."""
    rows = data_rows(f"{name}.csv")
    wanted = clean_filters(filters)
    missing = [column for column in wanted if column not in rows[0]]
    if missing:
        raise InputError(f"The table {name} has no column {missing[0]}; leave that filter out.")
    records = _typed(rows)
    # Any table is filtered as measurements are, so that the rules and the errors are the same.
    probes: Sequence[Measurement] = (
        measurements()
        if name == OPERATIONS
        else [
            replace(_BLANK, extra=row, **{key: record[key] for key in wanted if key in _FIELDS})
            for row, record in zip(rows, records, strict=True)
        ]
    )
    candidates = probes
    pattern = str(wanted.get("operation", ""))
    if "*" in pattern:
        del wanted["operation"]
        candidates = [row for row in probes if fnmatchcase(row.operation, pattern)]
        if not candidates:
            raise InputError(f"No operation matches {pattern!r}; try a pattern like 'rsa-*'.")
    kept = set(map(id, require(candidates, wanted)))
    return [record for record, row in zip(records, probes, strict=True) if id(row) in kept]


def _typed(rows: Sequence[dict[str, str]]) -> list[Record]:
    numeric = {
        column
        for column in rows[0]
        if column not in _LABELS
        and all(_FIGURE.fullmatch(row[column]) for row in rows if row[column])
    }

    def cell(column: str, text: str) -> str | float | None:
        if not text or column not in numeric:
            return text or None
        return float(text) if "." in text else int(text)

    return [{column: cell(column, text) for column, text in row.items()} for row in rows]
