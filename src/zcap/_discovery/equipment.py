"""What is known of one machine: its model, its load, its IFLs and its cards."""

from collections.abc import Sequence

import numpy as np

from zcap._discovery import records as r
from zcap._discovery.history import History, added
from zcap._discovery.hosts import LINUX, Host
from zcap._discovery.options import Refusal
from zcap._discovery.origins import Origins, local_time, readable
from zcap._discovery.result import CARD_KEYS, Machine, Setting, Settings
from zcap._errors import either

_STAND_IN = "z15"  # the one machine whose operations IBM's tables measure
_USUAL_INTERVAL_S = 900


def describe(host: Host, on_linux: bool, origins: Origins, refusal: Refusal) -> Machine:
    """Return a machine's keys in the site file. `on_linux` means that it runs nothing else."""
    model = next(iter(sorted(host.known("model"), key=lambda name: "-" not in name)), None)
    settings = {"machine": _model(host, model, on_linux, origins, refusal)}
    settings |= _ifls(host, origins) if on_linux else {"current_msu": _msu(host, origins)}
    settings |= _cards(host, origins)
    settings |= _baseline(host, settings, on_linux, origins)
    systems = [name for name in host.systems if name != LINUX]
    return Machine(host.name, settings, model, systems, on_linux)


def _model(
    host: Host, model: str | None, on_linux: bool, origins: Origins, refusal: Refusal
) -> Setting:
    if not model:
        remedy = "/proc/sysinfo" if on_linux else "the output of D M=CPU"
        why = f"No file gives the model, as {remedy} would, so a {_STAND_IN} is assumed."
        return Setting(_STAND_IN, assumed=why)
    seen = [seen for seen in host.sightings if seen.model == model][-1]
    origin = f"{origins.of_files([seen.file])} ({seen.source})"
    # A model's CPs are not Linux's, and a model that has no rating still has its type.
    names = [model[:4]] if on_linux and "L" not in model[5:] else [model, model[:4]]
    for name in names:
        if not refusal(machine=name, platform="linux" if on_linux else "zos"):
            emulated = "The inventory is an emulator's, not a real machine's." * seen.emulated
            return Setting(name, origin + f", which says {model}" * (name != model), emulated)
    why = f"zcap has no figures for a {model}, so a {_STAND_IN} is assumed, which may be faster."
    return Setting(_STAND_IN, origin, why)


def _msu(host: Host, origins: Origins) -> Setting:
    measured = [seen for seen in host.sightings if seen.msu is not None]
    if not measured:
        why = "No file gives today's MSU, as SMF 70-1 would, so only the listed work is counted."
        return Setting(None, assumed=why)
    # Every system's record lists all LPARs, so those are never added up.
    whole = [seen for seen in measured if seen.whole_machine]
    unaveraged = {seen.system for seen in measured if not seen.four_hour_mean}
    used = whole or [s for s in measured if not (s.four_hour_mean and s.system in unaveraged)]
    lpars: dict[str, list[r.Sighting]] = {}
    for seen in used:
        lpars.setdefault("all LPARs" if whole else seen.system or "one LPAR", []).append(seen)
    which = either(lpars, "and")
    # A plan tells such an average by its column's title, and does not average it again.
    unit = "four-hour average MSU" if any(seen.four_hour_mean for seen in used) else "MSU"
    partial = f"The {unit} are those of {which} only; RMF's partition data has the whole machine's."
    partial *= not whole
    highest = max(used, key=lambda seen: seen.msu or 0)
    origin = f"{origins.of_files(seen.file for seen in used)}, {which}"
    dated = [[seen for seen in own if seen.start_s is not None] for own in lpars.values()]
    series = added([_msu_series(host, own) for own in dated if own]) if any(dated) else None
    if series is None or (highest.start_s is None and (highest.msu or 0) > series.peak.value):
        return Setting(highest.msu, origin, partial)
    when = readable(local_time(series.peak.start_s, host.zone()))
    return Setting(series.peak.value, f"{origin}, highest at {when}", partial, series, unit)


def _msu_series(host: Host, sightings: Sequence[r.Sighting]) -> History:
    table = [(s.start_s, s.utc_offset_s, s.length_s or _USUAL_INTERVAL_S, s.msu) for s in sightings]
    start_s, offset_s, length_s, msu = np.array(table, float).T
    systems = np.array([seen.system for seen in sightings])
    for system in set(systems):
        unzoned = (systems == system) & np.isnan(offset_s)
        offset_s[unzoned] = start_s[unzoned] - host.zone(system).to_utc(start_s[unzoned])
    return History.of(start_s - offset_s, length_s, msu)


def _ifls(host: Host, origins: Origins) -> Settings:
    counted = [seen for seen in host.sightings if seen.cores]
    if not (counted := [seen for seen in counted if seen.source == r.SYSINFO] or counted):
        return {}
    # The guests of one LPAR add up, but to no more than it has.
    lpars: dict[tuple[str, ...], dict[str | None, r.Sighting]] = {}
    for seen in counted:
        lpars.setdefault(seen.lpars, {})[seen.guest] = seen
    count = 0
    for guests in lpars.values():
        wanted = sum(seen.cores for seen in guests.values())
        count += min(wanted, *(seen.lpar_cores or wanted for seen in guests.values()))
    origin = origins.of_files(seen.file for seen in counted)
    why = "Each of Linux's cores is taken as a whole IFL that is free for the listed work."
    settings = {"cps": Setting(count, f"{origin}: its IFLs", why)}
    if len(hypervisors := r.distinct(seen.hypervisor for seen in counted)) == 1:
        settings["hypervisor"] = Setting(hypervisors[0], origin)
    return settings


def _cards(host: Host, origins: Origins) -> Settings:
    listings = [seen for seen in host.sightings if seen.cards is not None]
    modes = dict(host.reports.cards) if host.reports else {}
    files = [*(host.reports.listed_in if host.reports and modes else ())]
    for seen in listings:
        modes |= dict(seen.cards or ())
        files.append(seen.file)
    if not files:
        return {}
    settings = {}
    for mode, key in CARD_KEYS.items():
        numbers = sorted(number for number, its_mode in modes.items() if its_mode == mode)
        cards = f"card{'s' * (len(numbers) > 1)} {either(numbers, 'and')}" if numbers else "none"
        settings[key] = Setting(len(numbers), f"{origins.of_files(files)}: {cards}")
    return settings


def _baseline(host: Host, settings: Settings, on_linux: bool, origins: Origins) -> Settings:
    reports = host.reports
    if not (reports and reports.files):
        if not any(settings[key].value for key in CARD_KEYS.values() if key in settings):
            return {}
        remedy = "zcryptstats" if on_linux else "RMF's crypto report"
        why = f"No file gives the cards' load, as {remedy} would, so only the listed work counts."
        return {"baseline": Setting(None, assumed=why)}
    paths = [origins.paths[file] for file in reports.files]
    if "-" in paths:
        why = "A site cannot take its baseline from standard input, so only the listed work counts."
        return {"baseline": Setting(None, assumed=why)}
    tied = f"No file ties the card reports to {host.name}, but it is the only machine."
    found = {
        "baseline": Setting(paths, "today's card load", tied * (reports.label in host.guessed))
    }
    if reports.pick:
        found["cpc"] = Setting(reports.pick, "picks this machine in the baseline")
    return found
