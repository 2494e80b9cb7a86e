"""`zcap.discover`: a site file from a site's own records."""

import contextlib
import math
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from functools import cache
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zcap._analysis.advice import damage_warnings
from zcap._analysis.findings import Findings, examine
from zcap._api.analysis import PathName, path_names
from zcap._api.context import python_spelling
from zcap._api.planning import plan
from zcap._catalog.activity import SourceFile
from zcap._discovery.records import Records
from zcap._discovery.result import CARD_KEYS, File, Machine, Site, Workload, given, recorded
from zcap._discovery.site_file import SiteFile
from zcap._discovery.survey import survey
from zcap._display import Displayed
from zcap._errors import InputError, Remark
from zcap._files import replacing
from zcap._messages import warning
from zcap._readers.source import Progress
from zcap._readers.usage import read_usage
from zcap._stamps import refuse_if_edited, stamped
from zcap._units import parse_seconds, unambiguous

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
_LONGEST_WINDOW_S = 86_400
_JSON_KEYS = (
    *("protocol", "cipher", "key_type", "key_bits", "curve", "resumption"),
    *("client_auth", "fips", "message_size", "connections", "key_reset"),
)


class Discovery(Displayed):
    """The result of `zcap.discover`. Its lists are those of `to_dict()`."""

    def __init__(self, site: Site, paths: Sequence[str]) -> None:
        self._site, self._paths = site, [os.path.realpath(os.path.expanduser(p)) for p in paths]
        self.machines = [_machine(machine) for machine in site.machines]
        self.workloads = [_workload(w) for w in site.workloads if w.existing]
        self.plain_channels = [_workload(w) for w in site.workloads if not w.existing]
        self.unsized = [_rounded(asdict(entry)) for entry in site.unsized]
        self.card_checks = [_rounded(asdict(check)) for check in site.checks]
        self.warnings = tuple(site.warnings)

    def to_dict(self) -> dict[str, Any]:
        """Return what `zcap discover --format json` prints."""
        lists = ("machines", "workloads", "plain_channels", "unsized", "card_checks")
        return {
            "format_version": FORMAT_VERSION,
            "files": [asdict(file) for file in self._site.files],
            **{name: getattr(self, name) for name in lists},
            "warnings": [asdict(each) for each in self.warnings],
        }

    def to_frame(self) -> "pd.DataFrame":
        """Return one row for each workload, and then each plain channel."""
        import pandas as pd

        return pd.DataFrame([*self.workloads, *self.plain_channels])

    def site_keys(self) -> dict[str, Any]:
        """Return the site file as a dict, with a pandas Series for each figure that has times."""
        return SiteFile(self._site, None, "load").keys()

    def save(self, path: PathName, force: bool = False) -> None:
        """Write the site file, and beside it the table of its load: site.toml and site-load.csv.

        Raises InputError if either has been edited, unless `force` is true.
        """
        with contextlib.ExitStack() as stack:
            scratch = stack.enter_context(replacing(path))
            target = Path(path).expanduser()
            # A # would start a column's title.
            table_path = target.with_name(re.sub(r"[^\w .-]", "_", f"{target.stem}-load.csv"))
            for written in (target, table_path):
                if os.path.realpath(written) in self._paths:
                    raise InputError(f"{written} is also an input file; choose another name.")
            if target.suffix.lower() != ".toml":
                raise InputError(f"{path} is no name for a site file; end it with .toml.")
            site = SiteFile(self._site, str(target.parent), table_path.name)
            table = site.table.text()
            if not force:
                refuse_if_edited(target, {table_path: table})
            if table:
                stack.enter_context(replacing(table_path)).write_text(table, encoding="utf-8")
            elif not force:  # zcap's own, from an earlier run
                table_path.unlink(missing_ok=True)
            scratch.write_text(stamped(site.text(), table), encoding="utf-8")

    def _shown(self) -> Site:
        return self._site


def discover(
    *paths: PathName | Iterable[PathName],
    window: str | float = "60s",
    encoding: str | None = None,
    requests_per_connection: float | None = None,
) -> Discovery:
    """Find a site's machines and TLS workloads in its SMF dumps, reports and logs.

    Give any number of files, or a list of them; "-" is standard input. `window` is the time over
    which a log's peak is taken: "5min", or seconds. `encoding` names that of the text files.
    `requests_per_connection` is for a log that cannot tell connections apart.
    `discover(...).save("site.toml")` writes the site file.

    Raises InputError if no file is of use, or if one fails the plausibility checks widely.
    Damaged parts are listed in `warnings`.
    """
    names = path_names(paths, "read")
    with python_spelling():
        return Discovery(find_site(names, window, encoding, None, requests_per_connection), names)


