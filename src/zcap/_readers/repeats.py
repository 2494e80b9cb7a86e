"""Runs of `openssl speed` that share an operation's name, but are not repeats of one test."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from zcap._catalog.measurement import Measurement, group_series
from zcap._messages import warning

_REPEATS_DIFFER = 1.25  # fastest over slowest repeat, past which they are hardly the same test
_UNSEEN_REPEATS_DIFFER = 1.1  # the same, for runs whose commands are not shown

Series = Sequence[Measurement]


def with_doubt(row: Measurement, doubt: str) -> Measurement:
    """Add sentences that `plan` and `predict` print whenever they use the row."""
    before = row.extra.get("doubt", "")
    doubts = before if doubt in before else f"{before} {doubt}".lstrip()
    return replace(row, extra={**row.extra, "doubt": doubts})


def told_apart(rows: Series) -> list[Measurement]:
    """Make a series of each test, by adding what sets it apart to its `library`."""
    changed: dict[int, Measurement] = {}
    doubted: list[Measurement] = []
    for series in group_series(row for row in rows if "timing" in row.extra):
        tests = dict(_tests(series))
        if len(tests) < 2:
            continue
        files = dict.fromkeys(row.source for row in series)
        doubt = warning("profile_doubt.runs", files=files, tests=tests).message
        for label, test in tests.items():
            for row in test:
                library = f"{row.extra.get('library', 'OpenSSL')}, {label}"
                labelled = replace(row, extra={**row.extra, "library": library})
                changed[id(row)] = with_doubt(labelled, doubt)
        # Plans take the first that suits, so the one that is most like a program's work leads.
        doubted += sorted(
            series, key=lambda row: ("without -evp" in _setting(row), not _engine(row))
        )
    in_order = iter(doubted)
    return [changed[id(next(in_order))] if id(row) in changed else row for row in rows]


def _engine(row: Measurement) -> str:
    engine = row.extra.get("openssl_engine", "")
    return engine and f"with {engine}"


def _setting(row: Measurement) -> str:
    return " ".join(filter(None, [_engine(row), row.extra.get("openssl_variant")]))


def _tests(series: Series) -> Iterator[tuple[str, Series]]:
    settings: dict[str, list[Measurement]] = {}
    for row in series:
        settings.setdefault(_setting(row), []).append(row)
    for setting, rows in settings.items():
        shown = all("command" in row.extra for row in rows)
        if not clashing_repeats(rows, _REPEATS_DIFFER if shown else _UNSEEN_REPEATS_DIFFER):
            yield setting or "default settings", rows
            continue
        runs: list[list[Measurement]] = []
        for row in rows:
            last = runs[-1] if runs and runs[-1][0].source == row.source else None
            if last is None or any(other.bytes == row.bytes for other in last):
                runs.append(last := [])
            last.append(row)
        for number, run in enumerate(runs, start=1):
            yield ", ".join(filter(None, [setting, f"run {number}"])), run


def clashing_repeats(
    rows: Series, most: float = _REPEATS_DIFFER
) -> tuple[Measurement, Measurement] | None:
    """Return the slowest and fastest rows of one length, if they are too far apart for repeats."""
    repeats: dict[int | None, list[Measurement]] = {}
    for row in sorted(rows, key=lambda row: row.ops_per_sec):
        repeats.setdefault(row.bytes, []).append(row)
    pairs = ((same[0], same[-1]) for same in repeats.values())
    return next((pair for pair in pairs if pair[1].ops_per_sec > most * pair[0].ops_per_sec), None)
