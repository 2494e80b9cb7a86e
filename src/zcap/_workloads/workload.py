"""What every workload is: a model of its options, which turns them into demands."""

import math
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, ClassVar, NamedTuple, Self

from zcap._catalog.machines import ENGINES, PLATFORMS
from zcap._errors import either
from zcap._models.estimate import Numbers
from zcap._units import parse_count
from zcap._workloads.costs import Costs
from zcap._workloads.demand import Demand
from zcap._workloads.options import (
    AMOUNT,
    RATE,
    UNSETTLED,
    Choice,
    Option,
    Options,
    count,
    duration,
    options_of,
    refuse,
)
from zcap._workloads.routing import Routing

RSA_BITS = (1024, 2048, 3072, 4096)
ECC_BITS = (192, 224, 256, 384, 521)
RATE_HELP = (
    "Peak connections, messages or operations a second (15000, 15k, 54M/h), or a table of them "
    "over time (load.csv, load.csv#COLUMN)."
)
RATE_MISSING = "$rate is missing; give the peak a second, like 15000 or 15k."


class Alternative(NamedTuple):
    """A case worth showing beside a plan. An option set to None goes back to its default."""

    name: str
    label: str
    changes: Mapping[str, Any]


class Mix(NamedTuple):
    """An option that is the share of one kind of unit. One other kind has the rest."""

    option: str
    kind: str


