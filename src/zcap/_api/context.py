"""Reading the files that a plan's options name, and wording its errors for Python."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from zcap._catalog.measurement import Measurement, trusted
from zcap._errors import InputError, with_keys
from zcap._files import note_name
from zcap._inputs.baseline import Baseline
from zcap._inputs.keys import SERIES_KINDS, Unread
from zcap._models.series import REFERENCE, Series
from zcap._workloads.options import refusal


@contextlib.contextmanager
def python_spelling() -> Iterator[None]:
    """Let errors name options as keyword arguments."""
    try:
        yield
    except InputError as error:
        raise InputError(str(with_keys(error))) from None


class Files:
    """Reads each profile, baseline and table of series once."""

    def __init__(self) -> None:
        self._read: dict[object, Any] = {}

    def profile(self, given: Mapping[str, Any]) -> Sequence[Measurement]:
        for path in filter(None, [given.get("profile"), *(given.get("baseline") or ())]):
            if isinstance(path, str):
                note_name(path)
        if "profile" not in given:
            return ()
        if (key := (given["profile"], given.get("encoding"))) not in self._read:
            self._read[key] = _profile(*key)
        rows: Sequence[Measurement] = self._read[key]
        return rows

    def baseline(self, given: Mapping[str, Any]) -> Baseline | None:
        if not given.get("baseline"):
            return None
        from zcap._api.analysis import load_baseline

        if (key := (given["baseline"], given.get("cpc"), given.get("encoding"))) not in self._read:
            self._read[key] = load_baseline(*key)
        baseline: Baseline = self._read[key]
        return baseline

    def series(self, name: str, given: Mapping[str, Any]) -> Series:
        from zcap._readers.series import SeriesFiles

        source, encoding = given[name].source, given.get("encoding")
        if isinstance(source, str) and (parts := REFERENCE.fullmatch(source)):
            note_name(parts[1])
        tables: SeriesFiles = self._read.setdefault(encoding, SeriesFiles("", encoding))
        return tables.read(source, SERIES_KINDS[name], given.get("series_per"))


def _profile(source: str | Unread, encoding: str | None) -> tuple[Measurement, ...]:
    from zcap._api.profiles import load_profile

    name = source if isinstance(source, str) else "as given"
    rows = load_profile(source if isinstance(source, str) else source.source, encoding)
    if emulated := next((row for row in rows if "emulated" in row.flags), None):
        raise refusal(
            "profile",
            "$profile {} holds rows measured under emulation ({}: {}), which say nothing of real "
            "hardware; measure on IBM Z.",
            name,
            emulated.section,
            emulated.operation,
        )
    if not trusted(rows):
        raise refusal(
            "profile",
            "$profile {} holds only rows flagged swamped or cpu-timed, whose rates are not the "
            "hardware's; `zcap fit` says how to measure them again.",
            name,
        )
    return trusted(rows)
