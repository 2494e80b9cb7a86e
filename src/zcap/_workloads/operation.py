"""Any one operation of the catalog or of a profile."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from zcap._catalog import catalog
from zcap._catalog.catalog import CPACF, PLACES, SOFTWARE, at_place, place_of
from zcap._catalog.linux import linux_series
from zcap._catalog.measurement import SET_ASIDE, Series
from zcap._catalog.select import suggest_operation
from zcap._errors import either
from zcap._models.estimate import Numbers
from zcap._operations import CARD_MODES, MQ_AMS_MESSAGE, TLS_CONNECTION, TLS_RECORD
from zcap._units import parse_flag
from zcap._workloads.costs import Costs, say_what_linux_needs
from zcap._workloads.demand import Demand
from zcap._workloads.operation_costs import Call
from zcap._workloads.options import DATA_RATE, UNSETTLED, Choice, Option, refusal, refuse, size
from zcap._workloads.routing import Routing, mode_under, rule_for
from zcap._workloads.workload import RATE_MISSING, Workload

_KEY_MODES = ("clear", "protected", "secure")
_WORKLOAD_ROWS = (TLS_CONNECTION, TLS_RECORD, MQ_AMS_MESSAGE)


def _lower(value: Any) -> str:
    return str(value).strip().lower()


class Operation(Workload):
    name = "operation"
    unit = "operation"

    operation: Annotated[
        str,
        Option(_lower, "A name from `zcap catalog` or the profile, such as aes-256-gcm.", "NAME"),
    ] = UNSETTLED
    bytes: Annotated[
        Numbers,
        Option(
            size(1, 2**40, "a length from 1 to 1024G"),
            "The length of each operation, where its cost depends on one.",
            "SIZE",
            vector=True,
        ),
    ] = UNSETTLED
    bytes_per_sec: Annotated[
        Numbers,
        Option(
            DATA_RATE,
            "Data rate in place of --rate, such as 500MB/s (a MB is 10^6 bytes).",
            "RATE",
            vector=True,
            of_unit=False,
        ),
    ] = UNSETTLED
    interface: Annotated[
        str,
        Option(
            Choice(["icsf", "native"]),
            "How CPACF is called: icsf (z/OS's default, where measured) or native.",
            "NAME",
        ),
    ] = UNSETTLED
    decipher: Annotated[bool, Option(parse_flag, "Decipher instead of enciphering.", None)] = False

    def title(self) -> str:
        return f"{self.operation} operations"

    def caveat(self) -> str:
        return f"The plan is for {self.key_mode} keys."

    def settled(self, costs: Costs) -> Self:
        found = _known_series(self, costs)
        settled = self.changed(key_mode=_settled_key_mode(self, found, costs))
        found = [series for series in found if _serves(series, settled.key_mode)]
        place = _places(settled, found)[0]
        _check_length(self, at_place(found, place))
        own = costs.catalog.own(self.operation, place, self.bytes, settled.key_mode)
        if self.interface is None and own:
            return settled  # whichever interface the user measured
        return settled.changed(interface=_settled_interface(self, place, at_place(found, place)))

    def implied(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        implied = super().implied(changes)
        if changes.keys() & {"rate", "bytes_per_sec"}:  # either takes the other's place
            implied |= {"rate": None, "bytes_per_sec": None}
        if changes.keys() & {"operation", "platform"}:
            implied["interface"] = None
        if "operation" in changes:
            del implied["key_mode"]  # it may have come from the old operation
        return implied

    def in_storm(self, rate: float | None) -> Self | None:
        return None if rate is None else self.changed(rate=rate, bytes_per_sec=None)

    def demands(self, costs: Costs, routing: Routing) -> list[Demand]:
        if self.interface:
            costs = costs.without(
                lambda r: r.interface not in (None, self.interface) and SET_ASIDE not in r.flags
            )
        found = [s for s in _series(self, costs) if _serves(s, self.key_mode)]
        places = _places(self, found)
        place = next((p for p in places if p in routing.modes or p not in CARD_MODES), places[0])
        clear_rsa = self.operation.startswith("rsa") and self.key_mode == "clear"
        if clear_rsa and place in CARD_MODES and routing.overflow:
            pooled = mode_under(rule_for("rsa", self.platform, False, "clear"), routing)
            place = pooled if pooled and pooled in places else place
        costs.derivation.assume(lambda: self._described(place))
        costs.derivation.assume(
            "A secure key needs a coprocessor to become a protected one. That is too little work "
            "to size, so one is taken to be online already.",
            self.key_mode == "protected",
            "coprocessor_online",
        )
        if place in CARD_MODES:
            say_what_linux_needs(costs, "clear" if clear_rsa or place == "accelerator" else place)
        call = Call(self.operation, self.bytes, self.key_mode, self.interface, self.decipher, costs)
        kind = call.on_card(place) if place in CARD_MODES else call.on_cp(place)
        rate = self.rate if self.bytes_per_sec is None else self.bytes_per_sec / self.bytes
        return [Demand("operations", self.unit, rate, [kind])]

    def _described(self, place: str) -> str:
        where = {
            "cpacf": "on the processor's own cipher unit (CPACF)",
            "software": "in software",
            "ep11": "on EP11 cards",
        }.get(place, f"on {place}s")
        parts = [
            f"{self.operation} {'deciphers' if self.decipher else 'runs'} {where}",
            "called through ICSF" if self.interface == "icsf" else "",
            f"on {self.bytes:,.0f} bytes at a time" if self.bytes else "",
        ]
        return ", ".join(filter(None, parts)) + "."


def _series(options: Operation, costs: Costs) -> list[Series]:
    """Return every series that could answer, the user's first."""
    name, machine = options.operation, costs.machine
    published = [*catalog.measured_on(name, machine.generation), *catalog.borrowed(name, machine)]
    # RSA belongs on cards, even at a key size for which only software was measured.
    if costs.platform == "linux" and (options.card_mode == "none" or not name.startswith("rsa")):
        published += linux_series(name, machine)
    return [*costs.catalog.in_profile(name), *published]


