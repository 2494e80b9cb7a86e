"""`zcap.discover`: a site file from a site's own records."""

import io
import math
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from functools import cache
from numbers import Real
from typing import TYPE_CHECKING, Any

from zcap._analysis.findings import Findings, examine
from zcap._api.analysis import PathName, path_names
from zcap._api.context import load_context
from zcap._api.planning import plan_options
from zcap._catalog.activity import SourceFile
from zcap._discovery import cards
from zcap._discovery.hosts import CARD_KEYS
from zcap._discovery.records import Records
from zcap._discovery.result import File, Machine, Site, Workload, recorded
from zcap._discovery.site_file import site_text
from zcap._discovery.survey import Survey, survey
from zcap._display import Displayed
from zcap._errors import InputError, Remark, with_keys
from zcap._files import replacing
from zcap._operations import CARD_MODES
from zcap._readers.source import Progress, Source
from zcap._readers.usage import read_usage
from zcap._units import dotted_doubt, parse_seconds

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
            "warnings": [asdict(warning) for warning in self.warnings],
        }

    def to_frame(self) -> "pd.DataFrame":
        """Return one row for each workload, and then each plain channel."""
        import pandas as pd

        return pd.DataFrame([*self.workloads, *self.plain_channels])

    def save(self, path: PathName) -> None:
        """Write the site file, for `zcap.plan(path)`."""
        with replacing(path) as scratch:
            if os.path.realpath(os.path.expanduser(path)) in self._paths:
                raise InputError(f"{path} is also an input file; choose another name.")
            if not os.fspath(path).lower().endswith(".toml"):
                raise InputError(f"{path} is no name for a site file; end it with .toml.")
            scratch.write_text(site_text(self._site, os.path.dirname(path)), encoding="utf-8")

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
        found = survey(records, findings, files, full, _refusal)
    except MemoryError:
        raise InputError(
            "The files do not fit in memory; give fewer systems or a shorter period at a time."
        ) from None
    found.site.warnings += _file_warnings(activity.files, findings)
    if doubt := dotted_doubt(window, parse_seconds):
        found.site.warnings.append(Remark("dotted_number", f"The window {doubt}"))
    _check_cards(found)
    return found.site


def _window_s(window: str | float) -> float:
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
        plan_options({"workload": "tls", "rate": 1, **options})
    except InputError as error:
        return re.split("[;,] ", str(with_keys(error)))[0]
    return None


def _unused(file: SourceFile) -> str:
    return f"{file.name} is of no use: it holds {file.holds}."


def _file_warnings(files: Sequence[SourceFile], findings: Findings | None) -> Iterator[Remark]:
    if findings:
        yield from (w for w in findings.warnings if w.code not in ("no_crypto_data", "damaged"))
    for file in files:
        if file.holds:
            yield Remark("unused_file", _unused(file))
        yield from (Remark("damaged", message) for message in file.damage)
        if file.unlisted_damage:
            yield Remark("damaged", f"{file.name} has {file.unlisted_damage:,} more damaged parts.")


def _check_cards(found: Survey) -> None:
    """Plan the site, without reading its baseline again, for the card load that it predicts."""
    site = found.site
    leads = {w.cpc: w for w in reversed(site.workloads) if w.existing and not w.is_idle}
    if not (checked := [cpc for cpc in found.reports if cpc in leads]):
        return
    from zcap._planning.site.keys import Entry
    from zcap._planning.site.layout import lay_out
    from zcap._planning.site.planner import plan_of_site
    from zcap._readers.site import read_toml

    source = Source("the site", io.BytesIO(site_text(site, None).encode()), "utf-8", None)
    try:
        planned = plan_of_site(
            lay_out(read_toml(source), Entry("", {}, {}, frozenset(), []), load_context)
        ).workloads
    except InputError as error:  # what was found is still worth having
        site.warnings.append(Remark("unplanned", f"Edit this to plan it: {error}"))
        return
    for cpc in checked:
        own = [workload for workload in planned if workload.cpc == cpc]
        loads = {mode: sum(getattr(w, f"{mode}_load") for w in own) for mode in CARD_MODES}
        site.checks += cards.checks(found.reports[cpc], leads[cpc], loads)


def _rounded(record: dict[str, Any]) -> dict[str, Any]:
    return {k: float(f"{v:.9g}") if isinstance(v, float) else v for k, v in record.items()}


def _machine(machine: Machine) -> dict[str, Any]:
    figures = {key: recorded(machine.settings, key) for key in ("current_msu", *CARD_KEYS.values())}
    return _rounded(
        {"name": machine.name, "machine": machine.model, **figures, "systems": machine.systems}
    )


def _workload(workload: Workload) -> dict[str, Any]:
    settings, peak = workload.settings, workload.own_peaks.get("rate")
    return _rounded(
        {
            "name": workload.name,
            "workload": workload.kind,
            "cpc": workload.cpc,
            "lpar": workload.lpar,
            "existing": workload.existing,
            "rate": settings["rate"].value,
            "bytes_per_sec": workload.bytes_per_sec if workload.basis != "assumed" else None,
            "platform": recorded(settings, "platform") or "zos",
            "role": recorded(settings, "role") or ("server" if workload.kind == "tls" else None),
            **{key: recorded(settings, key) for key in _JSON_KEYS},
            "peak_start": workload.peak_start,
            "peak_seconds": workload.peak_seconds,
            "own_peak_rate": peak and peak.per_sec,
            "own_peak_start": peak and peak.start,
            **{f"total_{n}": workload.totals.get(n) for n in ("connections", "messages", "bytes")},
            "source": workload.source,
            "basis": workload.basis,
            "assumed": [key for key, setting in settings.items() if setting.assumed],
        }
    )