class Workload(Options):
    name: ClassVar[str]
    unit: ClassVar[str]  # what `rate` counts
    own_row: ClassVar[str | None] = None  # the operation under which a profile has its CP time
    mix: ClassVar[Mix | None] = None
    storm_label: ClassVar[str] = "In a reconnect storm"

    rate: Annotated[Numbers, Option(RATE, RATE_HELP, "RATE", vector=True, of_unit=False)] = (
        UNSETTLED
    )
    platform: Annotated[
        str,
        Option(
            Choice(PLATFORMS, {"linux on z": "linux"}),
            "zos (the default; linux on z9) or linux.",
            "NAME",
        ),
    ] = UNSETTLED
    engine: Annotated[
        str,
        Option(
            Choice(ENGINES),
            "cp, ifl (the default on Linux) or ziip (for Java on z/OS). Only CPs use MSU.",
            "NAME",
        ),
    ] = UNSETTLED
    card_mode: Annotated[
        str,
        Option(
            Choice(["auto", "accelerator", "coprocessor", "ep11", "none"], {"cca": "coprocessor"}),
            "auto (the default: the best routing), accelerator, coprocessor, ep11 or none.",
            "MODE",
            of_unit=False,
        ),
    ] = "auto"
    key_mode: Annotated[
        str,
        Option(
            Choice(["clear", "secure", "protected"]),
            "clear (the default), secure (the default for dataset), or protected (for operation).",
            "MODE",
        ),
    ] = UNSETTLED
    concurrency: Annotated[
        Numbers,
        Option(
            count(1, 10**9, unlimited=True),
            "Most connections, messages or operations in progress at once (default: unlimited).",
            "N",
            vector=True,
            of_unit=False,
        ),
    ] = math.inf
    app_cpu_us: Annotated[
        Numbers,
        Option(
            AMOUNT,
            "The application's own CP microseconds for each connection, message or operation "
            "(default: 0).",
            "US",
            vector=True,
            of_unit=False,
        ),
    ] = 0.0
    latency_goal: Annotated[
        Numbers | None,
        Option(
            duration("ms", 0.001, 3_600_000, "a time from 1us to 1h"),
            "The time within which 95% of the work must finish (p95), such as 5ms.",
            "TIME",
            vector=True,
            of_unit=False,
        ),
    ] = None

    def title(self) -> str:
        """Name the units: TLS connections."""
        raise NotImplementedError

    def at_rate(self, per_sec: str) -> str:
        """Name the work at a rate: 15,000 TLS connections/s."""
        return f"{per_sec} {self.title()}/s"

    def caveat(self) -> str:
        """Say what the order rests on."""
        raise NotImplementedError

    def settled(self, costs: Costs) -> Self:
        """Fill in the defaults, and raise OptionError with every option that conflicts."""
        raise NotImplementedError

    def demands(self, costs: Costs, routing: Routing) -> list[Demand]:
        """Return what settled options ask of the hardware. The first is what a client waits for.

        The engine, the concurrency and the application's CP time are added afterwards.
        """
        raise NotImplementedError

    def in_storm(self, rate: float | None) -> Self | None:
        """Return the workload while its clients all come back, or None if they never do.

        `rate` is the whole rate then, if the user gave one. With nothing to change, return self.
        """
        return None if rate is None else self.changed(rate=rate)

    def implied(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """Return what has to change along with `changes`, for all else to stay as it is settled.

        An option set to None goes back to its default, and `changes` override what is returned.
        """
        implied: dict[str, Any] = {"key_mode": self.key_mode}
        if changes.get("platform", self.platform) != self.platform:
            implied["engine"] = None
        barred = {"secure": ("accelerator", "none"), "clear": ("ep11",)}
        if self.card_mode in barred.get(changes.get("key_mode", ""), ()):
            implied["card_mode"] = None
        if changes.get("card_mode") == "ep11":
            implied["key_mode"] = "secure"
        return implied

    def exempt(self, name: str, changes: Mapping[str, Any]) -> str | None:
        """Say why one of the changes to a whole site is not meant for this workload, if so."""
        return None

    def alternatives(self) -> list[Alternative]:
        return []

    def may_mix_modes(self) -> bool:
        """Tell whether an order may add a second card mode, where that needs fewer cards."""
        return False

    def unit_options(self, costs: Costs) -> list[str]:
        """Name the options that a user's own CP time must share to count as measured."""
        return [name for name, option in options_of(type(self)).items() if option.of_unit]


class WithCertificate(Workload):
    key_type: Annotated[
        str,
        Option(
            Choice(["rsa", "ecc"], {"ec": "ecc", "ecdsa": "ecc", "nistecc": "ecc"}),
            "The certificate's key: rsa (the default) or ecc.",
            "TYPE",
        ),
    ] = UNSETTLED
    key_bits: Annotated[
        int,
        Option(parse_count, "The certificate's key size (default: 2048, or 256 for ecc).", "BITS"),
    ] = UNSETTLED

    def with_key(self, key_type: str) -> Self:
        default_bits = 256 if key_type == "ecc" else 2048
        return self.changed(
            key_type=key_type,
            key_bits=default_bits if self.key_bits is None else self.key_bits,
            key_mode=self.key_mode or ("secure" if self.card_mode == "ep11" else "clear"),
        )

    def key_type_after(self, changes: Mapping[str, Any]) -> str:
        return str(changes.get("key_type", self.key_type))

    def implied(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        key_type = self.key_type_after(changes)
        key_bits = self.key_bits if key_type == self.key_type else None
        return super().implied(changes) | {"key_type": key_type, "key_bits": key_bits}

    def exempt(self, name: str, changes: Mapping[str, Any]) -> str | None:
        key_type = self.key_type_after(changes)
        if name == "key_bits" and changes[name] in (RSA_BITS if key_type == "ecc" else ECC_BITS):
            return f"{changes[name]} is not the size of an {key_type.upper()} certificate's key."
        return None

    def check_key(self, ecc_bits: Iterable[int], *others: tuple[object, str, str]) -> None:
        """Refuse a key that has no data, and whichever of the `others` hold."""
        sizes = list(ecc_bits if self.key_type == "ecc" else RSA_BITS)
        refuse(
            *others,
            (
                self.key_bits not in sizes,
                "key_bits",
                f"$key_bits {self.key_bits} has no data for an {self.key_type.upper()} key; use "
                f"{either(sizes)}.",
            ),
            (
                self.key_mode == "protected",
                "key_mode",
                "$key_mode protected is for symmetric keys; use clear or secure.",
            ),
            (
                self.key_mode == "secure" and self.card_mode in ("accelerator", "none"),
                "card_mode",
                f"$card_mode {self.card_mode} cannot serve $key_mode secure, as a secure key works "
                "only inside a coprocessor; use $card_mode coprocessor or $key_mode clear.",
            ),
            (
                self.key_mode == "clear" and self.card_mode == "ep11",
                "card_mode",
                "$card_mode ep11 takes secure keys only; use $key_mode secure.",
            ),
        )
