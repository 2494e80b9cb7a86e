"""Every option by its name, and reading one, whether from a flag, from Python or from a file."""

import contextlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any

from zcap._errors import InputError, either, nearest
from zcap._inputs.machine_options import MachineOptions
from zcap._inputs.site_options import JobOptions, SiteOptions
from zcap._models.series import is_series
from zcap._units import unambiguous, window_seconds
from zcap._workloads import WORKLOADS
from zcap._workloads.options import (
    Choice,
    Option,
    OptionError,
    Options,
    gathering,
    options_of,
    plain,
    refusal,
)

# The options that can be a series, and what each one's figures are.
SERIES_KINDS = {
    "rate": "rate",
    "bytes_per_sec": "bytes",
    "current_msu": "level",
    "current_ifls": "level",
}
RATES = ("rate", "bytes_per_sec")
LONGEST_PEAK_S = 12 * 3600  # a rate over longer than this is a mean
# Other words for a key: taken as column titles, and offered for a key that is unknown.
SYNONYMS = {
    **dict.fromkeys(["note", "comment", "comments", "description", "remarks"], "notes"),
    **dict.fromkeys(["horizon", "horizon_years"], "years"),
    **dict.fromkeys(
        ["growth_per_year", "growth_per_yr", "yearly_growth", "annual_growth"], "growth"
    ),
    **dict.fromkeys(["rate_per_s", "rate_per_sec", "peak_rate"], "rate"),
    **dict.fromkeys(["target", "target_utilisation"], "target_utilization"),
    "workload_name": "name",
    "workload_type": "workload",
    "standby": "failover_to",
}


class _WorkloadName(Options):
    workload: Annotated[
        str,
        Option(Choice(WORKLOADS, {"ams": "mq-ams"}), f"What to size: {either(WORKLOADS)}.", "NAME"),
    ] = ""


_GENERAL: tuple[type[Options], ...] = (_WorkloadName, MachineOptions, JobOptions, SiteOptions)
SITE_KEYS = tuple(options_of(SiteOptions))
JOB_KEYS = tuple(options_of(JobOptions))
# In a file, `cpc` says which machine a workload runs on.
MACHINE_KEYS = tuple(name for name in options_of(MachineOptions) if name != "cpc")


@dataclass(frozen=True, eq=False)
class Unread:
    """A series or a fit that an option names, or holds."""

    source: Any

    @property
    def name(self) -> str:
        return self.source if isinstance(self.source, str) else f"a {type(self.source).__name__}"


class Mean(float):
    """A rate that was typed over so long a time that it is no peak, such as 300M/day."""

    window_s: float


@cache
def _declaring() -> dict[str, list[type[Options]]]:
    found: dict[str, list[type[Options]]] = {"workload": [], "rate": []}
    for kind in (*WORKLOADS.values(), *_GENERAL):
        for name in options_of(kind):
            found.setdefault(name, []).append(kind)
    return found


def key_names() -> list[str]:
    """Return every key of a site file."""
    return list(_declaring())


@cache
def option_names() -> list[str]:
    """Return the keys that the command line has too."""
    return [name for name in _declaring() if meaning(name).is_flag]


@cache
def owners(name: str) -> list[str]:
    """Return the workloads that declare an option; none if it is not of a workload's model."""
    return [key for key, kind in WORKLOADS.items() if name in options_of(kind)]


def _readers(name: str, workload: str | None) -> list[type[Options]]:
    """Return the workload's model if it has the option, and else all the models that do."""
    if name not in _declaring():
        meant = nearest(str(name), option_names())
        advice = f"did you mean ${meant}?" if meant else "`zcap plan --help` lists them."
        raise refusal(name, f"{{}} is not an option; {advice}", name)
    return [WORKLOADS[workload]] if workload and workload in owners(name) else _declaring()[name]


def meaning(name: str, workload: str | None = None) -> Option:
    return options_of(_readers(name, workload)[0])[name]


def defaults_of(name: str) -> list[Any]:
    return [getattr(kind, name) for kind in _declaring()[name]]


def keys_holding(*kinds: str) -> tuple[str, ...]:
    """Return the keys whose values are of these kinds, such as SHARE or SIZE."""
    return tuple(key for key in key_names() if meaning(key).metavar in kinds)


def help_of(name: str) -> str:
    """Describe an option, with the workloads that each description is for if they differ."""
    takers: dict[str, list[str]] = {}
    for key in owners(name):
        takers.setdefault(meaning(name, key).help, []).append(key)
    if len(takers) < 2:
        return meaning(name).help
    return " ".join(f"For {either(keys, 'and')}: {text}" for text, keys in takers.items())


def unknown_key(key: str) -> tuple[str, str | None]:
    """Return what to say of a key that is not known, and the key that it probably means."""
    if meant := SYNONYMS.get(key) or nearest(key, key_names()):
        return f"{key} is not a key; did you mean {meant}?", meant
    return f"{key} is not a key; remove it, or keep it under notes.", None


def parse_key(name: str, value: Any, workload: str | None = None) -> Any:
    """Parse one value, as its workload reads it, or else as the first that can."""
    if (name in SERIES_KINDS and is_series(value)) or (name == "profile" and _is_fit(value)):
        return Unread(os.fspath(value) if isinstance(value, os.PathLike) else value)
    first, *others = _readers(name, workload)
    try:
        parsed = first.read(name, value)
    except OptionError:
        for kind in others:
            with contextlib.suppress(OptionError):
                return kind.read(name, value)
        raise
    if name in RATES and isinstance(value, str) and window_seconds(value) > LONGEST_PEAK_S:
        parsed = Mean(parsed)
        parsed.window_s = window_seconds(value)
    return parsed


def _is_fit(value: Any) -> bool:
    return hasattr(value, "models") and hasattr(value, "save")


def parse_option(name: str, value: Any, workload: str | None = None) -> Any:
    """Parse a value that was just typed, and so can be typed again if it is ambiguous."""
    parsed = parse_key(name, value, workload)
    try:
        unambiguous(name, value, meaning(name, workload).parse)
    except InputError as error:
        raise OptionError([(name, error.args[0])]) from None
    return parsed


def parse_options(raw: Mapping[str, Any], workload: str | None = None) -> dict[str, Any]:
    """Parse each option on its own, and raise OptionError with all the mistakes.

    None stands for an option that was not given.
    """
    with contextlib.suppress(InputError):
        workload = parse_key("workload", raw.get("workload") or workload)
    parsed: dict[str, Any] = {}
    mistakes: list[tuple[str, str]] = []
    for name, value in raw.items():
        if value is not None or name not in _declaring():
            with gathering(mistakes):
                parsed[name] = parse_option(name, value, workload)
    if mistakes:
        raise OptionError(mistakes)
    return {name: value for name, value in parsed.items() if value is not None}


def with_changes(given: Mapping[str, Any], *changes: Mapping[str, Any]) -> dict[str, Any]:
    """Lay each set of changes over the options in turn. None takes an option out."""
    merged = {name: value for layer in (given, *changes) for name, value in layer.items()}
    return {name: value for name, value in merged.items() if value is not None}


def as_typed(name: str, value: Any) -> Any:
    """Return an option's value as JSON holds it, in a form that reads back the same."""
    if name.endswith("growth") and value >= 1:
        return f"{100 * value:g}%"
    return float(value) if isinstance(value, Mean) else getattr(value, "name", None) or plain(value)
