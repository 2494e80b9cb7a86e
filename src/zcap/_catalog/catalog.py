"""The one place that picks measured series for an operation on a machine."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from zcap._catalog.linux import linux_series
from zcap._catalog.machines import Machine
from zcap._catalog.measurement import SERIES_FIELDS, SET_ASIDE, Measurement, Series, group_series
from zcap._catalog.published import measurements
from zcap._files import data_rows
from zcap._operations import CARD_MODES, card_mode

# Where an operation runs: one of these, or a card mode.
CPACF = "cpacf"
SOFTWARE = "software"
PLACES = (CPACF, *CARD_MODES, SOFTWARE)  # in order of preference

# CPACF's calls for these hashes were not measured, so another's stand in.
STAND_INS = dict.fromkeys(["sha-1", "sha-224", "sha-256", "sha-384"], "sha-512")
_DIRECT = ("native", "openssl", "libica")  # interfaces that issue CPACF's instruction themselves


def operation_names() -> list[str]:
    return sorted({row["operation"] for row in data_rows("operations.csv")})


@cache
def on_any_machine(operation: str) -> list[Series]:
    """Return every published series of an operation, in an order that is not the file's."""

    def order(row: Measurement) -> tuple[object, ...]:
        section = re.sub(r"\d+", lambda digits: digits[0].zfill(4), row.section)
        context = (str(getattr(row, name)) for name in SERIES_FIELDS)
        return section, row.cards or 1, row.jobs or 1, *context, row.bytes or 0, row.ops_per_sec

    return group_series(sorted(measurements(operation), key=order))


def measured_on(operation: str, generation: str) -> list[Series]:
    return [series for series in on_any_machine(operation) if series[0].machine == generation]


def borrowed(operation: str, machine: Machine) -> list[Series]:
    """Return the series that a machine falls back to. Rows of any third machine never count."""
    found = measured_on(operation, machine.rates_from)
    if operation in STAND_INS and not any(series[0].device == CPACF for series in found):
        found = [*found, *measured_on(STAND_INS[operation], machine.rates_from)]
    # The curves are the only operations on CPACF that have no length.
    return [s for s in found if machine.cpacf_curves or (s[0].device, s[0].bytes) != (CPACF, None)]


def stated_place(row: Measurement) -> str | None:
    return card_mode(row.device) or row.device


def place_of(row: Measurement) -> str | None:
    """Return where a row's work ran.

    A row that does not say is taken as work on the CP, unless IBM measured it on cards only.
    """
    if row.device:
        return stated_place(row)
    devices = {series[0].device for series in on_any_machine(row.operation)}
    return CPACF if CPACF in devices or not devices else None


def on_cp(row: Measurement) -> bool:
    return place_of(row) in (CPACF, SOFTWARE)


def at_place(found: Iterable[Series], place: str | None) -> list[Series]:
    return [series for series in found if place_of(series[0]) == place]


def closest(found: Sequence[Series], **wanted: str | None) -> list[Series]:
    """Return the series that best match `wanted`, the most important field first.

    What is left differs only in the number of jobs and cards.
    """
    left = list(found)
    for name, value in wanted.items():
        left = [series for series in left if getattr(series[0], name) == value] or left
    for name in ("machine", "platform", "device", "interface", "key_mode"):
        left = [s for s in left if getattr(s[0], name) == getattr(left[0][0], name)]
    return left


@cache
def published(operation: str, machine: Machine, place: str, **wanted: str | None) -> list[Series]:
    """Return one card's or one CP's published series: the machine's own, or else borrowed ones.

    Their `machine` and `operation` say what was fallen back to.
    """
    on_linux = wanted.get("platform") == "linux" and wanted.get("interface") != "icsf"
    linux = at_place(linux_series(operation, machine), place) if on_linux else []
    if linux and wanted.get("key_mode") in (None, "clear"):
        return linux
    own = at_place(measured_on(operation, machine.generation), place)
    others = at_place(borrowed(operation, machine), place)
    if others and place == CPACF:
        # The call around the instruction is most of a short operation's cost.
        own = [series for series in own if _called_as(series[0], wanted)]
    return closest([series for series in own or others if (series[0].cards or 1) == 1], **wanted)


def _called_as(row: Measurement, wanted: dict[str, str | None]) -> bool:
    values = {name: getattr(row, name) for name in wanted}
    if row.interface in _DIRECT and wanted.get("interface") in _DIRECT:
        del values["interface"]
    return all(
        None in (value, wanted[name]) or value == wanted[name] for name, value in values.items()
    )


@dataclass(frozen=True)
class Catalog:
    """The rates for one machine and platform: the user's own if any, or else the published."""

    machine: Machine
    platform: str
    profile: Sequence[Measurement] = ()

    def find(
        self, operation: str, place: str, lengths: ArrayLike | None = None, **wanted: str
    ) -> list[Series]:
        names = [operation]
        if operation.startswith("rsa-"):  # collectors time a verify as a public ME
            names.append(operation.replace("-verify", "-me-public"))
        for name in names:
            if mine := self.own(name, place, lengths, wanted.get("key_mode")):
                return mine
        return self.published(operation, place, **wanted)

    def published(self, operation: str, place: str, **wanted: str | None) -> list[Series]:
        return published(operation, self.machine, place, platform=self.platform, **wanted)

    def own(
        self,
        operation: str,
        place: str,
        lengths: ArrayLike | None = None,
        key_mode: str | None = None,
    ) -> list[Series]:
        """Return the profile's series that can answer at these lengths."""
        if not self.profile:
            return []
        found = [
            series
            for series in at_place(self.in_profile(operation), place)
            if _answers(series, lengths)
            # A clear-key measurement says nothing of what protecting the key costs.
            and (key_mode is None or series[0].key_mode in (None, key_mode))
        ]
        if found and self.published(operation, place):
            found = [series for series in found if SET_ASIDE not in series[0].flags]
        return closest(found, machine=self.machine.generation, platform=self.platform)

    def in_profile(self, operation: str) -> list[Series]:
        return group_series(row for row in self.profile if row.operation == operation)


def _answers(series: Series, lengths: ArrayLike | None) -> bool:
    measured = {row.bytes for row in series}
    if lengths is None:
        return len(measured) == 1
    return len(measured) > 1 or bool(np.all(np.asarray(lengths) == series[0].bytes))
