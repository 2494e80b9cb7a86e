"""A site file's sections, as written and as parsed, and the mistakes in them."""

import contextlib
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from zcap._errors import InputError, Message, with_keys
from zcap._findings import Finding
from zcap._inputs.keys import Unread, key_names, meaning, parse_key, unknown_key
from zcap._units import dotted_readings


@dataclass(frozen=True)
class Section:
    """The top of a file, or one workload or machine in it, with its values as written."""

    place: str  # as an error names it; empty for the top
    values: Mapping[str, Any]


@dataclass(frozen=True)
class SiteFile:
    path: str
    top: Section
    machines: Sequence[Section]
    workloads: Sequence[Section]
    is_table: bool = False  # rows name their machines, which a TOML file declares
    mistakes: Sequence[str] = ()  # those that reading it has shown
    unread_sheets: Sequence[str] = ()  # each with the reason
    folder: str = ""  # from which it names other files


@dataclass
class Mistakes:
    """Every mistake in a site file, gathered so that one run shows them all."""

    path: str
    found: list[str] = field(default_factory=list)

    def add(self, place: str, message: object, key: str = "") -> None:
        text = str(with_keys(message))
        if key and not re.search(rf"\b{key}\b", text):
            text = f"{key}: {text}"
        self.found.append(f"{place}: {text}" if place else text)

    def raise_any(self) -> None:
        found = list(dict.fromkeys(self.found))
        if len(found) == 1:
            raise InputError(Message("{}: {}", self.path, found[0]))
        if found:
            lines = "\n- {}" * len(found)
            raise InputError(Message(f"{{}} has {len(found)} mistakes:{lines}", self.path, *found))


@dataclass(frozen=True)
class Entry:
    """A section's parsed values. `bad` are keys already reported, whose effects need no word."""

    place: str
    values: dict[str, Any]
    typed: Mapping[str, Any]  # as written, for workloads to read the top's in their own way
    bad: frozenset[str]
    doubts: Sequence[Finding]


def parse_section(section: Section, folder: str, mistakes: Mistakes, workload: Any = None) -> Entry:
    """Parse each key on its own, for its own workload or else the one given.

    File names are taken from `folder`.
    """
    known, values, bad, doubts = set(key_names()), {}, set(), []
    with contextlib.suppress(InputError):
        workload = parse_key("workload", section.values.get("workload", workload))
    for key, value in section.values.items():
        if key not in known:
            message, meant = unknown_key(key)
            mistakes.add(section.place, message)
            if meant and meant not in section.values:
                bad.add(meant)
        elif isinstance(value, InputError):  # a cell that the reader could not make out
            bad.add(key)
            if str(value):
                mistakes.add(section.place, f"{key}: {value}")
        elif value is not None and not (isinstance(value, str) and not value.strip()):
            try:
                values[key] = _beside(folder, key, parse_key(key, value, workload))
            except InputError as error:
                mistakes.add(section.place, error)
                bad.add(key)
            # A stored file keeps its meaning, though the same number is refused as a flag.
            if key in values and (readings := dotted_readings(value, meaning(key, workload).parse)):
                figures = {"key": key, "typed": value, "read": readings[0], "other": readings[1]}
                doubts.append(Finding("dotted_number", figures, section.place or None))
    parsed = {key: value for key, value in values.items() if value is not None}
    return Entry(section.place, parsed, section.values, frozenset(bad), doubts)


def _beside(folder: str, key: str, value: Any) -> Any:
    def path(name: str) -> str:
        # A file written on Windows has to work elsewhere; forward slashes work everywhere.
        return os.path.join(folder, os.path.expanduser(name.replace("\\", "/")))

    if isinstance(value, Unread):
        return Unread(path(value.source)) if isinstance(value.source, str) else value
    if key == "baseline" and value:
        return tuple(map(path, value))
    return path(value) if key == "profile" else value
