"""`zcap.analyze`: what the cards do today."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

from zcap._analysis.findings import Findings, examine
from zcap._analysis.for_plans import to_baseline
from zcap._analysis.rows import COLUMNS
from zcap._display import Displayed
from zcap._errors import InputError
from zcap._inputs.baseline import Baseline
from zcap._readers.activity import read_activity
from zcap._readers.source import Progress

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
PathName = str | os.PathLike[str]


class Analysis(Displayed):
    """The result of `zcap.analyze`.

    `cards`, `modes`, `icsf`, `advice` and `warnings` are tuples of records whose attributes are
    the keys in `to_dict()`.
    """

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self.cards = tuple(card.use for card in findings.cards)
        self.modes = tuple(group.use for group in findings.groups)
        self.icsf = tuple(findings.services)
        self.advice = tuple(findings.advice)
        self.warnings = tuple(findings.warnings)

    def to_dict(self) -> dict[str, Any]:
        """Return what `zcap analyze --format json` prints."""
        rows = [dict(zip(COLUMNS, row, strict=True)) for row in self._findings.rows]
        return {**summary(self._findings), "rows": rows}

    def to_frame(self) -> "pd.DataFrame":
        """Return one row for each interval, card and scope.

        Never add up rows of both scopes: a card's `cpc` row holds the work of its `lpar` rows.
        """
        import pandas as pd

        return pd.DataFrame(self._findings.rows.columns()).astype({"domain": "Int64"})

    def _shown(self) -> Findings:
        return self._findings


def analyze(
    *paths: PathName | Iterable[PathName], cpc: str | None = None, encoding: str | None = None
) -> Analysis:
    """Say how full the cards are, from RMF reports, SMF dumps or zcryptstats output.

    Give any number of files, or a list of them; "-" is standard input. `cpc` keeps only one
    machine, named by its CPC or by a system on it. `encoding` names that of the text files.

    Raises InputError if no file has crypto data. Damaged parts are listed in `warnings`.
    """
    return Analysis(read_findings(paths, cpc, encoding))


def load_baseline(
    paths: Sequence[PathName], cpc: str | None = None, encoding: str | None = None
) -> Baseline:
    """Read one machine's measured load, for a plan to build on."""
    return to_baseline(read_findings([paths], cpc, encoding))


def read_findings(
    paths: Iterable[PathName | Iterable[PathName]],
    cpc: str | None,
    encoding: str | None = None,
    progress: Progress | None = None,
) -> Findings:
    """Read and analyze files, calling `progress` with the length of each piece that is read."""
    if not isinstance(cpc, str | int | None):
        raise InputError(f"cpc takes one name, not a {type(cpc).__name__}.")
    try:
        return examine(read_activity(path_names(paths, "analyze"), encoding, progress), cpc)
    except MemoryError:
        raise InputError(
            "The files do not fit in memory; analyze fewer systems or a shorter period at a time."
        ) from None


def path_names(paths: Iterable[PathName | Iterable[PathName]], verb: str) -> list[str]:
    """Flatten files and lists of files, and refuse anything else."""
    names = []
    for given in paths:
        several = np.iterable(given) and not isinstance(given, str | bytes)
        several = several and not hasattr(given, "read") and not hasattr(given, "columns")
        for path in given if several else [given]:  # type: ignore[union-attr]
            if not isinstance(path, str | os.PathLike):
                raise InputError(f"Cannot {verb} a {type(path).__name__}; give the files' names.")
            names.append(os.fspath(path))
    return names


def summary(findings: Findings) -> dict[str, Any]:
    """Return all of the JSON document but its rows."""

    def plain(records: Iterable[Any]) -> list[dict[str, Any]]:
        return [asdict(record, dict_factory=_with_lists) for record in records]

    return {
        "format_version": FORMAT_VERSION,
        "files": [{"name": file.name, "kinds": list(file.kinds)} for file in findings.files],
        "cards": plain(card.use for card in findings.cards),
        "modes": plain(group.use for group in findings.groups),
        "icsf": plain(findings.services),
        "advice": plain(findings.advice),
        "warnings": plain(findings.warnings),
    }


def _with_lists(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: list(value) if isinstance(value, tuple) else value for name, value in fields}