def _known_series(options: Operation, costs: Costs) -> list[Series]:
    name, machine = options.operation, costs.machine
    if not machine.rated:
        raise refusal(
            "machine", f"$machine {machine.name} has no operation tables; use a later one."
        )
    if not name:
        raise refusal("operation", "$operation is missing; give a name that `zcap catalog` lists.")
    if found := [] if name in _WORKLOAD_ROWS else _series(options, costs):
        return found
    if elsewhere := dict.fromkeys(series[0].machine for series in catalog.on_any_machine(name)):
        lack = ", as its CPACF is thought to lack elliptic curves" * (
            machine.rates_from in elsewhere
        )
        raise refusal(
            "machine",
            f"$machine {machine.name} has no figure for {name}{lack}; use {either(elsewhere)}.",
        )
    known = {*catalog.operation_names(), *(row.operation for row in costs.profile)}
    advice = suggest_operation(name, sorted(known - {*_WORKLOAD_ROWS}))
    raise refusal("operation", "$operation {!r} has no measurement; {}", name, advice)


def _serves(series: Series, key_mode: str) -> bool:
    # A row without a key mode has no secret key, such as a hash or a public-key operation.
    return series[0].key_mode in (None, key_mode)


def _places(options: Operation, found: list[Series]) -> list[str]:
    """Return where the operation can run under the chosen card mode, best first."""
    on_cp = (CPACF, SOFTWARE)
    allowed = {"auto": PLACES, "none": on_cp}.get(options.card_mode, (options.card_mode,))
    there = {place_of(series[0]) for series in found}
    if options.key_mode == "secure":
        there -= {*on_cp, "accelerator"}
    return [place for place in allowed if place in there]


def _settled_key_mode(options: Operation, found: list[Series], costs: Costs) -> str:
    def runs(key_mode: str, card_mode: str) -> bool:
        trial = options.changed(key_mode=key_mode, card_mode=card_mode)
        serving = [series for series in found if _serves(series, key_mode)]
        if key_mode == "protected":
            serving = [series for series in serving if series[0].key_mode or not series[0].device]
        return bool(_places(trial, serving))

    # Rows that state their key mode decide the default before rows that do not, and rows that
    # only this machine has do not change it.
    shared = [
        *costs.catalog.in_profile(options.operation),
        *catalog.borrowed(options.operation, costs.machine),
    ]
    stated = [mode for mode in _KEY_MODES if any(s[0].key_mode == mode for s in shared or found)]
    usable = [mode for mode in dict.fromkeys([*stated, "clear"]) if runs(mode, options.card_mode)]
    if options.key_mode is None and usable:
        return usable[0]
    if options.key_mode and runs(options.key_mode, options.card_mode):
        return options.key_mode
    if usable:
        mode = "" if options.card_mode == "auto" else f" with $card_mode {options.card_mode}"
        wrong = f"$key_mode {options.key_mode} has no measurement of {{}}{mode}"
        raise refusal("key_mode", f"{wrong}; use {either(usable)}.", options.operation)
    modes = [m for m in (*CARD_MODES, "none") if any(runs(key, m) for key in _KEY_MODES)]
    wrong = f"$card_mode {options.card_mode} has no measurement of {{}}"
    raise refusal("card_mode", f"{wrong}; use {either(['auto', *modes])}.", options.operation)


def _check_length(options: Operation, found: list[Series]) -> None:
    has_length = any(row.bytes is not None for series in found for row in series)
    by_bytes = options.bytes_per_sec is not None
    refuse(
        (
            by_bytes and options.rate is not None,
            "bytes_per_sec",
            "$bytes_per_sec replaces $rate; give only one of them.",
        ),
        *(
            (
                not has_length and getattr(options, name) is not None,
                name,
                f"${name} does not apply to this operation, whose cost has no length; give $rate "
                "alone.",
            )
            for name in ("bytes", "bytes_per_sec")
        ),
        (
            has_length and options.bytes is None,
            "bytes",
            "$bytes is missing: this operation's cost depends on length; give one like 4K.",
        ),
        (options.rate is None and not by_bytes, "rate", RATE_MISSING),
    )


def _settled_interface(options: Operation, place: str, found: list[Series]) -> Any:
    measured = [i for i in ("icsf", "native") if any(s[0].interface == i for s in found)]
    if options.interface is None:
        if place != CPACF or not measured:
            return None
        if options.platform == "zos":
            return measured[0]
        return "native" if "native" in measured else None
    if place != CPACF:
        raise refusal("interface", "$interface applies to CPACF only; leave it out.")
    if options.interface not in measured:
        advice = f"use {measured[0]}" if measured else "leave it out"
        wrong = f"$interface {options.interface} has no measurement of {{}}"
        raise refusal("interface", f"{wrong}; {advice}.", options.operation)
    return options.interface