def find_site(
    paths: Sequence[str],
    window: str | float,
    encoding: str | None = None,
    progress: Progress | None = None,
    requests_per_connection: float | None = None,
) -> Site:
    """Do the work of `discover`, calling `progress` with the length of each piece that is read."""
    records = Records(_window_s(window), _requests_per_connection(requests_per_connection))
    paths = list(dict.fromkeys(paths))
    try:
        activity = read_usage(paths, records, encoding, progress)
        if all(file.holds for file in activity.files):
            first, count = activity.files[0], len(activity.files)
            opening = f"None of the {count} files can be used. " if count > 1 else ""
            raise InputError(" ".join([opening + _unused(first), *first.damage[:1]]))
        findings = examine(activity, None) if activity.cards else None
        files = [File(file.name, file.kinds) for file in activity.files]
        full = [p if p == "-" else os.path.abspath(os.path.expanduser(p)) for p in paths]
        site = survey(records, findings, files, full, _refusal, _card_load)
    except MemoryError:
        raise InputError(
            "The files do not fit in memory; give fewer systems or a shorter period at a time."
        ) from None
    site.warnings += dict.fromkeys(_file_warnings(activity.files, findings))
    return site


def _window_s(window: str | float) -> float:
    unambiguous("window", window, parse_seconds)
    try:
        seconds = parse_seconds(window if isinstance(window, str) else f"{window}s")
    except InputError as error:
        raise InputError(f"window: {error}") from None
    if not 1 <= seconds <= _LONGEST_WINDOW_S:
        raise InputError(f"A window of {window} is not from 1s to 24h; give one such as 60s.")
    return seconds


def _requests_per_connection(given: float | None) -> float | None:
    if given is None:
        return None
    if isinstance(given, bool) or not isinstance(given, Real) or not 1 <= given < math.inf:
        raise InputError(f"Requests per connection must be a number of 1 or more, not {given!r}.")
    return float(given)


@cache
def _refusal(**options: Any) -> str | None:
    """Ask the planner itself what it cannot size, so that the site file is sure to plan."""
    try:
        plan("tls", rate=1, **options)
    except InputError as error:
        return re.split("[;,] ", str(error))[0]
    return None


def _unused(file: SourceFile) -> str:
    return f"{file.name} is of no use: it holds {file.holds}."


def _file_warnings(files: Sequence[SourceFile], findings: Findings | None) -> Iterator[Remark]:
    if findings:
        yield from (w for w in findings.warnings if w.code != "unused_file")
    for file in files:
        if file.holds:
            yield warning("unused_file", problem=_unused(file))
        yield from damage_warnings(file)


def _card_load(options: dict[str, Any], mode: str) -> float:
    """Return one workload's load on the cards of one mode: none, if they cannot do its work."""
    try:
        return float(plan(**options).to_dict()["cards"][mode]["load"])
    except InputError:
        return 0


def _rounded(record: dict[str, Any]) -> dict[str, Any]:
    return {k: float(f"{v:.9g}") if isinstance(v, float) else v for k, v in record.items()}


def _machine(machine: Machine) -> dict[str, Any]:
    keys = ("current_msu", *CARD_KEYS.values(), "cps", "hypervisor")
    return _rounded(
        {
            "name": machine.name,
            "machine": machine.model,
            **{key: given(machine.settings, key) for key in keys},
            "systems": machine.systems,
            "assumed": [key for key, setting in machine.settings.items() if setting.assumed],
        }
    )


def _workload(workload: Workload) -> dict[str, Any]:
    settings = workload.settings
    return _rounded(
        {
            "name": workload.name,
            "workload": workload.kind,
            "cpc": workload.cpc,
            "lpar": workload.lpar,
            "existing": workload.existing,
            "rate": settings["rate"].value,
            "bytes_per_sec": workload.bytes_per_sec,
            "platform": recorded(settings, "platform") or "zos",
            "role": recorded(settings, "role") or ("server" if workload.kind == "tls" else None),
            **{key: recorded(settings, key) for key in _JSON_KEYS},
            "peak_start": workload.peak_start,
            "peak_seconds": workload.peak_seconds,
            "own_peak_rate": settings["rate"].value,
            "own_peak_start": workload.peak_start,
            **{f"total_{n}": workload.totals.get(n) for n in ("connections", "messages", "bytes")},
            "source": workload.source,
            "basis": workload.basis,
            "assumed": [key for key, setting in settings.items() if setting.assumed],
        }
    )
